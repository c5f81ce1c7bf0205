"""Which of a table's columns hold each review's date and its rating."""

import re
from collections import defaultdict
from collections.abc import Iterable, Mapping
from typing import Any

from dilbert_hf.data.formats.columns import leaves, plain
from dilbert_hf.report.cells import Cells, cell_text
from dilbert_hf.report.dates import has_date_name, looks_like_dates
from dilbert_hf.report.ratings import looks_like_ratings, read_ratings

_OF_THE_REVIEW = re.compile(r"^(date|time|datetime|timestamp|at)$|review|creat|post|publish|submit")
_OF_ANOTHER_EVENT = re.compile(r"repl|respon|updat|scrap|crawl|birth|join")
_RATING_NAME = re.compile(r"rating|stars?$|score|^overall$")
_WHOLE_RATING = re.compile(
    r"(review|overall|total|star|user|customer)*(ratings?|stars?|score|overall)"
)
_OF_ANOTHER_THING = re.compile(r"count|number|num|average|avg|mean|helpful|sentiment")


def columns_of(rows: Iterable[Any]) -> list[Cells]:
    values: dict[str, list[str]] = defaultdict(list)
    for row in rows:
        for name, _, value in leaves(row) if isinstance(row, Mapping) else ():
            values[name].append("" if isinstance(value, list) else cell_text(value))
    return [Cells(*column) for column in values.items()]


def date_columns(columns: Iterable[Cells]) -> list[str]:
    """Likeliest first. Digits need a name: an id may look like a time."""

    def is_dated(column: Cells) -> bool:
        is_digits = all(value.isdigit() for value in filter(None, column.values))
        return (has_date_name(column.name) or not is_digits) and looks_like_dates(column)

    names = [c.name for c in columns if not _OF_ANOTHER_EVENT.search(plain(c.name)) and is_dated(c)]
    return sorted(names, key=lambda name: not _OF_THE_REVIEW.search(plain(name)))


def rating_columns(columns: Iterable[Cells]) -> list[str]:
    """Likeliest first."""
    names = [
        column.name
        for column in columns
        if _RATING_NAME.search(name := plain(column.name)) and not _OF_ANOTHER_THING.search(name)
        if looks_like_ratings(column) and read_ratings(column).max() <= 100
    ]
    return sorted(names, key=lambda name: not _WHOLE_RATING.fullmatch(plain(name.split(".")[-1])))
