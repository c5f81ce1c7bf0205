"""The general tagger on its own, to use as it is or to share."""

from collections.abc import Mapping
from typing import Any

from dilbert_hf.data.sources import general_sources
from dilbert_hf.recipes.overrides import choose_recipe
from dilbert_hf.workflows.runs import Run, Sharing, conclude


def general_tagger(
    recipe: str, model: str | None, settings: Mapping[str, Any], sharing: Sharing
) -> Run:
    chosen = choose_recipe(recipe, model, settings, on_general=True)
    sharing.check()

    from dilbert_hf.training.stages.general import run_general

    return conclude(run_general(chosen, general_sources()), sharing)
