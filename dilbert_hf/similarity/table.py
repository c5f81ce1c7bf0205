"""The word-by-category similarity table and its file format."""

import hashlib
import json
import os
from collections.abc import Iterable, Sequence
from itertools import chain
from pathlib import Path
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from safetensors import SafetensorError, safe_open
from safetensors.numpy import save

from dilbert_hf.errors import DilbertError
from dilbert_hf.stored import VERSIONS, check_version
from dilbert_hf.writing import replacing

FILE_NAME = "similarity.safetensors"
UNRELATED = -1.0


class CategorySimilarity:
    """Cosine similarities, a row for each lower-case word and a column for each category.

    A word without a row (a stop word, punctuation, an unknown word) scores -1 everywhere.
    `vectors` are those of the first words, if any were kept; they relate words to each other.
    """

    def __init__(
        self, words: Sequence[str], categories: Sequence[str], scores: Any, vectors: Any = None
    ) -> None:
        self.words = tuple(words)
        self.categories = tuple(categories)
        scores = np.asarray(scores, dtype=np.float32)
        if scores.shape != (len(self.words), len(self.categories)) or not self.categories:
            raise DilbertError(
                f"scores of shape {scores.shape} do not fit {len(self.words)} words "
                f"and {len(self.categories)} categories"
            )
        if not np.isfinite(scores).all():
            raise DilbertError("similarity scores must be finite")
        self._vectors = np.asarray(np.empty((0, 0)) if vectors is None else vectors, np.float16)
        if self._vectors.ndim != 2 or len(self._vectors) > len(self.words):
            raise DilbertError(f"vectors of shape {self._vectors.shape} do not fit the words")
        # The extra last row answers for every word that has none of its own.
        self._scores = np.vstack([scores, np.full_like(scores, UNRELATED, shape=scores.shape[1])])
        self._rows = {word: row for row, word in enumerate(self.words)}

    @property
    def scores(self) -> NDArray[np.float32]:
        return self._scores[:-1]

    def lookup(self, words: Sequence[str]) -> NDArray[np.float32]:
        """The scores of these words, in any case: one row each."""
        return self._scores[[self._rows.get(word.lower(), -1) for word in words]]

    def vectors_of(self, words: Sequence[str]) -> NDArray[np.float32]:
        """The unit vectors of these words, or zeros where the table keeps none."""
        rows = np.array([self._rows.get(word.lower(), len(self.words)) for word in words], int)
        is_kept = rows < len(self._vectors)
        vectors = np.zeros((len(words), self._vectors.shape[1]), dtype=np.float32)
        vectors[is_kept] = self._vectors[rows[is_kept]]
        return vectors

    def select(self, categories: Sequence[str]) -> Self:
        """The table of some of the categories, named in any case."""
        columns = {name.lower(): column for column, name in enumerate(self.categories)}
        if unknown := [name for name in categories if name.lower() not in columns]:
            raise DilbertError(f"the similarity table has no category {unknown[0]!r}")
        chosen = [columns[name.lower()] for name in categories]
        return type(self)(self.words, categories, self.scores[:, chosen], self._vectors)

    def nearest(self, category: str, count: int = 10) -> list[tuple[str, float]]:
        """The words most like a category, best first."""
        scores = self.select([category]).scores[:, 0]
        best = np.argsort(-scores, kind="stable")[:count]
        return [(self.words[row], float(scores[row])) for row in best if scores[row] > UNRELATED]

    def digest(self) -> str:
        """A short hash of the words, categories and scores. The vectors lie behind the scores."""
        names = json.dumps([self.words, self.categories]).encode()
        return hashlib.sha256(names + self.scores.tobytes()).hexdigest()[:16]

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write one safetensors file: `path`, or `similarity.safetensors` if that is a folder."""
        header = {"format_version": VERSIONS["similarity table"], "categories": self.categories}
        words = np.frombuffer(json.dumps(self.words).encode(), dtype=np.uint8)
        tensors: dict[str, NDArray[Any]] = {"scores": self.scores, "words": words}
        if self._vectors.size:
            tensors["vectors"] = self._vectors
        with replacing(_file(path)) as draft:
            draft.write_bytes(save(tensors, metadata={"dilbert_similarity": json.dumps(header)}))

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> Self:
        """Read what `save` wrote."""
        try:
            with safe_open(_file(path), framework="numpy") as file:
                header = json.loads(file.metadata()["dilbert_similarity"])
                check_version("similarity table", header["format_version"], path)
                words = json.loads(file.get_tensor("words").tobytes())
                vectors = file.get_tensor("vectors") if "vectors" in set(file.keys()) else None
                return cls(words, header["categories"], file.get_tensor("scores"), vectors)
        except FileNotFoundError:
            raise DilbertError(f"{_file(path)}: no such file") from None
        except (SafetensorError, KeyError, TypeError, json.JSONDecodeError) as error:
            raise DilbertError(f"{path}: not a similarity table, or a damaged one") from error

    def __reduce__(self) -> tuple[Any, ...]:
        # `datasets` pickles this on every `map` to fingerprint it, and is slow on large
        # containers; one string and one array hash in milliseconds.
        return _unpickle, (json.dumps(self.words), self.categories, self.scores, self._vectors)


def best_scores(table: CategorySimilarity, texts: Iterable[Iterable[str]]) -> NDArray[np.float32]:
    """For each text, given as lower-case words, its highest score in each category."""
    rows = [[-1, *map(table._rows.__getitem__, table._rows.keys() & words)] for words in texts]
    starts = np.cumsum([0, *map(len, rows)])[:-1]
    return np.maximum.reduceat(table._scores[list(chain.from_iterable(rows))], starts)


def unit(vectors: NDArray[Any]) -> NDArray[np.float32]:
    return vectors / np.maximum(np.linalg.norm(vectors, axis=-1, keepdims=True), 1e-12)


def _unpickle(words: str, *rest: Any) -> CategorySimilarity:
    return CategorySimilarity(json.loads(words), *rest)


def _file(path: str | os.PathLike[str]) -> Path:
    return Path(path, FILE_NAME) if Path(path).is_dir() else Path(path)
