"""Handing the reviews that are most worth labelling to Label Studio."""

import json
import logging
import os
from pathlib import Path

from dilbert_hf.checking.choosing import worth_labeling
from dilbert_hf.checking.label_studio import labeling_config, task_of
from dilbert_hf.errors import DilbertError
from dilbert_hf.report.cells import Records, extracted_reviews
from dilbert_hf.writing import check_distinct, replacing

logger = logging.getLogger(__name__)


def write_tasks(
    records: Records, output: str | os.PathLike[str], count: int = 100, seed: int = 0
) -> None:
    """Write a labelling config and the tasks into the folder `output`."""
    paths = [Path(output, "config.xml"), Path(output, "tasks.json")]
    check_distinct([str(records)] if isinstance(records, str | os.PathLike) else [], paths)
    if not (chosen := worth_labeling(extracted_reviews(records, ()), count, seed)):
        raise DilbertError("the reviews hold no text to label")
    tasks = json.dumps(list(map(task_of, chosen)), ensure_ascii=False, indent=1) + "\n"
    for path, content in zip(paths, [labeling_config(chosen), tasks], strict=True):
        with replacing(path) as draft:
            draft.write_text(content, encoding="utf-8")
    logger.info(
        "In a new Label Studio project, paste %s as the labelling setup and import %s. "
        "When you have labelled, export as JSON and give that file to `dilbert teach --labels`.",
        *paths,
    )
