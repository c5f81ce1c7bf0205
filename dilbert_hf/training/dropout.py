"""Dropout that is cheap on a CPU."""

import numpy as np
import torch

_LEVELS = 1 << 16


def use_quick_dropout(model: torch.nn.Module) -> None:
    """Dropout has no weights, so the checkpoint is that of the stock model."""
    for name, module in list(model.named_modules()):
        if type(module) is torch.nn.Dropout and 0 < module.p < 1:
            model.set_submodule(name, QuickDropout(module.p).train(module.training))


class QuickDropout(torch.nn.Dropout):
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
