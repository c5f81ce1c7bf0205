"""Files that appear whole, folders that one run holds, and spreadsheets where text stays text."""

import csv
import re
import shutil
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, nullcontext
from pathlib import Path
from typing import Any
from uuid import uuid4

from filelock import FileLock, Timeout

from dilbert_hf.errors import DilbertError

RUN_WORK = ".dilbert"  # marks a run's folder as ours, and holds all that is unfinished

_FORMULA = re.compile(r"[\t\r]|\s*[=+\-@＝＋－＠]")
_NUMBER = re.compile(r"[+-]?[0-9]+(\.[0-9]+)?")
_LEFT_BY_FILE_MANAGERS = {".DS_Store", ".localized", ".directory", "Thumbs.db", "desktop.ini"}


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """As `drafting`, for a file. A pipe or a device is written directly."""
    is_special = path.exists() and not path.is_file()
    with nullcontext(path) if is_special else drafting(path) as draft:
        yield draft


@contextmanager
def drafting(path: Path) -> Iterator[Path]:
    """The name for a file or folder that becomes `path` if the block succeeds.

    Close it within the block: Windows cannot rename what is open.
    """
    path = path.resolve()
    # On Windows, what is made in a folder from `tempfile` stays its owner's alone.
    (folder := path.with_name(f".dilbert-{uuid4().hex[:8]}")).mkdir(parents=True)
    try:
        yield folder / path.name
        if path.is_dir():
            path.rmdir()  # Windows replaces no folder, not even an empty one
        (folder / path.name).replace(path)
    finally:
        shutil.rmtree(folder, ignore_errors=True)


@contextmanager
def claiming(folder: Path, work: str, waits: bool = False) -> Iterator[None]:
    """Hold a folder for one run. Its subfolder `work` marks it as ours."""
    is_unmarked = folder.exists() and not (folder / work).is_dir()
    if is_unmarked and (
        not folder.is_dir() or {path.name for path in folder.iterdir()} - _LEFT_BY_FILE_MANAGERS
    ):
        raise DilbertError(f"{folder}: holds files that this command did not write; name another")
    (folder / work).mkdir(parents=True, exist_ok=True)
    try:
        lock = FileLock(folder / work / "lock").acquire(timeout=-1 if waits else 0)
    except Timeout:
        raise DilbertError(f"{folder}: another run is using this folder") from None
    with lock:
        yield


def check_distinct(inputs: Sequence[str], outputs: Iterable[Path | None]) -> None:
    """Raises if an output is, or lies within, an input or another output."""
    written = list(filter(None, outputs))
    for place, output in enumerate(written):
        for other in [*map(Path, inputs), *written[:place], *written[place + 1 :]]:
            if lies_within(output, other):
                raise DilbertError(f"{output}: writing here would change {other}")


def lies_within(path: Path, other: Path) -> bool:
    """The disk is asked too, since it may ignore case."""
    path = path.resolve()
    existing = (part for part in (path, *path.parents) if other.exists() and part.exists())
    return path.is_relative_to(other.resolve()) or any(map(other.samefile, existing))


def write_csv(path: Path, rows: Iterable[Sequence[Any]], delimiter: str = ",") -> None:
    """With the byte-order mark by which Excel knows UTF-8, and a ' before would-be formulas."""
    with path.open("w", encoding="utf-8-sig", newline="") as file:
        csv.writer(file, delimiter=delimiter).writerows(map(_as_text, row) for row in rows)


def _as_text(cell: Any) -> Any:
    is_formula = isinstance(cell, str) and _FORMULA.match(cell) and not _NUMBER.fullmatch(cell)
    return f"'{cell}" if is_formula else cell
