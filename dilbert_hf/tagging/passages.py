"""Texts cut into what a tagger reads at once: sentences, and windows over overlong ones."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from dilbert_hf.encoders.pieces import FastTokenizer, Pieces, special_tokens

# Taggers learn from sentences, and do worse at positions that they have hardly seen.
WINDOW_LENGTH = 128


@dataclass(frozen=True)
class Window:
    """One row of model input, and the words for which it answers."""

    input_ids: list[int]
    words: slice
    positions: NDArray[np.int64]  # where those words' first pieces stand in `input_ids`


class Windows:
    """Cuts a sentence into overlapping windows, so that each word is seen with context."""

    def __init__(self, tokenizer: FastTokenizer) -> None:
        self._before, self._after = special_tokens(tokenizer)
        length = min(WINDOW_LENGTH, tokenizer.model_max_length)
        self._room = length - len(self._before) - len(self._after)

    def __call__(self, pieces: Pieces) -> Iterator[Window]:
        """Every word belongs to exactly one of the windows."""
        total, margin = len(pieces.ids), self._room // 4
        answered = 0
        while answered < total:
            start = max(0, min(answered - margin, total - self._room))
            stop = start + self._room
            reach = total if stop >= total else stop - margin
            words = slice(*np.searchsorted(pieces.first_pieces, [answered, reach]).tolist())
            if words.start < words.stop:
                input_ids = self._before + pieces.ids[start:stop].tolist() + self._after
                positions = pieces.first_pieces[words] - start + len(self._before)
                yield Window(input_ids, words, positions)
            answered = reach


def join_within_spans(
    sentences: Sequence[tuple[int, int]], spans: Sequence[tuple[int, int]]
) -> list[tuple[int, int]]:
    """Sentences, less each break that falls inside a labelled span ("Mt. Fuji roll")."""
    joined: list[tuple[int, int]] = []
    for start, end in sentences:
        if joined and any(first < joined[-1][1] and start < last for first, last in spans):
            joined[-1] = (joined[-1][0], end)
        else:
            joined.append((start, end))
    return joined
