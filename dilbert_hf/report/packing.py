"""Every mention and as much text as fits, compressed for the page, which does its own counting.

Only so can any mix of category, group, period and search have exact figures in one small file.
`web/data.js` unpacks what is packed here.
"""

import base64
import json
import zlib
from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from dilbert_hf.data.records import SENTIMENTS
from dilbert_hf.report.columns import Columns
from dilbert_hf.report.mentions import SPANS, MentionTable
from dilbert_hf.report.summary import commonest_first
from dilbert_hf.report.texts import Texts, shuffled
from dilbert_hf.text.markup import PARAGRAPH_BREAK, rendered

_MOST_NAMES = {"category": 500, "term": 5000, "reason": 5000}
_MOST_GROUPS = 1500
_LONGEST_NAME = 200
_VARIANTS_SHOWN = 8
_FIGURES_SHARE = 0.8  # of the room; text has the rest, and whatever the figures leave
_SAMPLE_SHARE = 0.75  # of the room for text, if not all fits; quotes for rare names have the rest
_MOST_CHARACTERS = 16_000_000  # that a browser is asked to search
_BATCH_CHARACTERS = 200_000
_QUOTES_FOR_RARE = 2
_OTHER_GROUPS = "(all others)"


def pack(mentions: MentionTable, texts: Texts | None, room: int) -> dict[str, Any]:
    """Takes about `room` bytes as JSON. Where even the mentions do not fit, reviews are drawn."""
    order = shuffled(mentions.review_count)
    while True:
        reviews = np.sort(order)
        table = mentions.table
        if len(reviews) < mentions.review_count:
            table = table[table["review"].isin(reviews)]
        figures, names = _figures(table, reviews, mentions.columns)
        size = len(json.dumps(figures))
        if size <= _FIGURES_SHARE * room:
            break
        order = order[: int(0.95 * len(order) * _FIGURES_SHARE * room / size)]

    room -= size
    sample = [] if texts is None else list(_batches(order, table, reviews, texts, room))
    extra: list[tuple[str, int]] = []
    if texts is not None and sum(count for _, count in sample) < len(order):
        while sum(len(batch) for batch, _ in sample) > _SAMPLE_SHARE * room:
            sample.pop()
        room -= sum(len(batch) for batch, _ in sample)
        wanted = _for_rare_names(table, names, order, sum(count for _, count in sample))
        extra = list(_batches(wanted, table, reviews, texts, room))
    return figures | {
        "sample": [batch for batch, _ in sample],
        "extra": [batch for batch, _ in extra],
        "counted": len(order),
        "searched": sum(count for _, count in sample),
    }


def _figures(
    table: pd.DataFrame, reviews: NDArray[Any], columns: Columns
) -> tuple[dict[str, Any], pd.DataFrame]:
    """Also returns each row's names as numbers, from 1; 0 is for none, or one that is too rare."""
    about: dict[str, Any] = {}
    names = pd.DataFrame(index=table.index)
    for level, most in _MOST_NAMES.items():
        uses = table[level].value_counts()
        held = uses[uses > 0].index[:most]
        names[level] = _numbered(table[level], held)
        about[level] = {"names": list(map(_short, held)), "total": int((uses > 0).sum())}
        if level == "term":
            rows = table.loc[names[level] > 0, [level, "spelling"]]
            lists = commonest_first(rows, level, "spelling").agg(list).to_dict()
            about[level]["variants"] = [
                [_short(each, 60) for each in lists[name][:_VARIANTS_SHOWN]] for name in held
            ]
    names["sentiment"] = _numbered(table["sentiment"], SENTIMENTS)

    # Few combinations of names occur, so a row is stored as the rank of its combination.
    kinds = names.groupby(list(names))
    uses = kinds.size()
    by_use = np.argsort(-uses.to_numpy(), kind="stable")
    numbers = {level: uses.index.get_level_values(level)[by_use] for level in names}
    numbers["kind"] = np.argsort(by_use)[kinds.ngroup()]
    numbers["rows"] = np.bincount(table["review"], minlength=reviews[-1] + 1)[reviews]
    if columns.groups is not None:
        sizes = columns.groups.value_counts(sort=False)
        held = sizes.index[sizes.index.isin(sizes.nlargest(_MOST_GROUPS).index)]
        numbers["group"] = _numbered(columns.groups, held)[reviews]
        about["group"] = {"names": list(map(_short, held)), "total": len(sizes)}
        if len(held) < len(sizes):
            about["group"]["names"].append(_OTHER_GROUPS)
            numbers["group"][numbers["group"] == 0] = len(held) + 1
    if columns.dates is not None:
        days = (columns.dates - pd.Timestamp(0)).dt.days
        numbers["day"] = days.fillna(0).to_numpy()[reviews]
    if columns.ratings is not None:
        places, about["ratings"] = pd.factorize(columns.ratings.round(2))
        numbers["rating"], about["ratings"] = places[reviews] + 1, list(about["ratings"])
    packed = {name: _packed_numbers(values) for name, values in numbers.items()}
    return {"about": _packed_json(about), "numbers": packed}, names


