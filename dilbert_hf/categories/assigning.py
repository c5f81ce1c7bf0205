"""A category for each mention, from its term, its opinions and the words around it."""

import logging
from bisect import bisect_right
from collections.abc import Collection, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from dilbert_hf.categories.vectors import WordVectors
from dilbert_hf.data.categories import OTHER, OVERALL, Category, Scheme, term_key
from dilbert_hf.data.records import Aspect, CategorizedAspect, Opinion, Review, Span
from dilbert_hf.similarity.table import unit
from dilbert_hf.text.words import lowercase_words, sentence_spans

logger = logging.getLogger(__name__)

Scores = NDArray[np.floating]  # one for each category, and a last one for the product as a whole

_THE_WHOLE = ("overall", "experience", "product")
_VERDICTS = ("good", "great", "excellent", "nice", "bad", "poor", "terrible")
GENERAL_WORDS = (*_THE_WHOLE, *_VERDICTS)

# Weights beside the term's, or beside the opinion's where there is no term.
_OPINION_WEIGHT = 0.4
_CONTEXT_WEIGHT = 0.4
_CLOSENESS = np.exp(-np.arange(20) / 4).tolist()  # of the words on either side, nearest first
_CONTEXT_CHARACTERS = 200
_NEAREST_SEED_WEIGHT = 0.4  # the rest goes to the mean of a category's name and examples
_PRODUCT_MARGIN = 0.1  # all in a restaurant is a little like a category named "restaurant"
_MIN_FIT = 0.15
_MIN_FIT_OVERALL = 0.5
_MIN_FIT_OF_OPINION = 0.35
_LIKE_A_VERDICT = 0.75
_WORDS_TO_GROW_FROM = 3000
_GROWTH = (20, 40, 60)  # words that each category takes in, round by round
_TERMS_REMEMBERED = 50_000
_AFTER_THE_HEAD = frozenset(["of", "in", "with", "on", "for", "at", "from", "to"])


