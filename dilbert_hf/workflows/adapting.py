"""From one domain's labels and another's raw reviews to a tagger."""

import logging
import os
from collections.abc import Iterable, Mapping
from typing import Any

from dilbert_hf.data.categories import Categories, read_categories, read_scheme
from dilbert_hf.data.inputs import Input
from dilbert_hf.data.sources import GENERAL, general_sources, read_sources, split_sources
from dilbert_hf.errors import DilbertError
from dilbert_hf.lexicon.products import NameCorrections
from dilbert_hf.recipes.catalog import DEFAULT_RECIPE
from dilbert_hf.recipes.overrides import choose_recipe
from dilbert_hf.text.languages import read_languages
from dilbert_hf.workflows.runs import HeldOut, Run, Sharing, conclude

logger = logging.getLogger(__name__)


def adapt(
    target: Any,
    categories: Categories | None = None,
    output: str | os.PathLike[str] | None = None,
    *,
    source: Any = None,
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
        push_to_hub: A repository to upload the tagger to, with `private` and `revision`.
        reading: How to read `target`, as for `read_reviews`: `text_column` and the like.
    """
    on_general, others = split_sources(source)
    languages = () if language is None else read_languages(language)
    chosen = choose_recipe(recipe, model, settings, on_general, languages)
    target, scored = Input.of(target, **reading), None if eval is None else Input.of(eval)
    if output is None:
        raise DilbertError("adapt needs an output folder")
    if categories is None and not chosen.tags_target_text:
        raise DilbertError(f"the recipe {recipe} needs --categories")
    scheme = None if categories is None else read_scheme(categories)
    only = others[0] if len(others) == 1 and not on_general else None
    names = only.public_name if only and source_categories is None else source_categories
    own_categories = [] if names is None else read_categories(names)
    sources = read_sources(others)
    held_out = HeldOut.read(scored)
    if on_general:  # the target's own labels stay out, if it is one of the public sets
        sources += general_sources(left_out=[x.public_name for x in (target, scored) if x])
    sharing = Sharing(source_name, target_name, push_to_hub, private, revision)
    sharing.check()
    if (source_text is not None or source_categories is not None) and not chosen.pretrains:
        logger.warning("Without CMLM or CPP, the source's text and categories are not used.")

    # Bad input is reported before these slow imports.
    from dilbert_hf.training.pipeline import gather_text, run_recipe
    from dilbert_hf.training.run_folder import RunFolder
    from dilbert_hf.training.stages.common import Domain
    from dilbert_hf.workflows.categorizing import keep_categories, proposed_scheme

    label = recipe + " (modified)" * bool(settings)
    names_in_card = sharing.names(only, target)
    if on_general and not others:
        names_in_card["source"] = source_name or GENERAL
    with RunFolder.claim(output, recipe=label, **names_in_card) as run:
        corpus = gather_text(run, target.name, target.texts(), held_out.reviews)
        chosen = choose_recipe(recipe, model, settings, on_general, languages or corpus.languages())
        scheme = scheme or proposed_scheme(run, target.name, corpus, chosen, sources)
        target_domain, source_domain = Domain(corpus, scheme.names), None
        if chosen.pretrains:
            raw = None if source_text is None else Input.of(source_text)
            texts = raw.texts() if raw else (r.text for s in sources for r in s.reviews)
            name = given.name if (given := raw or only) else "the sources"
            corpus = gather_text(run, name, texts, held_out.reviews, bool(raw))
            source_domain = Domain(corpus, own_categories)
        corrections = NameCorrections.of(product, not_product)
        tagger = run_recipe(run, chosen, sources, source_domain, target_domain, corrections, seed)
        keep_categories(run, tagger, scheme, target_domain.corpus, chosen)
        return conclude(tagger, sharing, held_out)
