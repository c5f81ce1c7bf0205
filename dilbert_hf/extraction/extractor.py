"""`AspectExtractor`: reviews of any length in, aspects with character offsets out."""

import logging
import os
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import accumulate, chain
from typing import Any, Protocol, Self, TypeVar, overload

import numpy as np
from numpy.typing import NDArray

from dilbert_hf.data.categories import Categories, read_taxonomy
from dilbert_hf.data.chunks import Chunk, TagChunks, chunks, on_threads
from dilbert_hf.data.inputs import reviews_in
from dilbert_hf.data.records import Aspect, Categorize, Clause, Opinion, Review, Span
from dilbert_hf.encoders.pieces import FastTokenizer, Pieces, model_inputs, split_into_pieces
from dilbert_hf.errors import DilbertError
from dilbert_hf.extraction import BACKENDS
from dilbert_hf.extraction.categories import categories_for
from dilbert_hf.extraction.language_check import LanguageCheck
from dilbert_hf.packaged import model_named
from dilbert_hf.tagging.config import TaggerConfig
from dilbert_hf.tagging.output_reader import Found, MentionKind, OutputReader
from dilbert_hf.tagging.passages import Window, Windows
from dilbert_hf.text.words import sentence_spans

logger = logging.getLogger(__name__)

_Found = TypeVar("_Found", Aspect, Opinion, Clause)
_Extractor = TypeVar("_Extractor", bound="AspectExtractor")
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
        mentions: MentionKind | None = None,
    ) -> None:
        settings = TaggerConfig.of(config)
        self.categories = settings.categories
        self._backend = backend
        self._tokenizer = tokenizer
        self._windows = Windows(tokenizer)
        self._reader = OutputReader(config.id2label, settings, mentions)
        self.language_check = LanguageCheck(config)
        self._categorize: Categorize | None = None

    @classmethod
    def from_pretrained(
        cls,
        model: str | os.PathLike[str],
        *,
        device: str | None = None,
        backend: str = "torch",
        mentions: MentionKind | None = None,
        categories: Categories | None = None,
        **hub_options: Any,
    ) -> Self:
        """Load a tagger from a folder or the Hub, onto the best device unless one is named.

        `"general"` and `"general-multilingual"` are the taggers that come with the package.
        The back ends `"onnx"` and `"onnx-int8"` load what `dilbert export` wrote, without torch.
        A tagger from the general mixture finds the terms that are judged, or with
        `mentions="every"` all mentions of the product's parts and properties.
        `categories`, as names, a file or a dictionary, take the place of the tagger's own.
        `hub_options`, such as `revision` and `token`, go to transformers.
        """
        if backend not in BACKENDS:
            raise DilbertError(f"no back end {backend!r}; there are {', '.join(BACKENDS)}")
        name = model_named(model)
        taxonomy = None if categories is None else read_taxonomy(categories)
        extractor, config = _loaded(cls, name, backend, device, mentions, hub_options)
        if found := categories_for(name, TaggerConfig.of(config), taxonomy, hub_options):
            extractor.categories, extractor._categorize = found.taxonomy.names, found.assigner()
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
        whole = "\n".join(texts)
        starts = list(accumulate((len(text) + 1 for text in texts), initial=0))
        sentences = list(map(sentence_spans, self.language_check(texts)))
        aspects, opinions, clauses = found = self._find(whole, sentences, starts, batch_size)
        aspect_edges, opinion_edges, clause_edges = (
            np.searchsorted([span.start for span in spans], starts).tolist() for spans in found
        )
        for row, review in enumerate(reviews):
            offset, first = starts[row], aspect_edges[row]
            own = tuple(_moved(a, offset) for a in aspects[first : aspect_edges[row + 1]])
            judged = tuple(
                _moved(o, offset, aspect=None if o.aspect is None else o.aspect - first)
                for o in opinions[opinion_edges[row] : opinion_edges[row + 1]]
            )
            stated = (_moved(c, offset) for c in clauses[clause_edges[row] : clause_edges[row + 1]])
            yield replace(
                review,
                aspects=own,
                opinions=judged if self._reader.gives_opinions else None,
                clauses=tuple(stated) if self._reader.gives_clauses else None,
            )

    def _find(
        self, whole: str, spans: Sequence[list[Span]], starts: Sequence[int], batch_size: int | None
    ) -> Found:
        places = [
            (offset + start, offset + end)
            for offset, own in zip(starts, spans, strict=False)
            for start, end in own
            if _LETTER.search(whole, offset + start, offset + end)  # no mention lacks one
        ]
        sentences = split_into_pieces(self._tokenizer, [whole[start:end] for start, end in places])
        counts = [len(sentence.words) for sentence in sentences]
        if not any(counts):
            return [], [], []
        sentence_starts = np.repeat([start for start, _ in places], counts)
        words = (
            np.concatenate([sentence.words for sentence in sentences]) + sentence_starts[:, None]
        )
        opens_sentence = np.diff(sentence_starts, prepend=-1) > 0
        opens_review = np.diff(np.searchsorted(starts, words[:, 0], side="right"), prepend=0) > 0
        logits = self._logits(sentences, batch_size)
        return self._reader(whole, words, opens_sentence, opens_review, logits)

    def _logits(self, sentences: Sequence[Pieces], batch_size: int | None) -> NDArray[np.float32]:
        """A row for each word of the sentences."""
        firsts = list(accumulate((len(sentence.words) for sentence in sentences), initial=0))
        logits = np.empty((firsts.pop(), self._reader.width), dtype=np.float32)
        uses: dict[_Ids, list[tuple[int, Window]]] = {}  # "Good app." is read once
        for first, sentence in zip(firsts, sentences, strict=True):
            for window in self._windows(sentence):
                uses.setdefault(tuple(window.input_ids), []).append((first, window))
        batches = list(self._batches(uses, batch_size))
        inputs = [model_inputs(batch, self._tokenizer) for batch in batches]
        in_turn = getattr(self._backend, "in_turn", None)
        outputs = in_turn(inputs) if in_turn else (self._backend(**given) for given in inputs)
        for ids, row in zip(chain(*batches), chain.from_iterable(outputs), strict=True):
            for first, window in uses[ids]:
                logits[first:][window.words] = row[window.positions, : logits.shape[1]]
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
    tagged = chain.from_iterable(tagging_of(extractor, batch_size)(chunks(reviews)))
    return extractor._categorize(tagged) if extractor._categorize else tagged


