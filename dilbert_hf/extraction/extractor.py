"""`AspectExtractor`: reviews of any length in, aspects with character offsets out."""

import os
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import accumulate, chain
from typing import Any, Protocol, Self, TypeVar, overload

import numpy as np
from numpy.typing import NDArray

from dilbert_hf.categories.lookup import Lookup
from dilbert_hf.categories.storing import Categorize, load_categorizer
from dilbert_hf.data.categories import Categories, read_scheme
from dilbert_hf.data.inputs import reviews_in
from dilbert_hf.data.records import Aspect, Opinion, Review, Span
from dilbert_hf.encoders.pieces import FastTokenizer, Pieces, model_inputs, split_into_pieces
from dilbert_hf.errors import DilbertError
from dilbert_hf.extraction import BACKENDS
from dilbert_hf.extraction.chunks import Chunk, Work, chunks, on_threads, without_repeats
from dilbert_hf.extraction.language_check import LanguageCheck
from dilbert_hf.similarity.table import CategorySimilarity
from dilbert_hf.tagging.config import TaggerConfig
from dilbert_hf.tagging.findings import Mentions, OutputReader
from dilbert_hf.tagging.passages import Window, Windows
from dilbert_hf.text.words import sentence_spans

_Found = TypeVar("_Found", Aspect, Opinion)
_Ids = tuple[int, ...]

_LETTER = re.compile(r"[^\W_]")


class Backend(Protocol):
    pieces_per_batch: int

    def __call__(self, **inputs: NDArray[np.int64]) -> NDArray[np.float32]: ...


