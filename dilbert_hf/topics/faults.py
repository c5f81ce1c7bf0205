"""What kind of fault a clause states, such as slowness or a refusal, whatever it is about.

A clause's vector is mostly its topic, so "the claim took months" lies near "hard to lodge a claim".
"""

from collections.abc import Mapping
from typing import NamedTuple, Self

import numpy as np
from scipy.special import softmax

from dilbert_hf.topics import library
from dilbert_hf.topics.encoder import Vectors

UNNAMED = ("poor", "none")  # a verdict that says no more, and a clause that only sets the scene

_WEIGHT_OF_A_THEMES_CLAUSE = 0.15  # those are many, and their topic gives their fault away
_LEAST_CHANCE = 0.01


def fault_names() -> list[str]:
    return sorted(library.faults().fault_of.values())


class FaultProbe(NamedTuple):
    """A linear classifier of an encoder's own vectors, with a row for each of the `fault_names`."""

    fault_weight: Vectors
    fault_bias: Vectors

    @classmethod
    def fitted(cls, vectors: Mapping[str, Vectors]) -> Self:
        """To those of the library's clauses that have `vectors`."""
        from sklearn.linear_model import LogisticRegression  # slow to import

        kinds = library.faults()
        rows = [
            (text, theme.fault_of[reason], 1 if theme is kinds else _WEIGHT_OF_A_THEMES_CLAUSE)
            for theme in [kinds, *library.themes()]
            for reason, clauses in theme.reasons.items()
            for text in [reason, *clauses]
            if text in vectors
        ]
        for name, fault in zip(("verdicts", "scraps"), UNNAMED, strict=True):
            rows += [(text, fault, 1) for text in library.topicless(name)]
        texts, faults, weights = zip(*rows, strict=True)
        model = LogisticRegression(C=5, max_iter=1000)
        model.fit(np.stack([vectors[text] for text in texts]), faults, weights)
        return cls(np.ascontiguousarray(model.coef_, "f4"), model.intercept_.astype("f4"))

    def log_chances(self, vectors: Vectors) -> Vectors:
        logits = vectors @ self.fault_weight.T + self.fault_bias
        return np.log(softmax(logits, axis=-1) + _LEAST_CHANCE, dtype=np.float32)
