"""How many reviews talk about each category and term, and how they feel."""

from collections.abc import Iterator
from typing import IO, Any

import pandas as pd

from dilbert_hf.data.errors import NoLabels, NoSuchColumn, NoTextColumn
from dilbert_hf.data.formats.common import ReadOptions
from dilbert_hf.data.reading import read
from dilbert_hf.data.records import SENTIMENTS, Review
from dilbert_hf.errors import DilbertError
from dilbert_hf.report.mentions import Mentions, gather_mentions
from dilbert_hf.report.sources import Column, Records, name_of, readable, with_values

COUNTS = ("reviews", "mentions", *SENTIMENTS, "negative_reviews")


def summarize(records: Records, by: Column | None = None) -> pd.DataFrame:
    """The figures of `dilbert report`, as the table that it writes to CSV.

    Args:
        records: A file of extracted aspects, a list or DataFrame of records, or one record.
        by: A column of the records, or a value for each record. Each value gets rows of its own,
            after those of all reviews, whose `group` is missing. Dates are grouped by month.
    """
    return summary_table(mentions_of(records, by))


def mentions_of(records: Records, by: Column | None, quotes: IO[bytes] | None = None) -> Mentions:
    reviews = extracted_reviews(readable(records), by if isinstance(by, str) else None)
    return gather_mentions(with_values(reviews, by), name_of(by), quotes)


def extracted_reviews(records: Any, by: str | None) -> Iterator[Review]:
    try:
        yield from read(records, ReadOptions(keep_columns=[by] if by else (), labels="require"))
    except NoSuchColumn as error:
        raise DilbertError(f"{error}; extract keeps one with --keep-columns") from None
    except (NoLabels, NoTextColumn) as error:  # their advice names flags that report lacks
        raise DilbertError(f"{error.problem}; give the JSON Lines that extract wrote") from None


def summary_table(mentions: Mentions) -> pd.DataFrame:
    table, total = mentions.table, sum(mentions.reviews.values())
    terms = describe_terms(table)
    parts = []
    for groups in ([], ["group"]) if mentions.by else ([],):
        categories = count(table, [*groups, "category"]).assign(level="category")
        by_term = count(table, [*groups, "term"]).assign(level="term").join(terms, on="term")
        part = pd.concat([categories, by_term])
        part["share"] = part["reviews"] / (part["group"].map(mentions.reviews) if groups else total)
        parts.append(part.sort_values(groups, kind="stable"))
    columns = ["group"] * bool(mentions.by) + ["level", "category", "term", "share", *COUNTS]
    summary = pd.concat(parts, ignore_index=True)[[*columns, "spellings"]]
    return summary.astype({"share": float}).round({"share": 4})


def count(table: pd.DataFrame, keys: list[str]) -> pd.DataFrame:
    """A row for each value of the keys, most reviews first. Sentiments count mentions."""
    flags = {sentiment: table["sentiment"] == sentiment for sentiment in SENTIMENTS}
    counts = (
        table.assign(**flags, complainer=table["review"].where(flags["negative"]))
        .groupby(keys, as_index=False)
        .agg(
            reviews=("review", "nunique"),
            mentions=("review", "size"),
            **{sentiment: (sentiment, "sum") for sentiment in SENTIMENTS},
            negative_reviews=("complainer", "nunique"),
        )
    )
    return counts.sort_values(["reviews", "mentions"], ascending=False, kind="stable")


def describe_terms(table: pd.DataFrame) -> pd.DataFrame:
    """By term: the category that most of its mentions have, and its spellings, commonest first."""

    def commonest_first(column: str) -> Any:
        return table[["term", column]].value_counts().reset_index().groupby("term")[column]

    spellings = commonest_first("spelling").agg("; ".join)
    return pd.DataFrame({"category": commonest_first("category").first(), "spellings": spellings})
