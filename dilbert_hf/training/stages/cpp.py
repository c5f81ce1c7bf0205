"""Proxy prediction of the table's categories on sentences of the target."""

import logging
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from datasets import Dataset
from transformers import DataCollatorWithPadding, PreTrainedTokenizerBase

from dilbert_hf.data.corpus import Corpus, sample_sentences
from dilbert_hf.encoders.loading import load_tokenizer
from dilbert_hf.pretraining.proxy_labels import add_proxy_labels, category_scores, choose_beta
from dilbert_hf.pretraining.proxy_model import load_for_proxy_prediction
from dilbert_hf.recipes.settings import CppSettings
from dilbert_hf.similarity.table import CategorySimilarity
from dilbert_hf.training.processes import once
from dilbert_hf.training.run_folder import RunFolder
from dilbert_hf.training.stages.common import begin, finish
from dilbert_hf.training.trainer import train

logger = logging.getLogger(__name__)


def run_cpp(
    run: RunFolder,
    model: str,
    corpus: Corpus,
    similarity: CategorySimilarity,
    settings: CppSettings,
    seed: int,
) -> Path:
    facts = {
        "stage": "cpp",
        "seed": seed,
        "settings": settings.recorded(),
        "text": [corpus.facts()],
        "categories": list(similarity.categories),
        "similarity": [similarity.digest()],
    }
    stage = begin(run, "cpp", model, settings, facts)
    if not stage.is_finished:
        tokenizer = load_tokenizer(model)
        sample = once(lambda: sample_sentences(corpus, settings.sentences, seed, run.data))
        threshold = once(lambda: _threshold(sample, similarity, settings))
        options = {"tokenizer": tokenizer, "similarity": similarity, "beta": threshold["beta"]}
        rows = once(lambda: _rows(sample, options, stage.key.fingerprint))
        network = load_for_proxy_prediction(model, similarity.categories)
        collator = partial(_collate, padding=DataCollatorWithPadding(tokenizer))
        outcome = train(network, rows, collator, settings, seed, stage.checkpoints)
        finish(stage, network, model, threshold | outcome)
    return stage.path


def _threshold(
    sample: Corpus, similarity: CategorySimilarity, settings: CppSettings
) -> dict[str, float]:
    beta = settings.beta
    if beta is None:
        beta = choose_beta(sample, similarity, settings.label_rate)
    rate = float(np.mean(category_scores(sample, similarity) > beta))
    level = logging.INFO if 0.02 < rate < 0.8 else logging.WARNING
    logger.log(level, "Beta %.3f turns on %.0f%% of the proxy labels.", beta, 100 * rate)
    return {"beta": beta, "label_rate": rate}


def _rows(sample: Corpus, options: dict[str, Any], key: str) -> Dataset:
    return sample.dataset.map(
        _labeled_pieces,
        batched=True,
        fn_kwargs=options,
        remove_columns=["text"],
        new_fingerprint=key,
        desc="Adding proxy labels",
    )


def _labeled_pieces(
    batch: dict[str, list[str]],
    tokenizer: PreTrainedTokenizerBase,
    similarity: CategorySimilarity,
    beta: float,
) -> dict[str, Any]:
    input_ids = tokenizer(batch["text"], truncation=True, split_special_tokens=True)["input_ids"]
    lengths = [len(ids) for ids in input_ids]
    return {"input_ids": input_ids, "length": lengths, **add_proxy_labels(batch, similarity, beta)}


def _collate(rows: list[dict[str, Any]], padding: DataCollatorWithPadding) -> Any:
    return padding([{"input_ids": row["input_ids"], "labels": row["labels"]} for row in rows])
