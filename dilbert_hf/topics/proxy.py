"""Proxy labels for clauses, from the categories' names, the library and any labelled reviews."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from dilbert_hf.data.categories import Category, Taxonomy
from dilbert_hf.data.records import COMPLAINING, MIXED, OTHER, OVERALL
from dilbert_hf.similarity.table import unit
from dilbert_hf.topics.encoder import Encode, Vectors
from dilbert_hf.topics.knowledge import Frame, Knowledge, likeness_to_examples
from dilbert_hf.topics.prototypes import prototypes_of
from dilbert_hf.topics.statements import Statements

# By a review's number, its cell for each category that was labelled.
Labels = Mapping[int, Mapping[str, str]]

_FITS = 0.19  # the cosine from which a clause is about a category
_SHARPNESS = 15  # logits to a cosine
_WEIGHT_OF_THE_REST = 0.3  # beside a complaint's
_PULL_OF_COMMON_CATEGORIES = 0.02  # cosines to a log of the share
_PULL_OF_A_PART = 0.35  # where a clause is more like one of a category's themes than like the whole
_CLAUSES_FOR_HALF_A_CENTRE = 200
# Of labelled reviews: their weight beside the names, and their share of the head's training.
_PULL_OF_LABELS, _LABELS_FOR_HALF, _SHARE_OF_LABELS = 2.5, 8, 0.35
_LABELS_TAKEN_AS_SEEN = 12  # of each category, so that a few cannot move its count far


class Head(NamedTuple):
    """A linear head on a clause's vector. `usual` is its logits for the text as a whole."""

    weight: Vectors
    bias: Vectors
    usual: Vectors


class ProxyTask(NamedTuple):
    start: Head  # on `features`
    frame: Frame  # of those
    features: Vectors
    labels: Vectors
    weights: Vectors


def outputs_of(taxonomy: Taxonomy) -> list[Category]:
    """The head's categories, with `overall` last. `other` is where none of them fits."""
    named = [c for c in taxonomy.categories if c.name.lower() not in (OTHER, OVERALL)]
    own = (c for c in taxonomy.categories if c.name.lower() == OVERALL)
    return [*named, next(own, Category(OVERALL))]


def untrained_head(taxonomy: Taxonomy, knowledge: Knowledge, encode: Encode) -> Head:
    """What the names mean in no text in particular."""
    head = _head_of(prototypes_of(outputs_of(taxonomy), knowledge, encode).vectors)
    return Head(head.weight, head.bias - head.weight @ knowledge.frame.centre, head.bias)


