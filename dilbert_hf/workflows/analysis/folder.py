"""The folder of `analyze`, and what it remembers so that a second run does only what is new."""

import json
import logging
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager
from itertools import chain, islice
from pathlib import Path
from typing import Any

from pydantic import BaseModel

from dilbert_hf.checking.by_review import write_table
from dilbert_hf.data.categories import TAXONOMY_FILE
from dilbert_hf.data.records import Review
from dilbert_hf.errors import DilbertError
from dilbert_hf.extraction.store import Store
from dilbert_hf.fingerprints import identify, text_digest
from dilbert_hf.hub.record import TOPICS
from dilbert_hf.stored import VERSIONS, former_results, upgraded_analysis
from dilbert_hf.workflows.extracting import written_to
from dilbert_hf.writing import claiming, replacing

logger = logging.getLogger(__name__)

_WORK = ".analysis"
_DIGEST_SIZE = len(text_digest(""))
_LEAST_OVERLAP = 0.1  # an export of the last ninety days shares only part with the one before


class State(BaseModel):
    format_version: int = VERSIONS["analysis folder"]
    choices: dict[str, Any] = {}  # of columns, and of what the page shows
    tagger: str | None = None  # a folder; None for the analysis's own
    with_tagger: dict[str, Any] = {}  # options that came with a given one, for the topic model
    packaged: str | None = None  # the tagger of which the own one is a copy
    adapting: dict[str, Any] = {}  # or the options with which it is adapted
    is_adapted: bool = False
    exported_from: str | None = None  # the tagger of which there is an int8 export
    distilled_from: str | None = None  # the tagger that taught the student
    uses_student: bool = False
    categories_given: str | None = None  # a fingerprint of the last --categories
    topics_for: str | None = None  # a fingerprint of the topic model's tagger, labels and options
    topics_from: int = 0  # the number of reviews when it was trained
    unseen_complaints: list[list[str]] = []  # of each labelled review, by a model it did not teach
    former: dict[str, Any] = {}  # what is left of an earlier version's state


class AnalysisFolder:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.work = path / _WORK
        self.aspects = path / "aspects.jsonl"
        self.dropped = path / "dropped.jsonl"
        self.taxonomy = path / TAXONOMY_FILE
        self.own_tagger = path / "tagger" / "model"
        self.topics = path / TOPICS
        self.table = path / "by_review.csv"
        self.labels = path / "labels.csv"
        self.student = path / "student"
        self.export = self.work / "export"
        self.store = self.work / "found.sqlite"
        self.reviews = self.work / "reviews.jsonl"  # so that the input is read only once
        self.state = self._stored_state()

    @classmethod
    @contextmanager
    def claim(cls, path: Path) -> Iterator["AnalysisFolder"]:
        with claiming(path, _WORK):
            folder = cls(path)
            try:
                yield folder
            finally:
                folder.reviews.unlink(missing_ok=True)

    @classmethod
    def around(cls, path: Path) -> "AnalysisFolder | None":
        """The one that `path` is, or whose own tagger it is."""
        path = path.resolve()
        for depth, parts in enumerate([(), ("tagger",), ("tagger", "model")]):
            top = Path(*path.parts[: len(path.parts) - depth])
            if top.joinpath(*parts) == path and (top / _WORK).is_dir():
                return cls(top)
        return None

    def remember(self, **facts: object) -> None:
        self.state = self.state.model_copy(update=facts)
        with replacing(self.work / "state.json") as draft:
            draft.write_text(self.state.model_dump_json(), encoding="utf-8")

    def sample(self, count: int) -> list[str]:
        """Up to so many texts, spread evenly over the reviews."""
        with self.reviews.open("rb") as lines:
            step = 1 + sum(1 for _ in lines) // count
            lines.seek(0)
            return [json.loads(line)["text"] for line in islice(lines, 0, None, step)]

    def take_over_records(self, tagger: str) -> None:
        """Into the store, if an earlier version extracted them."""
        if (former := self.state.former).get("extracted_with"):
            student, records = former_results(former, Path(tagger), records_in(self.aspects))
            reader = str(self.student) if student.get("uses_student") else tagger
            with Store.open(self.store, identify(reader)) as store:
                store.add(records)
            self.remember(former=former | {"extracted_with": None}, **student)

    def check_reviews(self, digests: Collection[bytes]) -> None:
        """Other reviews would silently get this folder's categories and tagger, so are refused."""
        listing, now = self.work / "digests", set(digests)
        earlier = {text_digest(review.text) for review in self._all_records()}
        if not earlier and listing.exists() and self.own_tagger.parent.exists():  # after a kill
            content = listing.read_bytes()
            earlier = {content[n : n + _DIGEST_SIZE] for n in range(0, len(content), _DIGEST_SIZE)}
        if len(now & earlier) < _LEAST_OVERLAP * min(len(now), len(earlier)):
            raise DilbertError(
                f"{self.path}: holds an analysis of other reviews; name another --output, and "
                "give this one's model as --tagger if the reviews are of the same kind"
            )
        listing.write_bytes(b"".join(now))

    def departed(self, digests: Collection[bytes]) -> Iterator[Review]:
        """The earlier records whose text is not among these."""
        return (review for review in self._all_records() if text_digest(review.text) not in digests)

    def replace_records(
        self, records: Iterable[Review], categories: Sequence[str], digests: Collection[bytes]
    ) -> None:
        """Reviews that have left the file are set aside, since its export may be overwritten."""
        draft = self.work / self.aspects.name
        write_table(written_to(draft, records), categories, self.table)
        gone = {(x.id, text_digest(x.text)): x.to_json_line() for x in self.departed(digests)}
        if gone:
            with replacing(self.dropped) as lines:
                lines.write_bytes(b"".join(gone.values()))
            said = "%s earlier reviews are not in this file, so the report drops them; see %s."
            logger.warning(said, f"{len(gone):,}", self.dropped)
        draft.replace(self.aspects)
        if not gone:
            self.dropped.unlink(missing_ok=True)

    def _all_records(self) -> Iterator[Review]:
        return chain(records_in(self.dropped), records_in(self.aspects))

    def _stored_state(self) -> State:
        if not (path := self.work / "state.json").exists():
            return State()
        try:
            return State.model_validate(upgraded_analysis(json.loads(path.read_bytes()), self.path))
        except DilbertError:
            raise
        except (ValueError, LookupError, TypeError) as error:
            advice = "delete it, and give the tagger and the columns again"
            raise DilbertError(f"{path}: is damaged; {advice}") from error


def records_in(path: Path) -> Iterator[Review]:
    """Of a file that `analyze` wrote, if it is there. What a damaged line held is found again."""
    if path.exists():
        with path.open("rb") as lines:
            for line in lines:
                try:
                    yield Review.from_dict(json.loads(line))
                except (ValueError, LookupError, TypeError):
                    logger.warning("%s: a line is damaged, and is passed over.", path)
