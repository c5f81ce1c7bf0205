"""Categories as people write them: plain names, or a YAML file that says more."""

import json
import os
import re
from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import yaml

from dilbert_hf.data.files import open_input
from dilbert_hf.data.named import DATASETS
from dilbert_hf.data.records import Review
from dilbert_hf.errors import DilbertError
from dilbert_hf.stored import VERSIONS, check_version
from dilbert_hf.text.terms import term_key
from dilbert_hf.text.words import word_spans
from dilbert_hf.writing import replacing

TAXONOMY_FILE = "categories.yaml"

_FILE_KEYS = ("version", "categories", "merge", "ignore")
_CATEGORY_KEYS = ("description", "examples", "terms")
_PREFACE = """\
# Rename, add and delete categories as you like. Each may have a `description`, `examples`, and
# `terms` that are pinned to it. At the left margin, `merge: {wifi: [wi-fi, internet]}` joins terms,
# and `ignore: [thing]` drops them.
"""
_MAX_YAML_BYTES = 1 << 20
# A lone "data/cats" is a mistyped path far more often than a domain's only category.
_LOOKS_LIKE_A_FILE = re.compile(r"[^,;]*([/\\][^,;]*|\.[A-Za-z]{2,5})")
_HEADER = re.compile(r"\W*(categor(y|ies)|names?)\W*", re.IGNORECASE)
_SEPARATOR = re.compile(r"[,;\t]")


@dataclass(frozen=True)
class Category:
    name: str
    description: str = ""
    examples: tuple[str, ...] = ()  # words or clauses, which draw like clauses to the category
    terms: tuple[str, ...] = ()  # these are pinned to it, and draw nothing


@dataclass(frozen=True)
class Taxonomy:
    """All that a categories file says."""

    categories: tuple[Category, ...]
    merge: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    ignore: tuple[str, ...] = ()

    @property
    def names(self) -> list[str]:
        return [category.name for category in self.categories]

    def pins(self) -> dict[str, str]:
        """By `term_key`. A pin beats a name, and a name an example that no other category has."""
        claims: dict[str, set[str]] = {}
        for category in self.categories:
            for example in category.examples:
                claims.setdefault(term_key(example), set()).add(category.name)
        pins = {key: min(names) for key, names in claims.items() if len(names) == 1}
        pins |= {term_key(name): name for name in self.names}
        return pins | {term_key(t): c.name for c in self.categories for t in c.terms}

    def merged(self, term: str) -> str | None:
        """The name that the term is counted under, if not its own."""
        return self._merged.get(term_key(term)) if self.merge else None

    def without_ignored(self, review: Review) -> Review:
        """The opinions of an ignored term go with it, and so does a clause that has no others."""
        if not (ignored := set(map(term_key, self.ignore))):
            return review

        def is_kept(words: str) -> bool:
            return ignored.isdisjoint(map(term_key, [words, self.merged(words) or words]))

        kept = [number for number, aspect in enumerate(review.aspects) if is_kept(aspect.term)]
        numbers: dict[int | None, int | None] = {old: new for new, old in enumerate(kept)}
        opinions = review.opinions and tuple(
            replace(opinion, aspect=numbers.get(opinion.aspect))
            for opinion in review.opinions
            if opinion.aspect in numbers or (opinion.aspect is None and is_kept(opinion.text))
        )
        left = replace(review, aspects=tuple(review.aspects[n] for n in kept), opinions=opinions)
        clauses = review.clauses and tuple(
            clause
            for clause in review.clauses
            if any(map(clause.holds, left.marks)) or not any(map(clause.holds, review.marks))
        )
        return replace(left, clauses=clauses)

    @cached_property
    def _merged(self) -> dict[str, str]:
        return {term_key(term): name for name, terms in self.merge.items() for term in terms}

    def to_dict(self) -> dict[str, Any]:
        """In the file's form."""
        details = {
            c.name: {key: value for key, value in vars(c).items() if value and key != "name"}
            for c in self.categories
        }
        return {"categories": details, "merge": dict(self.merge), "ignore": self.ignore}

    def to_yaml(self) -> str:
        content = json.loads(json.dumps({"version": VERSIONS["taxonomy"], **self.to_dict()}))
        entries = {key: value for key, value in content.items() if value}
        return _PREFACE + yaml.safe_dump(
            entries, sort_keys=False, default_flow_style=None, allow_unicode=True, width=1000
        ).replace(": {}\n", ":\n")

    @classmethod
    def from_dict(cls, content: Any) -> "Taxonomy":
        if not isinstance(content, Mapping) or "categories" not in content:
            if isinstance(content, Mapping) and {"version", "merge", "ignore"} & content.keys():
                raise DilbertError("there is no `categories:` entry")
            content = {"categories": content}
        _check_keys(content, _FILE_KEYS, "the file")
        if not (version := str(content.get("version", 1))).isdecimal():
            raise DilbertError(f"version: expected a whole number, not {version!r}")
        check_version("taxonomy", int(version))
        categories = tuple(_category(*entry) for entry in _entries(content["categories"]))
        merge = content.get("merge") or {}
        if not isinstance(merge, Mapping):
            raise DilbertError("merge: expected lines such as `wifi: [wi-fi, internet]`")
        merge = {name: _phrases(terms, f"merge, {name}") for name, terms in merge.items()}
        if not categories:
            raise DilbertError("no category names")
        if twice := _repeated(category.name.lower() for category in categories):
            raise DilbertError(f"the category {twice!r} is there twice")
        for verb, lists in (("pinned", [c.terms for c in categories]), ("merged", merge.values())):
            if twice := _repeated(key for terms in lists for key in set(map(term_key, terms))):
                raise DilbertError(f"{twice!r} is {verb} to two names")
        return cls(categories, merge, _phrases(content.get("ignore"), "ignore"))


