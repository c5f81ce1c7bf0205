"""An ONNX model's products with its weights in eight bits, at scales that are fixed beforehand.

ONNX Runtime's dynamic quantiser takes its scales from each batch, so that a review's result depends
on the others. Its static one also rounds each product's result, which is a second error.
"""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from onnx import ModelProto, NodeProto, ValueInfoProto
from onnx.helper import make_node, make_opsetid
from onnx.numpy_helper import from_array, to_array
from onnxruntime import InferenceSession

_RUNTIME = "com.microsoft"
_WEIGHT_LEVELS = 63  # eight full bits overflow on x86 processors without VNNI
_MARGIN = 1.2  # for values beyond those of the sample
_MAX_NOISE = 0.1


class _Range(NamedTuple):
    low: float
    high: float
    spread: float  # of a typical piece's values

    @property
    def step(self) -> float:
        return max(_MARGIN * (self.high - self.low) / 255, 1e-12)

    @property
    def is_too_coarse(self) -> bool:
        """In some layers a few pieces have values hundreds of times the rest."""
        return self.step / 12**0.5 > _MAX_NOISE * self.spread


def quantize(model: ModelProto, sample: Sequence[Mapping[str, Any]]) -> None:
    """Changes `model`. `sample` has batches of its inputs, which show the values to expect."""
    graph = model.graph
    tensors = {tensor.name: tensor for tensor in graph.initializer}

    def is_product(node: NodeProto) -> bool:
        return node.op_type == "MatMul" and node.input[1] in tensors

    ranges = _ranges(model, sorted({n.input[0] for n in graph.node if is_product(n)}), sample)
    added: dict[str, Any] = {}
    nodes = []
    for node in graph.node:
        if not is_product(node) or ranges[node.input[0]].is_too_coarse:
            nodes.append(node)
            continue
        (x, w), seen = node.input, ranges[node.input[0]]
        if f"{x}.step" not in added:
            zero = round(-_MARGIN * seen.low / seen.step)
            added |= {f"{x}.step": np.array(seen.step, "f4"), f"{x}.zero": np.array(zero, "u1")}
            nodes.append(make_node("QuantizeLinear", [x, f"{x}.step", f"{x}.zero"], [f"{x}.int8"]))
        matrix = to_array(tensors[w])
        steps = np.abs(matrix).max(axis=0).clip(1e-12) / _WEIGHT_LEVELS
        added |= {f"{w}.int8": (matrix / steps).round().astype(np.int8), f"{w}.step": steps}
        inputs = [f"{x}.int8", f"{w}.int8", f"{x}.step", f"{w}.step", f"{x}.zero"]
        nodes.append(make_node("MatMulIntegerToFloat", inputs, node.output, domain=_RUNTIME))

    tensors |= {name: from_array(value, name) for name, value in added.items()}
    used = {name for node in nodes for name in node.input}
    del graph.node[:], graph.initializer[:]
    graph.node.extend(nodes)
    graph.initializer.extend(tensor for name, tensor in tensors.items() if name in used)
    if all(opset.domain != _RUNTIME for opset in model.opset_import):
        model.opset_import.append(make_opsetid(_RUNTIME, 1))


def _ranges(
    model: ModelProto, names: list[str], sample: Sequence[Mapping[str, Any]]
) -> dict[str, _Range]:
    model.graph.output.extend(ValueInfoProto(name=name) for name in names)
    session = InferenceSession(model.SerializeToString(), providers=["CPUExecutionProvider"])
    del model.graph.output[-len(names) :]
    seen = np.array(
        [
            [(x.min(initial=0), x.max(initial=0), np.median(x.std(axis=-1))) for x in values]
            for values in (session.run(names, batch) for batch in sample)
        ]
    )
    lows, highs, spreads = seen[..., 0].min(0), seen[..., 1].max(0), np.median(seen[..., 2], 0)
    return dict(zip(names, map(_Range, lows, highs, spreads), strict=True))
