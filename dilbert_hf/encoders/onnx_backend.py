"""Running an exported tagger with ONNX Runtime. Nothing here imports torch or transformers."""

import json
import os
from collections.abc import Iterable, Mapping
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from threading import Lock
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
SENTENCES_FOR_SCALES = 200  # of the user's, to which int8 is fitted

Inputs = Mapping[str, NDArray[np.int64]]

_MOST_THREADS = 16  # Python could not keep more of them busy


@dataclass
class _Tokenizer:
    backend_tokenizer: Any
    pad_token_id: int
    model_max_length: int


class OnnxBackend:
    pieces_per_batch = 512  # more would leave the processor's cache
    chunks_at_once = 2  # one is split or decoded, in Python, while the model reads the other

    def __init__(self, model: Path | bytes) -> None:
        from onnxruntime import InferenceSession, SessionOptions

        self._model = model.resolve() if isinstance(model, Path) else model
        self._turn = Lock()
        # A batch for each core is quicker than one for all, and leaves no thread to hang a fork.
        options = SessionOptions()
        options.intra_op_num_threads = 1
        self._session = InferenceSession(
            self._model,
            options,
            providers=["CPUExecutionProvider"],
            disabled_optimizers=["SkipLayerNormFusion"],  # its kernel is slower than the two parts
        )

    def __call__(self, **inputs: NDArray[np.int64]) -> NDArray[np.float32]:
        return self._session.run(["logits"], inputs)[0]

    def __reduce__(self) -> tuple[Any, ...]:
        """A worker gets the model itself, since it may be on another machine."""
        model = self._model.read_bytes() if isinstance(self._model, Path) else self._model
        return OnnxBackend, (model,)

    def on_all_cores(self, batches: Iterable[Inputs]) -> list[NDArray[np.float32]]:
        given = os.environ.get("OMP_NUM_THREADS", "")  # as torch does, and as launchers expect
        threads = (given.isdecimal() and int(given)) or min(os.cpu_count() or 1, _MOST_THREADS)
        with ThreadPoolExecutor(threads) as pool:
            return list(pool.map(lambda inputs: self(**inputs), batches))

    def in_turn(self, batches: Iterable[Inputs]) -> list[NDArray[np.float32]]:
        """Two chunks that shared the cores would end together, and leave the model idle."""
        with self._turn:
            return self.on_all_cores(batches)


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
