"""The folder of `analyze`, and what it remembers so that a second run does only what is new."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from heapq import nsmallest
from pathlib import Path

from filelock import FileLock, Timeout
from pydantic import BaseModel, ValidationError

from dilbert_hf.errors import DilbertError
from dilbert_hf.writing import replacing

FORMAT_VERSION = 1

_WORK = ".analysis"  # marks the folder as ours
_TEXTS_REMEMBERED = 200
_LEAST_OVERLAP = 0.1  # an export of the last ninety days shares only part with the one before


class _State(BaseModel):
    format_version: int = FORMAT_VERSION
    texts: list[str] = []  # digests of some reviews, by which a file is known again when it grows
    adapted_with: str | None = None  # a fingerprint of what the tagger was made from
    extracted_with: str | None = None  # and of what wrote the aspects
    distilled_from: str | None = None  # and of the tagger that taught the student


class AnalysisFolder:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.reviews = path / _WORK / "reviews.jsonl"  # so that the input is read only once
        self._state_path = path / _WORK / "state.json"
        self.state = _State()

    @classmethod
    @contextmanager
    def claim(cls, path: Path) -> Iterator["AnalysisFolder"]:
        is_foreign = path.exists() and not (path / _WORK).is_dir()
        if is_foreign and (not path.is_dir() or any(path.iterdir())):
            raise DilbertError(f"{path}: holds files that analyze did not write; name another")
        (path / _WORK).mkdir(parents=True, exist_ok=True)
        folder, lock = cls(path), FileLock(path / _WORK / "lock", timeout=0)
        try:
            lock.acquire()
        except Timeout:
            raise DilbertError(f"{path}: another run is using this folder") from None
        try:
            folder._load()
            yield folder
        finally:
            folder.reviews.unlink(missing_ok=True)
            lock.release()

    def check_same_reviews(self, digests: Iterable[bytes]) -> None:
        """Other reviews would silently get this folder's categories and tagger."""
        now, earlier = {digest.hex() for digest in digests}, self.state.texts
        has_results = any(path.name != _WORK for path in self.path.iterdir())
        if has_results and len(now.intersection(earlier)) < _LEAST_OVERLAP * len(earlier):
            raise DilbertError(
                f"{self.path}: holds an analysis of other reviews; name another --output, and "
                "give this one's model as --tagger if the reviews are of the same kind"
            )
        self.remember(texts=nsmallest(_TEXTS_REMEMBERED, now))

    def remember(self, **facts: object) -> None:
        self.state = self.state.model_copy(update=facts)
        with replacing(self._state_path) as draft:
            draft.write_text(self.state.model_dump_json(), encoding="utf-8")

    def _load(self) -> None:
        try:
            self.state = _State.model_validate_json(self._state_path.read_bytes())
        except (FileNotFoundError, ValidationError):  # the work is done again
            return
        if self.state.format_version > FORMAT_VERSION:
            raise DilbertError(f"{self.path}: written by a newer dilbert_hf; upgrade to use it")
