"""Packing a tagger, and what starts from a packaged one, for which a tiny tagger stands in."""

import json
import shutil
from pathlib import Path

import pytest
import torch
from helpers import CATEGORIES, HOTEL_TEXTS, HOTELS, json_lines, record
from safetensors.torch import load_file, save_file
from transformers import pipeline

from dilbert_hf import AspectExtractor, DilbertError, adapt, analyze, packaged
from dilbert_hf.fingerprints import identify
from dilbert_hf.packaged.adapter import pack, unpack
from dilbert_hf.tagging.model import tagger_config
from dilbert_hf.workflows.analysis import reader
from dilbert_hf.workflows.planning import Plan

pytestmark = pytest.mark.usefixtures("tiny_packaged")


@pytest.fixture
def options(tiny, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return {"settings": {"similarity.vectors": tiny()}}


def records(analysis):
    return json_lines(analysis.aspects.read_text("utf-8"))


def test_at_full_rank_the_same_weights_come_back_as_a_stock_checkpoint(general):
    folder = packaged.model_named("general")
    before, after = (load_file(Path(x, "model.safetensors")) for x in (general, folder))
    assert before.keys() == after.keys()
    assert all(torch.allclose(before[name], after[name], atol=0.01) for name in before)
    tag = pipeline("token-classification", folder, aggregation_strategy="first")
    assert "room" in [x["word"] for x in tag("The room was dirty.")]
    assert AspectExtractor.from_pretrained("general")("A dirty room.")["clauses"]


def test_another_encoder_of_the_same_name_is_refused(general, tiny, tmp_path):
    encoder = shutil.copytree(tiny(), tmp_path / "encoder")
    pack(Path(general), str(encoder), 2, tagger_config(general), tmp_path / "adapter")
    weights = load_file(encoder / "model.safetensors")
    weights["bert.encoder.layer.0.output.dense.bias"][0] += 0.001
    save_file(weights, encoder / "model.safetensors", {"format": "pt"})
    with pytest.raises(DilbertError, match="is not the encoder"):
        unpack(tmp_path / "adapter", tmp_path / "tagger")
    assert not (tmp_path / "tagger").exists()


def test_a_folder_of_that_name_wins(lexicon_run, options):
    shutil.copytree(lexicon_run / "model", "general")
    assert "clauses" not in AspectExtractor.from_pretrained("general")("A dirty room.")


@pytest.mark.parametrize(
    ("given", "expected"),
    [
        ({}, "general"),
        ({"language": "es"}, "general-multilingual"),
        ({"without": ["grocery"], "settings": {"finetune.max_steps": 9}}, "general"),
        ({"without": ["hotels"]}, None),  # it has learnt from them
        ({"settings": {"general.max_steps": 9}}, None),
        ({"settings": {"cmlm": "on"}}, None),
        ({"model": "another/encoder"}, None),
        ({"recipe": "best"}, None),
    ],
)
def test_a_packaged_tagger_serves_only_where_the_options_describe_it(given, expected):
    assert Plan(**given).recipe_for().packaged == expected


def test_adapt_starts_from_it(default_flags, tiny, options, monkeypatch):
    monkeypatch.setattr("dilbert_hf.training.pipeline.check_recipe", lambda *_: None)
    settings = options["settings"] | {"finetune.max_steps": 2, "self_training.sentences": 50}
    run = adapt(HOTELS, CATEGORIES, "run", settings=settings)
    assert run.started_from == packaged.model_named("general")
    assert AspectExtractor.from_pretrained(run.model)("A dirty room.")["clauses"]


def test_analyze_trains_nothing_reads_once_and_leaves_a_tagger_with_its_categories(
    options, read_texts, general
):
    done = analyze(HOTEL_TEXTS, **options)
    assert read_texts == HOTEL_TEXTS
    assert record(done.model)["stages"] == record(Path(general))["stages"]
    assert done.model == Path("analysis/tagger/model")
    assert AspectExtractor.from_pretrained(done.model)(HOTEL_TEXTS) == (first := records(done))
    assert {a["category"] for r in first for a in r["aspects"]} - {"other", "overall", None}
    read_texts.clear()
    assert (records(analyze(HOTEL_TEXTS)), read_texts) == (first, [])


def test_analyze_takes_the_tagger_for_the_language_and_adapts_when_asked(
    options, dilbert, default_flags, caplog
):
    caplog.set_level("INFO", "dilbert_hf")
    texts = [f"La habitación número {n} estaba muy sucia y el desayuno era frío." for n in range(9)]
    analyze(texts, categories="habitación,desayuno", **options)
    assert "packaged tagger general-multilingual." in caplog.text
    analyze([*texts, HOTEL_TEXTS[0]], language="en", **options)
    assert "packaged tagger general." in caplog.text
    dilbert(
        "analyze", HOTELS, "--output", "hotels", "--set", *["=".join(*options["settings"].items())]
    )
    dilbert("analyze", HOTELS, "--output", "hotels", *default_flags)
    assert len(record(Path("hotels/tagger/model"))["stages"]) == 2
    assert "Keeping" in dilbert("analyze", HOTELS, "--output", "hotels").err
    shutil.rmtree("hotels/tagger")
    analyze(HOTELS, "hotels", **options)
    assert len(record(Path("hotels/tagger/model"))["stages"]) == 1


def test_much_text_is_read_in_int8_and_so_are_later_rows(options, monkeypatch, read_texts):
    backends, load = [], reader.without_categories
    monkeypatch.setattr(reader, "without_categories", lambda *x: backends.append(x[1]) or load(*x))
    with monkeypatch.context() as patch:
        patch.setattr(reader, "_REPAYS_AN_EXPORT", 100)
        analyze([*HOTEL_TEXTS[1:], "Half an emoji \ud83d here."], categories=CATEGORIES, **options)
    read_texts.clear()
    found = records(analyze(HOTEL_TEXTS))
    assert (backends, read_texts) == (["onnx-int8"] * 2, HOTEL_TEXTS[:1])
    assert all(each["clauses"] for each in found)


def test_a_checkpoint_can_carry_its_export(dilbert, default_run, options):
    tagger = shutil.copytree(default_run / "model", "tagger")
    before = dilbert("extract", tagger, HOTELS).out
    identity = identify(tagger)
    dilbert("export", tagger)
    assert identify(tagger) == identity  # or an analysis would read all again, and lose its edits
    assert dilbert("extract", tagger, HOTELS).out == before
    by_onnx = dilbert("extract", tagger, HOTELS, "--backend", "onnx").out
    terms = [
        [
            [(a["term"], a["category"]) for a in json.loads(line)["aspects"]]
            for line in out.splitlines()
        ]
        for out in (before, by_onnx)
    ]
    assert terms[0] == terms[1]
    sent = dilbert("push", tagger, "me/tagger", "--dry-run").out
    assert "model_int8.onnx" in sent
    assert "model.safetensors" in sent
    assert "export.json" in sent
    assert "give --output" in dilbert("export", "general", status=1).err
