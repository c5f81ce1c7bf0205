"""Records what a release stores and accepts, for `test_released.py`.

Run it with that release's code. The folder `6afa7b9` came from:

    PYTHONPATH=CHECKOUT_OF_6afa7b9 python tests/stored/record_release.py tests/stored/6afa7b9

A release's folder is never made again, and never edited to make a test pass.
"""

import argparse
import inspect
import io
import json
import os
import re
import shutil
import sys
from contextlib import redirect_stdout
from dataclasses import asdict
from pathlib import Path

import torch
import transformers
from dilbert_hf.training.overrides import STAGES, with_assignments
from dilbert_hf.training.recipes import RECIPES
from weights import restore, strip

import dilbert_hf as dh
from dilbert_hf.cli import build_parser, main

PACKAGE = Path(dh.__file__).parent
ADAPT = "adapt --model base --source labelled.jsonl --target reviews.txt"
ADAPT += " --categories rooms,Service,food --set finetune.max_steps=2"
RUNS = {
    "default": f"{ADAPT} --output default --set similarity.vectors=base --product hotel",
    "paper": f"{ADAPT} --output paper --recipe paper --set cmlm.max_steps=2 --set cpp.max_steps=2",
}
ASSIGNMENTS = """
    cmlm=off cpp=off similarity.vectors=a.vec similarity.center=True cmlm.strategy=random
    cmlm.text=target cmlm.scoring=own cmlm.max-length=64 cpp.sentences=None cpp.beta=-0.5
    finetune.decoding=joint finetune.freeze_embeddings=true finetune.target_sentences=none
    finetune.learning-rate=3e-5 finetune.num_train_epochs=2 finetune.max_steps=20
    finetune.warmup_steps=10 finetune.warmup_steps=0.1 finetune.weight_decay=0 finetune.bf16=true
    finetune.lr_scheduler_type=cosine finetune.optim=adamw_torch finetune.save_strategy=no
    finetune.report_to=none finetune.gradient_checkpointing=yes finetune.logging_steps=5
    finetune.per_device_train_batch_size=4 finetune.lr_scheduler_kwargs={"num_cycles":2}
"""


def dilbert(command):
    assert main(command.split()) == 0


def redraw(folder):
    strip(Path(folder))
    restore(Path(folder))


def write_inputs():
    for name, sample, count in [
        ("reviews.txt", "hotels.txt", 8),
        ("labelled.jsonl", "phones.jsonl", 8),
    ]:
        lines = (PACKAGE / "sample" / sample).read_text().splitlines(keepends=True)
        Path(name).write_text("".join(lines[:count]))
    texts = [Path(name).read_text() for name in ("reviews.txt", "labelled.jsonl")]
    tokenizer = transformers.BertTokenizer().train_new_from_iterator(texts, 120)
    sizes = {"hidden_size": 8, "intermediate_size": 8, "max_position_embeddings": 64}
    config = transformers.BertConfig(
        vocab_size=len(tokenizer), num_hidden_layers=1, num_attention_heads=2, **sizes
    )
    transformers.BertForMaskedLM(config).save_pretrained("base")
    tokenizer.save_pretrained("base")
    redraw("base")


def write_runs():
    """A stage's key holds a hash of the stage before, so each is redrawn before the next."""
    for run, stages in [("default", ["model"]), ("paper", ["cmlm", "cpp", "model"])]:
        for stage in stages:
            dilbert(RUNS[run])
            redraw(f"{run}/{stage}")
        shutil.rmtree(f"{run}/.dilbert")
    table = dh.CategorySimilarity.load("paper/similarity")  # less fastText's learnt vectors
    dh.CategorySimilarity(table.words, table.categories, table.scores).save("paper/similarity")
    dilbert("export default/model --output export")
    Path("export/model_int8.onnx").unlink()  # its rounding differs between processors
    redraw("export")


