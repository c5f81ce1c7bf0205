"""Short hashes by which work that is already done is known again."""

import hashlib
import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any

# What decides the spans that a model finds, whoever saved it. Its categories are no part of that.
MODEL_FILES = ["config.json", "*model*.safetensors", "*model*.bin", "tokenizer*.json", "vocab.*"]
MODEL_FILES += ["heads.safetensors", "*model*.onnx"]


def fingerprint(*facts: Any) -> str:
    return hashlib.sha256(json.dumps(facts, sort_keys=True).encode()).hexdigest()[:16]


def text_digest(text: str) -> bytes:
    return hashlib.blake2b(text.encode(errors="surrogatepass"), digest_size=16).digest()


def identify(name: str, patterns: Sequence[str] = MODEL_FILES) -> str:
    """What a model or vector file is, for a fingerprint: its Hub id, or a hash of its content."""
    path = Path(name)
    if not path.exists():
        return name
    files = [path] if path.is_file() else sorted(f for p in patterns for f in path.glob(p))
    if any(file.name == "model.safetensors" for file in files):  # an export beside it is the same
        files = [file for file in files if file.suffix != ".onnx"]
    digests = []
    for file in files:
        with file.open("rb") as content:
            digests.append(hashlib.file_digest(content, "sha256").hexdigest())
    return fingerprint(digests)
