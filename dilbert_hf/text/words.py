"""What a word and a sentence are, for the vectors, the masking, the tagger and the extractor."""

import re

import regex

from dilbert_hf.text import Span
from dilbert_hf.text.emoji import EMOJI, may_hold_emoji
from dilbert_hf.text.lines import BULLETS, LIST_MARK, with_hard_breaks_marked
from dilbert_hf.text.markup import PARAGRAPH_BREAK, Rewritten, rendered
from dilbert_hf.text.stop_words import is_content_word, is_function_word

# Scripts written without spaces: each character is a word, or a sentence would be one.
_UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}"
_LETTER = rf"[[\p{{L}}\p{{N}}]--[{_UNSPACED}]]"
_WORD = regex.compile(
    rf"{_LETTER}+(?:[\p{{M}}\u00ad\u200c\u200d]+{_LETTER}+)*\p{{M}}*|[^\s\p{{C}}\p{{M}}]\p{{M}}*",
    regex.V1,
)
_ASCII_WORD = re.compile(r"[A-Za-z0-9]+|[!-~]")  # the same on ASCII text, and much faster
_SENTENCE_GAP = regex.compile(
    r"""
    (?=\s) (?<=[.!?…]["'”’)]?) (?<!\b(?:\p{L}|(?i:mr|mrs|ms|dr|st|vs|approx))\.)
      (?<!(?:\A|\u2029)\s*\d{1,2}\.) \s++     # the number of a list's item is no sentence
    | (?<=\p{Sentence_Terminal}) (?<![.!?]) (?!\d|\p{Sentence_Terminal}) \s*+   # "。", "।", "؟"
    | \u2029 \s*+
    | (?=\p{Lu}\p{Ll}) (?<=\p{Ll}{2}[.!?])   # "as always.The salad"
    """,
    regex.VERBOSE,
)
_SURROGATE = regex.compile(r"[\ud800-\udfff]")
_ODD_SPACE = re.compile(r"[\s\u200b]{2,}|[^\S ]|\u200b|\A | \Z")
_EMOJI_AND_SPACE = regex.compile(rf"(?:(?<!\s)\s++)?(?:{EMOJI.pattern}\s*+)++", regex.V1)
_OPEN_HYPHEN = re.compile(r"(?<=\w-)")
_BULLET = re.compile(f"[{BULLETS}{PARAGRAPH_BREAK}]")
_LAST_WORD = regex.compile(r"(?r)\b\p{Ll}+")  # (?r) matches backwards from the end
_OPENING_WORD = regex.compile(r"\p{Lu}\p{Ll}++(?!\s+\p{Lu}\p{Ll})")  # two capitals make a name
_PUNCTUATION = re.compile(r"[.,!?]")
_GAP_BEFORE_CAPITAL = regex.compile(
    rf"(?<=\b(\p{{Lu}}?\p{{Ll}}+) *) (?=({_OPENING_WORD.pattern}) )"
)


def running_text(text: str) -> Rewritten:
    """What a model reads: no markup, no emoji, and single spaces between words."""
    shown = rendered(text)
    if may_hold_emoji(shown.text):
        shown = shown.sub(_EMOJI_AND_SPACE, _in_place_of_emoji)
    text = shown.text
    if "  " in text or not text.isprintable() or text != text.strip():
        shown = shown.sub(_ODD_SPACE, _in_place_of_space)
    return shown


def plain_word_spans(running: str) -> list[Span]:
    """Runs of letters and digits, and single punctuation marks. Invisible marks are no words."""
    return [
        match.span() for match in (_ASCII_WORD if running.isascii() else _WORD).finditer(running)
    ]


def word_spans(text: str) -> list[Span]:
    """Where the words of the running text stand in `text`."""
    running = running_text(text)
    return running.original_spans(plain_word_spans(running.text))


def lowercase_words(text: str) -> list[str]:
    """The words of `word_spans`, spelt as the similarity table spells them."""
    text = rendered(text).text
    if text.isascii():
        return _ASCII_WORD.findall(text.lower())
    if may_hold_emoji(text):
        text = EMOJI.sub(" ", text)
    return [word.lower() for word in _WORD.findall(text)]


def has_content_word(text: str) -> bool:
    return any(map(is_content_word, lowercase_words(text)))


def sentence_spans(text: str) -> list[Span]:
    """Sentences without the space and markup around them. They cover all words but list marks."""
    shown = rendered(text)
    text = with_hard_breaks_marked(shown.text)  # from here on, every change keeps the length
    if may_hold_emoji(text):
        text = _EMOJI_AND_SPACE.sub(_as_gap, text)
    if not text.isascii():
        text = _BULLET.sub(PARAGRAPH_BREAK, text)
    if has_lost_its_stops(text):
        text = _GAP_BEFORE_CAPITAL.sub(_as_lost_stop, text)
    edges = [0, *(edge for gap in _SENTENCE_GAP.finditer(text) for edge in gap.span()), len(text)]
    spans = []
    for start, end in zip(edges[::2], edges[1::2], strict=True):
        if sentence := text[start:end].lstrip():
            first = end - len(sentence)
            sentence = sentence.rstrip()
            mark = LIST_MARK.match(sentence)
            spans.append((first + (mark.end() if mark else 0), first + len(sentence)))
    return shown.original_spans(spans)


def has_lost_its_stops(text: str) -> bool:
    """Some exports strip all punctuation: "The room was filthy The staff were lovely".

    A capital may also be a name's, or a German noun's, so it takes a "The" or "We" to show this.
    """
    gaps = () if _PUNCTUATION.search(text) else _GAP_BEFORE_CAPITAL.finditer(text)
    return any(is_function_word(gap[2].lower()) for gap in gaps)


def sentences(text: str) -> list[str]:
    return [text[start:end] for start, end in sentence_spans(text)]


def encodable(text: str) -> str:
    """Half an emoji (JSON allows it) crashes tokenizers and Arrow. Offsets stay as they are."""
    return text if text.isascii() else _SURROGATE.sub("\ufffd", text)


def _in_place_of_emoji(match: regex.Match[str]) -> str:
    return "" if match.string.startswith(tuple(".,;:!?)"), match.end()) else " "


def _in_place_of_space(match: re.Match[str]) -> str:
    text, (start, end) = match.string, match.span()
    is_wrapped_compound = "\n" in match[0] and _OPEN_HYPHEN.match(text, start)
    return "" if start == 0 or end == len(text) or is_wrapped_compound else " "


def _as_lost_stop(gap: regex.Match[str]) -> str:
    return " " if is_function_word(gap[1].lower()) else PARAGRAPH_BREAK


def _as_gap(match: regex.Match[str]) -> str:
    """An emoji may stand for a full stop: "great food😍 Rude staff"."""
    before = _LAST_WORD.match(match.string, 0, match.start())
    is_stop = before and not is_function_word(before[0])
    is_stop = is_stop and _OPENING_WORD.match(match.string, match.end())
    return (PARAGRAPH_BREAK if is_stop or _BULLET.search(match[0]) else " ") * len(match[0])
