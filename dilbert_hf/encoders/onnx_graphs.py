"""A PyTorch module as an ONNX graph, in float and in int8."""

import logging
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from importlib.resources import files
from pathlib import Path
from typing import Any

import onnx
import torch

from dilbert_hf.allocator import release_freed_memory
from dilbert_hf.encoders.pieces import model_inputs
from dilbert_hf.encoders.quantizing import quantize
from dilbert_hf.text.words import sentences


def write_graphs(
    model: torch.nn.Module, tokenizer: Any, floats: Path, int8: Path, sample: Sequence[str] = ()
) -> None:
    """The scales of int8 come from some packaged sentences, and from those of `sample`."""
    reviews = files("dilbert_hf").joinpath("sample", "hotels.txt").read_text("utf-8")
    with _quietly():
        _write_float(model, batch_of(tokenizer, "The bed was soft.", "Nice"), floats)
        batches = [batch_of(tokenizer, text) for text in [*sentences(reviews), *sample]]
        quantize(graph := onnx.load(floats), batches)
        onnx.save(graph, int8)
    del graph
    release_freed_memory()


def batch_of(tokenizer: Any, *texts: str) -> dict[str, Any]:
    return model_inputs(tokenizer(list(texts), truncation=True)["input_ids"], tokenizer)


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
