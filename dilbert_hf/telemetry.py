"""Keeps the libraries underneath from reporting on their use."""

import os
import sys


def switch_off_telemetry() -> None:
    """Each library reads its variable on import, so one that is already there is told directly."""
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"
    os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"
    os.environ["HF_UPDATE_DOWNLOAD_COUNTS"] = "0"
    if runtime := sys.modules.get("onnxruntime"):
        runtime.disable_telemetry_events()
    if constants := sys.modules.get("huggingface_hub.constants"):
        vars(constants)["HF_HUB_DISABLE_TELEMETRY"] = True
    if config := sys.modules.get("datasets.config"):
        vars(config)["HF_UPDATE_DOWNLOAD_COUNTS"] = False
