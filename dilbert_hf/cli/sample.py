"""`dilbert sample`"""

import argparse
import logging
from importlib.resources import as_file, files
from pathlib import Path
from typing import Any

from dilbert_hf.cli.options import add_command, add_set_flag
from dilbert_hf.data.reading import read_reviews

logger = logging.getLogger(__name__)

# Every stage, to show the whole method. The text is short, and denser in aspects than real reviews.
_SETTINGS = ("cmlm=on", "cpp=on", "finetune.max_steps=150", "finetune.aspect_share=0.16")


def register(commands: Any) -> None:
    summary = "Adapt from phones to hotels on a packaged, model-written sample; write a report."
    parser = add_command(commands, "sample", summary, run)
    parser.add_argument(
        "--output",
        type=Path,
        default=Path("runs/sample"),
        metavar="DIR",
        help="default: %(default)s",
    )
    parser.add_argument("--model", metavar="ID", help="Hub id or folder (default: a small encoder)")
    add_set_flag(parser)


def run(args: argparse.Namespace) -> None:
    with as_file(files("dilbert_hf").joinpath("sample")) as data:
        flags = {
            "source": data / "phones.jsonl",
            "target": data / "hotels.txt",
            "categories": data / "hotel_categories.txt",
            "source-name": "phones (model-written sample)",
            "target-name": "hotels (model-written sample)",
            "output": args.output,
            "model": args.model or "",
        }
        command = [f"--{name}={value}" for name, value in flags.items()]
        command += [f"--set={setting}" for setting in (*_SETTINGS, *args.set)]
        _dilbert("adapt", *command)
        model, aspects = args.output.absolute() / "model", args.output.absolute() / "aspects.jsonl"
        _dilbert("extract", model, data / "hotels.txt", f"--output={aspects}")

        from dilbert_hf.extraction.extractor import AspectExtractor

        extractor = AspectExtractor.from_pretrained(model)
        for record in extractor(read_reviews(data / "new_hotel_reviews.txt")):
            terms = ", ".join(map(_described, record["aspects"]))
            print(f"{record['text']}\n  -> {terms or '(none)'}")
    logger.info("The sample is model-written and tiny: it shows the steps, not the accuracy.")
    title = "--title=Hotel reviews (a model-written sample)"
    _dilbert("report", aspects, f"--output={args.output / 'report.html'}", title)


def _dilbert(*command: object) -> None:
    from dilbert_hf.cli import build_parser

    args = build_parser().parse_args(list(map(str, command)))
    args.run(args)


def _described(aspect: dict[str, Any]) -> str:
    labels = ", ".join(filter(None, map(aspect.get, ("sentiment", "category"))))
    return f"{aspect['term']} ({labels})" if labels else aspect["term"]
