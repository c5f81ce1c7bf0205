"""The whole job from Python, on reviews in memory."""

import ctypes
import json
import shutil

import numpy as np
import pandas as pd
import pytest
from datasets import Dataset
from helpers import (
    CATEGORIES,
    HOTEL_TEXTS,
    HOTELS,
    PHONES,
    adapt_command,
    json_lines,
    record,
    weights,
)

import dilbert_hf as dh
from dilbert_hf.data.errors import NoLabels, NoSuchColumn, NoTextColumn, ReadError
from dilbert_hf.errors import SettingError
from dilbert_hf.recipes.overrides import choose_recipe
from dilbert_hf.training import pipeline

LABELED = json_lines(PHONES.read_text())
TEXTS = {
    "list": lambda texts: texts,
    "Series": pd.Series,
    "DataFrame": lambda texts: pd.DataFrame({"stars": 5, "review": texts}),
    "Dataset": lambda texts: Dataset.from_dict({"text": texts}),
}
RECORDS = {
    "list": lambda records: records,
    "Series": pd.Series,
    "DataFrame": pd.DataFrame,
    "Dataset": Dataset.from_list,
}


@pytest.fixture
def adapt(tiny, tmp_path):
    """What the fixture `lexicon_run` does by the command, less any arguments that are changed."""

    def run(**changes):
        settings = {"similarity.vectors": tiny(), "finetune.max_steps": 6}
        settings |= {"finetune.threshold": 0.8}
        arguments = {"target": HOTELS, "categories": CATEGORIES, "output": tmp_path / "run"}
        arguments |= {"source": PHONES, "model": tiny(), "settings": settings}
        return dh.adapt(**arguments | changes)

    return run


@pytest.mark.parametrize("kind", TEXTS)
def test_adapt_gives_the_commands_tagger_from_any_collection(adapt, lexicon_run, tmp_path, kind):
    run = adapt(target=TEXTS[kind]([None, *HOTEL_TEXTS]), source=RECORDS[kind](LABELED))
    assert (run.folder, run.model, run.scores) == (tmp_path / "run", tmp_path / "run/model", None)
    assert record(run.model)["stages"][-1]["outcome"]["steps"] == 6
    np.testing.assert_equal(weights(run.model), weights(lexicon_run / "model"))


def test_adapt_reads_a_named_column_and_returns_its_scores_in_silence(adapt, capfd):
    frame = pd.DataFrame({"pros": HOTEL_TEXTS, "cons": "Nothing at all was wrong."})
    run = adapt(target=frame, text_column="pros", eval=LABELED[:20])
    assert capfd.readouterr().out == ""
    (text,) = record(run.model)["stages"][-1]["text"]
    assert text["words"] == len(" ".join(HOTEL_TEXTS).split())
    assert run.scores["support"] == sum(len(review["aspects"]) for review in LABELED[:20])
    assert run.scores == dh.evaluate(run.model, LABELED[:20])


@pytest.fixture(scope="module")
def extracted(lexicon_run):
    records = dh.AspectExtractor.from_pretrained(lexicon_run / "model")(HOTEL_TEXTS)
    return [row | {"site": "ab"[number % 2]} for number, row in enumerate(records)]


@pytest.mark.parametrize("kind", RECORDS)
def test_evaluate_scores_any_collection_as_the_command_does(
    dilbert, lexicon_run, extracted, tmp_path, kind
):
    gold = [row | {"aspects": row["aspects"][::2]} for row in extracted]
    (file := tmp_path / "gold.jsonl").write_text("\n".join(map(json.dumps, gold)))
    scores = dh.evaluate(lexicon_run / "model", RECORDS[kind](gold))
    kept, found = (sum(len(row["aspects"]) for row in rows) for rows in (gold, extracted))
    assert 0 < kept < found
    assert (scores["recall"], scores["precision"]) == pytest.approx((1, kept / found))
    assert scores == json.loads(dilbert("evaluate", lexicon_run / "model", file, "--json").out)


@pytest.mark.parametrize("kind", RECORDS)
def test_write_report_writes_the_commands_files_from_any_collection(
    dilbert, extracted, tmp_path, monkeypatch, kind
):
    monkeypatch.chdir(tmp_path)
    (file := tmp_path / "aspects.jsonl").write_text("\n".join(map(json.dumps, extracted)))
    dilbert("report", file, "--by", "site", "--output", "a.html", "--csv", "a.csv")
    page, table = dh.write_report(RECORDS[kind](extracted), "b.html", csv="b.csv", by="site")
    assert page.read_text() == (tmp_path / "a.html").read_text()
    assert table.read_text() == (tmp_path / "a.csv").read_text()
    assert set(pd.read_csv(table)["group"].dropna()) == {"a", "b"}


