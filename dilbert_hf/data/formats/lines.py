"""Formats with a record on each line: plain text, `***`, the `####` family and ACOS."""

import ast
import re
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from itertools import groupby
from typing import Any

from dilbert_hf.data.errors import BadRecord
from dilbert_hf.data.files import InputFile
from dilbert_hf.data.formats.common import Parsed, ReadOptions, Records
from dilbert_hf.data.formats.labels import (
    from_pairs,
    from_tagged_words,
    join_words,
    occurrences,
    stated_sentiment,
)
from dilbert_hf.data.records import Aspect
from dilbert_hf.text import Span

IMPLICIT = "opinions name no term"
REWORDED = "opinions are not in their text word for word, and so have no span"

STARS = re.compile(r"\*\*\*\s*(O|[BIEST](-\w+)?)(\s+(O|[BIEST](-\w+)?))*\s*(\*\*\*|$)")
HASHES = re.compile(r"####\s*(\[.*\](\s*####[^#]*)?|\S+=(O|[BIES]-\w+|T+-\w+)( .*)?)\s*$")
RATED = re.compile(r"^\s*[1-5](?:\.\d)? #### ?")
ACOS = re.compile(r"\t-?\d+,-?\d+ \S+ [012] -?\d+,-?\d+\s*(\t|$)")

_LISTED = re.compile(r"(.*)####\s*(\[(?!=).*\])(?:\s*####[^#]*)?")  # DMASTE adds a department
_OPINION_PAIRS = re.compile(r"(\s*\S+=(O|S+)(?!\S))+")
_ACOS_SENTIMENTS = {"0": "negative", "1": "neutral", "2": "positive"}


def read_text(file: InputFile, options: ReadOptions) -> Records:
    """A review a line. Its id is the line's number."""
    for number, line in file.lines():
        if line.strip():
            yield f"line {number}", partial(Parsed, line, id=str(number))
        else:
            options.notes["blank lines were skipped"] += 1


def _each_line(
    parse: Callable[[str, ReadOptions], Parsed], file: InputFile, options: ReadOptions
) -> Records:
    for number, line in file.lines():
        if line.strip():
            yield f"line {number}", partial(parse, line.strip(), options)


def _parse_stars(line: str, options: ReadOptions) -> Parsed:
    """`words***tags`, perhaps followed by `***` and columns that we do not need."""
    if not (tags := STARS.search(line)):
        raise BadRecord("expected words, *** and a tag (O, T-POS, B-ASP...) for each word")
    return from_tagged_words(_words(line[: tags.start()]), tags[0].strip("*").split())


def _parse_rated(line: str, options: ReadOptions) -> Parsed:
    """`stars #### text`"""
    if not (stars := RATED.match(line)):
        raise BadRecord("expected a number of stars, #### and a text")
    return Parsed(line[stars.end() :])


def _parse_hashes(line: str, options: ReadOptions) -> Parsed:
    """`text####` and then `word=TAG` pairs, ASTE triplets of word numbers, or quads of strings."""
    if listed := _LISTED.fullmatch(line):
        try:
            text, labels = listed[1].strip(), ast.literal_eval(listed[2])
            if labels and not isinstance(labels[0][0], str):
                return _from_triplets(text, labels, options)
            parsed = from_pairs(text, [_from_quad(text, quad, options) for quad in labels])
        except (SyntaxError, ValueError, TypeError, LookupError, RecursionError, MemoryError):
            raise BadRecord("expected a list of triplets or quads after ####") from None
        return parsed if all(len(quad) > 3 for quad in labels) else replace(parsed, opinions=None)
    *texts, labels = line.split("####")
    if not texts:
        raise BadRecord("expected text, #### and labels")
    if len(texts) > 1 and _OPINION_PAIRS.fullmatch(labels) and "=" in texts[-1]:
        return _from_numbered_tags(*_pairs(texts[-1]), _pairs(labels)[1])
    return from_tagged_words(*_pairs(labels))


def _pairs(labels: str) -> tuple[list[str], list[str]]:
    pairs = [pair.rpartition("=") for pair in _words(labels)]
    if not pairs or not all(word for word, _, _ in pairs):
        raise BadRecord("expected word=TAG pairs after ####")
    return [word for word, _, _ in pairs], [tag for _, _, tag in pairs]


