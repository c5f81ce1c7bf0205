"""What the Trainer shows while it runs, and what it leaves to resume from."""

import time
from pathlib import Path
from typing import Any

from accelerate.utils import broadcast_object_list
from tqdm.auto import tqdm
from transformers import TrainerCallback

from dilbert_hf.training.processes import process_state

_WHOLE = "whole"
_SECONDS_BETWEEN_CHECKPOINTS = 240
_STEPS_BETWEEN_LOOKS_AT_THE_CLOCK = 10


class ProgressBar(TrainerCallback):
    """One bar, with the latest loss beside it, in place of the Trainer's printed logs."""

    def on_train_begin(self, args: Any, state: Any, control: Any, **kwargs: Any) -> None:
        hidden = args.disable_tqdm or None  # None hides it where there is no terminal
        self._bar = tqdm(total=state.max_steps, initial=state.global_step, disable=hidden)

    def on_step_end(self, args: Any, state: Any, control: Any, **kwargs: Any) -> None:
        self._bar.update()

    def on_log(self, args: Any, state: Any, control: Any, logs: Any = None, **kwargs: Any) -> None:
        if "loss" in logs:
            self._bar.set_postfix(loss=f"{logs['loss']:.3g}")

    def on_train_end(self, args: Any, state: Any, control: Any, **kwargs: Any) -> None:
        self._bar.close()


class Checkpoints(TrainerCallback):
    """Saves every few minutes, however long the stage, and marks each checkpoint that is whole.

    The Trainer writes a checkpoint file by file, so a kill can leave half of one.
    """

    def __init__(self) -> None:
        self._saved_at = time.monotonic()

    def on_step_end(self, args: Any, state: Any, control: Any, **kwargs: Any) -> None:
        if state.global_step % _STEPS_BETWEEN_LOOKS_AT_THE_CLOCK == 0:
            is_due = time.monotonic() - self._saved_at >= _SECONDS_BETWEEN_CHECKPOINTS
            control.should_save |= broadcast_object_list([is_due])[0]  # all go by one clock

    def on_save(self, args: Any, state: Any, control: Any, **kwargs: Any) -> None:
        process_state().wait_for_everyone()
        if args.should_save:
            Path(args.output_dir, f"checkpoint-{state.global_step}", _WHOLE).touch()
        self._saved_at = time.monotonic()


def last_whole_checkpoint(folder: Path) -> Path | None:
    whole = [marker.parent for marker in folder.glob(f"checkpoint-*/{_WHOLE}")]
    return max(whole, key=lambda path: int(path.name.rpartition("-")[2]), default=None)
