"""Extracted aspects to answers: a summary, and a page to browse it in."""
