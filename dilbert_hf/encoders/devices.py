"""The device that models run on, unless the user names one."""

import logging
import os
from functools import cache

import torch
from accelerate.utils import parse_flag_from_env

logger = logging.getLogger(__name__)


def best_device() -> torch.device:
    found = torch.accelerator.current_accelerator(check_available=True)
    return found if found and not must_use_cpu() else torch.device("cpu")


def must_use_cpu() -> bool:
    """Whether the user asks for the CPU, or torch lists a GPU on which it cannot compute."""
    if parse_flag_from_env("ACCELERATE_USE_CPU"):
        return True
    found = torch.accelerator.current_accelerator(check_available=True)
    return found is not None and not _computes(found.type)


@cache
def _computes(kind: str) -> bool:
    try:
        own = int(os.environ.get("LOCAL_RANK", "0")) % max(torch.accelerator.device_count(), 1)
        torch.ones(1).to(torch.device(kind, own)).exp().item()
    except (RuntimeError, AssertionError) as error:
        cause = str(error).strip().partition("\n")[0]
        logger.warning("Using the CPU, since torch cannot use its %s device: %s", kind, cause)
        return False
    return True
