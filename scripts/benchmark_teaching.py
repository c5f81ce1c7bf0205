"""Score a general tagger after teaching it some sentences of a domain that it never saw.

    python scripts/benchmark_teaching.py GENERAL_TAGGER

These scores use the target's labels, so they are kept apart from the label-free benchmark. Each
run is `teach` with its defaults, which holds out a fifth of the sentences that it is given.
"""

import argparse
import json
import random
import sys
import time
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from dilbert_hf.checking.comparing import wording
from dilbert_hf.checking.sampling import excerpt, passage_spans
from dilbert_hf.cli import report_to_standard_error
from dilbert_hf.cli.options import add_set_flag, assignments
from dilbert_hf.cli.training import keep_freed_memory
from dilbert_hf.data.inputs import Input
from dilbert_hf.data.named import DATASETS
from dilbert_hf.data.records import Review
from dilbert_hf.data.sources import general_names
from dilbert_hf.errors import DilbertError
from dilbert_hf.hub.record import lineage
from dilbert_hf.workflows.evaluating import evaluate
from dilbert_hf.workflows.teaching import teach


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("model", help="a general tagger that was trained without the sets")
    sets = ["memd-clothing", "services", "grocery"]
    parser.add_argument("--sets", nargs="+", choices=DATASETS, default=sets, metavar="NAME")
    parser.add_argument("--sizes", nargs="+", type=int, default=[0, 50, 200, 1000])
    parser.add_argument("--seeds", nargs="+", type=int, default=[0])
    parser.add_argument("--split", choices=["test", "dev"], default="test", help="dev for ideas")
    parser.add_argument("--terms-only", action="store_true", help="leave the opinions unlabelled")
    add_set_flag(parser)
    return parser.parse_args()


def check_unseen(model: str, names: list[str]) -> None:
    seen = {s["name"] for stage in lineage(model)["stages"] for s in stage.get("sources", ())}
    if shared := seen & ({*names, *general_names()} - {*general_names(left_out=names)}):
        raise DilbertError(f"{model}: was trained on {', '.join(sorted(shared))}")


def labels_and_scored(name: str, split: str) -> tuple[list[Review], list[Review]]:
    """Sentences to draw from, and the reviews to score. For dev, those are every third text."""
    train = Input(name if DATASETS[name].train else f"{name}:dev").labeled("train")
    scored = Input(name).labeled("test") if split == "test" else train[::3][:500]

    def sentences(reviews: list[Review]) -> list[Review]:
        return [excerpt(review, *span) for review in reviews for span in passage_spans(review)]

    known = set(map(wording, sentences(scored)))
    return [sentence for sentence in sentences(train) if wording(sentence) not in known], scored


def measure(
    args: argparse.Namespace, labels: list[Review], scored: list[Review], seed: int
) -> dict[str, Any]:
    if args.terms_only:
        labels = [replace(sentence, opinions=None) for sentence in labels]
    with TemporaryDirectory() as folder:
        model, started = Path(args.model), time.process_time()
        if labels:
            model = teach(model, labels, folder, settings=assignments(args.set), seed=seed).model
        seconds = round(time.process_time() - started)
        scores = evaluate(model, scored)
    kinds = {"terms": scores, **{name: scores.get(name) for name in ("with_sentiment", "triplets")}}
    f1 = {name: round(100 * score["f1"], 1) for name, score in kinds.items() if score}
    return {"sentences": len(labels), **f1, "cpu_seconds": seconds}


def main() -> None:
    args = parse_arguments()
    report_to_standard_error()
    keep_freed_memory()
    check_unseen(args.model, args.sets)
    for name in args.sets:
        labels, scored = labels_and_scored(name, args.split)
        for seed in args.seeds:
            shuffled = random.Random(seed).sample(labels, len(labels))
            for size in args.sizes:
                result = measure(args, shuffled[:size], scored, seed)
                print(json.dumps({"name": name, "seed": seed, **result}), flush=True)


if __name__ == "__main__":
    try:
        main()
    except DilbertError as error:
        sys.exit(f"benchmark: {error}")
