"""Word vectors that are fitted to a text, and how near they put any words to each category."""

import logging
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from dilbert_hf.data.categories import Category, Taxonomy
from dilbert_hf.data.records import OTHER
from dilbert_hf.similarity.table import unit
from dilbert_hf.text.terms import term_key
from dilbert_hf.text.words import lowercase_words

logger = logging.getLogger(__name__)

Scores = NDArray[np.floating]  # one for each category, and a last one for the product as a whole

_THE_WHOLE = ("overall", "experience", "product")
_VERDICTS = ("good", "great", "excellent", "nice", "bad", "poor", "terrible")

_HALF_WEIGHT_SHARE = 1e-3  # a word that is this share of the text counts half
_NEAREST_SEED_WEIGHT = 0.4  # the rest goes to the mean of a category's name and examples
_WORDS_TO_GROW_FROM = 3000
_GROWTH = (20, 40, 60)  # words that each category takes in, round by round


@dataclass(frozen=True, eq=False)
class WordVectors:
    words: Sequence[str]  # in lower case, without function words
    vectors: NDArray[np.float32]  # of unit length
    shares: NDArray[np.float32]  # of all words of the text
    subject: Sequence[str] = ()  # the words most like the text as a whole: "airline", "flight"

    @cached_property
    def rows(self) -> dict[str, int]:
        return {word: row for row, word in enumerate(self.words)}

    @cached_property
    def weights(self) -> NDArray[np.float32]:
        """A word that every review has says little about the one beside it."""
        return _HALF_WEIGHT_SHARE / (_HALF_WEIGHT_SHARE + self.shares)

    def sum(self, words: Iterable[str]) -> NDArray[np.float32]:
        return self.vectors[[self.rows[word] for word in words if word in self.rows]].sum(axis=0)


class VectorScorer:
    def __init__(self, taxonomy: Taxonomy, vectors: WordVectors) -> None:
        self.subject = vectors.subject
        self._vectors = vectors
        named = set(map(term_key, taxonomy.names))
        subject = " ".join(word for word in vectors.subject if term_key(word) not in named)
        whole = Category(subject, examples=(subject, *_THE_WHOLE))
        seeds = [*map(self._seeds, taxonomy.categories), self._seeds(whole, warn=False)]
        self._seed_vectors = np.concatenate(seeds).T
        self._first_seeds = np.cumsum([0, *map(len, seeds[:-1])])
        self._centres = _grown(unit(np.stack([own.sum(axis=0) for own in seeds])), vectors).T
        self._verdicts = np.stack([vectors.sum([word]) for word in _VERDICTS])

    def scores(self, words: list[str], weights: Sequence[float], by_rarity: bool = True) -> Scores:
        known = self._vectors.rows
        rows = [known[word] for word in words if word in known]
        kept = np.array([x for w, x in zip(words, weights, strict=True) if w in known], np.float32)
        if by_rarity:
            kept *= self._vectors.weights[rows]
        vector = kept @ self._vectors.vectors[rows]
        vector /= max(float(vector @ vector) ** 0.5, 1e-9)
        nearest = np.maximum.reduceat(vector @ self._seed_vectors, self._first_seeds)
        central = vector @ self._centres
        return _NEAREST_SEED_WEIGHT * nearest + (1 - _NEAREST_SEED_WEIGHT) * central

    def likeness_to_a_verdict(self, words: list[str]) -> float:
        return float((self._verdicts @ unit(self._vectors.sum(words))).max())

    def _seeds(self, category: Category, warn: bool = True) -> NDArray[np.float32]:
        """A vector for the name, the description and each example. "Other" is like nothing."""
        name = "" if category.name.lower() == OTHER else category.name
        seeds = []
        for phrase in filter(None, [name, category.description, *category.examples]):
            if (vector := self._vectors.sum(lowercase_words(phrase))).any():
                seeds.append(vector)
            elif warn and (phrase != name or not category.examples):
                advice = "give this file to `analyze` or `adapt`"
                logger.warning(
                    "%s: the tagger does not know %r; %s.", category.name, phrase, advice
                )
        return unit(np.stack(seeds or [self._vectors.sum(())]))


def _grown(named: NDArray[np.float32], known: WordVectors) -> NDArray[np.float32]:
    """Each centre, moved towards the text's words that are clearly its own: "food" to its dishes.

    The last is the product as a whole, which would take in everything, and stays.
    """
    rows = np.flatnonzero(known.shares)[:_WORDS_TO_GROW_FROM]
    words, weights, centres = known.vectors[rows], known.shares[rows] ** 0.25, named.copy()
    for count in _GROWTH:
        scores = words @ centres.T
        second, first = np.sort(scores, axis=1)[:, -2:].T
        owners = np.where((first > 0.25) & (first - second > 0.05), scores.argmax(axis=1), -1)
        for number, name in enumerate(named[:-1]):
            own = np.flatnonzero(owners == number)
            own = own[np.argsort(-first[own], kind="stable")[:count]]
            centres[number] = unit(name + unit(weights[own] @ words[own]))
    return centres
