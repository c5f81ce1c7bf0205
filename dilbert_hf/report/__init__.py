"""Extracted aspects to answers: mentions, then figures, then findings, then a page. No torch."""

DATE_ORDERS = ("dmy", "mdy", "ymd")