class Categorizer:
    """Call it on a review to get it back with categories, and without the terms to ignore."""

    def __init__(
        self, scheme: Scheme, vectors: WordVectors, product_names: Collection[str] = ()
    ) -> None:
        self._vectors = vectors
        self._merged = {term_key(t): name for name, terms in scheme.merge.items() for t in terms}
        self._ignored = set(map(term_key, scheme.ignore))
        self._pinned = scheme.pins()
        self._products = set(map(term_key, product_names))
        self._names = [category.name for category in scheme.categories]
        self._overall = next((n for n in self._names if n.lower() == OVERALL), OVERALL)
        self._other = next((n for n in self._names if n.lower() == OTHER), OTHER)

        named = set(map(term_key, self._names))
        subject = [word for word in vectors.subject if term_key(word) not in named]
        whole = Category(" ".join(subject), examples=(" ".join(subject), *_THE_WHOLE))
        seeds = [*map(self._seeds, scheme.categories), self._seeds(whole, warn=False)]
        self._seed_vectors = np.concatenate(seeds).T
        self._first_seeds = np.cumsum([0, *map(len, seeds[:-1])])
        self._centres = _grown(unit(np.stack([own.sum(axis=0) for own in seeds])), vectors).T
        general = self._products | {term_key(word) for word in vectors.subject[:1]}
        self._bias = (
            np.array([*(term_key(n) in general for n in self._names), 0]) * -_PRODUCT_MARGIN
        )
        self._verdicts = np.stack([vectors.sum([word]) for word in _VERDICTS])
        self._terms: dict[str, tuple[str, str | None, Scores]] = {}

    def __call__(self, review: Review, sentences: Sequence[Span] | None = None) -> Review:
        """`sentences` saves finding them again."""
        if self._ignored:
            review = self._without_ignored(review)
        text, opinions = review.text, review.opinions or ()
        spans = sentence_spans(text) if sentences is None else sentences
        said: dict[int | None, str] = {}
        for opinion in opinions:
            said[opinion.aspect] = f"{said.get(opinion.aspect, '')} {opinion.text}"
        aspects = [
            self._aspect(aspect, said.get(number, ""), text, spans)
            for number, aspect in enumerate(review.aspects)
        ]

        def categorized(opinion: Opinion) -> Opinion:
            category = self._overall if opinion.aspect is None else aspects[opinion.aspect].category
            if category == self._overall:  # "the flight was delayed" is about delays
                category = self._of_opinion(opinion, text, spans)
            return replace(opinion, category=category)

        judged = None if review.opinions is None else tuple(map(categorized, opinions))
        return replace(review, aspects=tuple(aspects), opinions=judged)

    def _aspect(self, aspect: Aspect, said: str, text: str, sentences: Sequence[Span]) -> Aspect:
        if len(self._terms) > _TERMS_REMEMBERED:
            self._terms = {}
        terms, term = self._terms, aspect.term
        key, fixed, scores = terms.get(term) or terms.setdefault(term, self._score_term(term))
        if not fixed:
            scores = scores + _CONTEXT_WEIGHT * self._context(aspect.span, text, sentences)
            if said:
                scores += _OPINION_WEIGHT * self._score_phrase(said)
        values: dict[str, Any] = {**vars(aspect), "merged_into": self._merged.get(key)}
        values["category"] = fixed or self._best(scores)
        return CategorizedAspect(**values)

    def _best(self, scores: Scores) -> str:
        best = int(scores.argmax())
        if best == len(self._names):
            return self._overall if scores[best] >= _MIN_FIT_OVERALL else self._other
        return self._names[best] if scores[best] >= _MIN_FIT else self._other

    def _of_opinion(self, opinion: Opinion, text: str, sentences: Sequence[Span]) -> str:
        """One that is about nothing in particular, as "Never again", judges the whole."""
        if pinned := self._pinned.get(term_key(opinion.text)):
            return pinned
        scores = _CONTEXT_WEIGHT * self._context(opinion.span, text, sentences) + self._bias
        if not self._is_bare_verdict(opinion.text):  # "excellent" often stands beside "service"
            scores = scores + self._score_phrase(opinion.text)
        best = int(scores.argmax())
        fits = best < len(self._names) and scores[best] >= _MIN_FIT_OF_OPINION
        return self._names[best] if fits else self._overall

    def _is_bare_verdict(self, words: str) -> bool:
        vector = unit(self._vectors.sum(lowercase_words(words)))
        return bool((self._verdicts @ vector).max() > _LIKE_A_VERDICT)

    def _score_term(self, term: str) -> tuple[str, str | None, Scores]:
        """Its key, its category if that is settled whatever the context, and its scores."""
        key = term_key(term)
        name = self._merged.get(key, term)
        fixed = self._pinned.get(key) or self._pinned.get(term_key(name))
        if not fixed and term_key(name) in self._products:
            fixed = self._overall
        words = lowercase_words(name)
        # The head of "quality of the food" or of "food quality" counts twice.
        end = next((i for i, w in enumerate(words) if i and w in _AFTER_THE_HEAD), len(words))
        weights = [2 if i == end - 1 else 1 if i < end else 0.5 for i in range(len(words))]
        return key, fixed, self._score(words, weights, by_rarity=False) + self._bias

    def _score_phrase(self, phrase: str) -> Scores:
        words = lowercase_words(phrase)
        return self._score(words, [1.0] * len(words))

    def _context(self, span: Span, text: str, sentences: Sequence[Span]) -> Scores:
        start, end = span
        number = bisect_right(sentences, start, key=lambda sentence: sentence[0]) - 1
        first, last = sentences[number] if number >= 0 else span
        reach = len(_CLOSENESS)
        left = lowercase_words(text[max(first, start - _CONTEXT_CHARACTERS) : start])[::-1][:reach]
        right = lowercase_words(text[end : min(last, end + _CONTEXT_CHARACTERS)])[:reach]
        return self._score(left + right, _CLOSENESS[: len(left)] + _CLOSENESS[: len(right)])

    def _score(self, words: list[str], weights: Sequence[float], by_rarity: bool = True) -> Scores:
        known = self._vectors.rows
        rows = [known[word] for word in words if word in known]
        kept = np.array([x for w, x in zip(words, weights, strict=True) if w in known], np.float32)
        if by_rarity:
            kept *= self._vectors.weights[rows]
        vector = kept @ self._vectors.vectors[rows]
        vector /= max(float(vector @ vector) ** 0.5, 1e-9)
        nearest = np.maximum.reduceat(vector @ self._seed_vectors, self._first_seeds)
        return _NEAREST_SEED_WEIGHT * nearest + (1 - _NEAREST_SEED_WEIGHT) * (
            vector @ self._centres
        )

    def _seeds(self, category: Category, warn: bool = True) -> NDArray[np.float32]:
        """A vector for the name, the description and each example. "Other" is like nothing."""
        name = "" if category.name.lower() == OTHER else category.name
        seeds = []
        for phrase in filter(None, [name, category.description, *category.examples]):
            if (vector := self._vectors.sum(lowercase_words(phrase))).any():
                seeds.append(vector)
            elif warn and (phrase != name or not category.examples):
                advice = "add examples from your reviews, or adapt with this file"
                logger.warning(
                    "%s: the tagger does not know %r; %s.", category.name, phrase, advice
                )
        return unit(np.stack(seeds or [self._vectors.sum(())]))

    def _without_ignored(self, review: Review) -> Review:
        """The opinions of an ignored term go with it."""

        def is_kept(words: str) -> bool:
            key = term_key(words)
            return self._ignored.isdisjoint([key, term_key(self._merged.get(key, words))])

        kept = [number for number, aspect in enumerate(review.aspects) if is_kept(aspect.term)]
        numbers: dict[int | None, int | None] = {old: new for new, old in enumerate(kept)}
        opinions = review.opinions and tuple(
            replace(opinion, aspect=numbers.get(opinion.aspect))
            for opinion in review.opinions
            if opinion.aspect in numbers or (opinion.aspect is None and is_kept(opinion.text))
        )
        return replace(review, aspects=tuple(review.aspects[n] for n in kept), opinions=opinions)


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
