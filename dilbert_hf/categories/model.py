"""The category model: a taxonomy, and what it takes to apply that to any tagger's records.

It is a file of its own beside a tagger or in an analysis folder, and no part of the weights.
"""

import json
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from safetensors import SafetensorError, safe_open
from safetensors.numpy import load_file, save
from tokenizers import Tokenizer

from dilbert_hf.categories.assigning import Categorizer
from dilbert_hf.categories.pieces import PieceScores
from dilbert_hf.categories.vectors import VectorScorer, WordVectors
from dilbert_hf.data.categories import Category, Taxonomy
from dilbert_hf.data.records import Review
from dilbert_hf.encoders.files import model_file
from dilbert_hf.errors import DilbertError
from dilbert_hf.stored import VERSIONS, WordLookup, upgraded_categories
from dilbert_hf.writing import replacing

FILE_NAME = "categories.safetensors"

Categorize = Callable[[Review], Review]

_SHARE_OF_AN_UNSEEN_WORD = 1e-8


@dataclass(frozen=True, eq=False)
class CategoryModel:
    taxonomy: Taxonomy
    meanings: WordVectors | PieceScores | WordLookup  # only vectors serve another taxonomy too
    product_names: Sequence[str] = ()

    @classmethod
    def general(
        cls,
        taxonomy: Taxonomy,
        encoder: str,
        languages: Sequence[str] = (),
        product_names: Sequence[str] = (),
    ) -> Self:
        """With the meanings that words have in no text in particular."""
        from dilbert_hf.categories.learning import learn_vectors  # imports torch

        return cls(taxonomy, learn_vectors((), encoder, taxonomy.words(), languages), product_names)

    def edited(self, taxonomy: Taxonomy, adds_words: bool = True) -> Self | None:
        """None if this model cannot serve that taxonomy. Only a new word needs the encoder."""
        if taxonomy == self.taxonomy:
            return self
        if not isinstance(vectors := self.meanings, WordVectors):
            return None
        if adds_words and (unknown := taxonomy.words() - vectors.rows.keys()):
            from dilbert_hf.categories.learning import with_words

            vectors = with_words(vectors, unknown)
        return replace(self, taxonomy=taxonomy, meanings=vectors)

    def without_encoder(self) -> Self:
        """Its name may be a local path."""
        known = self.meanings
        return (
            replace(self, meanings=replace(known, encoder=None))
            if isinstance(known, WordVectors)
            else self
        )

    def categorizer(self) -> Categorize:
        taxonomy, meanings = self.taxonomy, self.meanings
        if isinstance(meanings, WordLookup):
            return partial(meanings, names=taxonomy.names, products=self.product_names)
        scorer = VectorScorer(taxonomy, meanings) if isinstance(meanings, WordVectors) else meanings
        return Categorizer(taxonomy, scorer, self.product_names)

    def shareable(self, embeddings: NDArray[np.float32], tokenizer: Tokenizer) -> "CategoryModel":
        """Nearly the same categories, with no word in them but their names."""
        if isinstance(known := self.meanings, PieceScores):
            return self
        if isinstance(known, WordLookup):
            weights = np.ones(len(known.words))
            values = np.column_stack([known.scores, np.outer(weights, [-1, 1, 0])])
        else:
            scorer = VectorScorer(self.taxonomy, known)
            scores = [scorer.scores([word], [1]) for word in known.words]
            verdicts = [scorer.likeness_to_a_verdict([word]) for word in known.words]
            values = np.column_stack([scores, known.weights, verdicts])
            weights = np.sqrt(known.shares + _SHARE_OF_AN_UNSEEN_WORD)
        pieces = PieceScores.fitted(known.words, values, weights, embeddings, tokenizer)
        return CategoryModel(Taxonomy(tuple(map(Category, self.taxonomy.names))), pieces)

    @classmethod
    def load(cls, model: str, **hub_options: Any) -> Self | None:
        """From a folder or a Hub id. None if it has no such file."""

        def file_of(name: str) -> Path | None:
            return model_file(model, name, **hub_options)

        if not (path := file_of(FILE_NAME)):
            return None
        try:
            with safe_open(path, framework="numpy") as file:
                stored = upgraded_categories(load_file(path), file.metadata() or {}, file_of)
            about, meanings = stored["about"], _meanings(stored, file_of)
            return cls(Taxonomy.from_dict(about["taxonomy"]), meanings, about["product_names"])
        except DilbertError as error:
            raise DilbertError(f"{path}: {error}") from None
        except (SafetensorError, LookupError, TypeError, ValueError) as error:
            raise DilbertError(f"{path}: not a category model, or a damaged one") from error

    def save(self, folder: Path) -> None:
        with replacing(folder / FILE_NAME) as draft:
            draft.write_bytes(self.to_bytes())

    def to_bytes(self) -> bytes:
        about = {"taxonomy": self.taxonomy.to_dict(), "product_names": list(self.product_names)}
        tensors: dict[str, NDArray[Any]]
        if isinstance(known := self.meanings, PieceScores):
            tensors = {"piece_scores": np.ascontiguousarray(known.table, np.float16)}
        elif isinstance(known, WordLookup):
            tensors, about = {"word_scores": known.scores}, about | {"words": list(known.words)}
        else:
            tensors = {
                "word_vectors": known.vectors.astype(np.float16),
                "word_shares": known.shares,
            }
            about |= {name: getattr(known, name) for name in ("words", "subject", "encoder")}
        # Header entries are ordered by chance, so these are tensors: equal runs, equal bytes.
        header = {"format_version": VERSIONS["category model"]}
        for name, content in (("dilbert_categories", header), ("about", about)):
            tensors[name] = np.frombuffer(json.dumps(content).encode(), dtype=np.uint8)
        return save(tensors)


def plain_tokenizer(path: Path | None) -> Tokenizer:
    tokenizer = Tokenizer.from_file(str(path))
    tokenizer.no_padding()
    return tokenizer


def _meanings(
    stored: dict[str, Any], file_of: Callable[[str], Path | None]
) -> WordVectors | PieceScores | WordLookup:
    about = stored["about"]
    if "piece_scores" in stored:
        tokenizer = plain_tokenizer(file_of("tokenizer.json"))
        return PieceScores(stored["piece_scores"].astype(np.float32), tokenizer)
    if "word_scores" in stored:
        return WordLookup(about["words"], stored["word_scores"])
    arrays = stored["word_vectors"].astype(np.float32), stored["word_shares"]
    return WordVectors(about["words"], *arrays, about["subject"], about["encoder"])
