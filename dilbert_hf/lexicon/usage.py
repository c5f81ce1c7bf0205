"""How a text uses each word, told from the English function words around it.

A review says "the screen is" of a part of its subject, even at first mention, but "this laptop" of
the subject itself, and "a problem" or "my wife" of other things.
"""

from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from itertools import pairwise

from dilbert_hf.text.stop_words import is_content_word

COPULAS = ("is", "was", "are", "were")
DEFINITE = ("the", "their", "our", "its")

_INDEFINITE = ("this", "my", "a", "an")
_BEFORE_NOUNS = (*DEFINITE, "a", "an", "my", "your", "his", "her")
_BEFORE_ADJECTIVES = [*COPULAS, "be", "been", "very", "so", "too", "not", "t"]
_BEFORE_ADJECTIVES += ["really", "pretty", "quite", "super"]
_BEFORE_VERBS = ["i", "we", "they", "you", "he", "she", "it", "who", "that", "to"]
_BEFORE_VERBS += ["will", "would", "can", "could", "didn"]
_CUES = frozenset((*_INDEFINITE, *_BEFORE_NOUNS, *_BEFORE_ADJECTIVES, *_BEFORE_VERBS))


class WordUsage:
    def __init__(self, sentences: Sequence[Sequence[str]]) -> None:
        """The sentences are lists of lower-case words."""
        self.counts = Counter(word for sentence in sentences for word in sentence)
        self.content_words = [word for word in self.counts if is_content_word(word)]
        self._pairs = Counter(
            pair
            for sentence in sentences
            for pair in pairwise(sentence)
            if pair[0] in _CUES or pair[1] in COPULAS
        )

    def after(self, cues: Iterable[str], word: str) -> int:
        return sum(self._pairs[cue, word] for cue in cues)

    def is_noun_like(self, word: str) -> bool:
        as_other = self.after(_BEFORE_ADJECTIVES + _BEFORE_VERBS, word)
        allowed = 0.5 * self.after(_BEFORE_NOUNS, word) + 0.05 * self.counts[word]
        return as_other <= allowed and not word.endswith("ly")

    def indefiniteness(self, word: str) -> float:
        """From 0 for "the screen is" to 1 for "a problem", over singular and plural."""
        forms: Collection[str] = {word, f"{word}s", word.removesuffix("s")}
        indefinite = sum(self.after(_INDEFINITE, form) for form in forms)
        as_subject = sum(self._pairs[form, copula] for form in forms for copula in COPULAS)
        definite = as_subject + sum(self.after(["the"], form) for form in forms)
        return indefinite / (indefinite + definite + 1)
