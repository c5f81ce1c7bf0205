"""What a push sends: an allow-list of files, with no word of the user's reviews in them."""

import json
import logging
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import numpy as np
from numpy.typing import NDArray
from safetensors import safe_open

from dilbert_hf.categories.model import FILE_NAME as CATEGORIES_NAME
from dilbert_hf.categories.model import CategoryModel, plain_tokenizer
from dilbert_hf.errors import DilbertError
from dilbert_hf.hub.card import CARD_NAME, PLACEHOLDER, is_edited, render_card
from dilbert_hf.hub.record import FILE_NAME as RECORD_NAME
from dilbert_hf.hub.record import is_checkpoint_file, is_whole_checkpoint, new_record, read_record
from dilbert_hf.tagging.config import TaggerConfig

logger = logging.getLogger(__name__)


def files_to_share(
    folder: Path, repo_id: str, categories: CategoryModel | None = None
) -> dict[str, Path | bytes]:
    """By name in the repository. `categories` take the place of the checkpoint's own.

    The config, the record and the categories are written anew from the entries that may be shared,
    so it does not matter what the release that trained it put there.
    """
    record = read_record(folder)
    if (folder / "model.onnx").exists():
        record = record or new_record() | {"export": "tagger"}
    if record is None or not is_whole_checkpoint(folder):
        raise DilbertError(f"{folder}: not a whole checkpoint that dilbert trained")
    shared: dict[str, Path | bytes] = {
        path.name: path for path in sorted(folder.iterdir()) if is_checkpoint_file(path.name)
    }
    config = json.loads((folder / "config.json").read_bytes())
    if "dilbert" in config:
        entry = TaggerConfig.of(SimpleNamespace(**config), record).to_dict()
        entry |= {name: value for name, value in config["dilbert"].items() if name == "export"}
        if categories := categories or CategoryModel.load(str(folder)):
            embeddings = _embeddings(folder, config["vocab_size"])
            tokenizer = plain_tokenizer(folder / "tokenizer.json")
            shared[CATEGORIES_NAME] = categories.shareable(embeddings, tokenizer).to_bytes()
            logger.info(
                "Its categories are sent by name: %s.", ", ".join(categories.taxonomy.names)
            )
            # Only today's names: one may have been changed because it was private.
            record["categories"], entry["categories"] = categories.taxonomy.names, []
            for stage in record["stages"]:
                stage["categories"] = []
        else:
            record.pop("categories", None)
        config["dilbert"] = entry | {"has_categories": categories is not None}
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


def _as_json(content: Any) -> bytes:
    return (json.dumps(content, indent=2, ensure_ascii=False) + "\n").encode()


def _embeddings(folder: Path, pieces: int) -> NDArray[np.float32]:
    """The first matrix that has a row for each piece, whatever the family calls it."""
    for path in sorted(folder.glob("model*.safetensors")):
        with safe_open(path, framework="numpy") as file:
            for name in sorted(file.keys(), key=lambda name: "word_embeddings" not in name):
                if file.get_slice(name).get_shape()[:-1] == [pieces]:
                    return file.get_tensor(name).astype(np.float32)
    import onnx

    tensors = onnx.load(folder / "model.onnx").graph.initializer
    matrices = (tensor for tensor in tensors if list(tensor.dims)[:-1] == [pieces])
    return onnx.numpy_helper.to_array(next(matrices))
