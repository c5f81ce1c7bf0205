"""Weights as a function of their names, so that a stored model needs only its shapes."""

import json
import zlib

import numpy as np
import onnx
from safetensors.numpy import load_file, save_file

_SHAPES = {"model.safetensors": "shapes.json", "heads.safetensors": "head_shapes.json"}
_GRAPH = "graph.pb"


def strip(folder):
    """Replace every file of weights below `folder` by what `restore` needs."""
    for weights, listing in _SHAPES.items():
        for path in list(folder.rglob(weights)):
            shapes = {name: tensor.shape for name, tensor in load_file(path).items()}
            path.with_name(listing).write_text(json.dumps(shapes, sort_keys=True) + "\n")
            path.unlink()
    for path in list(folder.rglob("model.onnx")):
        model = onnx.load(path)
        for tensor in _learnt(model):
            tensor.ClearField("raw_data")
            tensor.ClearField("float_data")
        path.with_name(_GRAPH).write_bytes(model.SerializeToString())
        path.unlink()


def restore(folder):
    """The bytes are the same every time, as a stage's fingerprint requires."""
    for weights, listing in _SHAPES.items():
        for path in list(folder.rglob(listing)):
            shapes = json.loads(path.read_text())
            tensors = {name: _drawn(name, shape) for name, shape in shapes.items()}
            save_file(tensors, path.with_name(weights), {"format": "pt"})
            path.unlink()
    for path in list(folder.rglob(_GRAPH)):
        model = onnx.load_from_string(path.read_bytes())
        for tensor in _learnt(model):
            tensor.raw_data = _drawn(tensor.name, tuple(tensor.dims)).tobytes()
        onnx.save(model, path.with_name("model.onnx"))
        path.unlink()


def _learnt(model):
    floats = (t for t in model.graph.initializer if t.data_type == onnx.TensorProto.FLOAT)
    return [tensor for tensor in floats if np.prod(tensor.dims) > 1]


def _drawn(name, shape):
    """NumPy promises never to change `RandomState`. Small biases let the text decide the tags."""
    steps = np.random.RandomState(zlib.crc32(name.encode())).randint(-1024, 1024, shape)
    return (steps / (16384 if name.endswith("bias") else 1024)).astype("<f4")
