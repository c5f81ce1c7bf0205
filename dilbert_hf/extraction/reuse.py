"""Extraction that passes over the texts of an earlier output, wherever they now stand."""

import hashlib
import json
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

from dilbert_hf.data.records import Aspect, CategorizedAspect, Opinion, Review
from dilbert_hf.extraction.bulk import Tag


def text_digest(text: str) -> bytes:
    return hashlib.blake2b(text.encode(errors="surrogatepass"), digest_size=16).digest()


class EarlierOutput:
    """JSON Lines that the same tagger wrote. A line that cannot be read is extracted again."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._offsets: dict[bytes, int] = {}
        if path.exists():
            with path.open("rb") as lines:
                offset = 0
                for line in lines:
                    if review := _parsed(line):
                        self._offsets[text_digest(review.text)] = offset
                    offset += len(line)

    def __contains__(self, digest: bytes) -> bool:
        return digest in self._offsets

    def tag(self, tag_new: Tag, reviews: list[Review]) -> Iterable[Review]:
        offsets = [self._offsets.get(text_digest(review.text)) for review in reviews]
        new = [review for review, offset in zip(reviews, offsets, strict=True) if offset is None]
        if len(new) == len(reviews):
            return tag_new(reviews)
        tagged, found = iter(tag_new(new) if new else ()), []
        with self._path.open("rb") as lines:  # not for longer: the new output will replace it
            for review, offset in zip(reviews, offsets, strict=True):
                lines.seek(offset or 0)
                old = None if offset is None else _parsed(lines.readline())
                found.append(
                    replace(old, id=review.id, columns=review.columns) if old else next(tagged)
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
