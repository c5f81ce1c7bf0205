"""A category's complaints, or its praise, grouped by meaning and named by a short phrase."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import compress, islice
from typing import NamedTuple

import numpy as np

from dilbert_hf.similarity.table import unit
from dilbert_hf.topics import library
from dilbert_hf.topics.covering import cover
from dilbert_hf.topics.encoder import Vectors
from dilbert_hf.topics.knowledge import Frame, Knowledge, in_scope
from dilbert_hf.topics.statements import Statements
from dilbert_hf.topics.wordings import Wordings

_SAYS_IT = 0.46  # the cosine from which a clause gives a reason
_WITHOUT_AN_OPINION = 0.08  # added to that, since such a clause often only sets the scene
_NEAR = 0.45
_PULL = 0.5
_SHARE_OF_THE_COMMON = 0.3
_MOST_ALIKE = 0.72
_MOST_REASONS = 8
_CLAUSES_READ = 3000
_LEAST_OF_A_THEME = 0.03  # of a group's clauses, for that theme's reasons to be tried
_LEAST_SHARE, _LEAST_NEW = 0.01, 0.3
_COST_OF_A_WORD = 0.025  # in a name, as a cosine
_OF_A_LIBRARY_PHRASE = -1  # in place of its words, since it reads better than a reviewer's own


class Group(NamedTuple):
    category: str
    sentiment: str | None


class Known(NamedTuple):
    names: list[str]
    vectors: Vectors
    common: Vectors  # to the group's clauses, and so taken off them


@dataclass(frozen=True, eq=False)
class Reasons:
    frame: Frame
    known: Mapping[Group, Known]

    def given_by(self, vector: Vectors, group: Group, has_opinion: bool) -> str | None:
        if not (known := self.known.get(group)):
            return None
        best = int((likeness := known.vectors @ unit(self.frame(vector) - known.common)).argmax())
        least = _SAYS_IT if has_opinion else _SAYS_IT + _WITHOUT_AN_OPINION
        return known.names[best] if likeness[best] > least else None


def find_reasons(
    sample: Statements,
    members: Mapping[Group, Sequence[int]],
    knowledge: Knowledge,
    product_names: Collection[str],
) -> Reasons:
    """`members` has the rows of each group's clauses."""
    clauses = knowledge.frame(sample.vectors)
    wordings = Wordings(sample, clauses, product_names)
    scope = in_scope(knowledge.shares(clauses, sample.weights(0.01)))
    nearest = np.where(scope, clauses @ knowledge.themes.T, -1).argmax(axis=1)
    phrases = [reason for theme in library.themes() for reason in theme.reasons]
    known = {}
    for group, rows in members.items():
        rows = rows[:: 1 + len(rows) // _CLAUSES_READ]
        is_common = np.bincount(nearest[rows], None, len(scope)) >= _LEAST_OF_A_THEME * len(rows)
        is_tried = np.repeat(is_common, [len(theme.reasons) for theme in library.themes()])
        is_tried &= (clauses[rows] @ knowledge.reasons.T > _NEAR).sum(axis=0) >= 2
        is_tried &= group.sentiment == "negative"
        own = wordings.typical_of(rows)
        labels = [*compress(phrases, is_tried), *(x.phrase for x in own)]
        vectors = np.concatenate([knowledge.reasons[is_tried], clauses[[x.row for x in own]]])
        lengths = [_OF_A_LIBRARY_PHRASE] * is_tried.sum() + [x.awkwardness for x in own]
        common = _SHARE_OF_THE_COMMON * clauses[rows].mean(axis=0)
        centred, vectors = unit(clauses[rows] - common), unit(vectors - common)
        chosen = dict(_chosen(centred, vectors, _COST_OF_A_WORD * np.array(lengths, "f4")))
        if found := {labels[number]: vector for number, vector in chosen.items()}:
            known[group] = Known(list(found), np.stack(list(found.values())), common)
    return Reasons(knowledge.frame, known)


def _chosen(clauses: Vectors, phrases: Vectors, costs: Vectors) -> Iterator[tuple[int, Vectors]]:
    """Groups of clauses, each with the number of the phrase that names it best."""

    def adapted(vectors: Vectors) -> Vectors:
        """Moved towards the clauses that say them, to learn this text's words."""
        says = (clauses @ vectors.T - _SAYS_IT + 0.05).clip(0)
        return unit(vectors + _PULL * unit(says.T @ clauses))

    centres = adapted(phrases)
    likeness = clauses @ centres.T
    fits = (likeness > _SAYS_IT) * (likeness - _SAYS_IT + 0.1).clip(max=0.2) * (1 - 3 * costs)
    is_covered, weights = np.zeros(len(clauses), bool), np.ones(len(clauses), np.float32)
    for number, _ in islice(cover(fits, weights, centres @ centres.T > _MOST_ALIKE), _MOST_REASONS):
        says_it = likeness[:, number] > _SAYS_IT
        # One that mostly repeats those before it would only split their count.
        new = (says_it & ~is_covered).sum()
        if new >= max(2, _LEAST_SHARE * len(clauses), _LEAST_NEW * says_it.sum()):
            is_covered |= says_it
            yield int((phrases @ centres[number] - costs).argmax()), centres[number]
