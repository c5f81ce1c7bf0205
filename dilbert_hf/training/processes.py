"""Doing a thing once when accelerate has started several processes."""

import gc
from collections.abc import Callable
from datetime import timedelta
from typing import TypeVar

import torch
from accelerate import PartialState
from accelerate.utils import broadcast_object_list

from dilbert_hf.encoders.devices import must_use_cpu
from dilbert_hf.errors import DilbertError
from dilbert_hf.launch import process_count

Result = TypeVar("Result")

# The other processes wait in a collective while the first trains fastText on a large corpus.
_PATIENCE = timedelta(hours=24)


def process_state(use_cpu: bool = False) -> PartialState:
    """Join the process group, or stop if the launcher made processes that cannot form one."""
    state = PartialState(use_cpu or must_use_cpu(), timeout=_PATIENCE)
    launched = process_count()
    if launched != state.num_processes:
        raise DilbertError(
            f"{launched} processes were launched but would each train alone; "
            "without GPUs, set ACCELERATE_USE_CPU=true"
        )
    return state


def once(work: Callable[[], Result]) -> Result:
    """Run `work` on the main process and hand its result to all."""
    state = process_state()
    result = work() if state.is_main_process else None
    return broadcast_object_list([result])[0]


def leave_process_group() -> None:
    """Left open, the group's threads may still be at work as Python exits, which aborts it."""
    if torch.distributed.is_initialized():
        process_state().wait_for_everyone()
        gc.collect()  # a finished Trainer's model still holds the group
        torch.distributed.destroy_process_group()
