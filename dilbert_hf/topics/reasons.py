"""A category's complaints, or its praise, grouped by meaning and named by a short phrase."""

from collections import Counter
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import NamedTuple, Self

import numpy as np
from scipy.special import expit

from dilbert_hf.similarity.table import unit
from dilbert_hf.topics import library
from dilbert_hf.topics.covering import cover
from dilbert_hf.topics.encoder import Vectors
from dilbert_hf.topics.faults import UNNAMED, FaultProbe, fault_names
from dilbert_hf.topics.knowledge import Frame, Knowledge, in_scope
from dilbert_hf.topics.statements import Statements
from dilbert_hf.topics.wordings import Wordings


class _Odds(NamedTuple):
    """The log odds that a clause gives a reason, and what a reason of this sort is worth."""

    of_the_cosine: float
    of_the_fault: float  # of the log chance that the clause states the reason's kind of fault
    bias: float
    worth: float


# From a logistic fit to a model's verdicts on 3,600 pairs of a complaint and a reason. The biases
# were then lowered where more verdicts found too many wrong. Those of praise were never judged.
_OF_A_THEME = _Odds(5.7, 0.63, -2.4, 1.3)
_OF_A_FAULT = _Odds(1.0, 1.15, 0.15, 0.6)
_OF_A_WORDING = _Odds(5.7, 0.63, -2.4, 1)
_OF_PRAISE = _Odds(5.7, 0, -3.1, 1)
_OF_AN_OPINION, _OF_A_SURE_SENTIMENT = 0.45, 0.55
_SAYS_IT = 0.45

_SURE = 0.9
_LEAST_SURE = 0.7  # or "we left on time" might be quoted under "left late"
_SHARE_OF_THE_COMMON = 0.3
_MOST_ALIKE = 0.72
# For two reasons of one fault to be one: their cosine, plus the share of the second's clauses that
# give the first. A kind of fault takes in more that is worth telling apart, and so needs more.
_SAME_AS_A_FAULT, _SAME_AS_A_THEMES = 1.3, 0.85
_MOST_TRIED, _MOST_REASONS = 20, 8
_CLAUSES_READ = 3000
_LEAST_OF_A_THEME = 0.03  # of a group's clauses, for that theme's reasons to be tried
_MOST_REPEATED = 0.6  # of its clauses that give an earlier reason, or it would only split a count
_COST_OF_A_WORD = 0.075  # of a wording's worth


class Group(NamedTuple):
    category: str
    sentiment: str | None


class Evidence(NamedTuple):
    """A row for each clause, or one clause."""

    vectors: Vectors  # in the frame
    log_chances: Vectors  # of each kind of fault
    firmness: Vectors  # in log odds: a clause without an opinion often only sets the scene

    def at(self, rows: int | Sequence[int]) -> Self:
        return type(self)(self.vectors[rows], self.log_chances[rows], self.firmness[rows])


class Known(NamedTuple):
    """Reasons, with the weights that give their log odds."""

    names: list[str]
    of_meaning: Vectors
    of_faults: Vectors
    bias: Vectors
    worth: Vectors
    common: Vectors  # to the group's clauses, and so taken off them

    def fits(self, said: Evidence) -> Vectors:
        """0 where a clause does not give a reason."""
        odds = unit(said.vectors - self.common) @ self.of_meaning.T + self.bias
        odds += said.log_chances @ self.of_faults.T + said.firmness
        return (odds > _SAYS_IT) * expit(odds) * self.worth

    def at(self, rows: list[int]) -> Self:
        weights = self.of_meaning[rows], self.of_faults[rows], self.bias[rows], self.worth[rows]
        return type(self)([self.names[row] for row in rows], *weights, self.common)


@dataclass(frozen=True, eq=False)
class Reasons:
    frame: Frame
    probe: FaultProbe
    known: Mapping[Group, Known]

    def evidence(self, said: Statements) -> Evidence:
        scores = np.array([clause.score or 1 for clause in said.clauses])
        firmness = _OF_AN_OPINION * said.has_opinion + _OF_A_SURE_SENTIMENT * (scores > _SURE)
        firmness = np.where(scores >= _LEAST_SURE, firmness, -np.inf).astype(np.float32)
        log_chances = self.probe.log_chances(said.vectors)
        return Evidence(self.frame(said.vectors), log_chances, firmness[:, None])

    def reader(self, said: Statements) -> Callable[[int, str], str | None]:
        """It gives the reason of the clause in a row, within a category."""
        evidence = self.evidence(said)

        def reason(row: int, category: str) -> str | None:
            if not (known := self.known.get(Group(category, said.clauses[row].sentiment))):
                return None
            best = int((fits := known.fits(evidence.at(row))).argmax())
            return known.names[best] if fits[best] else None

        return reason


