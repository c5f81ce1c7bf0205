"""How many reviews talk about each category and term, and how they feel."""

from typing import Any

import pandas as pd

from dilbert_hf.data.records import SENTIMENTS
from dilbert_hf.report.cells import Column, Records
from dilbert_hf.report.mentions import MentionTable, gather_mentions

_COUNTS = ("reviews", "mentions", *SENTIMENTS, "negative_reviews")


def summarize(
    records: Records, by: Column | None = None, *, date_order: str | None = None
) -> pd.DataFrame:
    """The figures of `dilbert report`, as the table that it writes to CSV.

    Args:
        records: A file of extracted aspects, a list or DataFrame of records, or one record.
        by: A column of the records, or a value for each record. Each value gets rows of its own,
            after those of all reviews, whose `group` is missing. Dates are grouped by month.
        date_order: `"dmy"`, `"mdy"` or `"ymd"`, where the dates themselves do not settle it.
    """
    return summary_table(gather_mentions(records, by=by, date_order=date_order))


def summary_table(mentions: MentionTable) -> pd.DataFrame:
    table, groups = mentions.table, mentions.columns.groups
    terms = _describe_terms(table[table["is_mention"]])
    parts = []
    for keys in ([],) if groups is None else ([], ["group"]):
        total = mentions.review_count
        if keys and groups is not None:
            table = table.assign(group=groups.array.take(table["review"]))
        categories = _count(table, [*keys, "category"]).assign(level="category")
        by_term = _count(table, [*keys, "term"]).assign(level="term").join(terms, on="term")
        part = pd.concat([categories, by_term]).sort_values(keys, kind="stable")
        if keys and groups is not None:
            total = groups.value_counts()[part["group"]].to_numpy()
        parts.append(part.assign(share=part["reviews"] / total))
    names = ["group"] * (groups is not None) + ["level", "category", "term"]
    summary = pd.concat(parts, ignore_index=True)[[*names, "share", *_COUNTS, "spellings"]]
    kinds = dict.fromkeys([*names, "spellings"], object) | {"share": float}
    return summary.astype(kinds).infer_objects().round({"share": 4})


def commonest_first(table: pd.DataFrame, key: str, column: str) -> Any:
    """The values of `column` grouped by `key`, each group in order of use."""
    uses = table.groupby([key, column], observed=True).size()
    pairs = uses.sort_values(ascending=False, kind="stable").index.to_frame(index=False)
    return pairs.astype(object).groupby(key)[column]


def _count(table: pd.DataFrame, keys: list[str]) -> pd.DataFrame:
    """A row for each value of the keys, most reviews first. Sentiments count mentions."""
    is_new = ~table.duplicated([*keys, "review"])
    is_complaint = table["sentiment"] == "negative"
    complains_anew = ~table[[*keys, "review"]].assign(complains=is_complaint).duplicated()
    flags = table[keys].assign(
        reviews=is_new,
        mentions=table["is_mention"],
        **{name: table["is_mention"] & (table["sentiment"] == name) for name in SENTIMENTS},
        negative_reviews=is_complaint & complains_anew,
    )
    counts = flags.groupby(keys, as_index=False, observed=True).sum()
    return counts.sort_values(["reviews", "mentions"], ascending=False, kind="stable")


def _describe_terms(table: pd.DataFrame) -> pd.DataFrame:
    """By term: the category that most of its mentions have, and its spellings, commonest first."""
    category = commonest_first(table, "term", "category").first()
    spellings = commonest_first(table, "term", "spelling").agg("; ".join)
    return pd.DataFrame({"category": category, "spellings": spellings})
