"""Nothing private leaves: no word of the reviews in a push, and no telemetry."""

import json
import sys
from pathlib import Path

import pytest
from bag_of_words import encode, knowledge
from helpers import HOTEL_TEXTS, ROOT, json_lines, python
from hub_stand_in import TOKEN

from dilbert_hf import AspectExtractor, BertForCategoryProxyPrediction
from dilbert_hf.former_categories.model import WordCategories
from dilbert_hf.topics.encoder import Encoder
from dilbert_hf.topics.knowledge import Knowledge
from dilbert_hf.topics.model import TopicModel

NAME = "Quillfeather"
PLANTED = [f"The {thing} was cold, and we told {NAME} so." for thing in ("room", "pool", "bar")]
TAXONOMY = {
    "categories": {"rooms": {"examples": ["bed"]}, "staff": {"terms": [NAME]}, "pool": {}},
    "ignore": ["Marchbanks"],
}
SETTINGS_AT_IMPORT = """
import os, sys

class Watcher:
    def find_spec(self, name, *_):
        if name in ("onnxruntime", "huggingface_hub"):
            print(name, os.getenv("ORT_DISABLE_TELEMETRY"), os.getenv("HF_HUB_DISABLE_TELEMETRY"))

del os.environ["ORT_DISABLE_TELEMETRY"], os.environ["HF_HUB_DISABLE_TELEMETRY"]
sys.meta_path.insert(0, Watcher())
exec(sys.argv[1])
"""


def pushed(hub, folder, into):
    """The files of a push of `folder`, which are checked and then saved."""
    hub.dilbert("push", folder, f"me/{into.name}")
    repository = hub.repos[f"me/{into.name}"]
    assert repository.private
    files = repository.branches["main"]
    into.mkdir()
    for name, content in files.items():
        for secret in (NAME, "Marchbanks", TOKEN, into.parent.parent.name, str(ROOT), sys.prefix):
            assert secret.lower().encode() not in content.lower(), (name, secret)
        assert Path(name).name not in ("private.safetensors", "categories.safetensors")
        (into / name).parent.mkdir(exist_ok=True)
        (into / name).write_bytes(content)
    return into


def categories(model, backend="torch"):
    records = AspectExtractor.from_pretrained(model, backend=backend)(HOTEL_TEXTS)
    return [aspect["category"] for record in records for aspect in record["aspects"]]


def test_a_name_in_the_reviews_reaches_no_pushed_file(dilbert, default_flags, hub, write, tmp_path):
    reviews = write("reviews.txt", "\n".join([*HOTEL_TEXTS, *PLANTED]))
    names = ["--categories", write("c.yaml", json.dumps(TAXONOMY)), "--product", NAME]
    flags = [*default_flags, *names, "--not-product", "Marchbanks"]
    dilbert("adapt", "--target", reviews, "--output", run := tmp_path / "run", *flags)
    assert NAME.lower() in TopicModel.within(run / "model").product_names

    shared = pushed(hub, run, tmp_path / "tagger")
    assert AspectExtractor.from_pretrained(shared).categories == ["rooms", "staff", "pool"]
    assert {*categories(shared)} >= {"rooms", "staff", "pool"}
    from_hub = hub.dilbert("extract", "me/tagger", reviews).stdout
    assert from_hub == dilbert("extract", shared, reviews).out

    dilbert("export", run / "model", "--output", tmp_path / "onnx")
    export = pushed(hub, tmp_path / "onnx", tmp_path / "export")
    assert categories(export, "onnx") == categories(shared)
    flags = ["-X", "importtime", "-m", "dilbert_hf", "extract", "me/export", reviews]
    env = hub.env | {"XDG_CACHE_HOME": str(tmp_path / "empty")}
    done = python(*flags, "--backend", "onnx", env=env)
    assert "torch" not in {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert done.stdout == dilbert("extract", export, reviews, "--backend", "onnx").out
    assert '"me/export", backend="onnx"' in (export / "README.md").read_text()


def test_an_analysis_is_pushed_as_its_tagger_with_todays_names(
    dilbert, default_flags, hub, write, tmp_path
):
    command = ["analyze", write("reviews.txt", "\n".join([*HOTEL_TEXTS, *PLANTED]))]
    command += ["--output", folder := tmp_path / "analysis"]
    dilbert(*command, *default_flags, "--categories", f"rooms,{NAME}")
    (folder / "categories.yaml").write_text("rooms:\nstaff:\n")
    dilbert(*command)
    for name, given in [("whole", folder), ("part", folder / "tagger" / "model")]:
        shared = pushed(hub, given, tmp_path / name)
        assert AspectExtractor.from_pretrained(shared).categories == ["rooms", "staff"]
    assert "by name: rooms, staff." in dilbert("push", folder, "me/tagger", "--dry-run").err
    alone = pushed(hub, folder / "topics", tmp_path / "topics")
    network = BertForCategoryProxyPrediction.from_pretrained(alone)
    assert network.categories == ["rooms", "staff", "overall"]
    assert 'from_pretrained("me/topics")' in (alone / "README.md").read_text()


@pytest.mark.parametrize(
    ("release", "folder", "backend"),
    [
        ("6afa7b9", "default", "torch"),
        ("6afa7b9", "export", "onnx"),
        ("ea38cfa", "adapted", "torch"),
        ("ea38cfa", "export", "onnx"),
        ("ea38cfa", "analysis", "torch"),
    ],
)
def test_what_a_release_stored_is_pushed_without_its_words(
    dilbert, released_files, hub, tiny_encoder, tmp_path, monkeypatch, release, folder, backend
):
    # A random encoder may find nothing like any name.
    monkeypatch.setattr(Encoder, "__call__", lambda _, texts: encode(texts))
    monkeypatch.setattr(Knowledge, "cached", lambda _: knowledge())
    (reviews,) = released_files(release).glob("reviews.*")
    (model,) = (path.parent for path in Path(folder).rglob("categories.safetensors"))
    assert (b"quillfeather" in (model / "categories.safetensors").read_bytes()) == (
        release == "ea38cfa"
    )
    shared = pushed(hub, folder, tmp_path / "shared")
    then, now = (
        json_lines(dilbert("extract", x, reviews, "--backend", backend).out)
        for x in (model, shared)
    )
    assert [[a["score"] for a in r["aspects"]] for r in now] == [
        [a["score"] for a in r["aspects"]] for r in then
    ]
    names = WordCategories.within(model).taxonomy.names
    assert (
        set()
        < {a["category"] for r in now for a in r["aspects"]} - {"overall", "other"}
        <= {*names}
    )


@pytest.mark.parametrize(
    ("use", "library"),
    [
        ("import dilbert_hf.encoders.quantizing", "onnxruntime"),
        ("from dilbert_hf import adapt", "huggingface_hub"),
    ],
)
def test_telemetry_is_off_before_a_library_reads_its_setting(use, library):
    assert f"{library} 1 1" in python("-c", SETTINGS_AT_IMPORT, use).stdout.splitlines()


def test_telemetry_is_switched_off_in_a_library_that_was_imported_first():
    use = "from huggingface_hub import constants as c; from dilbert_hf import adapt\n"
    use += "print(c.HF_HUB_DISABLE_TELEMETRY)"
    assert python("-c", SETTINGS_AT_IMPORT, use).stdout.split()[-1] == "True"
