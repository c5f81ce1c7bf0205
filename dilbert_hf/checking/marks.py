"""Reading a marked sheet. An empty cell was not checked, and counts neither way."""

import json
import logging
import os
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from pydantic import ValidationError

from dilbert_hf.checking import sheet
from dilbert_hf.checking.sheet import Key, Population, ShownMention
from dilbert_hf.data.errors import BadRecord, ReadError, listed
from dilbert_hf.data.formats.common import ReadOptions
from dilbert_hf.data.formats.labels import sentiment_of
from dilbert_hf.data.reading import read
from dilbert_hf.data.records import Aspect, Review
from dilbert_hf.errors import DilbertError
from dilbert_hf.stored import check_version

logger = logging.getLogger(__name__)

_VERDICTS = dict.fromkeys(["y", "yes", "1", "1.0", "true", "✓", "✔"], True)
_VERDICTS |= dict.fromkeys(["n", "no", "0", "0.0", "false", "✗", "✘"], False)
_STRAIGHT_QUOTES = str.maketrans("‘’“”", "''\"\"")  # spreadsheets curl them as one types
_SUFFIXES = (".xlsx", ".csv", ".tsv", ".txt")


@dataclass(frozen=True)
class Judgement:
    """Of one sentiment or category. `truth` is None where it is only known to be wrong."""

    is_right: bool
    truth: str | None


@dataclass(frozen=True)
class MarkedMention:
    mention: ShownMention
    is_right: bool
    sentiment: Judgement | None
    category: Judgement | None


@dataclass(frozen=True)
class MarkedSentence:
    number: int
    text: str
    marked: Sequence[MarkedMention]
    truth: (
        Sequence[ShownMention] | None
    )  # all that it holds; None unless each of its rows is marked

    def to_review(self) -> Review:
        """Its true terms. The sheet does not show the words that judge them, so has no opinions."""
        terms = sorted((m for m in self.truth or () if not m.is_opinion), key=lambda m: m.span)
        aspects = tuple(Aspect(m.words, *m.span, sentiment=m.sentiment) for m in terms)
        return Review(str(self.number), self.text, aspects)


@dataclass(frozen=True)
class MarkedSheet:
    population: Population
    sentences: Sequence[MarkedSentence]


@dataclass(frozen=True)
class _Row:
    key: Key
    mention: str
    sentiment: str
    category: str

    def error(self, column: str, cause: str) -> BadRecord:
        return BadRecord(cause, f"row {self.key.row}, {column!r}")


def is_sheet(path: str, options: ReadOptions) -> bool:
    if Path(path).suffix.lower() not in _SUFFIXES or not os.path.isfile(path):
        return False
    try:
        return next(_records(path, options, [sheet.KEY]), None) is not None
    except ReadError:  # whatever else it is, its own reader will say what is wrong with it
        return False


def read_marks(path: str, options: ReadOptions) -> MarkedSheet:
    try:
        rows = list(_rows(path, options))
        by_sentence = defaultdict(list)
        for row in sorted(rows, key=lambda row: row.key.row):
            by_sentence[row.key.sentence].append(row)
        sentences = list(map(_sentence, by_sentence.values()))
        if not any(s.marked or s.truth is not None for s in sentences):
            raise ReadError(f"has no marks yet in the column {sheet.MENTION_MARK!r}")
    except ReadError as error:
        error.file = error.file or path
        raise
    if partly := [
        by_sentence[s.number][0].key.row for s in sentences if s.marked and s.truth is None
    ]:
        logger.warning(
            "%s: %d sentences, the first from row %d, are marked only in part, and so say "
            "nothing of what was missed.",
            *(path, len(partly), partly[0]),
        )
    return MarkedSheet(rows[0].key.population, sentences)


def _records(path: str, options: ReadOptions, columns: Sequence[str]) -> Iterator[Review]:
    return read(
        path, replace(options, text_column=sheet.KEY, keep_columns=columns, labels="ignore")
    )


def _rows(path: str, options: ReadOptions) -> Iterator[_Row]:
    seen: dict[int, Key] = {}
    place = "at the top"
    for record in _records(path, options, [sheet.ROW, *sheet.MARKS]):
        number, *marks = (str(cell or "").strip() for cell in record.columns.values())
        if not record.text.strip():
            if any(marks):
                advice = "type what was missed in the last of its sentence's rows"
                raise BadRecord(f"a row has marks but no {sheet.KEY!r}; {advice}", place)
            continue
        key = _key(record.text, f"row {number}" if number else place)
        place = f"row {key.row}"
        if re.sub(r"\D", "", number.removesuffix(".0")) != str(key.row):
            cause = f"its {sheet.KEY!r} is beside row {number!r}; were only some columns sorted?"
            raise BadRecord(cause, place)
        if key.row in seen or key.population != next(iter(seen.values()), key).population:
            raise BadRecord("is there twice, or comes from another audit", place)
        seen[key.row], place = key, f"below {place}"
        yield _Row(key, *marks)


