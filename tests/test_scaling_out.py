"""One extraction on several processes, and work that is not done twice."""

import os
import shutil
import sys

import numpy as np
import pandas as pd
import pytest
from helpers import HOTEL_TEXTS, examples, json_lines, launch_two, python

from dilbert_hf import AspectExtractor
from dilbert_hf.cli import main
from dilbert_hf.data.records import Aspect, Review
from dilbert_hf.extraction.store import Store
from dilbert_hf.extraction.torch_backend import TorchBackend

# The parent works first, on two threads, which is what hangs a forked child.
MAPPED = """
import sys
from datasets import Dataset
from dilbert_hf import AspectExtractor

extractor = AspectExtractor.from_pretrained(sys.argv[1], backend=sys.argv[2])
reviews = Dataset.from_dict({"text": sys.stdin.read().splitlines()})
alone = [[a["term"] for a in record["aspects"]] for record in extractor(reviews)]
exec(sys.argv[3].replace('"runs/hotels/model"', "sys.argv[1], backend=sys.argv[2]"))
assert any(alone) and [[a["term"] for a in row] for row in tagged["aspects"]] == alone
"""


@pytest.fixture(scope="module")
def export(default_run, tmp_path_factory):
    folder = tmp_path_factory.mktemp("scaling") / "onnx"
    assert main(["export", str(default_run / "model"), "--output", str(folder)]) == 0
    return folder


@pytest.mark.parametrize("backend", ["torch", "onnx-int8"])
def test_two_processes_write_what_one_does(dilbert, default_run, export, write, tmp_path, backend):
    lines = [f"{n % 1700} {HOTEL_TEXTS[n % 20][:40]}\n" for n in range(2500)]  # three chunks
    model = default_run / "model" if backend == "torch" else export
    command = ["extract", model, write("reviews.txt", "".join(lines)), "--backend", backend]
    alone = dilbert(*command).out
    assert len(json_lines(alone)) == 2500
    if backend == "torch":
        assert launch_two(*command).stdout == alone
    else:
        launch_two(*command, "--output", tmp_path / "out.jsonl")
        assert (tmp_path / "out.jsonl").read_text() == alone


@pytest.mark.parametrize("backend", ["torch", "onnx-int8"])
def test_the_extractor_works_in_datasets_map(default_run, export, backend):
    model = default_run / "model" if backend == "torch" else export
    example, _ = examples("docs/speed.md", "python")
    texts = "\n".join(HOTEL_TEXTS)
    python("-c", MAPPED, model, backend, example, input=texts, env={"OMP_NUM_THREADS": "2"})


def test_the_spark_example(export, tmp_path):
    if not shutil.which("java"):
        (pytest.fail if os.environ.get("CI") else pytest.skip)("needs Java")
    shutil.copytree(export, tmp_path / "runs" / "hotels-fast")
    pd.DataFrame({"id": range(40), "text": HOTEL_TEXTS}).to_parquet(tmp_path / "reviews.parquet")
    flags = "--master local[2] --conf spark.ui.enabled=false --conf spark.driver.host=127.0.0.1"
    env = {"SPARK_LOCAL_IP": "127.0.0.1", "PYSPARK_SUBMIT_ARGS": f"{flags} pyspark-shell"}
    env["PYSPARK_PYTHON"] = sys.executable
    python("-c", examples("docs/speed.md", "python")[1], cwd=tmp_path, env=env)
    lines = "".join(path.read_text() for path in (tmp_path / "aspects").glob("part-*"))
    found = sorted(json_lines(lines), key=lambda record: int(record["id"]))
    expected = AspectExtractor.from_pretrained(export, backend="onnx-int8")(HOTEL_TEXTS)
    assert [record["aspects"] for record in found] == [record["aspects"] for record in expected]


@pytest.mark.parametrize("reads_ahead", [False, True])
def test_a_text_is_tagged_once_for_each_model(monkeypatch, tmp_path, reads_ahead):
    monkeypatch.setattr("dilbert_hf.data.chunks._CHUNK_REVIEWS", 3)

    def tag(chunk):
        seen.append("".join(review.text for review in chunk))
        return [Review(r.id, r.text, (Aspect(r.text, 0, 1),)) for r in chunk]

    def work(given):
        return map(tag, list(given) if reads_ahead else given)

    given = [Review(n, text, columns={"n": n}) for n, text in enumerate("aabbabcab")]
    for model, expected in [("one", ["ab", "", "c"]), ("one", [""] * 3), ("two", ["ab", "", "c"])]:
        seen = []
        with Store.open(tmp_path / "found.sqlite", model) as store:
            tagged = list(store.tagged(work, given))
        assert seen == expected
        assert "".join(review.aspects[0].term for review in tagged) == "aabbabcab"
        assert [(r.id, r.columns) for r in tagged] == [(n, {"n": n}) for n in range(9)]


def test_a_sentence_without_a_letter_never_reaches_the_model(default_run, monkeypatch):
    extractor = AspectExtractor.from_pretrained(default_run / "model")
    monkeypatch.setattr(TorchBackend, "__call__", lambda *_, **__: pytest.fail("it was read"))
    assert [record["aspects"] for record in extractor(["!!!", "... :) ---"])] == [[], []]


def test_stored_vectors_come_in_order_and_are_made_only_once(monkeypatch):
    monkeypatch.setattr("dilbert_hf.extraction.store._TEXTS_AT_ONCE", 2)
    asked = []

    def encoder(texts):
        asked.extend(texts)
        return np.eye(26, dtype="f4")[[ord(text) - ord("a") for text in texts]]

    def letters(vectors):
        return "".join(chr(ord("a") + n) for n in vectors.argmax(axis=1))

    encoder.digest, batches = "one", ["aba", "bc", "a", "zcz", "d"]
    with Store.open(None, "any") as store:
        assert list(map(letters, store.vectors_of_each(encoder, batches))) == batches
        asked.clear()
        assert (letters(store.vectors(encoder, "dzeab")), asked) == ("dzeab", ["e"])
