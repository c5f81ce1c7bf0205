"""Adapting from the lexicon: swap its terms into the source, and hint at them in the target.

A tagger from another domain finds too few aspects, and takes the product's name for one.
"""

import logging
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from accelerate.utils import reduce
from transformers import TrainerCallback

from dilbert_hf.adaptation.parts import ExtraTraining, TargetText
from dilbert_hf.encoders.pieces import FastTokenizer, split_into_pieces
from dilbert_hf.lexicon.swapping import swap_terms
from dilbert_hf.lexicon.terms import Lexicon
from dilbert_hf.recipes.settings import LexiconSettings
from dilbert_hf.tagging.loss import Words, role_logits
from dilbert_hf.tagging.passages import Windows
from dilbert_hf.tagging.rows import TARGET, UNKNOWN, Row, labeled_rows, word_rows
from dilbert_hf.tagging.tags import BEGIN, INSIDE, OUTSIDE
from dilbert_hf.text.words import lowercase_words

logger = logging.getLogger(__name__)

_MIN_WORDS = 4  # "Thanks!" has no aspect, and should not be pushed to have its share of them
# The lexicon's terms are not all aspects, and a tagger that is held below them picks the best.
_ASPECTS_PER_TERM = 0.75
_SHARE_BOUNDS = (0.03, 0.3)
# Until the tagger has learnt something from the labels, sharpening would only fix its noise.
_LABELS_ONLY_UNTIL = 1 / 6
_EPSILON = 1e-6


def from_lexicon(target: TargetText, settings: LexiconSettings) -> ExtraTraining:
    lexicon, tokenizer = target.lexicon, target.tokenizer
    swapped: list[Row] = []
    for number, source in enumerate(target.sources):
        keeps_product = target.tags_the_product and not source.marks_every_mention
        copies, seed = settings.swapped_copies, target.seed + number
        reviews = swap_terms(source.reviews, lexicon, copies, seed, keeps_product)
        swapped += labeled_rows(reviews, tokenizer, number)
    if not settings.target_ratio:
        return ExtraTraining(labeled=swapped)
    hinted = list(hinted_rows(target.sentences, tokenizer, lexicon))
    share = settings.aspect_share or estimate_aspect_share(hinted)
    logger.info("Found %d likely terms; aspect share %.3f.", len(lexicon.terms), share)
    return ExtraTraining(
        labeled=swapped,
        unlabeled=hinted,
        ratio=settings.target_ratio,
        losses=[HintLoss(settings, share)],
        outcome={"aspect_share": share},
    )


def hinted_rows(
    sentences: Sequence[str], tokenizer: FastTokenizer, lexicon: Lexicon
) -> Iterator[Row]:
    """The `hints` column has B and I on the lexicon's terms, and O on the product's names."""
    sentences = [s for s in sentences if len(lowercase_words(s)) >= _MIN_WORDS] or sentences
    windows = Windows(tokenizer)
    for sentence, pieces in zip(sentences, split_into_pieces(tokenizer, sentences), strict=True):
        words = [sentence[start:end].lower() for start, end in pieces.words.tolist()]
        hints = np.full(len(words), UNKNOWN)
        for start, stop in lexicon.find(words):
            hints[start:stop] = [BEGIN] + [INSIDE] * (stop - start - 1)
        for start, stop in lexicon.find_product_names(words):
            hints[start:stop] = OUTSIDE
        yield from word_rows(pieces, windows, TARGET, hints=hints)


def estimate_aspect_share(rows: Sequence[Row]) -> float:
    """The share of the target's words that are in aspects, from the share that are in terms."""
    hints = np.concatenate([[], *(row["columns"]["hints"] for row in rows)])
    in_terms = (hints >= BEGIN).sum() / max(int((hints >= UNKNOWN).sum()), 1)
    return round(float(np.clip(_ASPECTS_PER_TERM * in_terms, *_SHARE_BOUNDS)), 4)


@dataclass
class HintLoss(TrainerCallback):
    """Pulls the target's words towards their hints, the expected share and confident tags."""

    settings: LexiconSettings
    aspect_share: float
    has_begun: bool = False

    def on_step_begin(self, args: Any, state: Any, control: Any, **kwargs: Any) -> None:
        self.has_begun = state.global_step >= _LABELS_ONLY_UNTIL * state.max_steps

    def __call__(self, words: Words) -> torch.Tensor:
        if not self.has_begun:
            return words.outputs.new_zeros(())
        is_target, weights = words.column("source") == TARGET, self.settings
        logs = role_logits(words.term_logits[is_target]).log_softmax(dim=-1)
        hints = words.column("hints")[is_target]
        outside = logs[:, OUTSIDE].exp().clamp(_EPSILON, 1 - _EPSILON)
        inside = 1 - outside
        entropy = -(inside * inside.log() + outside * outside.log()).sum()
        return (
            weights.share_weight * self._share_loss(inside)
            + weights.entropy_weight * entropy
            - weights.term_weight * logs[hints == BEGIN, BEGIN].sum()
            - weights.term_weight * logs[hints == INSIDE, INSIDE].sum()
            - weights.product_weight * logs[hints == OUTSIDE, OUTSIDE].sum()
        )

    def _share_loss(self, inside: torch.Tensor) -> torch.Tensor:
        """KL(expected share, mean of `inside` over all processes), once for each word here."""
        local = torch.stack([inside.sum().detach(), inside.new_tensor(len(inside))])
        total, count = reduce(local, "sum") if torch.distributed.is_initialized() else local
        mean, prior = (total / count.clamp(min=1)).clamp(_EPSILON, 1 - _EPSILON), self.aspect_share
        divergence = prior * (prior / mean).log() + (1 - prior) * ((1 - prior) / (1 - mean)).log()
        # No gradient flows through the reduction, so each word is given the slope directly.
        slope = (1 - prior) / (1 - mean) - prior / mean
        return len(inside) * divergence + slope * (inside - inside.detach()).sum()
