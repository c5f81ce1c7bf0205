"""Category names for raw reviews that come with none."""

from pathlib import Path
from tempfile import TemporaryDirectory

from dilbert_hf.data.corpus import sample_sentences, store_corpus
from dilbert_hf.data.inputs import Input
from dilbert_hf.errors import DilbertError
from dilbert_hf.lexicon.proposals import count_judged_terms, propose_categories
from dilbert_hf.recipes.catalog import DEFAULT_RECIPE, RECIPES

_PREFACE = """\
# Categories proposed by a model, each below its typical terms. Rename, add and delete as you like,
# then give this file as --categories. Only the names count: lines with a # first are passed over.
"""


def propose(text: Input, count: int, encoder: str | None = None) -> dict[str, list[str]]:
    """Each name with its typical terms."""
    recipe = RECIPES[DEFAULT_RECIPE]
    with TemporaryDirectory() as scratch:
        sentences = _sample(text, recipe.lexicon.target_sentences, Path(scratch))
    judged = count_judged_terms(sentences)
    if len(judged) < 2:
        raise DilbertError(
            f'{text.name}: the text is too little, or not English: it lacks "the X is"'
        )
    return propose_categories(judged, count, encoder or recipe.similarity.vectors)


def proposals_file(proposals: dict[str, list[str]]) -> str:
    entries = [f"# {', '.join(terms)}\n{category}\n" for category, terms in proposals.items()]
    return "\n".join([_PREFACE, *entries])


def _sample(text: Input, limit: int | None, scratch: Path) -> list[str]:
    """No file is still mapped when this returns, or Windows could not delete the folder."""
    return list(sample_sentences(store_corpus(text.texts(), scratch), limit, 0, scratch))
