"""Our own records: their clauses, and a short cut, since a report reads millions of spans."""

from typing import Any

from dilbert_hf.data.errors import BadRecord
from dilbert_hf.data.formats.columns import Row
from dilbert_hf.data.formats.common import Parsed
from dilbert_hf.data.records import (
    CLAUSE_KEYS,
    SENTIMENTS,
    Aspect,
    Clause,
    Opinion,
    Review,
    are_spans,
)

_SENTIMENTS, _NUMBERS = (None, *SENTIMENTS), (float, int, type(None))
_OWN_KEYS = ("text", "aspects", "opinions", "clauses")


def flawless_record(text: str, row: Row) -> Parsed | None:
    """What `from_marks` would give, or None if there is anything for it to repair or refuse."""
    others = (value for name, value in row.items() if name not in _OWN_KEYS)
    if type(row["aspects"]) is not list or any(map(_may_hold_labels, others)) or "answer" in row:
        return None
    try:
        review = Review.from_dict({**row, "clauses": None})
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


def clauses_of(text: str, row: Row) -> tuple[Clause, ...] | None:
    if not are_spans(row.get("clauses")):
        return None
    clauses = [Clause(0, 0)]
    for number, given in enumerate(row["clauses"], start=1):
        clause = Clause(*map(given.get, CLAUSE_KEYS))
        is_whole = type(clause.start) is type(clause.end) is int
        is_next = is_whole and (clauses[-1].end <= clause.start or clause.span == clauses[-1].span)
        if not (is_next and clause.start < clause.end <= len(text)):
            raise BadRecord(f"clause {number} is no span of the text after the clause before it")
        if clause.sentiment not in _SENTIMENTS:
            raise BadRecord(f"clause {number} has the unknown sentiment {clause.sentiment!r}")
        if {type(clause.category), type(clause.reason)} - {str, type(None)}:
            raise BadRecord(f"clause {number} needs text as its category and its reason")
        if type(clause.score) not in _NUMBERS:
            raise BadRecord(f"clause {number} needs a number as its score")
        clauses.append(clause)
    return tuple(clauses[1:])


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
