"""Lining up a tokenizer's pieces with words, by character offsets, under any fast tokenizer."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import accumulate, chain, pairwise
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

from dilbert_hf.text.words import plain_word_spans, running_text

NO_WORD = -1


class FastTokenizer(Protocol):
    """The part of a transformers tokenizer that is used here, and that needs no torch."""

    backend_tokenizer: Any
    pad_token_id: int
    model_max_length: int


@dataclass(frozen=True)
class Pieces:
    """A text as the model sees it, without special tokens."""

    ids: NDArray[np.int64]
    word_ids: NDArray[np.int64]  # each piece's row in `words`, or NO_WORD for bare white space
    words: NDArray[np.int64]  # the span, in the original text, of each word that has a piece
    first_pieces: NDArray[np.int64]  # each word's first position in `ids`


def split_into_pieces(tokenizer: FastTokenizer, texts: Sequence[str]) -> list[Pieces]:
    """The texts are aligned end to end, which takes a few array operations in all."""
    if not texts:
        return []
    running = [running_text(text) for text in texts]
    texts = [each.text for each in running]
    encodings = _plain(tokenizer).encode_batch(texts, add_special_tokens=False)
    text_starts = list(accumulate((len(text) + 1 for text in texts), initial=0))
    lengths = [len(encoding) for encoding in encodings]
    ids = np.fromiter(chain.from_iterable(encoding.ids for encoding in encodings), np.int64)
    offsets = _pairs(chain.from_iterable(encoding.offsets for encoding in encodings))
    offsets += np.repeat(text_starts[:-1], lengths)[:, None]
    spans = [plain_word_spans(text) for text in texts]
    words = _pairs(chain.from_iterable(spans))
    words += np.repeat(text_starts[:-1], list(map(len, spans)))[:, None]
    whole = _align(words, ids, offsets)

    piece_starts = list(accumulate(lengths, initial=0))
    word_starts = np.searchsorted(whole.first_pieces, piece_starts).tolist()
    return [
        Pieces(
            ids[piece:next_piece],
            np.maximum(whole.word_ids[piece:next_piece] - word, NO_WORD),
            each.original_array(whole.words[word:next_word] - start),
            whole.first_pieces[word:next_word] - piece,
        )
        for each, start, (piece, next_piece), (word, next_word) in zip(
            running, text_starts, pairwise(piece_starts), pairwise(word_starts), strict=False
        )
    ]


def special_tokens(tokenizer: FastTokenizer) -> tuple[list[int], list[int]]:
    """The ids that the tokenizer puts before and after a single text."""
    encoding = _plain(tokenizer).encode("a")
    ids, is_special = encoding.ids, encoding.special_tokens_mask
    return ids[: is_special.index(0)], ids[len(ids) - is_special[::-1].index(0) :]


def pad(rows: Sequence[Sequence[int] | NDArray[np.int64]], value: int) -> NDArray[np.int64]:
    """Rows padded on the right. `tokenizer.pad` cannot do this for columns of our own."""
    padded = np.full((len(rows), max(map(len, rows))), value, dtype=np.int64)
    for target, row in zip(padded, rows, strict=True):
        target[: len(row)] = row
    return padded


def model_inputs(
    rows: Sequence[Sequence[int] | NDArray[np.int64]], tokenizer: FastTokenizer
) -> dict[str, NDArray[np.int64]]:
    input_ids = pad(rows, tokenizer.pad_token_id)
    is_real = np.arange(input_ids.shape[1]) < np.array([[len(row)] for row in rows])
    return {"input_ids": input_ids, "attention_mask": is_real.astype(np.int64)}


def _plain(tokenizer: FastTokenizer) -> Any:
    """transformers sets these three anew on each of its own calls."""
    backend = tokenizer.backend_tokenizer
    # A needless change would fail while another thread is encoding.
    if backend.truncation or backend.padding or not backend.encode_special_tokens:
        backend.no_truncation()
        backend.no_padding()
        backend.encode_special_tokens = True  # "[SEP]" in a review is text
    return backend


def _pairs(spans: Iterator[tuple[int, int]]) -> NDArray[np.int64]:
    return np.fromiter(chain.from_iterable(spans), np.int64).reshape(-1, 2)


def _align(words: NDArray[np.int64], ids: NDArray[np.int64], offsets: NDArray[np.int64]) -> Pieces:
    starts, ends = offsets.T
    first_word = np.searchsorted(words[:, 1], starts, side="right")
    last_word = np.searchsorted(words[:, 0], ends, side="left") - 1
    in_word = np.flatnonzero((first_word <= last_word) & (starts < ends))
    seen, first, rows = np.unique(first_word[in_word], return_index=True, return_inverse=True)
    # One piece may cover several words ("'s", ")."). Those left without a piece join the first.
    reach = seen.copy()
    np.maximum.at(reach, rows, last_word[in_word])
    reach[:-1] = np.minimum(reach[:-1], seen[1:] - 1)
    word_ids = np.full(len(ids), NO_WORD, dtype=np.int64)
    word_ids[in_word] = rows
    spans = np.stack([words[seen, 0], words[reach, 1]], axis=1)
    return Pieces(ids, word_ids, spans, in_word[first])
