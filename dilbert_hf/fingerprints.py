"""Short hashes by which work that is already done is known again."""

import hashlib
import json
from pathlib import Path
from typing import Any

# What decides a model's behaviour, whoever saved it. Other files beside these are the user's.
_MODEL_FILES = ["config.json", "*model*.safetensors", "*model*.bin", "tokenizer*.json", "vocab.*"]
_MODEL_FILES += ["categories.safetensors", "heads.safetensors", "*model*.onnx"]


def fingerprint(*facts: Any) -> str:
    return hashlib.sha256(json.dumps(facts, sort_keys=True).encode()).hexdigest()[:16]


def identify(name: str) -> str:
    """What a model or vector file is, for a fingerprint: its Hub id, or a hash of its content."""
    path = Path(name)
    if not path.exists():
        return name
    files = [path] if path.is_file() else sorted(f for p in _MODEL_FILES for f in path.glob(p))
    digests = []
    for file in files:
        with file.open("rb") as content:
            digests.append(hashlib.file_digest(content, "sha256").hexdigest())
    return fingerprint(digests)
