"""The output folder: one run at a time, and a stage is either finished or out of sight."""

import logging
import os
import shutil
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any, NamedTuple

from dilbert_hf.errors import DilbertError
from dilbert_hf.hub.card import CARD_NAME, is_edited, write_card
from dilbert_hf.hub.record import FILE_NAME as RECORD_NAME
from dilbert_hf.hub.record import (
    Record,
    extended,
    is_checkpoint_file,
    is_whole_checkpoint,
    read_record,
    write_record,
)
from dilbert_hf.similarity.table import FILE_NAME as TABLE_NAME
from dilbert_hf.training.processes import once, process_state
from dilbert_hf.writing import RUN_WORK, claiming

logger = logging.getLogger(__name__)


class StageKey(NamedTuple):
    """Two stages with the same key give the same result."""

    fingerprint: str
    mixed_precision: str = "no"


class RunFolder:
    def __init__(self, path: Path, about: dict[str, str]) -> None:
        self.path = path
        self.about = about
        self.data = path / RUN_WORK / "data"

    @classmethod
    @contextmanager
    def claim(
        cls, path: str | os.PathLike[str], waits: bool = False, **about: str | None
    ) -> Iterator["RunFolder"]:
        """Hold the folder for one run. What only a rerun would need is deleted on success.

        `about` (the recipe's and the domains' names) goes into each stage's record and card.
        """
        folder = cls(Path(path), {name: value for name, value in about.items() if value})
        with ExitStack() as held:
            once(lambda: held.enter_context(claiming(folder.path, RUN_WORK, waits)))
            yield folder
            process_state().wait_for_everyone()
            once(folder._tidy)

    def stage(self, name: str, key: StageKey, parent: Record, facts: Record) -> "Stage":
        """The folder `name`, finished if this run has it under this key."""
        stage = Stage(self, name, key, parent, facts)
        if once(lambda: _key_of(stage.path)) == key:
            logger.info("Reusing %s.", stage.path)
            once(lambda: annotate(stage.path, self.about))
            stage.is_finished = True
            return stage
        once(lambda: _make_empty(stage.draft))
        return stage

    def _tidy(self) -> None:
        shutil.rmtree(self.data, ignore_errors=True)


class Stage:
    """One stage's folder. Unless it is finished, fill `draft` and call `finish`."""

    def __init__(
        self, run: RunFolder, name: str, key: StageKey, parent: Record, facts: Record
    ) -> None:
        self.path = run.path / name
        self.key = key
        self.is_finished = False
        self._work = run.path / RUN_WORK / "-".join([name, *key])
        self.draft, self.checkpoints = self._work / "draft", self._work / "checkpoints"
        self._about = run.about
        self._parent, self._facts = parent, facts
        self._started = time.monotonic()

    def finish(self, **results: Any) -> None:
        minutes = round((time.monotonic() - self._started) / 60, 1)
        entry = {**self._facts, **results, "fingerprint": self.key.fingerprint, "minutes": minutes}
        once(lambda: self._move_into_sight(extended(self._parent, entry)))
        self.is_finished = True

    def _move_into_sight(self, record: Record) -> None:
        write_record(record, self.draft)
        annotate(self.draft, self._about)
        for tensors in self.draft.glob("*.safetensors"):  # written for their owner alone
            shutil.copymode(self.draft / RECORD_NAME, tensors)
        if self.path.exists():
            _keep_user_files(self.path, self.draft)
            shutil.rmtree(self._work / "replaced", ignore_errors=True)
            self.path.rename(self._work / "replaced")
        self.draft.rename(self.path)
        for attempt in self._work.parent.glob(f"{self.path.name}-*"):
            shutil.rmtree(attempt)


def annotate(folder: Path, facts: dict[str, Any]) -> None:
    """Add facts to a stage's record and, if the stage left a checkpoint, to its card."""
    record = {**(read_record(folder) or {}), **facts}
    write_record(record, folder)
    if (folder / "config.json").exists():
        write_card(record, folder)


def _keep_user_files(old: Path, new: Path) -> None:
    """An edited card, and whatever else the user put beside a checkpoint, outlives retraining."""
    for path in old.iterdir():
        if path.name == CARD_NAME and is_edited(path.read_bytes()):
            logger.warning("Keeping your edited %s, which describes the earlier model.", path)
        elif is_checkpoint_file(path.name) or (new / path.name).exists():
            continue
        copy: Any = shutil.copytree if path.is_dir() else shutil.copy2
        copy(path, new / path.name)


def _key_of(folder: Path) -> StageKey | None:
    if not folder.exists():
        return None
    if (record := read_record(folder)) is None:
        raise DilbertError(f"{folder}: has no run record, so dilbert will not replace it")
    is_whole = is_whole_checkpoint(folder) or (folder / TABLE_NAME).is_file()
    last = record["stages"][-1]
    precision = last.get("outcome", {}).get("mixed_precision", "no")
    return StageKey(last["fingerprint"], precision) if is_whole else None


def _make_empty(folder: Path) -> None:
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True)
