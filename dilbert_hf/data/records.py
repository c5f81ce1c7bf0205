"""The record that travels through the whole package: a text with character spans."""

import json
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple, Self

from dilbert_hf.text import Span
from dilbert_hf.text.non_answers import is_non_answer

RECORD_KEYS = ("id", "text", "aspects")
ASPECT_KEYS = ("term", "start", "end", "score", "sentiment", "sentiment_score", "category")
OPINION_KEYS = ("text", "start", "end", "aspect", "sentiment", "category", "score")
CLAUSE_KEYS = ("start", "end", "sentiment", "category", "reason", "score")
SENTIMENTS = ("positive", "negative", "neutral")
MIXED = "mixed"  # of a review that both praises a category and complains of it
COMPLAINING = ("negative", MIXED)
OVERALL = "overall"  # the category of the product itself
OTHER = "other"  # of what fits no name

# JSON may hold these bare, but many readers of JSON Lines would end the line at them.
_LINE_BREAKS = {chr(code): f"\\u{code:04x}" for code in (0x85, 0x2028, 0x2029)}
_JSON = json.JSONEncoder(ensure_ascii=False, default=str)


@dataclass(frozen=True, slots=True)
class Aspect:
    """A term, which names what is judged: `text[start:end] == term`, in Unicode code points."""

    term: str
    start: int
    end: int
    score: float | None = None
    sentiment: str | None = None
    category: str | None = None
    sentiment_score: float | None = None
    merged_into: str | None = None  # the name that a categories file gives to this term

    @property
    def span(self) -> Span:
        return self.start, self.end

    def to_dict(self) -> dict[str, Any]:
        names = (*ASPECT_KEYS, "merged_into")
        return {name: value for name in names if (value := getattr(self, name)) is not None}


@dataclass(frozen=True, slots=True)
class Opinion:
    """Words that pass judgement. Words that judge two aspects are two opinions."""

    text: str
    start: int
    end: int
    aspect: int | None = None  # an index into the review's aspects; None where no term is named
    sentiment: str | None = None
    category: str | None = None
    score: float | None = None

    @classmethod
    def of(cls, words: Aspect, aspect: int | None = None) -> "Opinion":
        return cls(words.term, *words.span, aspect, words.sentiment, words.category, words.score)

    @property
    def span(self) -> Span:
        return self.start, self.end

    def to_dict(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in OPINION_KEYS}


@dataclass(frozen=True, slots=True)
class Clause:
    """One statement. It is negative if it complains of the product or firm, or asks for change.

    A statement about two categories is two clauses with the same span.
    """

    start: int
    end: int
    sentiment: str | None = None
    category: str | None = None
    reason: str | None = None
    score: float | None = None  # the chance of that sentiment

    @property
    def span(self) -> Span:
        return self.start, self.end

    def holds(self, mark: Aspect | Opinion) -> bool:
        return self.start <= mark.start < self.end

    def is_told_by(self, mark: Aspect | Opinion) -> bool:
        """Whether to count that term or opinion is to count this clause."""
        return (
            self.start <= mark.start < self.end
            and mark.sentiment == self.sentiment
            and self.category in (None, mark.category)
        )

    def to_dict(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in CLAUSE_KEYS}


class Part(NamedTuple):
    """Where a cell stands in a review's text. `sentiment` is what its heading asks for."""

    column: str
    start: int
    end: int
    sentiment: str | None = None


class Mention(NamedTuple):
    """What is counted: a term with the opinions that judge it, or an opinion that has no term."""

    term: Aspect | None
    opinions: list[Opinion]

    @property
    def marked(self) -> Aspect | Opinion:
        """The one that has its place, its sentiment and its category."""
        return self.term or self.opinions[0]

    @property
    def words(self) -> str:
        return self.term.term if self.term else self.opinions[0].text


class Statement(NamedTuple):
    """A mention has one for each of its opinions, since they may differ: "a wide but hard seat"."""

    mention: Mention
    opinion: Opinion | None
    category: str | None
    sentiment: str | None
    explained_by: Clause | None  # its clause, if that has a reason
    is_mention: bool  # true for just one of a mention's statements


