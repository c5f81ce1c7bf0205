"""Lining up a tokenizer's pieces with words, by character offsets, under any fast tokenizer."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from transformers import PreTrainedTokenizerBase

from dilbert_hf.data.words import encodable, word_spans

NO_WORD = -1


@dataclass(frozen=True)
class Pieces:
    """A text as the model sees it, without special tokens."""

    ids: NDArray[np.int64]
    word_ids: NDArray[np.int64]  # each piece's row in `words`, or NO_WORD for bare white space
    words: NDArray[np.int64]  # the character span of each word that has a piece
    first_pieces: NDArray[np.int64]  # each word's first position in `ids`


def split_into_pieces(tokenizer: PreTrainedTokenizerBase, texts: Sequence[str]) -> list[Pieces]:
    if not texts:
        return []
    encoded = tokenizer(
        [encodable(text) for text in texts],
        add_special_tokens=False,
        split_special_tokens=True,  # "[SEP]" in a review is text
        return_offsets_mapping=True,
        return_attention_mask=False,
        return_token_type_ids=False,
        verbose=False,
    )
    rows = zip(texts, encoded["input_ids"], encoded["offset_mapping"], strict=True)
    return [_align(text, ids, offsets) for text, ids, offsets in rows]


def special_tokens(tokenizer: PreTrainedTokenizerBase) -> tuple[list[int], list[int]]:
    """The ids that the tokenizer puts before and after a single text."""
    encoded = tokenizer("a", return_special_tokens_mask=True)
    ids, is_special = encoded["input_ids"], encoded["special_tokens_mask"]
    return ids[: is_special.index(0)], ids[len(ids) - is_special[::-1].index(0) :]


def pad(rows: Sequence[Sequence[int] | NDArray[np.int64]], value: int) -> NDArray[np.int64]:
    """Rows padded on the right. `tokenizer.pad` cannot do this for columns of our own."""
    padded = np.full((len(rows), max(map(len, rows))), value, dtype=np.int64)
    for target, row in zip(padded, rows, strict=True):
        target[: len(row)] = row
    return padded


def model_inputs(
    rows: Sequence[Sequence[int] | NDArray[np.int64]], tokenizer: PreTrainedTokenizerBase
) -> dict[str, NDArray[np.int64]]:
    input_ids = pad(rows, tokenizer.pad_token_id)
    is_real = np.arange(input_ids.shape[1]) < np.array([[len(row)] for row in rows])
    return {"input_ids": input_ids, "attention_mask": is_real.astype(np.int64)}


def _align(text: str, ids: list[int], offsets: list[tuple[int, int]]) -> Pieces:
    words = np.array(word_spans(text), dtype=np.int64).reshape(-1, 2)
    starts, ends = np.array(offsets, dtype=np.int64).reshape(-1, 2).T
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
    return Pieces(np.array(ids, dtype=np.int64), word_ids, spans, in_word[first])
