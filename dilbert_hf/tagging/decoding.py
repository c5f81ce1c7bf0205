"""From a tagger's logits to aspects, in array operations over many sentences at once."""

import re
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from dilbert_hf.data.records import SENTIMENTS, Aspect
from dilbert_hf.errors import DilbertError
from dilbert_hf.tagging.config import Decoding
from dilbert_hf.tagging.tags import BEGIN, INSIDE, OUTSIDE, POLARITIES
from dilbert_hf.text.terms import INNER_HYPHEN, barriers, completes, prefixes

_NEGATING_APOSTROPHE = re.compile(r"['’](?<=[nN].)(?=[tT]\b)")
_ROLES = {"O": OUTSIDE, "B": BEGIN, "I": INSIDE}


@dataclass(frozen=True)
class Spans:
    """What one head found, in order. The arrays have an entry for each aspect."""

    aspects: list[Aspect]
    firsts: NDArray[np.intp]  # rows of words
    lasts: NDArray[np.intp]
    chances: NDArray[np.float64]  # that the tags give this very span, neither more nor less


class Decoder:
    def __init__(self, id2label: Mapping[int, str], decoding: Decoding) -> None:
        tags = [id2label[index].partition("-") for index in range(len(id2label))]
        if {role for role, _, _ in tags} != set(_ROLES):
            raise DilbertError(f"its labels are not O, B- and I- tags: {[*id2label.values()][:5]}")
        self._roles = np.array([[role == name for name in _ROLES] for role, _, _ in tags], float)
        self._polarities = np.array([[p == kind for p in POLARITIES] for _, _, kind in tags], float)
        self._gives_sentiment = all(kind in POLARITIES for role, _, kind in tags if role != "O")
        self._is_strict = decoding == "strict"

    def spans(
        self,
        text: str,
        words: NDArray[np.int64],
        opens_sentence: NDArray[np.bool_],
        logits: NDArray[np.float32],
        whole_contractions: bool = False,
    ) -> Spans:
        """The arrays have a row for each word. Spans are decided on the sum over polarities."""
        chances = softmax(logits)
        roles = _summed_by(self._roles, chances)
        inside, continues = self._tags(roles, opens_sentence)
        inside, continues = _with_whole_compounds(inside, continues, text, words, opens_sentence)
        if whole_contractions:
            inside, continues = _with_whole_contractions(inside, continues, text, words)
        firsts, lasts = _runs(*_cut_at_barriers(inside, continues, text, words))
        places = zip(words[firsts, 0].tolist(), words[lasts, 1].tolist(), strict=True)
        has_letter = np.array([any(map(str.isalnum, text[a:b])) for a, b in places], dtype=bool)
        firsts, lasts = firsts[has_letter], lasts[has_letter]

        def summed(values: NDArray[np.float64]) -> NDArray[np.float64]:
            totals = np.insert(values.cumsum(axis=0), 0, 0, axis=0)
            return totals[lasts + 1] - totals[firsts]

        scores = (summed(1 - roles[:, OUTSIDE]) / (lasts + 1 - firsts)).round(4).tolist()
        sentiments: list[tuple[str | None, float | None]] = [(None, None)] * len(scores)
        if self._gives_sentiment:
            votes = summed(_summed_by(self._polarities, chances))
            shares = (votes.max(axis=1) / votes.sum(axis=1)).round(4).tolist()
            sentiments = [(SENTIMENTS[i], p) for i, p in zip(votes.argmax(1), shares, strict=True)]
        rows = zip(words[firsts, 0].tolist(), words[lasts, 1].tolist(), strict=True)
        aspects = [
            Aspect(text[start:end], start, end, score, sentiment, sentiment_score=share)
            for (start, end), score, (sentiment, share) in zip(
                rows, scores, sentiments, strict=True
            )
        ]
        logs = np.log(roles.clip(1e-9))
        goes_on = np.append(np.where(opens_sentence, 0, roles[:, INSIDE]), 0)[lasts + 1]
        within = summed(logs[:, INSIDE]) - logs[firsts, INSIDE] + logs[firsts, BEGIN]
        return Spans(aspects, firsts, lasts, np.exp(within) * (1 - goes_on))

    def _tags(
        self, roles: NDArray[np.float64], opens_sentence: NDArray[np.bool_]
    ) -> tuple[NDArray[np.bool_], NDArray[np.bool_]]:
        """Whether each word is in an aspect, and whether in that of the word before."""
        inside = roles.argmax(axis=1) != OUTSIDE if self._is_strict else roles[:, OUTSIDE] < 0.5
        is_i = roles[:, INSIDE] > roles[:, BEGIN]
        continues = inside & is_i & np.roll(inside, 1) & ~opens_sentence
        if self._is_strict:
            opener = np.maximum.accumulate(np.where(continues, 0, np.arange(len(inside))))
            inside &= ~is_i[opener]
        return inside, continues & inside


