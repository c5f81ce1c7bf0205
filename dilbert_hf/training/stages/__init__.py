"""A function for each stage. Each takes a model's name and returns the folder that it leaves."""
