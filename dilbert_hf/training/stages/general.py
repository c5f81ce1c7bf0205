"""The tagger that adapting starts from: the packaged one, or one that is trained once and kept."""

import logging
from collections.abc import Callable, Sequence
from pathlib import Path

from dilbert_hf.data.named import cache_folder
from dilbert_hf.data.sources import GENERAL, Source, for_languages
from dilbert_hf.fingerprints import fingerprint, identify
from dilbert_hf.hub.record import lineage
from dilbert_hf.packaged import unpacked
from dilbert_hf.recipes.settings import Recipe
from dilbert_hf.training.processes import once
from dilbert_hf.training.run_folder import RunFolder
from dilbert_hf.training.stages.finetune import Finetuning, run_finetune

logger = logging.getLogger(__name__)


def is_general_tagger(model: str) -> bool:
    return any(stage.get("is_general") for stage in once(lambda: lineage(model))["stages"])


def starting_tagger(recipe: Recipe, sources: Callable[[], Sequence[Source]]) -> str:
    """The packaged tagger, else the recipe's model, trained if it is no general tagger yet.

    The sources may have to be downloaded, so they are asked for only then.
    """
    if recipe.packaged:
        return unpacked(recipe.packaged)
    if is_general_tagger(recipe.model):
        return recipe.model
    given = for_languages(sources(), recipe.languages)
    return str(_trained(recipe, [source for source in given if source.is_general] or given))


def _trained(recipe: Recipe, sources: Sequence[Source]) -> Path:
    """Each encoder, mixture and schedule has a run folder of its own in the cache."""
    settings = recipe.general or recipe.finetune
    names = [s.name or fingerprint([review.to_dict() for review in s.reviews]) for s in sources]
    key = fingerprint(once(lambda: identify(recipe.model)), names, settings.recorded())
    if not ((folder := cache_folder() / GENERAL / key) / "model").exists():
        logger.info("A tagger is first trained on the sources alone. Later runs reuse it.")
    # Another run may be training the same one.
    with RunFolder.claim(folder, waits=True, recipe=recipe.name, source=GENERAL) as run:
        job = Finetuning(recipe.model, sources, settings, seed=0)
        return run_finetune(run, job, is_general=True)
