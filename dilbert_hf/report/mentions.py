"""Records as one table of what was mentioned, how, and why."""

from array import array
from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import count
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from dilbert_hf.data.records import OTHER, SENTIMENTS, Review
from dilbert_hf.report.cells import (
    Cells,
    Column,
    Records,
    cell_text,
    cells_of,
    extracted_reviews,
)
from dilbert_hf.report.columns import NO_VALUE, Columns, read_columns
from dilbert_hf.report.texts import Texts
from dilbert_hf.report.variants import merge_variants
from dilbert_hf.text.non_answers import is_non_answer
from dilbert_hf.text.terms import spelling
from dilbert_hf.text.words import encodable

UNNAMED = (OTHER, NO_VALUE)  # what fits no category, and what was given none
SPANS = ["start", "end", "opinion_start", "opinion_end"]

_NAMES = ["spelling", "wording", "reason", "category", "sentiment"]
_NUMBERS = ["is_mention", *SPANS]
_Name = str | None
_Row = tuple[_Name, _Name, _Name, _Name, _Name, bool, int, int, int, int]


@dataclass(frozen=True)
class MentionTable:
    """`table` has a row for each opinion, and for each term that has none, in the reviews' order.

    Its columns are `review` (a number), `term`, `spelling`, `wording` (of the opinion),
    `reason`, `category`, `sentiment`, `SPANS` and `is_mention`. The last is false for a term's
    further opinions, so that "a hard, narrow seat" is one mention. Where no clause of the records
    has a reason, the wordings stand in for reasons.
    """

    table: pd.DataFrame
    review_count: int
    columns: Columns
    non_answers: int = 0  # the reviews that are only "Nothing", "No comment" or the like

    def reviews_by_category(self, sentiment: str | None = None) -> dict[str, NDArray[np.int32]]:
        """The numbers of the reviews that mention each category, or do so with this sentiment."""
        rows = self.table[["review", "category"]]
        rows = rows[self.table["sentiment"] == sentiment] if sentiment else rows
        groups = rows.groupby("category", observed=True)["review"]
        found = {category: reviews.unique() for category, reviews in groups}
        return dict(sorted(found.items(), key=lambda item: -len(item[1])))


def gather_mentions(
    records: Records,
    *,
    by: Column | None = None,
    date: Column | None = None,
    rating: Column | None = None,
    date_order: str | None = None,
    texts: Texts | None = None,
) -> MentionTable:
    """Reads the records once. Their text goes to `texts`, if there is to be a page."""
    given = {"group": by, "date": date, "rating": rating}
    kept: dict[str, list[str]] = {name: [] for name in given.values() if isinstance(name, str)}
    codes: dict[str | None, int] = defaultdict(count().__next__)  # millions of rows share few names
    numbers, total, non_answers = array("i"), 0, 0
    for review in extracted_reviews(records, kept):
        non_answers += (says_nothing := is_non_answer(review.text))
        for row in () if says_nothing else _rows(review):
            numbers.extend((total, *map(codes.__getitem__, row[:5]), *row[5:]))
        for name, values in kept.items():
            values.append(cell_text(review.columns[name]))
        if texts is not None:
            texts.add(review)
        total += 1

    def cells(role: str) -> Cells | None:
        if isinstance(column := given[role], str):
            return Cells(column, kept[column])
        return None if column is None else cells_of(column, role, total)

    columns = read_columns(cells("group"), cells("date"), cells("rating"), date_order)
    table = _table(numbers, list(codes))
    return MentionTable(table, total, columns.with_best_highest(table), non_answers)


def _rows(review: Review) -> Iterator[_Row]:
    for aspect, own, reason in review.mentions():
        if aspect is None:
            (said,) = own
            yield None, said.text, reason, said.category, said.sentiment, True, 0, 0, *said.span
            continue
        is_counted = False
        category = aspect.category or next((o.category for o in own if o.category), None)
        overall = aspect.sentiment or next((o.sentiment for o in own if o.sentiment), None)
        for opinion in own:
            sentiment = opinion.sentiment or overall
            counts = not is_counted and sentiment == overall
            is_counted |= counts
            yield (
                aspect.merged_into or aspect.term,
                opinion.text,
                reason if sentiment == overall else None,
                opinion.category or category,
                sentiment,
                counts,
                *aspect.span,
                *opinion.span,
            )
        if not is_counted:
            term = aspect.merged_into or aspect.term
            yield term, None, reason, category, overall, True, aspect.start, aspect.end, 0, 0


def _table(numbers: "array[int]", names: list[str | None]) -> pd.DataFrame:
    header = ["review", *_NAMES, *_NUMBERS]
    columns = dict(zip(header, np.asarray(numbers).reshape(-1, len(header)).T, strict=True))

    def named(column: str, tidy: Callable[[Any], str | None]) -> pd.Categorical:
        return _renamed(columns[column], lambda code: tidy(names[code]))

    def lowered(name: str | None) -> str | None:
        return name and encodable(spelling(name))

    table = pd.DataFrame(
        columns
        | {
            "spelling": named("spelling", lowered),
            "wording": named("wording", lowered),
            "reason": named("reason", lambda name: name and encodable(name)),
            "category": named("category", lambda name: encodable(name or NO_VALUE)),
            "sentiment": named("sentiment", lambda name: name if name in SENTIMENTS else NO_VALUE),
            "is_mention": columns["is_mention"].astype(bool),
        }
    )
    if table["reason"].isna().all():
        table["reason"] = table["wording"]
    spellings = table["spelling"].cat
    uses = table["spelling"][table["is_mention"]].dropna().cat.codes.value_counts(sort=False)
    merged = merge_variants(dict(zip(spellings.categories[uses.index], uses, strict=True)))
    terms = [*map(merged.get, spellings.categories), None]  # the code -1 stands for no term
    return table.assign(term=_renamed(spellings.codes.to_numpy(), terms.__getitem__))


def _renamed(codes: NDArray[Any], name_of: Callable[[int], str | None]) -> pd.Categorical:
    """Each code is looked up once. Several may get the same name."""
    places, distinct = pd.factorize(codes)
    return pd.Categorical(pd.array(list(map(name_of, distinct.tolist())), "str")).take(places)
