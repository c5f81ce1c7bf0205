"""Word vectors that travel with a tagger, so that any categories apply without an encoder.

They are a further part of the tagger's table, which a release without them still reads.
"""

import json
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from safetensors import SafetensorError, safe_open
from safetensors.numpy import load, save

from dilbert_hf.data.categories import Scheme
from dilbert_hf.errors import DilbertError
from dilbert_hf.writing import replacing

FORMAT_VERSION = 1

_HEADER = "dilbert_categories"
_HALF_WEIGHT_SHARE = 1e-3  # a word that is this share of the text counts half


@dataclass(frozen=True, eq=False)
class WordVectors:
    words: Sequence[str]  # in lower case, without function words
    vectors: NDArray[np.float32]  # of unit length
    shares: NDArray[np.float32]  # of all words of the text
    subject: Sequence[str] = ()  # the words most like the text as a whole: "airline", "flight"

    @cached_property
    def rows(self) -> dict[str, int]:
        return {word: row for row, word in enumerate(self.words)}

    @cached_property
    def weights(self) -> NDArray[np.float32]:
        """A word that every review has says little about the one beside it."""
        return _HALF_WEIGHT_SHARE / (_HALF_WEIGHT_SHARE + self.shares)

    def sum(self, words: Iterable[str]) -> NDArray[np.float32]:
        return self.vectors[[self.rows[word] for word in words if word in self.rows]].sum(axis=0)


@dataclass(frozen=True)
class StoredCategories:
    scheme: Scheme
    vectors: WordVectors
    key: str = ""  # of what the vectors were learnt from

    def add_to(self, table: Path) -> None:
        with safe_open(table, framework="numpy") as file:
            metadata = file.metadata()
        header = {"format_version": FORMAT_VERSION, "key": self.key}
        about: dict[str, Any] = {"words": self.vectors.words, "subject": self.vectors.subject}
        about["scheme"] = self.scheme.to_dict()
        tensors: dict[str, Any] = load(table.read_bytes())
        tensors |= {
            "word_vectors": self.vectors.vectors.astype(np.float16),
            "word_shares": self.vectors.shares,
            "about": np.frombuffer(json.dumps(about).encode(), dtype=np.uint8),
        }
        # The library orders header entries by chance, so ours is a tensor: equal runs, equal bytes.
        tensors[_HEADER] = np.frombuffer(json.dumps(header).encode(), dtype=np.uint8)
        with replacing(table) as draft:
            draft.write_bytes(save(tensors, metadata))

    @classmethod
    def read(cls, table: Path) -> "StoredCategories | None":
        """None for a table alone."""
        try:
            with safe_open(table, framework="numpy") as file:
                if _HEADER not in set(file.keys()):
                    return None
                header = json.loads(file.get_tensor(_HEADER).tobytes())
                if header["format_version"] > FORMAT_VERSION:
                    raise DilbertError(f"{table}: written by a newer dilbert_hf; upgrade to use it")
                about = json.loads(file.get_tensor("about").tobytes())
                matrix = file.get_tensor("word_vectors").astype(np.float32)
                shares = file.get_tensor("word_shares")
            vectors = WordVectors(about["words"], matrix, shares, about["subject"])
            return cls(Scheme.from_dict(about["scheme"]), vectors, header["key"])
        except (SafetensorError, KeyError, TypeError, json.JSONDecodeError) as error:
            raise DilbertError(f"{table}: not a similarity table, or a damaged one") from error
