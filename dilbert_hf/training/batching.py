"""The order of training rows: little padding, and the same on any number of processes."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from datasets import Dataset
from transformers import TrainerCallback

_BATCHES_SORTED_TOGETHER = 50


@dataclass(frozen=True)
class Pool:
    """A stretch of `size` rows, which take turns so that an epoch reads `drawn` of them."""

    size: int
    drawn: int


class LengthGroupedRows(torch.utils.data.Dataset[dict[str, Any]], TrainerCallback):
    """Rows in shuffled batches of like length, for a Trainer that reads them in sequence.

    The Trainer's own `group_by_length` draws on torch's global random state. That differs between
    processes after the first epoch and after resuming, so rows would be doubled and lost.
    """

    def __init__(self, rows: Any, batch_size: int, seed: int, pools: Sequence[Pool] = ()) -> None:
        """`rows` is a Dataset or a list. The pools cover it in order; without any, all is read."""
        random, first = np.random.default_rng(seed), 0
        self._turns = []
        for pool in filter(lambda pool: pool.size, pools or [Pool(len(rows), len(rows))]):
            order = (
                np.arange(pool.size) if pool.drawn == pool.size else random.permutation(pool.size)
            )
            self._turns.append((first + order, pool.drawn))
            first += pool.size
        if isinstance(rows, Dataset):
            self._lengths = np.asarray(rows.with_format("numpy", columns=["length"])[:]["length"])
        else:
            self._lengths = np.array([row["length"] for row in rows])
        self._rows = rows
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
        turns = [pool.take(epoch * n + np.arange(n), mode="wrap") for pool, n in self._turns]
        rows = random.permutation(np.concatenate(turns))
        in_full_batches = len(rows) - len(rows) % self._batch_size
        rows, remainder = rows[:in_full_batches], rows[in_full_batches:]
        group = np.arange(in_full_batches) // (self._batch_size * _BATCHES_SORTED_TOGETHER)
        batches = rows[np.lexsort((self._lengths[rows], group))].reshape(-1, self._batch_size)
        return np.concatenate([random.permutation(batches).ravel(), remainder])
