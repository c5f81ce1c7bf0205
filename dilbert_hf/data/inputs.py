"""Whatever a user gives as reviews, behind the questions that the rest of the package asks."""

import os
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from itertools import chain, islice
from typing import Any, Literal

from dilbert_hf.data.formats.common import Parsed, ReadOptions
from dilbert_hf.data.named import dataset_name, resolve
from dilbert_hf.data.own_words import own_words
from dilbert_hf.data.reading import IN_MEMORY, OnBadRecord, read, read_labeled, read_parsed
from dilbert_hf.data.records import Review

_FILE_NAME = re.compile(r"\S+\.(csv|tsv|txt|jsonl?|xlsx|xml|parquet|conll|gz|zip)", re.IGNORECASE)
_ITEMS_LOOKED_AT = 100
_Role = Literal["train", "test", "text"]


def read_reviews(source: Any, **options: Any) -> Iterator[Review]:
    """Read reviews, with their labels if they have any, one at a time.

    Args:
        source: A file in any supported format, a folder of them, `"-"` for standard input, a
            named data set, the Hub id of a data set, or a list of several of these. Or reviews in
            memory: a list of texts or records, a pandas Series or DataFrame, a dictionary of
            columns, or a `datasets` object. A missing value is an empty text.
        options: `format`, `text_column` (one or several), `id_column`, `keep_columns`, `encoding`,
            and `part` for a sheet or a split.
    """
    return Input.of(source, **options).reviews()


def reviews_in(collection: Any, **options: Any) -> Iterator[Review]:
    """A review for each item of a collection in memory. No string is taken for a path here."""
    items = [collection] if isinstance(collection, str) else collection
    if hasattr(items, "keys") and "text" in items:  # one small batch says little about a column
        options = {"text_column": "text", **options}
    return read(items, ReadOptions(**{"labels": "ignore", **options}), may_be_empty=True)


@dataclass(frozen=True)
class Input:
    """Paths, named data sets or reviews in memory, and how to read them.

    To the constructor, strings in a list are paths or names. `of` also takes them for texts.
    """

    source: Any
    options: ReadOptions = field(default_factory=ReadOptions)
    holds_texts: bool = False

    @classmethod
    def of(cls, source: Any, **options: Any) -> "Input":
        if isinstance(source, cls):
            return replace(source, options=replace(source.options, **options))
        if isinstance(source, Iterator):  # such as Path.glob gives
            first = list(islice(source, 1))
            source = chain(first, source)
            source = sorted(source) if first and isinstance(first[0], os.PathLike) else source
        holds_texts = isinstance(source, list | tuple) and not _are_places(source)
        return cls(source, ReadOptions(**options), holds_texts)

    @property
    def name(self) -> str:
        """For messages. It may be a local path."""
        return " ".join(self.places) or IN_MEMORY

    @property
    def public_name(self) -> str | None:
        """The named data set that this is. Only that may stand in a card."""
        return dataset_name(self.places[0]) if self.places else None

    @property
    def places(self) -> list[str]:
        """The paths and names that were given. Reviews in memory have none."""
        given = self.source if isinstance(self.source, list | tuple) else [self.source]
        if self.holds_texts or not all(isinstance(item, str | os.PathLike) for item in given):
            return []
        return list(map(os.fspath, given))

    def reviews(self, on_bad_record: OnBadRecord | None = None) -> Iterator[Review]:
        """With labels and kept columns. A data set's name alone stands for its train split."""
        return (review for review, _ in self._parsed("train", self.options, on_bad_record))

    def own_words(
        self, set_aside: Counter[str], on_bad_record: OnBadRecord | None = None
    ) -> Iterator[tuple[Review, Parsed]]:
        """Without labels, and with spaces for all that is not the reviewer's, which is counted."""
        options = replace(self.options, labels="ignore")
        return own_words(self._parsed("train", options, on_bad_record), set_aside)

    def texts(self) -> Iterator[str]:
        """Only the text, so that labels in a file given as unlabelled can reach nothing."""
        return (r.text for r, _ in self._parsed("text", replace(self.options, labels="ignore")))

    def labeled(self, role: Literal["train", "test"]) -> list[Review]:
        """`role` chooses the split of a named data set that names none."""
        return [r for source in self._sources(role) for r in read_labeled(source, self.options)]

    def _parsed(
        self, role: _Role, options: ReadOptions, on_bad_record: OnBadRecord | None = None
    ) -> Iterator[tuple[Review, Parsed]]:
        for source in self._sources(role):
            prefix = f"{source}:" if len(self.places) > 1 else ""  # each file counts from 1
            for review, parsed in read_parsed(source, options, on_bad_record):
                yield replace(review, id=f"{prefix}{review.id}") if prefix else review, parsed

    def _sources(self, role: _Role) -> Iterable[Any]:
        if not self.places:
            return [self.source]
        return (file for place in self.places for file in resolve(place, role))


def _are_places(items: Iterable[Any]) -> bool:
    """One real file is enough, so that a mistyped path beside it is reported, not read as text."""
    first = list(islice(items, _ITEMS_LOOKED_AT))
    if not all(isinstance(item, str | os.PathLike) for item in first):
        return False
    if any(isinstance(item, os.PathLike) or os.path.isfile(item) for item in first):
        return True
    return all(
        dataset_name(item) or _FILE_NAME.fullmatch(item) or os.path.isdir(item.rstrip("./"))
        for item in first
    )
