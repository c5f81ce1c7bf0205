"""The corrected rows of an analysis, which teach its topic model and then check it."""

import os
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from dilbert_hf.checking.by_review import LabeledRow, Sheet
from dilbert_hf.checking.corrections import LabelChecks, check_category
from dilbert_hf.data.categories import Taxonomy
from dilbert_hf.data.records import COMPLAINING, Review
from dilbert_hf.errors import DilbertError
from dilbert_hf.workflows.analysis.folder import AnalysisFolder
from dilbert_hf.writing import lies_within

if TYPE_CHECKING:
    from dilbert_hf.training.stages.topics import TopicTraining

_FOLDS = 4


def chosen_sheet(folder: AnalysisFolder, given: Any) -> Sheet | None:
    """The one that is given, else the folder's copy of the last. An empty name sets that aside."""
    if isinstance(given, str) and not given:
        if folder.labels.exists():
            folder.labels.replace(folder.labels.with_stem("earlier-labels"))
        return None
    if given is None:
        return Sheet.read(folder.labels, is_remembered=True) if folder.labels.exists() else None
    if isinstance(given, str | os.PathLike) and lies_within(folder.table, Path(given)):
        advice = "each run overwrites it, so save the rows that you checked under another name"
        raise DilbertError(f"{given}: {advice}")
    return Sheet.read(given)


def unseen_complaints(
    training: "TopicTraining", taxonomy: Taxonomy, labels: Sequence[LabeledRow]
) -> Iterator[list[str]]:
    """Each labelled review's complaints, as found by a model that it did not teach."""
    for fold in range(_FOLDS):
        if own := labels[fold * len(labels) // _FOLDS : (fold + 1) * len(labels) // _FOLDS]:
            texts = {row.review.text for row in own}
            taught = {n: row.cells for n, row in enumerate(labels) if row.review.text not in texts}
            assign = training.model(taxonomy, taught).assigner(training.encode)
            yield from map(_complaints, assign(row.review for row in own))


def label_checks(
    labels: Sequence[LabeledRow], unseen: Sequence[list[str]], reviews: Iterable[Review]
) -> LabelChecks:
    """Rows that someone chose give biased figures, so random ones are used if there are any.

    A review that has left the file still teaches, but is no sample of those that are there.
    """
    counts, total, gone = Counter[str](), 0, {row.review.text for row in labels}
    for review in filter(lambda review: review.is_counted, reviews):
        counts.update(_complaints(review))
        gone.discard(review.text)
        total += 1
    pairs = [pair for pair in zip(labels, unseen, strict=True) if pair[0].review.text not in gone]
    at_random = [pair for pair in pairs if pair[0].is_random]
    checks = []
    for name in dict.fromkeys(name for row, _ in at_random or pairs for name in row.cells):
        known = [(x.cells[name], found) for x, found in at_random or pairs if name in x.cells]
        true = np.array([cell in COMPLAINING for cell, _ in known])
        counted = counts[name] / total if at_random else None
        checks.append(check_category(name, true, np.array([name in x for _, x in known]), counted))
    return LabelChecks(len(pairs), len(at_random), checks)


def _complaints(review: Review) -> list[str]:
    return [name for name, verdict in review.verdicts().items() if verdict in COMPLAINING]
