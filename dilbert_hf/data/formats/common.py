"""What all readers share: their options and their result."""

from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

from dilbert_hf.data.records import Aspect, Clause, Opinion, Part

Row = Mapping[str, Any]


@dataclass(frozen=True, kw_only=True)
class ReadOptions:
    format: str | None = None
    text_column: str | Sequence[str] | None = None
    id_column: str | None = None
    keep_columns: Sequence[str] = ()
    encoding: str | None = None
    part: str | None = None  # a workbook's sheet, or a data set's split
    labels: Literal["ignore", "optional", "require"] = "optional"
    # What was repaired or passed over, by description. Readers count; the caller reports.
    notes: Counter[str] = field(default_factory=Counter)
    is_quiet: bool = False  # for files that the user did not choose
    flag_prefix: str = ""  # "eval-" where the flags of this input are --eval-format and so on

    def __post_init__(self) -> None:
        if isinstance(self.keep_columns, str):
            object.__setattr__(self, "keep_columns", [self.keep_columns])

    @property
    def text_columns(self) -> list[str]:
        given = self.text_column or ()
        return list(filter(None, [given] if isinstance(given, str) else dict.fromkeys(given)))


@dataclass(frozen=True)
class Table:
    """What the reader of a table returns. Its caller picks the columns."""

    # Each row's place, and a dictionary, a bare text, a Review, or the BadRecord that it is.
    open_rows: Callable[[], Iterator[tuple[str, Any]]]
    names: Sequence[str] = ()  # the header, if there is one; rows of JSON may each lack some keys
    place: str | None = None
    is_header_sure: bool = True  # a CSV's first row may just as well be its first review
    questions: Row = field(default_factory=dict)  # which a survey writes below the names


@dataclass(slots=True)
class Parsed:
    text: str
    aspects: Sequence[Aspect] = ()
    id: str | int | None = None
    columns: Mapping[str, Any] = field(default_factory=dict)
    opinions: Sequence[Opinion] | None = None  # these index `aspects` in the file's order
    clauses: tuple[Clause, ...] | None = None
    parts: tuple[Part, ...] = ()
    set_aside: str | None = None
    row: Row | None = None  # all that a table holds of it


# A reader yields each record's place and a call that parses it, so that it outlives a bad record.
# The call gives None for a record that it left out and counted.
Records = Iterator[tuple[str, Callable[[], Parsed | None]]]
