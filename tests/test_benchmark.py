"""Named data sets, served from loopback, and the scripts that use them."""

import re
import runpy
import shutil
import sys
from dataclasses import replace
from importlib import import_module
from pathlib import Path

import pytest
from helpers import HOTELS, PHONES, ROOT, json_lines, record

from dilbert_hf import DilbertError, read_reviews
from dilbert_hf.data import named
from dilbert_hf.recipes.catalog import BERT_BASE, MINILM, RECIPES
from dilbert_hf.training.callbacks import Checkpoints


@pytest.fixture
def script(monkeypatch, capfd):
    monkeypatch.syspath_prepend(ROOT / "scripts")

    def run(name, *args):
        monkeypatch.setattr(sys, "argv", [name, *map(str, args)])
        assert not runpy.run_path(ROOT / "scripts" / name)["main"]()
        return capfd.readouterr()

    return run


def test_files_are_downloaded_once(host, tmp_path):
    for _ in range(2):
        paths = named.resolve("laptops", "text") + named.resolve("laptops:test", "train")
    assert paths == [str(tmp_path / "data" / f"{part}.txt") for part in ("raw", "train", "test")]
    assert host.requests == ["/raw", "/train", "/test"]


@pytest.mark.parametrize(
    ("damage", "cause"), [(bytes.upper, "SHA-256"), (lambda content: content[:9], "dropped")]
)
def test_a_damaged_download_is_refused_and_not_kept(host, tmp_path, damage, cause):
    host.damage = damage
    with pytest.raises(DilbertError, match=cause):
        named.resolve("laptops", "train")
    assert not list((tmp_path / "data").iterdir())


def test_the_benchmark_shares_stages_resumes_and_renders(host, script, tiny, tmp_path):
    (page := tmp_path / "page.md").write_text("Above\n<!-- encoders -->\n<!-- /encoders -->\nBelow")
    flags = ["--recipes", "cmlm", "paper", "--pairs", "L-R", "--model", tiny(), "--page", page]
    flags += ["--runs", tmp_path / "runs", "--results", tmp_path / "results.jsonl", "--seeds"]
    log = script("benchmark.py", *flags, 0).err
    assert (log.count("Training cmlm"), log.count("Copying")) == (1, 2)
    assert script("benchmark.py", *flags, 0, 1).err.count("Training finetune") == 2
    results = json_lines((tmp_path / "results.jsonl").read_text())
    runs = [(result["recipe"], result["seed"]) for result in results]
    assert runs == [("cmlm", 0), ("paper", 0), ("cmlm", 1), ("paper", 1)]
    mean = 50 * (results[1]["scores"]["f1"] + results[3]["scores"]["f1"])
    assert re.search(rf"`paper` .* \| {mean:.1f} ± ", page.read_text())


def test_pairs_share_what_does_not_depend_on_them(host, script, tiny, tmp_path):
    (page := tmp_path / "page.md").touch()
    flags = ["--model", tiny(), "--page", page, "--seeds", 0, "--runs", tmp_path / "runs"]
    flags += ["--results", tmp_path / "results.jsonl", "--raw", "L=laptops:raw", f"R={PHONES}"]
    both_ways = script("benchmark.py", *flags, "--recipes", "cmlm", "--pairs", "L-R", "R-L").err
    assert both_ways.count("Training cmlm") == 1
    named.DATASETS["hotels"] = replace(named.DATASETS["hotels"], categories="pool")
    two_targets = script("benchmark.py", *flags, "--recipes", "vanilla", "--pairs", "L-R", "L-H")
    assert two_targets.err.count("Training finetune") == 1
    assert two_targets.out.count("without_category_names") == 2


