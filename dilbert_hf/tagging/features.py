"""Labelled reviews as rows for a token classifier, labelled on the first piece of each word."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray

from dilbert_hf.data.records import SENTIMENTS, Review, Span
from dilbert_hf.encoders.pieces import FastTokenizer, Pieces, model_inputs, pad, split_into_pieces
from dilbert_hf.pretraining.masking import IGNORED
from dilbert_hf.tagging.passages import Windows, join_within_spans
from dilbert_hf.tagging.tags import OUTSIDE, TAGS, disjoint_layers, spans_to_tags
from dilbert_hf.text.words import sentence_spans


def labeled_rows(reviews: Iterable[Review], tokenizer: FastTokenizer) -> Iterator[dict[str, Any]]:
    """Of aspects that overlap, the tagger learns the outermost.

    A label is the word's tag, plus `len(TAGS)` times its sentiment's place in SENTIMENTS, from 1.
    """
    windows = Windows(tokenizer)
    for review in reviews:
        spans = disjoint_layers(aspect.span for aspect in review.aspects)[0]
        sentiments = _sentiment_numbers(review, spans)
        passages = join_within_spans(sentence_spans(review.text), spans)
        texts = [review.text[start:end] for start, end in passages]
        for (start, _), pieces in zip(passages, split_into_pieces(tokenizer, texts), strict=True):
            words = pieces.words + start
            tags = np.array(spans_to_tags(words.tolist(), spans), dtype=int)
            # A tagged word belongs to the last span that starts before its end.
            owners = np.searchsorted([start for start, _ in spans], words[:, 1]) - 1
            labels = tags + len(TAGS) * sentiments[owners] * (tags != OUTSIDE)
            yield from word_labeled_rows(pieces, labels.tolist(), windows)


def _sentiment_numbers(review: Review, spans: Sequence[Span]) -> NDArray[np.int64]:
    """For each span, and then for none. 0 is unknown, as when a span is labelled in two ways."""
    labeled: dict[Span, set[Any]] = {}
    for aspect in review.aspects:
        labeled.setdefault(aspect.span, set()).add(aspect.sentiment)
    numbers = {(name,): number for number, name in enumerate(SENTIMENTS, start=1)}
    return np.array([numbers.get(tuple(labeled[span]), 0) for span in spans] + [0])


def word_labeled_rows(
    pieces: Pieces, word_labels: Sequence[int], windows: Windows
) -> Iterator[dict[str, Any]]:
    for window in windows(pieces):
        labels = np.full(len(window.input_ids), IGNORED)
        labels[window.positions] = word_labels[window.words]
        yield {"input_ids": window.input_ids, "labels": labels.tolist(), "length": len(labels)}


def collate(rows: Sequence[Mapping[str, Any]], tokenizer: FastTokenizer) -> dict[str, torch.Tensor]:
    batch = model_inputs([row["input_ids"] for row in rows], tokenizer)
    batch["labels"] = pad([row["labels"] for row in rows], IGNORED)
    return {name: torch.from_numpy(array) for name, array in batch.items()}
