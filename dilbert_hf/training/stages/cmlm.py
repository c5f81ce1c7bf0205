"""Category-based masked language modelling on the domains' text."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import torch
from datasets import Dataset, concatenate_datasets

from dilbert_hf.data.corpus import Corpus
from dilbert_hf.encoders.loading import load_tokenizer
from dilbert_hf.pretraining.masked_lm import MaskedLM
from dilbert_hf.pretraining.masking import DataCollatorForCategoryMasking, tokenize_for_masking
from dilbert_hf.recipes.settings import CmlmSettings
from dilbert_hf.similarity.table import CategorySimilarity
from dilbert_hf.training.processes import once
from dilbert_hf.training.run_folder import RunFolder
from dilbert_hf.training.stages.common import Domain, begin, finish
from dilbert_hf.training.trainer import train

_WORDS_PER_WORKER = 1_000_000  # fewer do not repay starting a process


def run_cmlm(
    run: RunFolder,
    model: str,
    domains: Sequence[Domain],
    similarity: CategorySimilarity | None,
    settings: CmlmSettings,
    seed: int,
) -> Path:
    """The table may be None for random masking."""
    tables = [
        similarity.select(domain.categories)
        if similarity and settings.scoring == "own" and domain.categories
        else similarity
        for domain in domains
    ]
    facts = {
        "stage": "cmlm",
        "seed": seed,
        "settings": settings.recorded(),
        "text": [domain.corpus.facts() for domain in domains],
        "categories": list(similarity.categories) if similarity else [],
        "similarity": [table and table.digest() for table in tables],
    }
    stage = begin(run, "cmlm", model, settings, facts)
    if not stage.is_finished:
        tokenizer = load_tokenizer(model)
        options = {"tokenizer": tokenizer, "max_length": settings.max_length}
        rows = once(lambda: _rows(domains, tables, options, stage.key.fingerprint))
        network = MaskedLM(model, settings.embeddings_only)
        collator = DataCollatorForCategoryMasking(
            tokenizer, settings.alpha, settings.strategy, seed
        )
        outcome = train(network, rows, collator, settings, seed, stage.checkpoints)
        finish(stage, network, model, outcome)
    return stage.path


def _rows(
    domains: Sequence[Domain],
    tables: Sequence[CategorySimilarity | None],
    options: dict[str, Any],
    key: str,
) -> Dataset:
    parts = [
        domain.corpus.dataset.map(
            tokenize_for_masking,
            batched=True,
            fn_kwargs={**options, "similarity": table},
            remove_columns=["text"],
            new_fingerprint=f"{key}-{index}",
            num_proc=_workers_for(domain.corpus),
            desc="Tokenising",
        )
        for index, (domain, table) in enumerate(zip(domains, tables, strict=True))
    ]
    return concatenate_datasets([part for part in parts if len(part)] or parts)


def _workers_for(corpus: Corpus) -> int | None:
    count = min(torch.get_num_threads(), corpus.words // _WORDS_PER_WORKER, len(corpus))
    return count if count > 1 else None
