"""How each parameter of a command's function is given on the command line, by its name."""

import argparse
from pathlib import Path
from typing import Any

from dilbert_hf.extraction import BACKENDS
from dilbert_hf.recipes.catalog import RECIPES
from dilbert_hf.report import DATE_ORDERS

Flag = dict[str, Any]  # as argparse takes it, and `names` if the flag is not the parameter's name


def _count(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError(f"{text!r} is not a whole number above 0")
    return int(text)


def _seed(text: str) -> int:
    if not text.isdecimal() or int(text) >= 2**32:
        raise argparse.ArgumentTypeError(f"{text!r} is not a whole number from 0 to 2**32 - 1")
    return int(text)


def _one(metavar: str, meaning: str, **more: Any) -> Flag:
    return {"metavar": metavar, "help": meaning, **more}


def _many(metavar: str, meaning: str) -> Flag:
    return _one(metavar, meaning, nargs="+", action="extend")


def _number(meaning: str, **more: Any) -> Flag:
    return _one("N", meaning, type=_count, **more)


def _switch(meaning: str) -> Flag:
    return {"action": "store_true", "help": meaning}


REVIEWS = _many("TEXT", "raw reviews: files, folders, - for standard input, or named data sets")
TAGGER = {"model": _one("MODEL", "a tagger's folder or Hub id, or `general`")}

FLAGS: dict[str, Flag] = {
    # What is read
    "reviews": REVIEWS,
    "text": REVIEWS,
    "target": REVIEWS | {"help": f"the new domain's {REVIEWS['help']}"},
    "source_text": REVIEWS | {"help": "raw reviews of the source domain, for CMLM and CPP"},
    "file": _one("FILE", "a file, a folder, or - for standard input"),
    "records": _one("ASPECTS", "the JSON Lines that `dilbert extract` wrote"),
    "labeled": _one("LABELED", "reviews with their true aspects"),
    "labels": _many("FILE", "marked audits, Label Studio's exports, or other labelled reviews"),
    "source": _one(
        "LABELED",
        "labelled reviews of other domains: files, named data sets such as laptops, or `general`, "
        "a mixture of many domains (default: general)",
        nargs="+",
    ),
    "without": _many("SET", "named data sets whose domains are to stay out of that mixture"),
    "eval": _one("LABELED", "score on this at the end; it is kept out of the unlabelled text"),
    "categories": _one("CATEGORIES", "a file, or a comma-separated list (default: proposed)"),
    "source_categories": _one("CATEGORIES", "of the source domain, for CMLM"),
    "language": _one("CODE", "of the reviews, such as es or en,fr (default: detected)"),
    "product": _many("NAME", "more names of the product itself"),
    "not_product": _many("NAME", "words that are wrongly taken for them"),
    "rejects": _one("FILE", "list bad rows here, and do not stop at them", type=Path),
    "output": {"type": Path},
    # Training
    "recipe": {"choices": RECIPES, "help": "how to train"},
    "model": _one("ID", "the encoder's Hub id or folder (default: the recipe's)"),
    "tagger": _one("MODEL", 'use this one in place of the packaged one; "" goes back'),
    "settings": _one(
        "PART.NAME=VALUE",
        "change a setting or a stock training argument, such as finetune.max_steps=20",
        names=["--set"],
        action="append",
    ),
    "config": _one("YAML", "settings as 'name: value'; flags win"),
    "similarity": _one("TABLE", "DIR/similarity of an earlier run", type=Path),
    "seed": _one("N", "decides all that is random", type=_seed),
    "held_out": _one(
        "SHARE", "of the labels, to score on and not learn (default: 0.2)", type=float
    ),
    "distil": {"action": argparse.BooleanOptionalAction},
    # Extracting and scoring
    "backend": {"choices": BACKENDS, "help": "the ONNX ones run what `dilbert export` wrote"},
    "mentions": {
        "choices": ("judged", "every"),
        "help": "the terms that carry an opinion (the default), or all; for a general tagger",
    },
    "device": {"help": "such as cpu or cuda:1 (default: the best there is)"},
    "batch_size": _number("at most N sentences at once"),
    "errors": _number("list the N commonest misses and false alarms", nargs="?", const=15),
    "count": _number("how many"),
    "examples": _number("maskings to show"),
    # The report and the audit
    "date": _one("COLUMN", 'for a timeline, and what rose and fell; analyze takes "" for none'),
    "rating": _one("COLUMN", 'for the stars that complaints cost; analyze takes "" for none'),
    "by": _one("COLUMN", "groups to compare; dates go by month"),
    "date_order": {"choices": DATE_ORDERS, "help": "how to read 03/04/24, if nothing settles it"},
    "title": {"help": "the page's heading"},
    "no_text": _switch("make a page without the reviews' words and ids, to share more widely"),
    "audit": _one("FILE", "the result of `dilbert audit --marked`"),
    "csv": _one("FILE", "the counts, as a table"),
    "findings": _one("FILE", "the findings, as JSON"),
    "marked": _one("SHEET", "the sheet, once you have marked it"),
    "sentences": _number("to draw (default: 100)"),
    "encoding": _one("NAME", "such as utf-8 or cp1251"),
    "sheet": _one("NAME", "of a workbook"),
    # The model card and the Hub
    "folder": _one("DIR", "of a run, a stage, an export or an analysis", type=Path),
    "repo_id": _one("REPO_ID", "such as my-name/my-model"),
    "push_to_hub": _one("REPO_ID", "upload the result"),
    "public": _switch("make a new repository public; without this, it is private"),
    "private": _switch("refuse a repository that is already public"),
    "revision": _one("BRANCH", "push to this branch, made if new"),
    "dry_run": _switch("say what would go where, and send nothing"),
    "source_name": _one("NAME", "the source domain, for the card"),
    "target_name": _one("NAME", "the target domain, for the card"),
}
