"""What a reader sees of a text with HTML, BBCode or escapes, and the way back to its offsets."""

import html
import json
import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from html.entities import html5
from html.parser import HTMLParser
from typing import Any

import numpy as np
from numpy.typing import NDArray

from dilbert_hf.text import Span

PARAGRAPH_BREAK = "\u2029"

_BLOCKS = re.compile(
    "article|blockquote|body|br|center|dd|div|dl|dt|footer|h[1-6]|head|header|hr|html|li|ol|p|pre"
    "|section|table|tbody|td|th|thead|title|tr|ul"
)
_INLINE = re.compile(
    "a|b|big|code|del|em|font|i|img|ins|mark|o:p|s|small|span|strike|strong|sub|sup|u|wbr"
)
# Reviews are no HTML documents: a parser given a whole one would hide "a<b and c>d", or all that
# follows a stray "<". So this finds candidates, and the standard library says what each one is.
_TAG = re.compile(
    r"""(?=[<\[]) (?:  # this first test is only for speed
      (?P<hidden> <(?:script|style)\b[^<>]*+>[^<]*+</(?:script|style)> | <!(?:--|doctype)[^<>]*+>)
    | (?P<br> <[\s/]*+ br [\s/]*+> ) | </?[a-z] (?: ="[^<"]*+" | ='[^<']*+' | [^<>] )*+ >
    | (?P<bbcode> \[ (?: img\][^\[]*+\[/img | \* | /? (?: [bius] | url | colou?r | size | font
      | spoiler | strike | code | center | (?P<block> h[1-6r] | o?list | quote | table | t[rdh] ) )
      (?: =[^\[\]]*+ )? ) \] ) )""",
    re.VERBOSE | re.IGNORECASE,
)
BYTE = rf"[\x80-\xbf{bytes(range(0x80, 0xA0)).decode('cp1252', 'ignore')}]"
# UTF-8 that was once read as Windows-1252: "donâ€™t". Emoji that were are known as they stand.
_GARBLED = re.compile(rf"(?:[Â-Û]{BYTE}|(?:â[€‚„\x80]|[àáã-í]{BYTE}){BYTE})(?<!\s)")
_ESCAPE = re.compile(
    rf"(?=[&\\Â-í]) (?: (?P<garbled> {_GARBLED.pattern} ) |"  # the first test is only for speed
    r"""&(?:amp;)* (?P<entity> \#\d{1,7}; | \#[xX][\da-fA-F]{1,6}; | [a-zA-Z]\w{1,31};
                              | nbsp | (?:amp|quot)\b )
    | (?P<code> \\u (?i: d[89ab][\da-f]{2}\\u d[c-f][\da-f]{2} | [\da-f]{4} ) ) | (?P<nbsp> \\xa0 )
    | \\\\? (?: r\\\\? )? (?P<letter> [n"'] | [rt](?![a-z]) ) )""",
    re.VERBOSE,
)
_WINDOWS_PATH = re.compile(r"\b[A-Z]:(?:\\\S*)?\Z")
_LONGEST_PATH = 100
_ESCAPES = {"n": "\n", "r": "\n", "t": " "}


@dataclass(frozen=True)
class Rewritten:
    """A changed text that knows where in the original each of its characters stood."""

    text: str
    origins: NDArray[np.int64] | None = None  # a span for each character; None if none has moved

    def sub(self, pattern: Any, replace: Callable[[Any], str]) -> "Rewritten":
        """As `pattern.sub(replace, text)`. What replaces a match stands for the whole match."""
        edits = [
            (match.start(), match.end(), new)
            for match in pattern.finditer(self.text)
            if (new := replace(match)) != match[0]
        ]
        if not edits:
            return self
        origins = self.origins
        if origins is None:
            origins = np.arange(len(self.text))[:, None] + (0, 1)
        origins = origins.copy()
        copies = np.ones(len(self.text), dtype=int)
        parts, done = [], 0
        for start, end, new in edits:
            parts += [self.text[done:start], new]
            origins[start, 1] = origins[end - 1, 1]
            copies[start:end], copies[start] = 0, len(new)
            done = end
        return Rewritten("".join(parts) + self.text[done:], origins.repeat(copies, axis=0))

    def original_array(self, spans: NDArray[np.int64]) -> NDArray[np.int64]:
        """Where these spans, none of them empty, stand in the original."""
        return spans if self.origins is None else self.origins[spans - (0, 1), (0, 1)]

    def original_spans(self, spans: Iterable[Span]) -> list[Span]:
        spans = list(spans)
        if self.origins is None or not spans:
            return spans
        return [(start, end) for start, end in self.original_array(np.array(spans)).tolist()]


