"""Static word vectors: fastText trained on the spot, or read from a `.bin` or `.vec` file."""

import json
import logging
import os
import subprocess
import sys
from collections import Counter
from collections.abc import Collection, Iterable
from importlib.util import find_spec
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
from numpy.typing import NDArray

from dilbert_hf.errors import DilbertError, missing_extra

logger = logging.getLogger(__name__)

Vectors = dict[str, NDArray[np.float32]]

_WORKER = Path(__file__).with_name("fasttext_worker.py")
_SMALL_CORPUS_WORDS = 100_000


def train_fasttext(
    texts: Iterable[list[str]],
    counts: Counter[str],
    words: Collection[str],
    threads: int,
    scratch: str | os.PathLike[str] | None,
) -> Vectors:
    """Skip-gram vectors for `words`. With one thread, the same text gives the same vectors."""
    small = counts.total() < _SMALL_CORPUS_WORDS
    if small:
        logger.warning(
            "%s words are few for fastText; a sentence encoder as the vectors will do better.",
            f"{counts.total():,}",
        )
    training = {
        "model": "skipgram",
        "thread": max(1, threads),  # zero kills the interpreter
        "minCount": 1 if small or max(counts.values()) < 5 else 5,
        "bucket": min(2_000_000, 50 * len(counts)),  # the default takes 800 MB for any corpus
        "verbose": 2 if sys.stderr.isatty() else 0,
    }
    with TemporaryDirectory(dir=scratch) as folder:
        with open(Path(folder, "corpus.txt"), "w", encoding="utf-8") as corpus:
            corpus.writelines(" ".join(text) + "\n" for text in texts)
        job = {"training": training, "words": list(words), "own_words": 0}
        return _run_worker(job, Path(folder), "fastText training")


def read_bin(path: Path, words: Collection[str], own_words: int) -> Vectors:
    """Vectors for `words` and for the model's `own_words` commonest."""
    with TemporaryDirectory() as folder:
        job = {"model": str(path), "words": list(words), "own_words": own_words}
        return _run_worker(job, Path(folder), str(path))


def read_vec(path: Path, words: Collection[str], own_words: int) -> Vectors:
    """As `read_bin`, but a word that the file lacks has no vector. Lower case is preferred."""
    vectors: Vectors = {}
    wanted, size = set(words), None
    with open(path, encoding="utf-8-sig", errors="replace") as lines:
        for number, line in enumerate(lines, start=1):
            word, _, numbers = line.rstrip().partition(" ")
            key = word.lower()
            is_header = number == 1 and word.isdigit() and numbers.isdigit()
            is_wanted = key in wanted or number <= own_words
            if not word or is_header or not is_wanted or (key in vectors and key != word):
                continue
            try:
                vector = np.array(numbers.split(), dtype=np.float32)
            except ValueError:
                raise DilbertError(f"{path}, line {number}: expected a word and numbers") from None
            size = size or len(vector)
            if not size or len(vector) != size or not np.isfinite(vector).all():
                raise DilbertError(
                    f"{path}, line {number}: expected {size or 'some'} finite numbers"
                )
            vectors[key] = vector
    return vectors


def _run_worker(job: dict[str, Any], folder: Path, what: str) -> Vectors:
    if not find_spec("fasttext"):  # it needs a compiler, so Windows does not install it unasked
        raise missing_extra("fasttext", what)
    (folder / "job.json").write_text(json.dumps(job))
    # fastText 0.9.3 initialises a tenth of its matrix per thread and trains on whatever the rest
    # held. A fresh process in which glibc hands out zeroed memory makes that harmless.
    worker = subprocess.run(
        [sys.executable, "-P", str(_WORKER), str(folder)],
        env={**os.environ, "MALLOC_PERTURB_": "255"},
        stderr=None if job.get("training", {}).get("verbose") else subprocess.PIPE,
        text=True,
        errors="replace",
    )
    if worker.returncode:
        cause = (worker.stderr or "").strip().rpartition("\n")[2]
        raise DilbertError(f"{what}: {cause or f'fastText ended with code {worker.returncode}'}")
    matrix = np.load(folder / "vectors.npy")
    if not np.isfinite(matrix).all():
        raise DilbertError(f"{what}: fastText gave vectors that are not finite")
    return dict(zip(json.loads((folder / "words.json").read_text()), matrix, strict=True))
