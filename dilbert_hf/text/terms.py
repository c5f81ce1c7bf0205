"""When two terms are the same, where a term cannot reach, and which hyphens hold it together."""

import re

from dilbert_hf.text import Span
from dilbert_hf.text.emoji import EMOJI, may_hold_emoji
from dilbert_hf.text.markup import markup_in
from dilbert_hf.text.stop_words import PARTICLES, is_function_word
from dilbert_hf.text.words import lowercase_words

INNER_HYPHEN = re.compile(r"[-\u2010\u2011](?<=[^\W_].)(?=(?:\r?\n)?[^\W_])")  # wrapped too

_DASH = re.compile(r"--+|[—―]")
_CLITIC = re.compile(r"(?<=\w&)[^;]+;[a-z]{1,2}\b")  # of "chef&#39;s", from after the "&"
_LONGEST_PREFIX = 3  # "non-", "pre-", "e-"


def spelling(term: str) -> str:
    """As a term is shown in a list."""
    return " ".join(term.lower().split())


def term_key(term: str) -> str:
    """The same for "Seats" and "the seat", and for "check-in" and "check in"."""
    words = [word for word in lowercase_words(term) if word != "-"]
    words = words[1:] if len(words) > 1 and words[0] in ("the", "a", "an") else words
    return re.sub(r"(?<=\w\w[^s\W])s$", "", " ".join(words))


def barriers(text: str) -> list[Span]:
    """What no term holds: markup, emoji and dashes.

    A term is a slice of the text, so an entity that spells a letter has to stay: "caf&eacute;".
    """
    spans = [dash.span() for dash in _DASH.finditer(text)]
    if may_hold_emoji(text):
        spans += [emoji.span() for emoji in EMOJI.finditer(text)]
    for (start, end), shown in markup_in(text):
        if (
            shown in ("'", "’")
            and text[start] == "&"
            and (clitic := _CLITIC.match(text, start + 1))
        ):
            spans.append((start, clitic.end()))
        elif not shown.isalnum():
            spans.append((start, end))
    return spans


def completes(term_part: str, following: str) -> bool:
    """Whether a hyphen ties this next word to a term: "check-in", but not "staff-would"."""
    if following.lower() in PARTICLES or len(term_part) == 1:
        return True
    if len(following) == 1:  # "USB-C"
        return following not in ("I", "i", "a")
    return len(term_part) == len(following) == 2 and not is_function_word(following.lower())


def prefixes(preceding: str) -> bool:
    """Whether a hyphen ties this word to the term after it: "pre-flight", but not "late-crew"."""
    word = preceding.lower()
    is_short = len(word) <= _LONGEST_PREFIX and (len(word) == 1 or not is_function_word(word))
    return is_short or word in PARTICLES or word.isdigit()
