"""How many stars lower the reviews are that complain about each category."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.special import stdtrit
from statsmodels.regression.linear_model import OLS

from dilbert_hf.data.records import OVERALL
from dilbert_hf.report.columns import FEW_REVIEWS
from dilbert_hf.report.mentions import UNNAMED, MentionTable

FEWEST_COMPLAINTS = 10
_MOST_CATEGORIES = 30  # bounds the memory of the regression


@dataclass(frozen=True)
class StarCost:
    """A loss is positive. The intervals of all categories hold together 99 times in 100."""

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
        flags = mentions.flags(reviews)[is_rated]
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
    # A review that alone separates two categories is fitted exactly, and HC3 would divide by 0.
    leverage = np.einsum("ij,ij->i", design @ np.linalg.inv(design.T @ design), design)
    alone = leverage > 1 - 1e-9
    if alone.any():
        ratings = pd.Series(mentions.columns.ratings, copy=True)
        ratings.iloc[np.flatnonzero(is_rated)[alone]] = np.nan
        return star_costs(replace(mentions, columns=replace(mentions.columns, ratings=ratings)))
    fit = OLS(-ratings, design, hasconst=True).fit(cov_type="HC3")
    costs = []
    for column, (category, flags) in enumerate(complaints.items()):
        if is_estimable[column] and category not in UNNAMED:
            place = independent[:column].sum()
            stars, count = float(fit.params[place]), int(flags.sum())
            # The error is known only as well as the smaller side allows.
            freedom = min(count, len(flags) - count) - 1
            margin = float(fit.bse[place] * stdtrit(freedom, 1 - 0.005 / len(complaints)))
            average = stars * count / len(flags)
            costs.append(StarCost(category, stars, stars - margin, stars + margin, count, average))
    return sorted(costs, key=lambda cost: -cost.stars)
