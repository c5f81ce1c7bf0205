"""Real clauses of which a language model told the topic, the point and the kind of fault.

The text is not ours to share, so `point_labels/` holds the labels alone. A line has a text's
fingerprint, the clause's start and end in it, and the three labels.
"""

import logging
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

from clause_sets import APPS, credit_of, texts_of
from dilbert_hf.data.inputs import Input
from dilbert_hf.fingerprints import fingerprint
from dilbert_hf.topics import library

logger = logging.getLogger("dilbert_hf")

LABELS = Path(__file__).with_name("point_labels")
PRAISE = "good"  # in the place of a fault


class Point(NamedTuple):
    clause: str
    topics: list[str]  # names for one topic, if it has one
    point: str  # empty if it makes none
    fault: str


class PointSet(NamedTuple):
    points: list[Point]
    facts: dict[str, Any]


def real_sets(aware: Path) -> Iterator[PointSet]:
    for path in sorted(LABELS.glob("*.txt")):
        texts = {fingerprint(text): text for text in _texts(path.stem, aware)}
        rows = [line.split("|") for line in path.read_text("utf-8").splitlines()]
        points = [
            Point(" ".join(texts[key][int(start) : int(end)].split()), [topic], point, fault)
            for key, start, end, topic, point, fault in rows
            if key in texts
        ]
        if missing := len(rows) - len(points):
            logger.warning(
                "%s: %d of the labelled clauses are not in this copy.", path.stem, missing
            )
        facts = {"name": f"{path.stem}-points", "texts": len(points), **credit_of(path.stem)}
        yield PointSet(points, facts)


def library_set() -> PointSet:
    faults = library.faults()
    points = [
        Point(clause, [] if theme is faults else theme.names, reason, theme.fault_of[reason])
        for theme in [faults, *library.themes()]
        for reason, clauses in theme.reasons.items()
        for clause in clauses
    ]
    points += [
        Point(x, theme.names, "", PRAISE) for theme in library.themes() for x in theme.praise
    ]
    facts = {"name": "library", "texts": len(points), "credit": "model-written", "license": "MIT"}
    return PointSet(points, facts)


def _texts(name: str, aware: Path) -> Iterator[str]:
    if name == APPS:
        return Input.of(aware, text_column="sentence", is_quiet=True).texts()
    return texts_of(name)
