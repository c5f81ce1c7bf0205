"""Category names as people write them."""

import os
import re
from collections.abc import Iterable
from pathlib import Path

from dilbert_hf.data.files import open_input
from dilbert_hf.data.named import DATASETS
from dilbert_hf.errors import DilbertError
from dilbert_hf.text.words import word_spans

# A lone "data/cats" is a mistyped path far more often than a domain's only category.
_LOOKS_LIKE_A_FILE = re.compile(r"[^,;]*([/\\][^,;]*|\.[A-Za-z]{2,5})")
_HEADER = re.compile(r"\W*(categor(y|ies)|names?)\W*", re.IGNORECASE)
_SEPARATOR = re.compile(r"[,;\t]")


Categories = str | os.PathLike[str] | Iterable[str]


def read_categories(given: Categories) -> list[str]:
    """Names from a list, a file, one comma-separated string, or a named data set."""
    if not isinstance(given, str | os.PathLike):
        return clean_categories(given)
    file_or_list = os.fspath(given)
    if _exists(file_or_list) or _LOOKS_LIKE_A_FILE.fullmatch(file_or_list):
        with open_input(file_or_list) as file:
            lines = [line for _, line in file.lines() if not line.lstrip().startswith("#")]
        first, *others = _SEPARATOR.split(lines[0]) if lines else [""]
        if _HEADER.fullmatch(first):
            if others:
                raise file.error(1, "a table of several columns; keep only the names")
            del lines[0]
    elif file_or_list in DATASETS:
        lines = [DATASETS[file_or_list].categories]
    else:
        lines = [file_or_list]
    try:
        return clean_categories(name for line in lines for name in _SEPARATOR.split(line))
    except DilbertError as error:
        raise DilbertError(f"{file_or_list}: {error}") from None


def clean_categories(names: Iterable[str]) -> list[str]:
    """`FOOD#QUALITY` and `room_amenities` become words; blanks and repeats in any case go."""
    cleaned: dict[str, str] = {}
    for raw in names:
        name = " ".join(re.sub(r"[#_]", " ", raw).split()).strip("\"'[] ")
        if word_spans(name):
            cleaned.setdefault(name.lower(), name)
    if not cleaned:
        raise DilbertError("no category names")
    return list(cleaned.values())


def _exists(path: str) -> bool:
    try:
        return bool(path) and Path(path).exists() and not Path(path).is_dir()
    except OSError:  # a long list is too long for a file name
        return False
