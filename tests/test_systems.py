"""Full disks, other consoles, Windows' rules for files, and devices."""

import configparser
import os
import shutil
from contextlib import contextmanager
from pathlib import Path
from types import SimpleNamespace

import psutil
import pytest
import torch
import transformers
from helpers import HOTELS, ROOT, adapt_command, python, weights
from packaging.requirements import Requirement

from dilbert_hf import DilbertError
from dilbert_hf.data.named import resolve
from dilbert_hf.encoders import devices
from dilbert_hf.recipes.overrides import choose_recipe
from dilbert_hf.training import trainer
from dilbert_hf.writing import check_distinct, drafting


@contextmanager
def no_room_beyond(size):
    """The system refuses to let a file grow, as it does on a full disk."""
    resource = pytest.importorskip("resource")
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, limits[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)


@pytest.mark.parametrize(
    ("owner", "saver", "successes", "flags"),
    [
        (torch, "save", 5, []),  # in the second checkpoint
        (transformers.PreTrainedModel, "save_pretrained", 0, ["--set=cmlm.save_strategy=no"]),
        (transformers.PreTrainedTokenizerBase, "save_pretrained", 0, []),
        (
            transformers.PreTrainedTokenizerBase,
            "save_pretrained",
            0,
            ["--set=cmlm.save_strategy=no"],
        ),
    ],
    ids=["optimiser", "weights", "checkpoint's tokenizer", "tokenizer"],
)
def test_a_disk_that_fills_gives_one_line_and_the_run_resumes(
    dilbert, tiny, paper_run, tmp_path, monkeypatch, owner, saver, successes, flags
):
    save, room = getattr(owner, saver), iter([10**9] * successes)

    def save_on_a_filling_disk(*args, **options):
        with no_room_beyond(next(room, 5000)):
            return save(*args, **options)

    command = adapt_command(tiny(), tmp_path / "run", *flags)
    with monkeypatch.context() as patch:
        patch.setattr(owner, saver, save_on_a_filling_disk)
        last_line = dilbert(*command, status=1).err.splitlines()[-1]
    assert last_line.startswith(f"dilbert: {tmp_path / 'run'}")
    assert "make room" in last_line
    assert not (tmp_path / "run" / "cmlm").exists()

    log = dilbert(*command).err
    assert ("Reusing" in log, "Resuming" in log) == (True, successes > 0)
    resumed, unbroken = weights(tmp_path / "run" / "model"), weights(paper_run / "model")
    assert all((resumed[name] == unbroken[name]).all() for name in unbroken)


def test_a_failed_save_leaves_the_earlier_table(table, tmp_path):
    table.save(tmp_path)
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    with no_room_beyond(100), pytest.raises(OSError, match="too large"):
        table.save(tmp_path)
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before


def test_a_model_too_large_for_onnx_is_refused_in_one_line(dilbert, tiny, tmp_path, monkeypatch):
    with torch.device("meta"):
        large = transformers.BertForTokenClassification(transformers.BertConfig(vocab_size=700_000))
    monkeypatch.setattr("dilbert_hf.extraction.export.load_tagger", lambda *_, **__: large)
    done = dilbert("export", tiny(), "--output", tmp_path / "onnx", status=1)
    assert "has 2.5 GB of weights" in done.err
    assert (len(done.err.splitlines()), list(tmp_path.iterdir())) == (1, [])


def test_a_console_that_lacks_a_character_gets_its_escape(tiny):
    command = ["inspect", "--target", HOTELS, "--categories", "food 😡,rooms", "--model", tiny()]
    command += [f"--set=similarity.vectors={tiny()}", "--recipe", "cpp"]
    done = python("-m", "dilbert_hf", *command, env={"PYTHONIOENCODING": "cp1252"})
    assert "food \\U0001f621" in done.stdout


def test_a_log_holds_our_lines_and_no_bar_or_load_report(tiny, tmp_path):
    quiet = [name for name in os.environ if "VERBOSITY" in name or "PROGRESS_BARS" in name]
    clean = f"import os, runpy; [os.environ.pop(n) for n in {quiet}]; "  # earlier tests set these
    command = adapt_command(tiny(), tmp_path / "run", f"--set=similarity.vectors={tiny()}")
    log = python("-c", clean + "runpy.run_module('dilbert_hf', run_name='__main__')", *command)
    assert "Training finetune" in log.stderr
    for noise in ("%|", "/s]", "REPORT", "{'", "Warning"):
        assert noise not in log.stderr + log.stdout


