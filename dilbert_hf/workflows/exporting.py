"""From a tagger to its ONNX form, or with raw text to that of a small, fast student."""

import logging
import shutil
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Any

import numpy as np

from dilbert_hf.data.inputs import Input
from dilbert_hf.data.records import Review
from dilbert_hf.encoders.onnx_backend import CARRIED_CONFIG, MODEL_FILES, SENTENCES_FOR_SCALES
from dilbert_hf.errors import DilbertError
from dilbert_hf.extraction import FAST_BACKEND
from dilbert_hf.extraction.categories import own_categories
from dilbert_hf.extraction.extractor import AspectExtractor, tag_reviews, without_categories
from dilbert_hf.hub.card import write_card
from dilbert_hf.hub.record import lineage, write_record
from dilbert_hf.packaged import model_named
from dilbert_hf.recipes.overrides import with_own_settings
from dilbert_hf.recipes.settings import DistilSettings
from dilbert_hf.text.words import sentences
from dilbert_hf.writing import check_distinct, drafting, replacing

if TYPE_CHECKING:
    from dilbert_hf.data.corpus import Corpus

logger = logging.getLogger(__name__)

_HELD_OUT = 1500  # sentences, or a tenth of a smaller text
_FEWEST_SENTENCES = 10
_ENOUGH_SENTENCES = 10_000


def export(
    model: str,
    output: Path | None = None,
    *,
    distil: Input | None = None,
    settings: Mapping[str, Any] | None = None,
    seed: int = 0,
) -> str | None:
    """`output` appears only when it is whole. For a student, returns how far the two agree."""
    if output is None:
        if distil or settings or not Path(model).is_dir():
            raise DilbertError("give --output; only a tagger's own folder can take its export")
        _add_export(Path(model))
        return None
    model = model_named(model)
    if output.exists() and (not output.is_dir() or any(output.iterdir())):
        raise DilbertError(f"{output}: already exists; remove it or name another folder")
    agreement = None
    if distil:
        check_distinct(distil.places, [output])
        chosen = with_own_settings("distil", DistilSettings(), settings or {})
        agreement = write_student(model, distil, output.resolve(), chosen, seed)
    elif settings:
        raise DilbertError("--set goes with --distil")
    else:
        write_export(model, model, output)
    logger.info("Saved in %s, for --backend onnx or onnx-int8.", output)
    return agreement


def write_export(weights: str, tagger: str, output: Path, sample: Sequence[str] = ()) -> None:
    """The weights may be a student's. The categories and the record are the tagger's."""
    from dilbert_hf.extraction.export import write_onnx

    with drafting(output) as draft:
        draft.mkdir()
        write_onnx(weights, draft, sample)
        if categories := own_categories(tagger):
            categories.copy_into(draft, as_export=True)
        record = lineage(tagger) | {"export": "tagger" if weights == tagger else "student"}
        record.pop("evaluation", None)  # those scores are not the export's own
        write_record(record, draft)
        write_card(record, draft)


def _add_export(tagger: Path) -> None:
    """Its config comes last, since that says that there is one."""
    with TemporaryDirectory(prefix=".", dir=tagger) as scratch:
        write_export(str(tagger), str(tagger), written := Path(scratch, "export"))
        (written / "config.json").rename(written / CARRIED_CONFIG)
        for name in (*MODEL_FILES.values(), CARRIED_CONFIG):
            with replacing(tagger / name) as draft:
                shutil.copyfile(written / name, draft)
    logger.info("%s now also runs with --backend onnx or onnx-int8.", tagger)


