"""How right each category is, and its share of complaints once the model's mistakes are undone."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from dilbert_hf.checking.estimates import Estimate, estimate

_DRAWS = 4000
_TAILS = 0.02, 0.98  # a little wide, since the models that were checked are not quite the last


@dataclass(frozen=True)
class CorrectedShare:
    """Of all reviews, those that complain of the category, with a 95% interval."""

    share: float
    low: float
    high: float


@dataclass(frozen=True)
class CategoryCheck:
    """Each figure is of complaints, and is None where the labelled rows cannot give it."""

    category: str
    precision: Estimate | None
    recall: Estimate | None
    corrected: CorrectedShare | None


@dataclass(frozen=True)
class LabelChecks:
    rows: int
    random_rows: int  # if there are any, all figures are of these alone
    categories: Sequence[CategoryCheck]


def check_category(
    category: str, true: NDArray[np.bool_], found: NDArray[np.bool_], counted: float | None
) -> CategoryCheck:
    """`found` is by models that these rows did not teach.

    `counted` is the share of all reviews that were found to complain, if the rows are random.
    """
    precision, recall = (estimate((x, 1) for x in y.tolist()) for y in (true[found], found[true]))
    corrected = None if counted is None else corrected_share(true, found, counted)
    return CategoryCheck(category, precision, recall, corrected)


def corrected_share(
    true: NDArray[np.bool_], found: NDArray[np.bool_], counted: float
) -> CorrectedShare:
    """The counted reviews and the others, each at the rate at which the sample's truly complain."""
    chance = np.random.default_rng(0)
    share, draws = 0.0, np.zeros(_DRAWS)
    for weight, labels in ((counted, true[found]), (1 - counted, true[~found])):
        share += weight * (labels if len(labels) else true).mean()
        draws += weight * chance.beta(labels.sum() + 0.5, (~labels).sum() + 0.5, _DRAWS)
    low, high = np.quantile(draws, _TAILS)
    return CorrectedShare(*(round(float(x), 4) for x in (share, min(low, share), max(high, share))))
