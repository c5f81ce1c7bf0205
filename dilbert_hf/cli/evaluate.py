"""`dilbert evaluate`"""

import argparse
import json
import os
from typing import Any

from dilbert_hf.cli.options import (
    add_command,
    add_inference_flags,
    add_model_argument,
    positive_int,
)
from dilbert_hf.cli.reading import add_reading_flags, read_options
from dilbert_hf.data.inputs import Input


def register(commands: Any) -> None:
    parser = add_command(commands, "evaluate", "Score a tagger by exact-match F1.", run)
    add_model_argument(parser)
    parser.add_argument("labeled", metavar="LABELED", help="reviews with their true aspects")
    parser.add_argument("--json", action="store_true", help="print one JSON object, scores 0 to 1")
    parser.add_argument(
        "--categories", help="names that the second score leaves out (default: the tagger's)"
    )
    parser.add_argument(
        "--errors",
        type=positive_int,
        nargs="?",
        const=15,
        metavar="N",
        help="also list the N commonest misses and false alarms (without N: %(const)s)",
    )
    add_inference_flags(parser)
    add_reading_flags(parser)


def run(args: argparse.Namespace) -> None:
    from dilbert_hf.workflows.evaluating import evaluate

    scores = evaluate(
        args.model,
        Input(args.labeled, read_options(args)),
        categories=args.categories,
        errors=args.errors or 0,
        backend=args.backend,
        mentions=args.mentions,
        device=args.device,
        batch_size=args.batch_size,
    )
    if os.environ.get("RANK", "0") == "0":
        print(json.dumps(scores) if args.json else describe_scores(scores))


def describe_scores(scores: dict[str, Any]) -> str:
    rows = {"all aspects": scores, "without category names": scores.get("without_category_names")}
    rows["with sentiment"] = scores.get("with_sentiment")
    rows["term, opinion, sentiment"] = scores.get("triplets")
    lines = [f"{'exact match (strict IOB2)':26}precision  recall      F1  support"]
    for name, row in rows.items():
        if row:
            precision, recall, f1 = (100 * row[key] for key in ("precision", "recall", "f1"))
            lines.append(f"{name:26}{precision:9.2f}{recall:8.2f}{f1:8.2f}{row['support']:9}")
    if "sentiment_accuracy" in scores:
        lines.append(f"sentiment accuracy on matched spans: {scores['sentiment_accuracy']:.2%}")
    if category := scores.get("category"):
        lines.append(
            "category accuracy on {support} true terms: {accuracy:.2%} (always the commonest: "
            "{commonest:.2%}; string matching: {string_match:.2%})".format(**category)
        )
    for kind in ("misses", "false_alarms"):
        if kind in scores:
            lines.append(f"\ncommonest {kind.replace('_', ' ')}")
            lines += [f"{count:6}  {term!r}" for term, count in scores[kind]]
    return "\n".join(lines)
