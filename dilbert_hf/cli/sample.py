"""`dilbert sample`"""

import argparse
import logging
from importlib.resources import as_file, files
from pathlib import Path
from typing import Any

from dilbert_hf.cli import training
from dilbert_hf.cli.options import add_command, add_set_flag, assignments
from dilbert_hf.data.inputs import read_reviews
from dilbert_hf.writing import replacing

logger = logging.getLogger(__name__)

# Every stage, to show the whole method. The text is short, and denser in aspects than real reviews.
_SETTINGS = ("cmlm=on", "cpp=on", "finetune.max_steps=150", "lexicon.aspect_share=0.16")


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
    from dilbert_hf import AspectExtractor, adapt, write_report
    from dilbert_hf.extraction.extractor import tag_reviews

    training.keep_freed_memory()
    with as_file(files("dilbert_hf").joinpath("sample")) as data:
        result = adapt(
            data / "hotels.txt",
            data / "hotel_categories.txt",
            args.output,
            source=data / "phones.jsonl",
            model=args.model,
            settings=assignments([*_SETTINGS, *args.set]),
            source_name="phones (model-written sample)",
            target_name="hotels (model-written sample)",
        )
        extractor = AspectExtractor.from_pretrained(result.model)
        aspects = args.output / "aspects.jsonl"
        with replacing(aspects) as draft:
            reviews = tag_reviews(extractor, read_reviews(data / "hotels.txt"))
            draft.write_bytes(b"".join(review.to_json_line() for review in reviews))
        for record in extractor(read_reviews(data / "new_hotel_reviews.txt")):
            terms = ", ".join(map(_described, record["aspects"]))
            print(f"{record['text']}\n  -> {terms or '(none)'}")
    logger.info("The sample is model-written and tiny: it shows the steps, not the accuracy.")
    title = "Hotel reviews (a model-written sample)"
    logger.info("Wrote %s.", *write_report(aspects, args.output / "report.html", title=title))


def _described(aspect: dict[str, Any]) -> str:
    labels = ", ".join(filter(None, map(aspect.get, ("sentiment", "category"))))
    return f"{aspect['term']} ({labels})" if labels else aspect["term"]
