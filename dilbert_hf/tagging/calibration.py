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
class Calibration:
    terms: Scale
    opinions: Scale
    term_leniency: float  # in log-odds; doubtful terms are then dropped by their score
    complaint_leniency: float  # likewise, for negative opinions


def fitted_calibration(is_adapted: bool, is_mixture: bool) -> Calibration:
    """The lines were fitted on the train splits of domains that the general tagger had not seen."""
    return Calibration(
        # Learning its own tags makes a tagger too sure.
        terms=Scale(0.57, 0, -1.09, 0.28, 0.8) if is_adapted else Scale(0.74, 0, -0.64, 0.25),
        opinions=Scale(0.58, 0.41, -1.15, 0.3, 0.7),
        term_leniency=0.7,
        # The public sets are mostly praise, and a missed complaint costs more than a false one.
        complaint_leniency=float(is_mixture),
    )
