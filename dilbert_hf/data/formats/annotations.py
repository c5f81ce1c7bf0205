"""Spans in a row: our own records, and exports of Label Studio, doccano and Prodigy."""

import json
import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import accumulate
from typing import Any

from dilbert_hf.data.errors import BadRecord
from dilbert_hf.data.formats.columns import find
from dilbert_hf.data.formats.common import Parsed, ReadOptions, Row
from dilbert_hf.data.formats.labels import (
    checked_aspect,
    is_opinion,
    meaning_of,
    sentiment_of,
    stated_sentiment,
    whole_numbers,
)
from dilbert_hf.data.records import Aspect, Opinion
from dilbert_hf.text import Span

_ASPECTS = frozenset({"aspects"})
_SPAN_NAMES = frozenset({"label", "labels", "entities", "ents", "spans"})
_SPANS_AS_JSON = re.compile(r'\[\s*(\[\s*\d+,\s*\d+,\s*"|\{.{0,300}"(start|end)(_offset)?")')
_WIDE = re.compile("[\U00010000-\U0010ffff]")  # two units in UTF-16

_Marks = list[tuple[str, Any]]  # each span as the file has it, after the name of its column


def is_task(row: Row) -> bool:
    """Whether this is a task of Label Studio's full export."""
    return isinstance(row.get("data"), dict) and isinstance(row.get("annotations"), list)


def marks_of(row: Row) -> _Marks | None:
    """None where the row was never labelled, which is not the same as having no aspect."""
    if is_task(row):
        return _label_studio_marks(row["annotations"])
    if "_input_hash" in row or "spans" in row:  # Prodigy
        if row.get("answer") in ("reject", "ignore"):
            return None
        if row.get("answer") == "accept":
            row = {"spans": [], **row}
    if name := find(tuple(row), _ASPECTS):
        if not isinstance(spans := _parsed([] if row[name] == "" else row[name]), list):
            raise BadRecord(f"{name!r} is not a list of aspects")
        lists = {name: spans}
    else:
        lists = {}
    for column, value in row.items():
        if isinstance(value, str):
            if value[:1] != "[" or not _SPANS_AS_JSON.match(value):
                continue
            if (value := _parsed(value)) is None:
                raise BadRecord(f"{column!r} is not a list of spans")
        if column == "spans" and isinstance(value, dict):  # spaCy's groups of spans
            value = [span for group in value.values() if isinstance(group, list) for span in group]
        if isinstance(value, list) and _are_spans(value, column in _SPAN_NAMES and not name):
            lists[column] = value
    return [(column, span) for column in lists for span in lists[column]] if lists else None


def from_marks(text: str, marks: _Marks, row: Row, options: ReadOptions) -> Parsed:
    spans = [(column, _as_object(span)) for column, span in marks]
    places = _places(text, [span for _, span in spans], row)
    aspects: dict[str, Aspect] = {}
    judgements: dict[str, Aspect] = {}
    for index, ((column, span), place) in enumerate(zip(spans, places, strict=True)):
        names = span.get("labels") or [span.get("label")]
        names = names if isinstance(names, list) else [names]
        found = judgements if any(map(is_opinion, [column, *names])) else aspects
        key = str(span.get("id", place))  # by which a relation names it
        key = f"{key} {index}" if key in found else key
        found[key] = _aspect(text, span, place, names, options)
    opinions = _own_opinions(row, text, len(aspects), options)
    if judgements:
        opinions = list(_linked(judgements, aspects, _links(row)))
    return Parsed(text, list(aspects.values()), opinions=opinions)


def _parsed(value: Any) -> Any:
    """A table holds its lists as JSON."""
    try:
        return json.loads(value) if isinstance(value, str) else value
    except (ValueError, RecursionError):
        return None


def _are_spans(items: list[Any], is_usual_name: bool) -> bool:
    if is_usual_name:
        return all(isinstance(item, list | dict) for item in items)
    # Label Studio names the column after the control, and old doccano calls it "annotations".
    return any(
        isinstance(item, dict)
        and (item.keys() >= {"start", "labels"} or item.keys() >= {"start_offset", "label"})
        for item in items[:1]
    )


def _results(annotations: list[Any]) -> list[Row] | None:
    """Of several annotations, the one marked as the truth, or else the last."""
    done = [x for x in annotations if isinstance(x, dict) and not x.get("was_cancelled")]
    if not done:
        return None
    results = next((x for x in done if x.get("ground_truth")), done[-1]).get("result")
    if not isinstance(results, list) or not all(isinstance(x, dict) for x in results):
        raise BadRecord("the annotation's 'result' is not a list of objects")
    return results


def _label_studio_marks(annotations: list[Any]) -> _Marks | None:
    if (results := _results(annotations)) is None:
        return None
    regions: dict[str, dict[str, Any]] = {}  # a region has a result for each control
    for index, result in enumerate(results):
        if isinstance(value := result.get("value"), dict) and "start" in value:
            names = value.get("labels") or value.get("choices") or []
            key = str(result.get("id", index))
            region = regions.setdefault(key, {**value, "id": key, "labels": []})
            region["labels"] += names if isinstance(names, list) else [names]
    return [("", region) for region in regions.values()]


