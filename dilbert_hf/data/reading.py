"""The one way in: any file, folder or data set as a stream of `Review` records."""

import json
import logging
import os
import re
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import replace
from itertools import islice
from pathlib import Path
from typing import Any

from dilbert_hf.data import memory
from dilbert_hf.data.errors import BadColumns, BadRecord, NoLabels, NoSuchColumn, ReadError
from dilbert_hf.data.files import DAMAGE, InputFile, is_hidden, open_input, unzipped
from dilbert_hf.data.formats import conll, lines, semeval, sheets, structured, unread
from dilbert_hf.data.formats.common import Parsed, ReadOptions, Records, Table
from dilbert_hf.data.formats.rows import reviews_of
from dilbert_hf.data.records import Aspect, Opinion, Review
from dilbert_hf.errors import DilbertError

logger = logging.getLogger(__name__)

_TABLES: dict[str, Callable[[InputFile, ReadOptions], Table]] = {
    "csv": sheets.read_delimited,
    "tsv": sheets.read_delimited,
    "xlsx": sheets.read_xlsx,
    "json": structured.read_json,
    "jsonl": structured.read_json_lines,
    "parquet": structured.read_parquet,
}
READERS: dict[str, Callable[[InputFile, ReadOptions], Records | Table]] = {
    "text": lines.read_text,
    **_TABLES,
    "conll": conll.read_conll,
    "semeval": semeval.read_semeval,
    "stars": lines.read_stars,
    "hashes": lines.read_hashes,
    "acos": lines.read_acos,
    "rated": lines.read_rated,
}
_SUFFIXES = {f".{name}": name for name in ("csv", "xlsx", "jsonl", "parquet", "conll")}
_SUFFIXES |= {".ndjson": "jsonl", ".xml": "semeval"}
_SUFFIXES |= dict.fromkeys([".atepc", ".iob", ".bio"], "conll")
IN_MEMORY = "the data set"
_HUB_ID = re.compile(r"\w[\w.-]*/[\w-]+")
_WEB_PAGE = re.compile(r"(?is)(<\?xml[^>]*>\s*)?<(!doctype html|html|head|meta|table|style)|MIME-V")

OnBadRecord = Callable[[str, str, str], None]  # the file, the place and the cause


def read_table(source: Any, options: ReadOptions) -> Iterator[tuple[str, dict[str, Any]]]:
    """Each row's place, and its cells under the header's names. No column is chosen."""
    for name, _, table in _parts(source, options, lenient=False):
        if not isinstance(table, Table):
            raise ReadError("is not a table", file=name, option="format")
        for place, row in table.open_rows():
            if not isinstance(row, dict):
                raise BadRecord(getattr(row, "cause", "is not a row of cells"), place, file=name)
            yield place, row


def read_labeled(source: Any, options: ReadOptions) -> list[Review]:
    reviews = list(read(source, replace(options, labels="require")))
    if not any(review.aspects for review in reviews):
        raise NoLabels("has no labelled aspect", file=_name(source))
    return reviews


def read(
    source: Any,
    options: ReadOptions,
    on_bad_record: OnBadRecord | None = None,
    may_be_empty: bool = False,
) -> Iterator[Review]:
    """A bad record raises, unless there is an `on_bad_record` to take it."""
    return (review for review, _ in read_parsed(source, options, on_bad_record, may_be_empty))


def read_parsed(
    source: Any, options: ReadOptions, on_bad_record: OnBadRecord | None, may_be_empty: bool = False
) -> Iterator[tuple[Review, Parsed]]:
    """Each review with what it was made from, for a caller that picks more columns."""
    try:
        yield from _read(source, options, on_bad_record, may_be_empty)
    except ReadError as error:
        error.flag_prefix = options.flag_prefix
        raise


def _read(
    source: Any, options: ReadOptions, on_bad_record: OnBadRecord | None, may_be_empty: bool
) -> Iterator[tuple[Review, Parsed]]:
    options = replace(options, notes=Counter())
    number = 0
    for name, id_prefix, records in _parts(source, options, lenient=on_bad_record is not None):
        records = reviews_of(records, name, options) if isinstance(records, Table) else records
        for number, (place, parse) in enumerate(records, start=1):
            try:
                if not (parsed := parse()):
                    continue
                if on_bad_record and DAMAGE in "".join(
                    map(str, [parsed.id, parsed.text, *parsed.columns.values()])
                ):
                    raise BadRecord("holds bytes that are not text in the file's encoding")
            except BadRecord as error:
                is_whole_file = isinstance(error, BadColumns) and number == 1
                if on_bad_record is None or is_whole_file:
                    error.file, error.place = name, error.place or place
                    raise
                on_bad_record(name, error.place or place, error.cause)
                continue
            identifier = str(number) if parsed.id is None else parsed.id
            identifier = f"{id_prefix}{identifier}" if id_prefix else identifier
            aspects = sorted(dict.fromkeys(parsed.aspects), key=lambda aspect: aspect.span)
            more = _renumbered(parsed, aspects), parsed.clauses, parsed.parts, parsed.set_aside
            yield Review(identifier, parsed.text, tuple(aspects), parsed.columns, *more), parsed
        for note, count in (+options.notes).items():
            level = logging.DEBUG if options.is_quiet else logging.INFO
            logger.log(level, "%s: %s %s.", name, f"{count:,}", note)
        options.notes.clear()
    if not (number or may_be_empty):
        raise DilbertError(f"{_name(source)}: holds no reviews")


