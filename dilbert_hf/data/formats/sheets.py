"""CSV, TSV and xlsx: grids of cells, perhaps with titles above the header and gaps below it."""

import csv
import datetime
import logging
import re
import warnings
from collections import Counter, deque
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import islice
from typing import Any
from zipfile import BadZipFile

from dilbert_hf.data.errors import BadRecord, NoTextColumn, ReadError
from dilbert_hf.data.files import MAX_RECORD_LENGTH, TOO_LONG, InputFile
from dilbert_hf.data.formats.columns import ID_NAMES, TEXT_NAMES, is_code, plain
from dilbert_hf.data.formats.common import ReadOptions, Table
from dilbert_hf.data.formats.headers import (
    Grid,
    filled,
    find_header,
    is_row_of_totals,
    is_row_of_units,
    row_naming_text,
    top_of,
)

logger = logging.getLogger(__name__)

_DELIMITERS = ",;\t|"
_ONE_COLUMN = "\0"  # in no text file, so commas in a lone column stay text
_ESCAPED_CONTROL = re.compile("_x(00[01][0-9A-Fa-f])_")
_DAMAGED = "not an xlsx workbook, or a damaged one"
_FAULTS = BadZipFile, KeyError, ValueError, SyntaxError, OSError


def has_header(lines: Sequence[str]) -> bool:
    """Whether a file of unknown kind starts, perhaps after a title, with several short names."""

    def heads(names: list[str], below: list[list[str]]) -> bool:
        if any(len(name.split()) > 3 or name.endswith((".", "!")) for name in names):
            return False
        if any(plain(name) in TEXT_NAMES | ID_NAMES for name in names):
            return all(len(row) > 1 for row in below[:1])
        # Or names above a first or last column of numbers.
        is_grid = len(below) > 1 and all(len(row) >= len(names) for row in below)
        is_numbered = any(all(row[end].strip().isdigit() for row in below) for end in (0, -1))
        return is_grid and is_numbered and not any(map(is_code, names))

    grids = ([line.split(delimiter) for line in lines[:8]] for delimiter in _DELIMITERS)
    return any(
        len(names) > 1 and heads(names, grid[index + 1 :])
        for grid in grids
        for index, names in enumerate(grid[:5])
    )


def read_delimited(file: InputFile, options: ReadOptions) -> Table:
    delimiter = _delimiter(file, options)
    unquoted = delimiter == "\t" and _quotes_are_text(file, options)
    if unquoted:
        logger.warning("%s: its quote marks do not pair up, so they are read as text.", file.name)
    return _table(file, partial(_cells, file, delimiter, unquoted), "line", options)


def read_xlsx(file: InputFile, options: ReadOptions) -> Table:
    import openpyxl

    with file.blaming(_DAMAGED, *_FAULTS), warnings.catch_warnings(action="ignore"):  # about styles
        book = openpyxl.load_workbook(file.content, read_only=True, data_only=True)
    sheet = _choose_sheet(file, book.worksheets, options)
    return _table(file, partial(_values, file, sheet), "row", options)


def _table(
    file: InputFile, open_grid: Callable[[], Grid], unit: str, options: ReadOptions
) -> Table:
    top = top_of(open_grid())
    if not row_naming_text(top, options.text_columns):  # perhaps since the header is the bad row
        for number, cells in islice(open_grid(), 1):
            if isinstance(cells, BadRecord):
                raise file.error(number, cells.cause)
    if not top:
        return Table(lambda: iter(()))
    first, last, names = find_header(top, options.text_columns)
    if twice := [name for name, count in Counter(names).items() if name and count > 1]:
        raise ReadError(f"two columns are named {twice[0]!r}", f"{unit} {first}", file=file.name)

    def rows() -> Iterator[tuple[str, Any]]:
        width = len(names)
        for number, cells in open_grid():
            place = f"{unit} {number}"
            if isinstance(cells, BadRecord):
                yield place, cells
            elif not (label := next(filter(None, map(str.strip, cells)), "")):
                options.notes["blank rows were skipped"] += 1
            elif number < first:
                options.notes["rows above the header were skipped"] += 1
            elif number <= last or (width > 1 and cells == top[first]):
                options.notes["further header rows were skipped"] += number != first
            elif number == last + 1 and is_row_of_units(cells):
                options.notes["rows of units were skipped"] += 1
            elif is_row_of_totals(label, cells):
                options.notes["rows of totals were skipped"] += 1
            elif len(cells) == width:
                yield place, dict(zip(names, cells, strict=True))
            elif filled(cells[width:]) or (unit == "line" and len(cells) < width):
                cause = f"{len(cells)} cells under a header of {width}"
                yield place, BadRecord(f"{cause}; text with a separator or line break needs quotes")
            else:
                yield place, dict(zip(names, cells + [""] * width, strict=False))

    below = next((top[number] for number in top if first < number <= last), [])
    questions = {
        name: x for name, x in zip(names, below, strict=False) if "?" in x and " " not in name
    }
    return Table(rows, names, f"{unit} {first}", last > first, questions)


