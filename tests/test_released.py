"""What releases stored opens with the same results.

`stored/record_release.py` wrote the expected values, with each release's own code.
"""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import transformers
from helpers import ROOT, json_lines, record

import dilbert_hf as dh

STORED = ROOT / "tests" / "stored"
ANALYZE = ["analyze", "reviews.csv", "--output"]
AS_THEN = ["--model", "general", "--set=similarity.vectors=base", "--set=general.max_steps=2"]
AS_THEN += ["--set=finetune.max_steps=2"]


def released(name):
    return json.loads((STORED / "6afa7b9" / f"{name}.json").read_text())


def assert_holds(now, then):
    """A record may have gained keys, and a rounded score may differ in its last digit."""
    if isinstance(then, dict):
        assert then.keys() <= now.keys()
        for key in then:
            assert_holds(now[key], then[key])
    elif isinstance(then, list):
        assert len(now) == len(then), (now, then)
        for pair in zip(now, then, strict=True):
            assert_holds(*pair)
    else:
        assert now == (pytest.approx(then, abs=2e-4) if isinstance(then, float) else then)


@pytest.fixture
def old_files(released_files):
    released_files("6afa7b9")


@pytest.mark.parametrize(
    ("release", "tagger", "backend"),
    [
        ("6afa7b9", "default/model", "torch"),
        ("6afa7b9", "paper/model", "torch"),
        ("6afa7b9", "export", "onnx"),
        ("ea38cfa", "general", "torch"),
        ("ea38cfa", "adapted/model", "torch"),
        ("ea38cfa", "export", "onnx"),
    ],
)
def test_taggers_give_the_same_records(dilbert, released_files, release, tagger, backend):
    (reviews,) = released_files(release).glob("reviews.*")
    then = json_lines(Path(f"{tagger.split('/')[0]}.jsonl").read_text())
    now = json_lines(dilbert("extract", tagger, reviews, "--backend", backend).out)
    assert sum(len(review["aspects"]) for review in then) >= 25
    assert_holds(now, then)


@pytest.mark.parametrize(("release", "run"), [("6afa7b9", "default"), ("ea38cfa", "adapted")])
def test_a_tagger_that_is_trained_on_keeps_its_outputs(dilbert, released_files, release, run):
    (reviews,) = released_files(release).glob("reviews.*")
    flags = ["--source", f"{run}.jsonl", "--max_steps", 1, "--learning_rate", 1e-12]
    dilbert("finetune", "--model", f"{run}/model", *flags, "--output", "further")
    now = json_lines(dilbert("extract", "further/model", reviews).out)
    assert_holds(now, json_lines(Path(f"{run}.jsonl").read_text()))


@pytest.mark.parametrize(("release", "run"), [("6afa7b9", "default"), ("ea38cfa", "adapted")])
def test_an_export_and_a_taught_tagger_keep_its_categories(dilbert, released_files, release, run):
    (reviews,) = released_files(release).glob("reviews.*")
    then = json_lines(Path(f"{run}.jsonl").read_text())
    dilbert("export", f"{run}/model", "--output", "now")
    assert_holds(json_lines(dilbert("extract", "now", reviews, "--backend", "onnx").out), then)
    still = {"finetune.max_steps": 1, "finetune.learning_rate": 1e-12}
    taught = dh.teach(f"{run}/model", f"{run}.jsonl", "taught", held_out=0, settings=still)
    assert_holds(json_lines(dilbert("extract", taught.model, reviews).out), then)


@pytest.mark.parametrize(
    ("folder", "flags"),
    [
        ("analysis", AS_THEN),
        ("analysis", []),
        ("analysis-by-tagger", ["--tagger", "adapted/model"]),
    ],
)
def test_an_analysis_gives_the_same_report_and_reads_nothing_again(
    dilbert, released_files, read_texts, tiny_encoder, folder, flags
):
    released_files("ea38cfa")
    results = [Path(folder, name) for name in ("aspects.jsonl", "summary.csv")]
    then = [path.read_bytes() for path in results]
    found = json.loads(Path(folder, "findings.json").read_bytes())
    del found["sentences"]
    audit = ["--audit", "audit.json"] * (folder == "analysis")
    for given in (flags, [], flags):
        assert "Training" not in dilbert(*ANALYZE, folder, *given, *audit).err
        assert ([path.read_bytes() for path in results], read_texts) == (then, [])
        assert found.items() <= json.loads(Path(folder, "findings.json").read_bytes()).items()
    term = next(a["term"] for r in json_lines(then[0]) for a in r["aspects"] if a["term"].isalpha())
    Path(folder, "categories.yaml").write_text(f"everything: {{terms: [{term}]}}\nroom:\n")
    dilbert(*ANALYZE, folder)
    assert ('"category": "everything"' in results[0].read_text(), read_texts) == (True, [])


