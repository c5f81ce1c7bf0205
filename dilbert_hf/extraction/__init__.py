"""A trained tagger applied to reviews."""

from dilbert_hf.telemetry import switch_off_telemetry

# Before any of these modules imports ONNX Runtime, as also a worker does that unpickles a model.
switch_off_telemetry()

BACKENDS = ("torch", "onnx", "onnx-int8")
FAST_BACKEND = BACKENDS[-1]
