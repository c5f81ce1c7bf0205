"""Formats with a record on each line: plain text, `***`, the `####` family and ACOS."""

import ast
import re
from collections.abc import Callable
from functools import partial
from typing import Any

from dilbert_hf.data.files import InputFile
from dilbert_hf.data.formats.common import (
    BadRecord,
    Parsed,
    ReadOptions,
    Records,
    from_tagged_words,
    join_words,
    occurrences,
    stated_sentiment,
)
from dilbert_hf.data.records import Aspect

IMPLICIT = "opinions have no term in the text, and so no span"

STARS = re.compile(r"\*\*\*\s*(O|[BIEST](-\w+)?)(\s+(O|[BIEST](-\w+)?))*\s*(\*\*\*|$)")
HASHES = re.compile(r"####\s*(\[.*\]|\S+=(O|[BIEST]-\w+)( .*)?)\s*$")
ACOS = re.compile(r"\t-?\d+,-?\d+ \S+ [012] -?\d+,-?\d+\s*(\t|$)")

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


def _parse_hashes(line: str, options: ReadOptions) -> Parsed:
    """`text####` and then `word=TAG` pairs, ASTE triplets of word numbers, or quads of strings."""
    text, separator, labels = (part.strip() for part in line.rpartition("####"))
    if not separator:
        raise BadRecord("expected text, #### and labels")
    if not labels.startswith("[") or labels.startswith("[="):
        pairs = [pair.rpartition("=") for pair in _words(labels)]
        if not pairs or not all(word for word, _, _ in pairs):
            raise BadRecord("expected word=TAG pairs after ####")
        return from_tagged_words([word for word, _, _ in pairs], [tag for _, _, tag in pairs])
    try:
        opinions = ast.literal_eval(labels)
        if opinions and not isinstance(opinions[0][0], str):
            return _from_triplets(text, opinions)
        aspects = [_from_quad(text, quad, options) for quad in opinions]
    except (SyntaxError, ValueError, TypeError, LookupError, RecursionError, MemoryError):
        raise BadRecord("expected a list of triplets or quads after ####") from None
    return Parsed(text, list(filter(None, aspects)))


def _from_triplets(sentence: str, triplets: Any) -> Parsed:
    text, aspect = join_words(_words(sentence))
    aspects = [
        aspect(words[0], words[-1] + 1, sentiment=stated_sentiment(polarity))
        for words, _, polarity in triplets
    ]
    return Parsed(text, aspects)


def _from_quad(text: str, quad: Any, options: ReadOptions) -> Aspect | None:
    term, category, polarity, *opinion = quad
    if not isinstance(term, str) or not isinstance(category, str):
        raise TypeError
    if term == "NULL":
        options.notes[IMPLICIT] += 1
        return None
    spans = occurrences(text, term) if term.strip() else []
    if not spans:
        raise BadRecord(f"the text does not hold the term {term!r}")
    if len(spans) > 1:
        options.notes["terms recur in their text; the one nearest the opinion was taken"] += 1
    anchor = max(0, text.find(opinion[0])) if opinion else 0
    start, end = min(spans, key=lambda span: abs(span[0] - anchor))
    sentiment = stated_sentiment(polarity)
    return Aspect(text[start:end], start, end, sentiment=sentiment, category=category)


def _parse_acos(line: str, options: ReadOptions) -> Parsed:
    """Words, then tab-separated `first,stop CATEGORY polarity first,stop` quads."""
    sentence, *quads = line.split("\t")
    if not quads:
        raise BadRecord("expected words, a tab and quads")
    text, aspect = join_words(_words(sentence))
    aspects = []
    for quad in filter(str.strip, quads):
        if not ACOS.fullmatch(f"\t{quad}"):
            raise BadRecord(f"{quad!r} is not a quad such as '1,3 FOOD#QUALITY 2 4,5'")
        words, category, polarity, _ = quad.split()
        first, stop = map(int, words.split(","))
        if first == -1:
            options.notes[IMPLICIT] += 1
        else:
            sentiment = _ACOS_SENTIMENTS[polarity]
            aspects.append(aspect(first, stop, sentiment=sentiment, category=category))
    return Parsed(text, aspects)


def _words(sentence: str) -> list[str]:
    # Not str.split: a no-break space may be part of a word that has one tag.
    return re.findall(r"[^ \t]+", sentence)


read_stars = partial(_each_line, _parse_stars)
read_hashes = partial(_each_line, _parse_hashes)
read_acos = partial(_each_line, _parse_acos)
