"""The folder of `analyze`, and what it remembers so that a second run does only what is new."""

import json
import logging
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from pydantic import BaseModel

from dilbert_hf.data.categories import TAXONOMY_FILE
from dilbert_hf.data.records import Review
from dilbert_hf.errors import DilbertError
from dilbert_hf.fingerprints import text_digest
from dilbert_hf.stored import VERSIONS, upgraded_analysis
from dilbert_hf.writing import claiming, replacing

logger = logging.getLogger(__name__)

_WORK = ".analysis"
_DIGEST_SIZE = len(text_digest(""))
_LEAST_OVERLAP = 0.1  # an export of the last ninety days shares only part with the one before


class State(BaseModel):
    format_version: int = VERSIONS["analysis folder"]
    choices: dict[str, Any] = {}  # of columns, and of what the page shows
    tagger: str | None = None  # a folder or a Hub id; None for the one that was adapted here
    commit: str | None = None  # of a tagger on the Hub
    adapted_with: str | None = None  # a fingerprint of the options, once adapting is finished
    distilled_from: str | None = None  # the tagger that taught the student
    uses_student: bool = False
    categories_given: str | None = None  # a fingerprint of the last --categories,
    categories_file: str | None = None  # and its file
    categories_for: str | None = None  # the tagger for which the category model was made
    records_are_reusable: bool = False  # the store is yet to take over those of `aspects`


class AnalysisFolder:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.work = path / _WORK
        self.aspects = path / "aspects.jsonl"
        self.taxonomy = path / TAXONOMY_FILE
        self.own_tagger = path / "tagger" / "model"
        self.student = path / "student"
        self.store = self.work / "found.sqlite"
        self.reviews = self.work / "reviews.jsonl"  # so that the input is read only once
        self.state = State()

    @classmethod
    @contextmanager
    def claim(cls, path: Path) -> Iterator["AnalysisFolder"]:
        folder = cls(path)
        with claiming(path, _WORK):
            try:
                yield folder
            finally:
                folder.reviews.unlink(missing_ok=True)

    def load(self, tagger: str | None = None, adapting: str | None = None) -> State:
        """A folder of an earlier release may need this run's options to tell what it holds."""
        if (path := self.work / "state.json").exists():
            try:
                stored = upgraded_analysis(
                    json.loads(path.read_bytes()), self.path, tagger, adapting
                )
                self.state = State.model_validate(stored)
            except DilbertError:
                raise
            except (ValueError, LookupError, TypeError) as error:
                advice = "delete it, and give the tagger and the columns again"
                raise DilbertError(f"{path}: is damaged; {advice}") from error
        return self.state

    def remember(self, **facts: object) -> None:
        self.state = self.state.model_copy(update=facts)
        with replacing(self.work / "state.json") as draft:
            draft.write_text(self.state.model_dump_json(), encoding="utf-8")

    def take_reviews(self, digests: Collection[bytes]) -> None:
        """Other reviews would silently get this folder's categories and tagger, so are refused."""
        listing, now = self.work / "digests", set(digests)
        earlier = {text_digest(review.text) for review in records_in(self.aspects)}
        if not earlier and listing.exists() and self.own_tagger.parent.exists():  # after a kill
            content = listing.read_bytes()
            earlier = {content[n : n + _DIGEST_SIZE] for n in range(0, len(content), _DIGEST_SIZE)}
        if len(now & earlier) < _LEAST_OVERLAP * min(len(now), len(earlier)):
            raise DilbertError(
                f"{self.path}: holds an analysis of other reviews; name another --output, and "
                "give this one's model as --tagger if the reviews are of the same kind"
            )
        listing.write_bytes(b"".join(now))
        if earlier - now or (self.path / "dropped.jsonl").exists():
            self._set_aside_all_but(now)

    def _set_aside_all_but(self, digests: Collection[bytes]) -> None:
        """The report is of the file as it is now, but the export may have been overwritten."""
        path = self.path / "dropped.jsonl"
        gone = {
            (review.id, digest): review.to_json_line()
            for file in (path, self.aspects)
            for review in records_in(file)
            if (digest := text_digest(review.text)) not in digests
        }
        if not gone:
            path.unlink(missing_ok=True)
            return
        with replacing(path) as draft:
            draft.write_bytes(b"".join(gone.values()))
        logger.warning(
            "%s earlier reviews are not in this file, so the report drops them. Their records are "
            "kept in %s.",
            f"{len(gone):,}",
            path,
        )


def records_in(path: Path) -> Iterator[Review]:
    """Of a file that `analyze` wrote, if it is there. What a damaged line held is found again."""
    if path.exists():
        with path.open("rb") as lines:
            for line in lines:
                try:
                    yield Review.from_dict(json.loads(line))
                except (ValueError, LookupError, TypeError):
                    logger.warning("%s: a line is damaged, and is passed over.", path)
