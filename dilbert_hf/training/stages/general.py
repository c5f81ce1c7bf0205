"""The general tagger: trained once on its mixture of sets, and kept for every later run."""

import logging
import os
from collections.abc import Sequence
from pathlib import Path

from dilbert_hf.data.sources import GENERAL, Source
from dilbert_hf.fingerprints import fingerprint, identify
from dilbert_hf.hub.record import lineage
from dilbert_hf.recipes.settings import Recipe
from dilbert_hf.training.processes import once
from dilbert_hf.training.run_folder import RunFolder
from dilbert_hf.training.stages.finetune import run_finetune

logger = logging.getLogger(__name__)


def is_general_tagger(model: str) -> bool:
    return any(stage.get("is_general") for stage in once(lambda: lineage(model))["stages"])


def starting_tagger(recipe: Recipe, sources: Sequence[Source]) -> str:
    """What adapting starts from: the recipe's model, first trained if it is no general tagger."""
    if is_general_tagger(recipe.model):
        return recipe.model
    return str(run_general(recipe, [source for source in sources if source.is_general] or sources))


def run_general(recipe: Recipe, sources: Sequence[Source], seed: int = 0) -> Path:
    """Each encoder, mixture and schedule has a run folder of its own in the cache."""
    settings = recipe.general or recipe.finetune
    plain = Recipe(name=recipe.name, model=recipe.model, cmlm=None, cpp=None, finetune=settings)
    names = [s.name or fingerprint([review.to_dict() for review in s.reviews]) for s in sources]
    key = fingerprint(once(lambda: identify(recipe.model)), names, settings.recorded(), seed)
    cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "dilbert_hf")
    if not (cache / GENERAL / key / "model").exists():
        logger.info("The general tagger is trained first. Later runs reuse it.")
    with RunFolder.claim(cache / GENERAL / key, recipe=recipe.name, source=GENERAL) as run:
        return run_finetune(run, recipe.model, sources, (), plain, seed, is_general=True)
