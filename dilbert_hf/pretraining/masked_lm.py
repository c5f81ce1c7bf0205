"""A stock masked LM that computes vocabulary logits at the masked positions only."""

import logging
from typing import Any

import torch
from transformers import AutoModelForMaskedLM, PreTrainedModel
from transformers.modeling_outputs import MaskedLMOutput

from dilbert_hf.encoders.loading import load_trainable_config, load_weights
from dilbert_hf.pretraining.masking import IGNORED

logger = logging.getLogger(__name__)

# The submodules that turn a hidden state into vocabulary logits, in order.
_HEADS = {
    "bert": ("cls",),
    "distilbert": ("vocab_transform", "activation", "vocab_layer_norm", "vocab_projector"),
    "roberta": ("lm_head",),
    "xlm-roberta": ("lm_head",),
    "modernbert": ("head", "decoder"),
}
_LAID_OUT_AS_BERT = ("bert", "roberta", "xlm-roberta")


def load_masked_lm(name: str) -> PreTrainedModel:
    """A model for training whose checkpoints are those of its stock class."""
    config = load_trainable_config(name)
    model, new_weights = load_weights(AutoModelForMaskedLM, name, config=config)
    if new_weights:
        logger.warning("%s has no masked-LM head, so a new one is trained.", name)
    # The subclass keeps the stock name, which `save_pretrained` writes into `architectures`.
    stock = type(model)
    members = {"forward": _forward, "accepts_loss_kwargs": True, "__module__": stock.__module__}
    model.__class__ = type(stock.__name__, (stock,), members)
    if config.model_type in _LAID_OUT_AS_BERT:
        # Past the last attention, positions no longer mix, so only the targets need go on.
        model.base_model.encoder.layer[-1].attention.register_forward_hook(
            lambda _, __, outputs: (outputs[0][model.is_target], *outputs[1:])
        )
    return model


def _forward(
    self: Any,
    input_ids: torch.Tensor,
    attention_mask: torch.Tensor,
    labels: torch.Tensor,
    num_items_in_batch: torch.Tensor | None = None,
) -> MaskedLMOutput:
    self.is_target = is_target = labels != IGNORED
    logits = self.base_model(input_ids, attention_mask=attention_mask).last_hidden_state
    if self.config.model_type not in _LAID_OUT_AS_BERT:
        logits = logits[is_target]
    for module in _HEADS[self.config.model_type]:
        logits = getattr(self, module)(logits)
    total: Any = torch.nn.functional.cross_entropy(
        logits.float(), labels[is_target], reduction="sum"
    )
    # The Trainer counts targets over all micro-batches and processes, so each weighs the same.
    count = is_target.sum() if num_items_in_batch is None else num_items_in_batch
    return MaskedLMOutput(loss=total / count.clamp(min=1), logits=logits)
