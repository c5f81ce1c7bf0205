"""The reviews' texts, kept on disk until the few that the page can hold are known."""

from array import array
from functools import cached_property
from typing import IO

import numpy as np
from numpy.typing import NDArray

from dilbert_hf.data.records import Review
from dilbert_hf.text.languages import detect_languages

LONGEST_TEXT = 30_000  # characters of one review that are quoted from and searched
_LONGEST_ID = 80


class Texts:
    def __init__(self, file: IO[bytes]) -> None:
        self._file = file
        self._offsets = array("q", [0])
        self.shortened = 0  # how many were over `LONGEST_TEXT`

    def __len__(self) -> int:
        return len(self._offsets) - 1

    def add(self, review: Review) -> None:
        self.shortened += len(review.text) > LONGEST_TEXT
        identifier = " ".join(str(review.id)[:_LONGEST_ID].split())
        entry = f"{identifier}\n{review.text[:LONGEST_TEXT]}".encode(errors="replace")
        self._offsets.append(self._offsets[-1] + self._file.write(entry))

    def get(self, number: int) -> tuple[str, str]:
        """The id and the text. Nothing may be added after this."""
        start, end = self._offsets[number : number + 2]
        self._file.seek(start)
        identifier, _, text = self._file.read(end - start).decode().partition("\n")
        return identifier, text

    @cached_property
    def languages(self) -> tuple[str, ...]:
        return detect_languages(self.get(number)[1] for number in shuffled(len(self))[:500])


def shuffled(count: int) -> NDArray[np.int64]:
    """The reviews' numbers, always in the same random order. Every sample is a start of it."""
    return np.random.default_rng(0).permutation(count)
