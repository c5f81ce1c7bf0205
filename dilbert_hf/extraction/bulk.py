"""Extraction to a file that survives a kill."""

import hashlib
import json
import logging
import os
import shutil
from collections.abc import Iterable, Iterator
from itertools import chain, islice, tee
from pathlib import Path

from filelock import FileLock, Timeout

from dilbert_hf.data.records import Review
from dilbert_hf.errors import DilbertError
from dilbert_hf.extraction import tables
from dilbert_hf.extraction.chunks import Work, chunks

logger = logging.getLogger(__name__)


def extract_to_file(tag: Work, identity: str, reviews: Iterable[Review], output: Path) -> None:
    """Write to `output`, in JSON Lines unless named as a table. It appears only when it is whole.

    Until then `<output>.partial/` holds the records so far and a journal: a line for each chunk,
    with a hash of its input and of `identity` (the model and its settings). A rerun keeps the
    chunks that still match, so the input may be a pipe, or may have been mended further down.
    """
    work = output.with_name(f"{output.name}.partial")
    records, journal = work / "records.jsonl", work / "journal.jsonl"
    if work.exists() and not (work / "lock").exists() and not journal.exists():
        raise DilbertError(f"{work}: is in the way, and dilbert did not write it")
    work.mkdir(parents=True, exist_ok=True)
    try:
        with FileLock(work / "lock", timeout=0):
            _catch_up(tag, identity, reviews, records, journal)
            if output.suffix.lower() in tables.SUFFIXES:
                tables.write_mentions(records, output)
            else:
                records.replace(output)
    except Timeout:
        raise DilbertError(f"{output}: another run is writing this file") from None
    shutil.rmtree(work)


def _catch_up(
    tag: Work, identity: str, reviews: Iterable[Review], records_path: Path, journal_path: Path
) -> None:
    """Both files are closed when this returns, so that Windows can rename them."""
    with records_path.open("ab", buffering=0) as records, journal_path.open("ab") as journal:
        waiting: Iterator[tuple[str, list[Review]]]
        waiting = ((_digest(identity, chunk), chunk) for chunk in chunks(reviews))
        records_end = journal_end = 0
        for digest, in_records, in_journal in _journal(journal_path, records_path):
            first = list(islice(waiting, 1))
            if not first or first[0][0] != digest:
                waiting = chain(first, waiting)
                break
            if not records_end:
                logger.info("Continuing from %s.", records_path.parent)
            records_end, journal_end = in_records, in_journal
        journal.truncate(journal_end)
        records.truncate(records_end)
        waiting, ahead = tee(waiting)
        for (digest, _), tagged in zip(waiting, tag(chunk for _, chunk in ahead), strict=True):
            lines = memoryview(b"".join(review.to_json_line() for review in tagged))
            while lines:  # a filling disk takes part of a write before it refuses the rest
                written = records.write(lines)
                lines, records_end = lines[written:], records_end + written
            os.fsync(records.fileno())
            journal.write(json.dumps([digest, records_end]).encode() + b"\n")
            journal.flush()


def _digest(identity: str, chunk: list[Review]) -> str:
    lines = (review.to_json_line() for review in chunk)
    return hashlib.sha256(b"".join([identity.encode(), *lines])).hexdigest()


def _journal(journal: Path, records: Path) -> Iterator[tuple[str, int, int]]:
    """Each finished chunk's hash, and where it ends in the records and in the journal."""
    journal_end = 0
    for line in journal.read_bytes().splitlines(keepends=True):
        try:
            digest, records_end = json.loads(line)
        except (ValueError, TypeError):
            return
        if not line.endswith(b"\n") or records_end > records.stat().st_size:
            return
        journal_end += len(line)
        yield digest, records_end, journal_end
