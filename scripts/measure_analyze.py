"""Time and peak memory of a whole `dilbert analyze`, on a table of a given size.

    python scripts/measure_analyze.py 200000 runs/large --text restaurants:raw

Each made-up review has as many sentences as a real one, drawn at random from all the real ones.
No two are alike. Further flags go to `analyze`. Run it on Linux, with nothing else running.
"""

import argparse
import random
import resource
import subprocess
import sys
import time
from collections.abc import Sequence
from datetime import date, timedelta
from pathlib import Path

from dilbert_hf.data.inputs import Input
from dilbert_hf.text.words import sentences
from dilbert_hf.writing import write_csv


def write_table(real: Sequence[str], count: int, path: Path) -> None:
    draw, split = random.Random(0), list(filter(None, map(sentences, real)))
    pool = [sentence for review in split for sentence in review]
    texts: dict[str, None] = {}
    for _ in range(10 * count):
        texts[" ".join(draw.choices(pool, k=len(draw.choice(split))))] = None
        if len(texts) == count:
            break
    else:
        sys.exit(f"measure_analyze: the text is too little for {count:,} different reviews")
    days = (date(2020, 1, 1) + timedelta(draw.randrange(1500)) for _ in texts)
    rows = ((text, day, draw.randint(1, 5)) for text, day in zip(texts, days, strict=True))
    write_csv(path, [("text", "date", "stars"), *rows])
    words = sum(len(text.split()) for text in texts)
    print(f"{count:,} reviews of {words / count:.0f} words, from {len(pool):,} sentences")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("count", type=int)
    parser.add_argument("folder", type=Path, help="a new one")
    parser.add_argument("--text", nargs="+", required=True, help="real reviews")
    args, flags = parser.parse_known_args()
    args.folder.mkdir(parents=True)
    write_table(list(Input(args.text).texts()), args.count, table := args.folder / "reviews.csv")
    command = ["-m", "dilbert_hf", "analyze", table, "--output", args.folder / "analysis", *flags]
    started = time.monotonic()
    with subprocess.Popen([sys.executable, *command], stderr=subprocess.PIPE, text=True) as process:
        for line in filter(str.strip, process.stderr or ()):
            print(f"{(time.monotonic() - started) / 60:5.1f} min  {line.strip()}", flush=True)
    megabytes = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss >> 10
    print(f"{(time.monotonic() - started) / 60:.1f} minutes in all, at most {megabytes:,} MB")
    if process.returncode:
        sys.exit(process.returncode)


if __name__ == "__main__":
    main()
