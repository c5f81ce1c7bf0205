"""The extraction of `analyze`: only what is new, and by a student where that saves time."""

import json
import logging
import shutil
import sys
from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from tqdm import tqdm

from dilbert_hf import __version__
from dilbert_hf.data.inputs import Input
from dilbert_hf.data.records import Review
from dilbert_hf.extraction import FAST_BACKEND
from dilbert_hf.extraction.bulk import extract_to_file
from dilbert_hf.extraction.chunks import Chunk, Work, without_repeats
from dilbert_hf.extraction.extractor import AspectExtractor, work_of
from dilbert_hf.extraction.reuse import EarlierOutput, text_digest
from dilbert_hf.fingerprints import identify
from dilbert_hf.recipes.settings import DistilSettings
from dilbert_hf.workflows.analysis_folder import AnalysisFolder

logger = logging.getLogger(__name__)

_CHARACTERS_THAT_REPAY_A_STUDENT = 12_000_000  # a little over two million words
_PACE_IN_A_LOG = {"mininterval": 30, "maxinterval": 30}  # in seconds


class Text(NamedTuple):
    """What is kept in memory of each review."""

    digest: bytes
    length: int

    @classmethod
    def of(cls, text: str) -> "Text":
        return cls(text_digest(text), len(text))


def extract_new(
    folder: AnalysisFolder, tagger: str, texts: Sequence[Text], distil: bool | None, seed: int
) -> Path:
    """One model reads all the reviews, since a change of model would show as a trend."""
    path, by_tagger = folder.path / "aspects.jsonl", f"{identify(tagger)} {__version__}"
    by_student, earlier_by = f"{by_tagger} distilled", folder.state.extracted_with
    earlier = EarlierOutput(path if earlier_by in (by_tagger, by_student) else None)
    if distil is None:
        unread = sum(text.length for text in set(texts) if text.digest not in earlier)
        distil = earlier_by == by_student or _repays_a_student(unread)
    identity, model, backend = by_tagger, tagger, "torch"
    if distil:
        identity, model, backend = by_student, _student(folder, tagger, seed), FAST_BACKEND
    # Before anything is deleted: a mistyped tagger must not cost the earlier results.
    extractor = AspectExtractor.from_pretrained(model, backend=backend)
    if identity != earlier_by:
        path.unlink(missing_ok=True)
        folder.remember(extracted_with=identity)
        earlier = EarlierOutput(None)
    is_new = [text.digest not in earlier for text in texts]
    unread = sum(is_new)
    logger.info("Extracting from %s new reviews, of %s.", f"{unread:,}", f"{len(is_new):,}")

    def reviews() -> Iterator[Review]:
        nonlocal unread
        with folder.reviews.open("rb") as lines:
            for line, counts in zip(lines, is_new, strict=True):
                unread -= counts
                yield _review_of(line)

    def tag_new(given: Iterable[Chunk]) -> Iterator[Chunk]:
        for tagged in without_repeats(work_of(extractor), given):
            bar.total = bar.n + len(tagged) + unread  # what a killed run finished never comes here
            bar.update(len(tagged))
            yield tagged

    work: Work = partial(earlier.tag, tag_new)
    pace: dict[str, Any] = {} if sys.stderr.isatty() else _PACE_IN_A_LOG
    with tqdm(total=unread, unit=" reviews", disable=not unread, **pace) as bar:
        extract_to_file(work, identity, reviews(), path)
    return path


def _repays_a_student(characters: int) -> bool:
    if characters < _CHARACTERS_THAT_REPAY_A_STUDENT:
        return False
    import torch

    return not torch.accelerator.is_available()


def _student(folder: AnalysisFolder, tagger: str, seed: int) -> str:
    from dilbert_hf.workflows.distilling import distil

    path, teacher = folder.path / "student", identify(tagger)
    logger.info("A small, fast student of the tagger extracts; --no-distil uses the tagger itself.")
    if teacher != folder.state.distilled_from or not path.is_dir():
        folder.remember(distilled_from=None)
        shutil.rmtree(path, ignore_errors=True)
        logger.info("%s", distil(tagger, Input.of(folder.reviews), path, DistilSettings(), seed))
        folder.remember(distilled_from=teacher)
    return str(path)


def _review_of(line: bytes) -> Review:
    record = json.loads(line)
    identifier, text, _ = (record.pop(key) for key in ("id", "text", "aspects"))
    return Review(identifier, text, columns=record)
