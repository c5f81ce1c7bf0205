"""Records what a release stores and what its docs show, for `test_released.py`.

Run it with that release's code, and with the public data sets in `DILBERT_DATA`:

    PYTHONPATH=CHECKOUT_OF_ea38cfa python tests/stored/record_release.py tests/stored/ea38cfa

A release's folder is never made again, and never edited to make a test pass.
"""

import csv
import json
import os
import re
import shutil
import sys
from pathlib import Path

import pandas as pd
import transformers
from weights import restore, strip

import dilbert_hf as dh
from dilbert_hf.cli import main

PACKAGE = Path(dh.__file__).parent
QUICK = "--set similarity.vectors=base --set general.max_steps=2 --set finetune.max_steps=2"
ANALYZE = f"analyze reviews.csv --output analysis --model general {QUICK}"
CATEGORIES = """\
categories:
  rooms: {examples: [bed, shower]}
  service: {description: how the staff treat guests, terms: [Quillfeather]}
  food:
merge: {wifi: [wi-fi]}
"""


def dilbert(command):
    assert main(command.split()) == 0


def redraw(folder):
    strip(Path(folder))
    restore(Path(folder))


def write_inputs():
    texts = (PACKAGE / "sample" / "hotels.txt").read_text().splitlines()[:10]
    texts += [f"The room was {x}, and we told Quillfeather so." for x in ("cold", "tiny")]
    rows = [(n, text, f"2024-{1 + n:02}-15", 1 + n % 5) for n, text in enumerate(texts)]
    with open("reviews.csv", "w", newline="") as file:
        csv.writer(file).writerows([("id", "text", "date", "stars"), *rows])
    Path("categories.yaml").write_text(CATEGORIES)
    tokenizer = transformers.BertTokenizer().train_new_from_iterator(texts[:10], 120)
    sizes = {"hidden_size": 8, "intermediate_size": 8, "max_position_embeddings": 64}
    config = transformers.BertConfig(
        vocab_size=len(tokenizer), num_hidden_layers=1, num_attention_heads=2, **sizes
    )
    transformers.BertForMaskedLM(config).save_pretrained("base")
    tokenizer.save_pretrained("base")
    redraw("base")


def write_taggers():
    """What holds a hash of a tagger is written after that tagger is redrawn."""
    dilbert(f"general --model base {QUICK}")
    shutil.copytree(next(Path("cache").glob("dilbert_hf/general/*/model")), "general")
    shutil.rmtree("cache")
    redraw("general")
    names = "--categories categories.yaml --product Quillfeather --not-product Marchbanks"
    dilbert(f"adapt --target reviews.csv --output adapted --model general {names} {QUICK}")
    redraw("adapted/model")
    dilbert("export adapted/model --output export")
    Path("export/model_int8.onnx").unlink()  # its rounding differs between processors
    redraw("export")
    dilbert(ANALYZE)
    redraw("analysis/tagger/model")


def write_outputs():
    dilbert(ANALYZE)
    dilbert("analyze reviews.csv --output analysis-by-tagger --tagger adapted/model")
    dilbert("extract general reviews.csv --output general.jsonl")
    dilbert("extract adapted/model reviews.csv --output adapted.jsonl")
    dilbert("extract export reviews.csv --backend onnx --output export.jsonl")
    dilbert("audit analysis/aspects.jsonl --sentences 8 --output audit.csv")
    sheet = pd.read_csv("audit.csv", dtype=str)
    is_mention = sheet["mention"] != "(nothing else)"
    sheet["mention right?"] = (is_mention & (sheet.index % 3 == 0)).map({True: "n", False: "y"})
    sheet["sentiment right?"] = sheet["category right?"] = is_mention.map({True: "y", False: ""})
    sheet.to_csv("audit.csv", index=False)
    dilbert("audit --marked audit.csv --output audit.json")
    dilbert(f"{ANALYZE} --audit audit.json")


def write_examples():
    pages = [PACKAGE.parent / "README.md", *sorted((PACKAGE.parent / "docs").glob("*.md"))]
    blocks = {
        page.name: re.findall(r"```(bash|python|yaml)\n(.*?)```", page.read_text(), re.DOTALL)
        for page in pages
    }
    Path("examples.json").write_text(json.dumps(blocks, indent=1) + "\n")


if __name__ == "__main__":
    os.makedirs(sys.argv[1])
    os.chdir(sys.argv[1])
    os.environ["XDG_CACHE_HOME"] = os.path.abspath("cache")
    write_inputs()
    write_taggers()
    write_outputs()
    write_examples()
    strip(Path())
    for path in [*Path().rglob("report.html"), *Path().rglob("lock")]:
        path.unlink()
