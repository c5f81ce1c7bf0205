"""The topic model as PyTorch has it: a `BertForCategoryProxyPrediction` on a sentence encoder."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import torch
from transformers import BertModel

from dilbert_hf.encoders.loading import load_tokenizer, load_weights
from dilbert_hf.encoders.onnx_graphs import write_graphs
from dilbert_hf.pretraining.proxy_model import BertForCategoryProxyPrediction
from dilbert_hf.topics import library
from dilbert_hf.topics.proxy import Head


class _Summed(torch.nn.Module):
    def __init__(self, bert: BertModel) -> None:
        super().__init__()
        self.bert = bert

    def forward(self, input_ids: torch.Tensor, attention_mask: torch.Tensor) -> torch.Tensor:
        states = self.bert(input_ids, attention_mask).last_hidden_state
        return (states * attention_mask[..., None]).sum(dim=1)


def load_network(encoder: Path, categories: Sequence[str]) -> Any:
    """Only its head will learn, so that a clause's vector can be kept."""
    network, _ = load_weights(BertForCategoryProxyPrediction, str(encoder), categories=categories)
    network.config.pooling = "mean"
    network.bert.requires_grad_(False)
    return network


def set_head(network: Any, head: Head) -> None:
    values = {"weight": torch.tensor(head.weight), "bias": torch.tensor(head.bias)}
    network.category_head.load_state_dict(values)


def write_encoder_graph(encoder: Path, int8: Path) -> None:
    options = {"add_pooling_layer": False, "attn_implementation": "eager"}
    pooled = _Summed(load_weights(BertModel, str(encoder), **options)[0]).eval()
    sample = [theme.praise[0] for theme in library.themes()[::8]]
    write_graphs(pooled, load_tokenizer(str(encoder)), int8.with_name("float.onnx"), int8, sample)
