"""Label formats that we know but do not read. Taken for plain reviews, they would mislead."""

import re
from collections.abc import Sequence
from typing import Any

from dilbert_hf.data.formats.columns import leaves, plain

_BY_LINES = {
    "the three-line $T$ format": r".*\$T\$.*\n.+\n\s*(-?\d|(?i:pos|neg|neu|con)\w*)\s*$",
    "PyABSA's inline format": r".*(\[B-ASP\].*\[E-ASP\]|\[ASP\].*\[ASP\]|\$LABEL\$)",
    "brat's standoff format": r"T\d+\t\S+ \d+ \d+[\d; ]*\t",
    "WebAnno TSV": r"#FORMAT=WebAnno",
    "Hu and Liu's format": r"[^#\n]*\[[+-]\d\][^#\n]*##(?!#)",
    "CoNLL-U": r"1\t[^\t\n]+\t[^\t\n]+\t[A-Z_]+(\t[^\t\n]+){2}\t(\d+|_)(\t[^\t\n]+){3}$",
}
_BY_COLUMNS = {
    "SetFit's ABSA format": ["span ordinal", "span label"],
    "a SemEval table with a row for each aspect": [
        "aspectterm polarity",
        "aspectterm from to",
        "aspect from to",
        "term from to",
    ],
    "InstructABSA's format": ["aspectterms"],
    "TOWE's format": ["targettags opinionwordstags"],
    "the JSON form of ASTE triplets": ["sentence triples", "sentence triplets", "text triplet"],
    "DimABSA's format": ["text quadruplet", "text aspectva"],
    "a JSON form of ACOS": ["text quadruples", "text quads", "sentence quads"],
    "BARTABSA's format": ["rawwords words aspects"],
    "SemEval 2022's structured sentiment": ["sentid text opinions"],
}


def refusal(name: str) -> str:
    return f"this is {name}, which is not read; write it as JSON Lines with 'text' and 'aspects'"


def unread_lines(lines: Sequence[str]) -> str | None:
    top = "\n".join(line[:2000] for line in lines)
    found = (name for name, pattern in _BY_LINES.items() if re.search(f"(?m)^{pattern}", top))
    return next(found, None)


def unread_columns(rows: Sequence[Any], kept: Sequence[str]) -> str | None:
    cells = [(plain(name), x) for row in rows for name, _, x in leaves(row) if name not in kept]
    if any("responses" in name and re.search("start['\"]: ?\\d", str(x)) for name, x in cells):
        return "Argilla's format"
    names = {name for name, _ in cells}
    found = (
        name for name, ways in _BY_COLUMNS.items() if any(names >= set(x.split()) for x in ways)
    )
    return next(found, None)
