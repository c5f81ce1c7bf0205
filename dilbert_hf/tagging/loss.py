"""The tagger's loss, in the form of the Trainer's `compute_loss_func`."""

from dataclasses import dataclass
from typing import Any

import torch
from accelerate.utils import reduce
from torch.nn.functional import cross_entropy
from transformers import TrainerCallback

from dilbert_hf.pretraining.masking import IGNORED
from dilbert_hf.tagging.hints import PRODUCT_NAME, TERM_BEGINS, TERM_GOES_ON
from dilbert_hf.tagging.tags import BEGIN, INSIDE, OUTSIDE, POLARITIES, TAGS

# Until the tagger has learnt something from the labels, sharpening would only fix its noise.
_LABELS_ONLY_UNTIL = 1 / 6
_EPSILON = 1e-6


@dataclass
class TaggingLoss(TrainerCallback):
    """Cross-entropy on labelled words, plus pulls on the hinted words of unlabelled rows.

    Every word of a step weighs the same, however the step is split among processes. A tagger
    trained on another domain finds too few aspects, and takes the product's name for one.
    """

    aspect_share: float  # 0 where there are no unlabelled rows
    share_weight: float
    entropy_weight: float
    category_weight: float
    product_weight: float
    sentiment_weight: float = 0
    uses_unlabeled: bool = False

    def on_step_begin(self, args: Any, state: Any, control: Any, **kwargs: Any) -> None:
        self.uses_unlabeled = state.global_step >= _LABELS_ONLY_UNTIL * state.max_steps

    def __call__(
        self, outputs: Any, labels: torch.Tensor, num_items_in_batch: torch.Tensor | None = None
    ) -> torch.Tensor:
        is_word = labels != IGNORED
        logits, labels = outputs.logits[is_word].float(), labels[is_word]
        total = logits.new_zeros(())
        if logits.shape[1] > len(TAGS):
            # Spans are learnt on the sum over polarities, so a span may lack one.
            polar = logits[:, 1:].unflatten(1, (len(POLARITIES), 2))
            is_known = labels >= len(TAGS)
            total = self.sentiment_weight * cross_entropy(
                polar[is_known].logsumexp(2), labels[is_known] // len(TAGS) - 1, reduction="sum"
            )
            logits = torch.cat([logits[:, :1], polar.logsumexp(1)], dim=1)
        is_labeled = labels >= 0
        tags = labels[is_labeled] % len(TAGS)
        total = total + cross_entropy(logits[is_labeled], tags, reduction="sum")
        if self.uses_unlabeled and self.aspect_share:
            total = total + self._unlabeled_loss(logits[~is_labeled], labels[~is_labeled])
        return total / (len(labels) if num_items_in_batch is None else num_items_in_batch)

    def _unlabeled_loss(self, logits: torch.Tensor, hints: torch.Tensor) -> torch.Tensor:
        logs = logits.log_softmax(dim=-1)
        outside = logs[:, OUTSIDE].exp().clamp(_EPSILON, 1 - _EPSILON)
        inside = 1 - outside
        entropy = -(inside * inside.log() + outside * outside.log()).sum()
        return (
            self.share_weight * self._share_loss(inside)
            + self.entropy_weight * entropy
            - self.category_weight * logs[hints == TERM_BEGINS, BEGIN].sum()
            - self.category_weight * logs[hints == TERM_GOES_ON, INSIDE].sum()
            - self.product_weight * logs[hints == PRODUCT_NAME, OUTSIDE].sum()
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
