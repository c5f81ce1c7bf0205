"""A trained tagger applied to reviews."""

BACKENDS = ("torch", "onnx", "onnx-int8")
