"""The tagger of an analysis. One model reads all reviews, since a change would show as a trend."""

import logging
import shutil
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

from dilbert_hf.data.inputs import Input
from dilbert_hf.data.records import Review
from dilbert_hf.encoders.files import hub_commit
from dilbert_hf.errors import DilbertError
from dilbert_hf.extraction import FAST_BACKEND
from dilbert_hf.extraction.extractor import AspectExtractor, tagging_of
from dilbert_hf.extraction.store import Store
from dilbert_hf.fingerprints import identify, text_digest
from dilbert_hf.workflows.analysis.folder import AnalysisFolder, records_in
from dilbert_hf.workflows.extracting import progress

logger = logging.getLogger(__name__)

_CHARACTERS_THAT_REPAY_A_STUDENT = 12_000_000  # a little over two million words


@dataclass(frozen=True)
class Model:
    name: str
    commit: str | None = None  # of a Hub id
    backend: str = "torch"

    @cached_property
    def identity(self) -> str:
        return self.commit or identify(self.name)


def named_tagger(folder: AnalysisFolder, given: str | None) -> Model | None:
    """The one that is given, else the one that was given last time. `""` forgets that one."""
    if given:
        return Model(given, hub_commit(given))
    if given == "" or not (name := folder.state.tagger):
        return None
    if Path(name).is_absolute() and not Path(name).exists():
        raise DilbertError(f"{folder.path}: its tagger {name} is gone; give another as --tagger")
    logger.info("Keeping the tagger %s.", name)
    return Model(name, hub_commit(name, folder.state.commit))


def remember_tagger(folder: AnalysisFolder, tagger: Model, reader: Model) -> None:
    name = tagger.name if tagger.commit else str(Path(tagger.name).resolve())
    is_own = name == str(folder.own_tagger.resolve())
    folder.remember(
        tagger=None if is_own else name, commit=tagger.commit, uses_student=reader != tagger
    )


def take_over_records(folder: AnalysisFolder) -> None:
    """Into the store, from a folder that had none."""
    state = folder.state
    name = folder.student if state.uses_student else state.tagger or folder.own_tagger

    def bare(review: Review) -> Review:
        aspects = tuple(replace(a, category=None, merged_into=None) for a in review.aspects)
        opinions = review.opinions and tuple(replace(o, category=None) for o in review.opinions)
        return replace(review, aspects=aspects, opinions=opinions)

    if state.records_are_reusable:
        with Store.open(folder.store, identify(str(name))) as store:
            store.add(map(bare, records_in(folder.aspects)))
        folder.remember(records_are_reusable=False)


def choose_reader(
    folder: AnalysisFolder,
    tagger: Model,
    lengths: Mapping[bytes, int],
    distil: bool | None,
    seed: int,
) -> Model:
    """The tagger, or a student of it where that saves time."""
    is_taught = folder.state.distilled_from == tagger.identity
    if distil is None:
        distil = (is_taught and folder.state.uses_student) or _repays_a_student(
            folder, tagger, lengths
        )
    if not distil:
        return tagger
    logger.info("A small, fast student of the tagger extracts; --no-distil uses the tagger itself.")
    if not (is_taught and folder.student.is_dir()):
        from dilbert_hf.workflows.exporting import export

        folder.remember(distilled_from=None)
        shutil.rmtree(folder.student, ignore_errors=True)
        text = Input.of(folder.reviews)
        logger.info("%s", export(tagger.name, folder.student, distil=text, seed=seed))
        folder.remember(distilled_from=tagger.identity)
    return Model(str(folder.student), backend=FAST_BACKEND)


def tag_unread(
    folder: AnalysisFolder, reader: Model, store: Store, lengths: Mapping[bytes, int]
) -> None:
    """If there is nothing new, no model is loaded."""
    unread = {digest for digest in lengths if digest not in store}
    logger.info(
        "Extracting from %s new reviews, of %s distinct ones.",
        f"{len(unread):,}",
        f"{len(lengths):,}",
    )

    def each_once() -> Iterator[Review]:
        for review in records_in(folder.reviews):
            if (digest := text_digest(review.text)) in unread:
                unread.remove(digest)
                yield review

    if unread:
        options: dict[str, Any] = {"backend": reader.backend, "revision": reader.commit}
        tag = tagging_of(AspectExtractor.from_pretrained(reader.name, **options))
        for _ in progress(store.tagged(tag, each_once()), total=len(unread)):
            pass


def _repays_a_student(folder: AnalysisFolder, tagger: Model, lengths: Mapping[bytes, int]) -> bool:
    with Store.open(folder.store, tagger.identity) as store:
        unread = sum(length for digest, length in lengths.items() if digest not in store)
    if unread < _CHARACTERS_THAT_REPAY_A_STUDENT:
        return False
    from dilbert_hf.encoders.devices import best_device

    return best_device().type == "cpu"
