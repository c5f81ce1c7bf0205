"""The examples in the README and docs, run as written but with a tiny encoder."""

import csv
import json
import re
import shlex
import shutil

import pytest
from helpers import HOTEL_TEXTS, HOTELS, PHONES, ROOT, examples, json_lines

import dilbert_hf
from dilbert_hf import BertForCategoryProxyPrediction
from dilbert_hf.recipes.catalog import BERT_BASE, ON_GENERAL, RECIPES
from dilbert_hf.recipes.overrides import choose_recipe


def commands(page):
    lines = "".join(examples(page, "bash")).replace("\\\n", "").splitlines()
    return [
        shlex.split(x, comments=True)[1:]
        for x in lines
        if x.startswith("dilbert ") and "..." not in x
    ]


@pytest.fixture
def users_folder(tmp_path, monkeypatch, tiny, host):
    monkeypatch.chdir(tmp_path)
    shutil.copy(HOTELS, "reviews.txt")
    shutil.copy(PHONES, "labelled.jsonl")
    with open("reviews.csv", "w", newline="") as file:
        csv.writer(file).writerows([("id", "text"), *enumerate(HOTEL_TEXTS)])
    for name in ("default", "paper"):
        quick = {"similarity.vectors": tiny(), "finetune.max_steps": 6}
        recipe = choose_recipe(name, tiny(), quick)
        monkeypatch.setitem(RECIPES, name, recipe)
    quick |= {"general.max_steps": 4, "general.patterns": 20, "finetune.patterns": 20}
    monkeypatch.setitem(ON_GENERAL, "default", choose_recipe("default", tiny(), quick, True))
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))  # for the general tagger
    monkeypatch.setattr("datasets.config.HF_DATASETS_CACHE", tmp_path / "cache")
    return tmp_path


def test_the_readmes_commands_and_then_its_uses_of_the_tagger(dilbert, users_folder, capfd):
    ran = commands("README.md")
    assert ran[0] == ["analyze", "reviews.csv"]
    for command in ran:
        dilbert(*command, *["--dry-run"] * (command[0] == "push"))
    records = json_lines((users_folder / "aspects.jsonl").read_text())
    assert [record["text"] for record in records] == HOTEL_TEXTS
    assert records[0].keys() | {"opinions"} == json.loads(*examples("docs/files.md", "json")).keys()
    for folder in (".", "reviews-analysis"):
        assert f"of {len(HOTEL_TEXTS)})" in (users_folder / folder / "report.html").read_text()
    ours, stock, _ = examples("README.md", "python")
    exec(ours, seen := {})
    (found,) = seen["records"]
    assert found["text"].startswith("The pool")
    assert str([x["term"] for x in found["aspects"]]) in capfd.readouterr().out
    exec(stock, seen)
    assert seen["tag"].model.config.id2label[1] == "B-POS"


def test_the_parts_plug_into_the_stock_trainer(users_folder, tiny):
    *_, example = examples("README.md", "python")
    assert len(example.splitlines()) < 30
    exec(example.replace(BERT_BASE, tiny()), {})
    model = BertForCategoryProxyPrediction.from_pretrained("cpp")
    assert model.categories == ["rooms", "service", "food"]


def test_the_reports_page(dilbert, users_folder, default_run):
    shutil.copytree(default_run, "runs/hotels")
    with open("reviews.csv", "w", newline="") as file:
        rows = [(text, f"2026-0{1 + n % 2}-15", 1 + n % 5) for n, text in enumerate(HOTEL_TEXTS)]
        csv.writer(file).writerows([("text", "date", "stars"), *rows])
    for command in commands("docs/report.md"):
        dilbert(*command)
    assert "\n2026-02,term," in (users_folder / "summary.csv").read_text()
    exec(*examples("docs/report.md", "python"), {})
    for folder in ("reviews-analysis", "analysis"):
        assert "What a complaint costs" in (users_folder / folder / "report.html").read_text()


def test_the_categories_page(dilbert, users_folder, default_run):
    shutil.copytree(default_run, "runs/hotels")
    *proposing, extracting = commands("docs/categories.md")
    for command in proposing:
        dilbert(*command)
    (users_folder / "categories.yaml").write_text(*examples("docs/categories.md", "yaml"))
    dilbert(*extracting)
    records = json_lines((users_folder / "aspects.jsonl").read_text())
    given = {aspect["category"] for record in records for aspect in record["aspects"]}
    assert {"other"} < given | {"other"} <= {"rooms", "service", "prices", "overall", "other"}


def test_every_link_leads_to_a_file_and_a_heading():
    for page in [ROOT / "README.md", *(ROOT / "docs").glob("*.md")]:
        for file, heading in re.findall(r"\]\(([\w./-]*)#?([\w-]*)\)", page.read_text("utf-8")):
            target = page.parent / file if file else page
            assert target.exists(), (page, file)
            if heading:
                titles = re.findall(r"^#+ (.*)", target.read_text("utf-8").lower(), re.MULTILINE)
                anchors = [re.sub(r"[^\w -]", "", title).replace(" ", "-") for title in titles]
                assert heading in anchors, (page, file, heading)


def test_one_stage_at_a_time(dilbert, users_folder):
    for command in commands("docs/training.md"):
        dilbert(*command)
    exec(*examples("docs/training.md", "python"), {})
    assert (users_folder / "report.html").exists()
    card = (users_folder / "run" / "model" / "README.md").read_text()
    assert "`alpha` 0.15" in card
    assert "`learning_rate` 3e-05" in card
    assert not re.search(r"run/|reviews\.csv|base_model", card)


def test_the_public_names_exist_and_are_the_documented_ones():
    section = (ROOT / "docs" / "architecture.md").read_text("utf-8").split("## Public names")[1]
    cells = re.findall(r"^\| (`.*?`) \|", section.split("\n## ")[0], re.MULTILINE)
    documented = re.findall(r"`(\w+)`", " ".join(cells))
    assert sorted(documented) == sorted(dilbert_hf.__all__)
    assert [getattr(dilbert_hf, name).__name__ for name in documented] == documented


def test_each_folder_imports_only_from_those_above_it():
    order = re.findall(r"^\| `(\w+)/`", (ROOT / "docs" / "architecture.md").read_text(), re.M)
    package = ROOT / "dilbert_hf"
    assert sorted(order) == sorted(path.parent.name for path in package.glob("*/__init__.py"))
    for place, folder in enumerate(order):
        for file in (package / folder).rglob("*.py"):
            imported = re.findall(r"from dilbert_hf\.(\w+)", file.read_text("utf-8"))
            assert not set(imported) & set(order[place + 1 :]), file
