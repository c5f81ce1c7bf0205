"""Word vectors from a sentence encoder that is shown one word at a time."""

from collections.abc import Collection

import torch
from tqdm.auto import tqdm
from transformers import AutoModel

from dilbert_hf.encoders.devices import best_device
from dilbert_hf.encoders.loading import load_tokenizer, load_weights
from dilbert_hf.similarity.vectors import Vectors

_BATCH_SIZE = 256
_MAX_PIECES = 32


@torch.inference_mode()
def encode_words(name: str, words: Collection[str], own_words: int) -> Vectors:
    """Mean-pooled vectors for `words` and for the first `own_words` of the encoder's vocabulary."""
    tokenizer = load_tokenizer(name)
    model, _ = load_weights(AutoModel, name)
    model.to(best_device())
    own = (tokenizer.decode([index]).strip() for index in range(min(own_words, len(tokenizer))))
    texts = list(dict.fromkeys([*words, *(word.lower() for word in own if word.isalpha())]))
    pieces = tokenizer(texts, truncation=True, max_length=_MAX_PIECES)["input_ids"]
    order = sorted(range(len(texts)), key=lambda index: len(pieces[index]))
    vectors: Vectors = {}
    for first in tqdm(range(0, len(order), _BATCH_SIZE), desc="Encoding words", disable=None):
        rows = order[first : first + _BATCH_SIZE]
        batch = tokenizer.pad({"input_ids": [pieces[row] for row in rows]}, return_tensors="pt")
        mask = batch.to(model.device)["attention_mask"].unsqueeze(-1)
        pooled = (model(**batch).last_hidden_state * mask).sum(1) / mask.sum(1)
        vectors.update(zip((texts[row] for row in rows), pooled.cpu().numpy(), strict=True))
    return vectors
