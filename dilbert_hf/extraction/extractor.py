"""`AspectExtractor`: reviews of any length in, aspects with character offsets out."""

import os
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from typing import Any, Protocol, Self, overload

import numpy as np
from numpy.typing import NDArray
from transformers import PreTrainedConfig, PreTrainedTokenizerBase

from dilbert_hf.data.records import Aspect, Review
from dilbert_hf.data.words import sentence_spans
from dilbert_hf.encoders.loading import load_config, load_tokenizer
from dilbert_hf.encoders.pieces import model_inputs, split_into_pieces
from dilbert_hf.errors import DilbertError
from dilbert_hf.tagging.decoding import Decoder
from dilbert_hf.tagging.passages import Window, Windows

CONFIG_FORMAT_VERSION = 1

_CHUNK_REVIEWS = 1024
_CHUNK_CHARACTERS = 250_000


class Backend(Protocol):
    pieces_per_batch: int

    def __call__(self, **inputs: NDArray[np.int64]) -> NDArray[np.float32]: ...


class AspectExtractor:
    """Finds aspect terms. Make one with `from_pretrained`, then call it on texts."""

    def __init__(
        self, backend: Backend, tokenizer: PreTrainedTokenizerBase, config: PreTrainedConfig
    ) -> None:
        settings = getattr(config, "dilbert", {})
        if settings.get("format_version", 1) > CONFIG_FORMAT_VERSION:
            raise DilbertError("written by a newer dilbert_hf; upgrade to use it")
        self.categories: list[str] = settings.get("categories", [])
        self._backend = backend
        self._tokenizer = tokenizer
        self._windows = Windows(tokenizer)
        id2label: Any = config.id2label
        self._decoder = Decoder(id2label, settings.get("decoding", "strict"))

    @classmethod
    def from_pretrained(
        cls, model: str | os.PathLike[str], *, device: str | None = None, **hub_options: Any
    ) -> Self:
        """Load a tagger from a folder or the Hub, onto the best device unless one is named.

        `hub_options`, such as `revision` and `token`, go to transformers.
        """
        from dilbert_hf.extraction.torch_backend import TorchBackend

        name = os.fspath(model)
        config, tokenizer = load_config(name, **hub_options), load_tokenizer(name, **hub_options)
        if not any("TokenClassification" in kind for kind in config.architectures or ()):
            raise DilbertError(f"{name}: is not a tagger; `dilbert finetune` makes one from it")
        backend = TorchBackend.load(name, device, **hub_options)
        try:
            return cls(backend, tokenizer, config)
        except DilbertError as error:
            raise DilbertError(f"{name}: {error}") from None

    @overload
    def __call__(self, texts: str, batch_size: int | None = None) -> dict[str, Any]: ...  # type: ignore[overload-overlap]
    @overload
    def __call__(
        self, texts: Iterable[str | Review], batch_size: int | None = None
    ) -> list[dict[str, Any]]: ...
    def __call__(self, texts: str | Iterable[str | Review], batch_size: int | None = None) -> Any:
        """A record `{"id", "text", "aspects"}` for each text, in order; for one string, one record.

        Ids count from "1", except that records from `read_reviews` keep their own. `batch_size`
        limits the sentences that the model sees at once.
        """
        if isinstance(texts, str):
            return self([texts], batch_size)[0]
        if hasattr(texts, "keys") and hasattr(texts, "columns"):  # would iterate over the header
            raise DilbertError("expected texts, not a table: pass its text column")
        reviews = (_as_review(text, number) for number, text in enumerate(texts, start=1))
        return [review.to_dict() for review in tag_reviews(self, reviews, batch_size)]

    def _find(self, texts: Sequence[str], batch_size: int | None) -> list[list[Aspect]]:
        places = [(row, *span) for row, text in enumerate(texts) for span in sentence_spans(text)]
        sentences = split_into_pieces(self._tokenizer, [texts[r][a:b] for r, a, b in places])
        probabilities = [np.empty((len(s.words), 3), dtype=np.float32) for s in sentences]
        windows = [(i, w) for i, sentence in enumerate(sentences) for w in self._windows(sentence)]
        for batch in self._batches(windows, batch_size):
            inputs = model_inputs([window.input_ids for _, window in batch], self._tokenizer)
            rows = self._decoder.probabilities(self._backend(**inputs))
            for (index, window), row in zip(batch, rows, strict=True):
                probabilities[index][window.words] = row[window.positions]
        aspects: list[list[Aspect]] = [[] for _ in texts]
        for (row, start, _), pieces, chances in zip(places, sentences, probabilities, strict=True):
            aspects[row] += self._decoder.aspects(texts[row], pieces.words + start, chances)
        return aspects

    def _batches(
        self, windows: list[tuple[int, Window]], batch_size: int | None
    ) -> Iterator[list[tuple[int, Window]]]:
        """Windows of like length together, so that little of a batch is padding."""
        windows = sorted(windows, key=lambda item: -len(item[1].input_ids))
        first = 0
        while first < len(windows):
            size = max(1, self._backend.pieces_per_batch // len(windows[first][1].input_ids))
            size = min(size, batch_size or size)
            yield windows[first : first + size]
            first += size


def tag_reviews(
    extractor: AspectExtractor, reviews: Iterable[Review], batch_size: int | None = None
) -> Iterator[Review]:
    """The reviews with the aspects found in them, lazily and in order."""
    if batch_size is not None and batch_size < 1:
        raise DilbertError(f"the batch size is at least 1, not {batch_size}")
    for chunk in chunks(reviews):
        found = extractor._find([review.text for review in chunk], batch_size)
        for review, aspects in zip(chunk, found, strict=True):
            yield replace(review, aspects=tuple(aspects))


def chunks(reviews: Iterable[Review]) -> Iterator[list[Review]]:
    """As many reviews as are worth sorting by length together, and no more, to bound memory."""
    chunk: list[Review] = []
    characters = 0
    for review in reviews:
        chunk.append(review)
        characters += len(review.text)
        if len(chunk) >= _CHUNK_REVIEWS or characters >= _CHUNK_CHARACTERS:
            yield chunk
            chunk, characters = [], 0
    if chunk:
        yield chunk


def _as_review(text: object, number: int) -> Review:
    if isinstance(text, Review):
        return text
    if not isinstance(text, str):
        raise DilbertError(f"text {number} is a {type(text).__name__}, not a string")
    return Review(str(number), text)
