"""The library as one encoder sees it."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray
from safetensors.numpy import load_file, save

from dilbert_hf import __version__
from dilbert_hf.fingerprints import fingerprint, identify
from dilbert_hf.similarity.table import unit
from dilbert_hf.topics import library
from dilbert_hf.topics.encoder import Encode, Encoder, Vectors
from dilbert_hf.topics.faults import FaultProbe
from dilbert_hf.writing import replacing

logger = logging.getLogger(__name__)

_CLAUSES_OF_A_REASON = 3  # more would take longer to encode, and place it no better
_NEAREST_EXAMPLES = 4
_SURE = 0.35  # a clause that is more like a theme than this shows that the text has it
_LEAST_SHARE_OF_AN_INDUSTRY, _LEAST_BESIDE_THE_FIRST = 0.03, 0.4
_SAME_NAME, _SAME_MEANING = 0.7, 0.6
_COST_OF_A_RANK = 0.02  # among a theme's headings, as a cosine


class Frame(NamedTuple):
    """What is taken out of a clause's vector, since it tells no topic from another."""

    centre: Vectors  # which every clause has much of
    subject: Vectors  # orthonormal rows, for the names of the product and the firm

    def without_subject(self, vectors: Vectors) -> Vectors:
        return vectors - vectors @ self.subject.T @ self.subject

    def __call__(self, vectors: Vectors) -> Vectors:
        return unit(self.without_subject(vectors - self.centre))


@dataclass(frozen=True, eq=False)
class Knowledge:
    """Its vectors are in the `frame`. The `probe` reads those that are not."""

    frame: Frame
    probe: FaultProbe
    themes: Vectors
    names: Vectors  # all those of one theme after another
    headings: Vectors  # likewise
    reasons: Vectors  # likewise
    faults: Vectors  # as reasons
    verdicts: Vectors
    scraps: Vectors

    @classmethod
    def cached(cls, encoder: Encoder) -> Self:
        version = fingerprint(__version__, identify(str(library.FOLDER), ["**/*.txt"]))
        path = encoder.cache / f"library-{version}.safetensors"
        if not path.exists():
            logger.info("Reading the library of themes, which later runs reuse.")
            with replacing(path) as draft:
                known = cls.of(encoder)
                more = known.probe._asdict() | {"centre": known.frame.centre}
                draft.write_bytes(save(known._arrays() | more))
        centre = (arrays := load_file(path)).pop("centre")
        probe = FaultProbe(*map(arrays.pop, FaultProbe._fields))
        return cls(Frame(centre, centre[None][:0]), probe, **arrays)

    @classmethod
    def of(cls, encode: Encode) -> Self:
        themes, most = library.themes(), _CLAUSES_OF_A_REASON
        reasons = [[[name, *said[:most]] for name, said in x.reasons.items()] for x in themes]
        wholes = [
            [*theme.names, *theme.praise[:2], *(text for reason in own for text in reason)]
            for theme, own in zip(themes, reasons, strict=True)
        ]
        verdicts, scraps = library.topicless("verdicts"), library.topicless("scraps")
        texts = list(dict.fromkeys(x for group in [*wholes, verdicts, scraps] for x in group))
        centre = (vectors := encode(texts)).mean(axis=0)
        faults = [[name, *said] for name, said in library.faults().reasons.items()]
        more = [text for fault in faults for text in fault]
        known = dict(zip([*texts, *more], [*vectors, *encode(more)], strict=True))
        headings = [heading for theme in themes for heading in theme.headings]

        def means(groups: Sequence[Sequence[str]]) -> Vectors:
            return unit(np.stack([np.mean([known[x] for x in own], 0) for own in groups]) - centre)

        return cls(
            Frame(centre, centre[None][:0]),
            FaultProbe.fitted(known),
            means(wholes),
            means([[name] for theme in themes for name in theme.names]),
            unit(encode(headings) - centre),
            # A reason's name weighs most, since its quotes must fit that.
            means([[x[0], x[0], *x] for own in reasons for x in own]),
            unit(means(faults) + means([x[:1] for x in faults])),
            means([[text] for text in verdicts]),
            means([[text] for text in scraps]),
        )

    def blind_to(self, subject: Vectors) -> Self:
        frame = Frame(self.frame.centre, np.linalg.qr(subject.T)[0].T.astype(np.float32))
        arrays = {name: unit(frame.without_subject(x)) for name, x in self._arrays().items()}
        return type(self)(frame, self.probe, **arrays)

    def likeness_of_names(self, names: Vectors) -> Vectors:
        """For each name and theme: by the theme's closest name, and by its clauses."""
        closest = _highest(names @ self.names.T, [len(x.names) for x in library.themes()])
        return ((closest + names @ self.themes.T) / 2).astype(np.float32)

    def filed_under(self, names: Vectors, meanings: Vectors) -> NDArray[np.bool_]:
        """For each category and theme, whether it is the theme's home, as "rooms" is for beds.

        A category that means much the same as a theme has it before one that only heads it.
        """
        themes = library.themes()
        ranks = np.array([rank for x in themes for rank in range(1, len(x.headings) + 1)])
        as_heading = names @ self.headings.T - _COST_OF_A_RANK * ranks
        fits = np.maximum(
            _highest(names @ self.names.T, [len(x.names) for x in themes]),
            _highest(as_heading, [len(x.headings) for x in themes]),
        )
        likeness = meanings @ self.themes.T
        means_it = likeness >= likeness.max(axis=0).clip(_SAME_MEANING)
        return np.where(means_it.any(axis=0), means_it, fits >= fits.max(axis=0).clip(_SAME_NAME))

    def shares(self, clauses: Vectors, weights: Vectors) -> Vectors:
        """How much of a text is plainly about each theme."""
        likeness = clauses @ self.themes.T
        sureness = weights * (likeness.max(axis=1) - _SURE).clip(0)
        votes = np.bincount(likeness.argmax(axis=1), sureness, len(self.themes))
        return (votes / max(votes.sum(), 1e-9)).astype(np.float32)

    def _arrays(self) -> dict[str, Vectors]:
        return {name: x for name, x in vars(self).items() if isinstance(x, np.ndarray)}


def in_scope(shares: Vectors) -> NDArray[np.bool_]:
    """Which themes are general, or of an industry of which the text has more than one theme.

    A neighbour of the main industry is not, or a restaurant's bread is an "in-store bakery".
    """
    industries = np.array([theme.industry or "" for theme in library.themes()])
    own = {name: shares[industries == name] for name in set(industries.tolist()) - {""}}
    breadths = {name: x.sum() - x.max() for name, x in own.items()}
    least = max(_LEAST_SHARE_OF_AN_INDUSTRY, _LEAST_BESIDE_THE_FIRST * max(breadths.values()))
    return np.isin(industries, ["", *(name for name, x in breadths.items() if x >= least)])


def _highest(likeness: Vectors, counts: Sequence[int]) -> Vectors:
    """Of each theme's columns."""
    return np.maximum.reduceat(likeness, np.cumsum([0, *counts[:-1]]), axis=1)


def likeness_to_examples(clauses: Vectors, examples: Vectors) -> Vectors:
    nearest = np.partition(clauses @ examples.T, -_NEAREST_EXAMPLES, axis=1)
    return nearest[:, -_NEAREST_EXAMPLES:].mean(axis=1)
