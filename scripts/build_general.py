"""Rebuild the packaged models from public data, with their cards, and push them.

    python scripts/build_general.py --aware sentences.csv
    python scripts/build_general.py general --namespace MY_NAME

The same command resumes after a kill.
"""

import argparse
import json
import shutil
import sys
from collections.abc import Sequence
from dataclasses import replace
from functools import cache
from importlib.resources import files
from pathlib import Path
from typing import Any

import clause_encoder
from clause_sets import TWEETS, clause_set
from dilbert_hf import AspectExtractor, DilbertError, evaluate, packaged, read_reviews
from dilbert_hf.allocator import keep_freed_memory
from dilbert_hf.cli import report_to_standard_error
from dilbert_hf.data.patterns import pattern_reviews
from dilbert_hf.data.records import Review
from dilbert_hf.data.sources import GENERAL, Source, for_languages, general_names, general_sources
from dilbert_hf.data.written import HARD_SET, written_reviews
from dilbert_hf.hub.record import Record, lineage, write_record
from dilbert_hf.packaged.adapter import pack, unpack
from dilbert_hf.recipes.catalog import (
    CLAUSE_ENCODER,
    DEFAULT_RECIPE,
    ENGLISH_TAGGER,
    MINILM,
    MULTILINGUAL_MINILM,
    PACKAGED,
    RECIPES,
    ROBERTA,
)
from dilbert_hf.tagging.calibration import fitted_calibration
from dilbert_hf.tagging.model import tagger_config
from dilbert_hf.training.run_folder import RunFolder
from dilbert_hf.training.stages.finetune import Finetuning, run_finetune
from dilbert_hf.workflows.pushing import push
from distillation import Teacher
from point_sets import library_set, real_sets
from results import ROOT

RUNS = ROOT / "runs" / "general"
# The benchmark's sets. The twin learns from none of their domains.
LEFT_OUT = ["memd-clothing", "fashion", "hotels", "memd-hotels", "devices", "services", "grocery"]
FOREIGN_TESTS = ["restaurants-es", "restaurants-fr", "restaurants-ru"]
REVIEW_SETS = ("restaurants", "laptops", "home")
# The raw sentences that the teacher reads: first of the twin's domains, and then of others.
TWIN_TEXT = {"home": 40_000, "laptops": 15_000, "restaurants": 20_000}
OTHER_TEXT = {"electronics": 20_000, "fashion": 8000, "hotels": 7000, "services": 1500}
MODELS = [*PACKAGED, CLAUSE_ENCODER]
RANK = 68  # the most at which all fit in 15 MB

_EXAMPLE = "The staff were kind, but the lift was out of order all week. Please fix the signs."
_FOREIGN_EXAMPLE = "El personal fue amable, pero el ascensor no funcionaba. Das Zimmer war sauber."


def trained(
    folder: Path,
    model: str,
    sources: Sequence[Source],
    schedule: tuple[int, float],
    teacher: Teacher | None = None,
    *,
    batch_size: int = 32,
    frozen_layers: int = 0,
) -> Path:
    """`schedule` is the steps and the learning rate."""
    usual = RECIPES[DEFAULT_RECIPE].general or sys.exit("the default recipe has no general tagger")
    trainer = {"max_steps": schedule[0], "learning_rate": schedule[1], "warmup_steps": 0.05}
    settings = replace(
        usual, trainer=trainer, dropout=0.05, batch_size=batch_size, frozen_layers=frozen_layers
    )
    extras, facts = ([teacher.lessons], {"teacher": teacher.facts()}) if teacher else ([], {})
    with RunFolder.claim(folder, recipe=DEFAULT_RECIPE, source=GENERAL) as run:
        job = Finetuning(model, sources, settings, seed=0)
        return run_finetune(run, job, (), extras, is_general=True, **facts)


def hard_set(more: Sequence[Review] = ()) -> Source:
    return Source([*written_reviews(HARD_SET), *more], HARD_SET, is_general=True)


def twin_sources() -> list[Source]:
    return [*general_sources(LEFT_OUT), *map(clause_set, REVIEW_SETS), hard_set()]


@cache
def large_tagger(runs: Path) -> Path:
    """It has seen no more than the twin, so it can teach that too."""
    folder, sources = runs / "teacher", twin_sources()
    return trained(folder, ROBERTA, sources, (1600, 8e-5), batch_size=48, frozen_layers=3)


