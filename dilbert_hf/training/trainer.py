"""The one place that builds a `Trainer`."""

import logging
import math
import os
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import torch
from transformers import (
    PrinterCallback,
    Trainer,
    TrainerCallback,
    TrainingArguments,
)
from transformers.integrations import get_reporting_integration_callbacks

from dilbert_hf.encoders.families import FAMILIES
from dilbert_hf.encoders.loading import quietly
from dilbert_hf.errors import CannotSave, DilbertError, SettingError
from dilbert_hf.recipes.settings import StageSettings
from dilbert_hf.training.batching import LengthGroupedRows, Pool
from dilbert_hf.training.callbacks import Checkpoints, ProgressBar, last_whole_checkpoint
from dilbert_hf.training.dropout import use_quick_dropout
from dilbert_hf.training.processes import once, process_state

logger = logging.getLogger(__name__)

_CPU_MICRO_BATCH = 16  # larger ones are no faster on a CPU, and need more memory


class _OneDeviceArguments(TrainingArguments):
    """One process that saw several GPUs would use DataParallel, which multiplies the batch."""

    @property
    def n_gpu(self) -> int:
        return min(super().n_gpu, 1)


def training_arguments(
    settings: StageSettings, seed: int, folder: Path, **more_defaults: Any
) -> TrainingArguments:
    """Our defaults under the stage's own. Raises if the stock class rejects the result."""
    state = process_state(settings.trainer.get("use_cpu", False))
    # Apple's GPUs keep a graph for each shape, and nearly every batch here has a new one.
    avoids_gpu = state.device.type == "mps" and "use_cpu" not in settings.trainer
    on_cpu = state.device.type == "cpu" or avoids_gpu
    per_process = math.ceil(settings.batch_size / state.num_processes)
    # In bf16, each micro-batch would convert all the weights and their gradients again.
    is_bf16 = settings.trainer.get("bf16") or os.getenv("ACCELERATE_MIXED_PRECISION") == "bf16"
    is_split = on_cpu and not is_bf16 and per_process % _CPU_MICRO_BATCH == 0
    micro_batch = _CPU_MICRO_BATCH if is_split else per_process
    sized_by_user = "per_device_train_batch_size" in settings.trainer
    accumulation = settings.trainer.get("gradient_accumulation_steps")
    if accumulation:
        micro_batch = math.ceil(per_process / accumulation)
    defaults = {
        "per_device_train_batch_size": micro_batch,
        "gradient_accumulation_steps": 1 if sized_by_user else per_process // micro_batch,
        "train_sampling_strategy": "sequential",
        "learning_rate": 5e-5,
        "logging_steps": 0.05,
        "save_steps": 0.1,
        "save_total_limit": 2,  # one is whole while the next is being written
        "dataloader_pin_memory": state.device.type == "cuda",
        "use_cpu": on_cpu,
        "disable_tqdm": not state.is_main_process,
    }
    fixed = {"output_dir": str(folder), "seed": seed, "remove_unused_columns": False}
    try:
        args = _OneDeviceArguments(**{**defaults, **more_defaults, **settings.trainer, **fixed})
    except (TypeError, ValueError) as error:
        raise SettingError(f"training arguments: {error}") from error
    if args.max_steps <= 0 and args.num_train_epochs <= 0:
        raise SettingError("training arguments: num_train_epochs or max_steps must be above 0")
    if args.learning_rate <= 0:
        raise SettingError("training arguments: learning_rate must be above 0")
    return args


def check_settings(settings: StageSettings, seed: int, folder: Path) -> None:
    """Raise now what the Trainer would raise only when the stage begins."""
    args = training_arguments(settings, seed, folder)
    try:
        Trainer.get_optimizer_cls_and_kwargs(args, torch.nn.Linear(1, 1))
        for reporter in get_reporting_integration_callbacks(args.report_to):
            reporter()
    except (ImportError, RuntimeError, ValueError) as error:
        raise SettingError(f"training arguments: {str(error).strip()}") from error


def train(
    model: Any,
    rows: Any,
    collator: Callable[..., Any],
    settings: StageSettings,
    seed: int,
    folder: Path,
    pools: Sequence[Pool] = (),
    listeners: Sequence[object] = (),
) -> dict[str, Any]:
    """Train, from the last whole checkpoint in `folder` if there is one. Returns facts to record.

    Those of the `listeners` that are callbacks hear of the Trainer's events.
    """
    if not len(rows):
        raise DilbertError("the text is too little: it gives no example to train on")
    may_have_unused = model.config.model_type not in FAMILIES
    args = training_arguments(settings, seed, folder, ddp_find_unused_parameters=may_have_unused)
    step_size = args.train_batch_size * args.gradient_accumulation_steps * args.world_size
    if step_size != settings.batch_size:
        logger.warning("A step has %d rows here, not %d.", step_size, settings.batch_size)
    if args.device.type == "cpu":
        use_quick_dropout(model)
        if args.mixed_precision == "bf16":
            model.set_attn_implementation("eager")  # the fused kernel is the slower one there
    elif args.world_size == 1 and torch.cuda.device_count() > 1:
        logger.warning("Training on one GPU; `accelerate launch` uses them all.")
    is_ordered_by_user = "train_sampling_strategy" in settings.trainer
    dataset = rows if is_ordered_by_user else LengthGroupedRows(rows, step_size, seed, pools)
    parts = [dataset, collator, *listeners, Checkpoints(), ProgressBar()]
    callbacks = [part for part in parts if isinstance(part, TrainerCallback)]
    trainer = Trainer(model, args, collator, dataset, callbacks=callbacks)
    _run(trainer, folder)
    if not trainer.state.global_step:
        raise DilbertError("the text is too little: it does not fill a batch")
    if not all(weights.isfinite().all() for weights in model.parameters()):
        raise DilbertError("training diverged: try a lower learning rate")
    return {
        "rows": len(rows),
        "steps": trainer.state.global_step,
        "batch_size": step_size,
        "learning_rate": args.learning_rate,
        "epochs": round(trainer.state.epoch or 0, 2),
        "processes": args.world_size,
        "mixed_precision": trainer.accelerator.mixed_precision,
        "losses": [entry["loss"] for entry in trainer.state.log_history if "loss" in entry],
    }


def _run(trainer: Trainer, folder: Path) -> None:
    from transformers.trainer import DEFAULT_PROGRESS_CALLBACK  # another one in a notebook

    for printer in (PrinterCallback, DEFAULT_PROGRESS_CALLBACK):
        trainer.remove_callback(printer)
    if checkpoint := once(lambda: last_whole_checkpoint(folder)):
        logger.info("Resuming from %s.", checkpoint.name)
    try:
        with quietly():
            trainer.train(resume_from_checkpoint=checkpoint and str(checkpoint))
    except Exception as error:  # on a full disk, tokenizers raises no narrower class
        if not trainer.control.should_save:
            raise
        raise CannotSave(folder, error) from error
