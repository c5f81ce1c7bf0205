"""Which terms are one term: "Wi-Fi" and "wifi", "bed" and "beds", "ambience" and "ambiance"."""

import re
import unicodedata
from collections import Counter
from collections.abc import Mapping

_PLURALS = [("s", ""), ("ies", "y"), ("ves", "f"), ("ves", "fe")]
_PLURALS += [(f"{ending}es", ending) for ending in ("s", "x", "z", "ch", "sh", "o")]
_IGNORED = re.compile(r"[\s'’\u0300-\u036f]|(?<=\w)[-\u2010\u2011](?=\w)")
_SHORTEST_MISSPELT = 6  # in shorter words a vowel makes another word: "water", "waiter"


def merge_variants(counts: Mapping[str, int]) -> dict[str, str]:
    """For each spelling, the commonest spelling of its term."""
    plain = {term: _IGNORED.sub("", unicodedata.normalize("NFKD", term)) for term in counts}
    seen = set(plain.values())
    singular = {spelling: _singular(spelling, seen) for spelling in seen}
    commonest: dict[str, str] = {}
    return {
        term: commonest.setdefault(_skeleton(singular[plain[term]]), term)
        for term, _ in Counter(counts).most_common()
    }


def _singular(word: str, seen: set[str]) -> str:
    """A singular counts only if it occurs, so "lens" and "wireless" are left alone."""
    for plural, ending in _PLURALS:
        stem = word.removesuffix(plural) + ending
        if word.endswith(plural) and not word.endswith("ss") and len(stem) > 1 and stem in seen:
            return stem
    return word


def _skeleton(word: str) -> str:
    """Most misspellings are of an inner vowel or a doubled letter, past the first syllable."""
    if len(word) < _SHORTEST_MISSPELT or not (word.isascii() and word.isalpha()):
        return word
    rest = re.sub(r"(.)\1", r"\1", word[2:])
    return f"{word[:2]} {rest[0]}{re.sub('[aeiou]+', '.', rest[1:-1])}{rest[-1]}"
