"""Whatever a user gives as reviews, behind the two questions that the workflows ask of it."""

import os
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import Any, Literal

from dilbert_hf.data.formats.common import ReadOptions
from dilbert_hf.data.named import dataset_name, resolve
from dilbert_hf.data.reading import read, read_labeled
from dilbert_hf.data.records import Review


@dataclass(frozen=True)
class Input:
    """Paths, named data sets or reviews in memory, and how to read them."""

    source: Any
    options: ReadOptions = field(default_factory=ReadOptions)

    @classmethod
    def of(cls, source: Any, **options: Any) -> "Input":
        return source if isinstance(source, cls) else cls(source, ReadOptions(**options))

    @property
    def name(self) -> str:
        """For messages. It may be a local path."""
        return " ".join(self._places())

    @property
    def public_name(self) -> str | None:
        """The named data set that this is. Only that may stand in a card."""
        return dataset_name(self._places()[0])

    def texts(self) -> Iterator[str]:
        """Only the text, so that labels in a file given as unlabelled can reach nothing."""
        for file in (file for place in self._places() for file in resolve(place, "text")):
            yield from (r.text for r in read(file, replace(self.options, labels="ignore")))

    def labeled(self, role: Literal["train", "test"]) -> list[Review]:
        """`role` chooses the split of a named data set that names none."""
        files = (file for place in self._places() for file in resolve(place, role))
        return [review for file in files for review in read_labeled(file, self.options)]

    def _places(self) -> list[str]:
        is_one = isinstance(self.source, str | os.PathLike)
        return list(map(os.fspath, [self.source] if is_one else self.source))
