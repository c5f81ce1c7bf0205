"""The audit's spreadsheet: a row for each mention, and one for what its sentence may still hold."""

import json
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

from pydantic import BaseModel, ConfigDict

from dilbert_hf.checking.sampling import drawn, excerpt, passage_spans, seeded_by
from dilbert_hf.data.records import SENTIMENTS, Mention, Review
from dilbert_hf.errors import DilbertError
from dilbert_hf.stored import VERSIONS
from dilbert_hf.text import Span
from dilbert_hf.text.words import encodable
from dilbert_hf.writing import replacing, write_csv

ROW, KEY = "row", "audit key"
MENTION_MARK, SENTIMENT_MARK, CATEGORY_MARK = MARKS = (
    "mention right?",
    "sentiment right?",
    "category right?",
)
OPINION = "opinion:"  # before the words of an opinion that names no term
NEW = "new:"  # before a category that the tagger lacks

_NOTHING_ELSE = "(nothing else)"
_CONTEXT = 300  # characters on either side
_WIDTHS = {ROW: 5, "sentence": 60, "mention": 22, MENTION_MARK: 18, "sentiment": 11}
_WIDTHS |= {SENTIMENT_MARK: 16, "category": 16, CATEGORY_MARK: 16, "review id": 9}
_WIDTHS |= {"context": 120, KEY: 9}
ADVICE = {
    MENTION_MARK: f"y, n, or the words that it should be. Beside {_NOTHING_ELSE}: y, or the "
    f"words that were missed, with ; between mentions. Put '{OPINION}' before a judgement that "
    "names no term.",
    SENTIMENT_MARK: "y, n, positive, negative or neutral. Beside missed words: their sentiment.",
    CATEGORY_MARK: f"y, n, or the right category. Put '{NEW}' before one that does not exist yet.",
}


class Stored(BaseModel):
    model_config = ConfigDict(frozen=True, strict=True)


class Population(Stored):
    """What the sample was drawn from."""

    reviews: int
    sentences: int
    mentions: int


class ShownMention(Stored):
    words: str
    start: int
    is_opinion: bool = False
    sentiment: str | None = None
    category: str | None = None

    @property
    def span(self) -> Span:
        return self.start, self.start + len(self.words)


class Key(Stored):
    """All that a row is about. Spreadsheets rewrite the cells that show it, as dates or numbers."""

    format_version: int = VERSIONS["audit"]
    row: int
    sentence: int
    text: str
    mention_count: int
    mention: ShownMention | None  # None in the row for what was missed
    categories: tuple[str, ...]
    population: Population

    def to_cell(self) -> str:
        """In ASCII, which every encoding keeps. A workbook would take `_x000D_` for an escape."""
        return json.dumps(self.model_dump(), separators=(",", ":")).replace("_x", r"\u005fx")


def sheet_rows(reviews: Iterable[Review], count: int, seed: int) -> list[list[Any]]:
    """The header, and the rows of `count` random sentences."""
    reviews, chance = seeded_by(reviews, seed)
    totals, names = dict.fromkeys(Population.model_fields, 0), set[str | None]()

    def sentences() -> Iterator[tuple[Review, Span]]:
        for review in reviews:
            spans = passage_spans(review)
            marks = [mention.marked for mention in review.mentions()]
            for name, more in zip(totals, (1, len(spans), len(marks)), strict=True):
                totals[name] += more
            names.update(mark.category for mark in marks)
            yield from ((review, span) for span in spans)

    sample = drawn(sentences(), count, chance)
    population = Population(**totals)
    categories = tuple(sorted(map(encodable, filter(None, names))))
    rows: list[list[Any]] = [list(_WIDTHS)]
    for number, (review, (start, end)) in enumerate(sample, start=1):
        sentence = excerpt(review, start, end)
        mentions = sorted(map(_as_shown, sentence.mentions()), key=lambda mention: mention.span)
        context = review.text[max(start - _CONTEXT, 0) : end + _CONTEXT]
        for mention in [*mentions, None]:
            key = Key(
                row=len(rows) + 1,
                sentence=number,
                text=encodable(sentence.text),
                mention_count=len(mentions),
                mention=mention,
                categories=categories,
                population=population,
            )
            cells = [*_shown(key), str(review.id), context]
            rows.append([key.row, *map(_on_one_line, cells), key.to_cell()])
    return rows


def check_sheet_path(path: Path) -> None:
    if path.suffix.lower() not in (".xlsx", ".csv", ".tsv"):
        raise DilbertError(f"{path}: name the sheet .xlsx, .csv or .tsv")
    if path.exists():
        raise DilbertError(f"{path}: already exists and may hold marks; name another file")


def write_sheet(rows: Sequence[Sequence[Any]], path: Path) -> None:
    with replacing(path) as draft:
        if (suffix := path.suffix.lower()) == ".xlsx":
            _write_workbook(rows, draft)
        else:
            write_csv(draft, rows, "\t" if suffix == ".tsv" else ",")


def _as_shown(mention: Mention) -> ShownMention:
    mark = mention.marked
    return ShownMention(
        words=encodable(mention.words),
        start=mark.start,
        is_opinion=mention.term is None,
        sentiment=mark.sentiment,
        category=mark.category and encodable(mark.category),
    )


def _shown(key: Key) -> list[str]:
    if not (mention := key.mention):
        return [key.text, _NOTHING_ELSE, "", "", "", "", ""]
    start, end = mention.span
    sentence = f"{key.text[:start]}[{mention.words}]{key.text[end:]}"
    words = f"{OPINION} {mention.words}" if mention.is_opinion else mention.words
    category = mention.category or "(none)" * bool(key.categories)
    return [sentence, words, "", mention.sentiment or "", "", category, ""]


def _on_one_line(text: str) -> str:
    """Also without control characters, which a workbook cannot hold."""
    return " ".join("".join(c if c.isprintable() else " " for c in text).split())


def _write_workbook(rows: Sequence[Sequence[Any]], path: Path) -> None:
    from openpyxl import Workbook
    from openpyxl.styles import Alignment, Border, Font, PatternFill, Side
    from openpyxl.worksheet.datavalidation import DataValidation

    book = Workbook()
    sheet = book.worksheets[0]
    sheet.title, sheet.freeze_panes = "audit", "A2"
    for values in rows:
        sheet.append(list(values))
    for name, cells in zip(_WIDTHS, sheet.columns, strict=True):
        letter = cells[0].coordinate[:-1]
        sheet.column_dimensions[letter].width = _WIDTHS[name]
        sheet.column_dimensions[letter].hidden = name == KEY
        cells[0].font = Font(bold=True)
        for cell, values in zip(cells[1:], rows[1:], strict=True):
            cell.alignment = Alignment(vertical="top", wrap_text=name in ("sentence", "mention"))
            if name != ROW:  # a review that begins with = is no formula, and a typed 1/2 no date
                cell.data_type, cell.number_format = "s", "@"
            if name in MARKS:
                cell.fill = PatternFill("solid", fgColor="FFF6D5")
            if values[2] == _NOTHING_ELSE:
                cell.border = Border(bottom=Side("thin"))
        if name in MARKS:
            choices = ",".join(["y", "n", *SENTIMENTS * (name == SENTIMENT_MARK)])
            menu = DataValidation("list", f'"{choices}"', allow_blank=True, prompt=ADVICE[name])
            menu.showInputMessage, menu.showErrorMessage = True, False
            menu.add(f"{letter}2:{letter}{len(rows)}")
            sheet.add_data_validation(menu)
    book.save(path)
