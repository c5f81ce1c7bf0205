"""The run record, `dilbert.json`: how a checkpoint came to be. It holds no path and no review."""

import json
from contextlib import suppress
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any

from yaml import YAMLError

from dilbert_hf import __version__
from dilbert_hf.errors import DilbertError
from dilbert_hf.writing import replacing

FILE_NAME = "dilbert.json"
FORMAT_VERSION = 1

Record = dict[str, Any]

_FROM_CARD = ("license", "license_name", "license_link", "language")  # the base model's
# What a checkpoint trained from another takes over from its record.
_INHERITED = ("base_model", *_FROM_CARD, "source", "target", "vectors")
_CHECKPOINT_FILES = (
    "config.json",
    "model.safetensors",
    "model-*-of-*.safetensors",
    "model.safetensors.index.json",
    "tokenizer.json",
    "tokenizer_config.json",
    "special_tokens_map.json",
    "categories.safetensors",
    "heads.safetensors",
    FILE_NAME,
)


def is_checkpoint_file(name: str) -> bool:
    """The allow-list of what is shared, besides the card."""
    return any(fnmatchcase(name, pattern) for pattern in _CHECKPOINT_FILES)


def is_whole_checkpoint(folder: Path) -> bool:
    patterns = ("config.json", "tokenizer.json", "model*.safetensors")
    return all(any(folder.glob(pattern)) for pattern in patterns)


def new_record(**facts: Any) -> Record:
    known = {name: facts[name] for name in _INHERITED if facts.get(name)}
    return {"format_version": FORMAT_VERSION, **known, "stages": []}


def read_record(folder: Path) -> Record | None:
    """The record in a folder, or None if it has none."""
    path = folder / FILE_NAME
    if not path.is_file():
        return None
    try:
        record = json.loads(path.read_bytes())
        is_newer = record["format_version"] > FORMAT_VERSION
        if not is_newer and not isinstance(record["stages"], list):
            raise TypeError
    except (ValueError, KeyError, TypeError) as error:
        raise DilbertError(f"{path}: not a run record, or a damaged one") from error
    if is_newer:
        raise DilbertError(f"{path}: written by a newer dilbert_hf; upgrade to read it")
    return record


def write_record(record: Record, folder: Path) -> None:
    with replacing(folder / FILE_NAME) as draft:
        draft.write_text(json.dumps(record, indent=2, ensure_ascii=False) + "\n", encoding="utf-8")


def lineage(model: str) -> Record:
    """The record that a model brings along, from its folder or the Hub; else a new one."""
    if Path(model).is_dir():
        return read_record(Path(model)) or new_record()
    from huggingface_hub import ModelCard, hf_hub_download, hf_hub_url
    from huggingface_hub.errors import EntryNotFoundError

    with suppress(EntryNotFoundError):
        if record := read_record(Path(hf_hub_download(model, FILE_NAME)).parent):
            return record
    metadata = {}
    with suppress(EntryNotFoundError, OSError, ValueError, YAMLError):  # then they are unknown
        metadata = ModelCard.load(hf_hub_download(model, "README.md")).data.to_dict()
    facts = {name: metadata.get(name) for name in _FROM_CARD}
    if (link := facts["license_link"]) and "://" not in str(link):  # a file beside that card
        facts["license_link"] = hf_hub_url(model, str(link).removeprefix("./"))
    return new_record(base_model=model, **facts)


def extended(record: Record, stage: dict[str, Any]) -> Record:
    """The record of a checkpoint trained from `record`'s. Scores do not carry over."""
    stages = [*record["stages"], {**stage, "library_version": __version__}]
    return {**new_record(**record), "stages": stages}
