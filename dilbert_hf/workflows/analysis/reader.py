"""The form of the tagger that reads an analysis: itself, its int8 export, or a student of it."""

import logging
import shutil
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from dilbert_hf.data.chunks import chunks
from dilbert_hf.data.inputs import Input
from dilbert_hf.data.records import Review
from dilbert_hf.encoders.onnx_backend import MODEL_FILES, SENTENCES_FOR_SCALES
from dilbert_hf.extraction import FAST_BACKEND
from dilbert_hf.extraction.extractor import tagging_of, without_categories
from dilbert_hf.extraction.store import Store
from dilbert_hf.fingerprints import identify, text_digest
from dilbert_hf.recipes.settings import DistilSettings
from dilbert_hf.text.words import encodable, sentences
from dilbert_hf.workflows.analysis.folder import AnalysisFolder, records_in
from dilbert_hf.workflows.exporting import write_export, write_student
from dilbert_hf.workflows.extracting import progress

logger = logging.getLogger(__name__)

# In characters that are still to be read. Less text is read before either would be ready.
_REPAYS_AN_EXPORT = 500_000
_REPAYS_A_STUDENT = 20_000_000


class Reader(NamedTuple):
    folder: str
    backend: str = FAST_BACKEND


def choose_reader(
    folder: AnalysisFolder,
    tagger: str,
    lengths: Mapping[bytes, int],
    distil: bool | None,
    seed: int,
) -> Reader:
    """Whichever takes the least time. It seldom changes, since that shifts old figures."""
    state, identity = folder.state, identify(tagger)
    is_taught = state.distilled_from == identity
    is_exported = state.exported_from == identity and folder.export.is_dir()
    exported = Reader(str(folder.export))

    def is_repaid(least: int) -> bool:
        with Store.open(
            folder.store, identify(exported.folder) if is_exported else identity
        ) as old:
            if sum(length for digest, length in lengths.items() if digest not in old) < least:
                return False
        from dilbert_hf.encoders.devices import best_device

        return best_device().type == "cpu"

    if distil is None:
        distil = (is_taught and state.uses_student) or is_repaid(_REPAYS_A_STUDENT)
    if distil:
        logger.info("A small, fast student extracts; --no-distil uses the tagger itself.")
        if not (is_taught and folder.student.is_dir()):
            _train_student(folder, tagger, identity, seed)
    folder.remember(uses_student=distil)
    if distil:
        return Reader(str(folder.student))
    mostly_new = max(_REPAYS_AN_EXPORT, sum(lengths.values()) // 2)
    if is_exported or (is_repaid(mostly_new) and _exports(folder, tagger, identity)):
        return exported
    return Reader(tagger, "torch")


def tag_unread(
    folder: AnalysisFolder, reader: Reader, store: Store, lengths: Mapping[bytes, int]
) -> None:
    """If there is nothing new, no model is loaded."""
    unread = {digest for digest in lengths if digest not in store}
    counts = f"{len(unread):,}", f"{len(lengths):,}"
    logger.info("Extracting from %s new reviews, of %s distinct ones.", *counts)

    def each_once() -> Iterator[Review]:
        for review in records_in(folder.reviews):
            if (digest := text_digest(review.text)) in unread:
                unread.remove(digest)
                yield review

    if unread:
        tag = tagging_of(without_categories(*reader))
        for found in tag(chunks(progress(each_once(), total=len(unread)))):
            store.add(found)


def _exports(folder: AnalysisFolder, tagger: str, identity: str) -> bool:
    """The scales of int8 are fitted to these very reviews."""
    logger.info("Converting the tagger to int8, which reads faster.")
    folder.remember(exported_from=None)
    shutil.rmtree(folder.export, ignore_errors=True)
    sample = [
        sentence
        for text in folder.sample(SENTENCES_FOR_SCALES)
        for sentence in sentences(encodable(text))
    ]
    try:
        write_export(
            tagger, tagger, folder.export, sample[:: 1 + len(sample) // SENTENCES_FOR_SCALES]
        )
    except Exception as error:  # a model of any family may defeat the exporter, in any way
        logger.warning("Reading with PyTorch, which is slower: %s.", error)
        return False
    (folder.export / MODEL_FILES["onnx"]).unlink()
    folder.remember(exported_from=identity)
    return True


def _train_student(folder: AnalysisFolder, tagger: str, identity: str, seed: int) -> None:
    shutil.rmtree(draft := folder.work / "student", ignore_errors=True)
    text = Input.of(folder.reviews)
    logger.info("%s", write_student(tagger, text, draft.resolve(), DistilSettings(), seed))
    folder.remember(distilled_from=None)
    shutil.rmtree(folder.student, ignore_errors=True)
    draft.rename(folder.student)
    folder.remember(distilled_from=identity)
