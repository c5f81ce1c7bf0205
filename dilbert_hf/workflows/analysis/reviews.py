"""Reading the user's table once, and finding its dates and ratings."""

import logging
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from dilbert_hf.data.errors import listed
from dilbert_hf.data.inputs import Input
from dilbert_hf.data.reading import OnBadRecord
from dilbert_hf.data.records import RECORD_KEYS
from dilbert_hf.fingerprints import text_digest
from dilbert_hf.report.cells import Cells, cell_text
from dilbert_hf.report.columns import check_readable
from dilbert_hf.report.dates import read_dates
from dilbert_hf.report.guessing import columns_of, date_columns, rating_columns
from dilbert_hf.report.ratings import read_ratings

logger = logging.getLogger(__name__)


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


def copy_reviews(
    given: Input, choices: Mapping[str, Any], copy: Path, on_bad_record: OnBadRecord | None
) -> tuple[dict[bytes, int], dict[str, str]]:
    """Each distinct text's length by its digest, and the column that was taken for each role.

    A bad row or date stops the run here, early.
    """
    columns = _Columns({role: choices.get(role) for role in ("date", "rating", "by")})
    named = [*filter(None, [*choices.get("keep_columns", ()), *columns.asked.values()])]
    options = replace(
        given.options,
        labels="ignore",
        text_column=choices.get("text_column") or None,
        id_column=choices.get("id_column") or None,
        keep_columns=named,
        keep_also=columns.choose,
    )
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
