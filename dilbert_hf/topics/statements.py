"""The clauses of some reviews, with their vectors."""

from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Self

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from dilbert_hf.data.records import Clause, Review
from dilbert_hf.text.words import sentence_spans
from dilbert_hf.topics.encoder import Encode, EncodeEach, Vectors

SURE = 0.9

_CONTEXT_WEIGHT = 0.5


@dataclass(frozen=True, eq=False)
class Statements:
    reviews: Sequence[Review]
    owners: NDArray[np.intp]  # for each clause, the number of its review
    clauses: Sequence[Clause]
    texts: Sequence[str]
    vectors: Vectors

    @classmethod
    def of(cls, reviews: Sequence[Review], encode: Encode) -> Self:
        (said,) = cls.of_each([reviews], partial(map, encode))
        return said

    @classmethod
    def of_each(cls, chunks: Iterable[Sequence[Review]], encode: EncodeEach) -> Iterator[Self]:
        waiting: deque[Self] = deque()  # `tee` would hold dozens of chunks

        def texts_of(reviews: Sequence[Review]) -> list[str]:
            found = [(n, x) for n, review in enumerate(reviews) for x in clauses_of(review)]
            texts = [reviews[n].text[clause.start : clause.end] for n, clause in found]
            owners, none_yet = np.array([n for n, _ in found], np.intp), np.empty(0, np.float32)
            waiting.append(cls(reviews, owners, [clause for _, clause in found], texts, none_yet))
            return texts or [""]

        for vectors in encode(map(texts_of, chunks)):
            said = waiting.popleft()
            yield replace(said, vectors=vectors[: len(said.texts)])

    @cached_property
    def complains(self) -> NDArray[np.bool_]:
        return np.array([clause.sentiment == "negative" for clause in self.clauses], bool)

    @cached_property
    def sureness(self) -> Vectors:
        """The tagger's, of each clause's sentiment."""
        return np.array([clause.score or 1 for clause in self.clauses], np.float32)

    def weights(self, of_the_rest: float) -> Vectors:
        """Complaints weigh 1. Where there are few, the rest matter more for that."""
        return np.where(self.complains, 1, of_the_rest).astype(np.float32)

    def in_context(self, values: Vectors) -> Vectors:
        """Each clause's row, with some of those of its review's other clauses."""
        rows = np.arange(len(values))
        members = sparse.csr_array((np.ones(len(rows), np.float32), (self.owners, rows)))
        count = np.bincount(self.owners)[self.owners, None]
        weights = _CONTEXT_WEIGHT / np.sqrt((count - 1).clip(1) * count, dtype=np.float32)
        return values + weights * ((members @ values)[self.owners] - values)

    def highest_of_complaints(self, values: Vectors) -> Vectors:
        """A row for each review."""
        highest = np.full((len(self.reviews), values.shape[1]), -np.inf, np.float32)
        np.maximum.at(highest, self.owners[self.complains], values[self.complains])
        return highest


def clauses_of(review: Review) -> Sequence[Clause]:
    """Where the tagger finds no clauses, the sentences that hold a term or an opinion."""
    if review.clauses:
        return list({clause.span: clause for clause in review.clauses}.values())
    marks = review.marks
    starts = [0, *(start for start, _ in sentence_spans(review.text)[1:])] if marks else []
    clauses = []
    for start, end in zip(starts, [*starts[1:], len(review.text)], strict=False):
        if felt := [mark.sentiment for mark in marks if start <= mark.start < end]:
            clauses.append(Clause(start, end, "negative" if "negative" in felt else felt[0]))
    return clauses
