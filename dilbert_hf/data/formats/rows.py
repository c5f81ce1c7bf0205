"""A table's rows as reviews: its text, its id and the columns that are kept."""

import logging
from collections.abc import Callable, Iterable
from functools import partial
from itertools import islice
from typing import Any

from dilbert_hf.data.errors import BadRecord, NoLabels, NoSuchColumn, ReadError, listed
from dilbert_hf.data.formats import labeled_rows
from dilbert_hf.data.formats.columns import (
    ABSENT,
    ID_NAMES,
    TEXT_NAMES,
    cell,
    find,
    is_code,
    leaves,
    plain,
)
from dilbert_hf.data.formats.common import Parsed, ReadOptions, Records, Row, Table
from dilbert_hf.data.formats.prose import choose_prose
from dilbert_hf.data.formats.unread import refusal, unread_columns
from dilbert_hf.data.records import RECORD_KEYS, Part, Review
from dilbert_hf.text.headings import asked_sentiment

logger = logging.getLogger(__name__)

_SAMPLE_ROWS = 1000
_SAMPLE_CHARACTERS = 2_000_000
_BETWEEN_CELLS = "\n\n"


def reviews_of(table: Table, source: str, options: ReadOptions) -> Records:
    """The rows are read twice: the first ones to find the columns, and then all."""
    parse = _Layout(table, source, options).parse
    options.notes.clear()  # the second reading counts them again
    return ((place, partial(parse, row)) for place, row in table.open_rows())


class _Sample:
    """The first rows, and any later one that had to be looked for."""

    def __init__(self, table: Table) -> None:
        self.rows: list[Any] = []
        self.place, self.first_error, size = table.place, None, 0
        rows = table.open_rows()
        self._later = iter(()) if table.names else (row for _, row in rows)
        for place, row in islice(rows, _SAMPLE_ROWS):
            self.place = self.place or place
            if isinstance(row, BadRecord):
                row.place, self.first_error = row.place or place, self.first_error or row
                continue
            self.rows.append(row)
            size += len(str(row))
            if size > _SAMPLE_CHARACTERS:
                break
        self.rows = self.rows or [dict.fromkeys(table.names, "")] * bool(table.names)

    @property
    def records(self) -> list[Row]:
        return [row for row in self.rows if isinstance(row, dict)]

    @property
    def columns(self) -> list[str]:
        return list(dict.fromkeys(path for row in self.records for path, _, _ in leaves(row)))

    def finds(self, test: Callable[[Any], bool]) -> bool:
        """A rare key of JSON may first appear anywhere, so the search goes on to the end."""
        if any(map(test, self.rows)):
            return True
        self.rows += (found := list(islice(filter(test, self._later), 1)))
        return bool(found)


