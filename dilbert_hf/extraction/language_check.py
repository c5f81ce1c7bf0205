"""A tagger does not read a review in a language that it cannot know."""

import logging
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from dilbert_hf.data.records import Review
from dilbert_hf.text.borrowed import blanked, borrowed_spans
from dilbert_hf.text.languages import ENGLISH, detect_languages, language_names, other_language
from dilbert_hf.text.non_answers import is_non_answer

logger = logging.getLogger(__name__)

_TEXTS_READ = 50  # of each chunk
_MULTILINGUAL_VOCABULARY = 100_000


class LanguageCheck:
    def __init__(self, config: Any) -> None:
        """Nothing is known of another's model, or of a multilingual one that names no language."""
        self._known = getattr(config, "dilbert", {}).get("languages", [])
        is_small = getattr(config, "vocab_size", 0) < _MULTILINGUAL_VOCABULARY
        self._is_strict, self._has_warned = hasattr(config, "dilbert") and is_small, False
        self._known = self._known or [ENGLISH] * self._is_strict

    def __call__(self, texts: Sequence[str]) -> list[str]:
        """What the tagger is to read of each text, at the same offsets. It warns once."""
        texts = [blanked(text, [span for span, _ in borrowed_spans(text)]) for text in texts]
        others = list(map(self._other_language, texts))
        if self._known and not self._has_warned:
            sample = [] if self._is_strict else texts[:: 1 + len(texts) // _TEXTS_READ]
            found = next(filter(None, [*others, *detect_languages(sample)[:1]]), self._known[0])
            if found not in self._known:
                self._has_warned = True
                logger.warning(
                    "This tagger was made for %s, but text seems to be in %s, so %s.",
                    *(language_names(self._known), language_names([found])),
                    "such reviews are not read; the tagger general-multilingual reads them"
                    if self._is_strict
                    else "its results may be poor; adapt a tagger on this text",
                )
        pairs = zip(texts, others, strict=True)
        return ["" if other or is_non_answer(text) else text for text, other in pairs]

    def marked(self, review: Review) -> Review:
        """A tagged review, set aside if its language is why nothing was found in it."""
        if review.marks or review.clauses or review.set_aside:
            return review
        return replace(review, set_aside=self._other_language(review.text) and "language")

    def _other_language(self, text: str) -> str | None:
        return other_language(text, self._known) if self._is_strict else None
