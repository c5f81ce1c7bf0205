"""Time whole commands side by side, start-up included. Run it on Linux, with nothing else running.

    python scripts/benchmark_speed.py TAGGER reviews.csv

The contenders take turns, a round at a time. A figure is the median of the rounds.
"""

import argparse
import json
import os
import statistics
import subprocess
import sys
import time
from itertools import islice
from pathlib import Path
from tempfile import TemporaryDirectory

from dilbert_hf import read_reviews
from dilbert_hf.packaged import model_named

DILBERT = [sys.executable, "-m", "dilbert_hf"]
# On a CPU it is quickest without batches.
STOCK_PIPELINE = """
import json, sys
from transformers import pipeline

tag = pipeline("token-classification", sys.argv[1], aggregation_strategy="first", stride=16)
for line in open(sys.argv[2]):
    tag(json.loads(line)["text"])
"""


def timed(command: list[str]) -> tuple[float, int]:
    """Its seconds, and its peak memory in MB."""
    started = time.perf_counter()
    process = subprocess.Popen(command, stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"benchmark_speed: this failed: {' '.join(command)}")
    return time.perf_counter() - started, usage.ru_maxrss >> 10


def contenders(args: argparse.Namespace, texts: str, scratch: Path) -> dict[str, list[str]]:
    export, student = str(scratch / "export"), str(scratch / "student")
    timed([*DILBERT, "export", args.tagger, "--output", export])
    commands = {
        "The stock `pipeline`": [sys.executable, "-c", STOCK_PIPELINE, args.tagger, texts],
        "`torch`": [*DILBERT, "extract", args.tagger, texts],
        "`onnx`": [*DILBERT, "extract", export, texts, "--backend", "onnx"],
        "`onnx-int8`": [*DILBERT, "extract", export, texts, "--backend", "onnx-int8"],
    }
    if args.student:
        timed([*DILBERT, "export", args.tagger, "--distil", args.file, "--output", student])
        commands["A student"] = [*DILBERT, "extract", student, texts, "--backend", "onnx-int8"]
    return commands


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("tagger")
    parser.add_argument("file", help="of raw reviews")
    parser.add_argument("--reviews", type=int, default=1500, help="how many of them to read")
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--student", action="store_true", help="also train one, and time it")
    args = parser.parse_args()
    args.tagger = model_named(args.tagger)  # the stock pipeline needs a folder for "general"
    with TemporaryDirectory() as scratch:
        reviews = islice(read_reviews(args.file), args.reviews)
        lines = (json.dumps({"text": review.text}) + "\n" for review in reviews)
        (texts := Path(scratch, "texts.jsonl")).write_text("".join(lines))
        commands = contenders(args, str(texts), Path(scratch))
        rounds = [list(map(timed, commands.values())) for _ in range(args.rounds)]
    print("| Contender | Seconds | Times as fast | Peak MB |\n|---|---|---|---|")
    for place, name in enumerate(commands):
        seconds = statistics.median(results[place][0] for results in rounds)
        ratio = statistics.median(results[0][0] / results[place][0] for results in rounds)
        print(f"| {name} | {seconds:.0f} | {ratio:.1f} | {rounds[-1][place][1]:,} |")


if __name__ == "__main__":
    main()