def softmax(logits: NDArray[np.floating]) -> NDArray[np.float64]:
    weights = np.exp(logits - logits.max(axis=1, keepdims=True), dtype=float)
    return weights / weights.sum(axis=1, keepdims=True)


def _summed_by(groups: NDArray[np.float64], chances: NDArray[np.float64]) -> NDArray[np.float64]:
    """`@` would wake the threads of BLAS, which then spin on the cores that the model needs."""
    return np.einsum("wt,tg->wg", chances, groups)


def _with_whole_compounds(
    inside: NDArray[np.bool_],
    continues: NDArray[np.bool_],
    text: str,
    words: NDArray[np.int64],
    opens_sentence: NDArray[np.bool_],
) -> tuple[NDArray[np.bool_], NDArray[np.bool_]]:
    """No aspect ends within "Wi-Fi" or "check-in", or takes in the dash of "Food-great"."""
    inside, continues = inside.copy(), continues.copy()
    hyphens = [hyphen.start() for hyphen in INNER_HYPHEN.finditer(text)]
    for row in (np.flatnonzero(np.isin(words[1:-1, 0], hyphens)) + 1).tolist():
        left, hyphen, right = (text[start:end] for start, end in words[row - 1 : row + 2].tolist())
        if len(hyphen) > 1 or opens_sentence[row + 1]:  # one piece may hold "-in" whole
            continue
        if inside[row - 1]:
            is_compound = inside[row + 1] or completes(left, right)
        elif inside[row + 1] and prefixes(left):
            is_compound = True
        else:
            is_compound = (inside[row] or inside[row + 1]) and completes(left, right)
        inside[row] = continues[row] = continues[row + 1] = is_compound
        inside[[row - 1, row + 1]] |= is_compound
    return inside, continues & inside & np.roll(inside, 1)


def _with_whole_contractions(
    inside: NDArray[np.bool_], continues: NDArray[np.bool_], text: str, words: NDArray[np.int64]
) -> tuple[NDArray[np.bool_], NDArray[np.bool_]]:
    """No opinion begins or ends within "wouldn't"."""
    edges = [edge for mark in _NEGATING_APOSTROPHE.finditer(text) for edge in mark.span()]
    is_joined = np.isin(words[:, 0], edges) & (words[:, 0] == np.roll(words[:, 1], 1))
    whole = np.cumsum(~is_joined)
    inside = np.isin(whole, whole[inside])
    return inside, continues | (is_joined & inside)


def _cut_at_barriers(
    inside: NDArray[np.bool_], continues: NDArray[np.bool_], text: str, words: NDArray[np.int64]
) -> tuple[NDArray[np.bool_], NDArray[np.bool_]]:
    """An aspect that would hold markup, an emoji or a dash becomes the parts on either side."""
    is_barrier = np.zeros(len(text) + 1, dtype=bool)
    for start, end in barriers(text):
        is_barrier[start + 1 : end + 1] = True
    to_start, to_end = is_barrier.cumsum()[words].T
    inside = inside & (to_start == to_end)
    return inside, continues & inside & np.roll(inside, 1) & (to_start == np.roll(to_end, 1))


def _runs(
    inside: NDArray[np.bool_], continues: NDArray[np.bool_]
) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
    """The first and the last word of each aspect."""
    return np.flatnonzero(inside & ~continues), np.flatnonzero(inside & ~np.roll(continues, -1))
