"""Finding a column by its name."""

import re
from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import Any

from dilbert_hf.data.errors import BadColumns, listed
from dilbert_hf.data.formats.common import Row

TEXT_NAMES = frozenset(
    """text review reviews reviewtext reviewbody reviewcontent body content comment comments
    sentence feedback texto texte testo tekst comentario comentarios comentário comentários
    commentaire commentaires commento kommentar reseña opinión avis recensione yorum opinia
    отзыв текст 评论""".split()  # noqa: SIM905
)
ID_NAMES = frozenset({"id", "reviewid"})
ABSENT: Any = object()

_HEADINGS = TEXT_NAMES | {"pros", "cons"}
_MAX_DEPTH = 6
_WRAPPED = re.compile(r"\.(label|value|#text|\$t)$")  # as in feeds that were once XML
# Numbers, dates, ratings, flags, polarities, answers on a scale, addresses, ids and JSON.
_CODE = re.compile(
    r"(?=.*\d)([\W\d]|\b(jan|feb|ma[ry]|apr|ju[nl]|aug|sep|oct|nov|dec)[a-z]{0,6}"
    r"|stars?|out of|st|nd|rd|th|[ap]m|utc|gmt)++"
    r"|true|false|yes|y|n|pos(itive)?|neg(ative)?|neu(tral)?"
    r"|((very|not|somewhat|extremely|strongly) )?(dis|un)?(satisfied|agree|likely)"
    r"|(?=.*(\d|@|://))[!-~]+|[\[{][\[{\"'].*|\[\]",
    re.IGNORECASE | re.DOTALL,
)


@lru_cache(maxsize=4096)
def plain(name: str) -> str:
    return re.sub(r"[\W_]", "", name).casefold() or name


def key_of(path: str) -> str:
    """ "body" of `attributes.body`, and of `body.label`."""
    return _WRAPPED.sub("", path).rpartition(".")[2]


def names_text(name: str, wanted: Sequence[str]) -> bool:
    """Whether a header cell could name a text column."""
    return len(name) < 1000 and plain(name) in (map(plain, wanted) if wanted else _HEADINGS)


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
