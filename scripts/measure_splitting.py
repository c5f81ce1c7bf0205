"""How extraction's time and results change as a file is split among processes and batches.

    python scripts/measure_splitting.py reviews.csv torch=TAGGER onnx-int8=EXPORT

Times are of the whole `extract` command, start-up included. Run it on Linux, with two cores or more
and nothing else running.
"""

import argparse
import json
import os
import subprocess
import sys
import time
from collections.abc import Sequence
from itertools import islice
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from dilbert_hf import AspectExtractor, DilbertError, read_reviews

Record = dict[str, Any]

_TWO_PROCESSES = ["-m", "accelerate.commands.launch", "--multi_gpu", "--num_processes", "2"]
_LAYOUTS = {
    "One process, one core": ([], 1),
    "One process, two cores": ([], 2),
    "Two processes, two cores": (_TWO_PROCESSES, 2),
}


def extract(arguments: Sequence[str], launcher: Sequence[str], cores: int) -> list[Record]:
    chosen = ",".join(map(str, sorted(os.sched_getaffinity(0))[:cores]))
    threads = "1" if launcher else str(cores)
    environment = os.environ | {"ACCELERATE_USE_CPU": "true", "OMP_NUM_THREADS": threads}
    with TemporaryDirectory() as folder:
        output = Path(folder, "aspects.jsonl")
        command = ["taskset", "--cpu-list", chosen, sys.executable, *launcher, "-m", "dilbert_hf"]
        command += ["extract", *arguments, "--output", str(output)]
        ended = subprocess.run(command, env=environment, capture_output=True, text=True)
        if ended.returncode:
            sys.exit(ended.stderr)
        return list(map(json.loads, output.read_bytes().splitlines()))


def difference(first: Sequence[Record], second: Sequence[Record]) -> str:
    """How many reviews differ in more than scores, and how far the scores of the others move."""
    differing, moved = 0, 0.0
    for pair in zip(first, second, strict=True):
        (found, scores), (other, other_scores) = map(_found_and_scores, pair)
        if found != other:
            differing += 1
        else:
            moved = max([moved, *(abs(a - b) for a, b in zip(scores, other_scores, strict=True))])
    return f"{differing:,} of {len(first):,} | {moved:.4f}"


def _found_and_scores(record: Record) -> tuple[list[Record], list[float]]:
    mentions = [*record["aspects"], *record.get("opinions", ())]
    found = [{key: x for key, x in m.items() if not key.endswith("score")} for m in mentions]
    return found, [x for m in mentions for key, x in m.items() if key.endswith("score")]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("reviews")
    parser.add_argument("models", nargs="+", metavar="BACKEND=FOLDER")
    parser.add_argument("--alone", type=int, default=1000, help="reviews to extract one by one")
    args = parser.parse_args()
    texts = [review.text for review in islice(read_reviews(args.reviews), args.alone)]
    print("| Model | Back end | Way | Seconds | Reviews that differ | Largest change of a score |")
    print("|---" * 6 + "|")
    for backend, _, model in (given.partition("=") for given in args.models):
        row, first = f"| {Path(model).name} | `{backend}` |", None
        for name, layout in _LAYOUTS.items():
            started = time.monotonic()
            records = extract([model, args.reviews, "--backend", backend], *layout)
            seconds, first = time.monotonic() - started, first or records
            print(f"{row} {name} | {seconds:.0f} | {difference(first, records)} |", flush=True)
        extractor = AspectExtractor.from_pretrained(model, backend=backend, device="cpu")
        alone = [extractor(text, batch_size=1) for text in texts]
        print(f"{row} No batches | | {difference(records[: len(texts)], alone)} |", flush=True)


if __name__ == "__main__":
    try:
        main()
    except DilbertError as error:
        sys.exit(f"measure_splitting: {error}")
