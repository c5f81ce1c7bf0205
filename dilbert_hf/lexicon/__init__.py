"""What raw reviews say about their own words: the terms, and the product's names."""
