"""From a tagger and reviews of any number to a file of records."""

import json
import logging
import os
import shutil
import sys
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from itertools import chain, islice
from pathlib import Path
from tempfile import TemporaryFile
from typing import Any

from tqdm import tqdm

from dilbert_hf.data.categories import Categories, is_yaml, read_taxonomy
from dilbert_hf.data.inputs import Input
from dilbert_hf.data.own_words import notes_on
from dilbert_hf.data.reading import OnBadRecord
from dilbert_hf.data.records import Review
from dilbert_hf.encoders.files import hub_commit
from dilbert_hf.errors import DilbertError
from dilbert_hf.extraction import tables
from dilbert_hf.extraction.extractor import AspectExtractor, categorizer_of, tagging_of
from dilbert_hf.extraction.headings import settled_by_heading
from dilbert_hf.extraction.language_check import LanguageCheck
from dilbert_hf.extraction.store import Store
from dilbert_hf.fingerprints import identify
from dilbert_hf.launch import is_first_process, process_count
from dilbert_hf.packaged import model_named
from dilbert_hf.tagging.output_reader import MentionKind
from dilbert_hf.writing import RUN_WORK, check_distinct, claiming, replacing

logger = logging.getLogger(__name__)

_PACE_IN_A_LOG = {"mininterval": 30, "maxinterval": 30}  # in seconds


def extract(
    model: str,
    file: Input,
    output: Path | None = None,
    *,
    rejects: Path | None = None,
    categories: Categories | None = None,
    backend: str = "torch",
    mentions: MentionKind | None = None,
    device: str | None = None,
    batch_size: int | None = None,
) -> None:
    """`output` appears only when it is whole. Until then `<output>.partial/` holds the work."""
    is_stream = output is None or (output.exists() and not output.is_file())  # or a pipe, a device
    _check_format(output, is_stream)
    check_distinct([*file.places, *[str(categories)] * is_yaml(categories)], [output, rejects])
    taxonomy = None if categories is None else read_taxonomy(categories)

    def load() -> tuple[AspectExtractor, str]:
        name = model_named(model)
        commit = hub_commit(name)
        options: dict[str, Any] = {"backend": backend, "mentions": mentions, "revision": commit}
        launched = _join_processes()
        own_device = device or (launched if backend == "torch" else None)
        loaded = AspectExtractor.from_pretrained(
            name, device=own_device, categories=taxonomy, **options
        )
        return loaded, f"{commit or identify(name)} {backend} {mentions}"

    if not is_first_process():
        from dilbert_hf.workflows.sharding import follow

        return follow(tagging_of(load()[0], batch_size))
    partial = None if not output or is_stream else Path(f"{output.resolve()}.partial")
    set_aside: Counter[str] = Counter()
    with ExitStack() as stack:
        on_bad_record = stack.enter_context(listing_rejects(rejects))
        reviews = (review for review, _ in file.own_words(set_aside, on_bad_record))
        first = list(islice(reviews, 1))  # a wrong file is reported before the slow imports
        extractor, identity = load()
        tag = tagging_of(extractor, batch_size)
        if process_count() > 1:
            from dilbert_hf.workflows.sharding import leading

            tag = stack.enter_context(leading(tag))
        if partial:
            if partial.exists():
                logger.info("Continuing from %s.", partial)
            stack.enter_context(claiming(partial, RUN_WORK))
        store = stack.enter_context(Store.open(partial and partial / "found.sqlite", identity))
        is_quiet = output is None and (sys.stdout.isatty() or not sys.stderr.isatty())
        bar = stack.enter_context(progress(chain(first, reviews), disable=is_quiet, delay=5))
        tagged = settled(store.tagged(tag, bar), extractor.language_check, set_aside)
        records = categorize(tagged) if (categorize := categorizer_of(extractor)) else tagged
        if output and partial:
            write_records(records, output.resolve(), partial)
        else:
            stream = stack.enter_context(output.open("wb")) if output else sys.stdout.buffer
            stream.writelines(review.to_json_line() for review in records)
    if partial:
        shutil.rmtree(partial)
    for note in notes_on(set_aside):
        logger.info("%s", note)


def settled(
    tagged: Iterable[Review], check: LanguageCheck, set_aside: Counter[str]
) -> Iterator[Review]:
    """The step between the store and the categories, since the store knows only texts."""
    for review in map(check.marked, tagged):
        set_aside["language"] += review.set_aside == "language"
        yield settled_by_heading(review)


def write_records(reviews: Iterable[Review], output: Path, scratch: Path) -> None:
    """As JSON Lines, unless `output` is named as a table. An earlier file stays until the end."""
    for _ in written_to(draft := scratch / "records.jsonl", reviews):
        pass
    if output.suffix.lower() in tables.SUFFIXES:
        tables.write_mentions(draft, output)
    else:
        draft.replace(output)


def written_to(path: Path, reviews: Iterable[Review]) -> Iterator[Review]:
    """Each passes on once it is in the file, so that other work needs no second reading."""
    with path.open("wb") as lines:
        for review in reviews:
            lines.write(review.to_json_line())
            yield review
        lines.flush()
        os.fsync(lines.fileno())


def progress(reviews: Iterable[Review], **options: Any) -> "tqdm[Review]":
    pace: dict[str, Any] = {} if sys.stderr.isatty() else _PACE_IN_A_LOG
    return tqdm(reviews, unit=" reviews", **pace, **options)


@contextmanager
def listing_rejects(path: Path | None) -> Iterator[OnBadRecord | None]:
    """With a path, a bad row is listed there, and does not stop the reading."""
    if not path:
        yield None
        return
    count = 0

    def reject(file: str, place: str, cause: str) -> None:
        nonlocal count
        count += 1
        print(json.dumps({"file": file, "place": place, "cause": cause}), file=listing)

    with TemporaryFile("w+") as listing:  # a failed run leaves an earlier list as it was
        if not os.access(path if path.exists() else path.parent, os.W_OK):
            raise DilbertError(f"{path}: cannot be written")
        yield reject
        listing.seek(0)
        with replacing(path) as draft, draft.open("w") as kept:
            shutil.copyfileobj(listing, kept)
    if count:
        logger.warning("%s: lists %d bad rows, which are not in the output.", path, count)


def _join_processes() -> str | None:
    """Returns the device of this process, if it is one of several."""
    if process_count() == 1:
        return None
    from dilbert_hf.training.processes import process_state

    return str(process_state().device)


def _check_format(output: Path | None, is_stream: bool) -> None:
    suffix = output.suffix.lower() if output else ""
    if suffix in (".xlsx", ".gz"):
        raise DilbertError(f"{output}: name it .jsonl, .csv, .tsv or .parquet")
    if suffix in tables.SUFFIXES and is_stream:
        raise DilbertError(f"{output}: a table needs an ordinary file")
