"""Category names for raw reviews that come with none."""

from collections.abc import Sequence
from pathlib import Path
from tempfile import TemporaryDirectory

import yaml

from dilbert_hf.categories.learning import learn_vectors
from dilbert_hf.categories.proposals import count_judged_terms, propose_categories
from dilbert_hf.categories.storing import DEFAULT_ENCODER, is_encoder
from dilbert_hf.data.categories import FORMAT_VERSION
from dilbert_hf.data.corpus import sample_sentences, store_corpus
from dilbert_hf.data.inputs import Input
from dilbert_hf.errors import DilbertError
from dilbert_hf.recipes.catalog import DEFAULT_RECIPE, RECIPES

DEFAULT_COUNT = 12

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


def propose(text: Input, count: int, encoder: str | None = None) -> dict[str, list[str]]:
    """Each name with its typical terms."""
    recipe = RECIPES[DEFAULT_RECIPE]
    with TemporaryDirectory() as scratch:
        sentences = _sample(text, recipe.lexicon.target_sentences, Path(scratch))
    return propose_for(text.name, sentences, count, encoder or recipe.similarity.vectors)


def propose_for(
    name: str, sentences: Sequence[str], count: int, encoder: str
) -> dict[str, list[str]]:
    """`name` is that of the text, for a message."""
    judged, proposals = count_judged_terms(sentences), {}
    if len(judged) >= 2:
        words = {word for term in judged for word in term.split()}
        encoder = encoder if is_encoder(encoder) else DEFAULT_ENCODER
        vectors = learn_vectors(sentences, encoder, words, general_words=0)
        proposals = propose_categories(judged, count, vectors)
    if not proposals:
        cause = 'the text is too little, or not English: it lacks "the X is"'
        raise DilbertError(f"{name}: {cause}, so name the categories yourself")
    return proposals


def proposals_file(proposals: dict[str, list[str]], as_yaml: bool = False) -> str:
    if as_yaml:
        details = {
            name: {"examples": terms[1 : 1 + _EXAMPLES]} for name, terms in proposals.items()
        }
        content = {"version": FORMAT_VERSION, "categories": details}
        return _YAML_PREFACE + yaml.safe_dump(
            content, sort_keys=False, default_flow_style=None, allow_unicode=True, width=100
        )
    entries = [f"# {', '.join(terms)}\n{category}\n" for category, terms in proposals.items()]
    return "\n".join([_PREFACE, *entries])


def _sample(text: Input, limit: int | None, scratch: Path) -> list[str]:
    """No file is still mapped when this returns, or Windows could not delete the folder."""
    return list(sample_sentences(store_corpus(text.texts(), scratch), limit, 0, scratch))
