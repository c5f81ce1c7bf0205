"""Unlabelled sentences as rows, with what the lexicon suggests of each word in place of a tag."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from dilbert_hf.encoders.pieces import FastTokenizer, split_into_pieces
from dilbert_hf.lexicon.terms import Lexicon
from dilbert_hf.tagging.features import word_labeled_rows
from dilbert_hf.tagging.passages import Windows
from dilbert_hf.text.words import lowercase_words

# The labels of words in unlabelled rows. Real tags are 0 and up.
NO_HINT, PRODUCT_NAME, TERM_BEGINS, TERM_GOES_ON = -1, -2, -3, -4

_MIN_WORDS = 4  # "Thanks!" has no aspect, and should not be pushed to have its share of them
# The lexicon's terms are not all aspects, and a tagger that is held below them picks the best.
_ASPECTS_PER_TERM = 0.75
_SHARE_BOUNDS = (0.03, 0.3)


def hinted_rows(
    sentences: Sequence[str], tokenizer: FastTokenizer, lexicon: Lexicon
) -> Iterator[dict[str, Any]]:
    sentences = [s for s in sentences if len(lowercase_words(s)) >= _MIN_WORDS] or sentences
    names: dict[str, list[list[str]]] = {}
    for name in filter(None, map(str.split, lexicon.product_names)):
        names.setdefault(name[0], []).append(name)
    windows = Windows(tokenizer)
    for sentence, pieces in zip(sentences, split_into_pieces(tokenizer, sentences), strict=True):
        words = [sentence[start:end].lower() for start, end in pieces.words.tolist()]
        hints = [NO_HINT] * len(words)
        for start, stop in lexicon.find(words):
            hints[start:stop] = [TERM_BEGINS] + [TERM_GOES_ON] * (stop - start - 1)
        for start, word in enumerate(words):
            for name in names.get(word, ()):
                # After a term's word it may end an aspect instead: "coffee machine".
                ends_term = start and words[start - 1] in lexicon.term_words
                if words[start : start + len(name)] == name and not ends_term:
                    hints[start : start + len(name)] = [PRODUCT_NAME] * len(name)
        yield from word_labeled_rows(pieces, hints, windows)


def estimate_aspect_share(rows: Sequence[dict[str, Any]]) -> float:
    """The share of the target's words that are in aspects, from the share that are in terms."""
    labels = np.array([label for row in rows for label in row["labels"] if label >= TERM_GOES_ON])
    in_terms = np.count_nonzero(labels <= TERM_BEGINS) / max(len(labels), 1)
    return round(float(np.clip(_ASPECTS_PER_TERM * in_terms, *_SHARE_BOUNDS)), 4)
