"""A small student of a tagger: how it is cut out, what it learns, and its export."""

import json
import re
from unittest.mock import Mock

import pytest
import torch
from helpers import HOTEL_TEXTS, HOTELS, json_lines
from tiny_models import FAMILIES

from dilbert_hf import analyze
from dilbert_hf.tagging.model import load_for_tagging
from dilbert_hf.tagging.student import cut_down
from dilbert_hf.tagging.tags import POLAR_TAGS
from dilbert_hf.training.int8_teacher import Int8Teacher
from dilbert_hf.workflows.analysis import reader

IDS = torch.arange(10, 34).reshape(2, 12)
SAMPLE = {"input_ids": IDS, "attention_mask": torch.ones_like(IDS)}


@pytest.mark.parametrize("family", FAMILIES)
def test_every_family_is_cut_down_and_a_whole_copy_is_the_teacher(tiny, family):
    teacher = load_for_tagging(tiny(family, layers=3), POLAR_TAGS, has_heads=True).eval()
    whole, small = (cut_down(teacher, *size, SAMPLE).eval() for size in ((99, 1), (1, 0.5)))
    torch.testing.assert_close(whole(**SAMPLE), teacher(**SAMPLE))
    assert small(**SAMPLE).shape == teacher(**SAMPLE).shape
    assert small.config.num_hidden_layers == 1 < teacher.config.num_hidden_layers


def test_the_units_that_say_nothing_are_the_ones_to_go(tiny):
    teacher = load_for_tagging(tiny(layers=2), POLAR_TAGS).eval()
    for layer in teacher.bert.encoder.layer:
        layer.intermediate.dense.weight.data[::2] = 0
        layer.intermediate.dense.bias.data[::2] = 3
    student = cut_down(teacher, 99, 0.5, SAMPLE).eval()
    assert student.config.intermediate_size == teacher.config.intermediate_size / 2
    torch.testing.assert_close(student(**SAMPLE), teacher(**SAMPLE))


def test_a_student_learns_the_teachers_records(
    dilbert, opinion_tagger, write, tmp_path, monkeypatch
):
    things = ["bed", "pool", "staff", "breakfast", "room", "view", "bar", "shower", "coffee", "tv"]
    texts = [f"The {a} was dirty but great {b}. Never again." for a in things for b in things]
    command = ["export", opinion_tagger, "--distil", write("reviews.txt", "\n".join(texts))]
    command += ["--set=distil.width=0.06", "--set=distil.batch_size=8"]

    def agreement(folder, *flags):
        said = dilbert(*command, *flags, "--output", tmp_path / folder).out
        assert "10 held-out sentences" in said
        return float(re.search(r"([\d.]+)% on opinions", said)[1])

    in_int8 = Mock(wraps=Int8Teacher)
    monkeypatch.setattr("dilbert_hf.training.stages.distil.Int8Teacher", in_int8)
    monkeypatch.setattr("dilbert_hf.training.stages.distil._STEPS_THAT_REPAY_INT8", 100)
    assert agreement("untrained", "--set=distil.max_steps=1") < 85
    assert agreement("fast", "--set=distil.learning_rate=5e-3") > 95
    assert in_int8.call_count == 1  # one step does not repay an export
    assert {path.name for path in tmp_path.iterdir()} == {"reviews.txt", "untrained", "fast"}
    assert json.loads((tmp_path / "fast" / "config.json").read_text())["intermediate_size"] == 4
    one = write("one.txt", texts[1])
    (taught,) = json_lines(dilbert("extract", tmp_path / "fast", one, "--backend=onnx-int8").out)
    links = [(opinion["text"], opinion["aspect"]) for opinion in taught["opinions"]]
    assert links[:2] == [("dirty", 0), ("great", 1)]


def test_mistakes_are_explained_and_leave_nothing(dilbert, default_run, write, tmp_path):
    def error(*flags, model=default_run / "model", output=tmp_path / "fast"):
        return dilbert("export", model, "--output", output, *flags, status=1).err

    few = write("few.txt", "Nice pool.\n" * 50)
    assert "few.txt: the text is too little" in error("--distil", few)
    assert "missing.csv" in error("--distil", tmp_path / "missing.csv")
    assert "already exists" in error("--distil", HOTELS, output=default_run)
    assert "run folder" in error("--distil", HOTELS, model=default_run)
    assert "did you mean layers" in error("--distil", HOTELS, "--set=distil.layer=2")
    assert "expected distil.NAME" in error("--distil", HOTELS, "--set=layers=2")
    assert "goes with --distil" in error("--set=distil.layers=2")
    assert list(tmp_path.iterdir()) == [few]


def test_analyze_distils_for_a_large_file_and_keeps_to_one_model(
    lexicon_run, tmp_path, monkeypatch, caplog
):
    def said(texts, **options):
        caplog.clear()
        with caplog.at_level("INFO", "dilbert_hf"):
            result = analyze(texts, tmp_path, tagger=lexicon_run / "model", **options)
        records = json_lines(result.aspects.read_text())
        assert [record["text"] for record in records] == texts
        assert any("category" in aspect for record in records for aspect in record["aspects"])
        return caplog.text

    large = sum(map(len, HOTEL_TEXTS[:20]))
    monkeypatch.setattr(reader, "_REPAYS_A_STUDENT", large)
    monkeypatch.setenv("ACCELERATE_USE_CPU", "true")
    assert "student" not in said(HOTEL_TEXTS[:5] * 10)  # repeats cost nothing
    first = said(HOTEL_TEXTS[:35])
    assert all(words in first for words in ("student", "Agreement", "from 35 new"))
    assert "Saved in" not in first  # that folder is only a draft
    grown = said(HOTEL_TEXTS)
    assert ("student" in grown, "Training" in grown, "from 5 new" in grown) == (True, False, True)
    exact = said(HOTEL_TEXTS, distil=False)
    assert ("student" in exact, "from 35 new" in exact) == (False, True)
