import json
import shutil
from itertools import pairwise
from pathlib import Path

import numpy as np
import pytest
import torch
import transformers
from datasets import Dataset
from helpers import CATEGORIES, HOTELS, PHONES, adapt_command, json_lines, record, weights
from tiny_models import FAMILIES

from dilbert_hf.data import corpus
from dilbert_hf.recipes.catalog import RECIPES
from dilbert_hf.training.batching import LengthGroupedRows, Pool
from dilbert_hf.training.dropout import use_quick_dropout
from dilbert_hf.training.run_folder import RunFolder

STAGE_FOLDERS = ("similarity", "cmlm", "cpp", "model")


@pytest.fixture
def run(paper_run, tmp_path):
    return shutil.copytree(paper_run, tmp_path / "run")


def reused(outcome):
    return [
        name
        for name in STAGE_FOLDERS
        if any(
            line.startswith("Reusing") and line.endswith(f"{name}.")
            for line in outcome.err.splitlines()
        )
    ]


@pytest.mark.parametrize("family", FAMILIES)
def test_every_family_runs_every_stage_and_loads_in_the_stock_pipeline(
    dilbert, tiny, family, tmp_path
):
    dilbert(*adapt_command(tiny(family), tmp_path))
    stages = record(tmp_path / "model")["stages"]
    assert [stage["stage"] for stage in stages] == ["cmlm", "cpp", "finetune"]
    assert all(np.isfinite(stage["outcome"]["losses"]).all() for stage in stages)
    tag = transformers.pipeline("token-classification", str(tmp_path / "model"), ignore_labels=[])
    assert {found["entity"] for found in tag("Nice pool")} <= {"O", "B-ASP", "I-ASP"}
    assert len(json_lines(dilbert("extract", tmp_path / "model", HOTELS).out)) == 40


def test_bf16_trains_alike_is_recorded_and_leaves_full_weights(
    dilbert, tiny, tmp_path, monkeypatch
):
    """A random model's loss is much the same whatever it learns, so the updates are compared."""
    base, trained = Path(tiny(dropout=0.0)), ("cmlm", "cpp", "model")
    quick = [f"--set={stage}.max_steps=4" for stage in ("cmlm", "cpp", "finetune")]
    quick.append(f"--set=similarity.vectors={base}")
    for precision in ("no", "bf16"):
        monkeypatch.setenv("ACCELERATE_MIXED_PRECISION", precision)
        dilbert(*adapt_command(base, tmp_path / precision, *quick))

    def updates(run):
        folders = [base, *(tmp_path / run / stage for stage in trained)]
        for before, after in pairwise(map(weights, folders)):
            assert {values.dtype.name for values in after.values()} == {"float32"}
            layers = sorted(name for name in before if ".encoder." in name and "weight" in name)
            yield np.concatenate([(after[name] - before[name]).ravel() for name in layers])

    for full, mixed in zip(updates("no"), updates("bf16"), strict=True):
        assert 1e-3 < np.linalg.norm(mixed - full) / np.linalg.norm(full) < 0.25
    stages = (record(tmp_path / run / "model")["stages"] for run in ("no", "bf16"))
    for full, mixed in zip(*([s["outcome"] for s in run] for run in stages), strict=True):
        assert (full["mixed_precision"], mixed["mixed_precision"]) == ("no", "bf16")
        assert mixed["losses"] == pytest.approx(full["losses"], rel=0.01)


@pytest.mark.parametrize(
    ("recipe", "folders"),
    [
        ("lexicon", {"similarity", "model"}),
        ("vanilla", {"model"}),
        ("bert-s", {"cmlm", "model"}),
        ("bert-st", {"cmlm", "model"}),
        ("cmlm", {"similarity", "cmlm", "model"}),
        ("cpp", {"similarity", "cpp", "model"}),
    ],
)
def test_recipes_run_their_stages(dilbert, tiny, tmp_path, recipe, folders):
    quick = ["--set", f"similarity.vectors={tiny()}", "--set", "finetune.max_steps=6"]
    outcome = dilbert(*adapt_command(tiny(), tmp_path, *quick, recipe=recipe))
    assert {path.name for path in tmp_path.iterdir()} == {".dilbert", *folders}
    assert outcome.out == ""