def tagging_of(extractor: AspectExtractor, batch_size: int | None = None) -> TagChunks:
    """What the tagger finds, without categories."""

    def tag(chunk: Chunk) -> Chunk:
        return list(extractor._tagged(chunk, batch_size))

    return partial(on_threads, tag, getattr(extractor._backend, "chunks_at_once", 1))


def without_categories(model: str, backend: str = "torch") -> AspectExtractor:
    return _loaded(AspectExtractor, model, backend, None, None, {})[0]


def _loaded(
    kind: type[_Extractor],
    name: str,
    backend: str,
    device: str | None,
    mentions: MentionKind | None,
    hub_options: dict[str, Any],
) -> tuple[_Extractor, Any]:
    runner: Backend
    if backend == "torch":
        from dilbert_hf.extraction import torch_backend

        runner, tokenizer, config = torch_backend.load(name, device, **hub_options)
    else:
        from dilbert_hf.encoders import onnx_backend

        runner, tokenizer, config = onnx_backend.load(name, backend, device, **hub_options)
    try:
        return kind(runner, tokenizer, config, mentions=mentions), config
    except DilbertError as error:
        raise DilbertError(f"{name}: {error}") from None


def _moved(found: _Found, offset: int, **changes: Any) -> _Found:
    return replace(found, start=found.start - offset, end=found.end - offset, **changes)


def categorizer_of(extractor: AspectExtractor) -> Categorize | None:
    """The function that gives a review's mentions their categories, if the tagger has one."""
    return extractor._categorize
