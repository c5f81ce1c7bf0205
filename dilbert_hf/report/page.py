"""The report as one HTML file of bounded size, which loads nothing from elsewhere."""

import base64
import hashlib
import json
from dataclasses import replace
from importlib.resources import files
from typing import IO, Any

import pandas as pd
from jinja2 import Environment

from dilbert_hf.report.mentions import NO_VALUE, Mentions
from dilbert_hf.report.summary import COUNTS, count, describe_terms

_MAX_BYTES = 4_800_000
# These bound the figures to about half of that. Quotes fill the rest.
_MAX_TERMS, _MAX_COMPLAINTS, _MAX_CATEGORIES, _MAX_GROUPS = 800, 100, 100, 60
_MAX_NAME = 80
_QUOTES_PER_CELL = 40
_OTHERS = "(all others)"


def render_page(mentions: Mentions, quotes: IO[bytes], title: str) -> bytes:
    group_count = len(mentions.reviews)
    mentions = _with_few_groups(mentions)
    table, groups = mentions.table.assign(all=""), sorted(mentions.reviews) if mentions.by else []
    categories, terms = count(table, ["category"]), count(table, ["term"])
    complaints = terms.nlargest(_MAX_COMPLAINTS, "negative_reviews")
    shown = {
        "all": [""],
        "category": list(categories["category"][:_MAX_CATEGORIES]),
        "term": list(dict.fromkeys([*terms["term"][:_MAX_TERMS], *complaints["term"]])),
    }
    items = {level: _items(table, level, names, groups) for level, names in shown.items()}
    numbers = {level: _numbered(names) for level, names in (shown | {"group": groups}).items()}
    about = describe_terms(table[table["term"].isin(shown["term"])])
    for item, name in zip(items["term"], shown["term"], strict=True):
        item["category"] = numbers["category"].get(about["category"][name], -1)
        item["spellings"] = _short(about["spellings"][name], 3 * _MAX_NAME)
    data = {
        "by": mentions.by and _short(mentions.by),
        "reviews": sum(mentions.reviews.values()),
        "groups": [{"name": _short(name), "reviews": mentions.reviews[name]} for name in groups],
        "totals": {"category": len(categories), "term": len(terms), "group": group_count},
        "hasCategories": bool((table["category"] != NO_VALUE).any()),
        "items": items,
    }
    room = _MAX_BYTES - len(_fill(title, data))
    return _fill(title, data | {"quotes": _quotes(table, numbers, quotes, room)})


def _with_few_groups(mentions: Mentions) -> Mentions:
    if len(mentions.reviews) <= _MAX_GROUPS:
        return mentions
    largest = pd.Series(mentions.reviews).nlargest(_MAX_GROUPS - 1)
    reviews = {**largest.to_dict(), _OTHERS: sum(mentions.reviews.values()) - int(largest.sum())}
    groups = mentions.table["group"]
    table = mentions.table.assign(group=groups.where(groups.isin(largest.index), _OTHERS))
    return replace(mentions, table=table, reviews=reviews)


def _items(
    table: pd.DataFrame, level: str, names: list[str], groups: list[str]
) -> list[dict[str, Any]]:
    """Each name's counts under the number of each group, and under -1 for all reviews."""
    table, numbers = table[table[level].isin(names)], _numbered(groups)
    counts: dict[str, dict[int, list[int]]] = {name: {} for name in names}
    for name, *row in count(table, [level])[[level, *COUNTS]].to_numpy().tolist():
        counts[name][-1] = row
    if groups:
        for name, group, *row in count(table, [level, "group"]).to_numpy().tolist():
            counts[name][numbers[group]] = row
    return [{"name": _short(name), "counts": counts[name]} for name in names]


def _quotes(
    table: pd.DataFrame, numbers: dict[str, dict[str, int]], file: IO[bytes], room: int
) -> list[list[Any]]:
    """The surest quotes of each bar, a round at a time, so that every bar has some."""
    table = table.sort_values("confidence", ascending=False, kind="stable")
    table = table.drop_duplicates(["review", "term", "sentiment"])
    places = pd.DataFrame({key: table[key].map(numbers[key]) for key in numbers if key != "all"})
    places = places.fillna(-1).astype(int)
    table = table.assign(**places)

    def turn(*keys: str) -> pd.Series:
        return table.groupby([*keys, "sentiment"]).cumcount()

    turns = [turn("term"), turn("category", "group"), turn("term", "group") + 2]
    table["turn"] = pd.concat(turns, axis=1).min(axis=1)
    table = table[table["turn"] < _QUOTES_PER_CELL].sort_values(["turn", "term"], kind="stable")
    chosen = []
    for *place, offset in table[["term", "category", "group", "sentiment", "quote"]].to_numpy():
        file.seek(offset)
        identifier, before, term, after = json.loads(file.readline())
        quote = [*place, _short(identifier), before, _short(term, 3 * _MAX_NAME), after]
        if (room := room - len(_as_json(quote).encode()) - 1) < 0:
            break
        chosen.append(quote)
    return chosen


def _fill(title: str, data: dict[str, Any]) -> bytes:
    template, style, script = (
        files(__package__).joinpath(f"page.{kind}").read_text("utf-8")
        for kind in ("html", "css", "js")
    )
    digest = base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()
    page = Environment(autoescape=True).from_string(template)
    return page.render(
        title=_short(title), style=style, script=script, script_hash=digest, data=_as_json(data)
    ).encode(errors="replace")


def _as_json(value: Any) -> str:
    """Without a "<", nothing in it can end the script element that holds it."""
    return json.dumps(value, ensure_ascii=False, separators=(",", ":")).replace("<", "\\u003c")


def _numbered(names: list[str]) -> dict[str, int]:
    return {name: number for number, name in enumerate(names)}


def _short(name: str, limit: int = _MAX_NAME) -> str:
    return name if len(name) <= limit else f"{name[: limit - 1]}…"
