"""Named data sets, served from loopback, and the scripts that use them."""

import re
import runpy
import shutil
import sys
from dataclasses import replace
from functools import partial
from importlib import import_module
from pathlib import Path

import pytest
from helpers import HOTELS, PHONES, ROOT, as_flags, json_lines, record
from transformers import AutoModel

import dilbert_hf
from dilbert_hf import DilbertError, packaged, read_reviews
from dilbert_hf.data import named
from dilbert_hf.data.records import Review
from dilbert_hf.data.written import from_marks
from dilbert_hf.encoders.loading import load_tokenizer
from dilbert_hf.encoders.wrapper import IGNORED
from dilbert_hf.fingerprints import fingerprint
from dilbert_hf.hub.card import PLACEHOLDER
from dilbert_hf.hub.upload import Destination
from dilbert_hf.tagging.model import load_for_tagging
from dilbert_hf.tagging.rows import collate, labeled_rows
from dilbert_hf.tagging.tags import POLAR_TAGS
from dilbert_hf.topics.encoder import Encoder
from dilbert_hf.topics.faults import fault_names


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


@pytest.fixture
def flags(host, tiny, tmp_path):
    marks = (f"<!-- {name} -->\n<!-- /{name} -->\n" for name in ("pairs", "terms", "teaching"))
    (page := tmp_path / "page.md").write_text("".join(marks))
    results = ["--runs", tmp_path / "runs", "--results", tmp_path / "results.jsonl"]
    return ["--model", tiny(), "--page", page, *results]


def results_in(folder):
    return json_lines((folder / "results.jsonl").read_text())


def test_pairs_share_their_stages_and_a_command_resumes(script, flags, tmp_path):
    flags += ["--recipes", "cmlm", "--pairs", "L-R", "R-L", "--raw", f"R={HOTELS}"]
    flags += ["--set=finetune.max_steps=9", "--set=cmlm.num_train_epochs=2", "--seeds", 0]
    assert script("benchmark.py", *flags).err.count("Training cmlm") == 1
    assert script("benchmark.py", *flags, 1).err.count("Training cmlm") == 1
    results = results_in(tmp_path)
    assert [(x["pair"], x["seed"]) for x in results] == [
        ("L-R", 0),
        ("R-L", 0),
        ("L-R", 1),
        ("R-L", 1),
    ]
    words = sum(text["words"] for text in results[0]["stages"][0]["text"])
    mean = 50 * (results[1]["scores"]["f1"] + results[3]["scores"]["f1"])
    assert results[0]["words_read"] == 2 * words
    assert f"00 | {mean:.1f} ± " in (tmp_path / "page.md").read_text()


def test_one_cmlm_checkpoint_serves_several_seeds(script, flags, tmp_path):
    flags += ["--pairs", "L-R", "--set=finetune.max_steps=2"]
    script("benchmark.py", *flags, "--recipes", "cmlm", "--seeds", 0)
    (checkpoint,) = (tmp_path / "runs").glob("*/cmlm")
    later = script("benchmark.py", *flags, "--recipes=cpp", "--model", checkpoint, "--seeds", 0, 1)
    assert "Training cmlm" not in later.err
    assert len({x["words_read"] for x in results_in(tmp_path)}) == 1
    assert re.search(r"\| CMLM, then `cpp .* \(2\) \|", (tmp_path / "page.md").read_text())


def test_the_diagnostics_count_masks_in_aspects_and_tag_the_share_that_is_asked(script, paper_run):
    diagnostics = import_module("diagnostics")
    labeled = [from_marks("The <bed> was soft", 1), from_marks("A <pool> with a view", 2)]
    table = dilbert_hf.CategorySimilarity(["bed", "pool", "view"], ["a"], [[0.9], [0.2], [0.5]])
    assert diagnostics.aspect_share(labeled) == 2 / 9
    assert diagnostics.masks_in_aspects(table, labeled, alpha=0.1) == 0.5
    gold = list(read_reviews(PHONES))
    none, all_words = (diagnostics.scores_at_share(paper_run / "model", gold, x) for x in (0, 1))
    assert none["recall"] < 0.02 < all_words["recall"]


