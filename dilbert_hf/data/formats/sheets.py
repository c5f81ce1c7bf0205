"""CSV, TSV and xlsx: grids of cells, perhaps with titles above the header and gaps below it."""

import csv
import datetime
import re
import warnings
import zipfile
from collections import Counter
from collections.abc import Iterable, Iterator
from functools import partial
from itertools import islice
from typing import Any

from dilbert_hf.data.files import MAX_RECORD_LENGTH, InputFile, max_unpacked_size
from dilbert_hf.data.formats.common import ReadOptions, Records, failing
from dilbert_hf.data.formats.rows import names_text, parse_row
from dilbert_hf.errors import DilbertError, missing_extra

# A row's number, and its cells or the reason why it has none.
_Row = tuple[int, list[str] | str]

_DELIMITERS = ",;\t|"
_ONE_COLUMN = "\0"  # in no text file, so commas in a lone column stay text
_HEADER_SEARCH_ROWS = 50


def has_header(file: InputFile, options: ReadOptions) -> bool:
    """Whether a file of unknown kind starts with a header of several short names."""
    first = next((line for _, line in file.lines() if line.strip()), "")
    return any(
        len(names := first.split(delimiter)) > 1
        and any(names_text(name, options) for name in names)
        and all(len(name.split()) <= 3 and not re.search("[.!]$", name) for name in names)
        for delimiter in _DELIMITERS
    )


def read_delimited(file: InputFile, options: ReadOptions) -> Records:
    delimiter = _delimiter(file, options)
    # Many tab-separated files quote nothing, so that a review may simply begin with a quote mark.
    unquoted = delimiter == "\t" and any(isinstance(row, str) for _, row in _cells(file, "\t"))
    header_row = _header_row(_cells(file, delimiter, unquoted), options)
    return _records(file, _cells(file, delimiter, unquoted), header_row, "line", options)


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
    lone, widest = None, 0
    for number, cells in islice(rows, _HEADER_SEARCH_ROWS):
        width = 0 if isinstance(cells, str) else _filled(cells)
        if width and any(names_text(cell, options) for cell in cells):
            if width > max(widest, 1):
                return number
            lone = lone or (number if widest <= 1 else None)  # a title, if a wider header follows
        widest = max(widest, width)
    return lone


def _delimiter(file: InputFile, options: ReadOptions) -> str:
    widths = {}
    for delimiter in _DELIMITERS:
        top = dict(islice(_cells(file, delimiter), _HEADER_SEARCH_ROWS))
        number = _header_row(top.items(), options)
        cells = top[number] if number else next(filter(None, top.values()), [])
        widths[delimiter] = (number is not None, 0 if isinstance(cells, str) else len(cells))
    best = max(widths, key=widths.__getitem__)
    return best if widths[best][1] > 1 else _ONE_COLUMN


def _cells(file: InputFile, delimiter: str, unquoted: bool = False) -> Iterator[_Row]:
    csv.field_size_limit(max(csv.field_size_limit(), MAX_RECORD_LENGTH))
    lines = (f"{line}\n" for _, line in file.lines())
    quoting: Any = csv.QUOTE_NONE if unquoted else csv.QUOTE_MINIMAL
    reader = csv.reader(
        lines, delimiter=delimiter, quoting=quoting, strict=True, skipinitialspace=True
    )
    while True:
        number = reader.line_num + 1
        try:
            yield number, next(reader)
        except StopIteration:
            return
        except csv.Error:
            yield number, f"a quote is left open or misplaced, from here to line {reader.line_num}"


def _choose_sheet(file: InputFile, sheets: list[Any], options: ReadOptions) -> Any:
    if options.part:
        found = [sheet for sheet in sheets if sheet.title == options.part]
    else:
        found = [sheet for sheet in sheets if _header_row(_values(sheet), options)]
        found = found or [sheet for sheet in sheets if any(_filled(c) for _, c in _values(sheet))]
    if len(found) != 1 and (found or options.part or not sheets):
        titles = ", ".join(repr(sheet.title) for sheet in sheets)
        raise DilbertError(f"{file.name}: which sheet? Give --sheet, one of {titles}")
    return (found or sheets)[0]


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
