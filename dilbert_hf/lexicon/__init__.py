"""What raw reviews say about their own words: the terms, the product's names, the categories."""
