"""Training the tagger on the sources' labels, and on what the recipe makes of the target's text."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

from dilbert_hf.adaptation.lesson import Lesson, Material
from dilbert_hf.adaptation.lexicon import lexicon_lesson
from dilbert_hf.adaptation.patterns import pattern_lesson
from dilbert_hf.adaptation.self_training import self_training_lesson
from dilbert_hf.categories import lookup
from dilbert_hf.data.corpus import Corpus, sample_sentences
from dilbert_hf.data.patterns import pattern_reviews
from dilbert_hf.data.records import SENTIMENTS
from dilbert_hf.data.sources import Source
from dilbert_hf.encoders.loading import load_tokenizer
from dilbert_hf.encoders.pieces import FastTokenizer
from dilbert_hf.fingerprints import fingerprint
from dilbert_hf.lexicon.products import NameCorrections, judged_product_names
from dilbert_hf.lexicon.terms import build_lexicon, lexicon_of_tagged
from dilbert_hf.recipes.settings import Recipe
from dilbert_hf.similarity.table import CategorySimilarity
from dilbert_hf.tagging.config import TaggerConfig
from dilbert_hf.tagging.loss import LabelLoss, Loss, OpinionLoss, TaggerWithLoss
from dilbert_hf.tagging.model import (
    blended,
    build_in_threshold,
    load_for_tagging,
    set_dropout,
    tagger_settings,
)
from dilbert_hf.tagging.rows import MADE_UP, collate, labeled_rows
from dilbert_hf.tagging.tags import POLAR_TAGS, TAGS
from dilbert_hf.text.languages import detect_languages, is_foreign
from dilbert_hf.training.continuing import EarlierTagger
from dilbert_hf.training.mixing import conventions_of, heads_for, mixed
from dilbert_hf.training.processes import once
from dilbert_hf.training.run_folder import RunFolder
from dilbert_hf.training.stages.common import begin, finish
from dilbert_hf.training.tagged_sample import tag_sample
from dilbert_hf.training.trainer import train

logger = logging.getLogger(__name__)

_TEXTS_PER_SOURCE = 200  # read to tell its language


@dataclass(frozen=True)
class UnlabeledTarget:
    corpus: Corpus
    similarity: CategorySimilarity
    names: NameCorrections


def run_finetune(
    run: RunFolder,
    model: str,
    sources: Sequence[Source],
    categories: Sequence[str],
    recipe: Recipe,
    seed: int,
    target: UnlabeledTarget | None = None,
    is_general: bool = False,
    earlier: EarlierTagger | None = None,
) -> Path:
    """The target's categories are kept in the tagger's config, and so are `earlier`'s outputs."""
    settings = recipe.finetune
    heads = heads_for(model, sources, settings)
    facts = _facts(sources, categories, recipe, seed, target, heads)
    facts |= {"is_general": True} if is_general else {}
    facts |= earlier.facts(facts) if earlier else {}
    stage = begin(run, "model", model, settings, facts)
    if stage.is_finished:
        return stage.path

    tokenizer = load_tokenizer(model)
    own = [list(labeled_rows(s.reviews, tokenizer, number)) for number, s in enumerate(sources)]
    lessons: list[Lesson] = []
    product_names: Sequence[str] = ()
    if target:
        material = once(lambda: _material(model, sources, target, recipe, seed, run.data, heads))
        lessons = once(lambda: _lessons(material, recipe))
        table = lookup.category_table(target.similarity, material.lexicon)
        once(lambda: table.save(stage.draft / lookup.FILE_NAME))
        product_names = material.lexicon.product_names
    elif settings.patterns:
        lessons = [_patterns_about(sources, settings.patterns, tokenizer, seed)]
    rows, pools = mixed(own, lessons)

    tags = POLAR_TAGS if "sentiment" in facts["gives"] else TAGS
    tagger = load_for_tagging(model, tags, bool(heads))
    tagger.get_input_embeddings().requires_grad_(not settings.freeze_embeddings)
    if settings.dropout is not None:
        set_dropout(tagger, settings.dropout)
    losses: list[Loss] = [LabelLoss(settings.sentiment_weight)]
    losses += [OpinionLoss(settings.opinion_weight)] * ("opinions" in heads)
    losses += [loss for lesson in lessons for loss in lesson.losses]
    collator = partial(collate, tokenizer=tokenizer)
    losses += earlier.resume(tagger, heads, own, collator) if earlier else []
    network = TaggerWithLoss(tagger, losses, conventions_of(sources, heads))
    # Without its heads, the tagger starts from a new classifier, to which there is no going back.
    with blended(tagger, recipe.self_training.blend if recipe.self_training.ratio and heads else 0):
        outcome = train(network, rows, collator, settings, seed, stage.checkpoints, pools, losses)

    build_in_threshold(tagger, settings.threshold)
    config = TaggerConfig(
        categories=list(categories),
        decoding=settings.decoding,
        category_table=target is not None,
        heads=heads,
        threshold=settings.threshold,
        product_names=list(product_names) if "every mention" in heads else [],
        languages=_languages(model, sources, recipe),
    )
    if earlier:
        config = once(partial(earlier.hand_on, config, stage.draft))
    tagger.config.dilbert = config.to_dict()
    for lesson in lessons:
        outcome |= lesson.outcome
    finish(stage, network, model, facts, outcome)
    return stage.path


