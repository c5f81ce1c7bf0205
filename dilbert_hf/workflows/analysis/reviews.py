"""Reading the user's table once, and finding its dates and ratings."""

import json
import logging
import random
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import chain, islice
from pathlib import Path
from types import SimpleNamespace
from typing import Any

from dilbert_hf.data.errors import NoSuchColumn, listed
from dilbert_hf.data.formats.columns import ABSENT, cell
from dilbert_hf.data.formats.common import Parsed
from dilbert_hf.data.inputs import Input
from dilbert_hf.data.reading import OnBadRecord
from dilbert_hf.data.records import RECORD_KEYS, Review
from dilbert_hf.errors import DilbertError
from dilbert_hf.extraction.language_check import LanguageCheck
from dilbert_hf.extraction.store import Store
from dilbert_hf.fingerprints import text_digest
from dilbert_hf.report.cells import Cells, cell_text
from dilbert_hf.report.columns import dated_and_rated
from dilbert_hf.report.dates import has_date_name
from dilbert_hf.report.guessing import columns_of, date_columns, rating_columns
from dilbert_hf.workflows.analysis.folder import AnalysisFolder, records_in
from dilbert_hf.workflows.extracting import settled

logger = logging.getLogger(__name__)

_OF_THE_FILE = ("format", "encoding", "part")
_READING = (*_OF_THE_FILE, "text_column", "id_column", "keep_columns")
_ROLES = ("date", "rating", "by")
_SAMPLE_ROWS = 1000


@dataclass(frozen=True)
class ReadTable:
    lengths: dict[bytes, int]  # of each distinct text, by its digest
    columns: dict[str, Any]  # the name of the one that was taken for each role
    set_aside: Counter[str]

    def found(
        self, folder: AnalysisFolder, store: Store, tagger: str, share: float = 1
    ) -> Iterator[Review]:
        """With what the tagger found in them, and the sentiment of their headings."""
        config = SimpleNamespace(**json.loads(Path(tagger, "config.json").read_bytes()))
        self.set_aside["language"] = 0
        chance = random.Random(0)
        tagged = (store.filled(x) for x in records_in(folder.reviews) if chance.random() < share)
        is_any_read = False
        for review in settled(tagged, LanguageCheck(config), self.set_aside):
            is_any_read |= not review.set_aside
            yield review
        if not is_any_read:
            raise DilbertError("no review is in the tagger's language; see --language and --tagger")


def read_once(
    folder: AnalysisFolder, given: Input, choices: dict[str, Any], on_bad_record: OnBadRecord | None
) -> ReadTable:
    """As `_copy`, with the choices that the folder remembers, unless others are given."""
    options, earlier = vars(given.options), dict(folder.state.choices)
    choices = choices | {x: options[x] for x in _READING if options[x] not in (None, (), [])}
    if earlier.pop("file", None) != given.name:  # these do not hold for another file
        earlier = {name: value for name, value in earlier.items() if name not in _OF_THE_FILE}
    try:
        table = _copy(given, earlier | choices, folder.reviews, on_bad_record)
    except NoSuchColumn as error:
        for name in earlier.keys() - choices.keys():
            values = earlier[name] if isinstance(earlier[name], list) else [earlier[name]]
            if any(f"column {value!r}" in error.cause for value in values):
                flag = f"--{name.replace('_', '-')}"
                error.cause += f'; the folder remembers it as {flag}, so give another or {flag} ""'
        raise
    folder.check_reviews(table.lengths)
    folder.remember(choices=earlier | choices | {"file": given.name})
    return table


def _copy(
    given: Input, choices: Mapping[str, Any], copy: Path, on_bad_record: OnBadRecord | None
) -> ReadTable:
    """Each review with its own words. A bad row or date stops the run here, early."""
    named = [*filter(None, [*choices.get("keep_columns", ()), *map(choices.get, _ROLES)])]
    reading: dict[str, Any] = {name: choices.get(name) or None for name in _READING}
    set_aside: Counter[str] = Counter()
    rows = Input.of(given, **reading | {"keep_columns": named}).own_words(set_aside, on_bad_record)
    first = list(islice(rows, _SAMPLE_ROWS))
    table = ReadTable({}, _columns([parsed for _, parsed in first], choices), set_aside)
    values: dict[str, list[str]] = {name: [] for name in table.columns.values()}
    with copy.open("wb") as file:
        for review, parsed in chain(first, rows):
            found = {x: None if (c := cell(parsed.row, x)) is ABSENT else c for x in values}
            review = replace(review, columns=found | dict(review.columns))
            file.write(review.to_json_line())
            table.lengths[text_digest(review.text)] = len(review.text)
            for name, column in () if review.set_aside else values.items():
                column.append(cell_text(review.columns[name]))
    cells = {role: Cells(name, values[name]) for role, name in table.columns.items()}
    dated_and_rated(cells.get("date"), cells.get("rating"), choices.get("date_order"))
    return table


def _columns(rows: Sequence[Parsed], choices: Mapping[str, Any]) -> dict[str, str]:
    """A choice is a name, "" for none, or missing for whatever is found."""
    taken = {role: choices[role] for role in _ROLES if choices.get(role)}
    texts = {*RECORD_KEYS, *(part.column for row in rows for part in row.parts)}
    others = [c for c in columns_of(row.row for row in rows) if c.name not in texts]
    said = []
    for role, candidates in (("date", date_columns), ("rating", rating_columns)):
        names = candidates(others) if choices.get(role) is None else []
        taken |= {role: names[0]} if names else {}
        passed_over = f" (not {listed(names[1:])})" if names[1:] else ""
        said.append(f"{role} {taken[role]!r}{passed_over}" if role in taken else f"no {role}")
    unread = next((c for c in others if has_date_name(c.name) and any(c.values)), None)
    if unread and "date" not in taken and choices.get("date") is None:
        said[0] += f" ({max(unread.values)[:40]!r} in {unread.name!r} is not a review's day)"
    logger.info("Columns: %s. See --date and --rating.", ", ".join(said))
    return taken
