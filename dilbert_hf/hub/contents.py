"""What a push sends: an allow-list of files, with no word of the user's reviews in them."""

import json
import logging
from collections.abc import Sequence
from pathlib import Path
from types import SimpleNamespace
from typing import Any

from dilbert_hf.errors import DilbertError
from dilbert_hf.hub.card import CARD_NAME, PLACEHOLDER, is_edited, render_card
from dilbert_hf.hub.record import FILE_NAME as RECORD_NAME
from dilbert_hf.hub.record import (
    TOPICS,
    is_checkpoint_file,
    is_whole_checkpoint,
    new_record,
    read_record,
)
from dilbert_hf.tagging.config import TaggerConfig

logger = logging.getLogger(__name__)

_HAVE_WORDS_OF_REVIEWS = (TOPICS, "categories.safetensors")


def files_to_share(
    folder: Path, repo_id: str, topics: Path | None = None, names: Sequence[str] = ()
) -> dict[str, Path | bytes]:
    """By name in the repository. A tagger goes with the `names` of its categories, and `topics`.

    The config and the record are written anew from the entries that may be shared, so it does not
    matter what the release that trained it put there.
    """
    record = read_record(folder)
    if (folder / "model.onnx").exists():
        record = record or new_record() | {"export": "tagger"}
    if record is None or not is_whole_checkpoint(folder):
        raise DilbertError(f"{folder}: not a whole checkpoint that dilbert trained")
    shared: dict[str, Path | bytes] = {**_listed(folder)}
    shared |= {f"{TOPICS}/{name}": path for name, path in _listed(topics).items()} if topics else {}
    config = json.loads((folder / "config.json").read_bytes())
    if names := names or config.get("dilbert_topics", {}).get("names"):
        logger.info("Its categories are sent by name: %s.", ", ".join(names))
    if "dilbert" in config:
        entry = TaggerConfig.of(SimpleNamespace(**config), record).to_dict()
        entry |= {name: value for name, value in config["dilbert"].items() if name == "export"}
        record.pop("categories", None)
        if names:  # only today's: one may have been changed because it was private
            record["categories"] = entry["categories"] = list(names)
            for stage in record["stages"]:
                stage["categories"] = []
        config["dilbert"] = entry | {"has_categories": bool(names)}
        shared["config.json"] = _as_json(config)
    if "export.json" in shared:
        export = json.loads((folder / "export.json").read_bytes())["dilbert"]["export"]
        own = config.get("dilbert", {})
        shared["export.json"] = _as_json(config | {"dilbert": own | {"export": export}})
    shared[RECORD_NAME] = _as_json(record)
    card = folder / CARD_NAME
    if card.exists() and is_edited(edited := card.read_bytes()):
        shared[CARD_NAME] = edited.replace(PLACEHOLDER.encode(), repo_id.encode())
    else:
        shared[CARD_NAME] = render_card(record, repo_id).encode()
    return shared


def _listed(folder: Path) -> dict[str, Path]:
    ours = (path for path in sorted(folder.iterdir()) if is_checkpoint_file(path.name))
    return {path.name: path for path in ours if path.name not in _HAVE_WORDS_OF_REVIEWS}


def _as_json(content: Any) -> bytes:
    return (json.dumps(content, indent=2, ensure_ascii=False) + "\n").encode()