def _delimiter(file: InputFile, options: ReadOptions) -> str:
    """The one that gives the best header. Sniffers are misled by titles and by commas in prose."""
    scores, grids = {}, []
    for delimiter in _DELIMITERS:
        top = top_of(_cells(file, delimiter))
        widths = [len(cells) for cells in top.values()]
        if number := row_naming_text(top, options.text_columns):
            scores[delimiter] = (True, 0, len(top[number]))
        else:
            width = next((width for width in widths if width > 1), 1)
            scores[delimiter] = (False, widths.count(width) * (width > 1), width)
        grids.append(len(widths) > 2 and min(widths[1:]) == max(widths[1:]) > 1)
    best = max(scores, key=scores.__getitem__)
    if scores[best][-1] > 1:
        return best
    if any(grids) and not options.text_columns:
        cause = "this may be a title above a table, or the name of its only column"
        raise NoTextColumn(cause, "line 1", file=file.name, option="text-column")
    return _ONE_COLUMN


def _quotes_are_text(file: InputFile, options: ReadOptions) -> bool:
    """Many TSV files quote nothing. A review that opens with a quote then swallows later rows."""
    top = top_of(_cells(file, "\t", unquoted=True))
    width = len(top[find_header(top, options.text_columns)[0]])
    for _, cells in _cells(file, "\t"):
        if isinstance(cells, BadRecord):
            return True
        if any("\t" in cell and "\n" in cell for cell in cells):
            first, *others = (line.split("\t") for line in "\t".join(cells).split("\n") if line)
            alike = [x for x in others if len(x) == width and is_code(x[0]) == is_code(first[0])]
            if len(first) == width and 2 * len(alike) >= len(others):
                return True
    return False


def _cells(file: InputFile, delimiter: str, unquoted: bool = False) -> Grid:
    csv.field_size_limit(max(csv.field_size_limit(), MAX_RECORD_LENGTH))
    unread, taken = file.lines(ends=""), list[tuple[int, str]]()
    put_back = deque[tuple[int, str]]()

    def lines() -> Iterator[str]:
        while line := (put_back.popleft() if put_back else next(unread, None)):
            taken.append(line)
            yield line[1]

    quoting: Any = csv.QUOTE_NONE if unquoted else csv.QUOTE_MINIMAL
    dialect = {"delimiter": delimiter, "quoting": quoting, "skipinitialspace": True}
    while True:
        try:
            for cells in csv.reader(lines(), strict=True, **dialect):
                yield taken[0][0], cells
                taken.clear()
            return
        except csv.Error:
            cause = "a quote is left open or misplaced"
            if sum(len(line) for _, line in taken) > MAX_RECORD_LENGTH:
                cause = f"a quoted cell is {TOO_LONG}, or never closed"
                widths = {line.count(delimiter) for _, line in taken[:3]}
                if len(widths) > 1 or widths == {0}:  # its lines cannot be taken for rows
                    raise file.error(taken[0][0], cause) from None
            yield taken[0][0], BadRecord(cause)
            put_back.extendleft(reversed(taken[1:]))  # what the quote swallowed is rows again
            taken.clear()


def _choose_sheet(file: InputFile, sheets: list[Any], options: ReadOptions) -> Any:
    if options.part:
        found = [sheet for sheet in sheets if sheet.title == options.part]
    else:
        tops = {sheet: top for sheet in sheets if (top := top_of(_values(file, sheet)))}
        found = [x for x in tops if row_naming_text(tops[x], options.text_columns)] or list(tops)
    if len(found) != 1 and (found or options.part or not sheets):
        cause, titles = "no sheet is clearly the one", [sheet.title for sheet in sheets]
        raise ReadError(cause, file=file.name, option="sheet", choices=titles)
    sheet = (found or sheets)[0]
    if len(sheets) > 1 and not options.part:
        logger.warning("%s: reading only the sheet %r.", file.name, sheet.title)
    return sheet


def _values(file: InputFile, sheet: Any) -> Grid:
    sheet.reset_dimensions()  # some programs state too small a size, which would cut rows off
    with file.blaming(_DAMAGED, *_FAULTS):
        for number, cells in enumerate(sheet.iter_rows(), start=1):
            yield number, [_as_shown(cell) for cell in cells]


def _as_shown(cell: Any) -> str:
    value = cell.value
    if isinstance(value, str):
        return _ESCAPED_CONTROL.sub(lambda code: chr(int(code[1], 16)), value).replace("\r\n", "\n")
    if isinstance(value, datetime.datetime) and value.time() == datetime.time():
        return value.date().isoformat()
    if type(value) is int and re.fullmatch("0+", cell.number_format):
        return str(value).zfill(len(cell.number_format))
    return "" if value is None else str(value)
