"""The tagger's loss: a sum over words, of parts that each read the columns they know."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field

import torch
from torch.nn.functional import binary_cross_entropy_with_logits, cross_entropy, pad

from dilbert_hf.encoders.wrapper import IGNORED, Wrapper
from dilbert_hf.tagging import outputs
from dilbert_hf.tagging.heads import Tagger
from dilbert_hf.tagging.rows import UNKNOWN
from dilbert_hf.tagging.tags import NEUTRAL, POLARITIES, TAGS

_CLAUSE_SENTIMENT_WEIGHT = 0.5  # every word of a clause repeats its label


@dataclass(frozen=True)
class Conventions:
    """The sources whose rows train another head than the one that extraction uses."""

    every_mention: Collection[int] = ()
    short_opinions: Collection[int] = ()


@dataclass(frozen=True)
class Words:
    """The words of a batch, end to end: what the tagger makes of them, and their rows' columns."""

    outputs: torch.Tensor
    columns: Mapping[str, torch.Tensor]
    conventions: Conventions = field(default_factory=Conventions)

    @property
    def term_logits(self) -> torch.Tensor:
        """Over TAGS or POLAR_TAGS, under the convention of each word's source."""
        return self._head(outputs.TERMS, outputs.EVERY_MENTION, self.conventions.every_mention)

    @property
    def opinion_logits(self) -> torch.Tensor:
        return self._head(outputs.OPINIONS, outputs.SHORT_OPINIONS, self.conventions.short_opinions)

    def column(self, name: str) -> torch.Tensor:
        """UNKNOWN throughout if no row of the batch has it."""
        return self.columns.get(name, torch.full_like(self.columns["source"], UNKNOWN))

    def _head(self, logits: slice, offsets: slice, sources: Collection[int]) -> torch.Tensor:
        if not sources:
            return self.outputs[:, logits]
        source = self.columns["source"]
        applies = torch.isin(source, source.new_tensor(list(sources)))[:, None]
        return self.outputs[:, logits] + applies * self.outputs[:, offsets][:, outputs.ROLE_OF_TAG]


Loss = Callable[[Words], torch.Tensor]


class TaggerWithLoss(Wrapper):
    """Every word of a step weighs the same, however the step is split among processes."""

    def __init__(self, tagger: Tagger, losses: Sequence[Loss], conventions: Conventions) -> None:
        super().__init__(tagger)
        self.losses = losses
        self.conventions = conventions

    def forward(
        self,
        labels: torch.Tensor,
        words: Mapping[str, torch.Tensor],
        num_items_in_batch: torch.Tensor | None = None,
        **inputs: torch.Tensor,
    ) -> dict[str, torch.Tensor]:
        is_word = labels != IGNORED
        seen = Words(self.stock(**inputs)[is_word].float(), words, self.conventions)
        total = torch.stack([loss(seen) for loss in self.losses]).sum()
        return {
            "loss": total / (is_word.sum() if num_items_in_batch is None else num_items_in_batch)
        }


@dataclass(frozen=True)
class LabelLoss:
    """Cross-entropy on the `tags` and `sentiments` columns."""

    sentiment_weight: float

    def __call__(self, words: Words) -> torch.Tensor:
        labels = words.column("tags"), words.column("sentiments")
        return _span_loss(words.term_logits, *labels, self.sentiment_weight)


@dataclass(frozen=True)
class OpinionLoss:
    """The same on the opinions' columns, and for each opinion and term whether they are linked."""

    weight: float

    def __call__(self, words: Words) -> torch.Tensor:
        labels = words.column("opinion_tags"), words.column("opinion_sentiments")
        pairs = words.columns["pairs"]
        queries = _span_vectors(words.outputs[:, outputs.QUERIES], pairs[:, 0], pairs[:, 1])
        keys = _span_vectors(words.outputs[:, outputs.KEYS], pairs[:, 2], pairs[:, 3])
        links = outputs.LINK_SCALE * (queries * keys).sum(dim=1)
        linking = binary_cross_entropy_with_logits(links, pairs[:, 4].float(), reduction="sum")
        return self.weight * (_span_loss(words.opinion_logits, *labels, 1) + linking)


@dataclass(frozen=True)
class ClauseLoss:
    """Whether each word opens a clause, and its clause's sentiment.

    A term or opinion that praises or complains tells that sentiment too, so all labels teach it.
    """

    def __call__(self, words: Words) -> torch.Tensor:
        opens, felt = words.column("opens_clause"), words.column("clause_sentiments")
        for marked in (words.column("sentiments"), words.column("opinion_sentiments")):
            felt = torch.where((marked == UNKNOWN) | (marked == NEUTRAL), felt, marked)
        edges = _known_only(two_classes(words.outputs[:, outputs.OPENS_CLAUSE]), opens)
        logits = words.outputs[:, outputs.CLAUSE_SENTIMENTS]
        return edges + _CLAUSE_SENTIMENT_WEIGHT * _known_only(logits, felt)


def role_logits(logits: torch.Tensor) -> torch.Tensor:
    """O, B and I. Spans are learnt on the sum over polarities, so a span may lack one."""
    if logits.shape[1] == len(TAGS):
        return logits
    return torch.cat([logits[:, :1], _polar(logits).logsumexp(1)], dim=1)


def two_classes(log_odds: torch.Tensor) -> torch.Tensor:
    return pad(log_odds[:, None], (1, 0))


def _span_loss(
    logits: torch.Tensor, tags: torch.Tensor, sentiments: torch.Tensor, sentiment_weight: float
) -> torch.Tensor:
    total = _known_only(role_logits(logits), tags)
    if logits.shape[1] > len(TAGS):
        total = total + sentiment_weight * _known_only(_polar(logits).logsumexp(2), sentiments)
    return total


def _span_vectors(vectors: torch.Tensor, starts: torch.Tensor, stops: torch.Tensor) -> torch.Tensor:
    """The mean over each span, with the words' positions coded in."""
    turns = torch.from_numpy(outputs.rotation(len(vectors))).to(vectors.device)
    rotated = torch.view_as_complex(vectors.unflatten(1, (-1, 2)).contiguous()) * turns
    totals = pad(torch.view_as_real(rotated).flatten(1).cumsum(dim=0), (0, 0, 1, 0))
    return (totals[stops] - totals[starts]) / (stops - starts)[:, None]


def _polar(logits: torch.Tensor) -> torch.Tensor:
    return logits[:, 1:].unflatten(1, (len(POLARITIES), 2))


def _known_only(logits: torch.Tensor, classes: torch.Tensor) -> torch.Tensor:
    return cross_entropy(logits, classes, ignore_index=UNKNOWN, reduction="sum")
