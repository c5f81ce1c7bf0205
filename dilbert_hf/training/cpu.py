"""Two costs of training on a CPU that have nothing to do with the arithmetic."""

import ctypes
import platform

import numpy as np
import torch

_M_TRIM_THRESHOLD, _M_MMAP_MAX = -1, -4  # from glibc's malloc.h
_LEVELS = 1 << 16


def keep_freed_memory() -> None:
    """glibc hands large blocks back to the system, so each step would page them in again."""
    if platform.libc_ver()[0] == "glibc":
        libc = ctypes.CDLL(None)
        libc.mallopt(_M_MMAP_MAX, 0)
        libc.mallopt(_M_TRIM_THRESHOLD, -1)


def use_quick_dropout(model: torch.nn.Module) -> None:
    for module in model.modules():
        if type(module) is torch.nn.Dropout and 0 < module.p < 1:
            module.__class__ = _QuickDropout


class _QuickDropout(torch.nn.Dropout):
    """torch draws a double for each value, in one thread. Sixteen random bits are enough."""

    def forward(self, input: torch.Tensor) -> torch.Tensor:
        if not self.training:
            return input
        # Seeded from torch, whose state the Trainer saves and restores.
        generator = np.random.SFC64(int(torch.randint(1 << 62, ())))
        bits = generator.random_raw(input.numel() // 4 + 1).view(np.uint16)[: input.numel()]
        dropped = int(self.p * _LEVELS)
        mask = torch.from_numpy((bits >= dropped) * np.float32(_LEVELS / (_LEVELS - dropped)))
        return input * mask.view(input.shape).to(input.dtype)
