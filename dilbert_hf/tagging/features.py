"""Labelled reviews as rows for a token classifier, labelled on the first piece of each word."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

import numpy as np
import torch
from transformers import PreTrainedTokenizerBase

from dilbert_hf.data.records import Review
from dilbert_hf.data.tags import disjoint_layers, spans_to_tags
from dilbert_hf.data.words import sentence_spans
from dilbert_hf.encoders.pieces import Pieces, model_inputs, pad, split_into_pieces
from dilbert_hf.pretraining.masking import IGNORED
from dilbert_hf.tagging.passages import Windows, join_within_spans


def labeled_rows(
    reviews: Iterable[Review], tokenizer: PreTrainedTokenizerBase
) -> Iterator[dict[str, Any]]:
    """Of aspects that overlap, the tagger learns the outermost."""
    windows = Windows(tokenizer)
    for review in reviews:
        spans = disjoint_layers(aspect.span for aspect in review.aspects)[0]
        passages = join_within_spans(sentence_spans(review.text), spans)
        texts = [review.text[start:end] for start, end in passages]
        for (start, _), pieces in zip(passages, split_into_pieces(tokenizer, texts), strict=True):
            tags = spans_to_tags((pieces.words + start).tolist(), spans)
            yield from word_labeled_rows(pieces, tags, windows)


def word_labeled_rows(
    pieces: Pieces, word_labels: Sequence[int], windows: Windows
) -> Iterator[dict[str, Any]]:
    for window in windows(pieces):
        labels = np.full(len(window.input_ids), IGNORED)
        labels[window.positions] = word_labels[window.words]
        yield {"input_ids": window.input_ids, "labels": labels.tolist(), "length": len(labels)}


def collate(
    rows: Sequence[Mapping[str, Any]], tokenizer: PreTrainedTokenizerBase
) -> dict[str, torch.Tensor]:
    batch = model_inputs([row["input_ids"] for row in rows], tokenizer)
    batch["labels"] = pad([row["labels"] for row in rows], IGNORED)
    return {name: torch.from_numpy(array) for name, array in batch.items()}