def test_an_in_domain_run_never_trains_on_a_scored_sentence(script, flags, tmp_path, monkeypatch):
    gold = list(read_reviews(PHONES))
    splits = {"laptops:train": gold, "laptops:test": gold[:10]}
    monkeypatch.setitem(vars(dilbert_hf), "read_reviews", splits.__getitem__)
    flags += ["--recipes", "cpp", "--pairs", "L-L", "--seeds", 0, "--learning-rate", 0.003]
    script("benchmark.py", *flags)
    ((cpp, finetune),) = (result["stages"] for result in results_in(tmp_path))
    assert finetune["labeled"]["texts"] == len(gold) - 10
    assert [x["settings"]["trainer"]["learning_rate"] for x in (cpp, finetune)] == [0.003] * 2


def test_the_grid_is_searched_on_the_source_alone(script, flags, tmp_path, monkeypatch):
    def favour_two_epochs(tagger, *_, **__):
        epochs = record(Path(tagger))["stages"][-1]["settings"]["trainer"]["num_train_epochs"]
        return {"precision": 0, "recall": 0, "f1": epochs == 2, "support": 1}

    monkeypatch.setattr("dilbert_hf.workflows.evaluating.evaluate", favour_two_epochs)
    script("benchmark.py", *flags, "--recipes", "vanilla", "--pairs", "L-R", "--grid", "--seeds", 0)
    *trials, final = results_in(tmp_path)
    assert ({trial["split"] for trial in trials}, final["split"]) == ({"source"}, "test")
    assert final["flags"][-1] == "finetune.num_train_epochs=2"
    assert "| `vanilla`, tuned |" in (tmp_path / "page.md").read_text()


def test_a_left_out_domain_is_scored_before_and_after_adapting_or_teaching(
    script, flags, tiny, tmp_path, monkeypatch
):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    settings = {"general.max_steps": 2, "general.patterns": 20, "finetune.max_steps": 2}
    flags += ["--sets", "grocery", *as_flags(settings | {"similarity.vectors": tiny()})]
    script("benchmark_domains.py", *flags, "--adapt")
    script("benchmark_domains.py", *flags, "--teach", 9)
    (general,) = (tmp_path / "cache").glob("dilbert_hf/general/*/model")
    learnt = {source["name"] for source in record(general)["stages"][0]["sources"]}
    assert "laptops" in learnt
    assert not learnt & {"hotels", "fashion", "electronics", "written-online"}
    rows = re.findall(r"` \| ([\w ]+) \|", (tmp_path / "page.md").read_text())
    assert rows == ["general", "adapted", "general", "taught 9 sentences"]


@pytest.mark.parametrize(
    ("name", "page"), [("benchmark", "paper"), ("benchmark_domains", "benchmark")]
)
def test_the_committed_page_shows_the_committed_results(script, tmp_path, name, page):
    committed = (ROOT / "docs" / f"{page}.md").read_text("utf-8")
    emptied = re.sub(r"(<!-- \w+ -->\n).*?(<!-- /)", r"\1\2", committed, flags=re.DOTALL)
    assert emptied != committed
    (copy := tmp_path / "page.md").write_text(emptied, "utf-8")
    script(f"{name}.py", "--recipes", "--page", copy)
    assert copy.read_text("utf-8") == committed


def test_the_speed_benchmark_times_each_back_end(script, default_run):
    said = script("benchmark_speed.py", default_run / "model", HOTELS, "--rounds", 1).out
    stock, *ours = (row.split(" | ") for row in said.splitlines()[2:])
    assert (stock[2], len(ours)) == ("1.0", 3)
    assert all(float(row[2]) > 0 for row in ours)


