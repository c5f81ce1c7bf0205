"""Training the tagger on the source's labels, and on what the recipe makes of the target's text."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from dilbert_hf.adaptation.lesson import Lesson, Material
from dilbert_hf.adaptation.lexicon import lexicon_lesson
from dilbert_hf.data.corpus import Corpus, sample_sentences
from dilbert_hf.data.records import SENTIMENTS, Review
from dilbert_hf.encoders.loading import load_tokenizer
from dilbert_hf.encoders.pieces import FastTokenizer
from dilbert_hf.extraction.extractor import CONFIG_FORMAT_VERSION
from dilbert_hf.fingerprints import fingerprint
from dilbert_hf.lexicon import categorizing
from dilbert_hf.lexicon.products import NameCorrections
from dilbert_hf.lexicon.terms import build_lexicon
from dilbert_hf.recipes.settings import Recipe
from dilbert_hf.similarity.table import CategorySimilarity
from dilbert_hf.tagging.loss import LabelLoss, Loss, TaggerWithLoss
from dilbert_hf.tagging.model import build_in_threshold, load_for_tagging, set_dropout
from dilbert_hf.tagging.rows import Row, collate, labeled_rows
from dilbert_hf.tagging.tags import POLAR_TAGS, TAGS
from dilbert_hf.training.batching import Pool
from dilbert_hf.training.processes import once
from dilbert_hf.training.run_folder import RunFolder
from dilbert_hf.training.stages.common import begin, finish
from dilbert_hf.training.trainer import train

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class UnlabeledTarget:
    corpus: Corpus
    similarity: CategorySimilarity
    names: NameCorrections


def run_finetune(
    run: RunFolder,
    model: str,
    labeled: Sequence[Review],
    categories: Sequence[str],
    recipe: Recipe,
    seed: int,
    target: UnlabeledTarget | None = None,
) -> Path:
    """The target's categories are kept in the tagger's config."""
    settings = recipe.finetune
    facts = _facts(labeled, categories, recipe, seed, target)
    stage = begin(run, "model", model, settings, facts)
    if stage.is_finished:
        return stage.path

    tokenizer = load_tokenizer(model)
    lessons: list[Lesson] = []
    if target:
        material = once(lambda: _material(labeled, target, tokenizer, recipe, seed, run.data))
        lessons = once(lambda: _lessons(material, recipe))
        table = categorizing.category_table(target.similarity, material.lexicon)
        once(lambda: table.save(stage.draft / categorizing.FILE_NAME))
    rows, pools = _mixed(list(labeled_rows(labeled, tokenizer)), lessons)

    tagger = load_for_tagging(model, POLAR_TAGS if "sentiment" in facts["gives"] else TAGS)
    tagger.get_input_embeddings().requires_grad_(not settings.freeze_embeddings)
    if settings.dropout is not None:
        set_dropout(tagger, settings.dropout)
    losses: list[Loss] = [LabelLoss(settings.sentiment_weight)]
    losses += [loss for lesson in lessons for loss in lesson.losses]
    network, collator = TaggerWithLoss(tagger, losses), partial(collate, tokenizer=tokenizer)
    outcome = train(network, rows, collator, settings, seed, stage.checkpoints, pools, losses)

    build_in_threshold(tagger, settings.threshold)
    tagger.config.dilbert = {
        "format_version": CONFIG_FORMAT_VERSION,
        "categories": list(categories),
        "decoding": settings.decoding,
        "category_table": target is not None,
    }
    for lesson in lessons:
        outcome |= lesson.outcome
    finish(stage, network, model, facts, outcome)
    return stage.path


def _lessons(material: Material, recipe: Recipe) -> list[Lesson]:
    """A line for each way to adapt."""
    return [lexicon_lesson(material, recipe.lexicon)]


def _material(
    labeled: Sequence[Review],
    target: UnlabeledTarget,
    tokenizer: FastTokenizer,
    recipe: Recipe,
    seed: int,
    scratch: Path,
) -> Material:
    sample = list(sample_sentences(target.corpus, recipe.lexicon.target_sentences, seed, scratch))
    lexicon = build_lexicon(sample, target.similarity, labeled, target.names)
    logger.info("Names of the product itself: %s.", ", ".join(lexicon.product_names) or "none")
    return Material(labeled, sample, lexicon, tokenizer, seed)


def _mixed(own: list[Row], lessons: Sequence[Lesson]) -> tuple[list[Row], list[Pool]]:
    rows = own + [row for lesson in lessons for row in lesson.labeled]
    pools = [Pool(len(rows), len(rows))]
    for lesson in lessons:
        rows += lesson.unlabeled
        pools.append(Pool(len(lesson.unlabeled), round(lesson.ratio * pools[0].drawn)))
    return rows, pools


def _facts(
    labeled: Sequence[Review],
    categories: Sequence[str],
    recipe: Recipe,
    seed: int,
    target: UnlabeledTarget | None,
) -> dict[str, Any]:
    sentiments = [aspect.sentiment for review in labeled for aspect in review.aspects]
    is_polar = recipe.finetune.sentiment_weight > 0 and not {*sentiments}.isdisjoint(SENTIMENTS)
    spans = [(review.text, [aspect.span for aspect in review.aspects]) for review in labeled]
    facts = {
        "stage": "finetune",
        "seed": seed,
        "settings": recipe.recorded()["finetune"],
        "labeled": {
            "texts": len(labeled),
            "aspects": sum(len(set(marked)) for _, marked in spans),
            "digest": fingerprint(spans, sentiments) if is_polar else fingerprint(spans),
        },
        "categories": list(categories),
        "gives": ["sentiment"] * is_polar + ["category"] * bool(target),
    }
    if target:
        facts["text"] = [target.corpus.facts()]
        facts["similarity"] = [target.similarity.digest()]
        facts["product_names"] = list(target.names.added)
        if target.names.removed:
            facts["not_product_names"] = list(target.names.removed)
    return facts
