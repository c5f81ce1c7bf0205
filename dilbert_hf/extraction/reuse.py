"""Extraction that passes over the texts of an earlier output, wherever they now stand."""

import hashlib
import json
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import tee
from pathlib import Path

from dilbert_hf.data.records import Aspect, CategorizedAspect, Opinion, Review
from dilbert_hf.extraction.chunks import Chunk, Work


def text_digest(text: str) -> bytes:
    return hashlib.blake2b(text.encode(errors="surrogatepass"), digest_size=16).digest()


class EarlierOutput:
    """JSON Lines that the same tagger wrote. A line that cannot be read is extracted again."""

    def __init__(self, path: Path | None) -> None:
        self._path = path or Path()
        self._offsets: dict[bytes, int] = {}
        if path and path.exists():
            with path.open("rb") as lines:
                offset = 0
                for line in lines:
                    if review := _parsed(line):
                        self._offsets[text_digest(review.text)] = offset
                    offset += len(line)

    def __contains__(self, digest: bytes) -> bool:
        return digest in self._offsets

    def tag(self, tag_new: Work, given: Iterable[Chunk]) -> Iterator[Chunk]:
        located = ([(r, self._offsets.get(text_digest(r.text))) for r in chunk] for chunk in given)
        waiting, ahead = tee(located)
        tagged = tag_new([r for r, offset in chunk if offset is None] for chunk in ahead)
        for chunk, new in zip(waiting, tagged, strict=True):
            yield new if len(new) == len(chunk) else self._filled(chunk, iter(new))

    def _filled(self, chunk: list[tuple[Review, int | None]], new: Iterator[Review]) -> Chunk:
        found = []
        with self._path.open("rb") as lines:  # not for longer: the new output will replace it
            for review, offset in chunk:
                lines.seek(offset or 0)
                old = None if offset is None else _parsed(lines.readline())
                found.append(
                    replace(old, id=review.id, columns=review.columns) if old else next(new)
                )
        return found


def _parsed(line: bytes) -> Review | None:
    """Exactly the record that was written, which the readers would sort and tidy."""
    try:
        record = json.loads(line)
        aspects = [
            (CategorizedAspect if "category" in a else Aspect)(**a) for a in record["aspects"]
        ]
        opinions = tuple(Opinion(**o) for o in record["opinions"]) if "opinions" in record else None
        return Review(record["id"], str(record["text"]), tuple(aspects), opinions=opinions)
    except (ValueError, LookupError, TypeError):
        return None
