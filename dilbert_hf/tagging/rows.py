"""Training rows for the tagger: named columns, each filled on the first piece of every word."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

import numpy as np
import torch

from dilbert_hf.data.records import SENTIMENTS, Aspect, Review
from dilbert_hf.encoders.pieces import FastTokenizer, Pieces, model_inputs, pad, split_into_pieces
from dilbert_hf.encoders.wrapper import IGNORED
from dilbert_hf.tagging.passages import Windows, join_within_spans
from dilbert_hf.tagging.tags import OUTSIDE, disjoint_layers, spans_to_tags
from dilbert_hf.text.words import sentence_spans

# `input_ids`, `length`, `source`, and `columns`: by name, a value for each piece.
Row = dict[str, Any]

TARGET = -1  # the `source` of a row of the target's text
UNKNOWN = -1  # a word's value in a column that says nothing of it


def labeled_rows(
    reviews: Iterable[Review], tokenizer: FastTokenizer, source: int = 0
) -> Iterator[Row]:
    """The columns are `tags`, of TAGS, and `sentiments`, of SENTIMENTS."""
    windows = Windows(tokenizer)
    for review in reviews:
        spans = disjoint_layers(aspect.span for aspect in review.aspects)[0]
        passages = join_within_spans(sentence_spans(review.text), spans)
        texts = [review.text[start:end] for start, end in passages]
        for (start, _), pieces in zip(passages, split_into_pieces(tokenizer, texts), strict=True):
            tags, sentiments = _tags_and_sentiments(pieces.words + start, review.aspects)
            yield from word_rows(pieces, windows, source, tags=tags, sentiments=sentiments)


def _tags_and_sentiments(words: np.ndarray, marks: Sequence[Aspect]) -> tuple[Any, Any]:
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
    return tags, np.where(tags == OUTSIDE, UNKNOWN, by_span[owners])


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
