"""The order of training rows: little padding, and the same on any number of processes."""

from typing import Any

import numpy as np
import torch
from datasets import Dataset
from transformers import TrainerCallback

_BATCHES_SORTED_TOGETHER = 50


class LengthGroupedRows(torch.utils.data.Dataset[dict[str, Any]], TrainerCallback):
    """Rows in shuffled batches of like length, for a Trainer that reads them in sequence.

    The Trainer's own `group_by_length` draws on torch's global random state. That differs between
    processes after the first epoch and after resuming, so rows would be doubled and lost.

    The last `pool` rows are not all read in each epoch: they take turns, `drawn` at a time.
    """

    def __init__(
        self, rows: Dataset, batch_size: int, seed: int, pool: int = 0, drawn: int = 0
    ) -> None:
        self._fixed = len(rows) - pool
        self._pool = self._fixed + np.random.default_rng(seed).permutation(pool)
        self._drawn = drawn if pool else 0
        self._rows = rows
        self._lengths = np.asarray(rows.with_format("numpy", columns=["length"])[:]["length"])
        self._batch_size = batch_size
        self._seed = seed
        self._order = self._plan(epoch=0)

    def __len__(self) -> int:
        return len(self._order)

    def __getitem__(self, index: int) -> dict[str, Any]:
        return self._rows[int(self._order[index])]

    def on_epoch_begin(self, args: Any, state: Any, control: Any, **kwargs: Any) -> None:
        self._order = self._plan(int(state.epoch or 0))

    def _plan(self, epoch: int) -> np.ndarray:
        random = np.random.default_rng([self._seed, epoch])
        turn = self._pool.take(epoch * self._drawn + np.arange(self._drawn), mode="wrap")
        rows = random.permutation(np.concatenate([np.arange(self._fixed), turn]))
        in_full_batches = len(rows) - len(rows) % self._batch_size
        rows, remainder = rows[:in_full_batches], rows[in_full_batches:]
        group = np.arange(in_full_batches) // (self._batch_size * _BATCHES_SORTED_TOGETHER)
        batches = rows[np.lexsort((self._lengths[rows], group))].reshape(-1, self._batch_size)
        return np.concatenate([random.permutation(batches).ravel(), remainder])
