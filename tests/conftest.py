"""Tiny models made on the spot: no test needs a download, and none may reach the network."""

import os

os.environ.update(HF_HUB_OFFLINE="1", OMP_NUM_THREADS="1", TOKENIZERS_PARALLELISM="false")
os.environ.update(HF_ENDPOINT="http://127.0.0.1:9", DILBERT_DATA_HOST="http://127.0.0.1:9")
os.environ.pop("HF_TOKEN", None)
# A model in the developer's cache would hide a test's need of it.
os.environ["HF_HUB_CACHE"] = os.path.join(os.path.dirname(__file__), "no-models")

import hashlib
from dataclasses import dataclass
from functools import cache

import numpy as np
import pytest
from data_host import FILES, Files
from helpers import CATEGORIES, HOTEL_TEXTS, adapt_command, loopback_server
from judged_reviews import plain_reviews
from tiny_models import save_tiny_model

from dilbert_hf import CategorySimilarity, adapt
from dilbert_hf.cli import main
from dilbert_hf.data import named, sources
from dilbert_hf.data.written import written_reviews
from dilbert_hf.encoders.loading import load_tokenizer
from dilbert_hf.text.stop_words import is_content_word
from dilbert_hf.text.words import lowercase_words


@pytest.fixture(scope="session")
def tiny(tmp_path_factory):
    """`tiny("roberta")` is the folder of a random masked LM of that family."""

    @cache
    def folder(family="bert", **config):
        return str(save_tiny_model(family, tmp_path_factory.mktemp(family), **config))

    return folder


@pytest.fixture(scope="session")
def tokenizer(tiny):
    return load_tokenizer(tiny())


@pytest.fixture(scope="session")
def table():
    words = {word for text in HOTEL_TEXTS for word in lowercase_words(text)}
    words = sorted(filter(is_content_word, words))
    scores = np.random.default_rng(0).uniform(-0.9, 0.9, (len(words), len(CATEGORIES)))
    return CategorySimilarity(words, CATEGORIES, scores)


@pytest.fixture(scope="session")
def paper_run(tiny, tmp_path_factory):
    """A finished run of every stage. Tests that change it take a copy."""
    folder = tmp_path_factory.mktemp("paper") / "run"
    assert main(list(map(str, adapt_command(tiny(), folder)))) == 0
    return folder


@pytest.fixture(scope="session")
def default_run(tiny, tmp_path_factory):
    """A barely trained tagger of the default recipe, with a threshold at which it finds plenty."""
    folder = tmp_path_factory.mktemp("default") / "run"
    settings = [f"similarity.vectors={tiny()}", "finetune.max_steps=6", "finetune.threshold=0.8"]
    command = adapt_command(tiny(), folder, *(f"--set={s}" for s in settings), recipe="default")
    assert main(list(map(str, command))) == 0
    return folder


@pytest.fixture(scope="session")
def opinion_tagger(tiny, tmp_path_factory):
    """It has learnt one shape of sentence by heart."""
    settings = {"similarity.vectors": tiny(), "finetune.target_ratio": 0, "finetune.threshold": 0.5}
    settings |= {"finetune.max_steps": 150, "finetune.learning_rate": 1e-2}
    folder = tmp_path_factory.mktemp("opinions") / "run"
    source = list(plain_reviews())
    return adapt(
        HOTEL_TEXTS, ["rooms"], folder, source=source, model=tiny(), settings=settings
    ).model


@dataclass
class Outcome:
    status: int
    out: str
    err: str


@pytest.fixture
def dilbert(capfd):
    """Runs the command line in this process, and checks its exit status."""

    def run(*args, status=0):
        capfd.readouterr()
        outcome = Outcome(main(list(map(str, args))), *capfd.readouterr())
        assert outcome.status == status, outcome.err
        return outcome

    return run


@pytest.fixture
def host(tmp_path, monkeypatch):
    """Every named data set becomes the packaged sample, and the written sets as short."""
    train, test, raw = (
        named.PublicFile(f"{name}.txt", name, hashlib.sha256(content).hexdigest())
        for name, content in FILES.items()
    )
    for name in named.DATASETS:
        monkeypatch.setitem(named.DATASETS, name, named.NamedDataset(train, test, "bed,food", raw))
    monkeypatch.setattr(sources, "written_reviews", lambda name: written_reviews(name)[:70])
    with loopback_server(Files) as server:
        server.requests, server.damage = [], bytes
        monkeypatch.setenv("DILBERT_DATA_HOST", server.url)
        monkeypatch.setenv("DILBERT_DATA", str(tmp_path / "data"))
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        yield server


@pytest.fixture
def write(tmp_path):
    def write(name, content):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return tmp_path / name

    return write
