"""The masked-LM loss, with vocabulary logits computed at the masked positions only."""

import logging
from contextlib import nullcontext

import torch
from torch.nn.functional import cross_entropy
from transformers import AutoModelForMaskedLM

from dilbert_hf.encoders.families import FAMILIES
from dilbert_hf.encoders.loading import load_trainable_config, load_weights
from dilbert_hf.encoders.wrapper import IGNORED, Wrapper
from dilbert_hf.errors import SettingError

logger = logging.getLogger(__name__)


class MaskedLM(Wrapper):
    def __init__(self, name: str, embeddings_only: bool = False) -> None:
        config = load_trainable_config(name)
        stock, new_weights = load_weights(AutoModelForMaskedLM, name, config=config)
        if new_weights:
            logger.warning("%s has no masked-LM head, so a new one is trained.", name)
        super().__init__(stock)
        self.embeddings_only = embeddings_only
        if embeddings_only:
            self._freeze_all_but_embeddings(name, new_weights)

    def _freeze_all_but_embeddings(self, name: str, new_weights: set[str]) -> None:
        """The embeddings learn as the output layer, so no gradient passes through the encoder."""
        embeddings = self.stock.get_input_embeddings()
        if self.stock.get_output_embeddings().weight is not embeddings.weight:
            raise SettingError(
                f"embeddings_only needs a model that predicts words with its own word embeddings, "
                f"and {name} does not"
            )
        for key, weight in self.stock.named_parameters():
            weight.requires_grad_(weight is embeddings.weight or key in new_weights)
        embeddings.register_forward_hook(lambda _, __, output: output.detach())

    def train(self, mode: bool = True) -> "MaskedLM":
        # Dropout in layers that do not learn would only add noise.
        return super().train(mode and not self.embeddings_only)

    def forward(
        self, labels: torch.Tensor, num_items_in_batch: torch.Tensor | None = None, **inputs: object
    ) -> dict[str, torch.Tensor]:
        is_target = labels != IGNORED
        logits = self._logits(is_target, inputs)
        total = cross_entropy(logits.float(), labels[is_target], reduction="sum")
        count = is_target.sum() if num_items_in_batch is None else num_items_in_batch
        return {"loss": total / count.clamp(min=1), "logits": logits}

    def _logits(self, is_target: torch.Tensor, inputs: dict[str, object]) -> torch.Tensor:
        if not (family := FAMILIES.get(self.stock.config.model_type)):
            return self.stock(**inputs).logits[is_target]
        encoder, narrowing = self.stock.base_model, None
        # Activation checkpointing runs a layer again after the hook has gone.
        # The model's own property for this was renamed within the versions that we support.
        recomputes = any(getattr(m, "gradient_checkpointing", False) for m in self.stock.modules())
        if family.layers and not recomputes:
            narrowing = encoder.get_submodule(family.layers)[-1].attention.register_forward_hook(
                lambda _, __, outputs: (outputs[0][is_target], *outputs[1:])
            )
        with narrowing or nullcontext():
            states = encoder(**inputs).last_hidden_state
        states = states if narrowing else states[is_target]
        for module in family.vocabulary_head:
            states = self.stock.get_submodule(module)(states)
        return states
