"""A function for each stage. Each takes a model's name and returns the folder that it leaves."""

import logging
from collections.abc import Callable, Iterator, Sequence
from dataclasses import asdict, dataclass
from functools import partial
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np
import torch
from datasets import Dataset, concatenate_datasets
from transformers import DataCollatorWithPadding, PreTrainedTokenizerBase, set_seed

from dilbert_hf.data.categories import clean_categories
from dilbert_hf.data.corpus import Corpus, sample_sentences
from dilbert_hf.data.records import SENTIMENTS, Review
from dilbert_hf.encoders.loading import load_tokenizer, load_trainable_config, load_weights
from dilbert_hf.extraction.extractor import CONFIG_FORMAT_VERSION
from dilbert_hf.hub.record import fingerprint, identify, lineage, new_record
from dilbert_hf.lexicon import categorizing
from dilbert_hf.pretraining.masked_lm import load_masked_lm
from dilbert_hf.pretraining.masking import DataCollatorForCategoryMasking, tokenize_for_masking
from dilbert_hf.pretraining.proxy_labels import add_proxy_labels, category_scores, choose_beta
from dilbert_hf.pretraining.proxy_model import proxy_model_class
from dilbert_hf.similarity.build import build_similarity
from dilbert_hf.similarity.table import CategorySimilarity
from dilbert_hf.tagging.features import collate
from dilbert_hf.tagging.loss import TaggingLoss
from dilbert_hf.tagging.model import build_in_threshold, load_for_tagging, set_dropout
from dilbert_hf.tagging.tags import POLAR_TAGS, TAGS
from dilbert_hf.training.processes import once
from dilbert_hf.training.recipes import (
    CmlmSettings,
    CppSettings,
    FinetuneSettings,
    SimilaritySettings,
    StageSettings,
)
from dilbert_hf.training.run_folder import RunFolder
from dilbert_hf.training.tagger_data import UnlabeledTarget, prepare_tagger_data
from dilbert_hf.training.trainer import train

logger = logging.getLogger(__name__)

# Raise a stage's number when its code gives other results, so that old folders are not reused.
_CODE_VERSIONS = {"similarity": 2, "cmlm": 1, "cpp": 1, "finetune": 2}
_WORDS_PER_WORKER = 1_000_000  # fewer do not repay starting a process


@dataclass(frozen=True)
class Domain:
    """What is known of a domain without labels."""

    corpus: Corpus
    categories: Sequence[str] = ()


@dataclass(frozen=True)
class _Fitted:
    network: Any
    outcome: dict[str, Any]  # for the record
    category_table: CategorySimilarity | None = None


@dataclass(frozen=True)
class _Texts:
    corpora: Sequence[Corpus]

    def __iter__(self) -> Iterator[str]:
        return chain.from_iterable(self.corpora)


def run_similarity(run: RunFolder, domains: Sequence[Domain], settings: SimilaritySettings) -> Path:
    categories = all_categories(domains)
    corpora = [domain.corpus for domain in domains]
    is_local = Path(settings.vectors).exists()
    facts = {
        "stage": "similarity",
        "settings": {**asdict(settings), "vectors": "local" if is_local else settings.vectors},
        "categories": categories,
        "text": [corpus.facts() for corpus in corpora],
    }

    def build(draft: Path, _: Path) -> dict[str, Any]:
        logger.info("Scoring words against: %s.", ", ".join(categories))
        options = {**asdict(settings), "scratch": run.data}  # what a kill leaves goes with the run
        once(lambda: build_similarity(categories, _Texts(corpora), **options).save(draft))
        return facts

    key = fingerprint(_CODE_VERSIONS["similarity"], facts, identify(settings.vectors))
    return run.stage("similarity", key, new_record(), build)