def _lessons(material: Material, recipe: Recipe) -> list[Lesson]:
    """A line for each way to adapt."""
    return [
        lexicon_lesson(material, recipe.lexicon),
        self_training_lesson(material, recipe.self_training),
        pattern_lesson(material, recipe.finetune.patterns),
    ]


def _material(
    model: str,
    sources: Sequence[Source],
    target: UnlabeledTarget,
    recipe: Recipe,
    seed: int,
    scratch: Path,
    heads: Sequence[str],
) -> Material:
    sample = list(sample_sentences(target.corpus, recipe.lexicon.target_sentences, seed, scratch))
    labeled = [review for source in sources for review in source.reviews]
    tagged = tag_sample(model, sample, recipe, seed) if recipe.general else []
    if not tagged:
        lexicon = build_lexicon(sample, target.similarity, labeled, target.names)
    else:
        lexicon = lexicon_of_tagged(sample, tagged, target.names)
        if not recipe.languages:  # the names are known by the English words before them
            lexicon = replace(lexicon, product_names=judged_product_names(tagged, target.names))
    logger.info("Names of the product itself: %s.", ", ".join(lexicon.product_names) or "none")
    return Material(
        sources=sources,
        sentences=sample,
        categories=target.similarity.categories,
        lexicon=lexicon,
        tokenizer=load_tokenizer(model),
        tagged=tagged,
        tags_the_product="every mention" in heads,
        seed=seed,
    )


def _languages(model: str, sources: Sequence[Source], recipe: Recipe) -> list[str]:
    """All that the tagger has learnt from, unless that is English alone."""
    texts = (r.text for s in sources for r in s.reviews[:: 1 + len(s.reviews) // _TEXTS_PER_SOURCE])
    earlier = tagger_settings(model).get("languages", [])
    languages = [*dict.fromkeys([*recipe.languages, *earlier, *detect_languages(texts)])]
    return languages if is_foreign(languages) else []


def _patterns_about(
    sources: Sequence[Source], count: int, tokenizer: FastTokenizer, seed: int
) -> Lesson:
    named = [source for source in sources if source.marks_every_mention] or sources
    terms = [a.term.lower() for s in named for review in s.reviews for a in review.aspects]
    reviews = pattern_reviews(terms, count, seed)
    return Lesson(labeled=list(labeled_rows(reviews, tokenizer, MADE_UP)))


def _facts(
    sources: Sequence[Source],
    categories: Sequence[str],
    recipe: Recipe,
    seed: int,
    target: UnlabeledTarget | None,
    heads: Sequence[str],
) -> dict[str, Any]:
    labeled = [review for source in sources for review in source.reviews]
    sentiments = [aspect.sentiment for review in labeled for aspect in review.aspects]
    has_polarity = bool(heads) or not {*sentiments}.isdisjoint(SENTIMENTS)
    is_polar = recipe.finetune.sentiment_weight > 0 and has_polarity
    spans = [(review.text, [aspect.span for aspect in review.aspects]) for review in labeled]
    learnt: list[Any] = [spans, sentiments] if is_polar else [spans]
    if heads:
        learnt.append([[o.to_dict() for o in review.opinions or ()] for review in labeled])
    settings = recipe.recorded()["finetune"]
    facts = {
        "stage": "finetune",
        "seed": seed,
        "settings": settings | {"opinion_weight": recipe.finetune.opinion_weight}
        if heads
        else settings,
        "labeled": {
            "texts": len(labeled),
            "aspects": sum(len(set(marked)) for _, marked in spans),
            "digest": fingerprint(*learnt),
        },
        "categories": list(categories),
        "gives": ["sentiment"] * is_polar + ["category"] * bool(target) + list(heads),
    }
    if recipe.languages:
        facts["languages"] = list(recipe.languages)
    if len(sources) > 1:
        facts["sources"] = [source.facts() for source in sources]
    if target:
        facts["text"] = [target.corpus.facts()]
        facts["similarity"] = [target.similarity.digest()]
        facts["product_names"] = list(target.names.added)
        if target.names.removed:
            facts["not_product_names"] = list(target.names.removed)
    return facts