def test_the_paper_recipe_has_the_papers_settings(paper_run):
    assert RECIPES["paper"].model == "google-bert/bert-base-uncased"
    cmlm, cpp, finetune = record(paper_run / "model")["stages"]
    assert (cmlm["settings"]["alpha"], cpp["categories"]) == (0.1, CATEGORIES)
    facts = [
        [stage["outcome"][name] for name in ("epochs", "batch_size", "learning_rate")]
        for stage in (cpp, finetune)
    ]
    assert facts == [[1, 8, 5e-5], [3, 32, 5e-5]]


def test_the_tagger_learns_and_evaluate_scores_what_extract_returns(dilbert, tiny, tmp_path):
    flags = ["--learning_rate", "1e-2", "--num_train_epochs", "25"]
    dilbert("finetune", "--model", tiny(), "--source", PHONES, "--output", tmp_path, *flags)
    scores = json.loads(dilbert("evaluate", tmp_path / "model", PHONES, "--json").out)
    found, gold = (
        {(row["id"], a["start"], a["end"]) for row in json_lines(text) for a in row["aspects"]}
        for text in (dilbert("extract", tmp_path / "model", PHONES).out, PHONES.read_text())
    )
    assert scores["f1"] > 0.6
    assert scores["support"] == len(gold)
    assert scores["f1"] == pytest.approx(2 * len(found & gold) / (len(found) + len(gold)))


@pytest.mark.parametrize("stage", ["cmlm", "cpp", "finetune"])
def test_accumulation_changes_neither_loss_nor_weights(dilbert, tiny, paper_run, tmp_path, stage):
    data = ["--source", PHONES] if stage == "finetune" else ["--text", HOTELS]
    (config := tmp_path / "split.yaml").write_text(
        "per_device_train_batch_size: 2\ngradient_accumulation_steps: 4\nlearning_rate: 5e-5"
    )
    folders = []
    for name, flags in [("whole", ["--batch-size", 8]), ("split", ["--config", config])]:
        common = ["--model", tiny(dropout=0.0), "--similarity", paper_run / "similarity"]
        dilbert(stage, *data, *common, "--output", tmp_path / name, "--max_steps", 3, *flags)
        folders.append(tmp_path / name / ("model" if stage == "finetune" else stage))
    whole, split = (record(folder)["stages"][-1]["outcome"] for folder in folders)
    assert len(whole["losses"]) == 3
    assert split["losses"] == pytest.approx(whole["losses"], rel=1e-4)
    for name, values in weights(folders[0]).items():
        np.testing.assert_allclose(weights(folders[1])[name], values, atol=2e-5)


@pytest.mark.parametrize("epochs", [1, 2])
def test_resuming_gives_the_weights_of_an_unbroken_run(
    dilbert, tiny, tmp_path, monkeypatch, epochs
):
    (text := tmp_path / "16.txt").write_text("".join(f"Room {n} had a bed\n" for n in range(16)))
    command = ["cmlm", "--model", tiny(), "--text", text, "--strategy", "random"]
    command += ["--per_device_train_batch_size", 2, "--gradient_accumulation_steps", 2]
    command += ["--num_train_epochs", epochs, "--output"]
    dilbert(*command, tmp_path / "unbroken")

    def interrupt(self, args, state, control, **kwargs):
        if state.global_step == 2 * epochs:  # within an epoch, or just as one has ended
            raise KeyboardInterrupt

    with monkeypatch.context() as patch:
        patch.setattr(LengthGroupedRows, "on_step_begin", interrupt)
        assert "interrupted" in dilbert(*command, tmp_path / "broken", status=130).err
    assert f"checkpoint-{2 * epochs}" in dilbert(*command, tmp_path / "broken").err
    np.testing.assert_equal(*(weights(tmp_path / run / "cmlm") for run in ("broken", "unbroken")))


def test_batches_hold_every_row_once_and_the_pool_takes_turns():
    lengths = np.random.default_rng(0).integers(1, 100, 500).tolist()
    rows = LengthGroupedRows(
        Dataset.from_dict({"length": lengths}), 8, 0, [Pool(400, 400), Pool(100, 50)]
    )
    first, second = rows._plan(0), rows._plan(1)
    assert sorted([*first, *second]) == sorted([*range(400), *range(500)])
    padded = np.array(lengths)[first[:448]].reshape(-1, 8).max(axis=1).sum() * 8
    assert padded < 1.15 * np.array(lengths)[first].sum()


