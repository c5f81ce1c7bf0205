"""Tiny models made on the spot. Only `test_real_models.py` may reach the network."""

import json
import os

# That test undoes these.
os.environ.setdefault("ENVIRONMENT_BEFORE_TESTS", json.dumps(dict(os.environ)))
os.environ.update(ORT_DISABLE_TELEMETRY="1", HF_HUB_DISABLE_TELEMETRY="1")
os.environ.update(HF_HUB_OFFLINE="1", OMP_NUM_THREADS="1", TOKENIZERS_PARALLELISM="false")
os.environ.update(HF_ENDPOINT="http://127.0.0.1:9", DILBERT_DATA_HOST="http://127.0.0.1:9")
os.environ.pop("HF_TOKEN", None)
# A model in the developer's cache would hide a test's need of it.
os.environ["HF_HUB_CACHE"] = os.path.join(os.path.dirname(__file__), "no-models")

import hashlib
import shutil
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path

import numpy as np
import pytest
from data_host import FILES, Files
from helpers import (
    CATEGORIES,
    HOTEL_TEXTS,
    HOTELS,
    ROOT,
    adapt_command,
    as_flags,
    loopback_server,
    python,
)
from hub_stand_in import TOKEN, HubHandler
from judged_reviews import labeled_hotels, plain_reviews
from stored.weights import restore
from tiny_models import save_tiny_model

from dilbert_hf import AspectExtractor, CategorySimilarity, adapt, packaged
from dilbert_hf.cli import main
from dilbert_hf.data import named, sources
from dilbert_hf.data.written import written_reviews
from dilbert_hf.encoders.loading import load_tokenizer
from dilbert_hf.packaged.adapter import pack
from dilbert_hf.recipes.catalog import PACKAGED, RECIPES
from dilbert_hf.recipes.overrides import choose_recipe
from dilbert_hf.tagging.model import tagger_config
from dilbert_hf.text.stop_words import is_content_word
from dilbert_hf.text.words import lowercase_words

SLOWEST = (
    "test_real_models",
    "test_processes",
    "test_sharing",
    "test_benchmark",
    "test_scaling_out",
)


def pytest_collection_modifyitems(items):
    """Slow files go first, or one worker would end the run alone."""
    items.sort(key=lambda item: item.path.stem not in SLOWEST)


@pytest.fixture(scope="session", autouse=True)
def own_cache(tmp_path_factory):
    os.environ["XDG_CACHE_HOME"] = str(tmp_path_factory.mktemp("cache"))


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


@pytest.fixture
def tiny_encoder(tiny, monkeypatch):
    """The tiny BERT takes the place of the topic model's usual encoder."""
    recipe = choose_recipe("default", settings={"similarity.vectors": tiny()})
    monkeypatch.setitem(RECIPES, "default", recipe)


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


def use_small_sets(patch, folder):
    """Every named data set becomes the sample's hotel reviews, and the written sets as short."""
    content = b"".join(review.to_json_line() for review in labeled_hotels())
    (folder / "hotels.jsonl").write_bytes(content)
    file = named.PublicFile("hotels.jsonl", "", hashlib.sha256(content).hexdigest())
    for name, dataset in named.DATASETS.items():
        patch.setitem(named.DATASETS, name, replace(dataset, train=file, test=file, raw=None))
    patch.setattr(sources, "written_reviews", lambda name: written_reviews(name)[:20])
    patch.setenv("DILBERT_DATA", str(folder))


@pytest.fixture(scope="session")
def quick(tiny):
    """Settings under which a tiny general tagger learns the sample by heart."""
    settings = {"general.max_steps": 200, "general.learning_rate": 1e-2, "general.patterns": 20}
    settings |= {"finetune.max_steps": 3, "finetune.patterns": 20, "self_training.sentences": 100}
    settings |= {"general.freeze_embeddings": False, "general.save_strategy": "no"}
    return settings | {"similarity.vectors": tiny()}


