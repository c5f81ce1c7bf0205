"""A tagger as a folder of its own for ONNX Runtime, in float and in int8."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from dilbert_hf.encoders.loading import load_tokenizer
from dilbert_hf.encoders.onnx_backend import MODEL_FILES, OnnxBackend
from dilbert_hf.encoders.onnx_graphs import batch_of, write_graphs
from dilbert_hf.errors import DilbertError
from dilbert_hf.extraction.torch_backend import TorchBackend, load_tagger
from dilbert_hf.stored import VERSIONS
from dilbert_hf.tagging.config import TaggerConfig

_TOLERANCE = 0.01  # in logits
_MAX_BYTES = 2_100_000_000  # of weights; with the graph, protobuf holds 2 GiB in one file


def write_onnx(name: str, folder: Path, sample: Sequence[str] = ()) -> None:
    """Raises unless the float model agrees with PyTorch. int8 is fitted to the `sample` too."""
    # Eager attention exports as fewer operations, since it has no guard against empty rows.
    model, tokenizer = load_tagger(name, attn_implementation="eager").eval(), load_tokenizer(name)
    if (size := model.get_memory_footprint()) > _MAX_BYTES:
        raise DilbertError(
            f"{name}: has {size / 1e9:.1f} GB of weights, and an ONNX file holds 2 GB; "
            "use it with --backend torch"
        )

    floats = folder / MODEL_FILES["onnx"]
    write_graphs(model, tokenizer, floats, folder / MODEL_FILES["onnx-int8"], sample)
    long = "A long and padded row, of another shape than the first. " * 9
    other = batch_of(tokenizer, "Good", long, "No")
    errors = np.abs(OnnxBackend(floats)(**other) - TorchBackend(model)(**other))
    if not errors[other["attention_mask"] == 1].max() < _TOLERANCE:
        raise DilbertError(f"{name}: its ONNX form gives other results, so none was written")

    limits = {"pad_token_id": tokenizer.pad_token_id, "max_length": tokenizer.model_max_length}
    export = {"export": {"format_version": VERSIONS["export"], **limits}}
    model.config.dilbert = TaggerConfig.of(model.config).to_dict() | export
    model.config.save_pretrained(folder)
    load_tokenizer(name).save_pretrained(folder)