def _renumbered(parsed: Parsed, aspects: list[Aspect]) -> tuple[Opinion, ...] | None:
    if parsed.opinions is None:
        return None
    opinions = parsed.opinions
    if aspects != parsed.aspects:
        places = {aspect: index for index, aspect in enumerate(aspects)}
        opinions = [
            o if o.aspect is None else replace(o, aspect=places[parsed.aspects[o.aspect]])
            for o in opinions
        ]
    return tuple(sorted(dict.fromkeys(opinions), key=lambda opinion: opinion.span))


def files_in(folder: Path) -> list[Path]:
    """All files below a folder but hidden ones and Office's lock files, in a fixed order."""
    paths = (path for path in folder.rglob("*") if not is_hidden(path.relative_to(folder)))
    return sorted(filter(Path.is_file, paths))


def _name(source: Any) -> str:
    return os.fspath(source) if isinstance(source, str | os.PathLike) else IN_MEMORY


def _parts(
    source: Any, options: ReadOptions, lenient: bool
) -> Iterator[tuple[str, str, Records | Table]]:
    if options.format not in (None, *READERS):
        raise DilbertError(f"no format {options.format!r}; there are {', '.join(READERS)}")
    name = _name(source)
    if not isinstance(source, str | os.PathLike):
        if memory.is_dataset(source):
            yield name, "", structured.read_dataset(source, name, options)
        else:
            yield name, "", structured.read_collection(memory.rows_of(source))
    elif _is_dataset(Path(name)):
        yield name, "", structured.read_dataset(structured.open_dataset(name), name, options)
    else:
        is_folder = Path(name).is_dir()
        paths = files_in(Path(name)) if is_folder else [Path(name)]
        if not paths:
            raise DilbertError(f"{name}: the folder has no files")
        for path in paths:
            with open_input(path, options.encoding) as whole:
                for member, file in unzipped(whole):
                    file.is_lenient = lenient
                    parts = [path.relative_to(name).as_posix() if is_folder else "", member]
                    id_prefix = "".join(f"{part}:" for part in parts if part)
                    yield file.name, id_prefix, _opened(file, options)


def _is_dataset(path: Path) -> bool:
    if path.exists():
        return (path / "dataset_dict.json").is_file() or (path / "state.json").is_file()
    return bool(_HUB_ID.fullmatch(path.as_posix())) and not path.parent.exists()


def _opened(file: InputFile, options: ReadOptions) -> Records | Table:
    kind = options.format or _detect(file, options)
    if kind in ("text", "rated") and options.labels == "require":
        raise NoLabels("reads as plain text, which has no labels", file=file.name, option="format")
    if options.keep_columns and kind not in _TABLES:
        cause = f"a {kind} file has no column {options.keep_columns[0]!r}"
        raise NoSuchColumn(cause, file=file.name)
    return READERS[kind](file, options)


def _detect(file: InputFile, options: ReadOptions) -> str:
    if not (magic := file.head(4)):
        return "text"
    if magic in (b"\xd0\xcf\x11\xe0", b"%PDF"):
        raise DilbertError(f"{file.name}: cannot read .xls, .doc or PDF; save it as xlsx or CSV")
    if binary := {b"PAR1": "parquet", b"PK\x03\x04": "xlsx"}.get(magic):
        return binary
    start = next(file.blocks(check=False), "").lstrip()
    if _WEB_PAGE.match(start) or (file.suffix in (".xls", ".html", ".htm") and start[:1] == "<"):
        raise DilbertError(f"{file.name}: is a web page; save it from Excel as xlsx or CSV")
    top = list(islice(filter(str.strip, start.split("\n")), 20))

    def mostly(pattern: re.Pattern[str]) -> bool:
        return 2 * sum(bool(pattern.search(line)) for line in top) >= max(len(top), 1)

    if mostly(lines.ACOS):
        return "acos"
    if file.suffix in _SUFFIXES and not re.match(r"\[\s*\{", start):
        return _SUFFIXES[file.suffix]
    if len(top) == 1 and structured.OUR_RECORD.match(file.head(1000)):  # its line is very long
        return "jsonl"
    if file.suffix == ".json" or re.match(r'\{\s*"|\[\s*\{', start):
        return "jsonl" if len(top) > 1 and _is_json_object(top[0]) else "json"
    if re.match(r"<(\?xml|!DOCTYPE|sentences|Reviews)", start):
        return "semeval"
    for kind, pattern in (("stars", lines.STARS), ("hashes", lines.HASHES), ("rated", lines.RATED)):
        if mostly(pattern):
            return kind
    if known := unread.unread_lines(top):
        raise ReadError(unread.refusal(known), file=file.name, option="format")
    if options.text_columns or options.id_column or sheets.has_header(top):
        return "csv"
    if conll.looks_like_conll(file):
        return "conll"
    return "tsv" if file.suffix == ".tsv" else "text"


def _is_json_object(line: str) -> bool:
    try:
        return isinstance(json.loads(line), dict)
    except (ValueError, RecursionError):
        return False
