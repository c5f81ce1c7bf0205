"""A tagger's categories: keeping them beside it, and getting them or the user's back."""

import logging
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Any, Protocol

from dilbert_hf.categories.assigning import GENERAL_WORDS, Categorizer
from dilbert_hf.categories.lookup import FILE_NAME, Lookup
from dilbert_hf.categories.vectors import StoredCategories, WordVectors
from dilbert_hf.data.categories import Scheme
from dilbert_hf.data.records import Review, Span
from dilbert_hf.encoders.files import model_file
from dilbert_hf.fingerprints import fingerprint, identify
from dilbert_hf.similarity.table import CategorySimilarity

logger = logging.getLogger(__name__)

DEFAULT_ENCODER = "sentence-transformers/all-MiniLM-L6-v2"


class Categorize(Protocol):
    def __call__(self, review: Review, sentences: Sequence[Span] | None = None) -> Review: ...


def is_encoder(vectors: str) -> bool:
    """Whether a recipe's `similarity.vectors` names a sentence encoder, and not fastText's."""
    return vectors != "fasttext" and Path(vectors).suffix not in (".bin", ".vec")


def vectors_for(
    scheme: Scheme, sentences: Iterable[str], encoder: str, languages: Sequence[str] = ()
) -> WordVectors:
    from dilbert_hf.categories.learning import learn_vectors  # imports torch

    wanted = {*scheme.words(), *GENERAL_WORDS}
    return learn_vectors(list(sentences), encoder, wanted, languages=languages)


def store_categories(
    tagger: Path,
    scheme: Scheme,
    text_id: Any,
    sentences: Callable[[], Iterable[str]],
    encoder: str,
    languages: Sequence[str],
) -> None:
    """Vectors that were learnt from the same text, and know the scheme's words, are kept."""
    from dilbert_hf.categories.learning import VERSION

    table, key = tagger / FILE_NAME, fingerprint(VERSION, text_id, identify(encoder))
    if not table.is_file():  # the user deleted it, to keep the text's words private
        return
    old = StoredCategories.read(table)
    if not old or old.key != key or not scheme.words() <= old.vectors.rows.keys():
        logger.info("Learning what words mean in this text, for the categories.")
        vectors = vectors_for(scheme, sentences(), encoder, languages)
        StoredCategories(scheme, vectors, key).add_to(table)
    elif old.scheme != scheme:
        StoredCategories(scheme, old.vectors, key).add_to(table)


def load_categorizer(
    model: str, settings: dict[str, Any], scheme: Scheme | None, **hub_options: Any
) -> Categorize | None:
    """`settings` is the `dilbert` entry of the tagger's config, and `scheme` replaces its own."""
    products, path = settings.get("product_names", ()), None
    if settings.get("category_table"):
        path = model_file(model, FILE_NAME, **hub_options)
        if not path and not scheme:
            logger.warning("%s: lacks %s, so gives no categories.", model, FILE_NAME)
    if stored := StoredCategories.read(path) if path else None:
        return Categorizer(scheme or stored.scheme, stored.vectors, products)
    table = CategorySimilarity.load(path) if path else None
    if not scheme:
        return Lookup(table, tuple(products)) if table else None
    logger.info("%s: has no word vectors, so general ones are made from an encoder.", model)
    from dilbert_hf.categories.learning import learn_vectors

    wanted = {*scheme.words(), *GENERAL_WORDS, *(table.words if table else ())}
    return Categorizer(scheme, learn_vectors((), DEFAULT_ENCODER, wanted), products)
