"""The tagger of an analysis. One model reads all reviews, since a change would show as a trend."""

import json
import logging
import shutil
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from dilbert_hf.data.categories import TAXONOMY_FILE, Taxonomy
from dilbert_hf.data.inputs import Input
from dilbert_hf.data.records import Review
from dilbert_hf.data.sources import split_sources
from dilbert_hf.encoders.files import local_copy
from dilbert_hf.errors import DilbertError
from dilbert_hf.extraction import FAST_BACKEND
from dilbert_hf.extraction.extractor import AspectExtractor, tagging_of
from dilbert_hf.extraction.store import Store
from dilbert_hf.fingerprints import fingerprint, identify, text_digest
from dilbert_hf.recipes.catalog import DEFAULT_RECIPE
from dilbert_hf.stored import was_adapted_with
from dilbert_hf.workflows.adapting import adapt
from dilbert_hf.workflows.analysis.folder import AnalysisFolder, records_in
from dilbert_hf.workflows.exporting import export
from dilbert_hf.workflows.extracting import progress

logger = logging.getLogger(__name__)

_CHARACTERS_THAT_REPAY_A_STUDENT = 12_000_000  # a little over two million words
_DEFAULTS = {"recipe": DEFAULT_RECIPE, "seed": 0, "source": fingerprint((True, []))}


def choose_tagger(
    folder: AnalysisFolder, given: str | None, adapting: dict[str, Any], taxonomy: Taxonomy | None
) -> str:
    """The one that is given, else the last one, unless the options for adapting have changed.

    More reviews or other categories are no reason to adapt again: old figures would shift.
    """
    if given:
        name = _checked(local_copy(given))
        is_own = Path(name).resolve() == folder.own_tagger.resolve()
        folder.remember(tagger=None if is_own else str(Path(name).resolve()))
        return name
    before = folder.state
    try:
        if _take_options(folder, adapting) or given == "":
            folder.remember(tagger=None)
        return _kept(folder) or _adapted(folder, adapting, taxonomy)
    except DilbertError:  # a mistyped option must not be remembered
        folder.remember(**dict(before))
        raise


def _kept(folder: AnalysisFolder) -> str | None:
    if name := folder.state.tagger:
        if not Path(name).is_dir():
            raise DilbertError(f"{folder.path}: give its --tagger again, since {name} is not there")
        logger.info('Keeping the tagger %s; --tagger "" goes back to adapting.', name)
        return name
    if folder.state.is_adapted and folder.own_tagger.is_dir():
        logger.info("Keeping the tagger in %s.", folder.own_tagger)
        return str(folder.own_tagger)
    return None


def _adapted(folder: AnalysisFolder, adapting: dict[str, Any], taxonomy: Taxonomy | None) -> str:
    options = folder.state.adapting | adapting
    if "source" not in adapting and options.pop("source", None) not in (None, _DEFAULTS["source"]):
        raise DilbertError(f"{folder.path}: give its --source again, or --source general")
    logger.info("Adapting a tagger to these reviews.")
    adapt(Input.of(folder.reviews), taxonomy, run := folder.own_tagger.parent, **options)
    folder.remember(is_adapted=True)
    (run / TAXONOMY_FILE).unlink(missing_ok=True)  # the one to edit is the folder's
    return str(folder.own_tagger)


def _checked(name: str) -> str:
    """Loading explains what is wrong, but is slow, so only a doubtful folder is loaded."""
    is_whole = all(Path(name, file).is_file() for file in ("config.json", "model.safetensors"))
    if not (is_whole and b"TokenClassification" in Path(name, "config.json").read_bytes()):
        AspectExtractor.from_pretrained(name)
    return name


def _take_options(folder: AnalysisFolder, given: dict[str, Any]) -> bool:
    """Remember them, and tell whether any has changed. A source is remembered by its content."""
    on_general, others = split_sources(given.get("source"))
    source = on_general, [review.to_dict() for each in others for review in each.labeled("train")]
    options = json.loads(json.dumps(given, default=str))
    if "source" in given:
        options["source"] = fingerprint(source)
    if "model" in given and Path(given["model"]).exists():
        options["model"] = str(Path(given["model"]).resolve())
    state = folder.state
    is_changed = any(value != (_DEFAULTS | state.adapting).get(x) for x, value in options.items())
    if given and state.former.get("adapted_with") and not state.adapting:
        is_changed = not was_adapted_with(
            state.former, folder.own_tagger, given | {"source": source}
        )
    folder.remember(
        adapting=state.adapting | options, is_adapted=state.is_adapted and not is_changed
    )
    return is_changed


def choose_reader(
    folder: AnalysisFolder,
    tagger: str,
    lengths: Mapping[bytes, int],
    distil: bool | None,
    seed: int,
) -> str:
    """The tagger, or a student of it where that saves time."""
    is_taught = folder.state.distilled_from == (identity := identify(tagger))
    if distil is None:
        distil = is_taught and folder.state.uses_student
        distil = distil or _repays_a_student(folder, identity, lengths)
    if distil:
        logger.info("A small, fast student extracts; --no-distil uses the tagger itself.")
    if distil and not (is_taught and folder.student.is_dir()):
        shutil.rmtree(draft := folder.work / "student", ignore_errors=True)
        logger.info("%s", export(tagger, draft, distil=Input.of(folder.reviews), seed=seed))
        folder.remember(distilled_from=None)
        shutil.rmtree(folder.student, ignore_errors=True)
        draft.rename(folder.student)
        folder.remember(distilled_from=identity)
    folder.remember(uses_student=distil)
    return str(folder.student) if distil else tagger


def tag_unread(
    folder: AnalysisFolder, reader: str, store: Store, lengths: Mapping[bytes, int]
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
        backend = FAST_BACKEND if folder.state.uses_student else "torch"
        tag = tagging_of(AspectExtractor.from_pretrained(reader, backend=backend))
        for _ in progress(store.tagged(tag, each_once()), total=len(unread)):
            pass


def _repays_a_student(folder: AnalysisFolder, identity: str, lengths: Mapping[bytes, int]) -> bool:
    with Store.open(folder.store, identity) as store:
        unread = sum(length for digest, length in lengths.items() if digest not in store)
    if unread < _CHARACTERS_THAT_REPAY_A_STUDENT:
        return False
    from dilbert_hf.encoders.devices import best_device

    return best_device().type == "cpu"
