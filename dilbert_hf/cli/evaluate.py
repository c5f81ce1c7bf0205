"""`dilbert evaluate`"""

import argparse
import json
from typing import Any

from dilbert_hf.cli.options import (
    add_command,
    add_inference_flags,
    add_reading_flags,
    labeled_reviews,
    read_options,
)
from dilbert_hf.data.categories import read_categories


def register(commands: Any) -> None:
    parser = add_command(commands, "evaluate", "Score a tagger by exact-match F1.", run)
    parser.add_argument("model", metavar="MODEL", help="a tagger's folder or Hub id")
    parser.add_argument("labeled", metavar="LABELED", help="reviews with their true aspects")
    parser.add_argument("--json", action="store_true", help="print one JSON object, scores 0 to 1")
    parser.add_argument(
        "--categories", help="names that the second score leaves out (default: the tagger's)"
    )
    add_inference_flags(parser)
    add_reading_flags(parser)


def run(args: argparse.Namespace) -> None:
    gold = labeled_reviews(args.labeled, "test", read_options(args))
    categories = read_categories(args.categories) if args.categories else None

    from dilbert_hf.training.evaluation import evaluate_tagger
    from dilbert_hf.training.processes import once

    scores = evaluate_tagger(args.model, gold, categories, args.batch_size, args.device)
    once(lambda: print(json.dumps(scores) if args.json else describe_scores(scores)))


def describe_scores(scores: dict[str, Any]) -> str:
    rows = {"all aspects": scores, "without category names": scores.get("without_category_names")}
    lines = [f"{'exact match (strict IOB2)':26}precision  recall      F1  support"]
    for name, row in rows.items():
        if row:
            precision, recall, f1 = (100 * row[key] for key in ("precision", "recall", "f1"))
            lines.append(f"{name:26}{precision:9.2f}{recall:8.2f}{f1:8.2f}{row['support']:9}")
    return "\n".join(lines)
