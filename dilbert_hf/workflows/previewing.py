"""What `adapt` and `analyze` would make of a text, worked out by the code that they use."""

import logging
import random
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from dilbert_hf.data.categories import Categories, Taxonomy, read_taxonomy, write_taxonomy
from dilbert_hf.data.inputs import Input
from dilbert_hf.errors import DilbertError
from dilbert_hf.lexicon.products import NameCorrections
from dilbert_hf.packaged import model_named
from dilbert_hf.recipes.catalog import DEFAULT_RECIPE
from dilbert_hf.topics.preview import describe_landings
from dilbert_hf.workflows.planning import Plan

if TYPE_CHECKING:
    from dilbert_hf.training.run_folder import RunFolder
    from dilbert_hf.training.target import Target

logger = logging.getLogger(__name__)

_TERMS = 30


def propose(
    text: Input,
    output: Path | None = None,
    *,
    count: int | None = None,
    source: Input | None = None,
    recipe: str = DEFAULT_RECIPE,
    model: str | None = None,
    settings: Mapping[str, Any] | None = None,
    language: str | None = None,
    seed: int = 0,
) -> str | None:
    """Returns the categories file, unless it is written. One that is not YAML has names alone."""
    if output and output.is_file():
        raise DilbertError(f"{output}: exists, and may hold your edits; name another file")
    plan = Plan(source, recipe, model, settings, language, seed)
    plan.leave_out(text)
    taxonomy = plan.preview(text, lambda _, x: x.proposals(plan.starting_tagger(x), count))
    if not output:
        return taxonomy.to_yaml().rstrip()
    write_taxonomy(taxonomy, output)
    logger.info("Wrote %s: %s.", output, ", ".join(taxonomy.names))
    return None


def inspect(
    target: Input,
    *,
    categories: Categories | None = None,
    tagger: str | None = None,
    source: Input | None = None,
    source_text: Input | None = None,
    source_categories: Categories | None = None,
    recipe: str = DEFAULT_RECIPE,
    model: str | None = None,
    settings: Mapping[str, Any] | None = None,
    language: str | None = None,
    seed: int = 0,
    product: Iterable[str] = (),
    not_product: Iterable[str] = (),
    examples: int = 5,
) -> str:
    """A section for each part of the recipe, or for the given tagger alone."""
    plan = Plan(source, recipe, model, settings, language, seed)
    plan.leave_out(target)
    taxonomy = None if categories is None else read_taxonomy(categories)
    raw, source_names = plan.source_text(source_text, source_categories)
    corrections = NameCorrections.of(product, not_product)
    if tagger and corrections:
        raise DilbertError("a tagger's product names are fixed; pin the term in the file instead")

    def sections(run: "RunFolder", text: "Target") -> Iterator[Iterable[str]]:
        if tagger:
            yield _landings(text, model_named(tagger), taxonomy)
            return
        chosen = taxonomy or text.proposals(plan.starting_tagger(text))
        if text.recipe.needs_similarity:
            yield from _similarity(plan, run, text, chosen, raw, source_names, examples)
        if text.recipe.general:
            yield _landings(text, plan.starting_tagger(text), chosen, is_adapted=False)

    def described(run: "RunFolder", text: "Target") -> str:
        return "\n\n".join(map("\n".join, sections(run, text)))

    nothing = f"The recipe {plan.recipe} makes no use of the categories."
    return plan.preview(target, described, corrections) or nothing


def _landings(
    text: "Target", tagger: str, taxonomy: Taxonomy | None, is_adapted: bool = True
) -> Iterator[str]:
    from dilbert_hf.extraction.categories import own_categories

    own = own_categories(tagger) if is_adapted else None
    taxonomy = taxonomy or (own.taxonomy if own else text.proposals(tagger))
    model = (own and own.edited(taxonomy)) or text.topics(tagger).model(taxonomy)
    found = text.tagged_by(tagger)
    when = "" if is_adapted else ", before adapting"
    yield f"Where the mentions in {len(found):,} sentences land{when}"
    yield from describe_landings(model.assigner()(found), taxonomy.names)
    yield from _product_names(model.product_names)


def _similarity(
    plan: Plan,
    run: "RunFolder",
    text: "Target",
    taxonomy: Taxonomy,
    source_text: Input | None,
    source_names: Sequence[str],
    examples: int,
) -> Iterator[Iterable[str]]:
    """The sections for what rests on the similarity table: CPP, CMLM and the lexicon."""
    from dilbert_hf.data.corpus import sample_sentences
    from dilbert_hf.lexicon.terms import build_lexicon
    from dilbert_hf.pretraining.preview import describe_maskings, describe_proxy_labels
    from dilbert_hf.similarity.table import CategorySimilarity
    from dilbert_hf.training.stages.common import Domain
    from dilbert_hf.training.stages.similarity import run_similarity

    recipe, domains = text.recipe, [Domain(text.corpus, taxonomy.names)]
    if recipe.pretrains and (source_text or plan.own_sources):
        domains.append(plan.source_domain(run, source_text, source_names))
    domains.sort(key=lambda domain: domain.corpus.sha256)
    table = CategorySimilarity.load(run_similarity(run, domains, recipe.similarity))
    own = table.select(taxonomy.names)
    if cpp := recipe.cpp:
        sample = list(sample_sentences(text.corpus, cpp.sentences, text.seed, run.data))
        yield describe_proxy_labels(sample, own, cpp)
    if cmlm := recipe.cmlm:
        typical = [x for x in text.sentences if 8 <= len(x.split()) <= 40] or text.sentences
        chosen = random.Random(text.seed).sample(typical, min(examples, len(typical)))
        scoring = own if cmlm.scoring == "own" else table
        yield describe_maskings(chosen, recipe.model, scoring, cmlm, text.seed)
    if recipe.finds_a_lexicon:
        labeled = [review for source in plan.sources for review in source.reviews]
        lexicon = build_lexicon(text.sentences, own, labeled, text.corrections)
        likeliest = sorted(lexicon.terms, key=lambda term: -lexicon.terms[term])[:_TERMS]
        listed = ", ".join(map(" ".join, likeliest)) or "none found"
        heading = f"Likely terms, of {len(lexicon.terms):,}"
        yield [heading, f"  {listed}", *_product_names(lexicon.product_names)]


def _product_names(names: Sequence[str]) -> list[str]:
    heading = "\nNames of the product itself (correct them with --product and --not-product)"
    return [heading, f"  {', '.join(names) or 'none found'}"]
