"""The benchmark's unlabelled text. A large file takes minutes to read, so runs share it."""

import json
import shutil
from collections.abc import Sequence
from importlib.metadata import version
from pathlib import Path

from datasets import Dataset

from dilbert_hf.data.corpus import Corpus
from dilbert_hf.data.inputs import Input
from dilbert_hf.data.records import Review
from dilbert_hf.fingerprints import fingerprint
from dilbert_hf.training.pipeline import gather_text
from dilbert_hf.training.processes import once
from dilbert_hf.training.run_folder import RunFolder


def shared_text(
    run: RunFolder, name: str, place: str, identity: str, held_out: Sequence[Review]
) -> Corpus:
    """As `gather_text`, from a named data set or from a file whose hash is `identity`."""
    if not Path(place).is_file():
        return gather_text(run, name, Input(place).texts(), held_out)
    # Another version may read the file, or split its sentences, in another way.
    key = fingerprint(version("dilbert_hf"), identity, sorted({review.text for review in held_out}))
    shared = run.path.parent / "text" / key
    if once(shared.with_suffix(".json").exists):
        return once(lambda: _copy_into(run, shared))
    corpus = gather_text(run, name, Input(place).texts(), held_out)
    once(lambda: _share(corpus, shared))
    return corpus


def _share(corpus: Corpus, shared: Path) -> None:
    shared.parent.mkdir(exist_ok=True)
    shutil.copy(corpus.dataset.cache_files[0]["filename"], shared.with_suffix(".arrow"))
    shared.write_text(json.dumps(corpus.facts()))
    shared.replace(shared.with_suffix(".json"))  # last and at once, in case of a kill


def _copy_into(run: RunFolder, shared: Path) -> Corpus:
    """Tokenised rows are cached beside the text, and should go when the run ends."""
    facts = json.loads(shared.with_suffix(".json").read_text())
    run.data.mkdir(parents=True, exist_ok=True)
    own = shutil.copy(shared.with_suffix(".arrow"), run.data)
    return Corpus(Dataset.from_file(str(own)), facts["sha256"], facts["words"])
