"""All stages of a recipe, from stored text and labels to a tagger."""

import logging
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path

from dilbert_hf.data.categories import Taxonomy
from dilbert_hf.data.corpus import Corpus, HeldOutFilter, store_corpus
from dilbert_hf.data.records import Review
from dilbert_hf.data.sources import Source, for_languages, thinned
from dilbert_hf.encoders.loading import load_tokenizer, load_trainable_config
from dilbert_hf.errors import DilbertError
from dilbert_hf.training.processes import once
from dilbert_hf.training.run_folder import RunFolder
from dilbert_hf.training.stages.adapting import run_adapting
from dilbert_hf.training.stages.cmlm import run_cmlm
from dilbert_hf.training.stages.common import Domain
from dilbert_hf.training.stages.cpp import run_cpp
from dilbert_hf.training.stages.finetune import Finetuning, run_finetune
from dilbert_hf.training.stages.general import is_general_tagger, starting_tagger
from dilbert_hf.training.stages.similarity import load_table, run_similarity
from dilbert_hf.training.target import Target
from dilbert_hf.training.trainer import check_settings

logger = logging.getLogger(__name__)

_GENERAL_WORDS_READ_AGAIN = 40_000


def run_recipe(
    run: RunFolder,
    labeled: Sequence[Source],
    source: Domain | None,
    target: Target,
    taxonomy: Taxonomy,
) -> tuple[Path, str]:
    """The tagger's folder, and the model from which its last training started.

    Only a recipe that pre-trains needs the source's text.
    """
    recipe, seed = target.recipe, target.seed
    own = Domain(target.corpus, taxonomy.names)
    sources = [source] if source else []
    # In an order of their own, so that the reverse pair can share the first stages.
    both = sorted([*sources, own], key=lambda domain: domain.corpus.sha256)
    if recipe.needs_similarity:
        table = load_table(run, run_similarity(run, both, recipe.similarity))
        own_table = table.select(own.categories)
    model = recipe.model
    if recipe.cmlm:
        domains = {"both": both, "source": sources, "target": [own]}[recipe.cmlm.text]
        similarity = table if recipe.masks_by_category else None
        model = str(run_cmlm(run, model, domains, similarity, recipe.cmlm, seed))
    if recipe.cpp:
        model = str(run_cpp(run, model, target.corpus, own_table, recipe.cpp, seed))
    if recipe.general:
        model = starting_tagger(replace(recipe, model=model), lambda: labeled)
        labeled = thinned(for_languages(labeled, recipe.languages), _GENERAL_WORDS_READ_AGAIN, seed)
    job = Finetuning(model, labeled, recipe.finetune, seed, recipe.languages)
    if not recipe.tags_target_text:
        return run_finetune(run, job, taxonomy.names), model
    return run_adapting(run, job, target, taxonomy, None if recipe.general else own_table), model


def check_recipe(run: RunFolder, target: Target) -> None:
    """Raise now what would otherwise come up only after a stage or two."""
    recipe = target.recipe
    if target.corrections and not recipe.tags_target_text:
        raise DilbertError(f"product names have no effect: {recipe.name} tags no unlabelled text")
    load_trainable_config(recipe.model)
    load_tokenizer(recipe.model)
    if recipe.general and recipe.pretrains and is_general_tagger(recipe.model):
        raise DilbertError(f"{recipe.model}: CMLM and CPP would undo this tagger; give an encoder")
    for settings in filter(None, (recipe.cmlm, recipe.cpp, recipe.general, recipe.finetune)):
        check_settings(settings, target.seed, run.data)


def gather_text(
    run: RunFolder,
    name: str,
    texts: Iterable[str],
    held_out: Sequence[Review] = (),
    required: bool = True,
) -> Corpus:
    """Store unlabelled text, less the sentences of `held_out`, in the run's folder."""

    def store() -> Corpus:
        without_held_out = HeldOutFilter(review.text for review in held_out)
        corpus = store_corpus(map(without_held_out, texts), run.data)
        if required and not corpus.words:
            raise DilbertError(f"{name}: the text is too little: it has no words")
        logger.info("%s: %s words of unlabelled text.", name, f"{corpus.words:,}")
        if held_out:
            logger.info("%s: removed %d test sentences.", name, without_held_out.removed)
        return corpus

    return once(store)
