"""What was released keeps working: its stored files, flags, settings, names and examples.

`stored/record_release.py` wrote the expected values, with the released code.
"""

import csv
import inspect
import json
import re
import shlex
import shutil
from functools import reduce
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import transformers
from helpers import HOTEL_TEXTS, HOTELS, PHONES, ROOT, json_lines, record
from stored.weights import restore

import dilbert_hf as dh
from dilbert_hf.cli import build_parser
from dilbert_hf.cli.options import assignments
from dilbert_hf.recipes.catalog import BERT_BASE, ON_GENERAL, RECIPES
from dilbert_hf.recipes.overrides import choose_recipe

RELEASE = ROOT / "tests" / "stored" / "6afa7b9"


def released(name):
    return json.loads((RELEASE / f"{name}.json").read_text())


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
def old_files(tmp_path, monkeypatch):
    """The working folder as the release left it."""
    restore(folder := shutil.copytree(RELEASE, tmp_path / "old"))
    for run in released("runs"):
        (folder / run / ".dilbert").mkdir()
    monkeypatch.chdir(folder)
    return folder


@pytest.mark.parametrize(
    ("tagger", "backend"),
    [("default/model", "torch"), ("paper/model", "torch"), ("export", "onnx")],
)
def test_taggers_find_the_same_aspects(dilbert, old_files, tagger, backend):
    then = json_lines(Path(f"{tagger.split('/')[0]}.jsonl").read_text())
    now = json_lines(dilbert("extract", tagger, "reviews.txt", "--backend", backend).out)
    assert sum(len(review["aspects"]) for review in then) >= 50
    assert_holds(now, then)


def test_a_tagger_gives_the_same_table_and_scores(dilbert, old_files):
    dilbert("extract", "default/model", "reviews.txt", "--output", "now.csv")
    now, then = pd.read_csv("now.csv"), pd.read_csv("mentions.csv")
    pd.testing.assert_frame_equal(now[then.columns], then, atol=2e-4)
    scores = json.loads(dilbert("evaluate", "default/model", "paper.jsonl", "--json").out)
    assert_holds(scores, released("results")["scores"])


def test_a_tagger_can_still_be_shared_whole(dilbert, old_files):
    listing = dilbert("push", "default", "me/tagger", "--dry-run").out
    assert all(path.name in listing for path in Path("default/model").iterdir())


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


@pytest.mark.parametrize("run", released("runs"))
def test_a_finished_run_is_reused_and_not_trained_again(dilbert, old_files, run):
    def state():
        tensors = {path: path.read_bytes() for path in Path(run).glob("*/*.safetensors")}
        return tensors, {path.parent: record(path.parent) for path in tensors}

    before = state()
    log = dilbert(*released("runs")[run].split()).err
    assert log.count("Reusing") == {"default": 2, "paper": 4}[run], log
    assert state() == before


def test_a_run_continues_from_its_released_stages(dilbert, old_files):
    before = record(Path("paper/model"))["stages"]
    log = dilbert(*released("runs")["paper"].split(), "--set", "finetune.max_steps=3").err
    *pretraining, finetune = record(Path("paper/model"))["stages"]
    assert (pretraining, finetune["outcome"]["steps"]) == (before[:2], 3)
    assert "edited" not in log


@pytest.mark.parametrize(("command", "then"), released("commands").items())
def test_every_flag_is_still_taken(command, then):
    parser, required = build_parser(), [command, *then["required"].split()]
    for use in then["uses"]:
        assert parser.parse_known_args([*required, *use.split()])[1] == [], use
    args = parser.parse_args(required)
    assert {name: str(getattr(args, name)) for name in then["defaults"]} == then["defaults"]


@pytest.mark.parametrize(("name", "then"), released("recipes").items())
def test_recipes_keep_their_settings(name, then):
    assert choose_recipe(name).recorded() == then


@pytest.mark.parametrize(("assignment", "changes"), released("assignments").items())
def test_set_changes_the_same_settings(assignment, changes):
    """They are compared as JSON, as in a stage's key, where 10 is not 10.0."""
    paper, stage = released("recipes")["paper"], re.split("[.=]", assignment)[0]
    then = paper | {stage: changes and paper[stage] | changes}
    now = choose_recipe("paper", settings=assignments([assignment])).recorded()
    assert json.dumps(now, sort_keys=True) == json.dumps(then, sort_keys=True)


@pytest.mark.parametrize(("name", "then"), released("signatures").items())
def test_public_names_take_the_same_arguments(name, then):
    assert name.split(".")[0] in dh.__all__
    public = reduce(getattr, name.split("."), dh)
    if then is None:
        return
    now = inspect.signature(public).parameters
    for place, (argument, kind, *default) in enumerate(then):
        if kind.startswith("VAR_"):
            assert kind in [parameter.kind.name for parameter in now.values()]
            continue
        if kind != "KEYWORD_ONLY":
            assert (list(now)[place], now[argument].kind.name) == (argument, kind)
        assert default in ([], [repr(now[argument].default)])
    added = [now[new] for new in now.keys() - {argument for argument, *_ in then}]
    assert all(p.default is not p.empty or p.kind.name.startswith("VAR_") for p in added)


def test_the_released_readme_runs(dilbert, tiny, host, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("datasets.config.HF_DATASETS_CACHE", tmp_path / "cache")
    quick = {"similarity.vectors": tiny(), "finetune.max_steps": 6, "finetune.threshold": 0.8}
    for recipes, on_general in ((RECIPES, False), (ON_GENERAL, True)):
        recipe = choose_recipe("default", tiny(), quick, on_general=on_general)
        monkeypatch.setitem(recipes, "default", recipe)
    shutil.copy(HOTELS, "reviews.txt")
    shutil.copy(PHONES, "labelled.jsonl")
    with open("reviews.csv", "w", newline="") as file:
        csv.writer(file).writerows([("id", "text"), *enumerate(HOTEL_TEXTS)])

    examples = released("readme_examples")
    for line in "".join(examples["bash"]).replace("\\\n", "").splitlines():
        program, *command = shlex.split(line, comments=True)
        if program == "dilbert":
            dilbert(*command, *["--dry-run"] * (command[0] == "push"))
    assert [row["text"] for row in json_lines(Path("aspects.jsonl").read_text())] == HOTEL_TEXTS
    assert all(Path(x).stat().st_size for x in ("report.html", "categories.txt", "mentions.csv"))
    for example in examples["python"]:
        exec(example.replace(BERT_BASE, tiny()), {})
    proxy = dh.BertForCategoryProxyPrediction.from_pretrained("cpp")
    assert proxy.categories == ["rooms", "service", "food"]