@pytest.mark.parametrize(
    ("changes", "kind"),
    [
        ({"settings": {"finetune.max_stepz": 6}}, SettingError),
        ({"settings": {"finetune.max_steps": "many"}}, SettingError),
        ({"settings": {"finetune.threshold": 2}}, SettingError),
        ({"settings": {"max_steps": 6}}, SettingError),
        ({"settings": {"cmlm.alpha": 0.2}}, SettingError),
        ({"settings": {"finetune.learning_rate": -1}}, SettingError),
        ({"recipe": "quickest"}, SettingError),
        ({"target": pd.DataFrame({"text": HOTEL_TEXTS}), "text_column": "body"}, NoSuchColumn),
        ({"target": pd.DataFrame({"stars": [1, 5], "year": [2024, 2025]})}, NoTextColumn),
        ({"target": 7}, ReadError),
        ({"target": "missing.csv"}, dh.DilbertError),
        ({"target": pd.Series([None, ""])}, dh.DilbertError),
        ({"source": HOTEL_TEXTS}, NoLabels),
        ({"eval": pd.DataFrame({"text": HOTEL_TEXTS})}, NoLabels),
        ({"categories": []}, dh.DilbertError),
    ],
)
def test_adapt_raises_typed_errors_before_any_stage(adapt, tmp_path, changes, kind):
    with pytest.raises(kind):
        adapt(**changes)
    assert not list(tmp_path.glob("run/[!.]*"))


def test_evaluate_and_write_report_raise_typed_errors(lexicon_run, extracted, tmp_path):
    with pytest.raises(NoLabels):
        dh.evaluate(lexicon_run / "model", HOTEL_TEXTS)
    with pytest.raises(dh.DilbertError, match="extract wrote"):
        dh.write_report(pd.DataFrame({"text": HOTEL_TEXTS}), tmp_path / "a.html")
    with pytest.raises(dh.DilbertError, match="no column 'date'"):
        dh.write_report(pd.DataFrame(extracted), tmp_path / "a.html", by="date")
    assert not list(tmp_path.iterdir())


def test_only_the_command_sets_the_allocators_options(adapt, dilbert, tiny, tmp_path, monkeypatch):
    calls = []

    class Watched(ctypes.CDLL):
        def mallopt(self, *option):
            calls.append(option)

    monkeypatch.setattr("ctypes.CDLL", Watched)
    monkeypatch.setattr("platform.libc_ver", lambda: ("glibc", "2.36"))
    quick = {"finetune.max_steps": 1}
    run = adapt(recipe="vanilla", settings=quick, eval=LABELED[:5])
    assert not calls
    dilbert(*adapt_command(tiny(), run.folder, "--set=finetune.max_steps=1", recipe="vanilla"))
    assert calls


def test_a_stage_in_the_other_precision_is_not_reused(adapt, lexicon_run, tmp_path, monkeypatch):
    def precision():
        return record(adapt().model)["stages"][-1]["outcome"]["mixed_precision"]

    shutil.copytree(lexicon_run, tmp_path / "run")
    with monkeypatch.context() as patch:
        patch.setenv("ACCELERATE_MIXED_PRECISION", "bf16")
        assert precision() == "bf16"
    assert precision() == "no"
    np.testing.assert_equal(weights(tmp_path / "run/model"), weights(lexicon_run / "model"))


def test_switching_on_a_stage_keeps_its_settings():
    kept = choose_recipe("bert-s", settings={"cmlm": "on"}).cmlm
    assert (kept.strategy, kept.alpha, kept.text) == ("random", 0.15, "source")
    assert choose_recipe("default", settings={"cmlm.alpha": 0.3, "cmlm": True}).cmlm.alpha == 0.3
    assert choose_recipe("paper", settings={"cmlm": False}).cmlm is None


@pytest.mark.parametrize(("pretraining", "corpora"), [("off", 1), ("on", 2)])
def test_the_sources_text_is_stored_only_for_pretraining(
    adapt, tmp_path, monkeypatch, pretraining, corpora
):
    def stop(*_):
        raise KeyboardInterrupt  # a run that ends deletes its corpora

    monkeypatch.setattr(pipeline, "run_recipe", stop)
    with pytest.raises(KeyboardInterrupt):
        adapt(settings={"cmlm": pretraining})
    stored = [Dataset.from_file(str(path))["text"][:] for path in tmp_path.rglob("*.arrow")]
    assert HOTEL_TEXTS in stored
    assert len(stored) == corpora
