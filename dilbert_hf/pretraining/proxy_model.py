"""Encoders with a head for category proxy prediction (CPP)."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import torch
from transformers import AutoModel, BertConfig, BertModel, BertPreTrainedModel, PreTrainedConfig
from transformers.modeling_outputs import SequenceClassifierOutput

from dilbert_hf.encoders.loading import load_trainable_config, load_weights, new_head_weights
from dilbert_hf.encoders.wrapper import Wrapper
from dilbert_hf.errors import DilbertError

_HUB_OPTIONS = ("cache_dir", "local_files_only", "revision", "subfolder", "token")


class BertForCategoryProxyPrediction(BertPreTrainedModel):
    """BERT with a linear head on [CLS] that predicts which categories a text mentions.

    The loss is the sum of the categories' binary cross-entropies, averaged over the batch.
    Category names are the config's `id2label`. The stock `Auto` classes load the encoder.
    If the config's `pooling` is "mean", as a topic model's is, the head reads the mean of all
    pieces, at unit length, in place of [CLS].
    """

    # The loss is a mean over rows. Without this the Trainer would not divide it by the number of
    # accumulation steps, and would multiply it by the number of processes.
    accepts_loss_kwargs = False

    def __init__(self, config: BertConfig) -> None:
        super().__init__(config)
        self.bert = BertModel(config, add_pooling_layer=False)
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
            _name_labels(config, categories)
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
        pooled: torch.Tensor | None = None,
        **kwargs: Any,
    ) -> Any:
        """`labels` has a 0 or 1 for each row and category.

        `pooled` takes the place of the text where the encoder is frozen and has read it before.
        """
        return_dict, inner = kwargs.pop("return_dict", None), (None, None)
        if pooled is None:
            read = self.bert(input_ids, attention_mask, token_type_ids, return_dict=True, **kwargs)
            states, inner = read.last_hidden_state, (read.hidden_states, read.attentions)
            is_mean = getattr(self.config, "pooling", None) == "mean"
            pooled = _mean_of_pieces(states, attention_mask) if is_mean else states[:, 0]
        logits = self.category_head(pooled)
        loss = None if labels is None else _proxy_loss(logits, labels)
        output = SequenceClassifierOutput(loss, logits, *inner)
        return output.to_tuple() if return_dict is False else output


class _AnyEncoderForCategoryProxyPrediction(Wrapper):
    """The same head and loss on an encoder of any other family."""

    accepts_loss_kwargs = False

    def __init__(self, name: str, categories: Sequence[str]) -> None:
        encoder, _ = load_weights(AutoModel, name)
        super().__init__(encoder)
        _name_labels(encoder.config, categories)
        self.category_head = torch.nn.Linear(encoder.config.hidden_size, len(categories))
        if pooler := getattr(encoder, "pooler", None):
            pooler.requires_grad_(False)  # several processes would wait for its gradient

    def forward(self, labels: torch.Tensor, **inputs: torch.Tensor) -> dict[str, torch.Tensor]:
        logits = self.category_head(self.stock(**inputs).last_hidden_state[:, 0])
        return {"loss": _proxy_loss(logits, labels), "logits": logits}

    def save_pretrained(self, folder: Path) -> None:
        head = self.category_head.state_dict(prefix="category_head.")
        self.stock.save_pretrained(folder, state_dict=self.stock.state_dict() | head)


def load_for_proxy_prediction(name: str, categories: Sequence[str]) -> Any:
    if isinstance(load_trainable_config(name), BertConfig):
        return load_weights(BertForCategoryProxyPrediction, name, categories=categories)[0]
    return _AnyEncoderForCategoryProxyPrediction(name, categories)


def _mean_of_pieces(states: torch.Tensor, attention_mask: torch.Tensor | None) -> torch.Tensor:
    real = states if attention_mask is None else states * attention_mask[..., None]
    return torch.nn.functional.normalize(real.sum(dim=1))


def _proxy_loss(logits: torch.Tensor, labels: torch.Tensor) -> Any:
    if labels.shape != logits.shape:
        raise DilbertError(
            f"labels of shape {tuple(labels.shape)} do not fit {logits.shape[1]} "
            "categories: pass categories=similarity.categories to from_pretrained"
        )
    losses = torch.nn.functional.binary_cross_entropy_with_logits(
        logits.float(), labels.float(), reduction="none"
    )
    return losses.sum(dim=1).mean()


def _name_labels(config: PreTrainedConfig, categories: Sequence[str]) -> None:
    config.id2label = dict(enumerate(categories))
    config.label2id = {category: index for index, category in enumerate(categories)}


def _label_names(id2label: Any) -> list[str]:
    return [id2label[index] for index in sorted(id2label, key=int)]
