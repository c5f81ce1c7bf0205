"""From a tagger and raw text to a small, fast export, and how far the two agree."""

import logging
import os
import shutil
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np

from dilbert_hf.data.corpus import Corpus, store_corpus
from dilbert_hf.data.inputs import Input
from dilbert_hf.data.records import Review
from dilbert_hf.errors import DilbertError
from dilbert_hf.extraction import FAST_BACKEND
from dilbert_hf.extraction.export import check_exportable, export_tagger
from dilbert_hf.extraction.extractor import AspectExtractor, tag_reviews
from dilbert_hf.extraction.torch_backend import load_tagger
from dilbert_hf.recipes.settings import DistilSettings
from dilbert_hf.text.words import sentences
from dilbert_hf.training.processes import once
from dilbert_hf.training.run_folder import RunFolder
from dilbert_hf.training.stages.distil import run_distil
from dilbert_hf.training.trainer import check_settings

logger = logging.getLogger(__name__)

_HELD_OUT = 1500  # sentences, or a tenth of a smaller text
_FOR_SCALES = 200
_FEWEST_SENTENCES = 10
_ENOUGH_SENTENCES = 10_000


def distil(
    model: str | os.PathLike[str],
    text: Input,
    output: Path,
    settings: DistilSettings,
    seed: int = 0,
) -> str:
    """Export a student of `model` to `output`, and return a sentence on their agreement.

    Until then `<output>.partial/` holds the training, which the same call resumes.
    """
    model = os.fspath(model)
    once(lambda: check_exportable(output))
    load_tagger(model)  # a wrong name is explained before the text is read
    sample = once(lambda: _sample(text, settings.sentences + _HELD_OUT, seed))
    count = min(_HELD_OUT, len(sample) // 10)
    check_settings(settings, seed, output.parent)
    logger.info("Training a student on %s sentences.", f"{len(sample) - count:,}")
    with RunFolder.claim(output.with_name(f"{output.name}.partial")) as run:
        student = run_distil(run, model, sample[count:], settings, seed)
        once(lambda: export_tagger(str(student), output, sample[count:][:_FOR_SCALES]))
    once(lambda: shutil.rmtree(run.path, ignore_errors=True))
    return once(lambda: _agreement(model, output, sample[:count]))


def _sample(text: Input, limit: int, seed: int) -> list[str]:
    with TemporaryDirectory() as scratch:
        sample = _distinct_sentences(store_corpus(text.texts(), Path(scratch)), limit, seed)
    if len(sample) < _FEWEST_SENTENCES:
        raise DilbertError(f"{text.name}: the text is too little: {len(sample)} distinct sentences")
    if len(sample) < min(limit, _ENOUGH_SENTENCES):
        logger.warning(
            "%s: has only %d sentences, so the student will be weak.", text.name, len(sample)
        )
    return sample


def _distinct_sentences(corpus: Corpus, limit: int, seed: int) -> list[str]:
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


def _mentions(review: Review) -> Iterator[Any]:
    return ((a.span, a.sentiment, a.category) for a in review.aspects)


def _opinions(review: Review) -> Iterator[Any]:
    for opinion in review.opinions or ():
        term = None if opinion.aspect is None else review.aspects[opinion.aspect].span
        yield opinion.span, opinion.sentiment, term


_COMPARED: dict[str, Callable[[Review], Iterator[Any]]] = {
    "terms": _terms,
    "terms with their sentiment and category": _mentions,
    "opinions with their term and sentiment": _opinions,
}


def _agreement(teacher: str, export: Path, held_out: Sequence[str]) -> str:
    """The F1 of the student's findings, with the teacher's taken for the truth."""
    reviews = [Review(*each) for each in enumerate(held_out)]
    both = [
        list(tag_reviews(AspectExtractor.from_pretrained(name, backend=backend), reviews))
        for name, backend in ((teacher, "torch"), (export, FAST_BACKEND))
    ]
    said = []
    for what, findings in _COMPARED.items():
        one, other = ({(r.id, found) for r in tagged for found in findings(r)} for tagged in both)
        if one or other:
            said.append(f"{2 * len(one & other) / (len(one) + len(other)):.1%} on {what}")
    figures = ", ".join(said) or "unknown, since neither finds anything there"
    return f"Agreement with the teacher (F1) on {len(reviews):,} held-out sentences: {figures}."