def write_student(
    model: str, text: Input, output: Path, settings: DistilSettings, seed: int
) -> str:
    """Returns how far the two agree. `<output>.partial/` lets the same call resume."""
    from dilbert_hf.extraction.torch_backend import load_tagger
    from dilbert_hf.training.processes import once
    from dilbert_hf.training.run_folder import RunFolder
    from dilbert_hf.training.stages.distil import run_distil
    from dilbert_hf.training.trainer import check_settings

    load_tagger(model)  # a wrong name is explained before the text is read
    sample = once(lambda: _sample(text, settings.sentences + _HELD_OUT, seed))
    count = min(_HELD_OUT, len(sample) // 10)
    check_settings(settings, seed, output.parent)
    logger.info("Training a student on %s sentences.", f"{len(sample) - count:,}")
    with RunFolder.claim(output.with_name(f"{output.name}.partial")) as run:
        student = run_distil(run, model, sample[count:], settings, seed)
        once(
            lambda: write_export(str(student), model, output, sample[count:][:SENTENCES_FOR_SCALES])
        )
    once(lambda: shutil.rmtree(run.path, ignore_errors=True))
    return once(lambda: _agreement(model, output, sample[:count]))


def _sample(text: Input, limit: int, seed: int) -> list[str]:
    from dilbert_hf.data.corpus import store_corpus

    with TemporaryDirectory() as scratch:
        sample = _distinct_sentences(store_corpus(text.texts(), Path(scratch)), limit, seed)
    if len(sample) < _FEWEST_SENTENCES:
        raise DilbertError(f"{text.name}: the text is too little: {len(sample)} distinct sentences")
    if len(sample) < min(limit, _ENOUGH_SENTENCES):
        logger.warning(
            "%s: has only %d sentences, so the student will be weak.", text.name, len(sample)
        )
    return sample


def _distinct_sentences(corpus: "Corpus", limit: int, seed: int) -> list[str]:
    """Of reviews in a random order, so that only as many are split as are needed."""
    found: dict[str, None] = {}
    for row in np.random.default_rng(seed).permutation(len(corpus)).tolist():
        parts = sentences(corpus.dataset[row]["text"])
        found |= dict.fromkeys(part for part in parts if any(map(str.isalnum, part)))
        if len(found) >= limit:
            break
    return list(found)[:limit]


def _terms(review: Review) -> Iterator[Any]:
    return (aspect.span for aspect in review.aspects)


def _felt_terms(review: Review) -> Iterator[Any]:
    return ((a.span, a.sentiment, a.category) for a in review.aspects)


def _opinions(review: Review) -> Iterator[Any]:
    for opinion in review.opinions or ():
        term = None if opinion.aspect is None else review.aspects[opinion.aspect].span
        yield opinion.span, opinion.sentiment, term


def _complaints(review: Review) -> Iterator[Any]:
    return (clause.span for clause in review.clauses or () if clause.sentiment == "negative")


_COMPARED: dict[str, Callable[[Review], Iterator[Any]]] = {
    "terms": _terms,
    "terms with their sentiment and category": _felt_terms,
    "opinions with their term and sentiment": _opinions,
    "clauses that complain": _complaints,
}


def _agreement(teacher: str, export: Path, held_out: Sequence[str]) -> str:
    """The F1 of the student's findings, with the teacher's taken for the truth."""
    reviews = [Review(*each) for each in enumerate(held_out)]
    # The tagger of an analysis gets its categories only after the reviews are read.
    load = AspectExtractor.from_pretrained if own_categories(teacher) else without_categories
    large, small = load(teacher, backend="torch"), load(str(export), backend=FAST_BACKEND)
    small.language_check = large.language_check  # so that it warns only once
    both = [list(tag_reviews(extractor, reviews)) for extractor in (large, small)]
    said = []
    for what, findings in _COMPARED.items():
        one, other = ({(r.id, found) for r in tagged for found in findings(r)} for tagged in both)
        if one or other:
            said.append(f"{2 * len(one & other) / (len(one) + len(other)):.1%} on {what}")
    figures = ", ".join(said) or "unknown, since neither finds anything there"
    return f"Agreement with the teacher (F1) on {len(reviews):,} held-out sentences: {figures}."
