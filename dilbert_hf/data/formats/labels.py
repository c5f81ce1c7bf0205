"""What the names of labels mean, and building spans that can be trusted."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from itertools import accumulate
from typing import Any

from dilbert_hf.data.errors import BadRecord
from dilbert_hf.data.formats.common import Parsed
from dilbert_hf.data.records import Aspect, Opinion
from dilbert_hf.text import Span

_SENTIMENTS = {
    spelling: name
    for name in ("positive", "negative", "neutral", "conflict")
    for spelling in (name, name[:3])
}
_PREFIXED_TAG = re.compile(r"([BIESLUT])(?:[-_](.*))?", re.IGNORECASE)
_SUFFIXED_TAG = re.compile(r"(.+)[-_]([BIESLU])")
_ASPECT_NAME = re.compile(r"|asp?|at|t+|targ|term|ote|(opinion)?targets?|aspects?(term|span)?s?")
_OPINION_NAME = re.compile(r"op[in]?|ot|op(inion|n)s?(term|word|span|expression|phrase)?s?")
_POLARITY = r"(pos(?:itive)?|neg(?:ative)?|neu(?:tral)?|conflict)"
_WITH_POLARITY = re.compile(rf"(.+?)[\W_]+{_POLARITY}\W?|{_POLARITY}[\W_]+(.+)", re.IGNORECASE)


def from_pairs(text: str, pairs: Iterable[tuple[Aspect | None, Aspect | None]]) -> Parsed:
    """Terms with the words that judge them. Either is None where it is only implied."""
    aspects: list[Aspect] = []
    opinions = []
    for term, words in pairs:
        if words:
            opinions.append(Opinion.of(words, len(aspects) if term else None))
        if term:
            aspects.append(term)
    return Parsed(text, aspects, opinions=opinions)


def sentiment_of(label: Any) -> str | None:
    """The standard name of a polarity, or None if the label is none."""
    return _SENTIMENTS.get(str(label).strip().lower())


def stated_sentiment(label: Any) -> str | None:
    """As `sentiment_of`, for a field that can hold nothing else."""
    if label in (None, "") or sentiment_of(label):
        return sentiment_of(label)
    raise BadRecord(f"the polarity {label!r} is not positive, negative, neutral or conflict")


def join_words(words: Sequence[str]) -> tuple[str, Callable[..., Aspect]]:
    """The running text, and a function from a range of words to its `Aspect`."""
    text = " ".join(words)
    starts = list(accumulate((len(word) + 1 for word in words), initial=0))

    def aspect(first: int, stop: int, **labels: Any) -> Aspect:
        if not 0 <= first < stop <= len(words):
            raise BadRecord(f"words {first} to {stop} lie outside its {len(words)} words")
        start, end = starts[first], starts[stop] - 1
        return Aspect(text[start:end], start, end, **labels)

    return text, aspect


def from_tagged_words(words: Sequence[str], tags: Sequence[str]) -> Parsed:
    """Read BIO, BIOES, BILOU or IO tags under any name."""
    if len(words) != len(tags):
        raise BadRecord(f"{len(words)} words but {len(tags)} tags")
    text, aspect = join_words(words)
    runs: list[tuple[int, int, str]] = []
    is_open = False
    for index, tag in enumerate(tags):
        if tag in ("0", "o", ""):
            raise BadRecord(f"{words[index]!r} has the tag {tag!r}; outside an aspect it is O")
        prefix, name = split_tag(tag)
        if tag != "O":
            # T- tags name only a polarity, which the benchmarks let change within an aspect.
            goes_on = is_open and (prefix == "T" or name in (runs[-1][2], ""))
            if goes_on and prefix not in ("B", "S", "U"):
                runs[-1] = (runs[-1][0], index + 1, runs[-1][2])
            else:
                runs.append((index, index + 1, name))
        is_open = tag != "O" and prefix not in ("E", "L", "S", "U")
    spans = [(aspect(*run, **meaning_of(name)), is_opinion(name)) for *run, name in runs]
    opinions = [Opinion.of(span) for span, judges in spans if judges]
    return Parsed(text, [span for span, judges in spans if not judges], opinions=opinions or None)


def split_tag(tag: str) -> tuple[str | None, str]:
    """`B-ASP` as `("B", "ASP")`, and `ASP` as `(None, "ASP")`."""
    if match := _PREFIXED_TAG.fullmatch(tag):
        return match[1].upper(), match[2] or ""
    match = _SUFFIXED_TAG.fullmatch(tag)
    return (match[2], match[1]) if match else (None, tag)


def meaning_of(*names: Any) -> dict[str, str | None]:
    """A label's name is a polarity, a category, both, or just a way to say "aspect"."""
    parts = [_split_name(name) for name in names if isinstance(name, str)]
    return {
        "sentiment": next((sentiment for _, sentiment in parts if sentiment), None),
        "category": next((name for name, _ in parts if not _is_role(name)), None),
    }


