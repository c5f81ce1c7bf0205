"""Extracted aspects to answers: mentions, then figures, then findings, then a page. No torch."""

DEFAULT_TITLE = "What the reviews talk about"
DATE_ORDERS = ("dmy", "mdy", "ymd")
