"""A model-written library of the themes of feedback, with example clauses.

A theme is a block of lines, in which ` | ` parts the items:

    == its name | another name for it
    < the broader heading that it best falls under | another
    + a clause of praise | another
    a reason to complain [its kind of fault, from faults.txt]: a clause that gives it | another
"""

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path

FOLDER = Path(__file__).parent


@dataclass(frozen=True)
class Theme:
    names: list[str]  # the first is the one to show
    industry: str | None  # None where any business may have it
    headings: list[str] = field(default_factory=list)
    praise: list[str] = field(default_factory=list)
    reasons: dict[str, list[str]] = field(default_factory=dict)
    fault_of: dict[str, str] = field(default_factory=dict)  # each reason


@cache
def themes() -> list[Theme]:
    return [theme for path in sorted(FOLDER.glob("*/*.txt")) for theme in _read(path)]


@cache
def faults() -> Theme:
    """It has one reason for each kind of fault, in words that suit any category."""
    return next(_read(FOLDER / "faults.txt"))


def topicless(name: str) -> list[str]:
    """The "verdicts" on the whole, or the "scraps" of a story."""
    return next(_read(FOLDER / f"{name}.txt")).praise


def _read(path: Path) -> Iterator[Theme]:
    for block in path.read_text("utf-8").split("\n== ")[1:]:
        names, *lines = block.strip().splitlines()
        theme = Theme(names.split(" | "), path.stem if path.parent.name == "industries" else None)
        for line in lines:
            if line.startswith("< "):
                theme.headings.extend(line[2:].split(" | "))
            elif line.startswith("+ "):
                theme.praise.extend(line[2:].split(" | "))
            else:
                label, clauses = line.split("]: ", 1)
                reason, theme.fault_of[reason] = label.split(" [")
                theme.reasons.setdefault(reason, []).extend(clauses.split(" | "))
        yield theme
