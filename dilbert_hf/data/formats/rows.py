"""Rows of named columns, from any table, JSON file or collection, as reviews."""

import logging
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from functools import partial
from itertools import chain, islice
from typing import Any

from dilbert_hf.data.errors import BadRecord, NoLabels, NoSuchColumn, ReadError, listed
from dilbert_hf.data.formats.annotations import from_marks, marks_of
from dilbert_hf.data.formats.columns import (
    ABSENT,
    ID_NAMES,
    TEXT_NAMES,
    Row,
    cell,
    choose_text,
    find,
    is_code,
    leaves,
    plain,
)
from dilbert_hf.data.formats.common import Parsed, ReadOptions, Records
from dilbert_hf.data.formats.extracted import clauses_of, flawless_record
from dilbert_hf.data.formats.labels import from_tagged_words
from dilbert_hf.data.formats.lines import from_word_ranges
from dilbert_hf.data.formats.unread import refusal, unread_columns
from dilbert_hf.data.records import RECORD_KEYS, Review

logger = logging.getLogger(__name__)

# Each row's place and the row: a dictionary, a bare text, a Review, or the BadRecord that it is.
Rows = Iterator[tuple[str, Any]]

_SAMPLE_ROWS = 1000
_SAMPLE_CHARACTERS = 2_000_000
_TOKEN_NAMES = frozenset({"tokens", "words"})
_TAG_NAMES = frozenset({"tags", "nertags", "labels"})


@dataclass(frozen=True)
class Header:
    """The columns of a table, which every row has. Rows of JSON may each lack some."""

    names: Iterable[str]
    place: str | None = None
    is_sure: bool = True  # a CSV's first row may just as well be its first review


@dataclass
class _Layout:
    """What is decided once for a file, from its first rows."""

    kept: list[str]
    text: str = "text"
    not_text: set[str] = field(default_factory=set)
    may_be_unlabeled: bool = False


def read_rows(
    open_rows: Callable[[], Rows], source: str, options: ReadOptions, header: Header | None = None
) -> Records:
    """`open_rows` is called twice: to find the columns, and then to read."""
    rows, is_sure = open_rows(), not header or header.is_sure
    first = list(islice(rows, 1))
    try:
        layout = _layout(_Sample(chain(first, rows), header), source, options, is_sure)
    except ReadError as error:
        error.file = error.file or source
        error.place = error.place or (header.place if header else first[0][0] if first else None)
        raise
    del rows  # closes the first reading
    options.notes.clear()  # the second reading counts them again
    for place, row in open_rows():
        yield place, partial(_parse, row, layout, options)


class _Sample:
    """The first rows, and any later one that had to be looked for."""

    def __init__(self, rows: Rows, header: Header | None) -> None:
        self.rows: list[Any] = []
        self.first_error: BadRecord | None = None
        self._later = iter(()) if header else (row for _, row in rows)
        size = 0
        for place, row in islice(rows, _SAMPLE_ROWS):
            if isinstance(row, BadRecord):
                row.place, self.first_error = row.place or place, self.first_error or row
                continue
            self.rows.append(row)
            if (size := size + _length(row)) > _SAMPLE_CHARACTERS:
                break
        if header and not self.rows:
            self.rows = [dict.fromkeys(header.names, "")]

    @property
    def columns(self) -> list[str]:
        records = (row for row in self.rows if isinstance(row, dict))
        return list(dict.fromkeys(path for row in records for path, _, _ in leaves(row)))

    def finds(self, test: Callable[[Any], bool]) -> bool:
        """A rare key of JSON may first appear anywhere, so the search goes on to the end."""
        if any(map(test, self.rows)):
            return True
        found = list(islice(filter(test, self._later), 1))
        self.rows += found
        return bool(found)


