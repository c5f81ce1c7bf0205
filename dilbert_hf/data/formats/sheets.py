"""CSV, TSV and xlsx: grids of cells, perhaps with titles above the header and gaps below it."""

import csv
import datetime
import logging
import re
import warnings
import zipfile
from collections import Counter, deque
from collections.abc import Iterable, Iterator
from functools import partial
from itertools import islice
from typing import Any

from dilbert_hf.data.errors import NoTextColumn, ReadError
from dilbert_hf.data.files import MAX_RECORD_LENGTH, InputFile, max_unpacked_size
from dilbert_hf.data.formats.common import ReadOptions, Records, failing
from dilbert_hf.data.formats.rows import is_usual_name, names_text, parse_row
from dilbert_hf.errors import DilbertError, missing_extra

logger = logging.getLogger(__name__)

# A row's number, and its cells or the reason why it has none.
_Row = tuple[int, list[str] | str]

_DELIMITERS = ",;\t|"
_ONE_COLUMN = "\0"  # in no text file, so commas in a lone column stay text
_HEADER_SEARCH_ROWS = 50


def has_header(file: InputFile) -> bool:
    """Whether a file of unknown kind starts, perhaps after a title, with several short names."""
    top = list(islice((line for _, line in file.lines() if line.strip()), 6))
    return any(
        len(names := line.split(delimiter)) > 1
        and any(map(is_usual_name, names))
        and all(len(name.split()) <= 3 and not re.search("[.!]$", name) for name in names)
        and all(delimiter in below for below in top[index + 1 : index + 2])
        for index, line in enumerate(top[:5])
        for delimiter in _DELIMITERS
    )


def read_delimited(file: InputFile, options: ReadOptions) -> Records:
    delimiter = _delimiter(file, options)
    unquoted = delimiter == "\t" and any(_misquoted(cells) for _, cells in _cells(file, "\t"))
    if unquoted:
        logger.warning("%s: its quote marks do not pair up, so they are read as text.", file.name)
    header_row = _header_row(_cells(file, delimiter, unquoted), options)
    return _records(file, _cells(file, delimiter, unquoted), header_row, "line", options)


def _misquoted(cells: list[str] | str) -> bool:
    """Many TSV files quote nothing. A review that opens with a quote then swallows later rows."""
    return isinstance(cells, str) or any("\t" in cell and "\n" in cell for cell in cells)


def read_xlsx(file: InputFile, options: ReadOptions) -> Records:
    try:
        import openpyxl
    except ImportError:
        raise missing_extra("xlsx", f"{file.name}: reading a workbook") from None
    try:
        unpacked = sum(member.file_size for member in zipfile.ZipFile(file.content).infolist())
        if unpacked > max_unpacked_size(file.size):
            raise DilbertError(f"{file.name}: unpacks to {unpacked >> 20} MB, past the limit")
        with warnings.catch_warnings(action="ignore"):  # about styles and the like
            book = openpyxl.load_workbook(file.content, read_only=True, data_only=True)
        sheet = _choose_sheet(file, book.worksheets, options)
        yield from _records(
            file, _values(sheet), _header_row(_values(sheet), options), "row", options
        )
    except DilbertError:
        raise
    except (zipfile.BadZipFile, KeyError, ValueError, SyntaxError, OSError) as error:
        raise DilbertError(f"{file.name}: not an xlsx workbook, or a damaged one") from error


def _records(
    file: InputFile, rows: Iterable[_Row], header_row: int | None, unit: str, options: ReadOptions
) -> Records:
    header: list[str] = []
    for number, cells in rows:
        place = f"{unit} {number}"
        if isinstance(cells, str):
            yield place, failing(cells)
        elif not _filled(cells):
            options.notes["blank rows were skipped"] += 1
        elif header_row and number < header_row:
            options.notes["rows above the header were skipped"] += 1
        elif not header:
            header = [cell.strip() for cell in cells]
            while not header[-1]:
                header.pop()
            if twice := [name for name, count in Counter(header).items() if name and count > 1]:
                raise DilbertError(f"{file.name}, {place}: two columns are named {twice[0]!r}")
            if not header_row:  # the error for an unknown text column, even if no row follows
                yield place, partial(parse_row, dict.fromkeys(header, ""), options)
        elif _filled(cells[len(header) :]) or (unit == "line" and len(cells) < len(header)):
            cause = f"{len(cells)} cells under a header of {len(header)}"
            yield place, failing(f"{cause}; text with a separator or line break needs quotes")
        else:
            cells = cells + [""] * (len(header) - len(cells))
            yield place, partial(parse_row, dict(zip(header, cells, strict=False)), options)


