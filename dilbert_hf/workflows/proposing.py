"""Category names for raw reviews that come with none."""

from collections.abc import Sequence
from pathlib import Path
from tempfile import TemporaryDirectory

import yaml

from dilbert_hf.categories.learning import learn_vectors
from dilbert_hf.categories.proposals import (
    count_judged_terms,
    count_tagged_terms,
    propose_categories,
)
from dilbert_hf.categories.storing import DEFAULT_ENCODER, is_encoder
from dilbert_hf.data.categories import FORMAT_VERSION
from dilbert_hf.data.corpus import sample_sentences, store_corpus
from dilbert_hf.data.inputs import Input
from dilbert_hf.data.sources import Source, general_sources
from dilbert_hf.errors import DilbertError
from dilbert_hf.recipes.catalog import DEFAULT_RECIPE
from dilbert_hf.recipes.overrides import choose_recipe
from dilbert_hf.recipes.settings import LexiconSettings, Recipe
from dilbert_hf.text.words import lowercase_words
from dilbert_hf.training.stages.general import starting_tagger
from dilbert_hf.training.tagged_sample import tag_sample

DEFAULT_COUNT = 14

_EXAMPLES = 4  # each is bound to its category, so only the most typical terms
_YAML_PREFACE = """\
# Categories proposed by a model. Rename, add and delete as you like, then give this file as
# --categories. A category may also have a `description`, and `terms` that are pinned to it.
# `merge: {wifi: [wi-fi, internet]}` joins terms, and `ignore: [thing]` drops them.
"""
_PREFACE = """\
# Categories proposed by a model, each below its typical terms. Rename, add and delete as you like,
# then give this file as --categories. Only the names count: lines with a # first are passed over.
"""


def propose(
    text: Input, count: int, encoder: str | None = None, languages: Sequence[str] = ()
) -> dict[str, list[str]]:
    """Up to `count` names, each with its typical terms."""
    with TemporaryDirectory() as scratch:
        sentences, languages = _sample(text, languages, Path(scratch))
    settings = {"similarity.vectors": encoder} if encoder else {}
    recipe = choose_recipe(DEFAULT_RECIPE, None, settings, on_general=True, languages=languages)
    return propose_for(text.name, sentences, count, recipe, tagger_for_proposals(recipe))


def tagger_for_proposals(recipe: Recipe, sources: Sequence[Source] = ()) -> str | None:
    """None is trained just for English proposals, since its function words give rough ones."""
    is_needed = recipe.languages or (recipe.general and sources)
    return starting_tagger(recipe, sources or general_sources()) if is_needed else None


def propose_for(
    name: str, sentences: Sequence[str], count: int, recipe: Recipe, tagger: str | None
) -> dict[str, list[str]]:
    """`name` is that of the text, for a message."""
    proposals, encoder = {}, recipe.similarity.vectors
    judged = count_tagged_terms(tag_sample(tagger, sentences, recipe, seed=0) if tagger else [])
    if len(judged) < count and not recipe.languages:
        judged = count_judged_terms(sentences)
    if len(judged) >= 2:
        words = {word for term in judged for word in lowercase_words(term)}
        encoder = encoder if is_encoder(encoder) else DEFAULT_ENCODER
        vectors = learn_vectors(sentences, encoder, words, 0, recipe.languages)
        proposals = propose_categories(judged, count, vectors)
    if not proposals:
        cause = "the text is too little: it judges too few things"
        raise DilbertError(f"{name}: {cause}, so name the categories yourself")
    return proposals


def proposals_file(proposals: dict[str, list[str]], as_yaml: bool = False) -> str:
    if as_yaml:
        details = {
            name: {"examples": terms[1 : 1 + _EXAMPLES]} for name, terms in proposals.items()
        }
        content = {"version": FORMAT_VERSION, "categories": details}
        return _YAML_PREFACE + yaml.safe_dump(
            content, sort_keys=False, default_flow_style=None, allow_unicode=True, width=1000
        )
    entries = [f"# {', '.join(terms)}\n{category}\n" for category, terms in proposals.items()]
    return "\n".join([_PREFACE, *entries])


def _sample(
    text: Input, languages: Sequence[str], scratch: Path
) -> tuple[list[str], Sequence[str]]:
    """The corpus's files are closed on return, so that Windows can delete the folder."""
    corpus = store_corpus(text.texts(), scratch)
    sample = sample_sentences(corpus, LexiconSettings().target_sentences, 0, scratch)
    return list(sample), languages or corpus.languages()
