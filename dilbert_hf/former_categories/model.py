"""The file `categories.safetensors`: a taxonomy, and word vectors or scores to apply it with."""

import json
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any, Self

import numpy as np
from safetensors import SafetensorError, safe_open
from safetensors.numpy import load_file, save

from dilbert_hf.data.categories import Taxonomy
from dilbert_hf.data.records import Categorize
from dilbert_hf.encoders.files import model_file
from dilbert_hf.errors import DilbertError
from dilbert_hf.former_categories.assigning import Categorizer
from dilbert_hf.former_categories.vectors import VectorScorer, WordVectors
from dilbert_hf.stored import VERSIONS, WordLookup, upgraded_categories

_FILE_NAME = "categories.safetensors"


@dataclass(frozen=True, eq=False)
class WordCategories:
    taxonomy: Taxonomy
    meanings: WordVectors | WordLookup
    product_names: Sequence[str]

    @classmethod
    def within(cls, model: str | Path, **hub_options: Any) -> Self | None:
        """Of a tagger's folder or Hub id. None if it has none."""

        def file_of(name: str) -> Path | None:
            return model_file(str(model), name, **hub_options)

        if not (path := file_of(_FILE_NAME)):
            return None
        try:
            with safe_open(path, framework="numpy") as file:
                stored = upgraded_categories(load_file(path), file.metadata() or {}, file_of)
            about = stored["about"]
            taxonomy = Taxonomy.from_dict(about["taxonomy"])
            return cls(taxonomy, _meanings(stored), about["product_names"])
        except DilbertError as error:
            raise DilbertError(f"{path}: {error}") from None
        except (SafetensorError, LookupError, TypeError, ValueError) as error:
            raise DilbertError(f"{path}: not a category model, or a damaged one") from error

    def edited(self, taxonomy: Taxonomy) -> Self | None:
        """None where it has only scores, which serve no other taxonomy."""
        is_usable = taxonomy == self.taxonomy or isinstance(self.meanings, WordVectors)
        return replace(self, taxonomy=taxonomy) if is_usable else None

    def assigner(self) -> Categorize:
        taxonomy, meanings, products = self.taxonomy, self.meanings, self.product_names
        if isinstance(meanings, WordLookup):
            return partial(map, partial(meanings, names=taxonomy.names, products=products))
        return partial(map, Categorizer(taxonomy, VectorScorer(taxonomy, meanings), products))

    def copy_into(self, folder: Path, as_export: bool = False) -> None:
        """With the product's names, which were in a config that the copy does not have."""
        about = {"taxonomy": self.taxonomy.to_dict(), "product_names": list(self.product_names)}
        tensors: dict[str, Any]
        if isinstance(known := self.meanings, WordLookup):
            tensors = {"word_scores": known.scores}
        else:
            tensors = {"word_vectors": known.vectors.astype("f2"), "word_shares": known.shares}
            about["subject"] = list(known.subject)
        header = {"format_version": VERSIONS["category model"]}
        for name, content in (
            ("dilbert_categories", header),
            ("about", about | {"words": known.words}),
        ):
            tensors[name] = np.frombuffer(json.dumps(content).encode(), dtype=np.uint8)
        (folder / _FILE_NAME).write_bytes(save(tensors))


def _meanings(stored: dict[str, Any]) -> WordVectors | WordLookup:
    about = stored["about"]
    if "word_scores" in stored:
        return WordLookup(about["words"], stored["word_scores"])
    arrays = stored["word_vectors"].astype(np.float32), stored["word_shares"]
    return WordVectors(about["words"], *arrays, about["subject"])
