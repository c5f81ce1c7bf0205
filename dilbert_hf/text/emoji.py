"""Emoji and other pictures, which part words as a space does and which no tagger reads.

Many tokenizers turn a word that touches one into a single unknown piece, and no labelled data
teaches a tagger what they mean.
"""

import re

import regex

from dilbert_hf.text.markup import BYTE

# \p{So} adds stars, ticks and flags. Half an emoji (\p{Cs}) and icon fonts (\p{Co}) count too.
_PICTURE = (
    r"[[\p{Extended_Pictographic}\p{So}\p{Emoji_Modifier}\p{Cs}\p{Co}\ufe0e\ufe0f\u20e3]--[¦©®°№™]]"
)
_JOINER = r"[\u200d\U000e0020-\U000e007f]"
_KEYCAP = r"[#*0-9]\ufe0f?\u20e3"
# Exports often hold emoji whose UTF-8 was once read as Windows-1252, and so begins "ðŸ".
_GARBLED = rf"ð[Ÿ\x9f]{BYTE}{{2}}|â[˜™šœž\x98-\x9e\xad]{BYTE}|ï¸\x8f"
EMOJI = regex.compile(rf"(?:{_KEYCAP}|{_PICTURE}{_JOINER}*+|{_GARBLED})++", regex.V1)

# The standard `re` is several times faster, and rules out most texts.
_BEYOND_LETTERS = re.compile(rf"[^\x00-\u024f\u2010-\u2027€]|{_GARBLED}")


def may_hold_emoji(text: str) -> bool:
    return not text.isascii() and _BEYOND_LETTERS.search(text) is not None
