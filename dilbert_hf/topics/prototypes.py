"""What a category means, from its name, what the user says of it, and the library."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.special import softmax

from dilbert_hf.data.categories import Category
from dilbert_hf.similarity.table import unit
from dilbert_hf.topics.encoder import Encode, Vectors
from dilbert_hf.topics.knowledge import Knowledge, in_scope

_PULL_OF_COMMON_THEMES = 0.01  # cosines to a log of the share
_TEMPERATURE = 0.05
_WEIGHT_OF_THE_PARTS = 0.3


class Prototypes(NamedTuple):
    vectors: Vectors
    parts: NDArray[np.bool_]  # the library's themes that each category takes in


def prototypes_of(
    categories: Sequence[Category],
    knowledge: Knowledge,
    encode: Encode,
    shares: Vectors | None = None,
) -> Prototypes:
    """The last category is `overall`. `shares` has each theme's share of the text, if any."""

    def mean(texts: Sequence[str]) -> Vectors:
        if not (texts := list(filter(None, texts))):
            return np.zeros_like(knowledge.frame.centre)
        return unit(knowledge.frame(encode(texts)).sum(axis=0))

    weights = np.ones(1) if shares is None else shares + 1e-4
    names = knowledge.frame(encode([category.name for category in categories]))
    told = np.stack([mean([x.description]) + mean(x.examples) for x in categories])
    likeness = knowledge.likeness_of_names(unit(names + told / 2))
    likeness += _PULL_OF_COMMON_THEMES * np.log(weights)
    themes = unit(softmax(likeness / _TEMPERATURE, axis=1) @ knowledge.themes)
    names[-1] = themes[-1] = unit(knowledge.verdicts.sum(axis=0))
    meanings = unit(names + told + themes)
    parts = knowledge.filed_under(names, meanings) & (shares is None or in_scope(shares))
    parts[-1] = False
    together = unit((parts * np.sqrt(weights)) @ knowledge.themes)
    return Prototypes(unit(meanings + _WEIGHT_OF_THE_PARTS * together).astype(np.float32), parts)
