"""Which columns of a table the reviewer wrote."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from dilbert_hf.data.errors import NoTextColumn
from dilbert_hf.data.formats.columns import ID_NAMES, TEXT_NAMES, is_code, key_of, leaves, plain
from dilbert_hf.data.formats.common import Row, Table
from dilbert_hf.text.headings import asked_sentiment, heading_words

_BLANKS = frozenset({"", "-", "no", "none", "n/a", "na", "nan", "null"})
# Unlike a name, a phrase has a word in lower case, five words, or a script without spaces.
_PHRASE = re.compile(r"\S\s+[^\W\dA-Z_]|(\s+\S+){4}|[\u0e00-\u0e7f\u3040-\u9fff]{5}|\w\w[.!?]$")
_TITLE = re.compile(r"(\w+ )?(title|headline|header|heading|summary|subject|titulo|titre|titel)")
_ANSWER = re.compile(r"\b(comments?|feedback|reasons?|why|remarks?|review (text|body)|q ?\d+)\b")
_FIRM = "owner|developer|dev|business|manage(r|ment)|company|seller|vendor|merchant|host|brand"
_NOT_THEIRS = re.compile(
    rf"repl(y|ies|ied)|\b({_FIRM}|hotel|store|staff|support|our) (respon|answer)"
    rf"|respon\w+ (from|by)|\b({_FIRM}|agent|admin|internal|moderator) (comment|note|message|text)"
    r"|\b(product|item|app|book|movie|job|hotel|business|listing|page|user) (title|desc|summary)"
    r"|\b(name|address|location|url|link|bio|about|tags|categor\w+|user agent|prompt|question)$"
    r"|antwort|respuesta|resolution|translat|\b(clean\w*|\w*processed|lemma\w*|stemmed|ai|gpt|llm|generated)\b"
)
_BESIDE_A_REVIEW = re.compile(r"\b(respon\w+|answers?|desc\w*|features|notes?)\b")
_SENTENCE = 30  # bytes, which a route or a job's title seldom has on average


@dataclass
class _Column:
    name: str
    heading: str
    values: list[Any] = field(default_factory=list)

    @cached_property
    def texts(self) -> list[str]:
        """None at all, if it is a column of numbers, dates, flags or ids."""
        texts = [value.strip() for value in self.values if not is_code(value)]
        return texts if len(texts) >= len(self.values) / 5 else []

    @cached_property
    def variety(self) -> float:
        """Low for a product's title or a multiple choice. Many people write "Good", though."""
        texts = [text for text in self.texts if len(text) > _SENTENCE] or self.texts
        return min(len(set(texts)) / len(texts), 3 * len(set(self.texts)) / len(self.texts))

    @cached_property
    def length(self) -> float:
        return len("".join(self.texts).encode(errors="replace")) / max(len(self.texts), 1)

    @cached_property
    def has_phrases(self) -> bool:
        return sum(bool(_PHRASE.search(text[:200])) for text in self.texts) > len(self.values) / 5

    @property
    def words(self) -> str:
        return heading_words(self.heading.removesuffix(".label"))

    @property
    def is_usual(self) -> bool:
        return plain(key_of(self.name)) in TEXT_NAMES

    @property
    def is_question(self) -> bool:
        return "?" in self.heading or len(self.words.split()) > 5

    @property
    def is_title(self) -> bool:
        return bool(_TITLE.fullmatch(heading_words(key_of(self.name))))

    @property
    def is_asked_for(self) -> bool:
        is_open = self.has_phrases and (self.is_question or _ANSWER.search(self.words))
        return bool(self.is_usual or is_open or asked_sentiment(self.heading))

    @property
    def is_theirs(self) -> bool:
        if self.is_question:
            return not re.search(r"your (\w+ )?(name|address|job|role)\b", self.words)
        return not _NOT_THEIRS.search(self.words)


def choose_prose(rows: Sequence[Row], table: Table) -> tuple[list[str], str, list[str]]:
    """The reviewer's columns, titles first; the chief one; and other prose, which is not read."""
    found: dict[str, _Column] = {}
    for name, _, value in (leaf for row in rows for leaf in leaves(row)):
        column = found.get(name) or _Column(name, table.questions.get(name, name))
        found[name] = column
        if value is not None and str(value).strip().lower() not in _BLANKS:
            column.values.append(value)
    columns = list(found.values())
    filled = [c for c in columns if c.texts and (c.has_phrases or c.is_asked_for or c.is_title)]
    own = [c for c in filled if c.is_theirs] or [c for c in filled if c.is_asked_for][:1]
    asked = [c for c in own if c.is_asked_for]
    varied = [c for c in own if c.has_phrases and (c.variety > 0.75 or len(set(c.texts)) > 30)]
    # Nothing speaks against a column that is empty so far.
    unused = [c for c in columns if not c.values and c.is_theirs and c.is_asked_for]
    lone = [c for c in columns if c.name == "text" and len(c.values) == 1]
    if not (likely := [c for c in asked if c.has_phrases] or varied or asked or unused or lone):
        raise NoTextColumn("no column is clearly prose", option="text-column", choices=found)
    chief = max(likely, key=lambda c: (c.name == "text", c.is_usual, c.length))
    if not (asked or unused or table.is_header_sure or _is_header(columns, chief)):
        cause = "the first row may be a header or a review"
        raise NoTextColumn(cause, option="text-column", choices=found)
    titles = [c for c in own if c.is_title]
    titles = [c for c in titles if c.words != "title"] or titles  # the other is the product's

    def belongs(c: _Column) -> bool:
        if c.is_usual and not _BESIDE_A_REVIEW.search(c.words):
            return not _is_copy(c, chief, rows)
        is_constant = len(set(c.texts)) == 1 < len(set(chief.texts)) < len(c.texts)
        if (is_constant or c.variety < chief.variety / 2) and not asked_sentiment(c.heading):
            return False
        if chief.is_usual and not c.is_question and _BESIDE_A_REVIEW.search(c.words):
            return False
        is_long = c.has_phrases and c.length > (_SENTENCE if chief in asked else chief.length / 2)
        is_theirs = c in titles if c.is_title else c in asked or is_long
        return is_theirs and not _is_copy(c, chief, rows)

    taken = [c for c in columns if c is chief or c in unused or (c in own and belongs(c))]
    others = [c.name for c in filled if c.has_phrases and c not in taken]
    return [c.name for c in sorted(taken, key=lambda c: not c.is_title)], chief.name, others


def _is_copy(column: _Column, chief: _Column, rows: Sequence[Row]) -> bool:
    """Whether it mostly says the chief one's words again, as a cleaned text or a snippet does."""
    pairs = ((row.get(column.name), row.get(chief.name)) for row in rows[:100])
    words = [[set(re.findall(r"\w+", str(x).lower())) for x in pair] for pair in pairs if all(pair)]
    return not column.is_title and sum(a <= b for a, b in words) > 0.7 * len(words)


def _is_header(columns: Sequence[_Column], chief: _Column) -> bool:
    """Whether the names show themselves as such, as a word above sentences or numbers does."""
    is_word = re.fullmatch(r"\w+", chief.name) and ("_" in chief.name or chief.length > _SENTENCE)
    return not chief.name.endswith((".", "!")) and any(
        is_word
        or plain(c.name) in TEXT_NAMES | ID_NAMES
        or (c.name.lower() not in _BLANKS and not is_code(c.name) and c.values and not c.texts)
        for c in columns
    )
