"""A tagger that is given a language that it was not made for says so, once."""

import logging
from collections.abc import Sequence
from typing import Any

from dilbert_hf.text.languages import ENGLISH, detect_languages, language_names

logger = logging.getLogger(__name__)

_TEXTS_READ = 50  # of each chunk
_MULTILINGUAL_VOCABULARY = 100_000


class LanguageCheck:
    def __init__(self, config: Any) -> None:
        """Nothing is known of another's model, or of a multilingual one that names no language."""
        self._known = getattr(config, "dilbert", {}).get("languages", [])
        is_small = getattr(config, "vocab_size", 0) < _MULTILINGUAL_VOCABULARY
        if hasattr(config, "dilbert") and is_small:
            self._known = self._known or [ENGLISH]

    def __call__(self, texts: Sequence[str]) -> None:
        if not self._known:
            return
        found = detect_languages(texts[:: 1 + len(texts) // _TEXTS_READ])
        # Only the commonest counts: every large file has a few reviews in other languages.
        if found and found[0] not in self._known:
            logger.warning(
                "This tagger was made for %s, but the text seems to be in %s, so its results may "
                "be poor. Adapt a tagger on this text.",
                language_names(self._known),
                language_names(found),
            )
            self._known = []