Categories = str | os.PathLike[str] | Iterable[str] | Mapping[str, Any] | Taxonomy


def write_taxonomy(taxonomy: Taxonomy, path: Path) -> None:
    """A file that is not YAML gets the names alone."""
    content = taxonomy.to_yaml() if is_yaml(path) else "\n".join([*taxonomy.names, ""])
    with replacing(path) as draft:
        draft.write_text(content, encoding="utf-8")


def is_yaml(given: object) -> bool:
    is_path = isinstance(given, str | os.PathLike)
    return is_path and str(given).lower().endswith((".yaml", ".yml"))


def read_taxonomy(given: Categories) -> Taxonomy:
    """From a YAML file or a dictionary of the same form, or from plain names."""
    if isinstance(given, Taxonomy):
        return given
    if isinstance(given, Mapping):
        return Taxonomy.from_dict(given)
    if isinstance(given, str | os.PathLike) and is_yaml(given):
        return _read_yaml(os.fspath(given))
    return Taxonomy(tuple(map(Category, _read_names(given))))


def read_categories(given: Categories) -> list[str]:
    return read_taxonomy(given).names


class _Loader(yaml.BaseLoader):
    """Every value is text, even `no` and `4.10`, and a repeated key is not lost in silence."""

    def construct_mapping(self, node: Any, deep: bool = False) -> Any:
        keys = [key for key, _ in node.value if isinstance(key, yaml.ScalarNode)]
        if twice := _repeated(key.value for key in keys):
            mark = [key.start_mark for key in keys if key.value == twice][1]
            raise yaml.MarkedYAMLError(problem=f"{twice!r} is there twice", problem_mark=mark)
        return super().construct_mapping(node, deep)

    def construct_scalar(self, node: Any) -> Any:
        """YAML would join names on lines of their own, without dashes, into one name."""
        start, end = node.start_mark, node.end_mark
        if node.style or start.line == end.line:
            return super().construct_scalar(node)
        return ", ".join(map(str.strip, start.buffer[start.pointer : end.pointer].splitlines()))


def _read_yaml(path: str) -> Taxonomy:
    with open_input(path) as file:
        if file.size > _MAX_YAML_BYTES:
            raise DilbertError(f"{path}: is over 1 MB, too large for a categories file")
        text = "".join(file.blocks())
    try:
        return Taxonomy.from_dict(yaml.load(text, _Loader))
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        raise file.error(line, f"not valid YAML: {error.problem}") from None
    except (yaml.YAMLError, RecursionError):
        raise DilbertError(f"{path}: not valid YAML") from None
    except DilbertError as error:
        raise DilbertError(f"{path}: {error}") from None


def _entries(categories: Any) -> list[tuple[Any, Any]]:
    """Names with their details, from a mapping, or from a list of names and such mappings."""
    if isinstance(categories, Mapping):
        return list(categories.items())
    if not isinstance(categories, list | tuple):
        return [(name, None) for name in _phrases(categories, "categories")]
    entries: list[tuple[Any, Any]] = []
    for item in categories:
        if isinstance(item, Mapping) and "name" in item:
            entries.append((item["name"], {k: v for k, v in item.items() if k != "name"}))
        else:
            entries += item.items() if isinstance(item, Mapping) else [(item, None)]
    return entries


def _category(name: Any, details: Any) -> Category:
    if not isinstance(name, str):
        raise DilbertError("categories: a name is not text")
    if details and name in (*_CATEGORY_KEYS, "merge", "ignore"):
        place = "under a category" if name in _CATEGORY_KEYS else "at the left margin"
        raise DilbertError(f"`{name}:` is indented as a category; it belongs {place}")
    if not isinstance(details, Mapping):  # a line of text describes, and a list gives examples
        details = {"description" if isinstance(details, str) else "examples": details}
    _check_keys(details, _CATEGORY_KEYS, name)
    if not isinstance(description := details.get("description") or "", str):
        raise DilbertError(f"{name}, description: expected a line of text")
    lists = (_phrases(details.get(key), f"{name}, {key}") for key in ("examples", "terms"))
    return Category(clean_categories([name])[0], description, *lists)


def _check_keys(given: Mapping[str, Any], known: tuple[str, ...], place: str) -> None:
    if unknown := [key for key in given if key not in known]:
        raise DilbertError(f"{place} has {unknown[0]!r}, which is none of {', '.join(known)}")


def _phrases(given: Any, place: str) -> tuple[str, ...]:
    items = _SEPARATOR.split(given) if isinstance(given, str) else given or ()
    if not isinstance(items, list | tuple) or not all(isinstance(item, str) for item in items):
        raise DilbertError(f"{place}: expected a list of words, such as [seat, leg room]")
    return tuple(filter(None, map(str.strip, items)))


def _repeated(items: Iterable[str]) -> str | None:
    return next((item for item, count in Counter(items).items() if count > 1), None)


def _read_names(given: str | os.PathLike[str] | Iterable[str]) -> list[str]:
    """From a list, a file, one comma-separated string, or a named data set."""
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
