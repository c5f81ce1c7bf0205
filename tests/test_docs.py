"""The examples of today's docs and of the released ones, run as written but on a tiny encoder."""

import csv
import json
import re
import shlex
import shutil
from pathlib import Path

import pytest
from helpers import HOTEL_TEXTS, HOTELS, PHONES, ROOT, json_lines
from safetensors.numpy import load_file

import dilbert_hf
from dilbert_hf.cli import build_parser
from dilbert_hf.recipes.catalog import BERT_BASE, RECIPES
from dilbert_hf.recipes.overrides import choose_recipe

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
RELEASED = json.loads((ROOT / "tests" / "stored" / "ea38cfa" / "examples.json").read_text())
TODAY = {
    page.name: re.findall(r"```(\w+)\n(.*?)```", page.read_text("utf-8"), re.DOTALL)
    for page in PAGES
}


def blocks(page, language):
    """Today's, and then those that only the released page has."""
    both = [*TODAY[page], *RELEASED.get(page, ())]
    return list(dict.fromkeys(code for kind, code in both if kind == language))


def commands(page, program="dilbert"):
    lines = "".join(blocks(page, "bash")).replace("\\\n", "").splitlines()
    found = (x.partition(f"{program} ")[2] for x in lines if re.match(rf"(\w+=\w+ )?{program} ", x))
    return list(map(list, dict.fromkeys(tuple(shlex.split(x, comments=True)) for x in found)))


@pytest.fixture
def users_folder(tmp_path, monkeypatch, tiny, quick, default_flags, tiny_packaged):
    monkeypatch.chdir(tmp_path)
    shutil.copy(HOTELS, "reviews.txt")
    shutil.copy(PHONES, "labelled.jsonl")
    with open("reviews.csv", "w", newline="") as file:
        rows = [(text, f"2026-0{1 + n % 2}-15", 1 + n % 5) for n, text in enumerate(HOTEL_TEXTS)]
        csv.writer(file).writerows([("text", "date", "stars"), *rows])
    monkeypatch.setitem(RECIPES, "default", choose_recipe("default", tiny(), quick))
    brief = {"similarity.vectors": tiny(), "finetune.max_steps": 6}
    monkeypatch.setitem(RECIPES, "paper", choose_recipe("paper", tiny(), brief))
    monkeypatch.setattr("datasets.config.HF_DATASETS_CACHE", tmp_path / "cache")
    return tmp_path


def test_the_readmes_commands_and_then_its_uses_of_the_tagger(dilbert, users_folder, capfd):
    ran = commands("README.md")
    assert ran[0] == ["analyze", "reviews.csv"]
    for command in ran:
        dilbert(*command, *["--dry-run"] * (command[0] == "push"))
    records = json_lines((users_folder / "aspects.jsonl").read_text())
    assert [record["text"] for record in records] == HOTEL_TEXTS
    assert records[0].keys() == json.loads(*blocks("files.md", "json")).keys()
    for folder in (".", "reviews-analysis"):
        assert f"of {len(HOTEL_TEXTS)})" in (users_folder / folder / "report.html").read_text()
    for example in (x for x in blocks("README.md", "python") if "Trainer" not in x):
        exec(example, {})
        wanted = (
            r"^\[.*'(pool|staff)'" if "dilbert_hf" in example else "'entity_group': '(POS|NEG)'"
        )
        assert re.search(wanted, capfd.readouterr().out)


def test_the_parts_plug_into_the_stock_trainer(users_folder, tiny):
    (example,) = (x for x in blocks("README.md", "python") if "Trainer" in x)
    exec(example.replace(BERT_BASE, tiny()), {})
    model = dilbert_hf.BertForCategoryProxyPrediction.from_pretrained("cpp")
    assert model.categories == ["rooms", "service", "food"]
    name = "bert.encoder.layer.0.output.dense.weight"
    base, cmlm, cpp = (load_file(f"{x}/model.safetensors")[name] for x in (tiny(), "cmlm", "cpp"))
    assert 0 < abs(cmlm - base).max() < 0.01
    assert 0 < abs(cpp - cmlm).max() < 0.01


def test_the_reports_page(dilbert, users_folder, default_run):
    shutil.copytree(default_run, "runs/hotels")
    for command in commands("report.md"):
        dilbert(*command)
    assert "\n2026-02,term," in (users_folder / "summary.csv").read_text()
    for example in blocks("report.md", "python"):
        exec(example, {})
    for folder in ("reviews-analysis", "analysis"):
        assert "What a complaint costs" in (users_folder / folder / "report.html").read_text()


def test_the_categories_page(dilbert, users_folder, default_run):
    shutil.copytree(default_run, "runs/hotels")
    *proposing, extracting = commands("categories.md")
    for command in proposing:
        dilbert(*command)
    for example in blocks("categories.md", "yaml"):
        (users_folder / "categories.yaml").write_text(example)
        dilbert(*extracting)
        records = json_lines((users_folder / "aspects.jsonl").read_text())
        given = {(a["term"].lower(), a["category"]) for r in records for a in r["aspects"]}
        pinned = {"bed": "rooms", "view": "rooms", "price": "prices"}
        assert {category for term, category in given if term in pinned} == {"rooms", "prices"}
        assert all(pinned.get(term, category) == category for term, category in given)


def test_the_page_on_mistakes(dilbert, users_folder):
    dilbert("analyze", "reviews.csv")
    drawing, *others = commands("when-it-is-wrong.md")
    dilbert(*drawing)
    header, *rows = csv.reader(Path("audit.csv").read_text("utf-8-sig").splitlines())
    with open("audit.csv", "w", newline="") as file:
        csv.writer(file).writerows([header, *([*row[:3], "y", *row[4:]] for row in rows)])
    for command in others:
        dilbert(*command)
    assert Path("labelling/tasks.json").exists()
    assert "Keeping the tagger " + str(users_folder / "runs/taught") in dilbert(*others[1]).err


@pytest.mark.parametrize("page", TODAY)
def test_every_command_is_taken_and_a_script_that_is_gone_has_its_upgrade_step(page):
    parser = build_parser()
    for command in commands(page):
        unknown = parser.parse_known_args(command)[1]
        assert not unknown or command[0] in ("cmlm", "cpp", "finetune"), command
    upgrading = (ROOT / "docs" / "changelog.md").read_text("utf-8")
    for script, *_ in commands(page, "python"):
        assert (ROOT / script).exists() or f"`{Path(script).name}`" in upgrading


def test_every_link_leads_to_a_file_and_a_heading():
    for page in PAGES:
        for file, heading in re.findall(r"\]\(([\w./-]*)#?([\w-]*)\)", page.read_text("utf-8")):
            target = page.parent / file if file else page
            assert target.exists(), (page, file)
            if heading:
                titles = re.findall(r"^#+ (.*)", target.read_text("utf-8").lower(), re.MULTILINE)
                anchors = [re.sub(r"[^\w -]", "", title).replace(" ", "-") for title in titles]
                assert heading in anchors, (page, file, heading)


def test_one_stage_at_a_time(dilbert, users_folder):
    for command in commands("training.md"):
        dilbert(*command)
    exec(*blocks("training.md", "python"), {})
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
