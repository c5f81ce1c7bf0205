"""A tagger as a folder of its own for ONNX Runtime, in float and in int8."""

import logging
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from importlib.resources import files
from pathlib import Path
from typing import Any

import numpy as np
import onnx
import torch

from dilbert_hf.encoders.loading import load_tokenizer
from dilbert_hf.encoders.pieces import model_inputs
from dilbert_hf.errors import DilbertError
from dilbert_hf.extraction.onnx_backend import MODEL_FILES, OnnxBackend
from dilbert_hf.extraction.quantizing import quantize
from dilbert_hf.extraction.torch_backend import TorchBackend, load_tagger
from dilbert_hf.stored import VERSIONS
from dilbert_hf.tagging.config import TaggerConfig
from dilbert_hf.text.words import sentences

_TOLERANCE = 0.01  # in logits
_MAX_BYTES = 2_100_000_000  # of weights; with the graph, protobuf holds 2 GiB in one file


def write_onnx(name: str, folder: Path, sample: Sequence[str] = ()) -> None:
    """Raises unless the float model agrees with PyTorch.

    The scales of int8 come from some packaged sentences, and from those of `sample`.
    """
    # Eager attention exports as fewer operations, since it has no guard against empty rows.
    model, tokenizer = load_tagger(name, attn_implementation="eager").eval(), load_tokenizer(name)
    if (size := model.get_memory_footprint()) > _MAX_BYTES:
        raise DilbertError(
            f"{name}: has {size / 1e9:.1f} GB of weights, and an ONNX file holds 2 GB; "
            "use it with --backend torch"
        )

    def batch(*texts: str) -> dict[str, Any]:
        return model_inputs(tokenizer(list(texts), truncation=True)["input_ids"], tokenizer)

    floats, int8 = folder / MODEL_FILES["onnx"], folder / MODEL_FILES["onnx-int8"]
    with _quietly():
        _write_float(model, batch("The bed was soft.", "Nice"), floats)
        quantize(graph := onnx.load(floats), list(map(batch, [*_sample_sentences(), *sample])))
        onnx.save(graph, int8)
    other = batch("Good", "A long and padded row, of another shape than the first. " * 9, "No")
    errors = np.abs(OnnxBackend(floats)(**other) - TorchBackend(model)(**other))
    if not errors[other["attention_mask"] == 1].max() < _TOLERANCE:
        raise DilbertError(f"{name}: its ONNX form gives other results, so none was written")

    limits = {"pad_token_id": tokenizer.pad_token_id, "max_length": tokenizer.model_max_length}
    export = {"export": {"format_version": VERSIONS["export"], **limits}}
    model.config.dilbert = TaggerConfig.of(model.config).to_dict() | export
    model.config.save_pretrained(folder)
    load_tokenizer(name).save_pretrained(folder)


def _sample_sentences() -> list[str]:
    reviews = files("dilbert_hf").joinpath("sample", "hotels.txt").read_text("utf-8")
    return sentences(reviews)


def _write_float(model: torch.nn.Module, example: dict[str, Any], path: Path) -> None:
    from onnxruntime.transformers.fusion_options import FusionOptions
    from onnxruntime.transformers.optimizer import optimize_model

    torch.onnx.export(
        model,
        f=path,
        kwargs={name: torch.from_numpy(array) for name, array in example.items()},
        dynamic_shapes={name: {0: "batch", 1: "pieces"} for name in example},
        output_names=["logits"],
        external_data=False,
        verbose=False,
    )
    fusions = FusionOptions("bert")
    fusions.enable_skip_layer_norm = False  # on a CPU, the fused kernel is the slower one
    # Level 0 fuses layers without tying the file to this processor.
    fused = optimize_model(str(path), "bert", opt_level=0, optimization_options=fusions)
    graph = fused.model.graph
    for part in (graph, *graph.node, *graph.input, *graph.output, *graph.value_info):
        del part.metadata_props[:]  # the exporter's stack traces, with this machine's paths
    fused.save_model_to_file(str(path))


@contextmanager
def _quietly() -> Iterator[None]:
    """The exporter and the optimiser warn of their own internals, on which nobody can act."""
    disabled = logging.root.manager.disable
    handlers = list(logging.root.handlers)
    logging.disable(logging.WARNING)
    try:
        with warnings.catch_warnings(action="ignore"):
            yield
    finally:
        logging.disable(disabled)
        logging.root.handlers = handlers