def write_outputs():
    for name in ("default", "paper"):
        dilbert(f"extract {name}/model reviews.txt --output {name}.jsonl")
    dilbert("extract export reviews.txt --backend onnx --output export.jsonl")
    dilbert("extract default/model reviews.txt --output mentions.csv")
    dilbert("report default.jsonl --csv summary.csv")
    with redirect_stdout(io.TextIOWrapper(io.BytesIO())) as printed:
        dilbert("evaluate default/model paper.jsonl --json")

    texts = Path("reviews.txt").read_text().splitlines()[:2]
    table = dh.CategorySimilarity.load("default/similarity")
    tokenizer = transformers.AutoTokenizer.from_pretrained("base")
    rows = dh.tokenize_for_masking({"text": texts}, tokenizer=tokenizer, similarity=table)
    rows = [dict(zip(rows, row, strict=True)) for row in zip(*rows.values(), strict=True)]
    beta = dh.choose_beta(texts, table)
    proxy = dh.BertForCategoryProxyPrediction.from_pretrained("paper/cpp")
    return {
        "scores": json.loads(printed.buffer.getvalue()),
        "nearest": {
            run: dh.CategorySimilarity.load(f"{run}/similarity").nearest("rooms", 3) for run in RUNS
        },
        "masked": dh.DataCollatorForCategoryMasking(tokenizer, 0.2)(rows)["labels"].tolist(),
        "beta": beta,
        "proxy_labels": torch.tensor(
            dh.add_proxy_labels({"text": texts}, table, beta)["labels"]
        ).tolist(),
        "proxy_logits": proxy(**tokenizer("Soft bed", return_tensors="pt")).logits[0].tolist(),
    }


def commands():
    """For each subcommand, what it requires, and a use of every flag with every choice."""
    (subcommands,) = build_parser()._subparsers._group_actions
    described = {}
    for name, parser in subcommands.choices.items():
        required, uses, defaults = [], [], {}
        for action in parser._actions[1:]:
            values = {0: [""], "+": ["1 2"], "?": ["", "true" if action.const is True else "1"]}
            values = action.choices or values.get(action.nargs, ["1"])
            uses += [f"{flag} {x}".strip() for flag in action.option_strings for x in values]
            if action.required:
                required += [*action.option_strings[:1], "1"]
            elif action.default not in (None, [], argparse.SUPPRESS):
                defaults[action.dest] = str(action.default)
        described[name] = {"required": " ".join(required), "uses": uses, "defaults": defaults}
    return described


def signatures():
    """A parameter is its name, its kind and any default. An attribute has None."""
    found = {name: getattr(dh, name) for name in dh.__all__ if name != "DilbertError"}
    for name, owner in list(found.items()):
        for base in getattr(owner, "__mro__", ()):
            if base.__module__.startswith("dilbert_hf"):
                members = [x for x in vars(base) if x[0] != "_" or x == "__call__"]
                found |= {f"{name}.{member}": getattr(owner, member) for member in members}
    return {
        name: [
            [p.name, p.kind.name, *[repr(p.default)] * (p.default is not p.empty)]
            for p in inspect.signature(value).parameters.values()
        ]
        if inspect.isroutine(value) or name in dh.__all__
        else None
        for name, value in found.items()
    }


def assignments():
    """A use of each `--set` name, with the settings that it changes in the paper's recipe."""
    paper, given = asdict(RECIPES["paper"]), ASSIGNMENTS.split()
    for stage in STAGES:
        for name, value in paper[stage].items():
            if type(value) in (int, float, type(None)):
                given.append(f"{stage}.{name}={7 if type(value) is int else 0.375}")
    changes = {}
    for assignment in given:
        stage = re.split("[.=]", assignment)[0]
        new = asdict(with_assignments(RECIPES["paper"], [assignment]))[stage]
        changes[assignment] = new and {k: v for k, v in new.items() if v != paper[stage][k]}
    return changes


def write_json(name, entries):
    lines = (f"{json.dumps(key)}: {json.dumps(value)}" for key, value in entries.items())
    Path(name).write_text("{\n" + ",\n".join(lines) + "\n}\n")


if __name__ == "__main__":
    os.makedirs(sys.argv[1])
    os.chdir(sys.argv[1])
    write_inputs()
    write_runs()
    write_json("results.json", write_outputs())
    write_json("runs.json", RUNS)
    write_json("commands.json", commands())
    write_json("signatures.json", signatures())
    write_json("assignments.json", assignments())
    write_json("recipes.json", {name: asdict(recipe) for name, recipe in RECIPES.items()})
    readme = (PACKAGE.parent / "README.md").read_text()
    blocks = {x: re.findall(rf"```{x}\n(.*?)```", readme, re.DOTALL) for x in ("bash", "python")}
    write_json("readme_examples.json", blocks)
    strip(Path())
