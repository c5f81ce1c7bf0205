"""The heads that a tagger may have beside its stock classifier, in a file of their own."""

from pathlib import Path
from typing import Any

import torch
from safetensors import SafetensorError
from safetensors.torch import load_file, save_file
from transformers import PreTrainedModel

from dilbert_hf.encoders.files import model_file
from dilbert_hf.encoders.wrapper import Wrapper
from dilbert_hf.errors import DilbertError
from dilbert_hf.stored import upgraded_heads
from dilbert_hf.tagging.outputs import HEADS_FILE, QUERIES, TERMS, WIDTH


class Tagger(Wrapper):
    """One pass of the encoder gives the outputs of all the heads, side by side."""

    def __init__(self, stock: PreTrainedModel, has_heads: bool = False) -> None:
        super().__init__(stock)
        self.heads = None
        if has_heads:
            self.heads = torch.nn.Linear(stock.config.hidden_size, WIDTH - TERMS.stop)
            for weights in self.heads.parameters():  # conventions start out alike
                torch.nn.init.zeros_(weights[: QUERIES.start - TERMS.stop])

    @classmethod
    def with_saved_heads(cls, stock: PreTrainedModel, name: str, **hub_options: Any) -> "Tagger":
        if not (path := model_file(name, HEADS_FILE, **hub_options)):
            raise DilbertError(f"{name}: lacks {HEADS_FILE}, which its config names")
        tagger = cls(stock, has_heads=True)
        try:
            tagger.get_submodule("heads").load_state_dict(upgraded_heads(load_file(path)))
        except (SafetensorError, RuntimeError) as error:
            raise DilbertError(f"{path}: is damaged, or belongs to another model") from error
        return tagger

    def forward(self, input_ids: torch.Tensor, attention_mask: torch.Tensor) -> torch.Tensor:
        if not self.heads:
            return self.stock(input_ids=input_ids, attention_mask=attention_mask).logits
        return self.with_states(input_ids, attention_mask)[0]

    def with_states(
        self, input_ids: torch.Tensor, attention_mask: torch.Tensor
    ) -> tuple[torch.Tensor, torch.Tensor]:
        """The outputs, and the last hidden states, from which they come."""
        seen = self.stock(
            input_ids=input_ids, attention_mask=attention_mask, output_hidden_states=True
        )
        states = seen.hidden_states[-1]
        further = [self.heads(states)] if self.heads else []
        return torch.cat([seen.logits, *further], dim=-1), states

    def save_pretrained(self, folder: Path) -> None:
        super().save_pretrained(folder)
        if self.heads:
            save_file(self.heads.state_dict(), folder / HEADS_FILE)
