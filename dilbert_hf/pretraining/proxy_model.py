"""Encoders with a head for category proxy prediction (CPP)."""

from collections.abc import Sequence
from typing import Any

import torch
from transformers import (
    AutoModel,
    BertPreTrainedModel,
    DistilBertPreTrainedModel,
    ModernBertPreTrainedModel,
    PreTrainedConfig,
    PreTrainedModel,
    RobertaPreTrainedModel,
    XLMRobertaPreTrainedModel,
)
from transformers.modeling_outputs import SequenceClassifierOutput

from dilbert_hf.encoders.loading import new_head_weights
from dilbert_hf.errors import DilbertError

_HUB_OPTIONS = ("cache_dir", "local_files_only", "revision", "subfolder", "token")


class _ForCategoryProxyPrediction(PreTrainedModel):
    # The loss is a mean over rows. Without this the Trainer would not divide it by the number of
    # accumulation steps, and would multiply it by the number of processes.
    accepts_loss_kwargs = False

    def __init__(self, config: PreTrainedConfig) -> None:
        super().__init__(config)
        has_pooler = config.model_type in ("bert", "roberta", "xlm-roberta")
        options = {"add_pooling_layer": False} if has_pooler else {}
        setattr(self, self.base_model_prefix, AutoModel.from_config(config, **options))
        # Not "classifier": a tagger with as many tags as there are categories would inherit it.
        self.category_head = torch.nn.Linear(config.hidden_size, config.num_labels)
        self.post_init()

    @property
    def categories(self) -> list[str]:
        """The category of each logit."""
        return _label_names(self.config.id2label)

    @classmethod
    def from_pretrained(
        cls,
        pretrained_model_name_or_path: Any,
        *args: Any,
        categories: Sequence[str] | None = None,
        **kwargs: Any,
    ) -> Any:
        """As the stock method. Give `categories` to start from an encoder without this head."""
        name = pretrained_model_name_or_path
        hub_options = {key: kwargs[key] for key in _HUB_OPTIONS if key in kwargs}
        saved, _ = PreTrainedConfig.get_config_dict(name, **hub_options)
        if (kind := saved.get("model_type")) not in (None, cls.config_class.model_type):
            raise DilbertError(f"{name}: {cls.__name__} cannot load a {kind!r} model")
        if categories is not None:
            config = kwargs.get("config") or cls.config_class.from_pretrained(name, **hub_options)
            config.id2label = dict(enumerate(categories))
            config.label2id = {category: index for index, category in enumerate(categories)}
            kwargs = {"ignore_mismatched_sizes": True, **kwargs, "config": config}
        wants_report = kwargs.pop("output_loading_info", False)
        model, report = super().from_pretrained(name, *args, output_loading_info=True, **kwargs)
        has_saved_head = not new_head_weights(model, report, name)
        saved_names = _label_names(saved.get("id2label", {}))
        if has_saved_head and categories is not None and list(categories) != saved_names:
            model.category_head.reset_parameters()
        return (model, report) if wants_report else model

    def forward(
        self,
        input_ids: torch.Tensor | None = None,
        attention_mask: torch.Tensor | None = None,
        token_type_ids: torch.Tensor | None = None,
        labels: torch.Tensor | None = None,
        **kwargs: Any,
    ) -> Any:
        """`labels` has a 0 or 1 for each row and category."""
        if token_type_ids is not None and hasattr(self.config, "type_vocab_size"):
            kwargs["token_type_ids"] = token_type_ids
        return_dict = kwargs.pop("return_dict", None)
        encoded = self.base_model(
            input_ids, attention_mask=attention_mask, return_dict=True, **kwargs
        )
        logits = self.category_head(encoded.last_hidden_state[:, 0])
        loss: Any = None
        if labels is not None:
            if labels.shape != logits.shape:
                raise DilbertError(
                    f"labels of shape {tuple(labels.shape)} do not fit {logits.shape[1]} "
                    "categories: pass categories=similarity.categories to from_pretrained"
                )
            losses = torch.nn.functional.binary_cross_entropy_with_logits(
                logits.float(), labels.float(), reduction="none"
            )
            loss = losses.sum(dim=1).mean()
        output = SequenceClassifierOutput(loss, logits, encoded.hidden_states, encoded.attentions)
        return output.to_tuple() if return_dict is False else output


def _label_names(id2label: Any) -> list[str]:
    return [id2label[index] for index in sorted(id2label, key=int)]


class BertForCategoryProxyPrediction(_ForCategoryProxyPrediction, BertPreTrainedModel):
    """BERT with a linear head on [CLS] that predicts which categories a text mentions.

    The loss is the sum of the categories' binary cross-entropies, averaged over the batch.
    Category names are the config's `id2label`. The stock `Auto` classes load the encoder.
    """

    config_class = BertPreTrainedModel.config_class


class DistilBertForCategoryProxyPrediction(_ForCategoryProxyPrediction, DistilBertPreTrainedModel):
    config_class = DistilBertPreTrainedModel.config_class


class RobertaForCategoryProxyPrediction(_ForCategoryProxyPrediction, RobertaPreTrainedModel):
    config_class = RobertaPreTrainedModel.config_class


class XLMRobertaForCategoryProxyPrediction(_ForCategoryProxyPrediction, XLMRobertaPreTrainedModel):
    config_class = XLMRobertaPreTrainedModel.config_class


class ModernBertForCategoryProxyPrediction(_ForCategoryProxyPrediction, ModernBertPreTrainedModel):
    config_class = ModernBertPreTrainedModel.config_class


def proxy_model_class(model_type: str) -> type[_ForCategoryProxyPrediction]:
    families = _ForCategoryProxyPrediction.__subclasses__()
    return next(family for family in families if family.config_class.model_type == model_type)
