"""Score a tagger on model-written sentences of contrast, negation and comparison.

    python scripts/benchmark_sentiment.py TAGGER

A sentence is right if each of its terms is found, with its sentiment. The sentences were written
without sight of the patterns that the general tagger learns from.
"""

import argparse
import json
from collections import defaultdict
from pathlib import Path
from typing import Any

from dilbert_hf import AspectExtractor

CASES = Path(__file__).with_name("sentiment_cases.jsonl")


def sentiments_found(record: dict[str, Any], term: str | None) -> set[str]:
    """Of the mentions that overlap the term; without one, of the opinions that have no term."""
    if term is None:
        return {o["sentiment"] for o in record.get("opinions", ()) if o["aspect"] is None}
    start = record["text"].index(term)
    overlapping = (
        a for a in record["aspects"] if a["start"] < start + len(term) and start < a["end"]
    )
    return {aspect["sentiment"] for aspect in overlapping}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("model", metavar="TAGGER")
    parser.add_argument("--errors", action="store_true", help="list the sentences that are wrong")
    args = parser.parse_args()
    cases = [json.loads(line) for line in CASES.read_text("utf-8").splitlines()]
    records = AspectExtractor.from_pretrained(args.model)([case["text"] for case in cases])
    marks: dict[str, list[bool]] = defaultdict(list)
    for case, record in zip(cases, records, strict=True):
        found = [sentiments_found(record, expected["term"]) for expected in case["expected"]]
        is_right = found == [{expected["sentiment"]} for expected in case["expected"]]
        marks[case["kind"]].append(is_right)
        if args.errors and not is_right:
            print(f"{case['text']}  {found}")
    marks["all"] = [mark for of_kind in marks.values() for mark in of_kind]
    for kind, of_kind in marks.items():
        print(f"{kind}: {sum(of_kind)} of {len(of_kind)}")


if __name__ == "__main__":
    main()
