"""A row of named columns, from any table or JSON file, as a review."""

import json
import re
from collections.abc import Mapping
from dataclasses import replace
from functools import lru_cache
from typing import Any

from dilbert_hf.data.errors import (
    BadColumns,
    BadRecord,
    NoLabels,
    NoSuchColumn,
    NoTextColumn,
    listed,
)
from dilbert_hf.data.formats.common import (
    Parsed,
    ReadOptions,
    checked_aspect,
    from_tagged_words,
    meaning_of,
    stated_sentiment,
)
from dilbert_hf.data.formats.lines import from_word_ranges
from dilbert_hf.data.records import RECORD_KEYS, Aspect, Opinion, Review

_TEXT_NAMES = frozenset(
    {"text", "review", "reviews", "reviewtext", "reviewbody", "reviewcontent", "body", "content"}
    | {"comment", "comments", "sentence", "feedback"}
)
_ID_NAMES = frozenset({"id", "reviewid"})
_TOKEN_NAMES = frozenset({"tokens", "words"})
_TAG_NAMES = frozenset({"tags", "nertags", "labels"})
_SPAN_NAMES = frozenset({"label", "labels", "entities"})  # doccano's


def names_text(name: str, options: ReadOptions) -> bool:
    """Whether a header cell could name the text column."""
    wanted = options.text_column
    return _plain(name) == _plain(wanted) if wanted else _plain(name) in _TEXT_NAMES


def is_usual_name(name: str) -> bool:
    return _plain(name) in _TEXT_NAMES | _ID_NAMES


def parse_row(row: Any, options: ReadOptions) -> Parsed:
    if isinstance(row, Review):
        return _from_review(row, options)
    if isinstance(row, str):
        row = {options.text_column or "text": row}
    if not isinstance(row, Mapping):
        raise BadRecord("expected a text, or an object with one")
    names = tuple(row)
    if names[:3] == RECORD_KEYS and len(names) > 3:  # ours: a kept "comment" is not its text
        options = replace(
            options, text_column=options.text_column or "text", id_column=options.id_column or "id"
        )
    tokens = _find(names, _TOKEN_NAMES, "tokens")
    if "raw_words" in row and "quadruples" in row:
        parsed = _from_memd(row, options)
    elif tokens and isinstance(row[tokens], list) and _tokens_are_needed(names, options):
        parsed = _from_tokens(row, tokens, options)
    else:
        parsed = _from_text(row, options)
    id_name = _choose(names, options.id_column, _ID_NAMES, "id")
    identifier = row[id_name] if id_name else None
    if identifier is not None and type(identifier) not in (str, int):
        identifier = str(identifier)
    kept = {name: row[_named(names, name)] for name in options.keep_columns}
    return replace(parsed, id=identifier, columns=kept)


def _from_review(review: Review, options: ReadOptions) -> Parsed:
    names = tuple(review.columns)
    kept = {name: review.columns[_named(names, name)] for name in options.keep_columns}
    if options.labels == "ignore":
        return Parsed(review.text, (), review.id, kept or review.columns)
    return Parsed(review.text, review.aspects, review.id, kept or review.columns, review.opinions)


def _tokens_are_needed(names: tuple[str, ...], options: ReadOptions) -> bool:
    """Beside a text column, tokens matter only as the carriers of tags."""
    if not any(names_text(name, options) for name in names):
        return not options.text_column
    has_tags = _find(names, _TAG_NAMES, "tags") is not None
    return has_tags and options.labels != "ignore" and "aspects" not in names


def _from_text(row: Mapping[str, Any], options: ReadOptions) -> Parsed:
    names = tuple(row)
    if not (text_name := _choose(names, options.text_column, _TEXT_NAMES, "text")):
        raise NoTextColumn("no column is clearly the text", option="text-column", choices=names)
    text = row[text_name]
    if text is None or text == "":
        options.notes["rows have an empty text"] += 1
        text = ""
    if not isinstance(text, str):
        raise BadRecord(f"{text_name!r} holds a {type(text).__name__}, not text")
    if options.labels == "ignore":
        return Parsed(text)
    if (spans := _span_list(row)) is None and options.labels == "require":
        raise NoLabels(f"no labels: expected 'aspects', or tokens and tags, in {listed(names)}")
    aspects = [_aspect(text, span, options) for span in spans or ()]
    return Parsed(text, aspects, opinions=_opinions(row, text, len(aspects), options))


def _opinions(
    row: Mapping[str, Any], text: str, aspects: int, options: ReadOptions
) -> list[Opinion] | None:
    """Those of one of our own records. A user's column of that name is no concern of ours."""
    spans = row.get("opinions")
    if "aspects" not in row or "opinions" in options.keep_columns or not isinstance(spans, list):
        return None
    if not all(isinstance(span, Mapping) and "start" in span for span in spans):
        return None
    opinions = []
    for span in spans:
        words, index = (
            _aspect(text, {**span, "term": span.get("text")}, options),
            span.get("aspect"),
        )
        if index is not None and (type(index) is not int or index not in range(aspects)):
            raise BadRecord(f"an opinion is of aspect {index!r}, but there are {aspects}")
        opinions.append(
            Opinion(words.term, *words.span, index, words.sentiment, words.category, words.score)
        )
    return opinions


