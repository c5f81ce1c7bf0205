"""From a tagger's logits to aspects."""

from collections.abc import Mapping
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from dilbert_hf.data.records import Aspect
from dilbert_hf.data.tags import BEGIN, INSIDE, OUTSIDE, tag_runs
from dilbert_hf.errors import DilbertError

# "strict" is the paper's: the likeliest tag of each word, and an I with no B opens nothing.
# "joint" first decides whether a word is in an aspect at all, and lets an I open one.
Decoding = Literal["strict", "joint"]

_HYPHENS = "-\u2010\u2011"
_ROLES = {"O": OUTSIDE, "B": BEGIN, "I": INSIDE}


class Decoder:
    def __init__(self, id2label: Mapping[int, str], decoding: Decoding) -> None:
        prefixes = [id2label[index].partition("-")[0] for index in range(len(id2label))]
        if set(prefixes) != set(_ROLES):
            raise DilbertError(f"its labels are not O, B- and I- tags: {[*id2label.values()][:5]}")
        self._roles = np.eye(len(_ROLES), dtype=np.float32)[[_ROLES[p] for p in prefixes]]
        self._is_strict = decoding == "strict"

    def probabilities(self, logits: NDArray[np.float32]) -> NDArray[np.float32]:
        """Of O, B and I, each summed over the labels that share it."""
        weights = np.exp(logits - logits.max(axis=-1, keepdims=True))
        return (weights / weights.sum(axis=-1, keepdims=True)) @ self._roles

    def aspects(
        self, text: str, words: NDArray[np.int64], probabilities: NDArray[np.float32]
    ) -> list[Aspect]:
        """One sentence's aspects. A score is the mean chance that its words are in an aspect."""
        in_aspect = 1 - probabilities[:, OUTSIDE]
        if self._is_strict:
            tags = probabilities.argmax(axis=1)
        else:
            tags = np.where(
                in_aspect > 0.5, BEGIN + probabilities[:, BEGIN:].argmax(axis=1), OUTSIDE
            )
        if not tags.any():
            return []
        runs = tag_runs(tags.tolist(), strict=self._is_strict)
        aspects = []
        for first, stop in _with_whole_compounds(runs, text, words.tolist()):
            start, end = int(words[first, 0]), int(words[stop - 1, 1])
            if any(map(str.isalnum, term := text[start:end])):
                score = round(float(in_aspect[first:stop].mean()), 4)
                aspects.append(Aspect(term, start, end, score))
        return aspects


def _with_whole_compounds(
    runs: list[tuple[int, int]], text: str, words: list[list[int]]
) -> list[tuple[int, int]]:
    """Widen and merge runs so that none ends within "Wi-Fi" or "check-in"."""

    def is_joined_to_previous(index: int) -> bool:
        if not 0 < index < len(words) or (edge := words[index][0]) != words[index - 1][1]:
            return False
        return any(
            text[at] in _HYPHENS and text[at - 1 : at].isalnum() and text[at + 1 : at + 2].isalnum()
            for at in (edge - 1, edge)
        )

    widened: list[tuple[int, int]] = []
    for first, stop in runs:
        while is_joined_to_previous(first):
            first -= 1
        while is_joined_to_previous(stop):
            stop += 1
        if widened and first < widened[-1][1]:
            first = widened.pop()[0]
        widened.append((first, stop))
    return widened
