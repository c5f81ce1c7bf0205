"""The rows of a grid that are no records: titles, a header that may be several deep, and totals."""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice, zip_longest

from dilbert_hf.data.errors import BadRecord
from dilbert_hf.data.formats.columns import names_text, plain

Grid = Iterator[tuple[int, list[str] | BadRecord]]  # each row's number and cells
Top = dict[int, list[str]]

_SEARCHED_ROWS = 50
_QUALTRICS = re.compile(r"""\s*\{\s*["']ImportId["']""")
_SURVEY_MONKEY = frozenset({"openendedresponse", "response", "otherpleasespecify"})
_UNIT = re.compile(r"[-–—%$€£]?|[(\[].{1,20}[)\]]")
_SUMMARY = re.compile(
    r"(?i)((grand |sub-? ?)?total(s|e| g[eé]n[eé]ral)?|sum(me)?|gesamt\w*|итого|合[计計]"
    r"|(?P<mean>average|avg|mean)):?"
)
_FIGURE = re.compile(r"\W*[\d.,\s]*\W*")
_FRACTION = re.compile(r"\d+[.,](?![05]0*$)\d+")


def top_of(grid: Grid) -> Top:
    """The first rows that hold something."""
    rows = ((n, cells) for n, cells in grid if isinstance(cells, list) and filled(cells))
    return dict(islice(rows, _SEARCHED_ROWS))


def filled(cells: Iterable[str]) -> int:
    return sum(bool(cell.strip()) for cell in cells)


def row_naming_text(top: Top, wanted: Sequence[str]) -> int | None:
    """The first row that names the text column and is wider than all above it."""
    lone, widest, rows_below_lone = None, 0, 0
    for number, cells in top.items():
        if any(names_text(cell, wanted) for cell in cells):
            if filled(cells) > max(widest, 1):
                return number
            lone = lone or (number if widest <= 1 else None)  # a title, if a header soon follows
        widest = max(widest, filled(cells))
        rows_below_lone += bool(lone and number > lone)
        if rows_below_lone > 1:
            break
    return lone


def find_header(top: Top, wanted: Sequence[str]) -> tuple[int, int, list[str]]:
    """The numbers of the header's first and last rows, and the columns' names."""
    below_titles = next((number for number in top if filled(top[number][1:])), min(top))
    named = row_naming_text(top, wanted) or below_titles
    for first in sorted({min(below_titles, named), named}):
        below = [number for number in top if number > first][:2]
        for last in reversed(below):
            if any(map(_QUALTRICS.match, top[last])):
                return first, last, _names(top[first], top[below[0]])
        if below and _is_second_header(top[first], top[below[0]]):
            return first, below[0], _names(top[first], top[below[0]])
    names = [cell.strip() for cell in top[named]]
    while not names[-1]:
        names.pop()
    return named, named, names


def is_row_of_units(cells: list[str]) -> bool:
    """Such as `(stars)`, with a dash or nothing where a column has no unit."""
    return len(cells) > 1 and all(_UNIT.fullmatch(cell.strip()) for cell in cells)


def is_row_of_totals(label: str, cells: list[str]) -> bool:
    """`label` is its first filled cell. "Average" beside whole or half stars is a review."""
    if not (summary := _SUMMARY.fullmatch(label)):
        return False
    figures = list(filter(None, map(str.strip, cells)))[1:]
    is_computed = any(map(_FRACTION.fullmatch, figures)) if summary["mean"] else bool(figures)
    return is_computed and all(len(x) < 30 and _FIGURE.fullmatch(x) for x in figures)


def _is_second_header(header: list[str], row: list[str]) -> bool:
    """SurveyMonkey gives each question's choices; Qualtrics says "Start Date" under StartDate."""
    row = [cell[:200] for cell in row]
    has_choices = any(b.strip() and not a.strip() for a, b in zip(header, row, strict=False))
    has_choices &= plain(header[0]).endswith("id")
    if not row[0].strip() and (has_choices or _SURVEY_MONKEY & set(map(plain, row))):
        return True
    again = [plain(a) for a, b in zip(header, row, strict=False) if a and plain(a) == plain(b)]
    is_legacy = header[0] == "V1" and plain(row[0]) == "responseid"
    return is_legacy or "responseid" in again or (len(again) > 1 and not again[0].isdigit())


def _names(questions: list[str], details: list[str]) -> list[str]:
    """A question that spans several columns is written only above the first."""
    names: list[str] = []
    question = ""
    for above, detail in zip_longest(map(str.strip, questions), details, fillvalue=""):
        question = above or question
        name = above or f"{question} {detail}".strip()
        names.append(f"{name} ({len(names) + 1})" if name in names else name)
    return names