def rendered(text: str) -> Rewritten:
    """The text with its tags, entities and backslash escapes turned into what they show."""
    shown = _unescaped(text)  # first, since a tag may itself be escaped: "&lt;br&gt;"
    return shown.sub(_TAG, _in_place_of_tag) if "<" in shown.text or "[" in shown.text else shown


def markup_in(text: str) -> Iterator[tuple[Span, str]]:
    """Each piece of markup, and what it shows."""
    for match in _ESCAPE.finditer(text):
        if (shown := _in_place_of_escape(match)) != match[0]:
            yield match.span(), shown
    unescaped = _unescaped(text)
    for match in _TAG.finditer(unescaped.text):
        if (shown := _in_place_of_tag(match)) != match[0]:
            yield unescaped.original_spans([match.span()])[0], shown


def visible_text(text: str, start: int = 0, end: int | None = None) -> str:
    """What a reader sees of `text[start:end]`, on one line. Emoji stay.

    Pass the whole review and the offsets, since a slice could begin or end inside a tag.
    """
    shown = rendered(text)
    bounds = [start, len(text) if end is None else end]
    if shown.origins is not None:
        bounds = np.searchsorted(shown.origins[:, 0], bounds).tolist()
    return re.sub(r"\s+", " ", shown.text[slice(*bounds)])


def _unescaped(text: str) -> Rewritten:
    may_have_escapes = "&" in text or "\\" in text or (not text.isascii() and _GARBLED.search(text))
    return (
        Rewritten(text).sub(_ESCAPE, _in_place_of_escape) if may_have_escapes else Rewritten(text)
    )


def _in_place_of_escape(match: re.Match[str]) -> str:
    if match["garbled"]:
        from ftfy.badness import is_bad

        around = match.string[max(0, match.start() - 6) : match.end() + 6]
        content = b"".join(x.encode("latin-1" if x <= "ÿ" else "cp1252") for x in match[0])
        letter = content.decode(errors="ignore")
        return letter if letter and is_bad(around) else match[0]
    if entity := match["entity"]:
        if entity.startswith("#") or entity in html5:
            return html.unescape(f"&{entity}")
        return html.unescape(match[0]) if match[0].startswith("&amp;") else match[0]
    if match["code"]:
        return json.loads(f'"{match[0]}"')
    if match["nbsp"]:
        return " "
    start = match.start()
    is_path = _WINDOWS_PATH.search(match.string, max(0, start - _LONGEST_PATH), start)
    return match[0] if is_path else _ESCAPES.get(match["letter"], match["letter"])


def _in_place_of_tag(match: re.Match[str]) -> str:
    text, (start, end) = match.string, match.span()
    if match["br"] or match["block"] or match[0] == "[*]":
        return PARAGRAPH_BREAK
    name = "" if match["hidden"] or match["bbcode"] else _TagReader(match[0]).name
    if name is None:
        return match[0]
    if _BLOCKS.fullmatch(name):
        return PARAGRAPH_BREAK
    before, after = text[start - 1 : start], text[end : end + 1]
    parts_words = after.isalnum() and (before.isalnum() or before in tuple(".,;:!?>"))
    return " " if parts_words else ""


class _TagReader(HTMLParser):
    """A tag has a known name, a slash or an attribute with a value, unlike "<ESC>"."""

    name: str | None = None

    def __init__(self, source: str) -> None:
        super().__init__()
        self.feed(source)

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        is_known = _BLOCKS.fullmatch(tag) or _INLINE.fullmatch(tag)
        if (is_known and not attrs) or any(value is not None for _, value in attrs):
            self.name = tag

    def handle_endtag(self, tag: str) -> None:  # also called for "<br />"
        self.name = tag
