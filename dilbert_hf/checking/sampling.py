"""Random sentences, each with all that was found in it.

Every sentence has the same chance, and so has every mention. A sentence in which nothing was found
is drawn like any other, since that is where mentions are missed.
"""

import heapq
import random
import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import chain, islice
from typing import TypeVar

from dilbert_hf.data.records import Opinion, Review
from dilbert_hf.fingerprints import fingerprint
from dilbert_hf.tagging.passages import join_within_spans
from dilbert_hf.text import Span
from dilbert_hf.text.words import sentence_spans

Item = TypeVar("Item")

# Text without full stops is cut at a space, so that it fits a cell and can be checked.
_STRETCH = re.compile(r"\S.{0,599}(?!\S)|\S{600}", re.DOTALL)
_REVIEWS_IN_SEED = 1000


def passage_spans(review: Review) -> list[Span]:
    """Its sentences. No mention or opinion crosses from one to the next."""
    stretches = [
        match.span()
        for start, end in sentence_spans(review.text)
        for match in _STRETCH.finditer(review.text, start, end)
    ]
    return join_within_spans(stretches, [mark.span for mark in review.marks])


def excerpt(review: Review, start: int, end: int) -> Review:
    """Part of a review as one of its own. An opinion whose term lies outside it has no term."""
    inside = [n for n, a in enumerate(review.aspects) if start <= a.start and a.end <= end]
    numbers: dict[int | None, int] = {old: new for new, old in enumerate(inside)}
    aspects = (review.aspects[number] for number in inside)

    def moved(o: Opinion) -> Opinion:
        return replace(o, start=o.start - start, end=o.end - start, aspect=numbers.get(o.aspect))

    clauses = review.clauses and tuple(
        replace(c, start=c.start - start, end=min(c.end, end) - start)
        for c in review.clauses
        if start <= c.start < end
    )
    return Review(
        review.id,
        review.text[start:end],
        tuple(replace(a, start=a.start - start, end=a.end - start) for a in aspects),
        opinions=review.opinions
        and tuple(moved(o) for o in review.opinions if start <= o.start and o.end <= end),
        clauses=clauses,
    )


def seeded_by(reviews: Iterable[Review], seed: int) -> tuple[Iterator[Review], random.Random]:
    """What was found is part of the seed: a tagger must not be audited on what it was taught."""
    reviews = iter(reviews)
    first = list(islice(reviews, _REVIEWS_IN_SEED))
    found = [replace(review, columns={}).to_dict() for review in first]
    return chain(first, reviews), random.Random(fingerprint(seed, found))


def drawn(items: Iterable[Item], count: int, chance: random.Random) -> list[Item]:
    """In random order, so that any first part is a random sample too. It holds only `count`."""
    return heapq.nsmallest(count, items, key=lambda _: chance.random())
