"""A category's complaints, or its praise, grouped by meaning and named by a short phrase."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import count, islice
from typing import NamedTuple, Self

import numpy as np
from scipy.special import expit

from dilbert_hf.data.records import OVERALL, Review
from dilbert_hf.similarity.table import unit
from dilbert_hf.topics import library
from dilbert_hf.topics.covering import cover
from dilbert_hf.topics.encoder import Vectors
from dilbert_hf.topics.faults import UNNAMED, FaultProbe, fault_names
from dilbert_hf.topics.knowledge import Frame, Knowledge, in_scope
from dilbert_hf.topics.statements import SURE, Statements
from dilbert_hf.topics.wordings import Wordings


class _Odds(NamedTuple):
    """The log odds that a clause gives a reason, and what a reason of this sort is worth."""

    of_the_cosine: float
    of_the_fault: float  # of the log chance that the clause states the reason's kind of fault
    bias: float
    worth: float


# From a logistic fit to a model's verdicts on 3,500 pairs of a complaint and a reason. The biases
# were then lowered where more verdicts found too many wrong. Praise takes the same slope.
_OF_A_THEME = _Odds(7.5, 0.55, -3.3, 1.2)
_OF_A_FAULT = _Odds(3.2, 1.25, -0.15, 0.8)
_OF_A_WORDING = _Odds(7.5, 0.55, -3.7, 1)
_OF_PRAISE = _Odds(7.5, 0, -4.1, 1)
_OF_A_SURE_SENTIMENT, _OF_THE_LOG_LENGTH = 0.8, 0.55
_USUAL_LENGTH, _LONGEST = 50, 200  # in characters
_SAYS_IT = 0.85

_LEAST_SURE = 0.7  # or "we left on time" might be quoted under "left late"
_SHARE_OF_THE_COMMON = 0.3
_MOST_ALIKE = 0.72
# For two reasons to be one: their cosine, plus the share of the second's clauses that
# give the first. A kind of fault takes in more that is worth telling apart, and so needs more.
_SAME_AS_A_FAULT, _SAME_AS_ANOTHER = 1.3, 0.95
_COST_OF_ANOTHER_FAULT = 0.25
_MOST_TRIED, _MOST_REASONS = 20, 8
_CLAUSES_READ = 3000
_LEAST_OF_A_THEME = 0.03  # of a group's clauses, for that theme's reasons to be tried
_MOST_REPEATED = 0.6  # of its clauses that give an earlier reason, or it would only split a count
_COST_OF_A_WORD = 0.075  # of a wording's worth


class Group(NamedTuple):
    category: str
    sentiment: str | None


class Evidence(NamedTuple):
    """A row for each clause."""

    vectors: Vectors  # in the frame
    log_chances: Vectors  # of each kind of fault
    firmness: Vectors  # in log odds: a long clause says more things, so is less like any one

    def at(self, rows: Sequence[int]) -> Self:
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
        lengths = np.clip([len(text) for text in said.texts], 1, _LONGEST) / _USUAL_LENGTH
        firmness = _OF_THE_LOG_LENGTH * np.log(lengths)
        firmness += _OF_A_SURE_SENTIMENT * (said.sureness > SURE)
        firmness = np.where(said.sureness >= _LEAST_SURE, firmness, -np.inf).astype(np.float32)
        log_chances = self.probe.log_chances(said.vectors)
        return Evidence(self.frame(said.vectors), log_chances, firmness[:, None])

    def given(self, said: Statements, reviews: Sequence[Review]) -> Iterator[Review]:
        """The `reviews` are those of `said`, once their clauses have categories."""
        evidence, found = self.evidence(said), defaultdict[int, dict[object, str]](dict)
        for group, rows in members_of(said, reviews).items():
            if known := self.known.get(group):
                fits = known.fits(evidence.at(rows))
                for place in np.flatnonzero(fits.any(axis=1)):
                    key = said.clauses[row := rows[place]].span, group.category
                    found[said.owners[row]][key] = known.names[fits[place].argmax()]
        for number, review in enumerate(reviews):
            if own := found.get(number):
                reasons = ((x, own.get((x.span, x.category))) for x in review.clauses or ())
                explained = (x if x.reason == why else replace(x, reason=why) for x, why in reasons)
                review = replace(review, clauses=tuple(explained))
            yield review


def members_of(said: Statements, reviews: Iterable[Review]) -> dict[Group, list[int]]:
    """The rows of each group's clauses. A bare verdict or a neutral clause gives no reason."""
    places = zip(said.owners.tolist(), (x.span for x in said.clauses), strict=True)
    rows, members = dict(zip(places, count(), strict=False)), defaultdict(list)
    for number, review in enumerate(reviews):
        for clause in review.clauses or ():
            if clause.sentiment != "neutral" and str(clause.category).lower() != OVERALL:
                group = Group(str(clause.category), clause.sentiment)
                members[group].append(rows[number, clause.span])
    return members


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
    """The few that together explain most. Like ones share a name."""
    names, vectors, faults, odds = zip(*candidates, strict=True)
    of_the_cosine, of_the_fault, bias, worth = np.array(odds, np.float32).T
    common = _SHARE_OF_THE_COMMON * said.vectors.mean(axis=0)
    centred, is_its_fault = unit(np.stack(vectors) - common), np.c_[list(faults)] == fault_names()
    weights = of_the_cosine[:, None] * centred, of_the_fault[:, None] * is_its_fault, bias, worth
    every = Known(list(names), *weights, common)
    fits, is_broad = every.fits(said), np.array([x is _OF_A_FAULT for x in odds])
    says, likeness = fits > 0, centred @ centred.T
    counts = says.sum(axis=0)
    clash = (likeness > _MOST_ALIKE) & (is_broad[:, None] == is_broad)
    tried = [n for n, _ in islice(cover(fits, np.ones(len(fits), "f4"), clash), _MOST_TRIED)]
    heads: dict[int, int] = {}
    # The safest name for several is a kind of fault, then a theme's fault, then the commonest.
    is_named = [x is _OF_A_THEME and y not in UNNAMED for x, y in zip(odds, faults, strict=True)]
    for number in sorted(tried, key=lambda n: (not is_broad[n], not is_named[n], -counts[n])):
        own = says[says[:, number]]
        sameness = own.mean(axis=0) + likeness[number]
        sameness -= np.where(is_broad, _SAME_AS_A_FAULT, _SAME_AS_ANOTHER)
        sameness -= np.where(np.array(faults) == faults[number], 0, _COST_OF_ANOTHER_FAULT)
        if alike := [x for x in heads.values() if sameness[x] > 0]:
            heads[number] = max(alike, key=sameness.__getitem__)
        elif own[:, [x for x in heads if not is_broad[x]]].any(axis=1).mean() <= _MOST_REPEATED:
            heads[number] = number
    known = every.at(list(heads))._replace(names=[names[head] for head in heads.values()])
    given = Counter(known.names[row.argmax()] for row in fits[:, list(heads)] if row.any())
    least = max(2, len(fits) ** 0.5 / 2)  # so many may look alike by chance
    kept = {name for name, uses in given.most_common(_MOST_REASONS) if uses >= least}
    return known.at([number for number, name in enumerate(known.names) if name in kept])
