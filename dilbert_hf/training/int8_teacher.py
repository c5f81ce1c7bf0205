"""A tagger in int8 that also gives its hidden states, from which a student learns on a CPU."""

from collections.abc import Sequence
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import torch

from dilbert_hf.encoders.onnx_backend import OnnxBackend
from dilbert_hf.encoders.onnx_graphs import write_graphs
from dilbert_hf.extraction.torch_backend import load_tagger
from dilbert_hf.tagging.heads import Tagger

_ROWS_ON_A_CORE = 4


class _SideBySide(torch.nn.Module):
    def __init__(self, tagger: Tagger) -> None:
        super().__init__()
        self.tagger = tagger

    def forward(self, input_ids: torch.Tensor, attention_mask: torch.Tensor) -> torch.Tensor:
        return torch.cat(self.tagger.with_states(input_ids, attention_mask), dim=-1)


class Int8Teacher:
    def __init__(self, name: str, tokenizer: Any, sample: Sequence[str]) -> None:
        """The scales of int8 are fitted to the sentences of `sample`."""
        tagger = load_tagger(name, attn_implementation="eager")
        self._states = tagger.config.hidden_size
        with TemporaryDirectory() as scratch:
            floats, int8 = Path(scratch, "float.onnx"), Path(scratch, "int8.onnx")
            write_graphs(_SideBySide(tagger).eval(), tokenizer, floats, int8, sample)
            self._backend = OnnxBackend(int8)

    def with_states(
        self, input_ids: torch.Tensor, attention_mask: torch.Tensor
    ) -> tuple[torch.Tensor, torch.Tensor]:
        """As `Tagger.with_states`."""
        parts = zip(*(x.split(_ROWS_ON_A_CORE) for x in (input_ids, attention_mask)), strict=True)
        batches = [{"input_ids": ids.numpy(), "attention_mask": x.numpy()} for ids, x in parts]
        both = torch.from_numpy(np.concatenate(self._backend.on_all_cores(batches)))
        return both[..., : -self._states], both[..., -self._states :]
