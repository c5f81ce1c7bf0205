"""A stock token classifier on top of any stage's encoder."""

from transformers import AutoModelForTokenClassification, PreTrainedModel

from dilbert_hf.data.tags import TAGS
from dilbert_hf.encoders.loading import load_trainable_config, load_weights


def load_for_tagging(name: str) -> PreTrainedModel:
    """The head is new unless the checkpoint is already a tagger with these tags."""
    config = load_trainable_config(name)
    had_these_tags = config.id2label == dict(enumerate(TAGS))
    config.id2label = dict(enumerate(TAGS))
    config.label2id = {tag: index for index, tag in enumerate(TAGS)}
    config.problem_type = None
    model, new_weights = load_weights(
        AutoModelForTokenClassification, name, config=config, ignore_mismatched_sizes=True
    )
    if not had_these_tags and "classifier.weight" not in new_weights:
        model.classifier.reset_parameters()
    return model
