"""Running an exported tagger with ONNX Runtime. Nothing here imports torch or transformers."""

import json
import os
from dataclasses import dataclass
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import numpy as np
from numpy.typing import NDArray
from tokenizers import Tokenizer

from dilbert_hf.encoders.files import model_file
from dilbert_hf.errors import DilbertError
from dilbert_hf.stored import check_version

MODEL_FILES = {"onnx": "model.onnx", "onnx-int8": "model_int8.onnx"}
CARRIED_CONFIG = "export.json"  # the export's config, where config.json is a checkpoint's


@dataclass
class _Tokenizer:
    backend_tokenizer: Any
    pad_token_id: int
    model_max_length: int


class OnnxBackend:
    pieces_per_batch = 512  # more would leave the processor's cache
    chunks_at_once = 2  # one is split or decoded, in Python, while the model reads the other

    def __init__(self, path: Path) -> None:
        self._model: Path | bytes = path.resolve()
        threads = os.environ.get("OMP_NUM_THREADS", "")  # as torch does, and as launchers expect
        # By process: a session's threads do not outlive a fork, and closing it there would hang.
        self._sessions = {os.getpid(): self._session(int(threads) if threads.isdecimal() else 0)}

    def __call__(self, **inputs: NDArray[np.int64]) -> NDArray[np.float32]:
        if os.getpid() not in self._sessions:
            self._sessions[os.getpid()] = self._session(threads=1)
        return self._sessions[os.getpid()].run(["logits"], inputs)[0]

    def __getstate__(self) -> dict[str, Any]:
        """A worker gets the model itself, since it may be on another machine."""
        model = self._model.read_bytes() if isinstance(self._model, Path) else self._model
        return {"_model": model, "_sessions": {}}

    def _session(self, threads: int) -> Any:
        from onnxruntime import InferenceSession, SessionOptions

        options = SessionOptions()
        options.intra_op_num_threads = threads
        options.add_session_config_entry("session.intra_op.allow_spinning", "0")  # Python has work
        return InferenceSession(
            self._model,
            options,
            providers=["CPUExecutionProvider"],
            disabled_optimizers=["SkipLayerNormFusion"],  # its kernel is slower than the two parts
        )


def load(
    name: str, backend: str, device: str | None, **hub_options: Any
) -> tuple[OnnxBackend, _Tokenizer, SimpleNamespace]:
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

    is_carried = model_file(name, CARRIED_CONFIG, **hub_options)
    config, limits = opened(CARRIED_CONFIG if is_carried else "config.json", _read_config)
    tokenizer = opened("tokenizer.json", lambda path: Tokenizer.from_file(str(path)))
    return opened(MODEL_FILES[backend], OnnxBackend), _Tokenizer(tokenizer, *limits), config


def _read_config(path: Path) -> tuple[SimpleNamespace, tuple[int, int]]:
    config = json.loads(path.read_bytes())
    if not (export := config.get("dilbert", {}).get("export")):
        raise DilbertError(f"{path.parent}: is not an ONNX export; `dilbert export` makes one")
    check_version("export", export["format_version"], path)
    id2label = {int(index): tag for index, tag in config["id2label"].items()}
    limits = export["pad_token_id"], export["max_length"]
    return SimpleNamespace(**config | {"id2label": id2label}), limits
