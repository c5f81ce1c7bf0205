"""Time `dilbert analyze` on a large file. Run it on Linux, with nothing else running.

    python scripts/benchmark_analyze.py reviews.txt --reviews 200000

The file is drawn together from the sentences of fewer real reviews, with random dates and ratings.
"""

import argparse
import random
from collections.abc import Iterator, Sequence
from datetime import date, timedelta
from pathlib import Path
from statistics import fmean
from tempfile import TemporaryDirectory

from benchmark_speed import DILBERT, timed
from dilbert_hf import read_reviews
from dilbert_hf.text.words import sentences
from dilbert_hf.writing import write_csv

_WORDS = 94  # of an average review
_FIRST_DAY, _DAYS = date(2023, 1, 1), 730


def drawn_rows(pool: Sequence[str], count: int) -> Iterator[list[object]]:
    """The first is the header."""
    chance, usual = random.Random(0), _WORDS / fmean(len(x.split()) for x in pool)
    yield ["text", "date", "rating"]
    for _ in range(count):
        text = " ".join(chance.sample(pool, round(usual * chance.uniform(0.5, 1.5))))
        yield [text, str(_FIRST_DAY + timedelta(chance.randrange(_DAYS))), chance.randint(1, 5)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("file", help="of raw reviews")
    parser.add_argument("--reviews", type=int, default=20_000, help="how many to make")
    args = parser.parse_args()
    every = (x for review in read_reviews(args.file) for x in sentences(review.text))
    pool = list(dict.fromkeys(every))
    with TemporaryDirectory() as scratch:
        write_csv(table := Path(scratch, "reviews.csv"), drawn_rows(pool, args.reviews))
        words = sum(len(review.text.split()) for review in read_reviews(table))
        seconds, peak = timed([*DILBERT, "analyze", str(table), "--output", f"{scratch}/analysis"])
    print(f"{args.reviews:,} reviews of {words / args.reviews:.0f} words, from {len(pool):,}")
    print(f"distinct sentences, took {seconds / 60:.1f} minutes and {peak:,} MB.")


if __name__ == "__main__":
    main()
