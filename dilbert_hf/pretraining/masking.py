"""Category-based masked language modelling (CMLM): a map function and a collator."""

import math
import zlib
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, Literal

import numpy as np
import torch
from numpy.typing import NDArray
from transformers import PreTrainedTokenizerBase, TrainerCallback

from dilbert_hf.encoders.pieces import (
    NO_WORD,
    Pieces,
    model_inputs,
    pad,
    special_tokens,
    split_into_pieces,
)
from dilbert_hf.encoders.wrapper import IGNORED
from dilbert_hf.errors import DilbertError
from dilbert_hf.similarity.table import CategorySimilarity


def tokenize_for_masking(
    batch: Mapping[str, Sequence[str]],
    tokenizer: PreTrainedTokenizerBase,
    similarity: CategorySimilarity | None = None,
    max_length: int = 128,
    text_column: str = "text",
) -> dict[str, list[Any]]:
    """Turn texts into the rows that `DataCollatorForCategoryMasking` takes.

    Use it with `Dataset.map(batched=True, remove_columns=...)`: a text of more than `max_length`
    pieces becomes several rows, and one without a word becomes none. The columns are `input_ids`,
    `word_ids`, `length` and, given a similarity table, `word_scores`.
    """
    before, after = special_tokens(tokenizer)
    room = min(max_length, tokenizer.model_max_length) - len(before) - len(after)
    if room < 1:
        raise DilbertError(f"max_length={max_length} leaves no room beside the special tokens")
    rows: dict[str, list[Any]] = {"input_ids": [], "word_ids": [], "length": []}
    if similarity is not None:
        rows["word_scores"] = []
    texts = batch[text_column]
    for text, pieces in zip(texts, split_into_pieces(tokenizer, texts), strict=True):
        if similarity is not None:
            words = [text[start:end] for start, end in pieces.words.tolist()]
            scores = similarity.lookup(words).max(axis=1)
        for block in _blocks(pieces, room):
            word_ids = pieces.word_ids[block]
            present = word_ids[word_ids != NO_WORD]
            if not len(present):
                continue
            word_ids = np.where(word_ids == NO_WORD, NO_WORD, word_ids - present[0]).tolist()
            rows["input_ids"].append(before + pieces.ids[block].tolist() + after)
            rows["word_ids"].append([NO_WORD] * len(before) + word_ids + [NO_WORD] * len(after))
            rows["length"].append(len(rows["input_ids"][-1]))
            if similarity is not None:
                rows["word_scores"].append(scores[present[0] : present[-1] + 1].tolist())
    return rows


def _blocks(pieces: Pieces, room: int) -> Iterator[slice]:
    """Blocks of about equal length, cut between words unless one word fills a block."""
    start, total = 0, len(pieces.ids)
    while (left := total - start) > room:
        ideal = start + math.ceil(left / math.ceil(left / room))
        cuts = pieces.first_pieces[: np.searchsorted(pieces.first_pieces, ideal, side="right")]
        stop = int(cuts[-1]) if len(cuts) and cuts[-1] > start else start + room
        yield slice(start, stop)
        start = stop
    yield slice(start, total)


class DataCollatorForCategoryMasking(TrainerCallback):
    """Masks the whole words that are most like a category, in rows from `tokenize_for_masking`.

    Of a row's words, the share `alpha` with the highest scores is chosen: at least one, with ties
    broken at random. A chosen word is masked (80%), replaced (10%) or kept (10%), and all its
    pieces are targets. `strategy="random"` chooses words at random instead.

    A row's masks depend only on the seed, the epoch and the row, so they are the same for any batch
    size, number of processes or point of resumption. To draw anew in each epoch, also list the
    collator in the Trainer's `callbacks`. The Trainer needs `remove_unused_columns=False`.
    """

    def __init__(
        self,
        tokenizer: PreTrainedTokenizerBase,
        alpha: float = 0.1,
        strategy: Literal["category", "random"] = "category",
        seed: int = 0,
    ) -> None:
        if not 0 < alpha <= 1:
            raise DilbertError(f"alpha is a share of words, above 0 and up to 1, not {alpha}")
        if strategy not in ("category", "random"):
            raise DilbertError(f"strategy is 'category' or 'random', not {strategy!r}")
        if tokenizer.mask_token_id is None or tokenizer.pad_token_id is None:
            raise DilbertError(f"{tokenizer.name_or_path}: the tokenizer lacks a mask or pad token")
        self.tokenizer = tokenizer
        self.alpha = alpha
        self.strategy = strategy
        self.seed = seed
        self._epoch = 0
        self._ordinary_ids = np.setdiff1d(np.arange(len(tokenizer)), tokenizer.all_special_ids)

    def __call__(self, rows: Sequence[Mapping[str, Any]]) -> dict[str, torch.Tensor]:
        inputs, labels = zip(*map(self._mask, rows), strict=True)
        batch = {**model_inputs(inputs, self.tokenizer), "labels": pad(labels, IGNORED)}
        return {name: torch.from_numpy(array) for name, array in batch.items()}

    def on_epoch_begin(self, args: Any, state: Any, control: Any, **kwargs: Any) -> None:
        self._epoch = int(state.epoch or 0)

    def _mask(self, row: Mapping[str, Any]) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
        ids = np.asarray(_column(row, "input_ids"), dtype=np.int64)
        word_ids = np.asarray(_column(row, "word_ids"), dtype=np.int64)
        word_count = int(word_ids.max()) + 1
        random = np.random.default_rng([self.seed, self._epoch, zlib.crc32(ids.tobytes())])
        ranking = random.permutation(word_count)
        if self.strategy == "category":
            scores = np.asarray(_column(row, "word_scores"))
            ranking = ranking[np.argsort(-scores[ranking], kind="stable")]
        chosen = ranking[: max(1, math.floor(self.alpha * word_count + 0.5))]

        # One draw a word: a piece left in place would give its word away. NO_WORD reads the last.
        draws = np.full(word_count + 1, np.inf)
        draws[chosen] = random.random(len(chosen))
        draws = draws[word_ids]
        inputs = np.where(draws < 0.9, random.choice(self._ordinary_ids, len(ids)), ids)
        inputs[draws < 0.8] = self.tokenizer.mask_token_id
        return inputs, np.where(draws < 1, ids, IGNORED)


def _column(row: Mapping[str, Any], name: str) -> Any:
    if name not in row:
        raise DilbertError(
            f"a row has no {name!r}: map tokenize_for_masking over the text with a similarity "
            "table, and set remove_unused_columns=False in TrainingArguments"
        )
    return row[name]