def _header_row(rows: Iterable[_Row], options: ReadOptions) -> int | None:
    """The first row that names the text column and is wider than all above it."""
    lone, widest, rows_below_lone = None, 0, 0
    for number, cells in islice(rows, _HEADER_SEARCH_ROWS):
        width = 0 if isinstance(cells, str) else _filled(cells)
        if width and any(names_text(cell, options) for cell in cells):
            if width > max(widest, 1):
                return number
            lone = lone or (number if widest <= 1 else None)  # a title, if a header soon follows
        widest = max(widest, width)
        rows_below_lone += bool(lone and width and number > lone)
        if rows_below_lone > 1:
            break
    return lone


def _delimiter(file: InputFile, options: ReadOptions) -> str:
    widths, grids = {}, []
    for delimiter in _DELIMITERS:
        top = {n: row for n, row in islice(_cells(file, delimiter), _HEADER_SEARCH_ROWS) if row}
        number = _header_row(top.items(), options)
        cells = top[number] if number else next(iter(top.values()), [])
        widths[delimiter] = (number is not None, 0 if isinstance(cells, str) else len(cells))
        below = [len(row) for row in list(top.values())[1:] if isinstance(row, list)]
        grids.append(len(below) > 1 and min(below) == max(below) > 1)
    best = max(widths, key=widths.__getitem__)
    if widths[best][1] > 1:
        return best
    if any(grids) and not options.text_column:
        cause = "this may be a title above a table, or the name of its only column"
        raise NoTextColumn(cause, "line 1", file=file.name, option="text-column")
    return _ONE_COLUMN


def _cells(file: InputFile, delimiter: str, unquoted: bool = False) -> Iterator[_Row]:
    csv.field_size_limit(max(csv.field_size_limit(), MAX_RECORD_LENGTH))
    unread, taken = file.lines(), list[tuple[int, str]]()
    put_back = deque[tuple[int, str]]()

    def next_line() -> str | None:
        if line := (put_back.popleft() if put_back else next(unread, None)):
            taken.append(line)
        return line and f"{line[1]}\n"

    quoting: Any = csv.QUOTE_NONE if unquoted else csv.QUOTE_MINIMAL
    dialect = {"delimiter": delimiter, "quoting": quoting, "skipinitialspace": True}
    while True:
        try:
            for cells in csv.reader(iter(next_line, None), strict=True, **dialect):
                yield taken[0][0], cells
                taken.clear()
            return
        except csv.Error:  # the lines that the open quote swallowed are rows of their own
            yield taken[0][0], "a quote is left open or misplaced"
            put_back.extendleft(reversed(taken[1:]))
            taken.clear()


def _choose_sheet(file: InputFile, sheets: list[Any], options: ReadOptions) -> Any:
    if options.part:
        found = [sheet for sheet in sheets if sheet.title == options.part]
    else:
        found = [sheet for sheet in sheets if _header_row(_values(sheet), options)]
        found = found or [sheet for sheet in sheets if any(_filled(c) for _, c in _values(sheet))]
    if len(found) != 1 and (found or options.part or not sheets):
        titles = [sheet.title for sheet in sheets]
        raise ReadError(
            "no sheet is clearly the one", file=file.name, option="sheet", choices=titles
        )
    sheet = (found or sheets)[0]
    if len(sheets) > 1 and not options.part:
        logger.warning("%s: reading only the sheet %r (see --sheet).", file.name, sheet.title)
    return sheet


def _values(sheet: Any) -> Iterator[tuple[int, list[str]]]:
    sheet.reset_dimensions()  # some programs state too small a size, which would cut rows off
    for number, cells in enumerate(sheet.iter_rows(), start=1):
        yield number, [_as_shown(cell) for cell in cells]


def _as_shown(cell: Any) -> str:
    value = cell.value
    if isinstance(value, str):
        return value.replace("_x000D_\n", "\n").replace("\r\n", "\n")
    if isinstance(value, datetime.datetime) and value.time() == datetime.time():
        return value.date().isoformat()
    if type(value) is int and re.fullmatch("0+", cell.number_format):
        return str(value).zfill(len(cell.number_format))
    return "" if value is None else str(value)


def _filled(cells: Iterable[str]) -> int:
    return sum(bool(cell.strip()) for cell in cells)
