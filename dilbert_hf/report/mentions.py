"""Records as one table of mentions, with their quotes kept on disk."""

import json
import re
from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import IO, Any

import pandas as pd

from dilbert_hf.data.records import SENTIMENTS, Aspect, Review
from dilbert_hf.report.variants import merge_variants
from dilbert_hf.text.words import encodable

NO_VALUE = "(none)"

_CONTEXT = 140  # characters on each side of a quoted term
_SENTENCE_END = re.compile(r"[.!?]\s|\n")
_DATE = re.compile(r"(\d{4})[-/](\d\d)[-/]\d\d([T ].*)?")


@dataclass(frozen=True)
class Mentions:
    # review (its number), spelling, term, category, sentiment, group, confidence, quote (an offset)
    table: pd.DataFrame
    reviews: Mapping[str, int]  # in each group, with or without a mention
    by: str | None


def gather_mentions(
    reviews: Iterable[Review], by: str | None = None, quotes: IO[bytes] | None = None
) -> Mentions:
    """Quotes are written to `quotes`, a line of JSON each: the id, and text around the term."""
    rows, groups, offset = [], [], 0
    names: dict[str, str] = {}  # a million mentions share a few thousand strings

    def shared(name: str) -> str:
        return names.get(name) or names.setdefault(name, encodable(name))

    for number, review in enumerate(reviews):
        groups.append(shared(_group_name(review.columns[by])) if by else "")
        for aspect in review.aspects:
            spelling = shared(" ".join(aspect.term.lower().split()))
            category = shared(aspect.category or NO_VALUE)
            sentiment = aspect.sentiment if aspect.sentiment in SENTIMENTS else NO_VALUE
            confidence = (aspect.score or 1) * (aspect.sentiment_score or 1)
            rows.append((number, spelling, category, shared(sentiment), confidence, offset))
            if quotes:
                offset += quotes.write(json.dumps(_quote(review, aspect)).encode() + b"\n")
    columns = ["review", "spelling", "category", "sentiment", "confidence", "quote"]
    table = pd.DataFrame(rows, columns=columns).astype({"review": int, "quote": int})
    groups = _by_month(groups)
    table["group"] = [groups[number] for number in table["review"]]
    table["term"] = table["spelling"].map(merge_variants(Counter(table["spelling"])))
    return Mentions(table, Counter(groups), by)


def _group_name(value: Any) -> str:
    return NO_VALUE if value is None or not str(value).strip() else str(value).strip()


def _by_month(groups: list[str]) -> list[str]:
    """A column of dates is compared by month."""
    dates = {group: _DATE.fullmatch(group) for group in {*groups} - {NO_VALUE}}
    months = {group: f"{date[1]}-{date[2]}" for group, date in dates.items() if date}
    return [months.get(group, group) for group in groups] if len(months) == len(dates) else groups


def _quote(review: Review, aspect: Aspect) -> list[str]:
    before = review.text[max(0, aspect.start - _CONTEXT) : aspect.start]
    after = review.text[aspect.end : aspect.end + _CONTEXT]
    *earlier, before = _SENTENCE_END.split(before)
    if not earlier and aspect.start > _CONTEXT:
        before = f"…{before}"
    if end := _SENTENCE_END.search(after):
        after = after[: end.end()].rstrip()
    elif aspect.end + _CONTEXT < len(review.text):
        after = f"{after}…"
    return [encodable(part) for part in (str(review.id), before.lstrip(), aspect.term, after)]
