"""A short cut for flawless records of our own, of which a report reads millions of spans."""

from typing import Any

from dilbert_hf.data.formats.columns import Row
from dilbert_hf.data.formats.common import Parsed
from dilbert_hf.data.records import SENTIMENTS, Aspect, Opinion, Review

_SENTIMENTS, _NUMBERS = (None, *SENTIMENTS), (float, int, type(None))


def flawless_record(text: str, row: Row) -> Parsed | None:
    """What `from_marks` would give, or None if there is anything for it to repair or refuse."""
    others = (value for name, value in row.items() if name not in ("text", "aspects", "opinions"))
    if type(row["aspects"]) is not list or any(map(_may_hold_labels, others)) or "answer" in row:
        return None
    try:
        review = Review.from_dict(row)
        aspects, opinions = list(review.aspects), review.opinions
        is_flawless = all(
            _is_flawless(text, a.term, a) and type(a.sentiment_score) in _NUMBERS for a in aspects
        ) and all(
            _is_flawless(text, o.text, o)
            and (o.aspect is None or (type(o.aspect) is int and 0 <= o.aspect < len(aspects)))
            for o in opinions or ()
        )
    except TypeError:
        return None
    return Parsed(text, aspects, opinions=opinions) if is_flawless and aspects else None


def _may_hold_labels(value: Any) -> bool:
    return isinstance(value, list | dict) or (isinstance(value, str) and value[:1] == "[")


def _is_flawless(text: str, words: str, span: Aspect | Opinion) -> bool:
    return (
        type(span.start) is type(span.end) is int
        and 0 <= span.start < span.end <= len(text)
        and text[span.start : span.end] == words == words.strip()
        and span.sentiment in _SENTIMENTS
        and type(span.score) in _NUMBERS
        and (span.category is None or (type(span.category) is str and span.category != ""))
    )
