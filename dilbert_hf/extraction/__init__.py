"""A trained tagger applied to reviews."""
