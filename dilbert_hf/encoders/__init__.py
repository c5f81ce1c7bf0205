"""Loading pretrained encoders safely, and lining up their pieces with words."""

from dilbert_hf.telemetry import switch_off_telemetry

# Before any of these modules imports ONNX Runtime, as also a worker does that unpickles a model.
switch_off_telemetry()