def test_the_curve_has_the_words_that_were_read(host, script, tiny, tmp_path):
    (page := tmp_path / "page.md").write_text("<!-- curve -->\n<!-- /curve -->\n")
    flags = ["--model", tiny(), "--page", page, "--seeds", 0, "--runs", tmp_path / "runs"]
    flags += ["--results", tmp_path / "results.jsonl", "--pairs", "L-R", "--recipes", "paper-small"]
    flags += ["--set", f"similarity.vectors={tiny()}", "--set", "finetune.max_steps=2"]
    script("benchmark.py", *flags, "--set", "cmlm.num_train_epochs=2")
    (result,) = json_lines((tmp_path / "results.jsonl").read_text())
    words = sum(text["words"] for text in result["data"]["unlabeled"])
    assert f"| {2 * words:,} |" in page.read_text()
    assert "paper-small" in (tmp_path / "page-curve.svg").read_text()


def test_an_in_domain_run_never_trains_on_a_scored_sentence(
    host, script, tiny, tmp_path, monkeypatch
):
    gold = list(read_reviews(PHONES))
    splits = {"train": gold, "test": gold[:10]}
    monkeypatch.setattr("dilbert_hf.data.inputs.Input.labeled", lambda _, part: splits[part])
    (page := tmp_path / "page.md").touch()
    flags = ["--model", tiny(), "--page", page, "--seeds", 0, "--runs", tmp_path / "runs"]
    flags += ["--results", tmp_path / "results.jsonl", "--learning-rate", 0.003]
    script("benchmark.py", *flags, "--recipes", "cpp", "--pairs", "L-L")
    (result,) = json_lines((tmp_path / "results.jsonl").read_text())
    assert result["data"]["labeled"]["texts"] == len(gold) - 10
    stages = [result["settings"][stage] for stage in ("cpp", "finetune")]
    assert [stage["trainer"]["learning_rate"] for stage in stages] == [0.003, 0.003]


def test_every_test_score_is_on_the_page(monkeypatch, tmp_path):
    monkeypatch.syspath_prepend(ROOT / "scripts")
    runs = {
        "results": ("default", MINILM, "L-R", []),
        "domains": ("vanilla", BERT_BASE, "R-H", []),
        "encoders": ("paper", MINILM, "L-R", []),
        "ablation": ("default", MINILM, "L-R", ["cpp=on"]),
        "text": ("default", MINILM, "R-L", ["finetune.target_sentences=9"]),
        "small": ("vanilla", RECIPES["paper-small"].model, "R-L", []),
        "curve": ("paper", BERT_BASE, "L-R", ["cmlm.max_steps=9"]),
    }
    results = [
        dict(zip(("recipe", "model", "pair", "set"), run, strict=True))
        | {"split": split, "scores": {"f1": number / 10 * (split == "test")}}
        | {"mixed_precision": "bf16" if number == 2 else "no", "words_read": 9, "seed": 0}
        for number, run in enumerate(runs.values(), start=1)
        for split in ("test", "dev")
    ]
    page = shutil.copy(ROOT / "docs" / "benchmark.md", tmp_path)
    import_module("benchmark_page").render_page(results, Path(page))
    tables = dict(re.findall(r"<!-- (\w+) -->\n(.*?)<!-- /", Path(page).read_text(), re.DOTALL))
    tables = {name: table for name, table in tables.items() if not re.match("left_out|lang", name)}
    scores = {name: re.findall(r"(\d+)\.0 \(1\)", table) for name, table in tables.items()}
    assert scores == {
        "results": ["10"],
        "domains": ["20"],
        "encoders": ["30"],
        "ablation": ["10", "40"],
        "text": ["50"],
        "small": ["60"],
        "curve": ["70"],
        "sentiment": [],
        "without_names": [],
    }
    assert [name for name, table in tables.items() if "†" in table] == ["domains"]


def test_the_curve_keeps_the_minutes_of_two_precisions_apart(monkeypatch, tmp_path):
    monkeypatch.syspath_prepend(ROOT / "scripts")
    run = {"recipe": "paper", "model": BERT_BASE, "pair": "L-R", "set": ["cmlm.max_steps=9"]}
    run |= {"split": "test", "seed": 0, "words_read": 9}
    results = [
        run | {"mixed_precision": precision, "pretraining_minutes": minutes, "scores": {"f1": f1}}
        for precision, minutes, f1 in (("bf16", 2, 0.4), ("no", 5, 0.3))
    ]
    (page := tmp_path / "page.md").write_text("<!-- curve -->\n<!-- /curve -->")
    import_module("benchmark_page").render_page(results, page)
    assert "| 9 | 5.0, 2.0† | 30.0 (1), 40.0 (1)† |" in page.read_text("utf-8")


