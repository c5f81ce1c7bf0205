"""One file of a model, from its folder or the Hub, without importing transformers."""

from pathlib import Path
from typing import Any

from dilbert_hf.errors import DilbertError

_HUB_OPTIONS = ("revision", "token", "subfolder", "cache_dir", "force_download", "local_files_only")
NO_SUCH_MODEL = "there is no such folder, and the Hub lacks it or cannot be reached"


def model_file(model: str, file: str, **hub_options: Any) -> Path | None:
    """None if the model has no such file. A Hub that does not answer is an error."""
    if Path(model).exists():
        path = Path(model, hub_options.get("subfolder") or "", file)
        return path if path.is_file() else None
    from huggingface_hub import hf_hub_download, is_offline_mode
    from huggingface_hub.errors import EntryNotFoundError, LocalEntryNotFoundError

    options = {name: hub_options[name] for name in _HUB_OPTIONS if name in hub_options}
    try:
        return Path(hf_hub_download(model, file, **options))
    except LocalEntryNotFoundError as error:
        status = getattr(getattr(error.__cause__, "response", None), "status_code", None)
        is_offline = is_offline_mode() or options.get("local_files_only")
        # A mirror may answer 404 without the Hub's code for a missing file.
        if status == 404 or is_offline or _is_known_to_lack(model, file, options):
            return None
        cause = f"the Hub answered HTTP {status}" if status else "the Hub cannot be reached"
        advice = "try again, or set HF_HUB_OFFLINE=1 to use only what is cached"
        raise DilbertError(f"{model}: cannot get {file}: {cause}; {advice}") from error
    except EntryNotFoundError:
        return None
    except (OSError, ValueError) as error:
        raise DilbertError(f"{model}: cannot load the model: {NO_SUCH_MODEL}") from error


def hub_commit(model: str) -> str | None:
    """The commit that a Hub id stands for now, and None for a folder."""
    if Path(model).exists():
        return None
    if not (config := model_file(model, "config.json")):
        raise DilbertError(f"{model}: cannot load the model: {NO_SUCH_MODEL}")
    return config.parent.name  # the cache has a folder for each commit


def local_copy(model: str) -> str:
    """A folder as it is, and for a Hub id the cache's folder of its latest commit."""
    if not (commit := hub_commit(model)):
        return model
    from huggingface_hub import snapshot_download

    try:
        patterns = ["*.json", "*.safetensors", "*.txt", "*.model", "pytorch_model*.bin"]
        return str(snapshot_download(model, revision=commit, allow_patterns=patterns))
    except (OSError, ValueError) as error:
        raise DilbertError(f"{model}: cannot get all its files from the Hub; try again") from error


def _is_known_to_lack(model: str, file: str, options: dict[str, Any]) -> bool:
    from huggingface_hub import try_to_load_from_cache

    name = "/".join(filter(None, [options.get("subfolder"), file]))
    cached = try_to_load_from_cache(model, name, options.get("cache_dir"), options.get("revision"))
    return cached is not None
