"""Running a tagger with PyTorch."""

import os
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from transformers import AutoModelForTokenClassification, PreTrainedConfig

from dilbert_hf.encoders.devices import best_device
from dilbert_hf.encoders.loading import load_config, load_tokenizer, load_weights
from dilbert_hf.encoders.pieces import FastTokenizer
from dilbert_hf.errors import DilbertError
from dilbert_hf.tagging.heads import Tagger


class TorchBackend:
    def __init__(self, model: Tagger) -> None:
        self.model = model.eval()
        self.pieces_per_batch = 1024 if model.device.type == "cpu" else 16384
        self._loaded_in = os.getpid()

    @torch.inference_mode()
    def __call__(self, **inputs: NDArray[np.int64]) -> NDArray[np.float32]:
        if os.getpid() != self._loaded_in:  # in a forked worker, OpenMP's threads would hang
            torch.set_num_threads(1)
        device = self.model.device
        tensors = {name: torch.from_numpy(array).to(device) for name, array in inputs.items()}
        with torch.autocast("cuda", torch.float16, enabled=device.type == "cuda"):
            return self.model(**tensors).float().cpu().numpy()


def load(
    name: str, device: str | None, **hub_options: Any
) -> tuple[TorchBackend, FastTokenizer, PreTrainedConfig]:
    model, tokenizer = load_tagger(name, **hub_options), load_tokenizer(name, **hub_options)
    try:
        model.to(device or best_device())
    except (RuntimeError, AssertionError) as error:
        raise DilbertError(f"cannot use the device {device!r}") from error
    return TorchBackend(model), tokenizer, model.config


def load_tagger(name: str, **options: Any) -> Tagger:
    config = load_config(name, **options)
    if "export" in getattr(config, "dilbert", {}):
        raise DilbertError(f"{name}: is an ONNX export; use --backend onnx or onnx-int8")
    if not any("TokenClassification" in kind for kind in config.architectures or ()):
        raise DilbertError(f"{name}: is not a tagger; `dilbert finetune` makes one from it")
    model, new_weights = load_weights(AutoModelForTokenClassification, name, **options)
    if new_weights:
        raise DilbertError(f"{name}: is not a tagger; it has no token-classification head")
    if getattr(config, "dilbert", {}).get("heads"):
        return Tagger.with_saved_heads(model, name, **options)
    return Tagger(model)
