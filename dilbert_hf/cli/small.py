"""The commands that are too small to have a workflow: `audit`, `convert` and `sample`."""

import logging
import sys
from collections.abc import Mapping
from importlib.resources import as_file, files
from pathlib import Path
from typing import Any

import dilbert_hf
from dilbert_hf.cli import printing
from dilbert_hf.data.inputs import Input
from dilbert_hf.errors import DilbertError

logger = logging.getLogger(__name__)

# Every stage, to show the whole method. The text is short, and denser in aspects than real reviews.
_SAMPLE = {"cmlm": "on", "cpp": "on", "finetune.max_steps": 150, "lexicon.aspect_share": 0.16}


def audit(
    records: str | None = None,
    *,
    marked: str | None = None,
    output: Path | None = None,
    sentences: int | None = None,
    seed: int | None = None,
    encoding: str | None = None,
    sheet: str | None = None,
) -> str | None:
    if marked and not (records or sentences or seed is not None):
        return printing.audit(dilbert_hf.score_audit(marked, output, encoding=encoding, part=sheet))
    if marked or encoding or sheet:
        raise DilbertError(
            "--sentences and --seed go with ASPECTS; --encoding and --sheet, --marked"
        )
    if not (records and output):
        raise DilbertError(
            "give ASPECTS and --output for a new sheet, or --marked to read one back"
        )
    from dilbert_hf.checking.sheet import ADVICE
    from dilbert_hf.workflows.auditing import DEFAULT_SENTENCES

    dilbert_hf.write_audit(
        records, output, sentences=sentences or DEFAULT_SENTENCES, seed=seed or 0
    )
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


def sample(
    output: Path = Path("runs/sample"),
    model: str | None = None,
    settings: Mapping[str, Any] | None = None,
) -> None:
    from dilbert_hf.workflows.extracting import extract

    with as_file(files("dilbert_hf").joinpath("sample")) as data:
        tagger = dilbert_hf.adapt(
            data / "hotels.txt",
            data / "hotel_categories.txt",
            output,
            source=data / "phones.jsonl",
            recipe="lexicon",
            model=model,
            settings={**_SAMPLE, **(settings or {})},
            source_name="phones (model-written sample)",
            target_name="hotels (model-written sample)",
        ).model
        extract(str(tagger), Input(data / "hotels.txt"), aspects := output / "aspects.jsonl")
        extractor = dilbert_hf.AspectExtractor.from_pretrained(tagger)
        for record in extractor(dilbert_hf.read_reviews(data / "new_hotel_reviews.txt")):
            terms = ", ".join(map(_described, record["aspects"]))
            print(f"{record['text']}\n  -> {terms or '(none)'}")
    logger.info("The sample is model-written and tiny: it shows the steps, not the accuracy.")
    title = "Hotel reviews (a model-written sample)"
    printing.files(dilbert_hf.write_report(aspects, output / "report.html", title=title))


def _described(aspect: dict[str, Any]) -> str:
    labels = ", ".join(filter(None, map(aspect.get, ("sentiment", "category"))))
    return f"{aspect['term']} ({labels})" if labels else aspect["term"]
