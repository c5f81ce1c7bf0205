"""A word a line, with a blank line after each sentence: CoNLL and PyABSA's `.atepc`."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import groupby, islice

from dilbert_hf.data.errors import BadRecord
from dilbert_hf.data.files import InputFile
from dilbert_hf.data.formats.common import Parsed, ReadOptions, Records
from dilbert_hf.data.formats.labels import from_tagged_words, is_opinion, split_tag, with_sentiment

_Line = tuple[int, list[str]]

_SAMPLE_LINES = 2000
_NOT_A_WORD = re.compile(r"-DOCSTART-|# ?\w+ ?= ")
_PLAIN_TAG = re.compile(r"O|[BIESLUT]|(?i:[BIESLUT]-\S+)|\S+-[BI]")
_CHUNK_TAG = re.compile(r"[BI]-(NP|VP|PP)")
_NO_POLARITY = ("-100", "-999")


def looks_like_conll(file: InputFile) -> bool:
    # "I" is both a tag and a word of plain text, so it takes an O or a named tag to convince.
    rows = _sample(file)
    column = next(_tag_columns(rows), None)
    return column is not None and any(row[column] != "I" for row in _tagged(rows, column))


def _sample(file: InputFile) -> list[list[str]]:
    return [fields for _, fields in islice(_lines(file), _SAMPLE_LINES) if fields]


def _tagged(rows: list[list[str]], column: int) -> list[list[str]]:
    return [row for row in rows if len(row) > column and _PLAIN_TAG.fullmatch(row[column])]


def _tag_columns(rows: list[list[str]]) -> Iterator[int]:
    """The columns after the first that mostly hold tags, from the last."""
    for column in range(min(max(map(len, rows), default=0), 12) - 1, 0, -1):
        tagged = _tagged(rows, column)
        is_syntax = any(_CHUNK_TAG.fullmatch(row[column]) for row in tagged)
        if len(tagged) >= len(rows) / 2 and not is_syntax:
            yield column


def _marks_opinions(rows: list[list[str]], column: int) -> bool:
    tags = {row[column] for row in _tagged(rows, column)} - {"O"}
    return bool(tags) and all(is_opinion(split_tag(tag)[1]) for tag in tags)


def read_conll(file: InputFile, options: ReadOptions) -> Records:
    sample = [row for row in _sample(file) if len(row) > 1]
    columns = sorted(_tag_columns(sample), key=partial(_marks_opinions, sample))
    column = columns[0] if columns else -1
    opinion_column = next((x for x in columns[1:] if _marks_opinions(sample, x)), None)
    has_prefixes = any(split_tag(row[column])[0] for row in sample if len(row) > column)
    # PyABSA repeats a sentence for each of its aspects, and gives one polarity each time.
    repeats = any(row[-1] in _NO_POLARITY for row in sample)

    def identity(sentence: list[_Line]) -> object:
        return [fields[: column + 1] for _, fields in sentence] if repeats else sentence[0][0]

    blocks = groupby(_lines(file), key=lambda line: bool(line[1]))
    sentences = (list(lines) for has_words, lines in blocks if has_words)
    for _, group in groupby(sentences, key=identity):
        copies = list(group)
        options.notes["repeats of a sentence were merged with it"] += len(copies) - 1
        yield (
            f"line {copies[0][0][0]}",
            partial(_parse, copies, column, opinion_column, has_prefixes),
        )


def _lines(file: InputFile) -> Iterator[_Line]:
    for number, line in file.lines():
        fields = re.findall(r"[^\t]+" if "\t" in line.strip() else r"[^ \t]+", line)
        if not _NOT_A_WORD.match(line):
            yield number, [field.strip(" ") for field in fields if field.strip(" ")]


def _parse(
    copies: Sequence[list[_Line]], column: int, opinion_column: int | None, has_prefixes: bool
) -> Parsed:
    for number, fields in copies[0]:
        if len(fields) <= max(column, opinion_column or 1):
            raise BadRecord(f"the word {fields[0]!r} has no tag", f"line {number}")
        if has_prefixes and fields[column] != "O" and not split_tag(fields[column])[0]:
            raise BadRecord(f"{fields[column]!r} is not a tag like the others", f"line {number}")
    rows = [fields for _, fields in copies[0]]
    is_numbered = column > 1 and all(row[0] == str(n) for n, row in enumerate(rows, start=1))
    words = [row[is_numbered] for row in rows]
    parsed = from_tagged_words(words, [fields[column] for _, fields in copies[0]])
    if opinion_column:
        judging = from_tagged_words(words, [row[opinion_column] for row in rows])
        parsed.opinions = judging.opinions or ()
    labels_at: dict[int, list[str]] = {}
    start = 0
    for index, word in enumerate(words):
        labels_at[start] = [copy[index][1][-1] for copy in copies]
        start += len(word) + 1
    aspects = [with_sentiment(aspect, labels_at[aspect.start]) for aspect in parsed.aspects]
    return replace(parsed, aspects=aspects)
