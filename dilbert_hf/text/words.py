"""What a word and a sentence are, for the vectors, the masking, the tagger and the extractor."""

import re

import regex

from dilbert_hf.data.records import Span

# Scripts written without spaces: each character is a word, or a sentence would be one.
_UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}"
_LETTER = rf"[[\p{{L}}\p{{N}}]--[{_UNSPACED}]]"
_WORD = regex.compile(
    rf"{_LETTER}+(?:[\p{{M}}\u00ad\u200c\u200d]+{_LETTER}+)*\p{{M}}*|[^\s\p{{C}}\p{{M}}]\p{{M}}*",
    regex.V1,
)
_ASCII_WORD = re.compile(r"[A-Za-z0-9]+|[!-~]")  # the same on ASCII text, and much faster
_SENTENCE_GAP = regex.compile(
    r"""
    (?=\s) (?<=[.!?…]["'”’)]?) (?<!\b(?:\p{L}|(?i:mr|mrs|ms|dr|st|vs|approx))\.) \s++
    | (?<=[。！？]) \s*+
    | \n [^\S\n]*+ (?!\p{Ll}) \s*+     # a line that goes on in lower case was only wrapped
    | (?=\p{Lu}\p{Ll}) (?<=\p{Ll}{2}[.!?])   # "as always.The salad"
    """,
    regex.VERBOSE,
)
_SURROGATE = regex.compile(r"[\ud800-\udfff]")


def word_spans(text: str) -> list[Span]:
    """Runs of letters and digits, and single punctuation marks. Invisible marks are no words."""
    if text.isascii():
        return [match.span() for match in _ASCII_WORD.finditer(text)]
    return [match.span() for match in _WORD.finditer(text)]


def lowercase_words(text: str) -> list[str]:
    """The words of `word_spans`, spelt as the similarity table spells them."""
    if text.isascii():
        return _ASCII_WORD.findall(text.lower())
    return [word.lower() for word in _WORD.findall(text)]


def sentence_spans(text: str) -> list[Span]:
    """Sentences without the space around them. Together they cover every word."""
    edges = [0, *(edge for gap in _SENTENCE_GAP.finditer(text) for edge in gap.span()), len(text)]
    spans = []
    for start, end in zip(edges[::2], edges[1::2], strict=True):
        sentence = text[start:end]
        if stripped := sentence.strip():
            first = end - len(sentence.lstrip())
            spans.append((first, first + len(stripped)))
    return spans


def sentences(text: str) -> list[str]:
    return [text[start:end] for start, end in sentence_spans(text)]


def encodable(text: str) -> str:
    """Half an emoji (JSON allows it) crashes tokenizers and Arrow. Offsets stay as they are."""
    return text if text.isascii() else _SURROGATE.sub("\ufffd", text)
