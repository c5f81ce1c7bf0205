"""Word vectors become a word-by-category table, which is all that later stages need."""