def test_the_committed_page_shows_the_committed_results(script, tmp_path):
    committed = (ROOT / "docs" / "benchmark.md").read_text()
    emptied = re.sub(r"(<!-- \w+ -->\n).*?(<!-- /)", r"\1\2", committed, flags=re.DOTALL)
    (page := tmp_path / "benchmark.md").write_text(emptied)
    script("benchmark.py", "--recipes", "--page", page)
    script("benchmark_domains.py", "--recipes", "--page", page)
    assert Path(page).read_text() == committed
    assert "DILBERT, BERT-base (quoted)" in page.with_suffix(".svg").read_text()


@pytest.mark.parametrize("stages", [[], ["cmlm=on", "cmlm.max_steps=2"]])
def test_a_left_out_domain_is_scored_before_and_after_adapting(
    host, script, tiny, tmp_path, monkeypatch, stages
):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    (page := tmp_path / "page.md").write_text("<!-- left_out -->\n<!-- /left_out -->\n")
    settings = ["general.max_steps=2", "general.patterns=20", "finetune.max_steps=2", *stages]
    flags = ["--model", tiny(), "--page", page, "--sets", "grocery", "--runs", tmp_path / "runs"]
    flags += ["--results", tmp_path / "results.jsonl", f"--set=similarity.vectors={tiny()}"]
    script("benchmark_domains.py", *flags, *(f"--set={setting}" for setting in settings))
    (general,) = (tmp_path / "cache").glob("dilbert_hf/general/*/model")
    assert ("cmlm" in [stage["stage"] for stage in record(general)["stages"]]) == bool(stages)
    assert re.findall(r"` \| (\w+) \|", page.read_text()) == ["general", "adapted"]


def test_the_grid_is_searched_on_the_source_alone(host, script, tiny, tmp_path, monkeypatch):
    scored = []

    def favour_two_epochs(tagger, gold, categories):
        settings = record(Path(tagger))["stages"][-1]["settings"]
        scored.append(settings["trainer"]["num_train_epochs"])
        return {"precision": 0, "recall": 0, "f1": scored[-1] == 2, "support": 1}

    monkeypatch.setattr("dilbert_hf.workflows.evaluating.evaluate", favour_two_epochs)
    (page := tmp_path / "page.md").write_text("<!-- encoders -->\n<!-- /encoders -->\n")
    flags = ["--recipes", "vanilla", "--pairs", "L-R", "--model", tiny(), "--page", page, "--grid"]
    flags += ["--runs", tmp_path / "runs", "--results", tmp_path / "results.jsonl", "--seeds", 0, 1]
    script("benchmark.py", *flags, "--raw", f"R={HOTELS}")
    results = json_lines((tmp_path / "results.jsonl").read_text())
    assert [result["split"] for result in results] == ["source"] * (len(results) - 2) + ["test"] * 2
    assert {*scored[:-2]} == {2, 3, 4}
    assert scored[-2:] == [2, 2]
    assert not (tmp_path / "runs" / "text").exists()  # the recipe has no use for the raw file
    assert "| `vanilla --grid --raw R` |" in page.read_text()


