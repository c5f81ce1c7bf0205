"""`dilbert teach`"""

import argparse
import logging
import os
from typing import TYPE_CHECKING, Any

from dilbert_hf.cli import options, reading, training
from dilbert_hf.data.inputs import Input

if TYPE_CHECKING:
    from dilbert_hf.workflows.teaching import Taught

logger = logging.getLogger(__name__)

_ROWS = {None: "terms", "with_sentiment": "with sentiment", "triplets": "term, opinion, sentiment"}


def register(commands: Any) -> None:
    summary = "Correct a tagger with a few labels or a marked audit. Writes DIR/model."
    parser = options.add_command(commands, "teach", summary, run)
    options.add_model_argument(parser)
    parser.add_argument(
        "--labels",
        required=True,
        nargs="+",
        action="extend",
        metavar="FILE",
        help="marked audits, Label Studio's exports, or any other labelled reviews",
    )
    training.add_output_flag(parser)
    parser.add_argument(
        "--held-out",
        type=float,
        metavar="SHARE",
        help="of the labels, to score on and not learn (default: 0.2)",
    )
    parser.add_argument("--eval", metavar="LABELED", help="score on this instead")
    parser.add_argument("--seed", type=options.seed, default=0, metavar="N", help="default: 0")
    options.add_set_flag(parser)
    reading.add_reading_flags(parser, of="the labels", others=["eval"])


def run(args: argparse.Namespace) -> None:
    from dilbert_hf.workflows.teaching import teach

    training.keep_freed_memory()
    taught = teach(
        args.model,
        Input(args.labels, reading.read_options(args)),
        args.output,
        held_out=args.held_out,
        eval=reading.input_of(args, "eval"),
        settings=options.assignments(args.set),
        seed=args.seed,
    )
    logger.info("Saved in %s.", taught.model)
    if os.environ.get("RANK", "0") == "0":
        print(_describe(taught), end="")


def _describe(taught: "Taught") -> str:
    if not (taught.before and taught.after and taught.change_interval):
        return ""
    lines = [f"{'F1 on held-out labels':26}before   after  support"]
    for key, name in _ROWS.items():
        before, after = (s.get(key) if key else s for s in (taught.before, taught.after))
        if before and after:
            f1 = f"{100 * before['f1']:6.1f}{100 * after['f1']:8.1f}"
            lines.append(f"{name:26}{f1}{after['support']:9}")
    low, high = (100 * edge for edge in taught.change_interval)
    doubt = ", so it may be chance" if low <= 0 <= high else ""
    lines.append(f"The change for terms has a 95% interval of {low:+.1f} to {high:+.1f}{doubt}.")
    lines.append("It learnt from this domain's labels: do not compare it with label-free scores.")
    return "\n".join(lines) + "\n"
