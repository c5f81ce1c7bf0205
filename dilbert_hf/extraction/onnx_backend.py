"""Running an exported tagger with ONNX Runtime. Nothing here imports torch or transformers."""

import json
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import numpy as np
from numpy.typing import NDArray
from tokenizers import Tokenizer

from dilbert_hf.encoders.files import model_file
from dilbert_hf.errors import DilbertError

FORMAT_VERSION = 2
MODEL_FILES = {"onnx": "model.onnx", "onnx-int8": "model_int8.onnx"}


@dataclass
class _Tokenizer:
    backend_tokenizer: Any
    pad_token_id: int
    model_max_length: int


class OnnxBackend:
    pieces_per_batch = 512  # more would leave the processor's cache

    def __init__(self, path: Path) -> None:
        import onnxruntime

        self._session = onnxruntime.InferenceSession(path, providers=["CPUExecutionProvider"])

    def __call__(self, **inputs: NDArray[np.int64]) -> NDArray[np.float32]:
        return self._session.run(["logits"], inputs)[0]


def require(*modules: str) -> None:
    if missing := [module for module in modules if not find_spec(module)]:
        raise DilbertError(f"ONNX needs {missing[0]}: install the extra, pip install '.[onnx]'")


def load(
    name: str, backend: str, device: str | None, **hub_options: Any
) -> tuple[OnnxBackend, _Tokenizer, SimpleNamespace]:
    require("onnxruntime")
    if device not in (None, "cpu"):
        raise DilbertError(f"the {backend} back end runs on the CPU, not on {device!r}")

    def opened(file: str, reader: Any) -> Any:
        if not (path := model_file(name, file, **hub_options)):
            raise DilbertError(f"{name}: has no {file}; give a folder that `dilbert export` wrote")
        try:
            return reader(path)
        except DilbertError:
            raise
        except Exception as error:  # these libraries' errors share no narrower class
            raise DilbertError(f"{path}: is damaged, or not from `dilbert export`") from error

    config, limits = opened("config.json", _read_config)
    tokenizer = opened("tokenizer.json", lambda path: Tokenizer.from_file(str(path)))
    return opened(MODEL_FILES[backend], OnnxBackend), _Tokenizer(tokenizer, *limits), config


def _read_config(path: Path) -> tuple[SimpleNamespace, tuple[int, int]]:
    config = json.loads(path.read_bytes())
    if not (export := config.get("dilbert", {}).get("export")):
        raise DilbertError(f"{path.parent}: is not an ONNX export; `dilbert export` makes one")
    if export["format_version"] > FORMAT_VERSION:
        raise DilbertError(f"{path}: written by a newer dilbert_hf; upgrade to use it")
    id2label = {int(index): tag for index, tag in config["id2label"].items()}
    limits = export["pad_token_id"], export["max_length"]
    return SimpleNamespace(**config | {"id2label": id2label}), limits