def test_the_large_file_for_timing_has_reviews_of_the_usual_length(script):
    pool = [f"Sentence number {n} has six words." for n in range(100)]
    header, *rows = import_module("benchmark_analyze").drawn_rows(pool, 300)
    assert (header, len({text for text, _, _ in rows})) == (["text", "date", "rating"], 300)
    assert sum(len(text.split()) for text, _, _ in rows) / 300 == pytest.approx(94, abs=4)


def test_the_packaged_tagger_is_rebuilt_with_its_card_and_pushed(
    host, script, tiny, tmp_path, monkeypatch
):
    build, pushed = import_module("build_general"), []
    real_finetuning = build.Finetuning

    def briefly(model, sources, settings, seed):
        return real_finetuning(model, sources, replace(settings, trainer={"max_steps": 2}), seed)

    text = next(import_module("clause_sets").texts_of("home"))
    (tmp_path / "home.txt").write_text(f"{fingerprint(text)} 2+ {len(text.split()) - 2}-\nx 1=\n")
    home = partial(build.clause_set, "home")
    monkeypatch.setattr("clause_sets.LABELS", tmp_path)
    assert [clause.sentiment for clause in home().reviews[0].clauses] == ["positive", "negative"]
    monkeypatch.setattr("distillation.raw_sentences", lambda name, _: [f"It is {name}."])
    changes = {"MINILM": tiny(), "ROBERTA": tiny("roberta"), "RANK": 4, "Finetuning": briefly}
    for name, value in changes.items():
        monkeypatch.setattr(build, name, value)
    monkeypatch.setattr(build, "clause_set", lambda _: home())
    monkeypatch.setattr("dilbert_hf.packaged.FOLDER", tmp_path / "packaged")
    monkeypatch.setattr(Destination, "checked", lambda self: self)
    monkeypatch.setattr(Destination, "upload", lambda self, x: pushed.append((self.repo_id, [*x])))
    flags = ["--runs", tmp_path / "runs", "--cards", tmp_path, "--namespace", "me"]
    monkeypatch.setattr(sys, "argv", ["build_general.py", "general", *map(str, flags)])
    build.main()
    ((repo_id, files),) = pushed
    assert (repo_id, "heads.safetensors" in files) == ("me/dilbert-general", True)
    card = (tmp_path / "general.md").read_text()
    assert "| home-clauses | 1 | model-labelled; " in card
    assert "on grocery:test" in card
    assert "; 3 raw sentences of reviews (home, laptops, restaurants), as a tagger" in card
    teacher, twin = (record(tmp_path / f"runs/{x}/model")["stages"][0] for x in ("teacher", "twin"))
    seen = {x["name"] for x in teacher["sources"] + twin["sources"]} | {*twin["teacher"]["sets"]}
    assert not seen & {*build.LEFT_OUT, "electronics", "written-online"}


def test_a_student_with_another_tokenizer_is_given_the_teachers_outputs_word_by_word(
    script, general, tiny, tmp_path, monkeypatch
):
    distillation, texts = import_module("distillation"), ["The bed was soft, and big.", "Bad tea"]
    monkeypatch.setattr(distillation, "raw_sentences", lambda *_: texts)
    model = shutil.copytree(general, tmp_path / "model")
    teacher = partial(distillation.Teacher, model, {"any": 2}, 1)
    lessons = teacher().lessons(load_tokenizer(tiny("roberta")))
    tagger, tokenizer = load_for_tagging(str(model), POLAR_TAGS, True), load_tokenizer(str(model))
    own_rows = labeled_rows([Review("", text) for text in texts], tokenizer)
    for given, own in zip(lessons.unlabeled, own_rows, strict=True):
        batch, numbers = collate([own], tokenizer), given["columns"]["earlier"]
        wanted = tagger.eval()(batch["input_ids"], batch["attention_mask"])[batch["labels"] == 0]
        told = lessons.losses[0].earlier[numbers[numbers != IGNORED]]
        assert told.float().allclose(wanted, atol=0.01)

    monkeypatch.setattr(distillation, "load_for_tagging", None)  # a resumed run reads nothing
    assert len(teacher().lessons(tokenizer).unlabeled) == 2


