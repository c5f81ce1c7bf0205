"""What all readers share: their options, their result, and building spans that can be trusted."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import accumulate
from typing import Any, Literal

from dilbert_hf.data.errors import BadRecord
from dilbert_hf.data.records import Aspect, Opinion, Span

_SENTIMENTS = {
    spelling: name
    for name in ("positive", "negative", "neutral", "conflict")
    for spelling in (name, name[:3])
}
_PREFIXED_TAG = re.compile(r"([BIESLUT])(?:[-_](.*))?", re.IGNORECASE)
_SUFFIXED_TAG = re.compile(r"(.+)[-_]([BIESLU])")
_PLAIN_NAMES = ("", "as", "asp", "aspect", "aspects", "term", "target", "aspectterm", "aspect_term")


@dataclass(frozen=True, kw_only=True)
class ReadOptions:
    format: str | None = None
    text_column: str | None = None
    id_column: str | None = None
    keep_columns: Sequence[str] = ()
    encoding: str | None = None
    part: str | None = None  # a workbook's sheet, or a data set's split
    labels: Literal["ignore", "optional", "require"] = "optional"
    # What was repaired or passed over, by description. Readers count; the caller reports.
    notes: Counter[str] = field(default_factory=Counter)
    flag_prefix: str = ""  # "eval-" where the flags of this input are --eval-format and so on

    def __post_init__(self) -> None:
        if isinstance(self.keep_columns, str):
            object.__setattr__(self, "keep_columns", [self.keep_columns])


@dataclass(frozen=True)
class Parsed:
    text: str
    aspects: Sequence[Aspect] = ()
    id: str | int | None = None
    columns: Mapping[str, Any] = field(default_factory=dict)
    opinions: Sequence[Opinion] | None = None  # these index `aspects` in the file's order


# A reader yields each record's place and a call that parses it, so that it outlives a bad record.
Records = Iterator[tuple[str, Callable[[], Parsed]]]


def failing(cause: str) -> Callable[[], Parsed]:
    def parse() -> Parsed:
        raise BadRecord(cause)

    return parse


def from_pairs(text: str, pairs: Iterable[tuple[Aspect | None, Aspect | None]]) -> Parsed:
    """Terms with the words that judge them. Either is None where it is only implied."""
    aspects, opinions = [], []
    for term, words in pairs:
        if words:
            index = len(aspects) if term else None
            opinions.append(
                Opinion(
                    words.term, *words.span, index, words.sentiment, words.category, words.score
                )
            )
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
    return Parsed(text, [aspect(*run, **meaning_of(name)) for *run, name in runs])


def split_tag(tag: str) -> tuple[str | None, str]:
    """`B-ASP` as `("B", "ASP")`, and `ASP` as `(None, "ASP")`."""
    if match := _PREFIXED_TAG.fullmatch(tag):
        return match[1].upper(), match[2] or ""
    match = _SUFFIXED_TAG.fullmatch(tag)
    return (match[2], match[1]) if match else (None, tag)


def meaning_of(name: Any) -> dict[str, str | None]:
    """A label's name is a polarity, a category, or just a way to say "aspect"."""
    is_category = isinstance(name, str) and name.lower() not in _PLAIN_NAMES
    sentiment = sentiment_of(name)
    return {"sentiment": sentiment, "category": name if is_category and not sentiment else None}


def checked_aspect(
    text: str, term: str | None, start: Any, end: Any, notes: Counter[str], **labels: Any
) -> Aspect:
    """An aspect whose offsets slice to its term, repaired if only one reading fits."""
    try:
        start, end = (int(str(offset).removesuffix(".0")) for offset in (start, end))
    except ValueError:
        raise BadRecord(f"the offsets {start!r} and {end!r} are not whole numbers") from None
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