def test_the_full_protocol_goes_on_where_it_was_cut_off(host, script, tiny, tmp_path, monkeypatch):
    def cut_off_once(self, args, *rest, **more):
        mark_whole(self, args, *rest, **more)
        if not cuts:
            cuts.append(Path(args.output_dir).parent.name)
            raise KeyboardInterrupt

    cuts, mark_whole = [], Checkpoints.on_save
    monkeypatch.setattr(Checkpoints, "on_save", cut_off_once)
    (page := tmp_path / "page.md").touch()
    flags = ["--recipes", "paper", "--pairs", "L-R", "--seeds", 0]
    flags += ["--model", tiny(), "--page", page]
    flags += ["--runs", tmp_path / "runs", "--results", tmp_path / "results.jsonl"]
    flags += ["--raw", f"L={PHONES}", f"R={HOTELS}", "--set", "finetune.max_steps=2"]
    with pytest.raises(KeyboardInterrupt):
        script("benchmark.py", *flags)
    log = script("benchmark.py", *flags).err  # of both commands
    assert cuts[0].startswith("cmlm")
    counts = [log.count(line) for line in ("words of unlabelled", "Scoring words", "Resuming from")]
    assert counts == [2, 1, 1]
    (result,) = json_lines((tmp_path / "results.jsonl").read_text())
    assert result["data"]["unlabeled"][1]["texts"] <= 40
    assert result["words_read"] == sum(text["words"] for text in result["data"]["unlabeled"])


@pytest.mark.parametrize("case", ["extraction", "reviews", "cmlm", "finetune", "similarity"])
def test_the_speed_benchmark_runs(host, paper_run, monkeypatch, capfd, case):
    monkeypatch.syspath_prepend(ROOT / "scripts")  # its worker processes import it by name
    scale = "0.001" if case == "similarity" else "0.3"
    flags = ["--model", str(paper_run / "model"), "--rounds", "1", "--scale", scale]
    monkeypatch.setattr(sys, "argv", ["benchmark_speed.py", case, *flags])
    import_module("benchmark_speed").main()
    baseline, *others = (
        row.split(" | ") for row in capfd.readouterr().out.partition("|---|\n")[2].splitlines()
    )
    for _, rate, ratio, *_ in others:  # with one round, a ratio is that of the two rates
        expected = float(rate.replace(",", "")) / float(baseline[1].replace(",", ""))
        assert float(ratio.split()[0]) == pytest.approx(expected, rel=0.25, abs=0.01)
    assert len(others) == {"extraction": 3, "reviews": 5}.get(case, 1)


def test_analyze_is_measured_on_reviews_that_all_differ(script, default_run, tmp_path):
    flags = ["--text", HOTELS, "--tagger", default_run / "model"]
    said = script("measure_analyze.py", 30, tmp_path / "run", *flags).out
    records = json_lines((tmp_path / "run" / "analysis" / "aspects.jsonl").read_text())
    assert len({found["text"] for found in records}) == len(records) == 30
    assert re.search(r"minutes in all, at most [\d,]+ MB", said)


def test_processes_and_batches_are_compared(script, default_run):
    said = script("measure_splitting.py", HOTELS, f"torch={default_run / 'model'}", "--alone", 9)
    differing = [row.split("|")[-3].strip() for row in said.out.splitlines()[2:]]
    assert differing == ["0 of 40"] * 3 + ["0 of 9"]


def test_a_difference_in_a_mention_is_told_from_one_in_its_score(script):
    def found(sentiment, score):
        return {"aspects": [{"term": "bed", "sentiment": sentiment, "score": score}]}

    difference = import_module("measure_splitting").difference
    others = [found("positive", 0.9), found("negative", 0.75)]
    assert difference([found("negative", 0.5)] * 2, others) == "1 of 2 | 0.2500"


def test_the_published_set_is_trained_and_pushed(host, script, tiny, tmp_path, monkeypatch):
    pushed = []
    monkeypatch.setattr("dilbert_hf.hub.upload.check_login", str)
    monkeypatch.setattr("dilbert_hf.hub.upload.push", lambda _, name, *rest: pushed.append(name))
    flags = ["--runs", tmp_path / "runs", "--cards", tmp_path, "--namespace", "me"]
    script("publish_models.py", *flags, "--recipe", "vanilla", "--model", tiny())
    assert pushed == ["me/dilbert-restaurants", "me/dilbert-laptops", "me/dilbert-hotels"]
    assert "| Adapted to | hotels |" in (tmp_path / "hotels.md").read_text()
