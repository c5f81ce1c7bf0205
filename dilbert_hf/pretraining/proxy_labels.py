"""Proxy labels for category proxy prediction (CPP), as `datasets` map functions."""

from collections.abc import Iterable, Mapping, Sequence
from itertools import islice

import numpy as np
from numpy.typing import NDArray

from dilbert_hf.errors import DilbertError
from dilbert_hf.similarity.table import CategorySimilarity, best_scores
from dilbert_hf.text.words import lowercase_words

_TEXTS_AT_ONCE = 1000


def add_proxy_labels(
    batch: Mapping[str, Sequence[str]],
    similarity: CategorySimilarity,
    beta: float,
    text_column: str = "text",
) -> dict[str, list[list[float]]]:
    """Add `labels`: 1.0 for each category to which a word of the text is more similar than `beta`.

    Use it with `Dataset.map(batched=True)`.
    """
    is_on = category_scores(batch[text_column], similarity) > beta
    return {"labels": is_on.astype(float).tolist()}


def choose_beta(texts: Iterable[str], similarity: CategorySimilarity, rate: float = 0.25) -> float:
    """The threshold that turns on the share of these texts' proxy labels nearest to `rate`."""
    if not 0 < rate < 1:
        raise DilbertError(f"the label rate lies between 0 and 1, not {rate}")
    values, counts = np.unique(category_scores(texts, similarity), return_counts=True)
    if len(values) < 2:
        raise DilbertError("the text is too little to choose beta: all its labels would be equal")
    # Scores tie whenever a word recurs, so a plain quantile could turn every label off.
    rates = 1 - counts.cumsum()[:-1] / counts.sum()
    return float(values[np.abs(rates - rate).argmin()])


def category_scores(texts: Iterable[str], similarity: CategorySimilarity) -> NDArray[np.float32]:
    """For each text and category, the score of the text's most similar word."""
    if isinstance(texts, str):
        raise DilbertError("expected several texts, not one string: map with batched=True")
    words = map(lowercase_words, texts)
    parts = [best_scores(similarity, islice(words, _TEXTS_AT_ONCE))]
    while len(parts[-1]):
        parts.append(best_scores(similarity, islice(words, _TEXTS_AT_ONCE)))
    return np.concatenate(parts)
