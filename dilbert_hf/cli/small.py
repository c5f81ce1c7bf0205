"""The commands that are too small to have a workflow: `audit`, `convert` and `sample`."""

import logging
import sys
from importlib.resources import as_file, files
from itertools import islice
from pathlib import Path

import dilbert_hf
from dilbert_hf.cli import printing
from dilbert_hf.data.inputs import Input
from dilbert_hf.data.records import Mention
from dilbert_hf.errors import DilbertError

logger = logging.getLogger(__name__)

_REVIEWS_SHOWN = 5


def audit(
    records: str | None = None,
    *,
    marked: str | None = None,
    output: Path | None = None,
    sentences: int | None = None,
    reviews: int | None = None,
    seed: int | None = None,
    encoding: str | None = None,
    sheet: str | None = None,
) -> str | None:
    if marked and not (records or sentences or reviews or seed is not None):
        return printing.audit(dilbert_hf.score_audit(marked, output, encoding=encoding, part=sheet))
    if marked or encoding or sheet:
        raise DilbertError(
            "--sentences, --reviews and --seed go with ASPECTS; --encoding and --sheet, --marked"
        )
    if not (records and output):
        raise DilbertError(
            "give ASPECTS and --output for a new sheet, or --marked to read one back"
        )
    if reviews:
        dilbert_hf.write_audit(
            records, output, sentences=sentences, reviews=reviews, seed=seed or 0
        )
        return (
            f"Wrote {output}. Correct its cells from the top, delete the rows that you did not "
            "read, and give it to `dilbert analyze` as --labels."
        )
    from dilbert_hf.checking.sheet import ADVICE

    dilbert_hf.write_audit(records, output, sentences=sentences, seed=seed or 0)
    logger.info("Wrote %s. Fill in three columns:", output)
    for column, advice in ADVICE.items():
        logger.info("  %-17s %s", column, advice)
    logger.info("Then read it back with `dilbert audit --marked`.")
    return None


def convert(file: Input) -> None:
    records = aspects = 0
    for review in file.reviews():
        sys.stdout.buffer.write(review.to_json_line())
        records += 1
        aspects += len({aspect.span for aspect in review.aspects})
    logger.info("%d records, %d aspects.", records, aspects)


def sample(output: Path = Path("runs/sample")) -> str:
    with as_file(files("dilbert_hf").joinpath("sample")) as data:
        result = dilbert_hf.analyze(
            data / "hotels.txt",
            output,
            categories=data / "hotel_categories.txt",
            title="Hotel reviews (a model-written sample)",
        )
    for review in islice(dilbert_hf.read_reviews(result.aspects), _REVIEWS_SHOWN):
        print(review.text, *map(_described, review.mentions()), sep="\n  -> ")
    logger.info("The sample is model-written and tiny: it shows the steps, not the accuracy.")
    return printing.analysis(result)


def _described(mention: Mention) -> str:
    return f"{mention.words} ({mention.marked.sentiment}, {mention.marked.category})"