@pytest.mark.parametrize(
    ("change", "kept"),
    [
        ([], ["similarity", "cmlm", "cpp", "model"]),
        (["--categories", "rooms,pool"], []),
        (["--seed", "1"], ["similarity"]),
        (["--set", "cpp.beta=0.5"], ["similarity", "cmlm"]),
        (["--set", "finetune.learning_rate=1e-4"], ["similarity", "cmlm", "cpp"]),
    ],
)
def test_a_rerun_reuses_just_the_stages_that_still_match(dilbert, tiny, run, change, kept):
    assert reused(dilbert(*adapt_command(tiny(), run, *change))) == kept


def test_a_corpus_of_one_line_is_one_example(dilbert, tiny, tmp_path):
    (text := tmp_path / "one.txt").write_text("Nice pool")
    command = ["cmlm", "--model", tiny(), "--strategy", "random", "--text", text, "--output"]
    dilbert(*command, tmp_path / "run")
    outcome = record(tmp_path / "run" / "cmlm")["stages"][0]["outcome"]
    assert (outcome["rows"], outcome["steps"]) == (1, 1)
    for nothing, cause in [("\n", "holds no reviews"), ("\u200b", "too little")]:
        text.write_text(nothing)
        assert cause in dilbert(*command, tmp_path / "run", status=1).err


def test_eval_sentences_are_removed_and_their_labels_reach_nothing(dilbert, tiny, tmp_path):
    for name, tags in [("a", "O T-POS O O O O O"), ("b", "O O O O T-POS O O")]:
        (test := tmp_path / f"{name}.txt").write_text(f"the shower had no pressure at all***{tags}")
        quick = ["--set", f"similarity.vectors={tiny()}", "--set", "finetune.max_steps=6"]
        outcome = dilbert(
            *adapt_command(tiny(), tmp_path / name, "--eval", test, *quick, recipe="default")
        )
        assert f"{HOTELS}: removed 1 test sentences" in outcome.err
        assert "all aspects" in outcome.out
    np.testing.assert_equal(weights(tmp_path / "a" / "model"), weights(tmp_path / "b" / "model"))


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        (["--set", "cmlm.alhpa=0.1"], "did you mean alpha?"),
        (["--set", "cmlm.alpha=10"], "alpha is from"),
        (["--set", "finetune.learning_rate=fast"], "valid number"),
        (["--set", "finetune.num_train_epochs=0"], "above 0"),
        (["--set", "finetune.hub_token=x"], "cannot be set here"),
        (["--categories", "missing.txt"], "missing.txt: no such file"),
        (["--eval", "missing.jsonl"], "missing.jsonl: no such file"),
        (["--source", HOTELS], "has no labels"),
        (["--model", "no/such-model"], "no/such-model: cannot load"),
        (["--set", "finetune.learning_rate=-1"], "above 0"),
        (["--set", "finetune.report_to=nowhere"], "nowhere"),
        (["--eval", HOTELS], "see --eval-format"),
        (["--source-text-column", "opinion"], "no column 'opinion'"),
        (["--product", "hotel"], "no effect"),
        (["--push-to-hub", "me/model"], "no Hub token"),
    ],
)
def test_bad_input_stops_before_any_stage(dilbert, tiny, tmp_path, monkeypatch, flags, cause):
    monkeypatch.setattr("dilbert_hf.hub.upload.get_token", lambda: None)
    assert cause in dilbert(*adapt_command(tiny(), tmp_path, *flags), status=1).err
    assert not any((tmp_path / name).exists() for name in STAGE_FOLDERS)


def test_models_that_cannot_work_are_refused_by_name(dilbert, tiny, tmp_path):
    def refusal(model):
        return dilbert(*adapt_command(model, tmp_path / "run", recipe="vanilla"), status=1).err

    transformers.GPT2Config().save_pretrained(tmp_path / "gpt")
    assert "cannot train this 'gpt2' model" in refusal(tmp_path / "gpt")
    mixed = shutil.copytree(tiny(), tmp_path / "mixed")
    shutil.copy(f"{tiny('distilbert')}/model.safetensors", mixed)
    assert "would be random" in refusal(mixed)
    (mixed / "tokenizer.json").unlink()
    assert "tokenizer" in refusal(mixed)