def _layout(sample: _Sample, source: str, options: ReadOptions, is_header_sure: bool) -> _Layout:
    layout = _Layout(_kept_names(sample, options), options.text_column or "text")
    wanted = [options.text_column if sample.columns else None, options.id_column, *layout.kept]
    for name in filter(None, wanted):
        if sample.rows and not sample.finds(partial(_has_column, name)):
            raise NoSuchColumn(f"no column {name!r} among {listed(sample.columns or ['text'])}")
    columns = set(sample.columns)
    if options.labels != "ignore" and (known := unread_columns(columns - set(layout.kept))):
        if options.labels == "require" or not options.text_column:
            raise ReadError(refusal(known))
        logger.warning("%s: this is %s, whose labels are not read.", source, known)
    if not options.text_column and any(_needs_text(row, options) for row in sample.rows):
        sample.finds(_has_text)
        records = [row for row in sample.rows if _needs_text(row, options)]
        try:
            found = choose_text(records, source, may_lack_header=not is_header_sure)
        except ReadError as error:  # bad rows may be why too little is known
            raise sample.first_error or error from None
        layout.text, layout.not_text = found[0], set(sample.columns) - set(found)
    if options.keep_also and columns:
        layout.kept += options.keep_also(layout.text, sample.rows)
    # A labelling tool also exports what nobody has labelled yet.
    is_from_tool = "aspects" not in columns or "annotation_id" in columns
    if options.labels == "require" and columns and is_from_tool:
        layout.may_be_unlabeled = sample.finds(_has_labels)
    return layout


def _kept_names(sample: _Sample, options: ReadOptions) -> list[str]:
    """`a,b` is two columns, unless one has that name."""
    kept = []
    for name in options.keep_columns:
        is_list = "," in name and name not in sample.columns
        kept += list(filter(None, map(str.strip, name.split(",")))) if is_list else [name]
    if taken := [name for name in kept if name in RECORD_KEYS]:
        raise ReadError(f"cannot keep the column {taken[0]!r}: the output has one of that name")
    return kept


def _has_column(name: str, row: Any) -> bool:
    return cell(row.columns if isinstance(row, Review) else row, name) is not ABSENT


def _length(row: Any) -> int:
    values = row.values() if isinstance(row, dict) else [row]
    return sum(len(value) for value in values if isinstance(value, str))


def _has_text(row: Any) -> bool:
    return isinstance(row, dict) and any(
        plain(path) in TEXT_NAMES
        or (isinstance(value, str) and " " in value and not is_code(value))
        for path, _, value in leaves(row)
    )


def _has_labels(row: Any) -> bool:
    try:
        return isinstance(row, dict) and marks_of(row) is not None
    except BadRecord:  # reported with its place when the row is read
        return True


def _is_ours(row: Any) -> bool:
    """In our own records, a kept "comment" is not the text, nor a "review_id" the id."""
    return isinstance(row, dict) and tuple(row)[:3] == RECORD_KEYS


def _is_memd(row: Row) -> bool:
    return "quadruples" in row and ("raw_words" in row or "task" in row)


def _needs_text(row: Any, options: ReadOptions) -> bool:
    if not isinstance(row, dict) or row.keys() >= {"text", "aspects"} or _is_memd(row):
        return False
    return not _tokens_column(row, tuple(row), options)


def _parse(row: Any, layout: _Layout, options: ReadOptions) -> Parsed | None:
    if isinstance(row, BadRecord):
        raise row
    if isinstance(row, Review):
        marked = Review("", "") if options.labels == "ignore" else row
        kept = _kept(row.columns, layout) or row.columns
        return Parsed(row.text, marked.aspects, row.id, kept, marked.opinions, marked.clauses)
    if isinstance(row, str):
        row = {layout.text: row}
    if not isinstance(row, dict):
        raise BadRecord(f"expected a text or an object with one, not {type(row).__name__}")
    names = tuple(row)
    parsed: Parsed | None
    if _is_memd(row):
        parsed = _from_memd(row, options)
    elif tokens := _tokens_column(row, names, options):
        parsed = _from_tokens(row, tokens, options)
    elif not (parsed := _from_text(row, layout, options)):
        return None
    id_name = options.id_column or ("id" if _is_ours(row) else find(names, ID_NAMES, "id-column"))
    if id_name and (found := cell(row, id_name)) is not ABSENT and found is not None:
        parsed.id = found if type(found) in (str, int) else str(found)
    parsed.columns = _kept(row, layout)
    return parsed