@pytest.fixture
def windows(monkeypatch):
    """Windows renames or deletes nothing that is open or mapped, and replaces no folder."""
    if not psutil.LINUX:
        pytest.skip("lists mapped files as Linux does")
    checked = []

    def obeying_the_rules(operation):
        def run(path, *args, **options):
            process = psutil.Process()
            held = [file.path for file in (*process.open_files(), *process.memory_maps())]
            assert not [name for name in held if Path(name).is_relative_to(Path(path).absolute())]
            assert not (args and Path(args[0]).is_dir())
            checked.append(path)
            return operation(path, *args, **options)

        return run

    for module, name in [(os, "replace"), (os, "rename"), (shutil, "rmtree")]:
        monkeypatch.setattr(module, name, obeying_the_rules(getattr(module, name)))
    return checked


@pytest.mark.parametrize("name", ["found.jsonl", "found.csv", "found.parquet"])
def test_extraction_closes_its_files_first(dilbert, default_run, tmp_path, windows, name):
    files = ["--output", tmp_path / name, "--rejects", tmp_path / "rejects"]
    dilbert("extract", default_run / "model", HOTELS, *files)
    assert windows
    assert {path.name for path in tmp_path.iterdir()} == {name, "rejects"}


def test_scratch_folders_are_unmapped_first(dilbert, default_flags, windows):
    dilbert("categories", HOTELS, *default_flags)
    assert windows
    dilbert("inspect", "--target", HOTELS, "--categories", "food", *default_flags, "--set=cpp=on")


def test_a_folder_takes_the_place_of_an_empty_one(tmp_path, windows):
    (tmp_path / "export").mkdir()
    with drafting(tmp_path / "export") as draft:
        (draft / "part").mkdir(parents=True)
    assert (tmp_path / "export" / "part").is_dir()


def test_fasttext_is_installed_on_linux_and_an_extra_on_windows():
    setup = configparser.ConfigParser()
    setup.read(ROOT / "setup.cfg")
    required = map(Requirement, setup["options"]["install_requires"].strip().splitlines())
    (marker,) = (each.marker for each in required if each.name == "fasttext")
    assert marker.evaluate({"platform_system": "Linux"})
    assert not marker.evaluate({"platform_system": "Windows"})
    assert Requirement(setup["options.extras_require"]["fasttext"].strip()).marker is None


@pytest.mark.parametrize(
    ("device", "asked", "on_cpu"),
    [("mps", {}, True), ("mps", {"finetune.use_cpu": False}, False), ("cuda", {}, False)],
)
def test_training_avoids_apples_gpu_unless_asked(tmp_path, monkeypatch, device, asked, on_cpu):
    state = SimpleNamespace(device=torch.device(device), num_processes=1, is_main_process=True)
    monkeypatch.setattr(trainer, "process_state", lambda *_: state)
    settings = choose_recipe("paper", settings=asked).finetune
    arguments = trainer.training_arguments(settings, 0, tmp_path)
    assert (arguments.use_cpu, arguments.dataloader_pin_memory) == (on_cpu, device == "cuda")


@pytest.mark.skipif(torch.cuda.is_available(), reason="needs a GPU that does not work")
@pytest.mark.parametrize("is_asked_for", [True, False])
def test_the_cpu_is_used_if_asked_for_or_if_the_gpu_fails(
    dilbert, default_run, default_flags, monkeypatch, is_asked_for
):
    expected = dilbert("extract", default_run / "model", HOTELS).out
    listed = SimpleNamespace(current_accelerator=lambda **_: torch.device("cuda"), device_count=int)
    monkeypatch.setattr(devices, "torch", SimpleNamespace(**vars(torch) | {"accelerator": listed}))
    monkeypatch.setenv("ACCELERATE_USE_CPU", str(is_asked_for))
    devices._computes.cache_clear()
    done = dilbert("extract", default_run / "model", HOTELS)
    assert done.out == expected
    assert ("Using the CPU, since torch cannot use its cuda device" in done.err) != is_asked_for
    assert "categories:" in dilbert("categories", HOTELS, *default_flags).out


def test_drafts_and_downloads_have_ordinary_permissions(host, tmp_path):
    (ordinary := tmp_path / "ordinary").mkdir()
    (ordinary / "file").touch()
    with drafting(tmp_path / "out") as draft:
        draft.touch()
        assert draft.parent.stat().st_mode == ordinary.stat().st_mode
    (download,) = resolve("laptops", "train")
    assert Path(download).stat().st_mode == (ordinary / "file").stat().st_mode


def test_another_name_of_the_input_is_refused_as_the_output(write, tmp_path):
    """A hard link stands in for a disk that ignores case."""
    (tmp_path / "Reviews2.csv").hardlink_to(reviews := write("reviews.csv", "text\nNice"))
    with pytest.raises(DilbertError, match="would change"):
        check_distinct([str(reviews)], [tmp_path / "Reviews2.csv"])


def test_a_kill_before_the_lock_leaves_nothing_in_the_way(dilbert, default_run, tmp_path):
    (tmp_path / "out.jsonl.partial").mkdir()
    dilbert("extract", default_run / "model", HOTELS, "--output", tmp_path / "out.jsonl")
    assert [path.name for path in tmp_path.iterdir()] == ["out.jsonl"]
