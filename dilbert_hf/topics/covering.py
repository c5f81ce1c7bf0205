"""Choosing a few candidates that together fit as much as possible."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from dilbert_hf.topics.encoder import Vectors


def cover(fits: Vectors, weights: Vectors, clash: NDArray[np.bool_]) -> Iterator[tuple[int, float]]:
    """Greedily, each with its gain.

    `fits` has a row for each clause, and is 0 for no fit.
    One that is chosen closes those of its row in `clash`.
    """
    best, is_open = np.zeros(len(fits), np.float32), np.ones(len(clash), bool)
    while is_open.any():
        gains = is_open * (weights @ (fits - best[:, None]).clip(0))
        if gains[chosen := int(gains.argmax())] <= 0:
            return
        yield chosen, float(gains[chosen])
        best = np.maximum(best, fits[:, chosen])
        is_open &= ~clash[chosen]
