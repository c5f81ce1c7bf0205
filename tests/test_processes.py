"""Real processes: several at once under accelerate, and ones that are killed or cut off."""

import json
import os
import resource
import shutil
import signal
from functools import partial

import numpy as np
import pytest
from helpers import (
    HOTEL_TEXTS,
    HOTELS,
    PHONES,
    adapt_command,
    json_lines,
    launch_two,
    python,
    record,
    weights,
)

KILLED_IN_STAGE = """
import os, signal, sys
from dilbert_hf.cli import main
from dilbert_hf.similarity import vectors
from dilbert_hf.training.callbacks import Checkpoints

def save_or_die(self, args, state, control, mark=Checkpoints.on_save, **kwargs):
    if f".dilbert/{sys.argv[1]}-" in args.output_dir and state.global_step > state.max_steps / 2:
        os.truncate(f"{args.output_dir}/checkpoint-{state.global_step}/model.safetensors", 99)
        os.kill(os.getpid(), signal.SIGKILL)
    mark(self, args, state, control)

Checkpoints.on_save = save_or_die
if sys.argv[1] == "similarity":
    vectors._run_worker = lambda *_: os.kill(os.getpid(), signal.SIGKILL)
main(sys.argv[2:])
"""
KILLED_IN_THIRD_CHUNK = """
import os, signal, sys
from dilbert_hf.cli import main
from dilbert_hf.extraction.store import Store

def add_or_die(store, reviews, add=Store.add, chunks=iter(range(3))):
    if next(chunks) == 2:
        os.kill(os.getpid(), signal.SIGKILL)
    add(store, reviews)

Store.add = add_or_die
main(sys.argv[1:])
"""


def test_two_processes_give_the_losses_and_scores_of_one(dilbert, tiny, tmp_path):
    five = [line for line in PHONES.read_text().splitlines() if line.count('"term"') == 1][:5]
    (test := tmp_path / "five.jsonl").write_text("\n".join(five))
    settings = ["cmlm.max_steps=3", "cpp.max_steps=3", "finetune.max_steps=4"]
    settings += ["lexicon.target_ratio=0.7", "finetune.batch_size=20"]
    flags = ["--eval", test, *(f"--set={setting}" for setting in settings)]
    alone = dilbert(*adapt_command(tiny(dropout=0.0), tmp_path / "one", *flags))
    together = launch_two(*adapt_command(tiny(dropout=0.0), tmp_path / "two", *flags))

    one, two = (record(tmp_path / run / "model") for run in ("one", "two"))
    for single, shared in zip(one["stages"], two["stages"], strict=True):
        assert (single["outcome"]["processes"], shared["outcome"]["processes"]) == (1, 2)
        assert shared["outcome"]["losses"] == pytest.approx(single["outcome"]["losses"], rel=1e-4)
    assert two["evaluation"] == one["evaluation"]
    assert together.stdout == alone.out
    assert together.stderr.count("Scoring words") == 1

    # Gold made of the tagger's own spans, so that a lost or doubled sentence lowers F1 from 1.
    tagger = tmp_path / "two" / "model"
    rows = [r for r in json_lines(dilbert("extract", tagger, PHONES).out) if r["aspects"]][:5]
    test.write_text("\n".join(map(json.dumps, rows)))
    scores = json.loads(launch_two("evaluate", tagger, test, "--json", "--batch-size", 2).stdout)
    assert (len(rows), two["evaluation"]["scores"]["support"]) == (5, 5)
    assert (scores["f1"], scores["support"]) == (1, sum(len(row["aspects"]) for row in rows))


def test_processes_that_would_each_train_alone_are_stopped(dilbert, tiny, tmp_path, monkeypatch):
    monkeypatch.setenv("WORLD_SIZE", "2")
    assert "ACCELERATE_USE_CPU" in dilbert(*adapt_command(tiny(), tmp_path), status=1).err


def test_a_run_killed_in_each_stage_ends_as_an_unbroken_one(dilbert, tiny, paper_run, tmp_path):
    command = adapt_command(tiny(), tmp_path)
    logs = ""
    for stage in ("similarity", "cmlm", "cpp", "model"):
        logs += python("-c", KILLED_IN_STAGE, stage, *command, status=-signal.SIGKILL).stderr
        assert not (tmp_path / stage).exists()
    assert (logs + dilbert(*command).err).count("Resuming from") == 3
    for stage in ("cmlm", "cpp", "model"):
        np.testing.assert_equal(weights(tmp_path / stage), weights(paper_run / stage))
    assert not [path for path in (tmp_path / ".dilbert").iterdir() if path.is_dir()]


def test_killed_extraction_continues_with_no_row_lost_or_doubled(
    dilbert, paper_run, tmp_path, read_texts
):
    lines = [f"{n} {HOTEL_TEXTS[n % 40][:30]}\n" for n in range(3500)]
    (reviews := tmp_path / "reviews.txt").write_text("".join(lines))
    command, output = ["extract", paper_run / "model", reviews], tmp_path / "out.jsonl"
    python("-c", KILLED_IN_THIRD_CHUNK, *command, "--output", output, status=-signal.SIGKILL)
    assert not output.exists()
    kept = shutil.copytree(f"{output}.partial", tmp_path / "kept")

    assert "Continuing" in dilbert(*command, "--output", output).err
    assert len(read_texts) == 3500 - 2 * 1024
    assert output.read_text() == dilbert(*command).out

    reviews.write_text("".join([*lines[:1500], "An edited row\n"]))
    kept.rename(f"{output}.partial")
    dilbert(*command, "--output", output)
    assert output.read_text() == dilbert(*command).out
    assert not os.path.exists(f"{output}.partial")


def test_a_full_disk_gives_one_line_and_the_rerun_completes(dilbert, paper_run, tmp_path):
    (reviews := tmp_path / "reviews.txt").write_text("Nice pool\n" * 2500)
    command, output = ["extract", paper_run / "model", reviews], tmp_path / "out.jsonl"
    whole = dilbert(*command).out
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    room = partial(resource.setrlimit, resource.RLIMIT_FSIZE, (len(whole) // 2, limits[1]))
    done = python("-m", "dilbert_hf", *command, "--output", output, preexec_fn=room, status=1)
    assert done.stderr.splitlines()[-1] == f"dilbert: {output}: File too large"
    assert "Traceback" not in done.stderr
    assert "Continuing" in dilbert(*command, "--output", output).err
    assert output.read_text() == whole


def test_a_closed_pipe_gives_one_line():
    reading, writing = os.pipe()
    os.close(reading)
    done = python("-m", "dilbert_hf", "convert", HOTELS, stdout=writing, status=141)
    os.close(writing)
    assert done.stderr == "dilbert: the output pipe was closed before the end\n"


@pytest.mark.parametrize(
    ("command", "unwanted"), [("--help", "torch"), ("convert", "torch"), ("extract", "fasttext")]
)
def test_commands_import_only_what_they_need(paper_run, command, unwanted):
    args = {"--help": [], "convert": ["-"], "extract": [paper_run / "model", "-"]}[command]
    flags = ["-X", "importtime", "-m", "dilbert_hf", command, *args]
    done = python(*flags, input="Nice pool")
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "dilbert_hf.cli" in imported
    assert unwanted not in imported
    assert command == "--help" or json.loads(done.stdout)["text"] == "Nice pool"