def run_cmlm(
    run: RunFolder,
    model: str,
    domains: Sequence[Domain],
    similarity: CategorySimilarity | None,
    settings: CmlmSettings,
    seed: int,
) -> Path:
    """Masked LM on the domains' text. The table may be None for random masking."""
    tables = [
        similarity.select(domain.categories)
        if similarity and settings.scoring == "own" and domain.categories
        else similarity
        for domain in domains
    ]

    def prepare(tokenizer: PreTrainedTokenizerBase, key: str) -> Dataset:
        options = {"tokenizer": tokenizer, "max_length": settings.max_length}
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

    def fit(tokenizer: PreTrainedTokenizerBase, key: str, checkpoints: Path) -> _Fitted:
        rows = once(lambda: prepare(tokenizer, key))
        network = load_masked_lm(model)
        collator = DataCollatorForCategoryMasking(
            tokenizer, settings.alpha, settings.strategy, seed
        )
        return _Fitted(network, train(network, rows, collator, settings, seed, checkpoints))

    facts = {
        "text": [domain.corpus.facts() for domain in domains],
        "categories": list(similarity.categories) if similarity else [],
        "similarity": [table and table.digest() for table in tables],
    }
    return _train_stage(run, "cmlm", "cmlm", model, settings, seed, facts, fit)


def run_cpp(
    run: RunFolder,
    model: str,
    corpus: Corpus,
    similarity: CategorySimilarity,
    settings: CppSettings,
    seed: int,
) -> Path:
    """Proxy prediction of the table's categories on sentences of the corpus."""

    def prepare(tokenizer: PreTrainedTokenizerBase, key: str) -> tuple[Dataset, dict[str, float]]:
        sample = sample_sentences(corpus, settings.sentences, seed, run.data)
        beta = settings.beta
        if beta is None:
            beta = choose_beta(sample, similarity, settings.label_rate)
        rate = float(np.mean(category_scores(sample, similarity) > beta))
        level = logging.INFO if 0.02 < rate < 0.8 else logging.WARNING
        logger.log(level, "Beta %.3f turns on %.0f%% of the proxy labels.", beta, 100 * rate)
        rows = sample.dataset.map(
            _proxy_rows,
            batched=True,
            fn_kwargs={"tokenizer": tokenizer, "similarity": similarity, "beta": beta},
            remove_columns=["text"],
            new_fingerprint=key,
            desc="Adding proxy labels",
        )
        return rows, {"beta": beta, "label_rate": rate}

    def fit(tokenizer: PreTrainedTokenizerBase, key: str, checkpoints: Path) -> _Fitted:
        rows, threshold = once(lambda: prepare(tokenizer, key))
        model_class = proxy_model_class(load_trainable_config(model).model_type)
        network, _ = load_weights(model_class, model, categories=similarity.categories)
        collator = partial(_pad_proxy_rows, padding=DataCollatorWithPadding(tokenizer))
        outcome = train(network, rows, collator, settings, seed, checkpoints)
        return _Fitted(network, threshold | outcome)

    facts = {
        "text": [corpus.facts()],
        "categories": list(similarity.categories),
        "similarity": [similarity.digest()],
    }
    return _train_stage(run, "cpp", "cpp", model, settings, seed, facts, fit)


