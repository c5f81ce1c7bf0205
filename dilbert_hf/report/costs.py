"""How many stars lower the reviews are that complain about each category."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.special import stdtrit
from statsmodels.regression.linear_model import OLS

from dilbert_hf.data.records import OVERALL
from dilbert_hf.report.columns import FEW_REVIEWS, NO_VALUE
from dilbert_hf.report.mentions import MentionTable

FEWEST_COMPLAINTS = 10
_MOST_CATEGORIES = 30  # bounds the memory of the regression


@dataclass(frozen=True)
class StarCost:
    """A loss is positive. The intervals of all categories hold together 95 times in 100."""

    category: str
    stars: float
    low: float
    high: float
    reviews: int  # rated reviews with such a complaint
    average_stars: float  # what those complaints take from the average of all ratings


def star_costs(mentions: MentionTable) -> list[StarCost]:
    """Dearest first, from one regression of the rating on which categories a review complains of.

    `OVERALL` stays out: "a terrible airline" restates the rating, and would hide its causes.
    """
    if mentions.columns.ratings is None:
        return []
    ratings = mentions.columns.ratings.to_numpy()
    is_rated = ~np.isnan(ratings)
    ratings = ratings[is_rated]
    complaints: dict[str, NDArray[np.bool_]] = {}
    for category, reviews in mentions.reviews_by_category("negative").items():
        flags = np.bincount(reviews, minlength=mentions.review_count)[is_rated] > 0
        is_enough = FEWEST_COMPLAINTS <= flags.sum() <= len(flags) - FEWEST_COMPLAINTS
        if is_enough and category != OVERALL and len(complaints) < _MOST_CATEGORIES:
            complaints[category] = flags
    if not complaints or len(ratings) < FEW_REVIEWS + len(complaints) or not np.ptp(ratings):
        return []

    design = np.column_stack([*complaints.values(), np.ones(len(ratings))])
    moments = design.T @ design
    # Complaints that always come together cannot be told apart, and get no estimate.
    is_estimable = np.isclose(np.diag(np.linalg.pinv(moments, 1e-10) @ moments), 1)
    ranks = [np.linalg.matrix_rank(moments[:n, :n]) for n in range(1, len(moments) + 1)]
    independent = np.diff(ranks, prepend=0) > 0
    design = design if independent.all() else design[:, independent]
    fit = OLS(-ratings, design, hasconst=True).fit(cov_type="HC3")
    costs = []
    for column, (category, flags) in enumerate(complaints.items()):
        if is_estimable[column] and category != NO_VALUE:
            place = independent[:column].sum()
            stars, count = float(fit.params[place]), int(flags.sum())
            # The error is known only as well as the smaller side allows.
            freedom = min(count, len(flags) - count) - 1
            margin = float(fit.bse[place] * stdtrit(freedom, 1 - 0.025 / len(complaints)))
            average = stars * count / len(flags)
            costs.append(StarCost(category, stars, stars - margin, stars + margin, count, average))
    return sorted(costs, key=lambda cost: -cost.stars)