def _as_object(span: Any) -> Row:
    if isinstance(span, list) and len(span) == 3:
        return dict(zip(("start", "end", "label"), span, strict=True))
    if not isinstance(span, dict):
        raise BadRecord(f"the aspect {str(span)[:60]!r} is not an object with a start and an end")
    return span


def _places(text: str, spans: list[Row], row: Row) -> list[Span]:
    """Offsets in code points. Tools that run in a browser may count in UTF-16 units instead."""
    given = [
        whole_numbers(*(span.get(edge, span.get(f"{edge}_offset")) for edge in ("start", "end")))
        for span in spans
    ]
    if not _WIDE.search(text) or any("term" in span for span in spans):
        return given
    units = accumulate((1 + (ord(letter) > 0xFFFF) for letter in text), initial=0)
    points = {unit: point for point, unit in enumerate(units)}
    converted = [(points.get(start, -1), points.get(end, -1)) for start, end in given]

    if any(-1 in place for place in converted):
        return given

    def misfits(places: list[Span]) -> int:
        return sum(not _fits(text, span, *place) for span, place in zip(spans, places, strict=True))

    is_doccano = not any("text" in span for span in spans) and (
        row.keys() & {"Comments", "label", "labels"} or any("end_offset" in x for x in spans)
    )
    return min([converted, given] if is_doccano else [given, converted], key=misfits)


def _fits(text: str, span: Row, start: int, end: int) -> bool:
    """Whether the offsets give the span's own text or, if it has none, whole words."""
    if not 0 <= start < end <= len(text):
        return False
    words = text[start:end]
    if isinstance(own := span.get("text"), str):  # Label Studio escapes its line breaks
        return own.replace("\\n", " ").split() == words.replace("\\n", " ").split()
    edges = (text[max(edge - 1, 0) : edge + 1] for edge in (start, end))
    is_cut = any(len(edge) == 2 and edge.isalnum() for edge in edges)
    return not is_cut and words[0].isalnum() and words[-1].isalnum()


def _aspect(text: str, span: Row, place: Span, names: list[Any], options: ReadOptions) -> Aspect:
    if "term" not in span and isinstance(span.get("text"), str) and not _fits(text, span, *place):
        found = text[max(place[0], 0) : place[1]][:40]
        raise BadRecord(f"the offsets {place[0]}:{place[1]} give {found!r}, not {span['text']!r}")
    named = meaning_of(*names)
    polarity = span.get("sentiment", span.get("polarity"))
    labels = {
        "score": span.get("score"),
        "sentiment": stated_sentiment(polarity) or named["sentiment"],
        "sentiment_score": span.get("sentiment_score"),
        "category": span.get("category") or named["category"],
        "merged_into": str(span.get("merged_into") or "") or None,
    }
    for name in ("score", "sentiment_score"):
        if not isinstance(labels[name], int | float | None):
            raise BadRecord(f"the {name} {labels[name]!r} is not a number")
    if not isinstance(labels["category"], str | None):
        raise BadRecord(f"the category {labels['category']!r} is not text")
    return checked_aspect(text, span.get("term"), *place, options.notes, **labels)


def _links(row: Row) -> list[tuple[set[str], str | None]]:
    """The two ends of each relation, and the polarity that it is labelled with."""
    relations = _results(row["annotations"]) if is_task(row) else row.get("relations")
    links = []
    for link in relations if isinstance(relations, list) else ():
        if isinstance(link, dict):
            ends = {str(link.get(end)) for end in ("from_id", "to_id")}
            spans = (link.get(end) for end in ("head_span", "child_span"))
            ends |= {str((x.get("start"), x.get("end"))) for x in spans if isinstance(x, dict)}
            names = link["labels"] if isinstance(link.get("labels"), list) else []
            polarities = map(sentiment_of, [*names, link.get("type"), link.get("label")])
            links.append((ends, next(filter(None, polarities), None)))
    return links


def _linked(
    judgements: dict[str, Aspect],
    aspects: dict[str, Aspect],
    links: list[tuple[set[str], str | None]],
) -> Iterator[Opinion]:
    """Also gives an aspect that has no polarity that of its opinion."""
    for key, words in judgements.items():
        judged = [
            (index, other, polarity)
            for ends, polarity in links
            if key in ends
            for index, other in enumerate(aspects)
            if other in ends
        ]
        for index, other, polarity in judged:
            aspect = aspects[other]
            sentiment = polarity or words.sentiment or aspect.sentiment
            aspects[other] = replace(aspect, sentiment=aspect.sentiment or sentiment)
            yield Opinion.of(replace(words, sentiment=sentiment), index)
        if not judged:
            yield Opinion.of(words)


def _own_opinions(row: Row, text: str, aspects: int, options: ReadOptions) -> list[Opinion] | None:
    """Those of one of our own records. A user's column of that name is no concern of ours."""
    spans = row.get("opinions")
    if "aspects" not in row or "opinions" in options.keep_columns or not isinstance(spans, list):
        return None
    if not all(isinstance(span, dict) and "start" in span for span in spans):
        return None
    opinions = []
    for span in spans:
        index = span.get("aspect")
        if index is not None and (type(index) is not int or index not in range(aspects)):
            raise BadRecord(f"an opinion is of aspect {index!r}, but there are {aspects}")
        place = whole_numbers(span["start"], span.get("end"))
        words = _aspect(text, {**span, "term": span.get("text")}, place, [], options)
        opinions.append(Opinion.of(words, index))
    return opinions
