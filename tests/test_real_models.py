"""The packaged taggers on their real encoders, which are downloaded, from an installed package."""

import json
import os
import shutil
import subprocess
import sys

import pytest
from helpers import PHONES, ROOT, json_lines, python

from dilbert_hf.data.records import Review

PIP = ["-m", "pip", "--quiet"]
FROM_HERE = ["--no-deps", "--no-index", "--no-build-isolation"]
TAG = """
import json, sys
from dilbert_hf import AspectExtractor

print(json.dumps(AspectExtractor.from_pretrained(sys.argv[1])(sys.argv[2:])))
"""
SCORE_AND_PLACE = """
import json, sys
import dilbert_hf as dh

def placed(**options):
    extractor = dh.AspectExtractor.from_pretrained("runs/sample/tagger/model", **options)
    return [found["clauses"][0]["category"] for found in extractor(sys.argv[2:])]

given = placed(categories="sleep,meals,cost")
print(json.dumps([dh.evaluate("general", sys.argv[1])["f1"], placed(), given]))
"""
PLAIN = [
    "The bed in our bedroom was lumpy.",
    "The eggs at breakfast were cold.",
    "Far too expensive.",
]
COMPLAINS = {
    "There wasn't much of a delay.": False,
    "The peace of mind is priceless.": False,
    "There was no wait at all.": False,
    "Our terrier fell very ill, and they paid within a week.": False,
    "More seats by the window, please.": True,
    "The doctors need to listen.": True,
    "They charged me twice.": True,
}
TERMS = {
    "The Wi-Fi was slow and check-in was quick.": {"Wi-Fi": "negative", "check-in": "positive"},
    " The room was filthy The staff were lovely Breakfast was cold ": {
        "room": "negative",
        "staff": "positive",
        "Breakfast": "negative",
    },
}


@pytest.fixture(scope="module")
def installed(tmp_path_factory):
    """Runs Python outside the checkout, on a wheel that was built from what git would keep."""
    folder = tmp_path_factory.mktemp("user")
    shutil.copytree(ROOT / "dilbert_hf", (clone := folder / "clone") / "dilbert_hf")
    for name in ("setup.cfg", "pyproject.toml", "README.md", "LICENSE", ".gitignore"):
        shutil.copy(ROOT / name, clone)
    for step in (["init"], ["clean", "-dfX"]):
        subprocess.run(["git", "-C", clone, *step], check=True, capture_output=True)
    python(*PIP, "wheel", *FROM_HERE, "--wheel-dir", folder, clone)
    python(*PIP, "install", *FROM_HERE, "--target", folder / "site", *folder.glob("*.whl"))
    env = json.loads(os.environ["ENVIRONMENT_BEFORE_TESTS"])
    cache = env.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")
    env = {"HF_HOME": os.path.join(cache, "huggingface"), **env, "OMP_NUM_THREADS": "1"}
    env |= {"XDG_CACHE_HOME": str(folder), "PYTHONPATH": str(folder / "site")}
    env |= {"DILBERT_DATA": str(folder / "data"), "DILBERT_DATA_HOST": "http://127.0.0.1:9"}

    def run(*args):
        done = subprocess.run(
            [sys.executable, *args], env=env, cwd=folder, capture_output=True, text=True
        )
        assert done.returncode == 0, done.stderr
        return done.stdout

    run.folder = folder
    return run


def tagged(installed, model, texts):
    return list(map(Review.from_dict, json.loads(installed("-c", TAG, model, *texts))))


def test_the_wheel_has_the_models_within_their_limit_and_the_other_files(installed):
    package = installed.folder / "site" / "dilbert_hf"
    assert str(package) in installed("-c", "import dilbert_hf; print(dilbert_hf.__file__)")
    assert len(list(package.glob("packaged/*/adapter_model.safetensors"))) == 3
    assert sum(file.stat().st_size for file in package.glob("packaged/[!_]*/*")) <= 15e6
    for name in ("py.typed", "data/written/languages/es.txt", "../bin/dilbert"):
        assert (package / name).exists()
    library = "topics/library/**/*.txt"
    assert len([*package.glob(library)]) == len([*(ROOT / "dilbert_hf").glob(library)]) > 40


def test_the_sample_is_analyzed_with_no_tagger_trained_and_no_data(installed):
    assert "receptionist (positive, service)" in installed("site/bin/dilbert", "sample")
    folder = installed.folder / "runs" / "sample"
    assert len(json_lines((folder / "aspects.jsonl").read_text())) == 40
    assert "<title>Hotel reviews" in (folder / "report.html").read_text()
    f1, own, given = json.loads(installed("-c", SCORE_AND_PLACE, PHONES, *PLAIN))
    assert f1 > 0.75
    assert (own, given) == (["rooms", "food", "prices"], ["sleep", "meals", "cost"])


def test_a_complaint_is_told_from_the_rest(installed):
    found = {x.text: x for x in tagged(installed, "general", [*COMPLAINS, *TERMS])}
    for text, complains in COMPLAINS.items():
        felt = {x.sentiment for x in [*found[text].marks, *found[text].clauses]}
        assert ("negative" in felt) == complains, found[text]
    for text, terms in TERMS.items():
        assert {a.term: a.sentiment for a in found[text].aspects} == terms
        assert [clause.sentiment for clause in found[text].clauses] == [*terms.values()]


def test_so_it_is_in_other_languages(installed):
    texts = [
        "La habitación estaba sucia, pero el personal fue amable.",
        "Доставка очень медленная.",
    ]
    spanish, russian = tagged(installed, "general-multilingual", texts)
    terms = {a.term: a.sentiment for a in [*spanish.aspects, *russian.aspects]}
    assert terms == {"habitación": "negative", "personal": "positive", "Доставка": "negative"}
    assert [clause.sentiment for clause in spanish.clauses] == ["negative", "positive"]
