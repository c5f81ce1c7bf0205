"""Files that appear whole, and spreadsheets in which users' text stays text."""

import csv
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, nullcontext
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from dilbert_hf.errors import DilbertError

_FORMULA = re.compile(r"[\t\r]|\s*[=+\-@＝＋－＠]")
_NUMBER = re.compile(r"[+-]?[0-9]+(\.[0-9]+)?")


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
    path.parent.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(dir=path.parent, prefix=".dilbert-") as folder:
        yield Path(folder, path.name)
        if path.is_dir():
            path.rmdir()  # Windows replaces no folder, not even an empty one
        Path(folder, path.name).replace(path)


def check_distinct(inputs: Sequence[str], outputs: Iterable[Path | None]) -> None:
    """Raises if an output is, or lies within, an input or another output."""
    written = list(filter(None, outputs))
    for place, output in enumerate(written):
        for other in [*map(Path, inputs), *written[:place], *written[place + 1 :]]:
            if output.resolve().is_relative_to(other.resolve()):
                raise DilbertError(f"{output}: writing here would change {other}")


def write_csv(path: Path, rows: Iterable[Sequence[Any]], delimiter: str = ",") -> None:
    """With the byte-order mark by which Excel knows UTF-8, and a ' before would-be formulas."""
    with path.open("w", encoding="utf-8-sig", newline="") as file:
        csv.writer(file, delimiter=delimiter).writerows(map(_as_text, row) for row in rows)


def _as_text(cell: Any) -> Any:
    is_formula = isinstance(cell, str) and _FORMULA.match(cell) and not _NUMBER.fullmatch(cell)
    return f"'{cell}" if is_formula else cell
