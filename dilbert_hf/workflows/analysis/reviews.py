"""Reading the user's table once, and finding its dates and ratings."""

import logging
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from dilbert_hf.data.errors import NoSuchColumn, listed
from dilbert_hf.data.inputs import Input
from dilbert_hf.data.reading import OnBadRecord
from dilbert_hf.data.records import RECORD_KEYS
from dilbert_hf.fingerprints import text_digest
from dilbert_hf.report.cells import Cells, cell_text
from dilbert_hf.report.columns import check_readable
from dilbert_hf.report.dates import read_dates
from dilbert_hf.report.guessing import columns_of, date_columns, rating_columns
from dilbert_hf.report.ratings import read_ratings
from dilbert_hf.workflows.analysis.folder import AnalysisFolder

logger = logging.getLogger(__name__)

_OF_THE_FILE = ("format", "encoding", "part")
_READING = (*_OF_THE_FILE, "text_column", "id_column", "keep_columns")


@dataclass
class _Columns:
    asked: dict[str, str | None]  # by role: a name, "" for none, or None for whatever is found
    taken: dict[str, str] = field(default_factory=dict)
    is_settled: bool = False

    def choose(self, text_name: str, rows: list[Any]) -> list[str]:
        """The reader calls this with the first rows of each file. The first file decides."""
        if not self.is_settled:
            self.is_settled = True
            self.taken = {role: name for role, name in self.asked.items() if name}
            others = [c for c in columns_of(rows) if c.name not in (text_name, *RECORD_KEYS)]
            said = [f"text {text_name!r}"]
            for role, candidates in (("date", date_columns), ("rating", rating_columns)):
                names = candidates(others) if self.asked[role] is None else []
                self.taken |= {role: names[0]} if names else {}
                passed_over = f" (not {listed(names[1:])})" if names[1:] else ""
                name = self.taken.get(role)
                said.append(f"{role} {name!r}{passed_over}" if name else f"no {role}")
            logger.info("Columns: %s. See --text-column, --date and --rating.", ", ".join(said))
        return list(self.taken.values())


def read_once(
    folder: AnalysisFolder, given: Input, choices: dict[str, Any], on_bad_record: OnBadRecord | None
) -> tuple[dict[bytes, int], dict[str, Any]]:
    """As `_copy`, with the choices that the folder remembers, unless others are given."""
    options, earlier = vars(given.options), dict(folder.state.choices)
    choices = choices | {x: options[x] for x in _READING if options[x] not in (None, (), [])}
    if earlier.pop("file", None) != given.name:  # these do not hold for another file
        earlier = {name: value for name, value in earlier.items() if name not in _OF_THE_FILE}
    try:
        lengths, columns = _copy(given, earlier | choices, folder.reviews, on_bad_record)
    except NoSuchColumn as error:
        for name in earlier.keys() - choices.keys():
            values = earlier[name] if isinstance(earlier[name], list) else [earlier[name]]
            if any(f"column {value!r}" in error.cause for value in values):
                flag = f"--{name.replace('_', '-')}"
                error.cause += f'; the folder remembers it as {flag}, so give another or {flag} ""'
        raise
    folder.check_reviews(lengths)
    folder.remember(choices=earlier | choices | {"file": given.name})
    return lengths, columns


def _copy(
    given: Input, choices: Mapping[str, Any], copy: Path, on_bad_record: OnBadRecord | None
) -> tuple[dict[bytes, int], dict[str, str]]:
    """Each distinct text's length by its digest, and the column that was taken for each role.

    A bad row or date stops the run here, early.
    """
    columns = _Columns({role: choices.get(role) for role in ("date", "rating", "by")})
    named = [*filter(None, [*choices.get("keep_columns", ()), *columns.asked.values()])]
    reading: dict[str, Any] = {name: choices.get(name) or None for name in _READING} | {
        "keep_columns": named
    }
    options = replace(given.options, labels="ignore", keep_also=columns.choose, **reading)
    lengths: dict[bytes, int] = {}
    values: dict[str, list[str]] = {}
    with copy.open("wb") as file:
        for review in replace(given, options=options).reviews(on_bad_record):
            file.write(review.to_json_line())
            lengths[text_digest(review.text)] = len(review.text)
            for role, name in columns.taken.items():
                values.setdefault(role, []).append(cell_text(review.columns.get(name)))
    if not columns.is_settled:
        logger.info("The reviews have no columns, so the report has no dates and no ratings.")
    cells = {role: Cells(columns.taken[role], column) for role, column in values.items()}
    if "date" in cells:
        check_readable(read_dates(cells["date"], choices.get("date_order")), cells["date"], "date")
    if "rating" in cells:
        check_readable(read_ratings(cells["rating"]), cells["rating"], "rating")
    return lengths, columns.taken
