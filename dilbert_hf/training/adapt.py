"""All stages of a recipe, from reviews to a tagger."""

import logging
from collections.abc import Iterable, Sequence
from pathlib import Path

from dilbert_hf.data.corpus import Corpus, HeldOutFilter, store_corpus
from dilbert_hf.data.records import Review
from dilbert_hf.encoders.loading import load_tokenizer, load_trainable_config
from dilbert_hf.errors import DilbertError
from dilbert_hf.hub.record import read_record
from dilbert_hf.similarity.table import CategorySimilarity
from dilbert_hf.training.processes import once
from dilbert_hf.training.recipes import Recipe
from dilbert_hf.training.run_folder import RunFolder
from dilbert_hf.training.stages import (
    Domain,
    run_cmlm,
    run_cpp,
    run_finetune,
    run_similarity,
)
from dilbert_hf.training.tagger_data import UnlabeledTarget
from dilbert_hf.training.trainer import check_settings

logger = logging.getLogger(__name__)


def adapt(
    run: RunFolder,
    recipe: Recipe,
    labeled: Sequence[Review],
    source: Domain,
    target: Domain,
    product_names: Sequence[str] = (),
    seed: int = 0,
) -> Path:
    """Returns the tagger's folder."""
    if product_names and not recipe.finetune.target_ratio:
        raise DilbertError(f"--product has no effect: {recipe.name} tags no unlabelled text")
    load_trainable_config(recipe.model)
    load_tokenizer(recipe.model)
    for settings in filter(None, (recipe.cmlm, recipe.cpp, recipe.finetune)):
        check_settings(settings, seed, run.data)

    # In an order of their own, so that the reverse pair can share the first stages.
    both = sorted([source, target], key=lambda domain: domain.corpus.sha256)
    if recipe.needs_similarity:
        domains = both if recipe.cmlm or recipe.cpp else [target]
        table = load_table(run, run_similarity(run, domains, recipe.similarity))
        target_table = table.select(target.categories)
    model = recipe.model
    if recipe.cmlm:
        domains = {"both": both, "source": [source], "target": [target]}[recipe.cmlm.text]
        similarity = table if recipe.masks_by_category else None
        model = str(run_cmlm(run, model, domains, similarity, recipe.cmlm, seed))
    if recipe.cpp:
        model = str(run_cpp(run, model, target.corpus, target_table, recipe.cpp, seed))
    unlabeled = None
    if recipe.finetune.target_ratio:
        unlabeled = UnlabeledTarget(target.corpus, target_table, product_names)
    return run_finetune(run, model, labeled, target.categories, recipe.finetune, seed, unlabeled)


def load_table(run: RunFolder, path: Path) -> CategorySimilarity:
    """Load a similarity table, and note its vectors for the cards of the stages that follow."""
    table = CategorySimilarity.load(path)
    if record := read_record(path if path.is_dir() else path.parent):
        settings = record["stages"][-1]["settings"]
        if "vectors" in settings:
            run.about["vectors"] = settings["vectors"] + ", centred" * settings["center"]
    return table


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
