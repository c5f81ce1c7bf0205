"""Our own heads and losses around a stock model, which itself stays as transformers made it."""

from pathlib import Path
from typing import Any

import torch
from transformers import PreTrainedModel

IGNORED = -100  # a position without a label, as transformers marks it


class Wrapper(torch.nn.Module):
    """What the Trainer trains. What is saved at the end is the stock model."""

    # `forward` divides by the Trainer's count of labels over all micro-batches and processes.
    accepts_loss_kwargs = True

    def __init__(self, stock: PreTrainedModel) -> None:
        super().__init__()
        self.stock = stock

    def __getattr__(self, name: str) -> Any:
        """The Trainer's options, such as activation checkpointing, reach the stock model."""
        try:
            return super().__getattr__(name)
        except AttributeError:
            return getattr(super().__getattr__("stock"), name)

    def state_dict(self, *args: Any, **kwargs: Any) -> Any:
        """Tied weights become copies, since the Trainer's checkpoints cannot hold shared ones."""
        state, distinct = super().state_dict(*args, **kwargs), dict(self.named_parameters())
        state.update({name: value.clone() for name, value in state.items() if name not in distinct})
        return state

    def save_pretrained(self, folder: Path) -> None:
        self.stock.save_pretrained(folder)
