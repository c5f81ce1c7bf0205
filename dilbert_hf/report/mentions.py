"""Records as one table of what was mentioned, how, and why."""

from array import array
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import count
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from dilbert_hf.data.records import OTHER, OVERALL, SENTIMENTS, Review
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
from dilbert_hf.text.stop_words import is_function_word
from dilbert_hf.text.terms import spelling
from dilbert_hf.text.words import encodable

UNNAMED = (OTHER, NO_VALUE)  # what fits no category, and what was given none
VAGUE = (OVERALL, *UNNAMED)  # nobody can mend these, so they lead no list
SPANS = ["start", "end", "opinion_start", "opinion_end", "clause_start", "clause_end"]

_NAMES = ["spelling", "wording", "reason", "category", "sentiment"]
_NUMBERS = ["is_mention", *SPANS]
_NOWHERE = 0, 0


@dataclass(frozen=True)
class MentionTable:
    """`table` has a row for each of `Review.statements`, in the reviews' order.

    Its columns are `review` (a number), `term`, `spelling`, `reason`, `category`, `sentiment`,
    `SPANS` and `is_mention`. A row of the records that has no text is no review here, so that
    ratings without words dilute no share.
    """

    table: pd.DataFrame
    review_count: int
    columns: Columns
    non_answers: int = 0  # the reviews that are only "Nothing", "No comment" or the like
    without_text: int = 0
    has_reasons: bool = False  # if not, the opinions' wordings stand in for them

    @cached_property
    def complaints(self) -> dict[str, NDArray[np.int32]]:
        """The reviews that complain of each category that has a name, the commonest first."""
        found = self.reviews_by_category("negative")
        return {name: reviews for name, reviews in found.items() if name not in VAGUE}

    def flags(self, reviews: NDArray[np.int32]) -> NDArray[np.bool_]:
        """For each review, whether it is one of these."""
        return np.bincount(reviews, minlength=self.review_count) > 0

    def reasons(self, category: str, among: NDArray[np.bool_] | None = None) -> dict[str, int]:
        """The commonest reasons for complaining of a category, in all reviews or among some."""
        rows = self._explained_complaints
        rows = rows[rows["category"] == category]
        return most_reviewed(rows if among is None else rows[among[rows["review"]]], "reason", 2)

    @cached_property
    def _explained_complaints(self) -> pd.DataFrame:
        rows = self.table[["review", "category", "reason"]]
        return rows[self.table["sentiment"] == "negative"].dropna()

    def without_words(self) -> "MentionTable":
        """Terms are the reviewers' own words, and a reason may be too."""
        nothing = pd.Categorical.from_codes(np.full(len(self.table), -1), pd.Index([], dtype="str"))
        table = self.table.assign(term=nothing, spelling=nothing, reason=nothing)
        return replace(self, table=table, has_reasons=False)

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
    numbers, total, non_answers, has_text, are_kept = array("i"), 0, 0, bytearray(), bytearray()
    for review in extracted_reviews(records, kept, are_kept):
        for name, values in kept.items():
            values.append(cell_text(review.columns[name]))
        has_text.append(bool(review.text.strip()))
        if not has_text[-1]:
            continue
        non_answers += is_non_answer(review.text)
        numbers.fromlist(_rows(review, total, codes))
        if texts is not None:
            texts.add(review)
        total += 1

    def cells(role: str) -> Cells | None:
        if isinstance(column := given[role], str):
            return Cells(column, kept[column])
        return None if column is None else cells_of(column, role, are_kept)

    columns = read_columns(cells("group"), cells("date"), cells("rating"), date_order)
    columns = _with_text(columns, np.array(has_text, bool))
    table, has_reasons = _table(numbers, list(codes))
    columns = columns.with_best_highest(table)
    return MentionTable(table, total, columns, non_answers, len(has_text) - total, has_reasons)


def most_reviewed(rows: pd.DataFrame, key: str, fewest: int = 1) -> dict[str, int]:
    """The three values that most reviews have. Ties go by name, as on the page."""
    counts = rows.drop_duplicates(["review", key])[key].value_counts()
    leading = counts[counts >= fewest].nlargest(3, keep="all").items()
    return dict(sorted(leading, key=lambda item: (-item[1], item[0]))[:3])


def _rows(review: Review, number: int, codes: dict[str | None, int]) -> list[int]:
    """One after another, with each name as its code."""
    rows: list[int] = []
    for (term, _), opinion, category, sentiment, clause, is_mention in review.statements():
        rows += (
            number,
            codes[term.merged_into or term.term if term else None],
            codes[opinion.text if opinion else None],
            codes[clause.reason if clause else None],
            codes[category],
            codes[sentiment],
            is_mention,
        )
        for span in (term, opinion, clause):
            rows += (span.start, span.end) if span else _NOWHERE
    return rows


def _with_text(columns: Columns, has_text: NDArray[np.bool_]) -> Columns:
    kept: dict[str, Any] = {}
    for name in ("groups", "dates", "ratings"):
        if (column := getattr(columns, name)) is not None:
            column = column[has_text].reset_index(drop=True)
            column = column.cat.remove_unused_categories() if name == "groups" else column
            kept[name] = column if column.count() else None
    return replace(columns, **kept)


def _table(numbers: "array[int]", names: list[str | None]) -> tuple[pd.DataFrame, bool]:
    """Also returns whether the records have reasons."""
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
            "reason": named("reason", lambda name: name and encodable(name)),
            "category": named("category", lambda name: encodable(name or NO_VALUE)),
            "sentiment": named("sentiment", lambda name: name if name in SENTIMENTS else NO_VALUE),
            "is_mention": columns["is_mention"].astype(bool),
        }
    )
    spellings = table["spelling"].cat
    uses = table["spelling"][table["is_mention"]].dropna().cat.codes.value_counts(sort=False)
    merged = merge_variants(dict(zip(spellings.categories[uses.index], uses, strict=True)))
    terms = [*map(merged.get, spellings.categories), None]  # the code -1 stands for no term
    table["term"] = _renamed(spellings.codes.to_numpy(), terms.__getitem__)
    wordings, has_reasons = table.pop("wording"), bool(table["reason"].count())
    if not has_reasons:
        pairs = wordings.to_numpy(np.int64) * len(terms) + spellings.codes.to_numpy() % len(terms)
        table["reason"] = _renamed(
            pairs, lambda x: _phrase(lowered(names[x // len(terms)]), terms[x % len(terms)])
        )
    return table, has_reasons


def _phrase(wording: str | None, term: str | None) -> str | None:
    """A word or two need their term: "no legroom", "poor signal". "No" alone says nothing."""
    words = (wording or "").split()
    if term and 0 < len(words) <= 2:
        return f"{wording} {term}"
    return None if all(map(is_function_word, words)) else wording


def _renamed(codes: NDArray[Any], name_of: Callable[[int], str | None]) -> pd.Categorical:
    """Each code is looked up once. Several may get the same name."""
    places, distinct = pd.factorize(codes)
    return pd.Categorical(pd.array(list(map(name_of, distinct.tolist())), "str")).take(places)
