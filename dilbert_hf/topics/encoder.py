"""A topic model's encoder in int8, which turns clauses into vectors without torch."""

import hashlib
import json
import logging
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cached_property
from itertools import chain, groupby
from pathlib import Path
from typing import Any, Self

import numpy as np
from filelock import FileLock
from numpy.typing import NDArray
from safetensors import SafetensorError, safe_open
from tokenizers import Tokenizer

from dilbert_hf.data.named import cache_folder
from dilbert_hf.encoders.files import NO_SUCH_MODEL, model_file
from dilbert_hf.encoders.onnx_backend import MODEL_FILES, OnnxBackend
from dilbert_hf.errors import DilbertError
from dilbert_hf.fingerprints import identify
from dilbert_hf.packaged import unpacked
from dilbert_hf.recipes.catalog import CLAUSE_ENCODER, DEFAULT_RECIPE, MINILM
from dilbert_hf.recipes.overrides import choose_recipe
from dilbert_hf.recipes.settings import Recipe
from dilbert_hf.similarity.table import unit
from dilbert_hf.text.markup import visible_text
from dilbert_hf.text.words import encodable
from dilbert_hf.writing import drafting

logger = logging.getLogger(__name__)

Vectors = NDArray[np.float32]
Encode = Callable[[Sequence[str]], Vectors]  # of unit length, a row for each text
EncodeEach = Callable[[Iterable[Sequence[str]]], Iterator[Vectors]]  # it may work ahead

GRAPH_FILE = MODEL_FILES["onnx-int8"]
_MAX_PIECES = 64


class Encoder:
    def __init__(self, folder: Path) -> None:
        """`folder` has a BERT checkpoint, whose int8 form is made once and cached, or that form."""
        self.folder = folder

    @classmethod
    def named(cls, name: str) -> Self:
        """From a folder or a Hub id."""
        config = _config_of(name)
        if flaw := _flaw(name):
            raise DilbertError(f"{name}: {flaw}")
        return cls(config.parent)

    def __call__(self, texts: Sequence[str]) -> Vectors:
        backend, tokenizer = self._loaded
        shown = [encodable(visible_text(text)) for text in texts]
        ids = [tuple(encoding.ids) for encoding in tokenizer.encode_batch_fast(shown)]
        batches = []  # of one length each, so that a text's vector is the same in any company
        for length, alike in groupby(sorted(set(ids), key=len), len):
            rows, size = list(alike), backend.pieces_per_batch // length
            batches += [rows[first : first + size] for first in range(0, len(rows), size)]
        arrays = (np.array(batch, np.int64) for batch in batches)
        inputs = [{"input_ids": x, "attention_mask": np.ones_like(x)} for x in arrays]
        found = dict(zip(chain(*batches), chain(*backend.on_all_cores(inputs)), strict=True))
        return unit(np.array([found[row] for row in ids], np.float32))

    def rounded(self, texts: Sequence[str]) -> Vectors:
        """As an analysis stores them, so that its tagger gives the same categories elsewhere."""
        return unit(in_bytes(self(texts)).astype(np.float32))

    def __getstate__(self) -> dict[str, Any]:
        """A worker gets the model itself, since it may be on another machine."""
        return {"folder": self.folder, "_loaded": self._loaded}

    @cached_property
    def digest(self) -> str:
        """Of the encoder's own weights, whatever head lies on them."""
        if self._is_exported:
            return identify(str(self.folder / GRAPH_FILE))
        path, digest = self.folder / "model.safetensors", hashlib.sha256()
        try:
            with safe_open(path, framework="numpy") as file:
                for name in sorted(file.keys(), key=lambda name: name.removeprefix("bert.")):
                    is_own = name.removeprefix("bert.").startswith(("embeddings.", "encoder."))
                    if is_own and not name.endswith("_ids"):
                        digest.update(file.get_tensor(name).data)
        except (SafetensorError, OSError) as error:
            raise DilbertError(f"{path}: is missing or damaged") from error
        return digest.hexdigest()[:16]

    @property
    def cache(self) -> Path:
        return cache_folder() / "encoders" / self.digest

    def graph(self) -> Path:
        if self._is_exported:
            return self.folder / GRAPH_FILE
        if not (path := self.cache / GRAPH_FILE).exists():
            from dilbert_hf.topics.checkpoint import write_encoder_graph  # imports torch

            self.cache.mkdir(parents=True, exist_ok=True)
            with FileLock(self.cache / "lock"):
                if not path.exists():
                    logger.info("Converting the topics' encoder to int8, which later runs reuse.")
                    with drafting(path) as draft:
                        write_encoder_graph(self.folder, draft)
        return path

    @property
    def _is_exported(self) -> bool:
        return (self.folder / GRAPH_FILE).exists()

    @cached_property
    def _loaded(self) -> tuple[OnnxBackend, Tokenizer]:
        tokenizer = Tokenizer.from_file(str(self.folder / "tokenizer.json"))
        tokenizer.no_padding()
        config = json.loads((self.folder / "config.json").read_bytes())
        tokenizer.enable_truncation(min(_MAX_PIECES, config["max_position_embeddings"]))
        tokenizer.encode_special_tokens = True  # "[SEP]" in a review is text
        return OnnxBackend(self.graph()), tokenizer


def in_bytes(vectors: Vectors) -> NDArray[np.int8]:
    return (127 * vectors / np.abs(vectors).max(axis=1, keepdims=True)).round().astype(np.int8)


def encoder_name(recipe: Recipe) -> str:
    """The recipe's sentence encoder, or the usual one where a topic model cannot be built on it.

    The English one stands for what we have trained from it.
    """
    name = recipe.sentence_encoder
    usual = choose_recipe(DEFAULT_RECIPE, languages=recipe.languages).sentence_encoder
    if name != usual and (flaw := _flaw(name)):
        logger.info("%s: %s, so the topics come from %s.", name, flaw, usual)
        name = usual
    return unpacked(CLAUSE_ENCODER) if name == MINILM else name


def _config_of(name: str) -> Path:
    if not (config := model_file(name, "config.json")):
        raise DilbertError(f"{name}: cannot load the model: {NO_SUCH_MODEL}")
    return config


def _flaw(name: str) -> str | None:
    if not re.search(rb'"model_type":\s*"bert"', _config_of(name).read_bytes()):
        return "is not a BERT model, which a topic model needs"
    files = ("model.safetensors", "tokenizer.json", "tokenizer_config.json")
    missing = next((file for file in files if not model_file(name, file)), None)
    return missing and f"has no {missing}, which a topic model needs"
