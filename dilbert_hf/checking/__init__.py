"""Asking a person what is right, and measuring a tagger by the answers. No torch."""