def _numbered(values: pd.Series, names: Iterable[str]) -> NDArray[np.int16]:
    return values.cat.set_categories(list(names)).cat.codes.to_numpy(np.int16) + 1


def _for_rare_names(
    table: pd.DataFrame, names: pd.DataFrame, order: NDArray[Any], sampled: int
) -> NDArray[Any]:
    """Reviews beyond the sample that give a quote to what has too few, commonest names first."""
    turn = np.zeros(order.max() + 1, np.int32)
    turn[order] = np.arange(len(order))
    rows = names.assign(turn=turn[table["review"]]).sort_values("turn", kind="stable")
    wanted = []
    for level in ("term", "reason"):
        place = rows.groupby(["category", level, "sentiment"]).cumcount()
        is_wanted = (place < _QUOTES_FOR_RARE) & (rows["turn"] >= sampled) & (rows[level] > 0)
        wanted.append(rows[is_wanted].assign(place=place[is_wanted], rank=rows[level][is_wanted]))
    ranked = pd.concat(wanted).sort_values(["place", "rank"], kind="stable")
    return order[ranked["turn"].unique()]


def _batches(
    wanted: NDArray[Any], table: pd.DataFrame, reviews: NDArray[Any], texts: Texts, room: int
) -> Iterator[tuple[str, int]]:
    """Packed lists of reviews with their lengths, in the order wanted, for as long as they fit."""
    owners, spans = table["review"].to_numpy(), table[SPANS].to_numpy()
    wanted = wanted.astype(owners.dtype)
    firsts, lasts = (np.searchsorted(owners, wanted, side).tolist() for side in ("left", "right"))
    batch: list[Any] = []
    characters = packed_characters = 0
    for turn, place in enumerate(np.searchsorted(reviews, wanted).tolist()):
        identifier, text = texts.get(wanted[turn])
        batch.append([place, identifier, *_as_shown(text, spans[firsts[turn] : lasts[turn]])])
        characters += len(text) + len(identifier)
        if characters - packed_characters >= _BATCH_CHARACTERS or turn + 1 == len(wanted):
            packed = _packed_json(batch)
            if (room := room - len(packed) - len('"", ')) < 0 or characters > _MOST_CHARACTERS:
                return
            yield packed, len(batch)
            batch, packed_characters = [], characters


def _as_shown(text: str, spans: NDArray[Any]) -> tuple[str, list[int]]:
    """The text without markup, and the spans in it, counted in UTF-16 as JavaScript counts."""
    shown = rendered(text)
    offsets = spans.ravel()
    if shown.origins is not None:
        offsets = np.searchsorted(shown.origins[:, 0], offsets)
    text = shown.text.replace(PARAGRAPH_BREAK, "\n")
    if not text.isascii():
        points = np.frombuffer(text.encode("utf-32-le", "replace"), np.uint32)
        offsets = offsets + np.searchsorted(np.flatnonzero(points > 0xFFFF), offsets)
    return text, offsets.tolist()


def _packed_numbers(values: Any) -> str:
    """The numbers' lowest bytes come first, then the next, since like bytes compress better."""
    return _packed(np.ascontiguousarray(values, "<u4").view(np.uint8).reshape(-1, 4).T.tobytes())


def _packed_json(value: Any) -> str:
    text = json.dumps(value, ensure_ascii=False, separators=(",", ":"))
    return _packed(text.encode(errors="replace"))


def _packed(content: bytes) -> str:
    return base64.b64encode(zlib.compress(content)).decode()


def _short(name: str, limit: int = _LONGEST_NAME) -> str:
    return name if len(name) <= limit else f"{name[: limit - 1]}…"
