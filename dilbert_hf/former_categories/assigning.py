"""A category for each mention, from its term, its opinions and the words around it."""

from bisect import bisect_right
from collections.abc import Collection, Sequence
from dataclasses import replace

import numpy as np

from dilbert_hf.data.categories import Taxonomy
from dilbert_hf.data.records import OTHER, OVERALL, Aspect, Opinion, Review
from dilbert_hf.former_categories.vectors import Scores, VectorScorer
from dilbert_hf.text import Span
from dilbert_hf.text.terms import term_key
from dilbert_hf.text.words import lowercase_words, sentence_spans

# Weights beside the term's, or beside the opinion's where there is no term.
_OPINION_WEIGHT = 0.4
_CONTEXT_WEIGHT = 0.4
_CLOSENESS = np.exp(-np.arange(20) / 4).tolist()  # of the words on either side, nearest first
_CONTEXT_CHARACTERS = 200
_PRODUCT_MARGIN = 0.1  # all in a restaurant is a little like a category named "restaurant"
_MIN_FIT = 0.15
_MIN_FIT_OVERALL = 0.5
_MIN_FIT_OF_OPINION = 0.35
_LIKE_A_VERDICT = 0.75
_TERMS_REMEMBERED = 50_000
_AFTER_THE_HEAD = frozenset(["of", "in", "with", "on", "for", "at", "from", "to"])


class Categorizer:
    """Call it on a review to get it back with categories, and without the terms to ignore."""

    def __init__(
        self,
        taxonomy: Taxonomy,
        scorer: VectorScorer,
        product_names: Collection[str] = (),
    ) -> None:
        self._scorer = scorer
        self._taxonomy = taxonomy
        self._pinned = taxonomy.pins()
        self._products = set(map(term_key, product_names))
        self._names = [category.name for category in taxonomy.categories]
        self._overall = next((n for n in self._names if n.lower() == OVERALL), OVERALL)
        self._other = next((n for n in self._names if n.lower() == OTHER), OTHER)
        general = self._products | {term_key(word) for word in scorer.subject[:1]}
        self._bias = (
            np.array([*(term_key(n) in general for n in self._names), 0]) * -_PRODUCT_MARGIN
        )
        self._terms: dict[str, tuple[str | None, Scores]] = {}

    def __call__(self, review: Review) -> Review:
        review = self._taxonomy.without_ignored(review)
        text, opinions = review.text, review.opinions or ()
        spans = sentence_spans(text) if review.aspects or opinions else []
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
        fixed, scores = terms.get(term) or terms.setdefault(term, self._score_term(term))
        if not fixed:
            scores = scores + _CONTEXT_WEIGHT * self._context(aspect.span, text, sentences)
            if said:
                scores += _OPINION_WEIGHT * self._score_phrase(said)
        category = fixed or self._best(scores)
        return replace(aspect, category=category, merged_into=self._taxonomy.merged(term))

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
        return self._scorer.likeness_to_a_verdict(lowercase_words(words)) > _LIKE_A_VERDICT

    def _score_term(self, term: str) -> tuple[str | None, Scores]:
        """Its category if that is settled whatever the context, and its scores."""
        key = term_key(term)
        name = self._taxonomy.merged(term) or term
        fixed = self._pinned.get(key) or self._pinned.get(term_key(name))
        if not fixed and term_key(name) in self._products:
            fixed = self._overall
        words = lowercase_words(name)
        # The head of "quality of the food" or of "food quality" counts twice.
        end = next((i for i, w in enumerate(words) if i and w in _AFTER_THE_HEAD), len(words))
        weights = [2 if i == end - 1 else 1 if i < end else 0.5 for i in range(len(words))]
        return fixed, self._scorer.scores(words, weights, by_rarity=False) + self._bias

    def _score_phrase(self, phrase: str) -> Scores:
        words = lowercase_words(phrase)
        return self._scorer.scores(words, [1.0] * len(words))

    def _context(self, span: Span, text: str, sentences: Sequence[Span]) -> Scores:
        start, end = span
        number = bisect_right(sentences, start, key=lambda sentence: sentence[0]) - 1
        first, last = sentences[number] if number >= 0 else span
        reach = len(_CLOSENESS)
        left = lowercase_words(text[max(first, start - _CONTEXT_CHARACTERS) : start])[::-1][:reach]
        right = lowercase_words(text[end : min(last, end + _CONTEXT_CHARACTERS)])[:reach]
        return self._scorer.scores(left + right, _CLOSENESS[: len(left)] + _CLOSENESS[: len(right)])