class AspectExtractor:
    """Finds aspect terms. Make one with `from_pretrained`, then call it on texts."""

    def __init__(
        self,
        backend: Backend,
        tokenizer: FastTokenizer,
        config: Any,
        category_table: CategorySimilarity | None = None,
        mentions: Mentions | None = None,
    ) -> None:
        settings = TaggerConfig.from_dict(getattr(config, "dilbert", {}))
        self.categories = settings.categories
        self._backend = backend
        self._tokenizer = tokenizer
        self._windows = Windows(tokenizer)
        self._reader = OutputReader(config.id2label, settings, mentions)
        self._check_language = LanguageCheck(config)
        self._categorize: Categorize | None = None
        if category_table:
            self._categorize = Lookup(category_table, tuple(settings.product_names))

    @classmethod
    def from_pretrained(
        cls,
        model: str | os.PathLike[str],
        *,
        device: str | None = None,
        backend: str = "torch",
        mentions: Mentions | None = None,
        categories: Categories | None = None,
        **hub_options: Any,
    ) -> Self:
        """Load a tagger from a folder or the Hub, onto the best device unless one is named.

        The back ends `"onnx"` and `"onnx-int8"` load what `dilbert export` wrote, without torch.
        A tagger from the general mixture finds the terms that are judged, or with
        `mentions="every"` all mentions of the product's parts and properties.
        `categories`, as names, a file or a dictionary, take the place of the tagger's own.
        `hub_options`, such as `revision` and `token`, go to transformers.
        """
        name = os.fspath(model)
        if backend not in BACKENDS:
            raise DilbertError(f"no back end {backend!r}; there are {', '.join(BACKENDS)}")
        scheme = None if categories is None else read_scheme(categories)
        runner: Backend
        if backend == "torch":
            from dilbert_hf.extraction import torch_backend

            runner, tokenizer, config = torch_backend.load(name, device, **hub_options)
        else:
            from dilbert_hf.extraction import onnx_backend

            runner, tokenizer, config = onnx_backend.load(name, backend, device, **hub_options)
        try:
            extractor = cls(runner, tokenizer, config, mentions=mentions)
        except DilbertError as error:
            raise DilbertError(f"{name}: {error}") from None
        settings = getattr(config, "dilbert", {})
        extractor._categorize = load_categorizer(name, settings, scheme, **hub_options)
        if scheme:
            extractor.categories = scheme.names
        return extractor

    @overload
    def __call__(self, texts: str, batch_size: int | None = None) -> dict[str, Any]: ...
    @overload
    def __call__(
        self, texts: Iterable[Any], batch_size: int | None = None
    ) -> list[dict[str, Any]]: ...
    def __call__(self, texts: str | Iterable[Any], batch_size: int | None = None) -> Any:
        """A record `{"id", "text", "aspects"}` for each text, in order; for one string, one record.

        `texts` may be a list, a pandas Series or DataFrame, a dictionary of columns or a
        `datasets` object; a missing value is an empty text. Ids count from "1", unless the records
        or rows have their own. `batch_size` limits the sentences that the model sees at once.
        """
        records = [review.to_dict() for review in tag_reviews(self, reviews_in(texts), batch_size)]
        return records[0] if isinstance(texts, str) else records

    def _tagged(self, reviews: Sequence[Review], batch_size: int | None) -> Iterator[Review]:
        """The texts are decoded as one, a line each, and what was found is then handed back."""
        texts = [review.text for review in reviews]
        self._check_language(texts)
        whole = "\n".join(texts)
        starts = list(accumulate((len(text) + 1 for text in texts), initial=0))
        sentences = list(map(sentence_spans, texts))
        aspects, opinions = self._find(whole, sentences, starts, batch_size)
        aspect_edges = np.searchsorted([a.start for a in aspects], starts).tolist()
        opinion_edges = np.searchsorted([o.start for o in opinions], starts).tolist()
        for row, review in enumerate(reviews):
            offset, first = starts[row], aspect_edges[row]
            own = tuple(_moved(a, offset) for a in aspects[first : aspect_edges[row + 1]])
            judged = tuple(
                _moved(o, offset, aspect=None if o.aspect is None else o.aspect - first)
                for o in opinions[opinion_edges[row] : opinion_edges[row + 1]]
            )
            found = replace(
                review, aspects=own, opinions=judged if self._reader.gives_opinions else None
            )
            yield self._categorize(found, sentences[row]) if self._categorize else found

    def _find(
        self, whole: str, spans: Sequence[list[Span]], starts: Sequence[int], batch_size: int | None
    ) -> tuple[list[Aspect], list[Opinion]]:
        places = [
            (offset + start, offset + end)
            for offset, own in zip(starts, spans, strict=False)
            for start, end in own
            if _LETTER.search(whole, offset + start, offset + end)  # no mention lacks one
        ]
        sentences = split_into_pieces(self._tokenizer, [whole[start:end] for start, end in places])
        counts = [len(sentence.words) for sentence in sentences]
        if not any(counts):
            return [], []
        sentence_starts = np.repeat([start for start, _ in places], counts)
        words = (
            np.concatenate([sentence.words for sentence in sentences]) + sentence_starts[:, None]
        )
        opens_sentence = np.diff(sentence_starts, prepend=-1) > 0
        return self._reader(whole, words, opens_sentence, self._logits(sentences, batch_size))

    def _logits(self, sentences: Sequence[Pieces], batch_size: int | None) -> NDArray[np.float32]:
        """A row for each word of the sentences."""
        firsts = list(accumulate((len(sentence.words) for sentence in sentences), initial=0))
        logits = np.empty((firsts.pop(), self._reader.width), dtype=np.float32)
        uses: dict[_Ids, list[tuple[int, Window]]] = {}  # "Good app." is read once
        for first, sentence in zip(firsts, sentences, strict=True):
            for window in self._windows(sentence):
                uses.setdefault(tuple(window.input_ids), []).append((first, window))
        for batch in self._batches(uses, batch_size):
            outputs = self._backend(**model_inputs(batch, self._tokenizer))
            for ids, row in zip(batch, outputs, strict=True):
                for first, window in uses[ids]:
                    logits[first:][window.words] = row[window.positions]
        return logits

    def _batches(self, rows: Iterable[_Ids], batch_size: int | None) -> Iterator[list[_Ids]]:
        """Rows of like length together, so that little of a batch is padding."""
        rows = sorted(rows, key=len, reverse=True)
        first = 0
        while first < len(rows):
            size = max(1, self._backend.pieces_per_batch // len(rows[first]))
            size = min(size, batch_size or size)
            yield rows[first : first + size]
            first += size


def tag_reviews(
    extractor: AspectExtractor, reviews: Iterable[Review], batch_size: int | None = None
) -> Iterator[Review]:
    """The reviews with the aspects found in them, lazily and in order."""
    if batch_size is not None and batch_size < 1:
        raise DilbertError(f"the batch size is at least 1, not {batch_size}")
    return chain.from_iterable(without_repeats(work_of(extractor, batch_size), chunks(reviews)))


def work_of(extractor: AspectExtractor, batch_size: int | None = None) -> Work:
    def tag(chunk: Chunk) -> Chunk:
        return list(extractor._tagged(chunk, batch_size))

    return partial(on_threads, tag, getattr(extractor._backend, "chunks_at_once", 1))


def _moved(found: _Found, offset: int, **changes: Any) -> _Found:
    return replace(found, start=found.start - offset, end=found.end - offset, **changes)


def categorizer_of(extractor: AspectExtractor) -> Categorize | None:
    """The function that gives a review's mentions their categories, if the tagger has one."""
    return extractor._categorize
