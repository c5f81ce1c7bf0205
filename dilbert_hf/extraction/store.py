"""What taggers found, kept by text and model, so that no text is read twice.

This one store passes over repeated reviews, resumes after a kill, and serves a file that has grown.
It holds no categories, which are applied to its records, but it holds the clauses' vectors.
"""

import json
import sqlite3
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass
from itertools import tee
from pathlib import Path
from typing import NamedTuple

import numpy as np

from dilbert_hf.data.chunks import Chunk, TagChunks, chunks, on_threads
from dilbert_hf.data.records import Review
from dilbert_hf.errors import CannotSave, DilbertError
from dilbert_hf.fingerprints import text_digest
from dilbert_hf.similarity.table import unit
from dilbert_hf.topics.encoder import Encoder, Vectors, in_bytes

_DECODING = 2  # raise it when the same tagger would give other records
_TEXTS_AT_ONCE = 5000  # to bound memory
_TABLES = """
CREATE TABLE IF NOT EXISTS found (model, digest, spans, UNIQUE (model, digest));
CREATE TABLE IF NOT EXISTS vectors (digest UNIQUE, vector);
"""


class _Batch(NamedTuple):
    """Texts on their way to their vectors. The dictionaries are by text."""

    texts: Sequence[str]
    digests: dict[str, bytes]
    known: dict[str, bytes]
    new: dict[str, bytes]


@dataclass(frozen=True)
class Store:
    database: sqlite3.Connection
    model: str  # whatever tells this tagger, and the way that it is run, from any other

    @classmethod
    @contextmanager
    def open(cls, path: Path | None, model: str) -> Iterator["Store"]:
        """Without a path, it lasts as long as the block."""
        try:
            with closing(sqlite3.connect(path or "")) as database:
                database.executescript(_TABLES)
                yield cls(database, f"{model} {_DECODING}")
        except sqlite3.OperationalError as error:
            raise CannotSave(path or "the temporary folder", error) from error
        except sqlite3.DatabaseError as error:
            raise DilbertError(f"{path}: is damaged; delete it to extract afresh") from error

    def __contains__(self, digest: bytes) -> bool:
        return self._spans(digest) is not None

    def add(self, reviews: Iterable[Review]) -> None:
        """All or none are kept."""

        def row(review: Review) -> tuple[str, bytes, str]:
            bare = Review("", "").with_spans_of(review)
            return self.model, text_digest(review.text), json.dumps(bare.to_dict())

        with self.database:
            self.database.executemany(
                "INSERT OR IGNORE INTO found VALUES (?, ?, ?)", map(row, reviews)
            )

    def filled(self, review: Review) -> Review:
        """With what was found in its text, which must be here."""
        found = Review.from_dict(json.loads(self._spans(text_digest(review.text)) or ""))
        return review.with_spans_of(found)

    def tagged(self, tag: TagChunks, reviews: Iterable[Review]) -> Iterator[Review]:
        """Lazily and in order. What `tag` is handed does not depend on how far it reads ahead."""
        underway: set[str] = set()

        def unread(chunk: Chunk) -> Chunk:
            texts = dict.fromkeys(review.text for review in chunk)
            new = [text for text in texts if text not in underway and text_digest(text) not in self]
            underway.update(new)
            return [Review("", text) for text in new]

        waiting, ahead = tee(chunks(reviews))
        for chunk, found in zip(waiting, tag(map(unread, ahead)), strict=True):
            self.add(found)
            underway.difference_update(review.text for review in found)
            yield from map(self.filled, chunk)

    def vectors(self, encoder: Encoder, texts: Sequence[str]) -> Vectors:
        """As `encoder.rounded` gives them."""
        batches = (texts[n : n + _TEXTS_AT_ONCE] for n in range(0, len(texts), _TEXTS_AT_ONCE))
        return np.concatenate(list(self.vectors_of_each(encoder, batches)))

    def vectors_of_each(
        self, encoder: Encoder, batches: Iterable[Sequence[str]]
    ) -> Iterator[Vectors]:
        """The encoder works ahead, on other threads. Only the caller's touches the database."""

        def looked_up(texts: Sequence[str]) -> _Batch:
            digests = {text: text_digest(encoder.digest + text) for text in texts}
            query, ask = "SELECT vector FROM vectors WHERE digest = ?", self.database.execute
            with self.database:
                ask("BEGIN")  # or each query would lock the file anew
                known = {text: row[0] for text, x in digests.items() for row in ask(query, [x])}
            return _Batch(texts, digests, known, {})

        def encoded(batch: _Batch) -> _Batch:
            if new := [text for text in batch.digests if text not in batch.known]:
                batch.new.update(zip(new, map(bytes, in_bytes(encoder(new))), strict=True))
            return batch

        for texts, digests, known, new in on_threads(encoded, 2, map(looked_up, batches)):
            with self.database:
                added = ((digests[text], vector) for text, vector in new.items())
                self.database.executemany("INSERT OR IGNORE INTO vectors VALUES (?, ?)", added)
            stored = np.frombuffer(b"".join(map((known | new).__getitem__, texts)), "i1")
            yield unit(stored.reshape(len(texts), -1).astype(np.float32))

    def _spans(self, digest: bytes) -> str | None:
        query = "SELECT spans FROM found WHERE model = ? AND digest = ?"
        return next(
            (spans for (spans,) in self.database.execute(query, (self.model, digest))), None
        )
