"""Finding a column by its name, and choosing the one that holds the reviews."""

import logging
import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from functools import lru_cache
from typing import Any

from dilbert_hf.data.errors import BadColumns, NoTextColumn, listed

logger = logging.getLogger(__name__)

Row = Mapping[str, Any]

TEXT_NAMES = frozenset(
    {"text", "review", "reviews", "reviewtext", "reviewbody", "reviewcontent", "body", "content"}
    | {"comment", "comments", "sentence", "feedback"}
)
ID_NAMES = frozenset({"id", "reviewid"})
ABSENT: Any = object()

_MAX_DEPTH = 6
_NO_ANSWERS = frozenset({"", "-", "no", "none", "n/a", "na", "nan", "null"})
# Numbers, dates, ratings, flags, polarities, answers on a scale, addresses, ids and JSON.
_CODE = re.compile(
    r"(?=.*\d)([\W\d]|\b(jan|feb|ma[ry]|apr|ju[nl]|aug|sep|oct|nov|dec)[a-z]{0,6}"
    r"|stars?|out of|st|nd|rd|th|[ap]m|utc|gmt)++"
    r"|true|false|yes|y|n|pos(itive)?|neg(ative)?|neu(tral)?"
    r"|((very|not|somewhat|extremely|strongly) )?(dis|un)?(satisfied|agree|likely)"
    r"|(?=.*(\d|@|://))[!-~]+|[\[{][\[{\"'].*|\[\]",
    re.IGNORECASE | re.DOTALL,
)
# Unlike a name, a phrase has a word in lower case, five words, or a script without spaces.
_PHRASE = re.compile(r"\S\s+[^\W\dA-Z_]|(\s+\S+){4}|[\u0e00-\u0e7f\u3040-\u9fff]{5}|\w\w[.!?]$")


@lru_cache(maxsize=4096)
def plain(name: str) -> str:
    return re.sub(r"[\W_]", "", name).casefold() or name


def names_text(name: str, wanted: str | None) -> bool:
    """Whether a header cell could name the text column."""
    return len(name) < 1000 and (
        plain(name) == plain(wanted) if wanted else plain(name) in TEXT_NAMES
    )


@lru_cache(maxsize=1024)
def find(names: tuple[str, ...], usual: frozenset[str], option: str | None = None) -> str | None:
    """The one name that is among the usual ones, in any case and spacing."""
    found = [name for name in names if plain(name) in usual]
    if len(found) > 1:
        raise BadColumns(f"{listed(found)} could each be meant", option=option, choices=found)
    return found[0] if found else None


def cell(row: Any, name: str) -> Any:
    """The value under a name or a dotted path such as `attributes.body`, or ABSENT."""
    if isinstance(row, list):
        row = {str(index): item for index, item in enumerate(row)}
    if not isinstance(row, dict):
        return ABSENT
    if name in row:
        return row[name]
    for dot in re.finditer(r"\.", name):
        if (value := cell(row.get(name[: dot.start()]), name[dot.end() :])) is not ABSENT:
            return value
    found = find(tuple(row), frozenset({plain(name)}))
    return ABSENT if found is None else row[found]


def leaves(row: Row, prefix: str = "", depth: int = 0) -> Iterator[tuple[str, int, Any]]:
    """Each value with its dotted path and its depth."""
    for name, value in row.items():
        if isinstance(value, dict) and depth < _MAX_DEPTH:
            yield from leaves(value, f"{prefix}{name}.", depth + 1)
        else:
            yield f"{prefix}{name}", depth, value


def is_code(value: Any) -> bool:
    return not isinstance(value, str) or bool(_CODE.fullmatch(value.strip()[:200]))


def choose_text(rows: Sequence[Row], source: str, may_lack_header: bool) -> list[str]:
    """The column of reviews; or several, if no row has more than one of them.

    A usual name wins if its values are words. Otherwise it is the only column of prose.
    """
    values: dict[str, list[Any]] = defaultdict(list)
    depths = {}
    for path, depth, value in (leaf for row in rows for leaf in leaves(row)):
        depths[path] = depth
        if value is not None and str(value).strip().lower() not in _NO_ANSWERS:
            values[path].append(value)
    prose = [path for path in depths if _is_prose(values[path])]
    shallowest = min((depths[path] for path in prose), default=_MAX_DEPTH)
    usual = [
        path
        for path, depth in depths.items()
        if plain(path.rpartition(".")[2] if depth else path) in TEXT_NAMES and depth <= shallowest
    ]
    named = [path for path in usual if values[path] and not _are_codes(values[path])]
    named = [path for path in named if depths[path] == min(map(depths.__getitem__, named))]
    if not (named or prose):  # nothing speaks against a column that is empty so far
        named = [x for x in usual if not values[x] or (x == "text" and len(values[x]) == 1)]
    # Bare words such as "Good" and "Poor" may be reviews, or ratings beside the reviews.
    is_sure = any(x in prose or plain(x).endswith(("text", "body", "sentence")) for x in named)
    found = named if is_sure else [*named, *prose]
    if len(usual) > 1 and not {*prose, "text"} & {*found}:
        found = usual
    are_synonyms = found == named and all(sum(x in row for x in found) < 2 for row in rows)
    if len(found) > 1 and not (are_synonyms and not any(map(depths.get, found))):
        cause = "several columns could be the text"
        raise NoTextColumn(cause, option="text-column", choices=found)
    if not found:
        raise NoTextColumn("no column is clearly prose", option="text-column", choices=depths)
    if not named and may_lack_header and not _is_header(values, found[0]):
        cause = "the first row may be a header or a review"
        raise NoTextColumn(cause, option="text-column", choices=depths)
    others = [path for path in prose if path not in found]
    also = f" There is also prose in {listed(others)}." if others else ""
    level = logging.INFO if named else logging.WARNING
    logger.log(level, "%s: reading the text from %s.%s", source, listed(found), also)
    return found


def _are_codes(values: Sequence[Any]) -> bool:
    return sum(map(is_code, values)) > 0.8 * len(values)


def _is_prose(values: Sequence[Any]) -> bool:
    """Phrases that vary, unlike the answers to a multiple-choice question."""
    phrases = [x for x in values if not is_code(x) and _PHRASE.search(x.strip()[:200])]
    distinct = len(set(phrases))
    return len(phrases) > len(values) / 5 and (distinct > 0.75 * len(phrases) or distinct > 30)


def _is_header(values: Mapping[str, Sequence[Any]], text_name: str) -> bool:
    """Whether the names show themselves to be names, as a word above numbers does."""
    return not text_name.endswith((".", "!")) and any(
        plain(name) in TEXT_NAMES | ID_NAMES
        or re.fullmatch(r"[^\W\d]+_[^\W\d]+", text_name)
        or (name.lower() not in _NO_ANSWERS and not is_code(name) and _are_codes(below))
        for name, below in values.items()
    )