def is_opinion(name: Any) -> bool:
    """Whether a label marks the words that judge ("great"), not what they judge."""
    return isinstance(name, str) and bool(_OPINION_NAME.fullmatch(_bare(_split_name(name)[0])))


def _split_name(name: str) -> tuple[str, str | None]:
    """`food-negative` as `("food", "negative")`."""
    if sentiment := sentiment_of(name):
        return "", sentiment
    if both := len(name) < 200 and _WITH_POLARITY.fullmatch(name):
        return both[1] or both[4], sentiment_of(both[2] or both[3])
    return name, None


def _is_role(name: str) -> bool:
    return bool(_ASPECT_NAME.fullmatch(_bare(name))) or is_opinion(name)


def _bare(name: str) -> str:
    return re.sub(r"[-_ ]", "", name).lower()


def whole_numbers(start: Any, end: Any) -> Span:
    try:
        return int(str(start).removesuffix(".0")), int(str(end).removesuffix(".0"))
    except ValueError:
        raise BadRecord(f"the offsets {start!r} and {end!r} are not whole numbers") from None


def checked_aspect(
    text: str, term: str | None, start: Any, end: Any, notes: Counter[str], **labels: Any
) -> Aspect:
    """An aspect whose offsets slice to its term, repaired if only one reading fits."""
    start, end = whole_numbers(start, end)
    in_range = 0 <= start < end <= len(text)
    if term is None and not in_range:
        raise BadRecord(f"the offsets {start}:{end} lie outside its {len(text)} characters")
    term = text[start:end] if term is None else term
    if not isinstance(term, str) or not term.strip():
        raise BadRecord(f"the term at {start}:{end} is blank, or not text")
    if not in_range or text[start:end] != term:
        start, end = _only_reading(text, term, start, end)
        term = text[start:end]
        notes["spans had offsets that did not slice to their term, and were repaired"] += 1
    start += len(term) - len(term.lstrip())
    return Aspect(term.strip(), start, start + len(term.strip()), **labels)


def occurrences(text: str, term: str) -> list[Span]:
    """Where the term stands as whole words; failing that, with other spacing or case, or within."""
    loose = r"(?i:" + r"\s*".join(map(re.escape, "".join(term.split()))) + ")"
    for pattern in (rf"(?<!\w){re.escape(term)}(?!\w)", rf"(?<!\w){loose}(?!\w)", loose):
        if spans := [match.span() for match in re.finditer(pattern, text)]:
            return spans
    return []


def with_sentiment(aspect: Aspect, labels: Iterable[Any]) -> Aspect:
    """The aspect with the first of the labels that is a polarity, unless it has one."""
    found = next(filter(None, map(sentiment_of, labels)), None)
    return replace(aspect, sentiment=aspect.sentiment or found)


def _only_reading(text: str, term: str, start: int, end: int) -> Span:
    if start >= 0 and text[start : end + 1] == term:  # the end was inclusive
        return start, start + len(term)
    spans = occurrences(text, term)
    if len(spans) != 1:
        raise BadRecord(
            f"the offsets {start}:{end} give {text[max(start, 0) : end][:40]!r}, not {term!r}, "
            f"which the text holds {len(spans)} times"
        )
    return spans[0]
