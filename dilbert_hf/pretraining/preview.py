"""What CMLM and CPP would learn from, as lines to read before training."""

from collections.abc import Iterator, Sequence

import numpy as np

from dilbert_hf.encoders.loading import load_tokenizer
from dilbert_hf.encoders.wrapper import IGNORED
from dilbert_hf.pretraining.masking import DataCollatorForCategoryMasking, tokenize_for_masking
from dilbert_hf.pretraining.proxy_labels import category_scores, choose_beta
from dilbert_hf.recipes.settings import CmlmSettings, CppSettings
from dilbert_hf.similarity.table import CategorySimilarity

_DEAD_RATE, _SATURATED_RATE = 0.01, 0.9
_NEAREST_WORDS = 8


def describe_proxy_labels(
    sentences: Sequence[str], table: CategorySimilarity, cpp: CppSettings
) -> Iterator[str]:
    beta = choose_beta(sentences, table, cpp.label_rate) if cpp.beta is None else cpp.beta
    rates = (category_scores(sentences, table) > beta).mean(axis=0)
    yield f"Proxy-label rates in {len(sentences):,} sentences at beta {beta:.3f}, and nearest words"
    width = max(map(len, table.categories))
    for name, rate in zip(table.categories, rates, strict=True):
        nearest = ", ".join(word for word, _ in table.nearest(name, _NEAREST_WORDS))
        yield f"  {name:{width}} {rate:4.0%}  {nearest}"
    for name, rate in zip(table.categories, rates, strict=True):
        if rate < _DEAD_RATE:
            yield f"Warning: {name!r} is dead: hardly a sentence is near it. Rename or drop it."
        elif rate > _SATURATED_RATE:
            yield f"Warning: {name!r} is on for nearly every sentence. Narrow it or raise beta."


def describe_maskings(
    texts: Sequence[str], model: str, table: CategorySimilarity, cmlm: CmlmSettings, seed: int
) -> Iterator[str]:
    yield "Sample maskings"
    tokenizer = load_tokenizer(model)
    collator = DataCollatorForCategoryMasking(tokenizer, cmlm.alpha, cmlm.strategy, seed)
    columns = tokenize_for_masking({"text": texts}, tokenizer, table, cmlm.max_length)
    for values in zip(*columns.values(), strict=True):
        row = dict(zip(columns, values, strict=True))
        is_target = collator([row])["labels"][0].numpy() != IGNORED
        ids = np.array(row["input_ids"])
        shown = tokenizer.decode(np.where(is_target, tokenizer.mask_token_id, ids)[1:-1].tolist())
        yield f"  {shown}\n    -> {tokenizer.decode(ids[is_target].tolist())}"