def _from_numbered_tags(words: list[str], targets: list[str], opinions: list[str]) -> Parsed:
    """ASTE V1: the words tagged `S` judge those tagged `T-POS`, `SS` those tagged `TT-POS`."""
    if len(opinions) != len(words):
        raise BadRecord(f"{len(words)} words but {len(opinions)} opinion tags")
    text, span = join_words(words)

    def runs(tags: list[str]) -> list[tuple[int, Aspect]]:
        found = []
        for tag, run in groupby(range(len(tags)), tags.__getitem__):
            if tag != "O":
                (letters, _, polarity), places = tag.partition("-"), list(run)
                sentiment = stated_sentiment(polarity)
                found.append((len(letters), span(places[0], places[-1] + 1, sentiment=sentiment)))
        return found

    terms, judgements = runs(targets), runs(opinions)
    pairs: list[tuple[Aspect | None, Aspect | None]] = [(term, None) for _, term in terms]
    for number, judgement in judgements:
        judged = [term for other, term in terms if other == number]
        pairs += [(term, replace(judgement, sentiment=term.sentiment)) for term in judged]
        pairs += [] if judged else [(None, judgement)]
    return from_pairs(text, pairs)


def _from_triplets(sentence: str, triplets: Any, options: ReadOptions) -> Parsed:
    quads = [
        ((term[0], term[-1] + 1), (words[0], words[-1] + 1) if words else (-1, -1), None, polarity)
        for term, words, polarity in triplets
    ]
    return from_word_ranges(_words(sentence), quads, options)


def from_word_ranges(
    words: list[str], quads: list[tuple[Span, Span, Any, Any]], options: ReadOptions
) -> Parsed:
    """Each quad is a term's words, its opinion's, a category and a polarity. -1 is "implied"."""
    text, span = join_words(words)
    pairs = []
    for *ranges, category, polarity in quads:
        labels = {"sentiment": stated_sentiment(polarity), "category": category}
        term, opinion = (None if edges[0] == -1 else span(*edges, **labels) for edges in ranges)
        options.notes[IMPLICIT] += term is None
        pairs.append((term, opinion))
    return from_pairs(text, pairs)


def _from_quad(text: str, quad: Any, options: ReadOptions) -> tuple[Aspect | None, Aspect | None]:
    term, category, polarity, words = (*quad, "NULL")[:4]
    if not all(isinstance(part, str) for part in (term, category, words)):
        raise TypeError

    def nearest(phrase: str, anchor: int) -> Aspect | None:
        spans = occurrences(text, phrase) if phrase.strip() not in ("", "NULL") else []
        if not spans:
            return None
        options.notes["phrases recur in their text; the nearest pair was taken"] += len(spans) > 1
        start, end = min(spans, key=lambda span: abs(span[0] - anchor))
        return Aspect(text[start:end], start, end, None, stated_sentiment(polarity), category)

    aspect = nearest(term, max(0, text.find(words)))
    if not aspect and term != "NULL":
        raise BadRecord(f"the text does not hold the term {term!r}")
    opinion = nearest(words, aspect.start if aspect else 0)
    options.notes[IMPLICIT] += not aspect
    options.notes[REWORDED] += not opinion and words != "NULL"
    return aspect, opinion


def _parse_acos(line: str, options: ReadOptions) -> Parsed:
    """Words, then tab-separated `first,stop CATEGORY polarity first,stop` quads."""
    sentence, *cells = line.split("\t")
    if not cells:
        raise BadRecord("expected words, a tab and quads")
    quads = []
    for cell in filter(str.strip, cells):
        if not ACOS.fullmatch(f"\t{cell}"):
            raise BadRecord(f"{cell!r} is not a quad such as '1,3 FOOD#QUALITY 2 4,5'")
        term, category, polarity, opinion = cell.split()
        first, stop, *judging = map(int, f"{term},{opinion}".split(","))
        quads.append(
            ((first, stop), (judging[0], judging[1]), category, _ACOS_SENTIMENTS[polarity])
        )
    return from_word_ranges(_words(sentence), quads, options)


def _words(sentence: str) -> list[str]:
    # Not str.split: a no-break space may be part of a word that has one tag.
    return re.findall(r"[^ \t]+", sentence)


read_rated = partial(_each_line, _parse_rated)
read_stars = partial(_each_line, _parse_stars)
read_hashes = partial(_each_line, _parse_hashes)
read_acos = partial(_each_line, _parse_acos)