def _key(cell: str, place: str) -> Key:
    damaged = BadRecord(f"the {sheet.KEY!r} was changed; copy it from the unmarked sheet", place)
    try:
        check_version("audit", json.loads(cell)["format_version"])
        key = Key.model_validate_json(cell)
    except DilbertError as error:
        raise ReadError(str(error)) from None
    except (json.JSONDecodeError, ValidationError, KeyError, TypeError, RecursionError):
        raise damaged from None
    if key.mention and key.text[slice(*key.mention.span)] != key.mention.words:
        raise damaged
    return key


def _sentence(rows: Sequence[_Row]) -> MarkedSentence:
    marked, truth = [], dict[tuple[int, int], ShownMention]()
    for row in rows:
        if not row.mention:
            if row.sentiment or row.category:
                raise row.error(sheet.MENTION_MARK, "is empty, though the row has other marks")
        elif found := row.key.mention:
            verdict = _VERDICTS.get(row.mention.casefold())
            meant = [found] * verdict if verdict is not None else _typed(row, [])
            is_right = any((m.span, m.is_opinion) == (found.span, found.is_opinion) for m in meant)
            sentiment = _judged_sentiment(row, found) if len(meant) < 2 else None
            marked.append(MarkedMention(found, is_right, sentiment, _judged_category(row, found)))
            truth |= {mention.span: mention for mention in _with_sentiments(row, meant)}
        elif _VERDICTS.get(row.mention.casefold()) is False:
            raise row.error(sheet.MENTION_MARK, "type the missed words, or y if none were missed")
        elif row.mention.casefold() not in _VERDICTS:
            missed = _with_sentiments(row, _typed(row, list(truth.values())))
            truth |= {mention.span: mention for mention in missed}
    key = rows[0].key
    is_whole = sum(bool(row.mention) for row in rows) == key.mention_count + 1
    return MarkedSentence(key.sentence, key.text, marked, [*truth.values()] if is_whole else None)


def _typed(row: _Row, taken: Sequence[ShownMention]) -> list[ShownMention]:
    """Words that stand twice are those nearest the row's mention, or the first not yet taken."""
    text, found, mentions = row.key.text, row.key.mention, list[ShownMention]()
    for typed in filter(None, map(str.strip, re.split("[;\n]", row.mention))):
        is_opinion = typed.casefold().startswith(sheet.OPINION)
        letters = "".join(
            typed[len(sheet.OPINION) * is_opinion :].translate(_STRAIGHT_QUOTES).split()
        )
        pattern = r"(?<![^\W_])" + r"\s*".join(map(re.escape, letters)) + r"(?![^\W_])"
        places = [
            match.span()
            for match in re.finditer(pattern, text.translate(_STRAIGHT_QUOTES), re.IGNORECASE)
            if letters and all(match.span() != other.span for other in [*taken, *mentions])
        ]
        if not places:
            cause = "is not y or n, nor words of the sentence that are not yet listed"
            raise row.error(sheet.MENTION_MARK, f"{typed[:60]!r} {cause}; put ; between mentions")
        start, end = min(places, key=lambda span: abs(sum(span) - sum(found.span)) if found else 0)
        mentions.append(ShownMention(words=text[start:end], start=start, is_opinion=is_opinion))
    return mentions


def _with_sentiments(row: _Row, mentions: Sequence[ShownMention]) -> list[ShownMention]:
    """The cell has a sentiment for each of the mentions, or one for all."""
    marks = [mark.strip() for mark in re.split("[;,\n]", row.sentiment) if mark.strip()] or [""]
    if mentions and len(marks) not in (1, len(mentions)):
        raise row.error(
            sheet.SENTIMENT_MARK, f"has {len(marks)} marks for {len(mentions)} mentions"
        )
    judged = [_judged_sentiment(replace(row, sentiment=mark), row.key.mention) for mark in marks]
    return [
        mention.model_copy(update={"sentiment": judgement and judgement.truth})
        for mention, judgement in zip(mentions, judged * len(mentions), strict=False)
    ]


def _judged_sentiment(row: _Row, found: ShownMention | None) -> Judgement | None:
    given = found.sentiment if found else None
    if truth := sentiment_of(row.sentiment):
        return Judgement(truth == given, truth)
    if (verdict := _VERDICTS.get(row.sentiment.casefold())) is not None:
        return Judgement(verdict, given if verdict else None)
    if row.sentiment:
        cause = f"{row.sentiment[:60]!r} is not y, n, positive, negative or neutral"
        raise row.error(sheet.SENTIMENT_MARK, cause)
    return None


def _judged_category(row: _Row, found: ShownMention) -> Judgement | None:
    mark = " ".join(row.category.split())
    names = {name.casefold(): name for name in ("other", *row.key.categories)}
    if (verdict := _VERDICTS.get(mark.casefold())) is not None:
        return Judgement(verdict, found.category if verdict else None)
    if mark.casefold() in names:
        truth = names[mark.casefold()]
    elif mark.casefold().startswith(sheet.NEW):
        truth = mark[len(sheet.NEW) :].strip()
    elif mark:
        cause = f"{mark[:60]!r} is not y, n or one of {listed(names.values())}"
        raise row.error(sheet.CATEGORY_MARK, f"{cause}; put '{sheet.NEW}' before a new category")
    else:
        return None
    return Judgement(truth == (found.category or "other"), truth)
