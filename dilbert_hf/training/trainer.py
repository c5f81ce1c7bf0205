"""The one place that builds a `Trainer`."""

import logging
import math
import os
import sys
from collections.abc import Callable
from contextlib import redirect_stdout
from pathlib import Path
from typing import Any

import torch
from datasets import Dataset
from transformers import PreTrainedModel, Trainer, TrainerCallback, TrainingArguments
from transformers.integrations import get_reporting_integration_callbacks

from dilbert_hf.errors import DilbertError
from dilbert_hf.training.batching import LengthGroupedRows
from dilbert_hf.training.cpu import keep_freed_memory, use_quick_dropout
from dilbert_hf.training.processes import once, process_state
from dilbert_hf.training.recipes import StageSettings

logger = logging.getLogger(__name__)

_COMPLETE = "complete"
_CPU_MICRO_BATCH = 16  # larger ones are no faster on a CPU, and need more memory


def training_arguments(settings: StageSettings, seed: int, folder: Path) -> TrainingArguments:
    """Our defaults under the stage's own. Raises if the stock class rejects the result."""
    state = process_state(settings.trainer.get("use_cpu", False))
    on_cpu = state.device.type == "cpu"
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
        "dataloader_pin_memory": not on_cpu,
        "ddp_find_unused_parameters": False,
        "use_cpu": on_cpu,
        "disable_tqdm": not state.is_main_process,
    }
    fixed = {"output_dir": str(folder), "seed": seed, "remove_unused_columns": False}
    try:
        args = TrainingArguments(**{**defaults, **settings.trainer, **fixed})
    except (TypeError, ValueError) as error:
        raise DilbertError(f"training arguments: {error}") from error
    if args.max_steps <= 0 and args.num_train_epochs <= 0:
        raise DilbertError("training arguments: num_train_epochs or max_steps must be above 0")
    if args.learning_rate <= 0:
        raise DilbertError("training arguments: learning_rate must be above 0")
    if args.n_gpu > 1:
        # The Trainer would use DataParallel, which multiplies the batch and our losses.
        args._n_gpu = 1
        logger.warning("Training on one GPU; `accelerate launch` uses them all.")
    return args


def check_settings(settings: StageSettings, seed: int, folder: Path) -> None:
    """Raise now what the Trainer would raise only when the stage begins."""
    args = training_arguments(settings, seed, folder)
    try:
        Trainer.get_optimizer_cls_and_kwargs(args, torch.nn.Linear(1, 1))
        for reporter in get_reporting_integration_callbacks(args.report_to):
            reporter()
    except (ImportError, RuntimeError, ValueError) as error:
        raise DilbertError(f"training arguments: {str(error).strip()}") from error


def train(
    model: PreTrainedModel,
    rows: Dataset,
    collator: Callable[..., Any],
    settings: StageSettings,
    seed: int,
    folder: Path,
    loss: Callable[..., torch.Tensor] | None = None,
    **turns: int,
) -> dict[str, Any]:
    """Train, from the last whole checkpoint in `folder` if there is one. Returns facts to record.

    `turns` are the `pool` and `drawn` of `LengthGroupedRows`.
    """
    if not len(rows):
        raise DilbertError("the text is too little: it gives no example to train on")
    args = training_arguments(settings, seed, folder)
    step_size = args.train_batch_size * args.gradient_accumulation_steps * args.world_size
    if step_size != settings.batch_size:
        logger.warning("A step has %d rows here, not %d.", step_size, settings.batch_size)
    if args.device.type == "cpu":
        keep_freed_memory()
        use_quick_dropout(model)
        if args.mixed_precision == "bf16":
            model.set_attn_implementation("eager")  # the fused kernel is the slower one there
    is_ordered_by_user = "train_sampling_strategy" in settings.trainer
    dataset = rows if is_ordered_by_user else LengthGroupedRows(rows, step_size, seed, **turns)
    listeners = [part for part in (dataset, collator, loss) if isinstance(part, TrainerCallback)]
    trainer = Trainer(
        model=model,
        args=args,
        train_dataset=dataset,
        data_collator=collator,
        compute_loss_func=loss,
        callbacks=[*listeners, _MarkCheckpoints()],
    )
    if checkpoint := once(lambda: _last_whole_checkpoint(folder)):
        logger.info("Resuming from %s.", checkpoint.name)
    with redirect_stdout(sys.stderr):  # standard output is for results
        trainer.train(resume_from_checkpoint=checkpoint and str(checkpoint))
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


class _MarkCheckpoints(TrainerCallback):
    """The Trainer writes a checkpoint file by file, so a kill can leave half of one."""

    def on_save(self, args: Any, state: Any, control: Any, **kwargs: Any) -> None:
        process_state().wait_for_everyone()
        if args.should_save:
            Path(args.output_dir, f"checkpoint-{state.global_step}", _COMPLETE).touch()


def _last_whole_checkpoint(folder: Path) -> Path | None:
    whole = [marker.parent for marker in folder.glob(f"checkpoint-*/{_COMPLETE}")]
    return max(whole, key=lambda path: int(path.name.rpartition("-")[2]), default=None)
