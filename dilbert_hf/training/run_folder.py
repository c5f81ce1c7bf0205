"""The output folder: one run at a time, and a stage is either finished or out of sight."""

import logging
import os
import shutil
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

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

logger = logging.getLogger(__name__)

_WORK = ".dilbert"  # marks the folder as ours, and holds all that is unfinished


class RunFolder:
    def __init__(self, path: Path, about: dict[str, str]) -> None:
        self.path = path
        self.neighbours: list[Path] = []  # other runs, whose finished stages may be copied
        self.about = about
        self.data = path / _WORK / "data"

    @classmethod
    @contextmanager
    def claim(cls, path: str | os.PathLike[str], **about: str | None) -> Iterator["RunFolder"]:
        """Hold the folder for one run. What only a rerun would need is deleted on success.

        `about` (the recipe's and the domains' names) goes into each stage's record and card.
        """
        folder = cls(Path(path), {name: value for name, value in about.items() if value})
        with ExitStack() as held:
            once(lambda: folder._lock(held))
            yield folder
            process_state().wait_for_everyone()
            once(folder._tidy)

    def stage(
        self,
        name: str,
        fingerprint: str,
        parent: Record,
        build: Callable[[Path, Path], dict[str, Any]],
    ) -> Path:
        """The finished folder `name`, built unless it already has this fingerprint.

        `build(draft, checkpoints)` fills the draft folder and returns facts for the record.
        """
        finished = self.path / name
        if once(lambda: _fingerprint_of(finished)) == fingerprint:
            logger.info("Reusing %s.", finished)
            once(lambda: annotate(finished, self.about))
            return finished
        work = self.path / _WORK / f"{name}-{fingerprint}"
        once(lambda: _make_empty(work / "draft"))
        if twin := once(lambda: self._neighbour_with(name, fingerprint)):
            logger.info("Copying %s.", twin)
            once(lambda: shutil.copytree(twin, work / "draft", dirs_exist_ok=True))
            once(lambda: self._publish(work, read_record(twin) or parent, finished))
            return finished
        started = time.monotonic()
        facts = build(work / "draft", work / "checkpoints")
        minutes = round((time.monotonic() - started) / 60, 1)
        record = extended(parent, {**facts, "fingerprint": fingerprint, "minutes": minutes})
        once(lambda: self._publish(work, record, finished))
        return finished

    def _neighbour_with(self, name: str, fingerprint: str) -> Path | None:
        stages = (run / name for run in self.neighbours)
        return next((stage for stage in stages if _fingerprint_of(stage) == fingerprint), None)

    def _publish(self, work: Path, record: Record, finished: Path) -> None:
        write_record(record, work / "draft")
        annotate(work / "draft", self.about)
        for tensors in (work / "draft").glob("*.safetensors"):  # written for their owner alone
            shutil.copymode(work / "draft" / RECORD_NAME, tensors)
        if finished.exists():
            _keep_user_files(finished, work / "draft")
            shutil.rmtree(work / "replaced", ignore_errors=True)
            finished.rename(work / "replaced")
        (work / "draft").rename(finished)
        for attempt in work.parent.glob(f"{finished.name}-*"):
            shutil.rmtree(attempt)

    def _lock(self, held: ExitStack) -> None:
        is_foreign = self.path.exists() and not (self.path / _WORK).is_dir()
        if is_foreign and (not self.path.is_dir() or any(self.path.iterdir())):
            raise DilbertError(f"{self.path}: holds files that dilbert did not write; name another")
        (self.path / _WORK).mkdir(parents=True, exist_ok=True)
        try:
            held.enter_context(FileLock(self.path / _WORK / "lock", timeout=0))
        except Timeout:
            raise DilbertError(f"{self.path}: another run is using this folder") from None

    def _tidy(self) -> None:
        shutil.rmtree(self.data, ignore_errors=True)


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


def _fingerprint_of(folder: Path) -> str | None:
    if not folder.exists():
        return None
    if (record := read_record(folder)) is None:
        raise DilbertError(f"{folder}: has no run record, so dilbert will not replace it")
    is_whole = is_whole_checkpoint(folder) or (folder / TABLE_NAME).is_file()
    return record["stages"][-1]["fingerprint"] if is_whole else None


def _make_empty(folder: Path) -> None:
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True)
