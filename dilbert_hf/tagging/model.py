"""A stock token classifier on top of any stage's encoder."""

import math
from collections.abc import Sequence

import torch
from transformers import AutoModelForTokenClassification, PreTrainedModel

from dilbert_hf.encoders.loading import load_trainable_config, load_weights
from dilbert_hf.tagging.tags import OUTSIDE


def load_for_tagging(name: str, tags: Sequence[str]) -> PreTrainedModel:
    """The head is new unless the checkpoint is already a tagger with these tags."""
    config = load_trainable_config(name)
    had_these_tags = config.id2label == dict(enumerate(tags))
    config.id2label = dict(enumerate(tags))
    config.label2id = {tag: index for index, tag in enumerate(tags)}
    config.problem_type = None
    model, new_weights = load_weights(
        AutoModelForTokenClassification, name, config=config, ignore_mismatched_sizes=True
    )
    if not had_these_tags and "classifier.weight" not in new_weights:
        model.classifier.reset_parameters()
    return model


def set_dropout(model: PreTrainedModel, rate: float) -> None:
    """For this training alone: the config, and so the checkpoint, keeps the model's own rates."""
    for module in model.modules():
        if isinstance(module, torch.nn.Dropout):
            module.p = rate


@torch.no_grad()
def build_in_threshold(model: PreTrainedModel, threshold: float) -> None:
    """Move O's bias so that `threshold` becomes one half, for the stock pipeline as for us."""
    model.classifier.bias[OUTSIDE] += math.log(threshold / (1 - threshold))
