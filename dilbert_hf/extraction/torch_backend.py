"""Running a tagger with PyTorch."""

from typing import Any, Self

import numpy as np
import torch
from numpy.typing import NDArray
from transformers import AutoModelForTokenClassification, PreTrainedModel

from dilbert_hf.encoders.loading import load_weights
from dilbert_hf.errors import DilbertError


class TorchBackend:
    def __init__(self, model: PreTrainedModel) -> None:
        self.model = model.eval()
        self.pieces_per_batch = 1024 if model.device.type == "cpu" else 16384

    @classmethod
    def load(cls, name: str, device: str | None, **hub_options: Any) -> Self:
        model, new_weights = load_weights(AutoModelForTokenClassification, name, **hub_options)
        if new_weights:
            raise DilbertError(f"{name}: is not a tagger; it has no token-classification head")
        try:
            model.to(device or torch.accelerator.current_accelerator(check_available=True) or "cpu")
        except (RuntimeError, AssertionError) as error:
            raise DilbertError(f"cannot use the device {device!r}") from error
        return cls(model)

    @torch.inference_mode()
    def __call__(self, **inputs: NDArray[np.int64]) -> NDArray[np.float32]:
        tensors = {name: torch.from_numpy(x).to(self.model.device) for name, x in inputs.items()}
        return self.model(**tensors).logits.float().cpu().numpy()
