"""Training rows for the tagger: named columns, each filled on the first piece of every word."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import islice
from typing import Any

import numpy as np
import torch

from dilbert_hf.data.records import SENTIMENTS, Aspect, Opinion, Review
from dilbert_hf.encoders.pieces import FastTokenizer, Pieces, model_inputs, pad, split_into_pieces
from dilbert_hf.encoders.wrapper import IGNORED
from dilbert_hf.tagging.passages import Windows, join_within_spans
from dilbert_hf.tagging.tags import OUTSIDE, disjoint_layers, spans_to_tags
from dilbert_hf.text import Span
from dilbert_hf.text.words import sentence_spans

# `input_ids`, `length`, `source`, and `columns`: by name, a value for each piece.
# A row with opinions also has `pairs`: see `_pairs`.
Row = dict[str, Any]

TARGET = -1  # the `source` of a row of the target's text
MADE_UP = -2  # and of one whose labels are a tagger's or a pattern's
UNKNOWN = -1  # a word's value in a column that says nothing of it

_REVIEWS_AT_ONCE = 256


def labeled_rows(
    reviews: Iterable[Review], tokenizer: FastTokenizer, source: int = 0
) -> Iterator[Row]:
    """The columns are `tags` and `sentiments`, the same of opinions, and those of clauses."""
    windows, reviews = Windows(tokenizer), iter(reviews)
    while batch := list(islice(reviews, _REVIEWS_AT_ONCE)):
        passages = [(review, *span) for review in batch for span in _passages(review)]
        texts = [review.text[start:end] for review, start, end in passages]
        for (review, start, _), pieces in zip(
            passages, split_into_pieces(tokenizer, texts), strict=True
        ):
            words = pieces.words + start
            columns = _tags_and_sentiments(words, review.aspects)
            if review.clauses:
                columns |= _clause_columns(words, review)
            if review.opinions is None:
                yield from word_rows(pieces, windows, source, **columns)
                continue
            for name, column in _tags_and_sentiments(words, review.opinions).items():
                columns[f"opinion_{name}"] = column
            rows = word_rows(pieces, windows, source, **columns)
            for row, window in zip(rows, windows(pieces), strict=True):
                yield row | {"pairs": _pairs(words[window.words], review)}


def _passages(review: Review) -> list[Span]:
    spans = disjoint_layers(aspect.span for aspect in review.aspects)[0]
    return join_within_spans(sentence_spans(review.text), spans)


def _pairs(words: np.ndarray, review: Review) -> np.ndarray:
    """For each opinion and term among these words: their ranges of words, and 1 if linked."""

    def ranges(marks: Sequence[Aspect | Opinion]) -> list[tuple[int, int]]:
        starts = np.searchsorted(words[:, 1], [mark.start for mark in marks], side="right")
        stops = np.searchsorted(words[:, 0], [mark.end for mark in marks])
        return list(zip(starts.tolist(), stops.tolist(), strict=True))

    marked = review.opinions or ()
    opinions, terms = ranges(marked), ranges(review.aspects)
    links = {(opinions[n], terms[o.aspect]) for n, o in enumerate(marked) if o.aspect is not None}
    pairs = [
        (*opinion, *term, (opinion, term) in links)
        for opinion in dict.fromkeys(opinions)
        for term in dict.fromkeys(terms)
        if opinion[0] < opinion[1] and term[0] < term[1]
    ]
    return np.array(pairs, dtype=int).reshape(-1, 5)


def _tags_and_sentiments(words: np.ndarray, marks: Sequence[Aspect | Opinion]) -> dict[str, Any]:
    """Of spans that overlap, the outermost counts. One with two sentiments has none."""
    spans = disjoint_layers(mark.span for mark in marks)[0]
    felt: dict[tuple[int, int], set[str | None]] = {}
    for mark in marks:
        felt.setdefault(mark.span, set()).add(mark.sentiment)
    numbers: dict[Any, int] = {(name,): number for number, name in enumerate(SENTIMENTS)}
    by_span = np.array([numbers.get(tuple(felt[span]), UNKNOWN) for span in spans] + [UNKNOWN])
    tags = np.array(spans_to_tags(words.tolist(), spans), dtype=int)
    # A tagged word belongs to the last span that starts before its end.
    owners = np.searchsorted([start for start, _ in spans], words[:, 1]) - 1
    return {"tags": tags, "sentiments": np.where(tags == OUTSIDE, UNKNOWN, by_span[owners])}


def _clause_columns(words: np.ndarray, review: Review) -> dict[str, Any]:
    """A review that has clauses and nothing else does not say that it has no terms."""
    clauses = review.clauses or ()
    owners = (np.searchsorted([clause.start for clause in clauses], words[:, 1]) - 1).clip(0)
    felt = np.array([SENTIMENTS.index(c.sentiment) if c.sentiment else UNKNOWN for c in clauses])
    opens = np.append(UNKNOWN, np.diff(owners) > 0)[: len(words)]  # a sentence always opens one
    columns = {"opens_clause": opens, "clause_sentiments": felt[owners]}
    if review.opinions is None and not review.aspects:
        columns["tags"] = np.full(len(words), UNKNOWN)
    return columns


def word_rows(pieces: Pieces, windows: Windows, source: int, **by_word: Any) -> Iterator[Row]:
    """A sentence's rows, from columns that have a value for each of its words."""
    for window in windows(pieces):
        columns = {}
        for name, values in by_word.items():
            columns[name] = np.full(len(window.input_ids), IGNORED)
            columns[name][window.positions] = values[window.words]
        ids = window.input_ids
        yield {"input_ids": ids, "length": len(ids), "source": source, "columns": columns}


def collate(rows: Sequence[Row], tokenizer: FastTokenizer) -> dict[str, Any]:
    """`labels` marks the words, for the Trainer to count. Rows need not have the same columns."""
    names = {name for row in rows for name in row["columns"]}
    labels = pad([next(iter(row["columns"].values())) for row in rows], IGNORED)
    is_word = labels != IGNORED
    words = {name: _column(rows, name, is_word) for name in names}
    words["source"] = np.repeat([row["source"] for row in rows], is_word.sum(axis=1))
    firsts = is_word.sum(axis=1).cumsum() - is_word.sum(axis=1)
    pairs = [
        row["pairs"] + [first, first, first, first, 0]
        for row, first in zip(rows, firsts, strict=True)
        if "pairs" in row
    ]
    words["pairs"] = np.concatenate([np.empty((0, 5), int), *pairs])
    inputs = model_inputs([row["input_ids"] for row in rows], tokenizer)
    return {
        **_tensors(inputs | {"labels": np.where(is_word, 0, IGNORED)}),
        "words": _tensors(words),
    }


def _column(rows: Sequence[Row], name: str, is_word: np.ndarray) -> np.ndarray:
    values = [row["columns"].get(name, [UNKNOWN] * row["length"]) for row in rows]
    return pad(values, IGNORED)[is_word]


def _tensors(arrays: Mapping[str, np.ndarray]) -> dict[str, torch.Tensor]:
    return {name: torch.from_numpy(array) for name, array in arrays.items()}
