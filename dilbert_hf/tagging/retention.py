"""Where new labels say nothing, a tagger that is trained further is held to its own outputs."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from torch.nn.functional import kl_div

from dilbert_hf.encoders.wrapper import IGNORED
from dilbert_hf.tagging import outputs
from dilbert_hf.tagging.heads import Tagger
from dilbert_hf.tagging.loss import Words
from dilbert_hf.tagging.rows import UNKNOWN, Row
from dilbert_hf.tagging.tags import OUTSIDE, POLARITIES, TAGS

_ROWS_AT_ONCE = 32
_LINKS = slice(outputs.QUERIES.start, outputs.KEYS.stop)
_LINK_WEIGHT = 0.5


@dataclass(frozen=True)
class RetentionLoss:
    """The earlier chances stand in, not the earlier spans, which have the threshold in them."""

    earlier: torch.Tensor  # the column `earlier` holds each word's row in this
    has_opinions: bool
    has_conventions: bool

    def __call__(self, words: Words) -> torch.Tensor:
        is_kept = words.column("earlier") != UNKNOWN

        def column(name: str) -> torch.Tensor:
            return words.column(name)[is_kept]

        now = words.outputs[is_kept]
        then = self.earlier[column("earlier").cpu()].to(now)
        heads = {"": outputs.TERMS} | ({"opinion_": outputs.OPINIONS} if self.has_opinions else {})
        total = now[:0].sum()
        for prefix, part in heads.items():
            labels = column(f"{prefix}tags"), column(f"{prefix}sentiments")
            total = total + _span_drift(now[:, part], then[:, part], *labels)
        if self.has_conventions:
            source = column("source")
            is_taught = torch.isin(source, source.new_tensor([*words.conventions.every_mention]))
            total = total + _squares((now - then)[~is_taught, outputs.EVERY_MENTION])
        if self.has_opinions:
            total = total + _LINK_WEIGHT * _squares((now - then)[column("has_links") != 1, _LINKS])
        return total


@torch.no_grad()
def remember(
    tagger: Tagger, sources: Sequence[Sequence[Row]], collator: Callable[..., dict[str, Any]]
) -> torch.Tensor:
    """The tagger's outputs for each word. The rows gain the columns that `RetentionLoss` reads."""
    for rows in sources:
        # A format without links, such as CoNLL, does not say that no opinion has a term.
        has_links = any(row["pairs"][:, -1].any() for row in rows if "pairs" in row)
        for row in rows:
            if not has_links:
                row.pop("pairs", None)
            is_word = row["columns"]["tags"] != IGNORED
            row["columns"]["has_links"] = np.where(is_word, "pairs" in row, IGNORED)
    ordered = sorted((row for rows in sources for row in rows), key=lambda row: row["length"])
    first, found = 0, []
    tagger.eval()
    for start in range(0, len(ordered), _ROWS_AT_ONCE):
        batch = collator(ordered[start : start + _ROWS_AT_ONCE])
        inputs = (batch[name].to(tagger.device) for name in ("input_ids", "attention_mask"))
        found.append(tagger(*inputs).cpu()[batch["labels"] != IGNORED])
    for row in ordered:
        is_word = row["columns"]["tags"] != IGNORED
        row["columns"]["earlier"] = np.where(is_word, first + is_word.cumsum() - 1, IGNORED)
        first += is_word.sum()
    return torch.cat(found)


def _span_drift(
    now: torch.Tensor, then: torch.Tensor, tags: torch.Tensor, sentiments: torch.Tensor
) -> torch.Tensor:
    """Of the tags where they are unknown, and of the polarity of a span that was given none."""
    total = _divergence(now[tags == UNKNOWN], then[tags == UNKNOWN])
    if now.shape[1] > len(TAGS):
        lacks_polarity = (tags > OUTSIDE) & (sentiments == UNKNOWN)
        polarities = (
            logits[lacks_polarity, 1:].unflatten(1, (len(POLARITIES), 2)).logsumexp(2)
            for logits in (now, then)
        )
        total = total + _divergence(*polarities)
    return total


def _divergence(now: torch.Tensor, then: torch.Tensor) -> torch.Tensor:
    return kl_div(now.log_softmax(1), then.log_softmax(1), reduction="sum", log_target=True)


def _squares(moves: torch.Tensor) -> torch.Tensor:
    return moves.square().mean(dim=1).sum()
