"""A topic model's categories and reasons, put on the records of any tagger."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial

import numpy as np

from dilbert_hf.data.categories import Taxonomy
from dilbert_hf.data.chunks import chunks
from dilbert_hf.data.records import OTHER, Aspect, Clause, Opinion, Review
from dilbert_hf.text.terms import term_key
from dilbert_hf.topics.encoder import Encode, EncodeEach, Vectors
from dilbert_hf.topics.proxy import Head, outputs_of
from dilbert_hf.topics.reasons import Reasons
from dilbert_hf.topics.statements import Statements

_SURE_OF_A_SECOND = 1  # a logit
_WEIGHT_OF_A_TERM = 0.65  # beside its sentence, where the tagger finds no clauses


@dataclass(frozen=True, eq=False)
class Assigner:
    taxonomy: Taxonomy
    head: Head
    encode: Encode
    reasons: Reasons | None = None
    product_names: Collection[str] = ()

    def __call__(
        self, reviews: Iterable[Review], encode_each: EncodeEach | None = None
    ) -> Iterator[Review]:
        """Lazily and in order, without the terms to ignore."""
        kept = chunks(map(self.taxonomy.without_ignored, reviews))
        for said in Statements.of_each(kept, encode_each or partial(map, self.encode)):
            yield from self.assigned(said)

    def assigned(self, said: Statements) -> Iterator[Review]:
        if not said.clauses:
            yield from said.reviews
            return
        logits = self.head.usual + said.in_context(self._logits(said.vectors) - self.head.usual)
        chosen = list(map(self._categories, logits.tolist()))
        edges = np.searchsorted(said.owners, np.arange(len(said.reviews) + 1)).tolist()
        parts = list(zip(said.reviews, map(slice, edges, edges[1:]), strict=True))
        # A term's own words are asked only where its clause leaves a choice.
        torn = {
            aspect.term
            for review, own in parts
            for aspect in review.aspects
            if not review.clauses or len(chosen[own][_place(aspect, said.clauses[own])]) > 1
        }
        terms = dict(zip(torn, self._logits(self.encode([*torn])), strict=True)) if torn else {}
        placed = [
            self._review(review, said.clauses[own], chosen[own], logits[own], terms)
            for review, own in parts
        ]
        yield from self.reasons.given(said, placed) if self.reasons else placed

    def _review(
        self,
        review: Review,
        clauses: Sequence[Clause],
        chosen: list[list[str]],
        logits: Vectors,
        terms: dict[str, Vectors],
    ) -> Review:
        def of_aspect(aspect: Aspect) -> Aspect:
            row, merged = _place(aspect, clauses), self.taxonomy.merged(aspect.term)
            names = chosen[row]
            if not review.clauses:
                mixed = logits[row] + _WEIGHT_OF_A_TERM * (terms[aspect.term] - logits[row])
                names = self._categories(mixed.tolist())[:1]
            elif len(names) > 1:
                names = sorted(names, key=lambda x: -terms[aspect.term][self._names.index(x)])
            if names == [self._other] and term_key(merged or aspect.term) in self._products:
                names = self._names[-1:]
            category = self._pinned(aspect.term) or self._pinned(merged or "") or names[0]
            return replace(aspect, category=category, merged_into=merged)

        def of_opinion(x: Opinion) -> Opinion:
            if x.aspect is not None:
                return replace(x, category=aspects[x.aspect].category)
            return replace(x, category=self._pinned(x.text) or chosen[_place(x, clauses)][0])

        aspects = tuple(map(of_aspect, review.aspects))
        opinions = review.opinions and tuple(map(of_opinion, review.opinions))
        review = replace(review, aspects=aspects, opinions=opinions)
        if not review.clauses:
            return review
        marks: list[Aspect | Opinion] = [*aspects, *(x for x in opinions or () if x.aspect is None)]
        stated = []
        for clause, names in zip(clauses, chosen, strict=True):
            held = [str(mark.category) for mark in marks if clause.holds(mark)]
            # Where pins have taken all that it holds elsewhere, the clause goes with them.
            for name in dict.fromkeys(names + held if {*names} & {*held} or not held else held):
                stated.append(Clause(*clause.span, clause.sentiment, name, score=clause.score))
        return replace(review, clauses=tuple(stated))

    def _logits(self, vectors: Vectors) -> Vectors:
        return vectors @ self.head.weight.T + self.head.bias

    def _categories(self, logits: list[float]) -> list[str]:
        """One, or two. A clause that is about something is not also `overall`."""
        first, *others = sorted(range(len(logits)), key=logits.__getitem__, reverse=True)[:2]
        if logits[first] <= 0:
            return [self._other]
        least, overall = max(_SURE_OF_A_SECOND, logits[first] / 2), len(logits) - 1
        found = [first, *(other for other in others if logits[other] > least)]
        return [self._names[n] for n in found if n != overall or len(found) == 1]

    def _pinned(self, words: str) -> str | None:
        return self._pins.get(term_key(words)) if self._pins else None

    @cached_property
    def _pins(self) -> dict[str, str]:
        return self.taxonomy.pins()

    @cached_property
    def _products(self) -> set[str]:
        return set(map(term_key, self.product_names))

    @cached_property
    def _names(self) -> list[str]:
        return [category.name for category in outputs_of(self.taxonomy)]

    @cached_property
    def _other(self) -> str:
        return next((name for name in self.taxonomy.names if name.lower() == OTHER), OTHER)


def _place(mark: Aspect | Opinion, clauses: Sequence[Clause]) -> int:
    """The number of its clause. One that lies in none goes with the clause before it."""
    return max((n for n, x in enumerate(clauses) if x.start <= mark.start), default=0)
