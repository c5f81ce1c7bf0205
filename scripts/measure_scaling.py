"""Time and peak memory of extraction and of corpus preparation, each at two sizes.

    python scripts/measure_scaling.py TAGGER REVIEWS

Inputs are made by repeating REVIEWS. Each measurement is a process of its own, start-up included.
"""

import argparse
import csv
import subprocess
import sys
import time
from collections.abc import Sequence
from itertools import cycle, islice
from pathlib import Path
from tempfile import TemporaryDirectory

import psutil

from dilbert_hf import build_similarity, read_reviews
from dilbert_hf.text.words import sentences


def measure(label: str, arguments: Sequence[object]) -> None:
    started, resident, own = time.monotonic(), 0, 0
    process = psutil.Popen([sys.executable, *map(str, arguments)], stderr=subprocess.DEVNULL)
    while process.poll() is None:
        memory = process.memory_info()
        # Pages of mapped files count as resident, but the system takes them back when it is short.
        resident, own = max(resident, memory.rss), max(own, memory.rss - memory.shared)
        time.sleep(0.05)
    if process.returncode:
        sys.exit(f"{label}: failed: python {' '.join(map(str, arguments))}")
    seconds = time.monotonic() - started
    print(f"| {label} | {seconds:.0f} | {own >> 20:,} | {resident >> 20:,} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("tagger")
    parser.add_argument("reviews")
    parser.add_argument("--rows", nargs="*", type=int, default=[20_000, 200_000])
    parser.add_argument("--megabytes", nargs="*", type=int, default=[20, 200])
    args = parser.parse_args()
    texts = [" ".join(review.text.split()) for review in read_reviews(args.reviews)]
    print("| Work | Seconds | Peak MB, own | Peak MB, with mapped files |\n|---|---|---|---|")
    for count in args.rows:
        with TemporaryDirectory() as folder:
            rows = Path(folder, "rows.csv")
            with rows.open("w", newline="", encoding="utf-8") as file:
                numbered = enumerate(islice(cycle(s for t in texts for s in sentences(t)), count))
                csv.writer(file).writerows([("id", "text"), *numbered])
            command = ["extract", args.tagger, rows, "--output", Path(folder, "out.jsonl")]
            measure(f"Extraction, {count:,} rows", ["-m", "dilbert_hf", *command])
    table = build_similarity(["food", "service", "price"], texts[:2000])
    for size in args.megabytes:
        with TemporaryDirectory() as folder:
            corpus, lines = Path(folder, "corpus.txt"), cycle(texts)
            with corpus.open("wb") as content:
                while content.tell() < size * 1_000_000:
                    content.write(f"{next(lines)}\n".encode())
            table.save(folder)
            # The real CMLM stage, cut to one step: read, store, tokenise, score, plan the batches.
            command = ["cmlm", "--model", args.tagger, "--text", corpus, "--similarity", folder]
            command += ["--max_steps", 1, "--batch-size", 2, "--output", Path(folder, "run")]
            measure(f"Corpus preparation, {size} MB", ["-m", "dilbert_hf", *command])


if __name__ == "__main__":
    main()