def run_finetune(
    run: RunFolder,
    model: str,
    labeled: Sequence[Review],
    categories: Sequence[str],
    settings: FinetuneSettings,
    seed: int,
    target: UnlabeledTarget | None = None,
) -> Path:
    """Train the tagger on the source's labels. The target's categories are kept in its config."""

    sentiments = [aspect.sentiment for review in labeled for aspect in review.aspects]
    is_polar = settings.sentiment_weight > 0 and not set(sentiments).isdisjoint(SENTIMENTS)

    def fit(tokenizer: PreTrainedTokenizerBase, key: str, checkpoints: Path) -> _Fitted:
        data = once(
            lambda: prepare_tagger_data(labeled, target, tokenizer, settings, seed, run.data)
        )
        network = load_for_tagging(model, POLAR_TAGS if is_polar else TAGS)
        network.get_input_embeddings().requires_grad_(not settings.freeze_embeddings)
        if settings.dropout is not None:
            set_dropout(network, settings.dropout)
        network.config.dilbert = {
            "format_version": CONFIG_FORMAT_VERSION,
            "categories": list(categories),
            "decoding": settings.decoding,
            "category_table": data.category_table is not None,
        }
        loss = TaggingLoss(
            data.aspect_share or 0,
            settings.share_weight,
            settings.entropy_weight,
            settings.category_weight,
            settings.product_weight,
            settings.sentiment_weight,
        )
        collator = partial(collate, tokenizer=tokenizer)
        pool = len(data.rows) - data.labeled_count
        turns = {"pool": pool, "drawn": round(settings.target_ratio * data.labeled_count)}
        outcome = train(network, data.rows, collator, settings, seed, checkpoints, loss, **turns)
        build_in_threshold(network, settings.threshold)
        return _Fitted(network, {**outcome, "aspect_share": data.aspect_share}, data.category_table)

    spans = [(review.text, [aspect.span for aspect in review.aspects]) for review in labeled]
    labels = {
        "texts": len(labeled),
        "aspects": sum(len({aspect.span for aspect in review.aspects}) for review in labeled),
        "digest": fingerprint(spans, sentiments) if is_polar else fingerprint(spans),
    }
    facts: dict[str, Any] = {"labeled": labels, "categories": list(categories)}
    facts["gives"] = ["sentiment"] * is_polar + ["category"] * bool(target)
    if target:
        facts["text"] = [target.corpus.facts()]
        facts["similarity"] = [target.similarity.digest()]
        facts["product_names"] = list(target.product_names)
    return _train_stage(run, "finetune", "model", model, settings, seed, facts, fit)


def all_categories(domains: Sequence[Domain]) -> list[str]:
    return clean_categories(name for domain in domains for name in domain.categories)


def _workers_for(corpus: Corpus) -> int | None:
    count = min(torch.get_num_threads(), corpus.words // _WORDS_PER_WORKER, len(corpus))
    return count if count > 1 else None


def _train_stage(
    run: RunFolder,
    stage: str,
    folder: str,
    model: str,
    settings: StageSettings,
    seed: int,
    data_facts: dict[str, Any],
    fit: Callable[[PreTrainedTokenizerBase, str, Path], _Fitted],
) -> Path:
    load_trainable_config(model)  # a wrong name is explained here
    facts = {"stage": stage, "seed": seed, "settings": asdict(settings), **data_facts}
    key = fingerprint(_CODE_VERSIONS[stage], facts, once(lambda: identify(model)))

    def build(draft: Path, checkpoints: Path) -> dict[str, Any]:
        logger.info("Training %s from %s.", stage, model)
        tokenizer = load_tokenizer(model)
        set_seed(seed)
        fitted = fit(tokenizer, key, checkpoints)
        once(lambda: _save(fitted, load_tokenizer(model), draft))
        return {**facts, "settings": _shareable(settings), "outcome": fitted.outcome}

    return run.stage(folder, key, once(lambda: lineage(model)), build)


def _shareable(settings: StageSettings) -> dict[str, Any]:
    """The settings without free text, which could be a local path."""
    trainer = {
        name: value
        for name, value in settings.trainer.items()
        if isinstance(value, int | float) or name in ("optim", "lr_scheduler_type")
    }
    return {**asdict(settings), "trainer": trainer}


def _save(fitted: _Fitted, tokenizer: PreTrainedTokenizerBase, folder: Path) -> None:
    fitted.network.save_pretrained(folder)
    tokenizer.save_pretrained(folder)
    if fitted.category_table:
        fitted.category_table.save(folder / categorizing.FILE_NAME)


def _proxy_rows(
    batch: dict[str, list[str]],
    tokenizer: PreTrainedTokenizerBase,
    similarity: CategorySimilarity,
    beta: float,
) -> dict[str, Any]:
    input_ids = tokenizer(batch["text"], truncation=True, split_special_tokens=True)["input_ids"]
    lengths = [len(ids) for ids in input_ids]
    return {"input_ids": input_ids, "length": lengths, **add_proxy_labels(batch, similarity, beta)}


def _pad_proxy_rows(rows: list[dict[str, Any]], padding: DataCollatorWithPadding) -> Any:
    return padding([{"input_ids": row["input_ids"], "labels": row["labels"]} for row in rows])