@dataclass(frozen=True)
class Review:
    """A text with its aspects, and any other columns that were carried along with it.

    `opinions` and `clauses` are None where nobody looked for them, and empty where there are none.
    """

    id: str | int
    text: str
    aspects: tuple[Aspect, ...] = ()
    columns: Mapping[str, Any] = field(default_factory=dict)
    opinions: tuple[Opinion, ...] | None = None
    clauses: tuple[Clause, ...] | None = None
    parts: tuple[Part, ...] = ()  # if the text is of several columns, or of one such as "cons"
    set_aside: str | None = None  # why no report counts it: "repeat" or "language"

    @classmethod
    def from_dict(cls, record: Mapping[str, Any]) -> Self:
        """The reverse of `to_dict`. It checks nothing, which `read_reviews` does."""
        columns = dict(record)
        identifier, text, aspects = map(columns.pop, RECORD_KEYS)
        spans: dict[str, Any] = {
            key: tuple(kind(**span) for span in columns.pop(key))
            for key, kind in (("opinions", Opinion), ("clauses", Clause), ("parts", Part))
            if are_spans(columns.get(key))
        }
        spans["set_aside"] = columns.pop("set_aside", None)
        return cls(identifier, text, tuple(Aspect(**a) for a in aspects), columns, **spans)

    @property
    def is_counted(self) -> bool:
        """Whether it is among the reviews of which a report gives shares."""
        return not self.set_aside and bool(self.text.strip())

    @property
    def marks(self) -> list[Aspect | Opinion]:
        return [*self.aspects, *(self.opinions or ())]

    def with_spans_of(self, other: "Review") -> Self:
        return replace(self, aspects=other.aspects, opinions=other.opinions, clauses=other.clauses)

    def mentions(self) -> Iterator[Mention]:
        """The terms in order, then the opinions that have none, then the bare clauses."""
        opinions: dict[int | None, list[Opinion]] = {}
        for opinion in self.opinions or ():
            opinions.setdefault(opinion.aspect, []).append(opinion)
        for number, aspect in enumerate(self.aspects):
            yield Mention(aspect, opinions.get(number, []))
        yield from (Mention(None, [x]) for x in opinions.get(None, ()))
        for c in self.bare_clauses():
            words = self.text[c.start : c.end]
            said = Opinion(words, *c.span, None, c.sentiment, c.category, c.score)
            yield Mention(None, [said])

    def bare_clauses(self) -> Iterator[Clause]:
        """The complaints, and the praise of a named category, that no term or opinion tells."""
        marks = self.marks
        for clause in self.clauses or ():
            praises = clause.sentiment == "positive" and clause.category not in (None, OTHER)
            counts = praises or clause.sentiment == "negative"
            if counts and not any(map(clause.is_told_by, marks)):
                yield clause

    def statements(self) -> Iterator[Statement]:
        """What the report, the table of mentions and `verdicts` all count."""
        explained = [clause for clause in self.clauses or () if clause.reason]

        def clause_of(*marks: Aspect | Opinion) -> Clause | None:
            for mark in marks:
                for clause in explained:
                    if clause.is_told_by(mark):
                        return clause
            return None

        for mention in () if is_non_answer(self.text) else self.mentions():
            marked, own, is_counted = mention.marked, mention.opinions, False
            category = marked.category or next((o.category for o in own if o.category), None)
            sentiment = marked.sentiment or next((o.sentiment for o in own if o.sentiment), None)
            for opinion in own:
                labels = opinion.category or category, opinion.sentiment or sentiment
                marks = (marked, opinion) if labels == (category, sentiment) else (opinion,)
                counts = not is_counted and labels[1] == sentiment
                is_counted |= counts
                yield Statement(mention, opinion, *labels, clause_of(*marks), counts)
            if not is_counted:
                yield Statement(mention, None, category, sentiment, clause_of(marked), True)

    def verdicts(self) -> dict[str, str]:
        """For each category that it mentions, a sentiment or `MIXED`."""
        felt: dict[str, set[str]] = {}
        for said in self.statements():
            if said.category:
                felt.setdefault(said.category, set()).add(said.sentiment or "neutral")
        polar = {category: found - {"neutral"} for category, found in felt.items()}
        return {c: MIXED if len(x) > 1 else min(x, default="neutral") for c, x in polar.items()}

    def to_dict(self) -> dict[str, Any]:
        """The JSON Lines record."""
        found: dict[str, Any] = {"aspects": [aspect.to_dict() for aspect in self.aspects]}
        if self.opinions is not None:
            found["opinions"] = [opinion.to_dict() for opinion in self.opinions]
        if self.clauses is not None:
            found["clauses"] = [clause.to_dict() for clause in self.clauses]
        if self.parts:
            found["parts"] = [part._asdict() for part in self.parts]
        if self.set_aside:
            found["set_aside"] = self.set_aside
        return {"id": self.id, "text": self.text, **found, **self.columns}

    def to_json_line(self) -> bytes:
        line = _JSON.encode(self.to_dict())
        if "NaN" in line or "Infinity" in line:  # a carried column may hold these; JSON may not
            line = json.dumps(json.loads(line, parse_constant=lambda _: None), ensure_ascii=False)
        for line_break, escape in _LINE_BREAKS.items():
            line = line.replace(line_break, escape)
        # Half an emoji has no UTF-8, and its backslash escape is also its JSON escape.
        return f"{line}\n".encode(errors="backslashreplace")


Categorize = Callable[[Iterable[Review]], Iterator[Review]]  # lazily, and in order


def are_spans(value: Any) -> bool:
    """A user's own column may be called "opinions" or "clauses" too."""
    return isinstance(value, list) and all(isinstance(x, dict) and "start" in x for x in value)
