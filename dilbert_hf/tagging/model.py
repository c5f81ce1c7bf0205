"""A stock token classifier on top of any stage's encoder."""

import math
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

import torch
from transformers import AutoModelForTokenClassification

from dilbert_hf.encoders.families import LAYER_NUMBER
from dilbert_hf.encoders.loading import load_trainable_config, load_weights
from dilbert_hf.tagging.config import TaggerConfig
from dilbert_hf.tagging.heads import Tagger
from dilbert_hf.tagging.outputs import OPINIONS, TERMS
from dilbert_hf.tagging.tags import OUTSIDE


def tagger_config(name: str) -> TaggerConfig:
    return TaggerConfig.of(load_trainable_config(name))


def load_for_tagging(name: str, tags: Sequence[str], has_heads: bool = False) -> Tagger:
    """A head is new unless the checkpoint is already a tagger that has it, with these tags."""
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
    earlier = TaggerConfig.of(config)
    if not (has_heads and had_these_tags and earlier.heads):
        return Tagger(model, has_heads)
    tagger = Tagger.with_saved_heads(model, name)
    build_in_threshold(tagger, 1 - earlier.threshold)  # which takes it out again
    return tagger


def freeze_lowest_layers(tagger: Tagger, count: int) -> None:
    """They keep what aligns a multilingual encoder's languages, and need no backward pass."""
    for name, weights in tagger.stock.base_model.named_parameters():
        layer = LAYER_NUMBER.search(name)
        if int(layer[0]) < count if layer else count and "embeddings" in name:
            weights.requires_grad_(False)


def set_dropout(model: torch.nn.Module, rate: float) -> None:
    """For this training alone: the config, and so the checkpoint, keeps the model's own rates."""
    for module in model.modules():
        if isinstance(module, torch.nn.Dropout):
            module.p = rate


@contextmanager
def blended(model: torch.nn.Module, share: float) -> Iterator[None]:
    """After the training within, the weights move this share of the way back to where they were."""
    before = [(w, w.detach().clone()) for w in model.parameters() if share and w.requires_grad]
    yield
    for weights, earlier in before:
        weights.data.lerp_(earlier.to(weights), share)


@torch.no_grad()
def build_in_threshold(tagger: Tagger, threshold: float) -> None:
    """Move O's bias so that `threshold` becomes one half, for the stock pipeline as for us."""
    shift = math.log(threshold / (1 - threshold))
    tagger.stock.classifier.bias[OUTSIDE] += shift
    if tagger.heads:
        tagger.heads.bias[OPINIONS.start - TERMS.stop + OUTSIDE] += shift
