"""Where new labels say nothing, a tagger that is trained further is held to its own outputs."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from torch.nn.functional import kl_div

from dilbert_hf.encoders.wrapper import IGNORED
from dilbert_hf.tagging import outputs
from dilbert_hf.tagging.heads import Tagger
from dilbert_hf.tagging.loss import Words, two_classes
from dilbert_hf.tagging.rows import UNKNOWN, Row
from dilbert_hf.tagging.tags import NEGATIVE, NEUTRAL, OUTSIDE, POLARITIES, POSITIVE, TAGS

_ROWS_AT_ONCE = 32
_LINKS = slice(outputs.QUERIES.start, outputs.KEYS.stop)
_LINK_WEIGHT = 0.5


@dataclass(frozen=True)
class RetentionLoss:
    """The earlier chances stand in, not the earlier spans, which have the threshold in them."""

    earlier: torch.Tensor  # the column `earlier` holds each word's row in this
    heads: Collection[str]  # those that it had

    def __call__(self, words: Words) -> torch.Tensor:
        is_kept = words.column("earlier") != UNKNOWN

        def column(name: str) -> torch.Tensor:
            return words.column(name)[is_kept]

        now = words.outputs[is_kept]
        then = self.earlier[column("earlier").cpu()].to(now)
        heads = {"": outputs.TERMS}
        heads |= {"opinion_": outputs.OPINIONS} if "opinions" in self.heads else {}
        total = now[:0].sum()
        for prefix, part in heads.items():
            labels = column(f"{prefix}tags"), column(f"{prefix}sentiments")
            total = total + _span_drift(now[:, part], then[:, part], *labels)
        if "every mention" in self.heads:
            source = column("source")
            is_taught = torch.isin(source, source.new_tensor([*words.conventions.every_mention]))
            total = total + _squares((now - then)[~is_taught, outputs.EVERY_MENTION])
        if "opinions" in self.heads:
            total = total + _LINK_WEIGHT * _squares((now - then)[column("has_links") != 1, _LINKS])
        if "clauses" in self.heads:
            felt, opens = outputs.CLAUSE_SENTIMENTS, outputs.OPENS_CLAUSE
            is_open = column("clause_sentiments") == UNKNOWN
            total = total + _divergence(now[is_open, felt], then[is_open, felt])
            total = total + _divergence(*(two_classes(x[:, opens]) for x in (now, then)))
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
    earlier = torch.cat(found)
    for row in ordered:
        is_word = row["columns"]["tags"] != IGNORED
        if tagger.heads:
            opens = earlier[first : first + is_word.sum(), outputs.OPENS_CLAUSE].numpy() > 0
            _spread_over_clauses(row["columns"], is_word, opens.cumsum())
        row["columns"]["earlier"] = np.where(is_word, first + is_word.cumsum() - 1, IGNORED)
        first += is_word.sum()
    return earlier


def _spread_over_clauses(columns: dict[str, Any], is_word: np.ndarray, clauses: np.ndarray) -> None:
    """A clause overrules its terms, so a corrected term must correct the whole of it."""
    marked = np.stack([columns[x][is_word] for x in columns if x.endswith("sentiments")])
    felt = np.full(len(clauses), UNKNOWN)
    for sentiment in (NEUTRAL, POSITIVE, NEGATIVE):  # the last wins
        felt[np.isin(clauses, clauses[(marked == sentiment).any(axis=0)])] = sentiment
    columns["clause_sentiments"] = np.full(len(is_word), IGNORED)
    columns["clause_sentiments"][is_word] = felt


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