def test_a_folder_that_is_not_ours_or_is_in_use_is_left_alone(dilbert, tiny, run, tmp_path):
    assert "did not write" in dilbert(*adapt_command(tiny(), tmp_path), status=1).err
    assert [path.name for path in tmp_path.iterdir()] == ["run"]
    with RunFolder.claim(run):
        assert "another run" in dilbert(*adapt_command(tiny(), run), status=1).err


def test_inspect_shows_words_maskings_rates_and_dead_categories(dilbert, tiny, tmp_path):
    (vectors := tmp_path / "a.vec").write_text("food 1 0\nbreakfast 1 0.4\npool -1 0\n")
    flags = ["--model", tiny(), "--set", f"similarity.vectors={vectors}", "--target", HOTELS]
    flags += ["--recipe", "paper", "--source", PHONES]
    out = dilbert("inspect", "--categories", "food,spaceship", *flags).out
    assert "%  food, breakfast" in out
    assert "[MASK]" in out
    assert "'spaceship' is dead" in out
    assert "'food' is dead" not in out


def test_a_stray_file_changes_nothing_but_a_missing_one_is_made_again(dilbert, tiny, run):
    (run / "cmlm" / "notes.txt").write_text("mine")
    (run / "model" / "model.safetensors").unlink()
    assert "not a whole checkpoint" in dilbert("push", run, "a/b", "--dry-run", status=1).err
    assert reused(dilbert(*adapt_command(tiny(), run))) == ["similarity", "cmlm", "cpp"]
    assert len({path.stat().st_mode for path in (run / "model").iterdir()}) == 1


def test_a_stage_explains_a_mistyped_model(dilbert, tmp_path):
    command = ["finetune", "--model", "./run/cpp", "--source", PHONES, "--output", tmp_path]
    assert "./run/cpp: cannot load the model" in dilbert(*command, status=1).err


def test_tokenising_in_several_processes_changes_nothing(
    dilbert, tiny, paper_run, tmp_path, monkeypatch
):
    monkeypatch.setattr("dilbert_hf.training.stages.cmlm._WORDS_PER_WORKER", 10)
    monkeypatch.setattr("torch.get_num_threads", lambda: 2)
    assert "num_proc=2" in dilbert(*adapt_command(tiny(), tmp_path, "--set=cpp=off")).err
    np.testing.assert_equal(weights(tmp_path / "cmlm"), weights(paper_run / "cmlm"))


def test_quick_dropout_drops_its_share_and_follows_torchs_seed():
    use_quick_dropout(layer := torch.nn.Sequential(torch.nn.Dropout(0.25)))
    assert type(layer[0]) is not torch.nn.Dropout
    values = torch.ones(301, 333, requires_grad=True)
    torch.manual_seed(0)
    first, second = layer(values), layer(values)
    assert first.unique().tolist() == pytest.approx([0, 4 / 3])
    assert first.mean().item() == pytest.approx(1, abs=0.01)
    assert torch.equal(torch.autograd.grad(first.sum(), values)[0], first)
    torch.manual_seed(0)
    assert (torch.equal(layer(values), first), torch.equal(first, second)) == (True, False)
    assert layer.eval()(values) is values


def test_a_sample_of_a_huge_corpus_splits_little_and_spans_it_all(tmp_path, monkeypatch):
    whole = corpus.store_corpus((f"Room {n} was cold." for n in range(20_000)), tmp_path)
    split = []
    monkeypatch.setattr(corpus, "_WORDS_SPLIT", whole.words // 10)
    monkeypatch.setattr(corpus, "sentences", lambda text: split.append(text) or [text])
    numbers = [int(text.split()[1]) for text in corpus.sample_sentences(whole, 100, 0, tmp_path)]
    assert len(set(numbers)) == 100
    assert {number // 5000 for number in numbers} == {0, 1, 2, 3}
    assert len(set(split)) < len(whole) / 5
