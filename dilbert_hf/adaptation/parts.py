"""What a way to adapt is given, and what it gives to fine-tuning."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from transformers import PreTrainedTokenizerBase

from dilbert_hf.data.records import Review
from dilbert_hf.data.sources import Source
from dilbert_hf.lexicon.terms import Lexicon
from dilbert_hf.tagging.loss import Loss
from dilbert_hf.tagging.rows import Row


@dataclass(frozen=True)
class TargetText:
    """No label of the target is in here."""

    sources: Sequence[Source]
    sentences: Sequence[str]  # a sample of the target's
    categories: Sequence[str]
    lexicon: Lexicon
    tokenizer: PreTrainedTokenizerBase
    tagged: Sequence[Review]  # some of those sentences, by the tagger that training starts from
    tags_the_product: bool  # whether a judged mention of the product itself is to be a term
    seed: int


@dataclass(frozen=True)
class ExtraTraining:
    """Rows and losses beside those of the sources."""

    labeled: Sequence[Row] = ()  # read in every epoch, as the source's own rows are
    unlabeled: Sequence[Row] = ()  # these take turns
    ratio: float = 0  # unlabelled rows in an epoch for each labelled one
    losses: Sequence[Loss] = ()
    outcome: dict[str, Any] = field(default_factory=dict)  # for the stage's record
