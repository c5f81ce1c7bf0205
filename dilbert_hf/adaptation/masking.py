"""Adapting by CMLM's masks: copies of the source in which the tagger cannot see the category words.

It then has to know an aspect by its place in the sentence, which is what two domains share.
"""

from collections.abc import Sequence

import numpy as np
from transformers import PreTrainedTokenizerBase

from dilbert_hf.adaptation.lesson import Lesson
from dilbert_hf.encoders.pieces import NO_WORD, special_tokens
from dilbert_hf.encoders.wrapper import IGNORED
from dilbert_hf.pretraining.masking import DataCollatorForCategoryMasking
from dilbert_hf.recipes.settings import CmlmSettings
from dilbert_hf.similarity.table import CategorySimilarity
from dilbert_hf.tagging.rows import Row


def masking_lesson(
    rows: Sequence[Row],
    tokenizer: PreTrainedTokenizerBase,
    similarity: CategorySimilarity | None,
    settings: CmlmSettings,
    seed: int,
) -> Lesson:
    """The table may be None for random masking."""
    maskable = [_with_words(row, tokenizer, similarity) for row in rows]
    copies, masked = settings.source_copies, []
    for draw in range(seed * copies, (seed + 1) * copies):
        mask = DataCollatorForCategoryMasking(tokenizer, settings.alpha, settings.strategy, draw)
        masked += [
            row | {"input_ids": mask([words])["input_ids"][0].tolist()}
            for row, words in zip(rows, maskable, strict=True)
        ]
    return Lesson(labeled=masked)


def _with_words(
    row: Row, tokenizer: PreTrainedTokenizerBase, similarity: CategorySimilarity | None
) -> Row:
    ids = np.asarray(row["input_ids"])
    word_ids = np.cumsum(row["columns"]["tags"] != IGNORED) - 1
    word_ids[len(ids) - len(special_tokens(tokenizer)[1]) :] = NO_WORD
    words = [str(tokenizer.decode(ids[word_ids == n])).strip() for n in range(word_ids.max() + 1)]
    scores = {"word_scores": similarity.lookup(words).max(axis=1)} if similarity else {}
    return {"input_ids": ids, "word_ids": word_ids, **scores}