def polished(tagger: Path, sources: Sequence[Source], teacher: Teacher) -> Path:
    """A short last stage, in which a sixth of the labelled rows are sentences that mislead."""
    folder = tagger.parent.with_name(f"{tagger.parent.name}-polished")
    # Real text teaches that "and" joins like judgements, which is not always so.
    terms = [aspect.term.lower() for review in sources[0].reviews for aspect in review.aspects]
    joined = (x for x in pattern_reviews(terms, 20_000, seed=0) if " and " in x.text)
    opposed = [x for x in joined if len({o.sentiment for o in x.opinions or ()}) > 1]
    sources = [*sources, *[hard_set(opposed)] * (len(sources) // 4)]
    return trained(folder, str(tagger), sources, (800, 8e-5), teacher)


def first_stage(runs: Path) -> Path:
    teacher = Teacher(large_tagger(runs), TWIN_TEXT, 1.5)
    return trained(runs / "twin", MINILM, twin_sources(), (7000, 3e-4), teacher)


def english(runs: Path) -> Path:
    """It goes on from the twin's first stage. What that has not seen is read more often."""
    mixture, reviews = general_sources(), list(map(clause_set, REVIEW_SETS))
    new = [source for source in mixture if source.name not in general_names(LEFT_OUT)]
    sources = [*mixture, *new, *reviews, *reviews, *[clause_set(TWEETS)] * 4]
    start, teacher = str(first_stage(runs)), Teacher(large_tagger(runs), OTHER_TEXT, 0.8)
    tagger = trained(runs / "english", start, sources, (3500, 1.8e-4), teacher)
    return polished(tagger, sources, teacher)


def multilingual(runs: Path) -> Path:
    """It has only one set in other languages, so that is read six times as often."""
    *mixture, foreign = for_languages(general_sources(), ["multilingual"])
    sources = [*mixture, *map(clause_set, [*REVIEW_SETS, TWEETS]), hard_set(), *[foreign] * 6]
    folder, teacher = runs / "multilingual", Teacher(large_tagger(runs), TWIN_TEXT, 0.5)
    return trained(folder, MULTILINGUAL_MINILM, sources, (4000, 2e-4), teacher, frozen_layers=4)


def packed(tagger: Path, encoder: str, adapter: Path, languages: Sequence[str] = ()) -> Path:
    """Writes the adapter, and returns the checkpoint that a user would get from it."""
    shutil.rmtree(adapter, ignore_errors=True)
    calibration = fitted_calibration(is_adapted=False, has_clauses=True)
    if encoder == MULTILINGUAL_MINILM:  # it is too sure of its terms, in English too
        calibration = replace(calibration, terms=replace(calibration.terms, minimum=0.5))
    config = replace(tagger_config(str(tagger)), calibration=calibration, languages=[*languages])
    pack(tagger, encoder, RANK, config, adapter)
    shutil.rmtree(checkpoint := tagger.with_name("unpacked"), ignore_errors=True)
    unpack(adapter, checkpoint)
    return checkpoint


def packed_twin(runs: Path = RUNS) -> Path:
    twin = polished(first_stage(runs), twin_sources(), Teacher(large_tagger(runs), TWIN_TEXT, 0.8))
    return packed(twin, MINILM, runs / "twin-polished" / "adapter")


def build_encoder(runs: Path, aware: Path) -> None:
    sets, adapter = [*real_sets(aware), library_set()], packaged.FOLDER / CLAUSE_ENCODER
    encoder = clause_encoder.trained_encoder(runs / CLAUSE_ENCODER, MINILM, sets)
    shutil.rmtree(adapter, ignore_errors=True)
    pack(encoder, MINILM, clause_encoder.RANK, None, adapter)
    write_record(without_licence(encoder), adapter)


def without_licence(checkpoint: Path) -> Record:
    """The data gives none."""
    return {key: value for key, value in lineage(str(checkpoint)).items() if "license" not in key}


def build_tagger(name: str, runs: Path) -> None:
    """The record gains what the card shows."""
    adapter, languages = packaged.FOLDER / name, list[str]()
    if name == ENGLISH_TAGGER:
        checkpoint = packed(english(runs), MINILM, adapter)
        scored, example = ["grocery:test"], _EXAMPLE
    else:
        written = files("dilbert_hf.data.written").joinpath("languages").iterdir()
        languages = ["en", *sorted(file.name.removesuffix(".txt") for file in written)]
        checkpoint = packed(multilingual(runs), MULTILINGUAL_MINILM, adapter, languages)
        scored, example = [f"{name}:test" for name in FOREIGN_TESTS], _FOREIGN_EXAMPLE
    gold = [review for name in scored for review in read_reviews(name)]
    scores = evaluate(checkpoint, gold)
    record = without_licence(checkpoint)
    record["stages"][-1]["languages"] = languages
    record["evaluation"] = {"name": ", ".join(scored), "texts": len(gold), "scores": scores}
    record["example"] = {"text": example, "rows": example_rows(checkpoint, example)}
    write_record(record, adapter)
    print(name, json.dumps(scores))


def example_rows(tagger: Path, text: str) -> list[list[Any]]:
    found = Review.from_dict(AspectExtractor.from_pretrained(tagger)(text))
    return [
        [
            text[clause.start : clause.end],
            clause.sentiment,
            ", ".join(a.term for a in found.aspects if clause.holds(a)),
            ", ".join(o.text for o in found.opinions or () if clause.holds(o)),
        ]
        for clause in found.clauses or ()
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("models", nargs="*", default=MODELS, help=", ".join(MODELS))
    parser.add_argument("--aware", type=Path, help="AWARE's table, for the encoder")
    parser.add_argument("--namespace", help="the Hub user or organisation to push to")
    parser.add_argument("--public", action="store_true", help="make a new repository public")
    parser.add_argument("--runs", type=Path, default=RUNS)
    parser.add_argument("--cards", type=Path, default=ROOT / "model_cards")
    args = parser.parse_args()
    if unknown := set(args.models) - set(MODELS):
        parser.error(f"no packaged model is called {unknown.pop()!r}")
    if CLAUSE_ENCODER in args.models and not args.aware:
        parser.error(f"{CLAUSE_ENCODER} needs --aware, which no script can download")
    report_to_standard_error()
    keep_freed_memory()
    for name in args.models:
        if name == CLAUSE_ENCODER:
            build_encoder(args.runs, args.aware)
        else:
            build_tagger(name, args.runs)
        checkpoint = Path(packaged.unpacked(name))
        shutil.copyfile(checkpoint / "README.md", args.cards / f"{name}.md")
        if args.namespace:
            print(push(checkpoint, f"{args.namespace}/dilbert-{name}", public=args.public))


if __name__ == "__main__":
    try:
        main()
    except DilbertError as error:
        sys.exit(f"build_general: {error}")
