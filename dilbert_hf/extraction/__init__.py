"""A trained tagger applied to reviews."""

BACKENDS = ("torch", "onnx", "onnx-int8")
FAST_BACKEND = BACKENDS[-1]