def test_an_analysis_that_knew_its_tagger_only_by_a_hash_asks_for_it(dilbert, released_files):
    released_files("ea38cfa")
    dilbert(*ANALYZE, "analysis-by-tagger", "--tagger", "adapted/modle", status=1)
    assert "give its --tagger again" in dilbert(*ANALYZE, "analysis-by-tagger", status=1).err


def test_an_analysis_adapts_again_only_for_other_options(dilbert, released_files, default_flags):
    released_files("ea38cfa")
    dilbert(*ANALYZE, "analysis")
    assert "Keeping" in dilbert(*ANALYZE, "analysis", *AS_THEN).err
    assert "Adapting" in dilbert(*ANALYZE, "analysis", *AS_THEN, "--seed", 1).err


def test_a_marked_audit_gives_the_same_result(dilbert, released_files):
    released_files("ea38cfa")
    dilbert("audit", "--marked", "audit.csv", "--output", "now.json")
    assert Path("now.json").read_text() == Path("audit.json").read_text()


def test_a_tagger_gives_the_same_table_and_scores(dilbert, old_files):
    dilbert("extract", "default/model", "reviews.txt", "--output", "now.csv")
    now, then = pd.read_csv("now.csv"), pd.read_csv("mentions.csv")
    pd.testing.assert_frame_equal(now[then.columns], then, atol=2e-4)
    scores = json.loads(dilbert("evaluate", "default/model", "paper.jsonl", "--json").out)
    assert_holds(scores, released("results")["scores"])


def test_extraction_output_reads_whole_and_gives_the_same_figures(dilbert, old_files):
    for name in ("default.jsonl", "paper.jsonl"):
        then = json_lines(Path(name).read_text().replace(', "category": null', ""))
        assert [review.to_dict() for review in dh.read_reviews(name)] == then
    dilbert("report", "default.jsonl", "--csv", "now.csv", "--output", "now.html")
    now, then = pd.read_csv("now.csv"), pd.read_csv("summary.csv")
    pd.testing.assert_frame_equal(now[then.columns], then)


def test_tables_and_the_papers_parts_give_the_same_values(old_files):
    then = released("results")
    for run, nearest in then["nearest"].items():
        now = dh.CategorySimilarity.load(f"{run}/similarity").nearest("rooms", 3)
        assert_holds(now, nearest)

    texts = Path("reviews.txt").read_text().splitlines()[:2]
    table = dh.CategorySimilarity.load("default/similarity")
    tokenizer = transformers.AutoTokenizer.from_pretrained("base")
    rows = dh.tokenize_for_masking({"text": texts}, tokenizer=tokenizer, similarity=table)
    rows = [dict(zip(rows, row, strict=True)) for row in zip(*rows.values(), strict=True)]
    batch = dh.DataCollatorForCategoryMasking(tokenizer, 0.2)(rows)
    assert batch["labels"].tolist() == then["masked"]

    beta = dh.choose_beta(texts, table)
    assert beta == pytest.approx(then["beta"])
    labels = dh.add_proxy_labels({"text": texts}, table, beta)["labels"]
    assert np.array(labels).tolist() == then["proxy_labels"]
    proxy = dh.BertForCategoryProxyPrediction.from_pretrained("paper/cpp")
    logits = proxy(**tokenizer("Soft bed", return_tensors="pt")).logits
    assert_holds(logits[0].tolist(), then["proxy_logits"])


def test_a_run_goes_on_from_its_released_stages(dilbert, old_files):
    before = record(Path("paper/cpp"))["stages"]
    flags = ["--source", "labelled.jsonl", "--max_steps", 3, "--output", "paper"]
    log = dilbert("finetune", "--model", "paper/cpp", *flags).err
    *pretraining, finetune = record(Path("paper/model"))["stages"]
    assert (pretraining, finetune["outcome"]["steps"]) == (before, 3)
    assert "edited" not in log
