"""From one domain's labels and another's raw reviews to a tagger."""

import logging
import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from dilbert_hf.data.categories import (
    TAXONOMY_FILE,
    Categories,
    Taxonomy,
    read_taxonomy,
    write_taxonomy,
)
from dilbert_hf.data.inputs import Input
from dilbert_hf.data.sources import GENERAL
from dilbert_hf.errors import DilbertError
from dilbert_hf.lexicon.products import NameCorrections
from dilbert_hf.recipes.catalog import DEFAULT_RECIPE
from dilbert_hf.workflows.planning import Plan
from dilbert_hf.workflows.runs import HeldOut, Run, Sharing, conclude

if TYPE_CHECKING:
    from dilbert_hf.training.target import Target

logger = logging.getLogger(__name__)


def adapt(
    target: Any,
    categories: Categories | None = None,
    output: str | os.PathLike[str] | None = None,
    *,
    source: Any = None,
    without: Sequence[str] = (),
    model: str | os.PathLike[str] | None = None,
    recipe: str = DEFAULT_RECIPE,
    settings: Mapping[str, Any] | None = None,
    seed: int = 0,
    language: str | Iterable[str] | None = None,
    source_text: Any = None,
    source_categories: Categories | None = None,
    eval: Any = None,
    product: str | Iterable[str] = (),
    not_product: str | Iterable[str] = (),
    source_name: str | None = None,
    target_name: str | None = None,
    push_to_hub: str | None = None,
    public: bool = False,
    private: bool = False,
    revision: str | None = None,
    **reading: Any,
) -> Run:
    """Train a tagger for a domain without labels, as `dilbert adapt` does.

    Reviews may be given as paths, named data sets, lists, a pandas Series or DataFrame, or a
    `datasets` object. The same call again resumes a run that was interrupted.

    Args:
        target: The new domain's raw reviews.
        categories: Its category names: a list, a file, or one comma-separated string.
            Without them, some are proposed and left in `categories.yaml` in the run's folder.
        output: The run's folder. The tagger is left in its `model`, which the result names.
        source: Labelled reviews of another domain, or a list of such files and named sets.
            The default, `"general"`, is a mixture of many domains, and may be one of the list.
        without: Named data sets whose domains are to stay out of that mixture.
        model: The encoder's Hub id or folder, if not the recipe's.
        recipe: The name of a recipe.
        settings: Changes to it, such as `{"finetune.max_steps": 20, "cmlm": "on"}`.
        seed: Decides all that is random.
        language: The target's, such as `"es"` or `"en,fr"`, if not the one that is detected.
        source_text: Raw reviews of the source domain, for CMLM and CPP.
        source_categories: Its category names, likewise.
        eval: Labelled reviews to score at the end. They are kept out of the unlabelled text.
        product: Names of the product itself, beside those that are found in the text.
        not_product: Words that would wrongly be taken for such names.
        source_name: What the model card calls the source domain.
        target_name: What it calls the target domain.
        push_to_hub: A repository to upload the tagger to, on the branch `revision`. A new one is
            private unless `public` is given, and `private` refuses one that is already public.
        reading: How to read `target`, as for `read_reviews`: `text_column` and the like.
    """
    plan = Plan(source, recipe, model, settings, language, seed, without)
    text, scored = Input.of(target, **reading), None if eval is None else Input.of(eval)
    if output is None:
        raise DilbertError("adapt needs an output folder")
    if categories is None and not plan.recipe_for().tags_target_text:
        raise DilbertError(f"the recipe {plan.recipe} needs --categories")
    taxonomy = None if categories is None else read_taxonomy(categories)
    plan.leave_out(text, scored)
    sources, held_out = plan.sources, HeldOut.read(scored)
    raw, own_categories = plan.source_text(source_text, source_categories)
    sharing = Sharing(push_to_hub, public, private, revision, source_name, target_name)
    sharing.check()

    # Bad input is reported before these slow imports.
    from dilbert_hf.training.pipeline import check_recipe, run_recipe
    from dilbert_hf.training.run_folder import RunFolder

    names = sharing.names(plan.only_source, text)
    if not plan.own_sources:
        names["source"] = source_name or GENERAL
    label = plan.recipe + " (modified)" * bool(settings)
    with RunFolder.claim(output, waits=False, recipe=label, **names) as run:
        corrections = NameCorrections.of(product, not_product)
        unlabeled = plan.target(run, text, corrections, held_out.reviews)
        check_recipe(run, unlabeled)
        taxonomy = taxonomy or _proposed(plan, unlabeled, run.path / TAXONOMY_FILE)
        source_domain = None
        if unlabeled.recipe.pretrains:
            source_domain = plan.source_domain(run, raw, own_categories, held_out.reviews)
        tagger, start = run_recipe(run, sources, source_domain, unlabeled, taxonomy)
        return replace(conclude(tagger, sharing, held_out), started_from=start)


def general_tagger(
    *,
    recipe: str = DEFAULT_RECIPE,
    without: Sequence[str] = (),
    model: str | None = None,
    settings: Mapping[str, Any] | None = None,
    language: str | None = None,
    push_to_hub: str | None = None,
    public: bool = False,
    private: bool = False,
    revision: str | None = None,
) -> Run:
    """The tagger that `adapt` starts from, to use as it is or to share."""
    plan = Plan(GENERAL, recipe, model, settings, language, without=without)
    if not plan.recipe_for().general:
        raise DilbertError(f"the recipe {recipe} has no general tagger")
    sharing = Sharing(push_to_hub, public, private, revision)
    sharing.check()

    from dilbert_hf.training.stages.general import starting_tagger

    return conclude(Path(starting_tagger(plan.recipe_for(), lambda: plan.sources)), sharing)


def _proposed(plan: Plan, target: "Target", path: Path) -> Taxonomy:
    """A file that is already in the run's folder is kept, with the user's edits."""
    from dilbert_hf.training.processes import once

    if not once(path.exists):
        proposed = target.proposals(plan.starting_tagger(target))
        once(lambda: write_taxonomy(proposed, path))
    taxonomy = once(lambda: read_taxonomy(path))
    logger.info("Categories: %s. They are in %s.", ", ".join(taxonomy.names), path.name)
    return taxonomy
