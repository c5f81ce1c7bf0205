"""What the recipe for one source adds to spans, from training to the files that are written."""

import csv
import json
import math
import shutil

import pyarrow.parquet
import pytest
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
from transformers import pipeline

from dilbert_hf import AspectExtractor
from dilbert_hf.data.records import ASPECT_KEYS, SENTIMENTS


def mentions(records):
    return [aspect for record in records for aspect in record["aspects"]]


@pytest.fixture
def retrained(dilbert, tiny, lexicon_run, tmp_path):
    def run(*flags):
        folder = shutil.copytree(lexicon_run, tmp_path / "run")
        settings = [f"--set=similarity.vectors={tiny()}", "--set=finetune.max_steps=6"]
        dilbert(*adapt_command(tiny(), folder, *settings, *flags, recipe="default"))
        return folder / "model"

    return run


def test_each_mention_has_a_sentiment_and_a_category(lexicon_run):
    found = mentions(AspectExtractor.from_pretrained(lexicon_run / "model")(HOTEL_TEXTS))
    assert {tuple(aspect) for aspect in found} == {ASPECT_KEYS}
    assert {aspect["sentiment"] for aspect in found} <= {*SENTIMENTS}
    # Which categories win is chance: the tiny tokenizer, and so each vector, differs by run.
    assert AspectExtractor.from_pretrained(lexicon_run / "model").categories == CATEGORIES
    given = {aspect["category"] for aspect in found}
    assert given & {*CATEGORIES}
    assert given <= {*CATEGORIES, "overall", "other"}


def test_default_with_a_source_of_ones_own_is_this_recipe_by_name(retrained, lexicon_run):
    model = retrained("--set=finetune.threshold=0.8")
    assert record(model)["recipe"] == "lexicon (modified)"
    assert record(model)["stages"] == record(lexicon_run / "model")["stages"]


def test_the_stock_pipeline_gives_polarity(retrained):
    model = str(retrained("--set=finetune.threshold=0.1"))
    tag = pipeline("token-classification", model, aggregation_strategy="first")
    groups = {entity["entity_group"] for row in tag(HOTEL_TEXTS) for entity in row}
    assert set() < groups <= {"POS", "NEG", "NEU"}


def test_the_papers_recipe_gives_spans_alone_from_the_same_source(paper_run):
    found = mentions(AspectExtractor.from_pretrained(paper_run / "model")(HOTEL_TEXTS))
    assert {tuple(aspect) for aspect in found} == {("term", "start", "end", "score")}


def test_a_source_without_polarity_gives_no_sentiment(retrained, tmp_path):
    records = json_lines(PHONES.read_text())
    for aspect in mentions(records):
        del aspect["sentiment"]
    (source := tmp_path / "plain.jsonl").write_text("\n".join(map(json.dumps, records)))
    model = retrained("--source", source)
    assert [*json.loads((model / "config.json").read_text())["label2id"]] == ["B-ASP", "I-ASP", "O"]
    assert "gives no sentiment" in (model / "README.md").read_text()


def test_the_threshold_is_built_into_the_checkpoint(retrained, lexicon_run):
    at_half, higher = (
        weights(retrained("--set=finetune.threshold=0.5")),
        weights(lexicon_run / "model"),
    )
    shift = higher["classifier.bias"] - at_half["classifier.bias"]
    assert shift == pytest.approx([math.log(4)] + [0] * 6, abs=1e-5)


def test_a_tagger_saved_without_its_topic_model_says_so(dilbert, lexicon_run, tmp_path):
    model = shutil.copytree(lexicon_run / "model", tmp_path / "model")
    shutil.rmtree(model / "topics")
    done = dilbert("extract", model, HOTELS)
    assert "gives no categories" in done.err
    assert ('"sentiment"' in done.out, '"category"' in done.out) == (True, False)


def test_evaluate_scores_sentiment_and_category_and_lists_errors(dilbert, lexicon_run, tmp_path):
    records = json_lines(dilbert("extract", lexicon_run / "model", HOTELS).out)
    count = len(mentions(records))
    spurious = next(record for record in records if len(record["aspects"]) > 1)["aspects"].pop()
    changed = next(aspect for aspect in mentions(records) if aspect["category"])
    changed["sentiment"] = "negative" if changed["sentiment"] == "positive" else "positive"
    changed["category"] = "spa"
    (gold := tmp_path / "gold.jsonl").write_text("\n".join(map(json.dumps, records)))
    command = ["evaluate", lexicon_run / "model", gold, "--errors"]
    scores = json.loads(dilbert(*command, "--json").out)
    assert scores["with_sentiment"]["precision"] == pytest.approx((count - 2) / count)
    assert scores["category"]["accuracy"] == pytest.approx(1 - 1 / scores["category"]["support"])
    assert (scores["misses"], scores["false_alarms"]) == ([], [[spurious["term"].lower(), 1]])
    assert all(part in dilbert(*command).out for part in ("with sentiment", "category", "alarms"))


@pytest.mark.parametrize("suffix", [".csv", ".tsv", ".parquet"])
def test_tables_have_a_row_for_each_mention(dilbert, lexicon_run, tmp_path, suffix):
    rows = [
        {"id": "007", "text": f'=1+1, "{HOTEL_TEXTS[0]}"\n\ud83d', "score": 4, "tags": ["é"]},
        {"id": 8, "text": "", "score": None, "tags": None},
        {"id": 2**70, "text": HOTEL_TEXTS[1], "score": -2.5, "tags": "@home"},
    ]
    (reviews := tmp_path / "in.jsonl").write_text("\n".join(map(json.dumps, rows)))
    command = ["extract", lexicon_run / "model", reviews, "--keep-columns", "score", "tags"]
    expected = mentions(json_lines(dilbert(*command).out))
    output = tmp_path / f"out{suffix}"
    assert "1 reviews have no mention" in dilbert(*command, "--output", output).err
    if suffix == ".parquet":
        table = pyarrow.parquet.read_table(output).to_pylist()
        assert [{key: row[key] for key in ASPECT_KEYS} for row in table] == expected
        assert all(row["text"][row["start"] : row["end"]] == row["term"] for row in table)
        assert (table[-1]["review_score"], table[-1]["tags"]) == (-2.5, "@home")
    else:
        with output.open(encoding="utf-8-sig", newline="") as file:
            table = list(csv.DictReader(file, delimiter="," if suffix == ".csv" else "\t"))
        assert [int(row["end"]) for row in table] == [aspect["end"] for aspect in expected]
        assert table[0]["text"] == "'" + rows[0]["text"].replace("\ud83d", "\ufffd")
        assert (table[-1]["review_score"], table[-1]["tags"]) == ("-2.5", "'@home")
    assert list(table[0]) == ["id", *ASPECT_KEYS, "text", "review_score", "tags"]
    assert (table[0]["id"], table[0]["tags"], table[-1]["id"]) == ("007", '["é"]', str(2**70))
    assert {path.name for path in tmp_path.iterdir()} == {reviews.name, output.name}
