"""What `adapt` and the single stages have in common: their flags, and how a run begins and ends."""

import argparse
import logging
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from dilbert_hf.cli.evaluate import describe_scores
from dilbert_hf.cli.options import add_hub_flags
from dilbert_hf.data.named import dataset_name
from dilbert_hf.data.records import Review
from dilbert_hf.errors import DilbertError

logger = logging.getLogger(__name__)


def add_output_flag(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--output",
        "--output_dir",
        type=Path,
        required=True,
        metavar="DIR",
        help="the run's folder; the same command resumes an interrupted run in it",
    )


def add_sharing_flags(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("the model card and the Hub")
    group.add_argument("--source-name", metavar="NAME", help="the source domain, for the card")
    group.add_argument("--target-name", metavar="NAME", help="the target domain, for the card")
    group.add_argument("--push-to-hub", metavar="REPO_ID", help="upload the result")
    add_hub_flags(group)


def add_tagger_flags(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--eval",
        metavar="LABELED",
        help="score the tagger on this at the end; its sentences are kept out of unlabelled text",
    )
    parser.add_argument(
        "--product",
        nargs="+",
        action="extend",
        default=[],
        metavar="NAME",
        help="more names of the product itself, which are not aspects",
    )


def check_sharing(args: argparse.Namespace) -> None:
    """A missing token is better reported now than after hours of training."""
    if args.push_to_hub:
        from dilbert_hf.hub.upload import check_login

        check_login(args.push_to_hub)
    elif args.private or args.revision:
        raise DilbertError("--private and --revision go with --push-to-hub")


def names_for_card(args: argparse.Namespace) -> dict[str, str | None]:
    """A file's name is never used: it is local, and the card is not."""
    source, target = getattr(args, "source", None), getattr(args, "target", None)
    return {
        "recipe": args.recipe + " (modified)" * bool(getattr(args, "set", None)),
        "source": args.source_name or (dataset_name(source) if source else None),
        "target": args.target_name or (dataset_name(target[0]) if target else None),
    }


def finish(args: argparse.Namespace, checkpoint: Path, held_out: Sequence[Review] = ()) -> None:
    from dilbert_hf.training.processes import once

    logger.info("Saved in %s.", checkpoint)
    if held_out:
        from dilbert_hf.training.evaluation import evaluate_tagger
        from dilbert_hf.training.run_folder import annotate

        name = args.eval if dataset_name(args.eval) else "held-out labelled reviews"
        scores = evaluate_tagger(str(checkpoint), held_out)
        evaluation: dict[str, Any] = {"name": name, "texts": len(held_out), "scores": scores}
        once(lambda: annotate(checkpoint, {"evaluation": evaluation}))
        once(lambda: print(describe_scores(scores), flush=True))
    if args.push_to_hub:
        from dilbert_hf.cli.push import push_and_report

        once(lambda: push_and_report(checkpoint, args.push_to_hub, args))
