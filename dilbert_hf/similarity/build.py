"""From category names and a source of word vectors to the similarity table."""

import logging
import os
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np

from dilbert_hf.data.categories import clean_categories
from dilbert_hf.data.inputs import reviews_in
from dilbert_hf.errors import DilbertError
from dilbert_hf.similarity.table import UNRELATED, CategorySimilarity, unit
from dilbert_hf.similarity.vectors import Vectors, read_bin, read_vec, train_fasttext
from dilbert_hf.text.stop_words import is_content_word
from dilbert_hf.text.words import lowercase_words

logger = logging.getLogger(__name__)

TRAIN_FASTTEXT = "fasttext"
_KEPT_VECTORS = 20_000
_READERS = {".bin": read_bin, ".vec": read_vec}


def build_similarity(
    categories: Sequence[str],
    texts: Iterable[Any] | None = None,
    *,
    vectors: str | os.PathLike[str] = TRAIN_FASTTEXT,
    center: bool = True,
    threads: int = 1,
    max_words: int = 100_000,
    scratch: str | os.PathLike[str] | None = None,
) -> CategorySimilarity:
    """Score words against category names.

    Args:
        categories: Names of one or more words, in any case.
        texts: A list, a pandas Series or DataFrame, or a `datasets` object. The table covers their
            `max_words` commonest words. Without texts it covers the vocabulary of the vectors.
        vectors: `"fasttext"` to train on `texts`, a fastText `.bin` or `.vec` file, or the Hub id
            or folder of a sentence encoder.
        center: Subtract the mean vector first. Vectors from little text all point one way, and
            so are all similar until this is done.
        threads: For fastText training, which is repeatable only with one.
        scratch: Where fastText's copy of the text goes, if not in the system's temporary folder.
    """
    if isinstance(categories, str) or isinstance(texts, str):
        raise DilbertError("categories and texts are lists of strings, not single strings")
    names = clean_categories(categories)
    source = os.fspath(vectors)
    if source == TRAIN_FASTTEXT and (texts is None or isinstance(texts, Iterator)):
        raise DilbertError("training fastText needs texts that can be read twice, such as a list")
    counts = Counter(chain.from_iterable(_words_of(texts)))
    words = [word for word, _ in counts.most_common() if is_content_word(word)][:max_words]
    if texts is not None and not words:
        raise DilbertError("the text is too little: it has no word besides stop words")

    name_words = [_naming_words(name) for name in names]
    wanted = list(dict.fromkeys([*words, *(word for name in name_words for word in name)]))
    own_words = max_words if texts is None else 0
    if source == TRAIN_FASTTEXT:
        found = train_fasttext(_words_of(texts), counts, wanted, threads, scratch)
    elif reader := _READERS.get(Path(source).suffix):
        if not Path(source).is_file():
            raise DilbertError(f"{source}: no such file")
        found = reader(Path(source), wanted, own_words)
    else:
        from dilbert_hf.similarity.sentence_encoder import encode_words  # imports torch

        name_words = [[name.lower()] for name in names]  # an encoder reads a phrase whole
        found = encode_words(source, [*words, *(name.lower() for name in names)], own_words)

    found = {word: vector for word, vector in found.items() if vector.any()}
    if texts is None:
        words = [
            word for word in found if lowercase_words(word) == [word] and is_content_word(word)
        ]
    words = [word for word in words if word in found]
    if not words:
        raise DilbertError(f"{source}: has a vector for none of the text's words")
    return _cosine_table(words, dict(zip(names, name_words, strict=True)), found, center)


def _words_of(texts: Iterable[Any] | None) -> Iterator[list[str]]:
    return (lowercase_words(review.text) for review in reviews_in(() if texts is None else texts))


def _naming_words(name: str) -> list[str]:
    words = lowercase_words(name)
    return [word for word in words if is_content_word(word)] or words


def _cosine_table(
    words: list[str], categories: dict[str, list[str]], vectors: Vectors, center: bool
) -> CategorySimilarity:
    matrix = np.stack([vectors[word] for word in words])
    origin = matrix.mean(axis=0) if center else np.zeros_like(matrix[0])
    matrix = unit(matrix - origin)
    scores = np.full((len(words), len(categories)), UNRELATED, dtype=np.float32)
    for column, (name, parts) in enumerate(categories.items()):
        if known := [vectors[part] - origin for part in parts if part in vectors]:
            scores[:, column] = matrix @ unit(unit(np.stack(known)).mean(axis=0))
        else:
            logger.warning("The vectors lack the category %r, so no word is near it.", name)
    return CategorySimilarity(words, list(categories), scores.clip(-1, 1), matrix[:_KEPT_VECTORS])