@pytest.fixture(scope="session")
def default_adapted(tiny, quick, tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        use_small_sets(patch, tmp_path_factory.mktemp("sets"))
        folder = tmp_path_factory.mktemp("default") / "run"
        return adapt(HOTELS, CATEGORIES, folder, model=tiny(), settings=quick)


@pytest.fixture(scope="session")
def default_run(default_adapted):
    """The default recipe, as a user runs it: a general tagger that is then adapted."""
    return default_adapted.folder


@pytest.fixture(scope="session")
def general(default_adapted):
    return default_adapted.started_from


@pytest.fixture(scope="session")
def tiny_adapters(general, tiny, tmp_path_factory):
    folder = tmp_path_factory.mktemp("packaged")
    for name in PACKAGED:
        config = tagger_config(general)
        if "multilingual" in name:  # its small vocabulary would stand for English alone
            config = replace(config, languages=["en", "es"])
        pack(Path(general), tiny(), 32, config, folder / name)
    return folder


@pytest.fixture
def tiny_packaged(tiny_adapters, monkeypatch):
    """The tiny general tagger takes the place of both packaged ones."""
    monkeypatch.setattr(packaged, "FOLDER", tiny_adapters)


@pytest.fixture
def default_flags(general, tiny, quick, monkeypatch, tmp_path_factory):
    """With these a command runs the default recipe, and finds its general tagger trained."""
    use_small_sets(monkeypatch, tmp_path_factory.mktemp("sets"))
    return ["--model", tiny(), *as_flags(quick)]


@pytest.fixture(scope="session")
def lexicon_run(tiny, tmp_path_factory):
    """Barely trained on one source, with a threshold at which it finds plenty."""
    folder = tmp_path_factory.mktemp("lexicon") / "run"
    settings = {"similarity.vectors": tiny(), "finetune.max_steps": 6, "finetune.threshold": 0.8}
    command = adapt_command(tiny(), folder, *as_flags(settings), recipe="lexicon")
    assert main(list(map(str, command))) == 0
    return folder


@pytest.fixture(scope="session")
def opinion_tagger(tiny, tmp_path_factory):
    """It has learnt one shape of sentence by heart."""
    settings = {"similarity.vectors": tiny(), "lexicon.target_ratio": 0, "finetune.threshold": 0.5}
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
def hub(tmp_path):
    """A stand-in on loopback. Its `dilbert` runs a command against it, in a new process."""
    with loopback_server(HubHandler) as server:
        server.repos, server.blobs, server.fault = {}, {}, None
        server.rights = {"role": "write"}
        server.env = {"HF_ENDPOINT": server.url, "HF_HOME": str(tmp_path / "home")}
        server.env |= {"HF_HUB_CACHE": str(tmp_path / "home" / "hub"), "HF_TOKEN": TOKEN}
        server.env |= {"HF_HUB_OFFLINE": "0", "HF_HUB_DISABLE_XET": "1", "NO_PROXY": "127.0.0.1"}
        server.env |= {"HF_HUB_DISABLE_UPDATE_CHECK": "1"}
        without_waiting = "import sys, time; time.sleep = lambda _: None\n"
        without_waiting += "from dilbert_hf.cli import main; sys.exit(main(sys.argv[1:]))"
        server.dilbert = lambda *args, status=0: python(
            "-c", without_waiting, *args, env=server.env, status=status
        )
        yield server


@pytest.fixture
def released_files(tmp_path, monkeypatch):
    """Enters a working folder as a release left it."""

    def enter(release):
        restore(folder := shutil.copytree(ROOT / "tests" / "stored" / release, tmp_path / release))
        for model in list(folder.rglob("model/")):
            (model.parent / ".dilbert").mkdir(exist_ok=True)  # git keeps no empty folder
        monkeypatch.chdir(folder)
        return folder

    return enter


@pytest.fixture
def read_texts(monkeypatch):
    """The texts that reach a tagger."""
    texts, tag = [], AspectExtractor._tagged

    def watched(extractor, reviews, batch_size):
        texts.extend(review.text for review in reviews)
        return tag(extractor, reviews, batch_size)

    monkeypatch.setattr(AspectExtractor, "_tagged", watched)
    return texts


@pytest.fixture
def write(tmp_path):
    def write(name, content):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return tmp_path / name

    return write