@dataclass(frozen=True, eq=False)
class Teacher:
    """It gives a clause the category whose prototype is nearest, if that is near enough."""

    sample: Statements
    names: list[str]
    frame: Frame
    features: Vectors
    prototypes: Vectors
    as_parts: Vectors  # each clause's likeness to each category's nearest theme
    as_verdicts: Vectors

    @classmethod
    def of(
        cls, sample: Statements, taxonomy: Taxonomy, knowledge: Knowledge, encode: Encode
    ) -> Self:
        weights, clauses = sample.weights(0.01), knowledge.frame(sample.vectors)
        categories, shares = outputs_of(taxonomy), knowledge.shares(clauses, weights)
        prototypes, parts = prototypes_of(categories, knowledge, encode, shares)
        # What all of this text has in common, such as flights, tells no category from another.
        trust = len(weights) / (len(weights) + _CLAUSES_FOR_HALF_A_CENTRE)
        centred = knowledge.frame.without_subject(sample.vectors - knowledge.frame.centre)
        features = sample.in_context(centred - (common := trust * np.average(centred, 0, weights)))
        verdicts = likeness_to_examples(unit(features), knowledge.verdicts)
        likeness = unit(features) @ unit(knowledge.themes - common).T
        as_parts = np.stack([likeness[:, own].max(axis=1, initial=-1) for own in parts], axis=1)
        names = [category.name for category in categories]
        frame = knowledge.frame._replace(centre=knowledge.frame.centre + common)
        return cls(sample, names, frame, features, unit(prototypes - common), as_parts, verdicts)

    def task(self, labels: Labels) -> ProxyTask:
        prototypes, weights = self.prototypes, self.sample.weights(_WEIGHT_OF_THE_REST)
        proxy = (_lead(self._scores(prototypes)) >= 0).astype(np.float32)
        if labels:
            prototypes, proxy = self._taught(labels, proxy)
            is_known = np.isin(self.sample.owners, list(labels))
            known, rest = weights[is_known].sum(), weights[~is_known].sum()
            weights[is_known] *= max(1, _SHARE_OF_LABELS * (known + rest) / max(known, 1))
        start = _head_of(prototypes)
        return ProxyTask(start, self.frame, self.features, proxy, weights)

    def _scores(self, prototypes: Vectors) -> Vectors:
        scores = unit(self.features) @ prototypes.T
        scores += _PULL_OF_A_PART * (self.as_parts - scores).clip(0)
        scores[:, -1] = np.maximum(scores[:, -1], self.as_verdicts - 0.1)
        counts = (_lead(scores) >= 0)[self.sample.complains].sum(axis=0) + 1
        return scores + _PULL_OF_COMMON_CATEGORIES * np.log(counts / counts.mean(), dtype="f4")

    def _taught(self, labels: Labels, proxy: Vectors) -> tuple[Vectors, Vectors]:
        """The prototypes move to the labelled clauses, and the counts to what the labels show."""
        prototypes, directions = self.prototypes, unit(self.features)
        for _ in range(2):
            known = self._of_labelled_clauses(labels, self._scores(prototypes))
            rows, is_on = ~np.isnan(known).all(axis=1), (known == 1).astype(np.float32)
            if not rows.any():
                return prototypes, proxy
            counts = is_on.sum(axis=0)[:, None]
            towards = unit(is_on.T @ directions - counts * directions[rows].mean(axis=0))
            pull = _PULL_OF_LABELS * counts / (counts + _LABELS_FOR_HALF)
            prototypes = unit(self.prototypes + pull * towards)

        found = self.sample.highest_of_complaints(proxy) > 0
        scores = self._scores(prototypes)
        margins = _lead(scores) + (scores - _FITS) / 2
        ranked = -np.sort(-self.sample.highest_of_complaints(margins), axis=0)
        cuts = np.zeros(len(self.names), np.float32)
        for column, name in enumerate(self.names):
            told = [number for number, cells in labels.items() if name in cells]
            true = sum(labels[number][name] in COMPLAINING for number in told)
            ratio = (true + _LABELS_TAKEN_AS_SEEN) / (
                found[told, column].sum() + _LABELS_TAKEN_AS_SEEN
            )
            count = min(round(ratio * found[:, column].sum()), len(ranked) - 1)
            cuts[column] = ranked[count, column].clip(-0.4, 0.3) if count else 0
        return prototypes, np.where(np.isnan(known), margins > cuts, known)

    def _of_labelled_clauses(self, labels: Labels, scores: Vectors) -> Vectors:
        """A review's label goes to its likeliest clause of that sentiment. NaN is for unknown."""
        known, leads = np.full_like(scores, np.nan), _lead(scores) >= 0
        felt = np.array([clause.sentiment or "" for clause in self.sample.clauses])
        for number, cells in labels.items():
            own = np.flatnonzero(self.sample.owners == number)
            for column, name in enumerate(self.names):
                if (cell := cells.get(name)) is None:
                    continue
                signs = ["negative", "positive"] if cell == MIXED else [cell] if cell else []
                # A sheet may list complaints alone, so an empty cell does not rule out praise.
                known[own[felt[own] == "negative"], column] = 0
                for rows in (own[felt[own] == sign] for sign in signs):
                    if len(rows):
                        known[rows, column] = leads[rows, column]
                        known[rows[scores[rows, column].argmax()], column] = 1
        return known


def _lead(scores: Vectors) -> Vectors:
    """0 for a clause's best category if that fits, and otherwise how far each falls short."""
    return scores - scores.max(axis=1, keepdims=True).clip(_FITS)


def _head_of(prototypes: Vectors) -> Head:
    bias = np.full(len(prototypes), -_SHARPNESS * (_FITS + 0.05), np.float32)
    return Head(_SHARPNESS * prototypes, bias, bias)
