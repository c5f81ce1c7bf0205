"""An ONNX model's products with its weights in eight bits, at scales that are fixed beforehand.

ONNX Runtime's dynamic quantiser takes its scales from each batch, so that a review's result depends
on the others. Its static one also rounds each product's result, which is a second error.
"""

from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray
from onnx import ModelProto, NodeProto, TensorProto, ValueInfoProto
from onnx.helper import make_node, make_opsetid
from onnx.numpy_helper import from_array, to_array
from onnxruntime import InferenceSession

_RUNTIME, _PRODUCT = "com.microsoft", "MatMulIntegerToFloat"
_WEIGHT_LEVELS = 63  # eight full bits overflow on x86 processors without VNNI
_MARGIN = 1.2  # for values beyond those of the sample
_LOW_NOISE, _MAX_NOISE = 0.05, 0.1
_USUAL_UNITS = 0.9  # the share of a layer's inputs that are never shrunk
_SHARE_MOVED = 0.75  # of a unit's excess, in logarithms, that goes into the weights


class _Range(NamedTuple):
    """The arrays have an entry for each unit of a product's input."""

    lows: NDArray[np.float32]
    highs: NDArray[np.float32]
    spread: float  # of a typical piece's values
    shrink: NDArray[np.float32]  # each unit is divided by this, and its weights multiplied

    @property
    def step(self) -> float:
        width = (self.highs / self.shrink).max() - (self.lows / self.shrink).min()
        return max(_MARGIN * float(width) / 255, 1e-12)

    @property
    def zero(self) -> int:
        return round(-_MARGIN * float((self.lows / self.shrink).min()) / self.step)

    def is_noisier_than(self, share: float) -> bool:
        return self.step * np.sqrt(np.mean(self.shrink**2) / 12) > share * self.spread

    def smoothed(self) -> Self:
        """In some layers a few units have values far above the rest, as SmoothQuant observed."""
        sizes = np.maximum(-self.lows, self.highs)
        excess = (sizes / max(np.quantile(sizes, _USUAL_UNITS), 1e-12)).clip(1)
        return self._replace(shrink=(excess**_SHARE_MOVED).astype(np.float32))


def quantize(model: ModelProto, sample: Sequence[Mapping[str, Any]]) -> None:
    """Changes `model`. `sample` has batches of its inputs, which show the values to expect."""
    graph = model.graph
    tensors = {tensor.name: tensor for tensor in graph.initializer}

    def is_product(node: NodeProto) -> bool:
        return node.op_type == "MatMul" and node.input[1] in tensors

    ranges = _ranges(model, sorted({n.input[0] for n in graph.node if is_product(n)}), sample)
    added: dict[str, Any] = {}
    nodes: list[NodeProto] = []
    for node in graph.node:
        if not is_product(node) or ranges[node.input[0]].is_noisier_than(_MAX_NOISE):
            nodes.append(node)
            continue
        (x, w), seen = node.input, ranges[node.input[0]]
        is_smoothed = bool((seen.shrink > 1).any())
        if f"{x}.step" not in added:
            added[f"{x}.step"], added[f"{x}.zero"] = np.array(seen.step, "f4"), np.uint8(seen.zero)
            given = f"{x}.smooth" if is_smoothed else x
            if is_smoothed:
                added[f"{x}.factors"] = 1 / seen.shrink
                nodes.append(make_node("Mul", [x, f"{x}.factors"], [given]))
            inputs = [given, f"{x}.step", f"{x}.zero"]
            nodes.append(make_node("QuantizeLinear", inputs, [f"{x}.int8"]))
        matrix = to_array(tensors[w]) * seen.shrink[:, None]
        w = f"{w}.for.{x}" if is_smoothed else w  # layers may share their weights, as in ALBERT
        steps = np.abs(matrix).max(axis=0).clip(1e-12) / _WEIGHT_LEVELS
        added |= {f"{w}.int8": (matrix / steps).round().astype(np.int8), f"{w}.step": steps}
        inputs = [f"{x}.int8", f"{w}.int8", f"{x}.step", f"{w}.step", f"{x}.zero"]
        nodes.append(make_node(_PRODUCT, inputs, node.output, domain=_RUNTIME))

    tensors |= {name: from_array(np.asarray(value), name) for name, value in added.items()}
    nodes = _with_biases_fused(nodes, tensors, {output.name for output in graph.output})
    used = {name for node in nodes for name in node.input}
    del graph.node[:], graph.initializer[:]
    graph.node.extend(nodes)
    graph.initializer.extend(tensor for name, tensor in tensors.items() if name in used)
    if all(opset.domain != _RUNTIME for opset in model.opset_import):
        model.opset_import.append(make_opsetid(_RUNTIME, 1))


def _with_biases_fused(
    nodes: list[NodeProto], tensors: Mapping[str, TensorProto], outputs: Collection[str]
) -> list[NodeProto]:
    """A product adds its own bias as it writes its result, which saves a pass over that."""
    uses = Counter([*outputs, *(name for node in nodes for name in node.input)])
    products = {x.output[0]: x for x in nodes if x.op_type == _PRODUCT and uses[x.output[0]] == 1}
    kept = []
    for node in nodes:
        product = products.get(node.input[0]) if node.op_type in ("Add", "BiasGelu") else None
        bias = tensors.get(node.input[1]) if product else None
        if not (product and bias and bias.dims == tensors[product.input[1]].dims[1:]):
            kept.append(node)
            continue
        product.input.extend(["", bias.name])  # the weights have no zero point
        if node.op_type == "Add":
            product.output[0] = node.output[0]
        else:
            kept.append(make_node("Gelu", product.output, node.output, domain=_RUNTIME))
    return kept


def _ranges(
    model: ModelProto, names: list[str], sample: Sequence[Mapping[str, Any]]
) -> dict[str, _Range]:
    model.graph.output.extend(ValueInfoProto(name=name) for name in names)
    session = InferenceSession(model.SerializeToString(), providers=["CPUExecutionProvider"])
    del model.graph.output[-len(names) :]
    seen: dict[str, list[Any]] = {name: [] for name in names}
    for batch in sample:
        for name, values in zip(names, session.run(names, batch), strict=True):
            x = values.reshape(-1, values.shape[-1])
            seen[name].append((x.min(0, initial=0), x.max(0, initial=0), np.median(x.std(1))))
    return {name: _range(*map(np.array, zip(*x, strict=True))) for name, x in seen.items()}


def _range(lows: NDArray[np.float32], highs: NDArray[np.float32], spreads: Any) -> _Range:
    """Each has a row for each batch. Smoothing is one more operation, so is done only at need."""
    plain = _Range(lows.min(0), highs.max(0), np.median(spreads), np.ones_like(lows[0]))
    return plain.smoothed() if plain.is_noisier_than(_LOW_NOISE) else plain
