"""Holding some labels out, and telling a real change in a score from chance."""

from collections.abc import Sequence

import numpy as np

from dilbert_hf.data.records import Review
from dilbert_hf.fingerprints import fingerprint
from dilbert_hf.text.words import lowercase_words

_RESAMPLES = 2000


def wording(review: Review) -> str:
    """Alike for two copies of a text, however each was split into words."""
    return "".join(lowercase_words(review.text))


def held_out_wordings(reviews: Sequence[Review], share: float, seed: int) -> set[str]:
    """They go by a hash of the text, so that more labels leave much the same ones held out."""
    wordings = sorted({*map(wording, reviews)}, key=lambda words: fingerprint(seed, words))
    return set(wordings[: int(share * len(wordings))])


def change_in_f1(
    gold: Sequence[Review], before: Sequence[Review], after: Sequence[Review]
) -> tuple[float, float]:
    """A 95% interval, from drawing the same texts again for both taggers."""

    def counts(true: Review, found: Review) -> tuple[int, int]:
        expected, given = ({aspect.span for aspect in r.aspects} for r in (true, found))
        return 2 * len(expected & given), len(expected) + len(given)

    table = np.array([[*map(counts, gold, found)] for found in (before, after)])
    random = np.random.default_rng(0)
    totals = np.array(
        [table[:, random.integers(len(gold), size=len(gold))].sum(1) for _ in range(_RESAMPLES)]
    )
    f1 = totals[..., 0] / totals[..., 1].clip(1)
    low, high = np.quantile(f1[:, 1] - f1[:, 0], [0.025, 0.975])
    return float(low), float(high)
