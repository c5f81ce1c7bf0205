"""Rows with labels: our own records, a labelling tool's spans, tokens with tags, and MEMD."""

from collections.abc import Callable
from typing import Any

from dilbert_hf.data.errors import BadRecord
from dilbert_hf.data.formats.annotations import from_marks, marks_of
from dilbert_hf.data.formats.columns import TEXT_NAMES, find, plain
from dilbert_hf.data.formats.common import Parsed, ReadOptions, Row
from dilbert_hf.data.formats.labels import from_tagged_words
from dilbert_hf.data.formats.lines import from_word_ranges
from dilbert_hf.data.records import (
    CLAUSE_KEYS,
    RECORD_KEYS,
    SENTIMENTS,
    Aspect,
    Clause,
    Opinion,
    Part,
    Review,
    are_spans,
)

_SENTIMENTS, _NUMBERS, _NAMES = (None, *SENTIMENTS), (float, int, type(None)), (str, type(None))
_OWN_KEYS = ("text", "aspects", "opinions", "clauses", "parts")
_TOKEN_NAMES = frozenset({"tokens", "words"})
_TAG_NAMES = frozenset({"tags", "nertags", "labels"})


def parse(row: Row, text_of: Callable[[], str], options: ReadOptions) -> Parsed | None:
    """None for a raw review."""
    if _is_memd(row):
        return _from_memd(row, options)
    if tokens := _tokens_column(row, options):
        return _from_tokens(row, tokens, options)
    if options.labels == "ignore":
        return Parsed(text_of(), parts=_parts(row)) if is_ours(row) else None
    text, is_own = text_of(), is_ours(row) and "opinions" not in options.keep_columns
    parsed = _flawless_record(text, row) if is_own else None
    if not parsed and (marks := marks_of(row)) is not None:
        parsed = from_marks(text, marks, row, options)
    if parsed:
        parsed.clauses, parsed.parts = _clauses(text, row), _parts(row)
        parsed.set_aside = str(row.get("set_aside") or "") or None
    return parsed


def may_hold(row: Row) -> bool:
    """A table whose first rows hold nothing of the kind is never searched for labels."""
    names = {"aspects", "label", "labels", "annotationid"}
    return any(plain(name) in names or _may_be_list(value) for name, value in row.items())


def has_spans(row: Any) -> bool:
    try:
        return isinstance(row, dict) and marks_of(row) is not None
    except BadRecord:  # reported with its place when the row is read
        return True


def is_ours(row: Row) -> bool:
    """In our own records, a kept "comment" is not the text, nor a "review_id" the id."""
    return tuple(row)[:3] == RECORD_KEYS


def brings_text(row: Row, options: ReadOptions) -> bool:
    return row.keys() >= {"text", "aspects"} or _is_memd(row) or bool(_tokens_column(row, options))


def _is_memd(row: Row) -> bool:
    return "quadruples" in row and ("raw_words" in row or "task" in row)


def _tokens_column(row: Row, options: ReadOptions) -> str | None:
    """Beside a text column, tokens matter only as the carriers of tags."""
    if not (tokens := find(tuple(row), _TOKEN_NAMES)) or not isinstance(row[tokens], list):
        return None
    if not options.text_column and not any(plain(name) in TEXT_NAMES for name in row):
        return tokens
    has_tags = find(tuple(row), _TAG_NAMES) is not None
    return tokens if has_tags and options.labels != "ignore" and "aspects" not in row else None


def _from_tokens(row: Row, tokens_name: str, options: ReadOptions) -> Parsed:
    tokens, tags_name = row[tokens_name], find(tuple(row), _TAG_NAMES)
    if not all(isinstance(token, str) for token in tokens):
        raise BadRecord(f"{tokens_name!r} is not a list of strings")
    if options.labels == "ignore" or (not tags_name and options.labels == "optional"):
        return Parsed(" ".join(tokens))
    tags = row[tags_name] if tags_name else None
    if not isinstance(tags, list) or not all(isinstance(tag, str) for tag in tags):
        raise BadRecord("expected 'tags', a list of names such as O and B-ASP (or a ClassLabel)")
    return from_tagged_words(tokens, tags)


def _from_memd(row: Row, options: ReadOptions) -> Parsed:
    def place(span: Row) -> tuple[int, int]:
        first, stop = span["from"], span["to"]
        if first == -1 or words[first:stop] == span["term"]:
            return first, stop
        raise BadRecord(f"words {first} to {stop} are {words[first:stop]}, not {span['term']}")

    try:
        words = row["raw_words"].split()
        quads = [
            (place(quad["aspect"]), place(quad["opinion"]), quad.get("category"), quad["sentiment"])
            for quad in row["quadruples"]
            if options.labels != "ignore"
        ]
        return from_word_ranges(words, quads, options)
    except (AttributeError, LookupError, TypeError):
        raise BadRecord("expected raw_words, and quadruples with spans and a sentiment") from None


def _parts(row: Row) -> tuple[Part, ...]:
    given = row["parts"] if are_spans(row.get("parts")) else ()
    parts = tuple(Part(*map(part.get, Part._fields)) for part in given)
    if not all(type(x.start) is type(x.end) is int and x.sentiment in _SENTIMENTS for x in parts):
        raise BadRecord("each of the 'parts' needs a start, an end, and a sentiment or null")
    return parts


def _flawless_record(text: str, row: Row) -> Parsed | None:
    """What `from_marks` would give, unless it has work to do. A report reads millions of spans."""
    others = (value for name, value in row.items() if name not in _OWN_KEYS)
    if type(row["aspects"]) is not list or any(map(_may_be_list, others)) or "answer" in row:
        return None
    try:
        review = Review.from_dict({**row, "clauses": None, "parts": None})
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


def _clauses(text: str, row: Row) -> tuple[Clause, ...] | None:
    if not are_spans(row.get("clauses")):
        return None
    clauses, before = [], (0, 0)
    for number, given in enumerate(row["clauses"], start=1):
        start, end, sentiment, category, reason, score = map(given.get, CLAUSE_KEYS)
        is_next = type(start) is type(end) is int and (before[1] <= start or (start, end) == before)
        if not (is_next and start < end <= len(text)):
            raise BadRecord(f"clause {number} is no span of the text after the clause before it")
        if sentiment not in _SENTIMENTS:
            raise BadRecord(f"clause {number} has the unknown sentiment {sentiment!r}")
        if type(category) not in _NAMES or type(reason) not in _NAMES:
            raise BadRecord(f"clause {number} needs text as its category and its reason")
        if type(score) not in _NUMBERS:
            raise BadRecord(f"clause {number} needs a number as its score")
        clauses.append(Clause(start, end, sentiment, category, reason, score))
        before = start, end
    return tuple(clauses)


def _may_be_list(value: Any) -> bool:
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
