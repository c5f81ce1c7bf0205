"""The tagger's loss: a sum over words, of parts that each read the columns they know."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

import torch
from torch.nn.functional import cross_entropy
from transformers import PreTrainedModel

from dilbert_hf.encoders.wrapper import IGNORED, Wrapper
from dilbert_hf.tagging.rows import UNKNOWN
from dilbert_hf.tagging.tags import POLARITIES, TAGS


@dataclass(frozen=True)
class Words:
    """The words of a batch, end to end: what the tagger makes of them, and their rows' columns."""

    logits: torch.Tensor  # over TAGS or POLAR_TAGS
    columns: Mapping[str, torch.Tensor]

    def column(self, name: str) -> torch.Tensor:
        """UNKNOWN throughout if no row of the batch has it."""
        return self.columns.get(name, torch.full_like(self.columns["source"], UNKNOWN))


Loss = Callable[[Words], torch.Tensor]


class TaggerWithLoss(Wrapper):
    """Every word of a step weighs the same, however the step is split among processes."""

    def __init__(self, stock: PreTrainedModel, losses: Sequence[Loss]) -> None:
        super().__init__(stock)
        self.losses = losses

    def forward(
        self,
        labels: torch.Tensor,
        words: Mapping[str, torch.Tensor],
        num_items_in_batch: torch.Tensor | None = None,
        **inputs: torch.Tensor,
    ) -> dict[str, torch.Tensor]:
        is_word = labels != IGNORED
        seen = Words(self.stock(**inputs).logits[is_word].float(), words)
        total = torch.stack([loss(seen) for loss in self.losses]).sum()
        return {
            "loss": total / (is_word.sum() if num_items_in_batch is None else num_items_in_batch)
        }


@dataclass(frozen=True)
class LabelLoss:
    """Cross-entropy on the `tags` and `sentiments` columns."""

    sentiment_weight: float

    def __call__(self, words: Words) -> torch.Tensor:
        total = _known_only(role_logits(words.logits), words.column("tags"))
        if words.logits.shape[1] > len(TAGS):
            sentiments = _known_only(_polar(words.logits).logsumexp(2), words.column("sentiments"))
            total = total + self.sentiment_weight * sentiments
        return total


def role_logits(logits: torch.Tensor) -> torch.Tensor:
    """O, B and I. Spans are learnt on the sum over polarities, so a span may lack one."""
    if logits.shape[1] == len(TAGS):
        return logits
    return torch.cat([logits[:, :1], _polar(logits).logsumexp(1)], dim=1)


def _polar(logits: torch.Tensor) -> torch.Tensor:
    return logits[:, 1:].unflatten(1, (len(POLARITIES), 2))


def _known_only(logits: torch.Tensor, classes: torch.Tensor) -> torch.Tensor:
    return cross_entropy(logits, classes, ignore_index=UNKNOWN, reduction="sum")
