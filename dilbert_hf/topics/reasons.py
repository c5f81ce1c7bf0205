"""A category's complaints, or its praise, grouped by meaning and named by a short phrase."""

import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import compress, islice
from typing import NamedTuple

import numpy as np

from dilbert_hf.similarity.table import unit
from dilbert_hf.text.markup import visible_text
from dilbert_hf.text.stop_words import is_content_word
from dilbert_hf.text.terms import term_key
from dilbert_hf.text.words import lowercase_words
from dilbert_hf.topics import library
from dilbert_hf.topics.covering import cover
from dilbert_hf.topics.encoder import Vectors
from dilbert_hf.topics.knowledge import Frame, Knowledge, in_scope
from dilbert_hf.topics.names import is_showable, proper_names
from dilbert_hf.topics.statements import Statements

_SAYS_IT = 0.46  # the cosine from which a clause gives a reason
_NEAR = 0.45
_PULL = 0.5
_SURE = 0.9
_SHARE_OF_THE_COMMON = 0.3
_MOST_ALIKE = 0.72
_MOST_REASONS = 8
_CLAUSES_READ, _CLAUSES_TRIED = 3000, 800
_LEAST_SHARE, _LEAST_NEW = 0.01, 0.25
_COST_OF_A_WORD = 0.025  # in a name, as a cosine
_OF_A_LIBRARY_PHRASE = -1  # in place of its words, since it reads better than a reviewer's own
_LONGEST_NAME = 45
_LOOSE_ENDS = re.compile(
    r"^\W*((and|but|so|also|plus|because|then|however|or|yet|despite|(al)?though)\b\W*)*|[\W_]+$",
    re.I,
)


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

    def given_by(self, vector: Vectors, group: Group) -> str | None:
        if not (known := self.known.get(group)):
            return None
        best = int((likeness := known.vectors @ unit(self.frame(vector) - known.common)).argmax())
        return known.names[best] if likeness[best] > _SAYS_IT else None


def find_reasons(
    sample: Statements,
    members: Mapping[Group, Sequence[int]],
    knowledge: Knowledge,
    product_names: Collection[str],
) -> Reasons:
    """`members` has the rows of each group's clauses."""
    clauses = knowledge.frame(sample.vectors)
    names = proper_names(sample.texts) | set(map(term_key, product_names))
    scope = in_scope(knowledge.shares(clauses, sample.weights(0.01)))
    is_usable = np.repeat(scope, [len(theme.reasons) for theme in library.themes()])
    phrases = list(compress((x for theme in library.themes() for x in theme.reasons), is_usable))
    meant, known = knowledge.reasons[is_usable], {}
    for group, rows in members.items():
        rows = rows[:: 1 + len(rows) // _CLAUSES_READ]
        is_near = (clauses[rows] @ meant.T > _NEAR).sum(axis=0) >= 2
        is_near &= group.sentiment == "negative"
        own = dict(islice(_short_clauses(sample, rows, names), _CLAUSES_TRIED))
        labels = [*compress(phrases, is_near), *own]
        vectors = np.concatenate([meant[is_near], clauses[list(own.values())]])
        # A short name says less that is true of only one review.
        lengths = [_OF_A_LIBRARY_PHRASE] * is_near.sum() + [len(name.split()) for name in own]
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


def _short_clauses(
    sample: Statements, rows: Sequence[int], names: Collection[str]
) -> Iterator[tuple[str, int]]:
    """Those that can stand alone: they plainly judge a thing that they name, and name nobody."""
    for row in rows:
        clause, review = sample.clauses[row], sample.reviews[sample.owners[row]]
        phrase = _LOOSE_ENDS.sub("", " ".join(visible_text(sample.texts[row][:200]).split()))
        is_judged = any(
            clause.is_told_by(x) and x.aspect is not None for x in review.opinions or ()
        )
        is_plain = is_judged and (clause.score or 1) >= _SURE and len(phrase) <= _LONGEST_NAME
        words = sum(map(is_content_word, lowercase_words(phrase))) if is_plain else 0
        if words >= 2 and is_showable(phrase, names):
            yield _uncapitalised(phrase), row


def _uncapitalised(phrase: str) -> str:
    if phrase.isupper():
        return phrase.lower()
    return phrase[0].lower() + phrase[1:] if phrase[1:2].islower() else phrase
