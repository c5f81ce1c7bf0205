"""Recipes, the stages that carry them out, and the folder that a run leaves."""
