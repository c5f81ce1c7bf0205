"""Adapting by self-training: the general tagger labels the target's sentences, and learns them.

From the very same sentences it would learn little. So they come back harder, with other terms in
them or with words hidden.
"""

from collections.abc import Iterator, Sequence

import numpy as np

from dilbert_hf.adaptation.parts import ExtraTraining, TargetText
from dilbert_hf.data.rewriting import with_aspects
from dilbert_hf.encoders.wrapper import IGNORED
from dilbert_hf.errors import DilbertError
from dilbert_hf.lexicon.swapping import swap_terms
from dilbert_hf.recipes.settings import SelfTrainingSettings
from dilbert_hf.tagging.rows import MADE_UP, Row, labeled_rows
from dilbert_hf.tagging.tags import OUTSIDE


def from_own_tags(target: TargetText, settings: SelfTrainingSettings) -> ExtraTraining:
    reviews, tokenizer = list(target.tagged), target.tokenizer
    if not settings.keeps_neutral:
        reviews = [with_aspects(r, lambda a: a.sentiment != "neutral") for r in reviews]
    if not (settings.noise and reviews):
        return ExtraTraining(
            unlabeled=[*labeled_rows(reviews, tokenizer, MADE_UP)], ratio=settings.ratio
        )
    reviews *= settings.sentences // len(reviews)  # a small text is read often, but never alike
    with_terms = [review for review in reviews if review.aspects]
    swapped = swap_terms(with_terms, target.lexicon, 1, target.seed, target.tags_the_product)
    if (mask_id := tokenizer.mask_token_id) is None:
        raise DilbertError("the tokenizer has no mask token; set self_training.noise=0")
    plain = list(labeled_rows(reviews, tokenizer, MADE_UP))
    rows = [
        *_masked(plain, mask_id, settings.noise, target.seed),
        *labeled_rows(swapped, tokenizer, MADE_UP),
    ]
    return ExtraTraining(unlabeled=rows, ratio=settings.ratio)


def _masked(rows: Sequence[Row], mask_id: int, share: float, seed: int) -> Iterator[Row]:
    """A word loses its first piece. Opinions stay, since nothing else tells their sentiment."""
    random = np.random.default_rng(seed)
    for row in rows:
        ids, columns = row["input_ids"], row["columns"]
        is_hidden = (random.random(len(ids)) < share) & (columns["tags"] != IGNORED)
        is_hidden &= columns.get("opinion_tags", OUTSIDE) == OUTSIDE
        yield row | {"input_ids": np.where(is_hidden, mask_id, ids).tolist()}
