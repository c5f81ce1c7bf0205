"""How a tagger's chances become scores, and which spans are kept. Its config holds these."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Scale:
    """A line in log-odds, from what the tags say of a span to its chance of being exactly right."""

    exactly: float  # the slope for the chance that they give this very span
    roughly: float  # and for the mean chance that its words are in any span
    intercept: float
    minimum: float  # the lowest score that is kept,
    plain_from: float | None = None  # unless that mean chance shows only its edges to be in doubt


@dataclass(frozen=True)
class ClauseCalibration:
    """What is added to a clause's log-odds of complaining."""

    leniency: float
    context: float  # if all the rest of its review complains; it is taken off if all praises


@dataclass(frozen=True)
class Calibration:
    terms: Scale
    opinions: Scale
    term_leniency: float  # in log-odds; doubtful terms are then dropped by their score
    complaint_leniency: float = 0  # likewise for negative opinions, where no clause decides
    clauses: ClauseCalibration | None = None


def fitted_calibration(is_adapted: bool, has_clauses: bool) -> Calibration:
    """All was fitted on domains that the general tagger had not seen, and on no test split."""
    return Calibration(
        # Learning its own tags makes a tagger too sure.
        terms=Scale(0.57, 0, -1.09, 0.28, 0.8) if is_adapted else Scale(0.74, 0, -0.64, 0.33),
        opinions=Scale(0.58, 0.41, -1.15, 0.35, 0.85),
        term_leniency=0.7,
        clauses=ClauseCalibration(0.75, 3.5) if has_clauses else None,
    )
