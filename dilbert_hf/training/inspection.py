"""What a recipe would make of a text, worked out by the code that training uses."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np

from dilbert_hf.data.corpus import sample_sentences
from dilbert_hf.encoders.loading import load_tokenizer
from dilbert_hf.lexicon.terms import build_lexicon
from dilbert_hf.pretraining.masking import (
    IGNORED,
    DataCollatorForCategoryMasking,
    tokenize_for_masking,
)
from dilbert_hf.pretraining.proxy_labels import category_scores, choose_beta
from dilbert_hf.similarity.table import CategorySimilarity
from dilbert_hf.training.recipes import CmlmSettings, CppSettings, Recipe
from dilbert_hf.training.stages import Domain

_DEAD_RATE, _SATURATED_RATE = 0.01, 0.9
_NEAREST_WORDS = 8
_TERMS = 30


def describe(
    recipe: Recipe,
    table: CategorySimilarity,
    target: Domain,
    examples: int,
    seed: int,
    scratch: Path,
) -> Iterator[str]:
    """The lines of a report. A stage that the recipe lacks is shown with the paper's settings."""
    cpp, own_table = recipe.cpp or CppSettings(), table.select(target.categories)
    sentences = list(sample_sentences(target.corpus, cpp.sentences, seed, scratch))
    beta = choose_beta(sentences, own_table, cpp.label_rate) if cpp.beta is None else cpp.beta
    rates = (category_scores(sentences, own_table) > beta).mean(axis=0)

    yield f"Proxy-label rates in {len(sentences):,} sentences at beta {beta:.3f}, and nearest words"
    width = max(map(len, target.categories))
    for name, rate in zip(target.categories, rates, strict=True):
        nearest = ", ".join(word for word, _ in table.nearest(name, _NEAREST_WORDS))
        yield f"  {name:{width}} {rate:4.0%}  {nearest}"

    cmlm = recipe.cmlm or CmlmSettings()
    yield "\nSample maskings"
    typical = [text for text in sentences if 8 <= len(text.split()) <= 40] or sentences
    chosen = [typical[i] for i in np.random.default_rng(seed).permutation(len(typical))[:examples]]
    yield from _maskings(
        chosen, recipe.model, own_table if cmlm.scoring == "own" else table, cmlm, seed
    )

    sample = sample_sentences(target.corpus, recipe.finetune.target_sentences, seed, scratch)
    lexicon = build_lexicon(sample, own_table)
    likeliest = sorted(lexicon.terms, key=lambda term: -lexicon.terms[term])[:_TERMS]
    yield f"\nLikely terms, of {len(lexicon.terms):,} (the source's labels will thin them out)"
    yield f"  {', '.join(map(' '.join, likeliest)) or 'none found'}"
    yield "\nNames of the product, not of aspects (add more with --product)"
    yield f"  {', '.join(lexicon.product_names) or 'none found'}"

    for name, rate in zip(target.categories, rates, strict=True):
        if rate < _DEAD_RATE:
            yield f"\nWarning: {name!r} is dead: hardly a sentence is near it. Rename or drop it."
        elif rate > _SATURATED_RATE:
            yield f"\nWarning: {name!r} is on for nearly every sentence. Narrow it or raise beta."


def _maskings(
    texts: Sequence[str], model: str, table: CategorySimilarity, cmlm: CmlmSettings, seed: int
) -> Iterator[str]:
    tokenizer = load_tokenizer(model)
    collator = DataCollatorForCategoryMasking(tokenizer, cmlm.alpha, cmlm.strategy, seed)
    columns = tokenize_for_masking({"text": texts}, tokenizer, table, cmlm.max_length)
    for values in zip(*columns.values(), strict=True):
        row = dict(zip(columns, values, strict=True))
        is_target = collator([row])["labels"][0].numpy() != IGNORED
        ids = np.array(row["input_ids"])
        shown = tokenizer.decode(np.where(is_target, tokenizer.mask_token_id, ids)[1:-1].tolist())
        yield f"  {shown}\n    -> {tokenizer.decode(ids[is_target].tolist())}"
