"""The only importer of fastText. Runs as a script in a process of its own: see `vectors.py`."""

import json
import os
import sys
import threading
import time
from pathlib import Path

import numpy as np


def _end_with(parent: int) -> None:
    while os.getppid() == parent:
        time.sleep(1)
    os._exit(1)


def main(folder: Path) -> None:
    threading.Thread(target=_end_with, args=(os.getppid(),), daemon=True).start()

    import fasttext

    job = json.loads((folder / "job.json").read_text())
    if "model" in job:
        model = fasttext.load_model(job["model"])
    else:
        model = fasttext.train_unsupervised(str(folder / "corpus.txt"), **job["training"])
    # Published models hold a few words that are not UTF-8, and that no text can ask for.
    own = model.get_words(on_unicode_error="replace")[: job["own_words"]]
    words = job["words"] + [word for word in own if "\ufffd" not in word]
    (folder / "words.json").write_text(json.dumps(words))
    np.save(folder / "vectors.npy", np.stack([model.get_word_vector(word) for word in words]))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