def test_complaints_are_counted_in_each_group(script, write, monkeypatch):
    def tag(texts):
        for text in texts:
            sentiment = "negative" if "dirty" in text else "positive"
            clause = {"start": 0, "end": len(text), "sentiment": sentiment}
            yield {"id": 0, "text": text, "aspects": [], "clauses": [clause]}

    monkeypatch.setattr(dilbert_hf.AspectExtractor, "from_pretrained", lambda name: tag)
    rows = ["text,labels", "The room was dirty.,['a.b.-1']", "The bed was soft.,['a.b.1']"]
    fabsa = write("fabsa.csv", "\n".join([*rows, "Both.,\"['a.b.1', 'a.c.-1']\""]))
    tweets = write("tweets.csv", "text,negativereason\n@firm Nothing,Late Flight\nHm,Can't Tell\n")
    flags = ["--fabsa", fabsa, "--tweets", tweets]
    _, _, *table = script("benchmark_complaints.py", *flags).out.splitlines()
    assert [row.split(" | ", 1)[1] for row in table] == ["1 | 100.0% |", *["1 | 0.0% |"] * 2]


def test_the_clause_encoder_is_rebuilt_and_draws_a_clause_to_its_point(
    script, tiny, write, tmp_path, monkeypatch
):
    build, sets = import_module("build_general"), import_module("point_sets")
    said = {
        "the room was dirty": "room|bad bed|dirty",
        "the staff were rude": "food|no view|rude",
    }
    aware = write("aware.csv", "\n".join(["sentence", *(f"Well {x}" for x in said)]))
    lines = [f"{fingerprint(f'Well {x}')}|5|{5 + len(x)}|{labels}" for x, labels in said.items()]
    write("aware.txt", "\n".join([*lines * 32, "x|0|1|lost||none"]))
    monkeypatch.setattr(sets, "LABELS", tmp_path)
    monkeypatch.setattr(build, "library_set", lambda: sets.PointSet([], {"name": "x", "texts": 0}))
    base = shutil.copytree(tiny(), tmp_path / "base")
    AutoModel.from_pretrained(tiny()).save_pretrained(base)  # with a pooler, as the real one
    monkeypatch.setattr(build, "MINILM", str(base))
    monkeypatch.setattr(build.clause_encoder, "STEPS", 80)
    monkeypatch.setattr("dilbert_hf.packaged.FOLDER", tmp_path / "packaged")
    flags = ["clause-encoder", "--aware", aware, "--runs", tmp_path / "runs", "--cards", tmp_path]
    monkeypatch.setattr(sys, "argv", ["build_general.py", *map(str, flags)])
    build.main()

    def lead_of_the_right_points(name):
        encode = Encoder.named(name)
        likeness = encode([*said]) @ encode(["bad bed", "no view"]).T
        return 2 * likeness.trace() - likeness.sum()

    trained = packaged.unpacked("clause-encoder")
    assert lead_of_the_right_points(trained) > max(lead_of_the_right_points(tiny()), 0) + 0.05
    card = (tmp_path / "clause-encoder.md").read_text()
    assert "| aware-points | 64 | model-labelled; " in card
    exec(re.search(r"```python\n(.*?)```", card, re.S)[1].replace(PLACEHOLDER, trained))


def test_the_committed_points_are_well_formed(script):
    sets = import_module("point_sets")
    rows = [x.split("|") for path in sets.LABELS.iterdir() for x in path.read_text().splitlines()]
    points = [sets.Point("", [topic], point, fault) for _, _, _, topic, point, fault in rows]
    assert {x.fault for x in points + sets.library_set().points} == {*fault_names(), sets.PRAISE}