class _Layout:
    """What is decided once for a file, from its first rows."""

    def __init__(self, table: Table, source: str, options: ReadOptions) -> None:
        self.options, sample = options, _Sample(table)
        self.kept = _split(options.keep_columns, sample.columns)
        self.texts = _split(options.text_columns, sample.columns) or ["text"]
        self.chief = self.texts[0]  # in which labels count their offsets
        try:
            self._check(sample, source)
            if not options.text_columns:
                self._choose(sample, table, source)
        except ReadError as error:
            error.file, error.place = error.file or source, error.place or sample.place
            raise
        self.seen = set(sample.columns)
        self.asks = {name: asked_sentiment(table.questions.get(name, name)) for name in self.texts}
        self.has_parts = len(self.texts) > 1 or any(self.asks.values())
        is_required = options.labels == "require"
        self.may_have_labels = not table.names or any(map(labeled_rows.may_hold, sample.records))
        self.may_have_labels |= is_required
        # A labelling tool also exports what nobody has labelled yet.
        is_from_tool = "aspects" not in self.seen or "annotation_id" in self.seen
        self.skips_unlabeled = bool(self.seen) and is_required and is_from_tool
        self.skips_unlabeled = self.skips_unlabeled and sample.finds(labeled_rows.has_spans)

    def _check(self, sample: _Sample, source: str) -> None:
        options = self.options
        if taken := [name for name in self.kept if name in (*RECORD_KEYS, "set_aside")]:
            raise ReadError(f"cannot keep the column {taken[0]!r}: the output has one of that name")
        named = self.texts if options.text_columns and sample.columns else []
        for name in filter(None, [*named, options.id_column, *self.kept]):
            if sample.rows and not sample.finds(partial(_has_column, name)):
                raise NoSuchColumn(f"no column {name!r} among {listed(sample.columns or ['text'])}")
        if options.labels != "ignore" and (known := unread_columns(sample.records, self.kept)):
            if options.labels == "require" or not options.text_columns:
                raise ReadError(refusal(known))
            logger.warning("%s: this is %s, whose labels are not read.", source, known)

    def _choose(self, sample: _Sample, table: Table, source: str) -> None:
        def needs_text(row: Row) -> bool:
            return not labeled_rows.brings_text(row, self.options)

        if any(map(needs_text, sample.records)):
            sample.finds(_has_text)
            try:
                chosen = choose_prose(list(filter(needs_text, sample.records)), table)
            except ReadError as error:  # bad rows may be why too little is known
                raise sample.first_error or error from None
            self.texts, self.chief, others = chosen
            also = f" The prose in {listed(others)} is not read; see --text-column." * bool(others)
            logger.info("%s: reading the text from %s.%s", source, listed(self.texts), also)

    def parse(self, row: Any) -> Parsed | None:
        options = self.options
        if isinstance(row, BadRecord):
            raise row
        if isinstance(row, Review):
            marked = Review("", "") if options.labels == "ignore" else row
            kept = self._kept(row.columns) or row.columns
            found = marked.opinions, marked.clauses, row.parts, marked.set_aside
            return Parsed(row.text, marked.aspects, row.id, kept, *found)
        if isinstance(row, str):
            row = {self.chief: row}
        if not isinstance(row, dict):
            raise BadRecord(f"expected a text or an object with one, not {type(row).__name__}")
        chief = partial(self._text, row, self.chief)
        if not (parsed := self.may_have_labels and labeled_rows.parse(row, chief, options)):
            if self.skips_unlabeled:
                options.notes["rows were never labelled, and were left out"] += 1
                return None
            if options.labels == "require":
                cause = f"no labels: expected 'aspects', or tokens and tags, in {listed(row)}"
                raise NoLabels(cause)
            parsed = self._joined(row)
        options.notes["rows have an empty text"] += not parsed.text
        is_ours = self.may_have_labels and labeled_rows.is_ours(row)
        name = options.id_column or ("id" if is_ours else find(tuple(row), ID_NAMES, "id-column"))
        if name and (given := cell(row, name)) is not ABSENT and given is not None:
            given = next(leaves(given), [""])[-1] if isinstance(given, dict) else given
            parsed.id = given if type(given) in (str, int) else str(given)
        parsed.columns, parsed.row = self._kept(row), row
        return parsed

    def _joined(self, row: Row) -> Parsed:
        """Each cell stays as it is, so that a span can be traced to it."""
        if not self.has_parts:
            return Parsed(self._text(row, self.chief))
        text, parts = "", []
        for name in self.texts:
            if (words := self._text(row, name)).strip():
                text += _BETWEEN_CELLS * bool(text) + words
                parts.append(Part(name, len(text) - len(words), len(text), self.asks[name]))
        return Parsed(text, parts=tuple(parts))

    def _text(self, row: Row, name: str) -> str:
        if (text := cell(row, name)) is ABSENT:  # a later row of JSON may call it otherwise
            synonyms = (x for x in row if plain(x) in TEXT_NAMES and x not in self.seen)
            is_found = name == self.chief and not self.options.text_column
            text = next((row[x] for x in synonyms if is_found), None)
        if not isinstance(text, str | None) and (name == self.chief or isinstance(text, dict)):
            raise BadRecord(f"{name!r} holds a value of type {type(text).__name__}, not text")
        return "\n".join(map(str, text)) if isinstance(text, list) else str(text or "")

    def _kept(self, row: Row) -> dict[str, Any]:
        return {name: None if (x := cell(row, name)) is ABSENT else x for name in self.kept}


def _split(given: Iterable[str], columns: list[str]) -> list[str]:
    """`a,b` is two columns, unless one has that name."""
    lists = ([name] if name in columns or "," not in name else name.split(",") for name in given)
    return [x.strip() if len(names) > 1 else x for names in lists for x in names if x.strip()]


def _has_column(name: str, row: Any) -> bool:
    return cell(row.columns if isinstance(row, Review) else row, name) is not ABSENT


def _has_text(row: Any) -> bool:
    return isinstance(row, dict) and any(
        plain(path) in TEXT_NAMES or (not is_code(value) and " " in value)
        for path, _, value in leaves(row)
    )
