"""What raw text says about its own words: which name the product, and which a category."""

from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence
from itertools import pairwise
from typing import Any

import numpy as np
from transformers import PreTrainedTokenizerBase

from dilbert_hf.data.words import lowercase_words
from dilbert_hf.encoders.pieces import split_into_pieces
from dilbert_hf.similarity.stop_words import is_content_word
from dilbert_hf.similarity.table import UNRELATED, CategorySimilarity
from dilbert_hf.tagging.features import word_labeled_rows
from dilbert_hf.tagging.passages import Windows

# The labels of words in unlabelled rows. Real tags are 0 and up.
NO_HINT, PRODUCT_NAME, NEAR_CATEGORY = -1, -2, -3

_NEAR_CATEGORY_SHARE = 0.04
_MIN_WORDS = 4  # "Thanks!" has no aspect, and should not be pushed to have its share of them


def find_product_names(texts: Iterable[str]) -> list[str]:
    """English reviews say "this laptop" and "my Mac" of the product, but "the fan" of its parts."""
    counts = Counter(
        pair
        for text in texts
        for pair in pairwise(lowercase_words(text))
        if pair[0] in ("this", "my", "the") and is_content_word(pair[1])
    )
    after_this = {word: count for (first, word), count in counts.most_common() if first == "this"}
    frequent = max(5, 0.04 * max(after_this.values(), default=0))
    return [
        word
        for word, count in after_this.items()
        if count >= frequent and count + counts["my", word] >= 0.3 * counts["the", word]
    ]


def hinted_rows(
    sentences: Sequence[str],
    tokenizer: PreTrainedTokenizerBase,
    similarity: CategorySimilarity,
    product_names: Collection[str],
) -> Iterator[dict[str, Any]]:
    """Rows like the labelled ones, with a hint in place of each word's tag."""
    sentences = [s for s in sentences if len(lowercase_words(s)) >= _MIN_WORDS] or sentences
    pieces = split_into_pieces(tokenizer, sentences)
    words = [
        [sentence[start:end].lower() for start, end in aligned.words.tolist()]
        for sentence, aligned in zip(sentences, pieces, strict=True)
    ]
    names = [lowercase_words(name + ending) for name in product_names for ending in ("", "s")]
    singles = {name[0] for name in names if len(name) == 1}
    scores = [
        np.where([word in singles for word in row], UNRELATED, similarity.lookup(row).max(axis=1))
        for row in words
    ]
    threshold = np.quantile(np.concatenate([*scores, [UNRELATED]]), 1 - _NEAR_CATEGORY_SHARE)
    windows = Windows(tokenizer)
    for aligned, row, row_scores in zip(pieces, words, scores, strict=True):
        hints = np.where((row_scores >= threshold) & (row_scores > 0), NEAR_CATEGORY, NO_HINT)
        for start in range(len(row)):
            # After another content word it may end an aspect instead: "operating system".
            if start == 0 or not is_content_word(row[start - 1]):
                for name in names:
                    if row[start : start + len(name)] == name:
                        hints[start : start + len(name)] = PRODUCT_NAME
        yield from word_labeled_rows(aligned, hints.tolist(), windows)
