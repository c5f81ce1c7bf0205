"""The run record, `dilbert.json`: how a checkpoint came to be. It holds no path and no review."""

import json
import re
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any

import yaml

from dilbert_hf import __version__
from dilbert_hf.encoders.files import model_file
from dilbert_hf.errors import DilbertError
from dilbert_hf.stored import VERSIONS, check_version, upgraded_record
from dilbert_hf.writing import replacing

FILE_NAME = "dilbert.json"
TOPICS = "topics"  # the stage that makes a topic model, and its folder within another
CLAUSE_ENCODING = "clause_encoding"  # the stage that makes the packaged encoder of topic models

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
    "model.onnx",
    "model_int8.onnx",
    "export.json",
    FILE_NAME,
)


def is_checkpoint_file(name: str) -> bool:
    """What is ours to replace, besides the card. Nothing else is ever shared."""
    is_topics = name.partition("/")[0] == TOPICS
    return is_topics or any(fnmatchcase(name, pattern) for pattern in _CHECKPOINT_FILES)


def is_whole_checkpoint(folder: Path) -> bool:
    has_weights = any(folder.glob("model*.safetensors")) or (folder / "model.onnx").is_file()
    return has_weights and all((folder / x).is_file() for x in ("config.json", "tokenizer.json"))


def new_record(**facts: Any) -> Record:
    known = {name: facts[name] for name in _INHERITED if facts.get(name)}
    return {"format_version": VERSIONS["run record"], **known, "stages": []}


def read_record(folder: Path) -> Record | None:
    """The record in a folder, or None if it has none."""
    path = folder / FILE_NAME
    if not path.is_file():
        return None
    try:
        record = json.loads(path.read_bytes())
        check_version("run record", record["format_version"], path)
        return upgraded_record(record)
    except DilbertError:
        raise
    except (ValueError, KeyError, TypeError, AttributeError) as error:
        raise DilbertError(f"{path}: not a run record, or a damaged one") from error


def write_record(record: Record, folder: Path) -> None:
    with replacing(folder / FILE_NAME) as draft:
        draft.write_text(json.dumps(record, indent=2, ensure_ascii=False) + "\n", encoding="utf-8")


def lineage(model: str) -> Record:
    """The record that a model brings along, from its folder or the Hub; else a new one."""
    if Path(model).is_dir():
        return read_record(Path(model)) or new_record()
    from huggingface_hub import hf_hub_url

    if (path := model_file(model, FILE_NAME)) and (record := read_record(path.parent)):
        return record
    metadata = _card_metadata(card) if (card := model_file(model, "README.md")) else {}
    facts = {name: metadata.get(name) for name in _FROM_CARD}
    if (link := facts["license_link"]) and "://" not in str(link):  # a file beside that card
        facts["license_link"] = hf_hub_url(model, str(link).removeprefix("./"))
    return new_record(base_model=model, **facts)


def _card_metadata(card: Path) -> dict[str, Any]:
    """Every value is read as text, or the language `no` would be false."""
    block = re.match(r"\s*---\s*\n(.*?)\n---", card.read_text("utf-8", "replace"), re.DOTALL)
    try:
        metadata = block and yaml.load(block[1], yaml.BaseLoader)
    except yaml.YAMLError:  # then they are unknown
        return {}
    known = metadata.items() if isinstance(metadata, dict) else ()
    return {name: value for name, value in known if value not in ("null", "~")}


def extended(record: Record, stage: dict[str, Any]) -> Record:
    """The record of a checkpoint trained from `record`'s. Scores do not carry over."""
    stages = [*record["stages"], {**stage, "library_version": __version__}]
    return {**new_record(**record), "stages": stages}
