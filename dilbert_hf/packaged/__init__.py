"""The trained models that come with the package, each as its difference from a public encoder."""

import logging
import os
from pathlib import Path

from filelock import FileLock

from dilbert_hf.data.named import cache_folder
from dilbert_hf.fingerprints import identify
from dilbert_hf.recipes.catalog import PACKAGED

logger = logging.getLogger(__name__)

FOLDER = Path(__file__).parent


def model_named(model: str | os.PathLike[str]) -> str:
    """A packaged tagger's folder. Any other name, or a real path, is itself."""
    name = os.fspath(model)
    return unpacked(name) if is_packaged(name) else name


def is_packaged(name: str) -> bool:
    return name in PACKAGED and not os.path.exists(name)


def unpacked(name: str) -> str:
    """An ordinary checkpoint in the cache, which is made on first use."""
    folder = cache_folder() / "packaged" / f"{name}-{identify(str(FOLDER / name), ['*'])}"
    if not folder.is_dir():
        from dilbert_hf.packaged.adapter import unpack  # imports torch

        folder.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(f"{folder}.lock"):
            if not folder.is_dir():
                logger.info("Unpacking the model %s, which later runs reuse.", name)
                unpack(FOLDER / name, folder)
    return str(folder)