def _from_memd(row: Mapping[str, Any], options: ReadOptions) -> Parsed:
    try:
        words = row["raw_words"].split()
        quads = [
            (
                _word_range(words, quad["aspect"]),
                _word_range(words, quad["opinion"]),
                quad.get("category"),
                quad["sentiment"],
            )
            for quad in row["quadruples"]
            if options.labels != "ignore"
        ]
        return from_word_ranges(words, quads, options)
    except (AttributeError, LookupError, TypeError):
        raise BadRecord("expected quadruples with an aspect, an opinion and a sentiment") from None


def _word_range(words: list[str], span: Mapping[str, Any]) -> tuple[int, int]:
    first, stop = span["from"], span["to"]
    if first == -1 or words[first:stop] == span["term"]:
        return first, stop
    raise BadRecord(f"words {first} to {stop} are {words[first:stop]}, not {span['term']}")


def _from_tokens(row: Mapping[str, Any], tokens_name: str, options: ReadOptions) -> Parsed:
    tokens, tags_name = row[tokens_name], _find(tuple(row), _TAG_NAMES, "tags")
    if not all(isinstance(token, str) for token in tokens):
        raise BadRecord(f"{tokens_name!r} is not a list of strings")
    if options.labels == "ignore" or (not tags_name and options.labels == "optional"):
        return Parsed(" ".join(tokens))
    tags = row[tags_name] if tags_name else None
    if not isinstance(tags, list) or not all(isinstance(tag, str) for tag in tags):
        raise BadRecord("expected 'tags', a list of names such as O and B-ASP (or a ClassLabel)")
    return from_tagged_words(tokens, tags)


def _span_list(row: Mapping[str, Any]) -> list[Any] | None:
    if name := _find(tuple(row), frozenset({"aspects"}), "aspects"):
        spans = row[name]
        try:
            spans = json.loads(spans or "[]") if isinstance(spans, str) else spans
        except (ValueError, RecursionError):
            spans = None
        if not isinstance(spans, list):
            raise BadRecord(f"{name!r} is not a list of aspects")
        return spans
    lists = (row[name] for name in row if name in _SPAN_NAMES and isinstance(row[name], list))
    return next((spans for spans in lists if all(isinstance(x, list | dict) for x in spans)), None)


def _aspect(text: str, span: Any, options: ReadOptions) -> Aspect:
    if isinstance(span, list) and len(span) == 3:
        span = dict(zip(("start", "end", "label"), span, strict=True))
    if not isinstance(span, Mapping):
        raise BadRecord(f"the aspect {span!r} is not an object with a start and an end")
    start, end = (span.get(edge, span.get(f"{edge}_offset")) for edge in ("start", "end"))
    polarity = span.get("sentiment", span.get("polarity"))
    named = meaning_of(span.get("label"))
    labels = {
        "score": span.get("score"),
        "sentiment": stated_sentiment(polarity) or named["sentiment"],
        "sentiment_score": span.get("sentiment_score"),
        "category": span.get("category") or named["category"],
    }
    for name in ("score", "sentiment_score"):
        if not isinstance(labels[name], int | float | None):
            raise BadRecord(f"the {name} {labels[name]!r} is not a number")
    if not isinstance(labels["category"], str | None):
        raise BadRecord(f"the category {labels['category']!r} is not text")
    return checked_aspect(text, span.get("term"), start, end, options.notes, **labels)


def _choose(
    names: tuple[str, ...], wanted: str | None, usual: frozenset[str], role: str
) -> str | None:
    return _named(names, wanted) if wanted else _find(names, usual, role)


def _named(names: tuple[str, ...], wanted: str) -> str:
    found = wanted if wanted in names else _find(names, frozenset({_plain(wanted)}), wanted)
    if found is None:
        raise NoSuchColumn(f"no column {wanted!r} among {listed(names)}")
    return found


@lru_cache(maxsize=256)
def _find(names: tuple[str, ...], usual: frozenset[str], role: str) -> str | None:
    found = [name for name in names if _plain(name) in usual]
    if len(found) > 1:
        cause = f"{listed(found)} could each be the {role}"
        if role not in ("text", "id"):
            raise BadColumns(f"{cause}; rename one")
        kind = NoTextColumn if role == "text" else BadColumns
        raise kind(cause, option=f"{role}-column", choices=names)
    return found[0] if found else None


def _plain(name: str) -> str:
    return re.sub(r"[\W_]", "", name).casefold() or name
