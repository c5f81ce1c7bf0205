# Categories proposed by a model. Rename, add and delete as you like, then give this file as
# --categories. A category may also have a `description`, and `terms` that are pinned to it.
# `merge: {wifi: [wi-fi, internet]}` joins terms, and `ignore: [thing]` drops them.
version: 1
categories:
  room:
    examples: []
  garage:
    examples: []
  location:
    examples: []
  bed:
    examples: []
  carpet:
    examples: []
  towels:
    examples: []
