"""Which of a table's columns hold each review's date and its rating."""

import re
from collections import defaultdict
from collections.abc import Iterable, Mapping
from typing import Any

from dilbert_hf.data.formats.columns import key_of, leaves
from dilbert_hf.report.cells import Cells, cell_text
from dilbert_hf.report.dates import has_date_name, looks_like_dates
from dilbert_hf.report.ratings import read_ratings
from dilbert_hf.text.headings import heading_words

# Each list of names has the likeliest first.
_DATES = [
    r"^(date|time|date ?time|time ?stamp|at)$",
    r"^(?!.*(updat|edit|modif)).*(review|creat|post|publish|submit)",
    r"^(?!.*(updat|edit|modif|respon))",
    r"",
]
_OF_ANOTHER_EVENT = re.compile(
    r"repl|(owner|dev\w*|business|company|manage\w+) (respon|answ)|respon\w+ from|scrap|crawl"
    r"|retriev|fetch|export|extract|download|import|ingest|collected|birth|\bdob\b|join|since"
    r"|regist|releas|(account|user|author|profile) (creat|last)|last played"
)
_RATINGS = [
    r"^(im |(reviews?|reviewer|overall|total|star|user|customer) ?)*"
    r"(ratings?|stars?|score|overall|rate)"
    r"( overall| value| out of \d+| \d+ (to )?\d+)?$",
    r"^(nota|note|bewertung|sterne|puntuacion|calificacion|valoracion|estrellas|voto|ocena|puan)$",
    r"\b(nps|csat|net promoter|satisf\w+|how likely|you rate|scale of|voted up|thumbs?( up)?$)",
    r"recommend|^liked$",
    r"rating|\bstars?$",
]
_OF_ANOTHER_THING = re.compile(
    r"\b(count|number|^num|average|avg|mean|helpful\w*|sentiment|weighted|spam|predict\w*|model)\b"
    r"|^(product|app|business|place|seller|author|content|age) "
)


def columns_of(rows: Iterable[Any]) -> list[Cells]:
    values: dict[str, list[str]] = defaultdict(list)
    for row in rows:
        for name, _, value in leaves(row) if isinstance(row, Mapping) else ():
            values[name].append("" if isinstance(value, list) else cell_text(value))
    return [Cells(*column) for column in values.items()]


def date_columns(columns: Iterable[Cells]) -> list[str]:
    """Likeliest first. Digits need a name: an id may look like a time."""

    def is_dated(column: Cells) -> bool:
        if "respon" in column.name.lower() and not all(column.values):  # of replies to some
            return False
        is_digits = all(value.isdigit() for value in filter(None, column.values))
        return (has_date_name(column.name) or not is_digits) and looks_like_dates(column)

    columns = [c for c in columns if not _OF_ANOTHER_EVENT.search(heading_words(c.name))]
    return _ranked([column.name for column in columns if is_dated(column)], _DATES)


def rating_columns(columns: Iterable[Cells]) -> list[str]:
    """Likeliest first."""

    named = {c.name: c for c in columns if not _OF_ANOTHER_THING.search(heading_words(c.name))}
    own, averages = list[str](), list[str]()
    for name in _ranked(list(named), _RATINGS):
        ratings = read_ratings(named[name]).dropna()
        is_computed = (ratings.round(2) != ratings).any() or ratings.median() > 100
        is_average = ratings.max() <= 5 and (ratings % 0.5 > 0).mean() > 0.5  # a product's 4.3
        if len(ratings) > sum(map(bool, named[name].values)) / 2 and not is_computed:
            (averages if is_average else own).append(name)
    return own + [name for name in averages if len(set(named[name].values)) > 1]


def _ranked(names: list[str], patterns: list[str]) -> list[str]:
    words = {
        name: heading_words(name if re.search(r"\?|\. ", name) else key_of(name)) for name in names
    }
    return list(dict.fromkeys(x for usual in patterns for x in names if re.search(usual, words[x])))
