categories:
  rooms: {examples: [bed, shower]}
  service: {description: how the staff treat guests, terms: [Quillfeather]}
  food:
merge: {wifi: [wi-fi]}
