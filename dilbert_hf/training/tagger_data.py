"""All that the tagger learns from: the source's labels, and what is made of the target's text."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from datasets import Dataset

from dilbert_hf.data.corpus import Corpus, sample_sentences
from dilbert_hf.data.records import Review
from dilbert_hf.encoders.pieces import FastTokenizer
from dilbert_hf.lexicon.categorizing import category_table
from dilbert_hf.lexicon.terms import build_lexicon
from dilbert_hf.similarity.table import CategorySimilarity
from dilbert_hf.tagging.features import labeled_rows
from dilbert_hf.tagging.hints import estimate_aspect_share, hinted_rows
from dilbert_hf.tagging.swapping import swap_terms
from dilbert_hf.training.recipes import FinetuneSettings

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class UnlabeledTarget:
    """What the tagger's loss on unlabelled text draws on."""

    corpus: Corpus
    similarity: CategorySimilarity
    product_names: Sequence[str] = ()  # the user's, beside those found in the text


@dataclass(frozen=True)
class TaggerData:
    rows: Dataset  # the labelled ones first
    labeled_count: int
    aspect_share: float | None = None
    category_table: CategorySimilarity | None = None


def prepare_tagger_data(
    labeled: Sequence[Review],
    target: UnlabeledTarget | None,
    tokenizer: FastTokenizer,
    settings: FinetuneSettings,
    seed: int,
    scratch: Path,
) -> TaggerData:
    rows = list(labeled_rows(labeled, tokenizer))
    if not target:
        return TaggerData(Dataset.from_list(rows), len(rows))
    sample = list(sample_sentences(target.corpus, settings.target_sentences, seed, scratch))
    lexicon = build_lexicon(sample, target.similarity, labeled, target.product_names)
    names = ", ".join(lexicon.product_names) or "none"
    logger.info("Names of the product, not of aspects: %s.", names)
    rows += labeled_rows(swap_terms(labeled, lexicon, settings.swapped_copies, seed), tokenizer)
    hinted = list(hinted_rows(sample, tokenizer, lexicon))
    share = settings.aspect_share or estimate_aspect_share(hinted)
    logger.info("Found %d likely terms; aspect share %.3f.", len(lexicon.terms), share)
    table = category_table(target.similarity, lexicon)
    return TaggerData(Dataset.from_list(rows + hinted), len(rows), share, table)