def _kept(row: Row, layout: _Layout) -> dict[str, Any]:
    return {name: None if (x := cell(row, name)) is ABSENT else x for name in layout.kept}


def _from_text(row: Row, layout: _Layout, options: ReadOptions) -> Parsed | None:
    text = cell(row, layout.text)
    if text is ABSENT and not options.text_column:
        synonyms = (x for x in row if plain(x) in TEXT_NAMES and x not in layout.not_text)
        text = next((row[name] for name in synonyms), None)
    if text is None or text is ABSENT or text == "":
        options.notes["rows have an empty text"] += 1
        text = ""
    if not isinstance(text, str):
        raise BadRecord(f"{layout.text!r} holds a value of type {type(text).__name__}, not text")
    if options.labels == "ignore":
        return Parsed(text)
    is_ours = _is_ours(row) and "opinions" not in layout.kept
    parsed = flawless_record(text, row) if is_ours else None
    if not parsed and (marks := marks_of(row)) is not None:
        parsed = from_marks(text, marks, row, options)
    if parsed:
        parsed.clauses = clauses_of(text, row)
        return parsed
    if options.labels == "optional":
        return Parsed(text)
    if not layout.may_be_unlabeled:
        raise NoLabels(f"no labels: expected 'aspects', or tokens and tags, in {listed(row)}")
    options.notes["rows were never labelled, and were left out"] += 1
    return None


def _tokens_column(row: Row, names: tuple[str, ...], options: ReadOptions) -> str | None:
    """Beside a text column, tokens matter only as the carriers of tags."""
    if not (tokens := find(names, _TOKEN_NAMES)) or not isinstance(row[tokens], list):
        return None
    if not options.text_column and not any(plain(name) in TEXT_NAMES for name in names):
        return tokens
    has_tags = find(names, _TAG_NAMES) is not None
    return tokens if has_tags and options.labels != "ignore" and "aspects" not in names else None


def _from_tokens(row: Row, tokens_name: str, options: ReadOptions) -> Parsed:
    tokens, tags_name = row[tokens_name], find(tuple(row), _TAG_NAMES)
    if not all(isinstance(token, str) for token in tokens):
        raise BadRecord(f"{tokens_name!r} is not a list of strings")
    if options.labels == "ignore" or (not tags_name and options.labels == "optional"):
        return Parsed(" ".join(tokens))
    tags = row[tags_name] if tags_name else None
    if not isinstance(tags, list) or not all(isinstance(tag, str) for tag in tags):
        raise BadRecord("expected 'tags', a list of names such as O and B-ASP (or a ClassLabel)")
    return from_tagged_words(tokens, tags)


def _from_memd(row: Row, options: ReadOptions) -> Parsed:
    try:
        words = row["raw_words"].split()
        quads = [
            (
                _word_range(words, quad["aspect"]),
                _word_range(words, quad["opinion"]),
                quad.get("category"),
                quad["sentiment"],
            )
            for quad in row["quadruples"]
            if options.labels != "ignore"
        ]
        return from_word_ranges(words, quads, options)
    except (AttributeError, LookupError, TypeError):
        raise BadRecord("expected raw_words, and quadruples with spans and a sentiment") from None


def _word_range(words: list[str], span: Row) -> tuple[int, int]:
    first, stop = span["from"], span["to"]
    if first == -1 or words[first:stop] == span["term"]:
        return first, stop
    raise BadRecord(f"words {first} to {stop} are {words[first:stop]}, not {span['term']}")