class _Candidate(NamedTuple):
    name: str
    vector: Vectors
    fault: str
    odds: _Odds


def find_reasons(
    sample: Statements,
    members: Mapping[Group, Sequence[int]],
    knowledge: Knowledge,
    product_names: Collection[str],
) -> Reasons:
    """`members` has the rows of each group's clauses."""
    known: dict[Group, Known] = {}
    reasons = Reasons(knowledge.frame, knowledge.probe, known)
    said, faults = reasons.evidence(sample), fault_names()
    wordings = Wordings(sample, said.vectors, product_names)
    scope = in_scope(knowledge.shares(said.vectors, sample.weights(0.01)))
    nearest = np.where(scope, said.vectors @ knowledge.themes.T, -1).argmax(axis=1)
    for group, rows in members.items():
        rows, complains = rows[:: 1 + len(rows) // _CLAUSES_READ], group.sentiment == "negative"
        is_common = np.bincount(nearest[rows], None, len(scope)) >= _LEAST_OF_A_THEME * len(rows)
        candidates = list(_of_the_library(knowledge, is_common.tolist())) if complains else []
        for phrase, row, awkwardness in wordings.typical_of(rows):
            odds = _OF_A_WORDING if complains else _OF_PRAISE
            odds = odds._replace(worth=odds.worth - _COST_OF_A_WORD * awkwardness)
            fault = faults[said.log_chances[row].argmax()]
            candidates.append(_Candidate(phrase, said.vectors[row], fault, odds))
        if candidates and (chosen := _chosen(candidates, said.at(rows))).names:
            known[group] = chosen
    return reasons


def _of_the_library(knowledge: Knowledge, is_tried: Sequence[bool]) -> Iterator[_Candidate]:
    """The reasons of some themes, and the kinds of fault for what those leave."""
    themes = zip(library.themes(), is_tried, strict=True)
    reasons = ((*reason, tried) for theme, tried in themes for reason in theme.fault_of.items())
    for (name, fault, tried), vector in zip(reasons, knowledge.reasons, strict=True):
        if tried:
            yield _Candidate(name, vector, fault, _OF_A_THEME)
    for (name, fault), vector in zip(
        library.faults().fault_of.items(), knowledge.faults, strict=True
    ):
        if fault not in UNNAMED:
            yield _Candidate(name, vector, fault, _OF_A_FAULT)


def _chosen(candidates: Sequence[_Candidate], said: Evidence) -> Known:
    """The few that together explain most. Like ones of one fault share a name."""
    names, vectors, faults, odds = zip(*candidates, strict=True)
    of_the_cosine, of_the_fault, bias, worth = np.array(odds, np.float32).T
    common = _SHARE_OF_THE_COMMON * said.vectors.mean(axis=0)
    centred, is_its_fault = unit(np.stack(vectors) - common), np.c_[list(faults)] == fault_names()
    weights = of_the_cosine[:, None] * centred, of_the_fault[:, None] * is_its_fault, bias, worth
    every = Known(list(names), *weights, common)
    fits, is_broad = every.fits(said), np.array([x is _OF_A_FAULT for x in odds])
    says, likeness = fits > 0, centred @ centred.T
    clash = (likeness > _MOST_ALIKE) & (is_broad[:, None] == is_broad)
    tried = [n for n, _ in islice(cover(fits, np.ones(len(fits), "f4"), clash), _MOST_TRIED)]
    heads: dict[int, int] = {}
    # A kind of fault is the safest name for several, and then a theme's reason. A wording is none.
    for number in sorted(tried, key=lambda n: (not is_broad[n], odds[n] is not _OF_A_THEME)):
        own = says[says[:, number]]
        sameness = own.mean(axis=0) + likeness[number]
        sameness -= np.where(is_broad, _SAME_AS_A_FAULT, _SAME_AS_A_THEMES)
        safe = (x for x in heads.values() if is_broad[x] or odds[x] is _OF_A_THEME)
        if alike := [x for x in safe if faults[x] == faults[number] and sameness[x] > 0]:
            heads[number] = max(alike, key=sameness.__getitem__)
        elif own[:, [x for x in heads if not is_broad[x]]].any(axis=1).mean() <= _MOST_REPEATED:
            heads[number] = number
    known = every.at(list(heads))._replace(names=[names[head] for head in heads.values()])
    counts = Counter(known.names[row.argmax()] for row in fits[:, list(heads)] if row.any())
    least = max(2, len(fits) ** 0.5 / 3)  # so many may look alike by chance
    kept = {name for name, count in counts.most_common(_MOST_REASONS) if count >= least}
    return known.at([number for number, name in enumerate(known.names) if name in kept])
