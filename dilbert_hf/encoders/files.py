"""One file of a model, from its folder or the Hub, without importing transformers."""

from pathlib import Path
from typing import Any

from dilbert_hf.errors import DilbertError

_HUB_OPTIONS = ("revision", "token", "subfolder", "cache_dir", "force_download", "local_files_only")
NO_SUCH_MODEL = "there is no such folder, and the Hub lacks it or cannot be reached"


def model_file(model: str, file: str, **hub_options: Any) -> Path | None:
    """None if the model has no such file."""
    if Path(model).exists():
        path = Path(model, hub_options.get("subfolder") or "", file)
        return path if path.is_file() else None
    from huggingface_hub import hf_hub_download
    from huggingface_hub.errors import EntryNotFoundError

    options = {name: hub_options[name] for name in _HUB_OPTIONS if name in hub_options}
    try:
        return Path(hf_hub_download(model, file, **options))
    except EntryNotFoundError:
        return None
    except (OSError, ValueError) as error:
        raise DilbertError(f"{model}: cannot load the model: {NO_SUCH_MODEL}") from error
