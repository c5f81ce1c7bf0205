"""How well a tagger tells complaints from the rest, on sets that it never learnt from.

    python scripts/benchmark_complaints.py --fabsa fabsa_dataset.csv --tweets Tweets.csv

A review complains if the report would count it so. docs/benchmark.md says where the files are.
"""

import argparse
from collections.abc import Iterator, Sequence
from pathlib import Path

from dilbert_hf import AspectExtractor, read_reviews
from dilbert_hf.data.records import Review
from topic_sets import read_fabsa, read_tweets

_Group = tuple[str, Sequence[str]]


def fabsa(path: Path) -> Iterator[_Group]:
    table = read_fabsa(path)
    signs = table["labels"].map(lambda labels: {label.rpartition(".")[2] for label in labels})
    for name, sign in (("complain", "-1"), ("praise", "1")):
        yield f"FABSA's reviews that only {name}", list(table["text"][signs == {sign}])


def tweets(path: Path) -> Iterator[_Group]:
    table = read_tweets(path).dropna(subset="negativereason")
    yield "Airline tweets with a reason to complain", list(table["text"])


def rated(path: Path, column: str) -> Iterator[_Group]:
    reviews = list(read_reviews(path, keep_columns=[column]))
    for name, stars in (("One", "1"), ("Five", "5")):
        texts = [review.text for review in reviews if str(review.columns[column]) == stars]
        yield f"{name}-star reviews of `{path.name}`", texts


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--tagger", default="general")
    parser.add_argument("--fabsa", type=Path)
    parser.add_argument("--tweets", type=Path)
    parser.add_argument("--rated", type=Path, help="any table of reviews with one to five stars")
    parser.add_argument("--rating", default="rating", help="its column of stars")
    args = parser.parse_args()
    groups = [*fabsa(args.fabsa)] if args.fabsa else []
    groups += tweets(args.tweets) if args.tweets else []
    groups += rated(args.rated, args.rating) if args.rated else []
    extractor = AspectExtractor.from_pretrained(args.tagger)
    print("| Texts | Number | Seen to complain |\n|---|---|---|")
    for name, texts in groups:
        reviews = map(Review.from_dict, extractor(texts))
        count = sum(any(x.sentiment == "negative" for x in r.statements()) for r in reviews)
        print(f"| {name} | {len(texts):,} | {count / max(len(texts), 1):.1%} |", flush=True)


if __name__ == "__main__":
    main()
