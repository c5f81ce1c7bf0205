import random
import re
from types import SimpleNamespace

import pytest
import torch
from datasets import Dataset
from helpers import HOTEL_TEXTS
from tiny_models import FAMILIES, TOKENIZER_KINDS
from transformers import AutoModelForMaskedLM, Trainer, TrainingArguments

from dilbert_hf import (
    CategorySimilarity,
    DataCollatorForCategoryMasking,
    DilbertError,
    tokenize_for_masking,
)
from dilbert_hf.encoders.loading import load_tokenizer
from dilbert_hf.pretraining.masked_lm import MaskedLM


def rows_of(texts, tokenizer, table, **options):
    columns = tokenize_for_masking({"text": texts}, tokenizer, table, **options)
    return [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]


def papers_targets(text, tokenizer, table, alpha):
    """The paper's rule, slowly: every piece of the top alpha of words by their best category."""
    words = list(re.finditer(r"\S+", text))
    scores = dict(zip(table.words, table.scores.tolist(), strict=True))
    words.sort(key=lambda word: max(scores.get(word[0].lower(), [-1])), reverse=True)
    top = words[: max(1, int(alpha * len(words) + 0.5))]
    encoded = tokenizer(text, return_offsets_mapping=True)
    return [
        piece if any(max(start, w.start()) < min(end, w.end()) for w in top) else -100
        for piece, (start, end) in zip(encoded["input_ids"], encoded["offset_mapping"], strict=True)
    ]


@pytest.mark.parametrize("family", TOKENIZER_KINDS)
@pytest.mark.parametrize("alpha", [0.05, 0.1, 0.3])
def test_targets_follow_the_papers_rule(tiny, table, family, alpha):
    tokenizer, rng = load_tokenizer(tiny(family)), random.Random(0)
    tokenizer.model_max_length = 512
    collator = DataCollatorForCategoryMasking(tokenizer, alpha)
    for _ in range(60):
        words = [*rng.sample(table.words, rng.randint(3, 25)), "the", ","]
        text = " ".join(rng.choice([w, w.title()]) for w in rng.sample(words, len(words)))
        (row,) = rows_of([text], tokenizer, table, max_length=512)
        batch = collator([row])
        labels = batch["labels"][0]
        assert labels.tolist() == papers_targets(text, tokenizer, table, alpha)
        original = torch.tensor(row["input_ids"])
        assert torch.equal(batch["input_ids"][0][labels == -100], original[labels == -100])


def test_all_pieces_of_the_word_and_nothing_else_under_roberta(tiny):
    tokenizer = load_tokenizer(tiny("roberta"))
    table = CategorySimilarity(["touchscreen", "froze"], ["display"], [[0.9], [0.1]])
    rows = rows_of(["The touchscreen froze"], tokenizer, table)
    labels = DataCollatorForCategoryMasking(tokenizer)(rows)["labels"][0]
    assert (labels != -100).sum() > 1
    assert tokenizer.decode(labels[labels != -100]) == " touchscreen"


def test_targets_are_masked_replaced_and_kept_80_10_10(tokenizer, table):
    rows = rows_of(HOTEL_TEXTS, tokenizer, table)
    batches = [DataCollatorForCategoryMasking(tokenizer, 1.0, seed=s)(rows) for s in range(15)]
    inputs, labels = (torch.cat([b[name] for b in batches]) for name in ("input_ids", "labels"))
    inputs, labels = inputs[labels != -100], labels[labels != -100]
    is_mask = inputs == tokenizer.mask_token_id
    assert is_mask.float().mean() == pytest.approx(0.8, abs=0.02)
    assert (inputs == labels).float().mean() == pytest.approx(0.1, abs=0.02)
    assert not set(inputs[~is_mask].tolist()) & set(tokenizer.all_special_ids)


def test_random_masking_depends_on_seed_and_epoch_but_not_on_the_batch(tokenizer):
    rows = rows_of(HOTEL_TEXTS[:4], tokenizer, None)

    def first_labels(rows, seed=0, epoch=0):
        collator = DataCollatorForCategoryMasking(tokenizer, 0.3, "random", seed)
        collator.on_epoch_begin(None, SimpleNamespace(epoch=epoch), None)
        return collator(rows)["labels"][0, : rows[0]["length"]].tolist()

    assert first_labels(rows) == first_labels(rows[:1])
    assert first_labels(rows, seed=1) != first_labels(rows) != first_labels(rows, epoch=1)


@pytest.mark.parametrize("family", TOKENIZER_KINDS)
def test_long_texts_are_split_between_words_and_lose_nothing(tiny, table, family):
    tokenizer, text = load_tokenizer(tiny(family)), " ".join(HOTEL_TEXTS)
    rows = rows_of(["", text, " "], tokenizer, table, max_length=32)
    assert max(row["length"] for row in rows) <= 32
    pieces = [piece for row in rows for piece in row["input_ids"][1:-1]]
    assert pieces == tokenizer(text, add_special_tokens=False)["input_ids"]
    (whole,) = rows_of(HOTEL_TEXTS[:1], tokenizer, table)
    parts = rows_of(HOTEL_TEXTS[:1], tokenizer, table, max_length=16)
    assert [score for row in parts for score in row["word_scores"]] == whole["word_scores"]


@pytest.mark.parametrize("family", FAMILIES)
def test_sparse_logits_give_the_stock_loss_and_a_stock_checkpoint(tiny, table, family, tmp_path):
    tokenizer, model = load_tokenizer(tiny(family)), MaskedLM(tiny(family))
    batch = DataCollatorForCategoryMasking(tokenizer)(rows_of(HOTEL_TEXTS[:5], tokenizer, table))
    output = model(**batch)
    assert output["logits"].shape == ((batch["labels"] != -100).sum(), len(tokenizer))
    model.save_pretrained(tmp_path)
    stock, report = AutoModelForMaskedLM.from_pretrained(tmp_path, output_loading_info=True)
    assert not report["missing_keys"]
    assert stock.config.architectures == [type(stock).__name__]
    assert output["loss"].item() == pytest.approx(stock(**batch).loss.item(), rel=1e-5)


@pytest.mark.parametrize("family", FAMILIES)
def test_embeddings_alone_learn_as_the_output_layer(tiny, table, family):
    tokenizer, model = load_tokenizer(tiny(family)), MaskedLM(tiny(family), embeddings_only=True)
    batch = DataCollatorForCategoryMasking(tokenizer)(rows_of(HOTEL_TEXTS[:5], tokenizer, table))
    stock = MaskedLM(tiny(family)).eval()
    stock.load_state_dict(model.state_dict())
    loss = model.train()(**batch)["loss"]
    assert loss.item() == pytest.approx(stock(**batch)["loss"].item())  # so there is no dropout
    loss.backward()
    embeddings = model.get_input_embeddings().weight
    assert embeddings.grad.any()
    assert all(
        weights.grad is None
        for weights in model.base_model.parameters()
        if weights is not embeddings
    )
    # A softmax's gradients sum to zero over the words, and those through the encoder would not.
    assert embeddings.grad.sum(dim=0).abs().max() < 1e-4


def test_embeddings_that_are_no_output_layer_are_refused(tiny, tmp_path):
    AutoModelForMaskedLM.from_pretrained(tiny(), tie_word_embeddings=False).save_pretrained(
        tmp_path
    )
    with pytest.raises(DilbertError, match="embeddings_only needs"):
        MaskedLM(str(tmp_path), embeddings_only=True)


def test_a_batch_of_stop_words_has_finite_loss_and_gradients(tiny, tokenizer, table):
    model = MaskedLM(tiny())
    rows = rows_of(["it is what it is"], tokenizer, table)
    loss = model(**DataCollatorForCategoryMasking(tokenizer)(rows))["loss"]
    loss.backward()
    assert 0 < loss < float("inf")
    assert all(weights.grad.isfinite().all() for weights in model.parameters())


def stock_trainer(tiny, tokenizer, rows, folder, remove_unused_columns):
    args = TrainingArguments(folder, remove_unused_columns=remove_unused_columns, use_cpu=True)
    return Trainer(
        AutoModelForMaskedLM.from_pretrained(tiny()),
        args,
        DataCollatorForCategoryMasking(tokenizer, alpha=1.0),
        Dataset.from_list(rows),
    )


def test_padding_and_special_tokens_are_never_masked(tiny, tokenizer, table, tmp_path):
    rows = rows_of(["Nice pool", HOTEL_TEXTS[0]], tokenizer, table)
    (batch,) = stock_trainer(tiny, tokenizer, rows, tmp_path, False).get_train_dataloader()
    for ids, mask, labels in zip(*batch.values(), strict=True):
        length = mask.sum()
        assert (labels != -100).tolist() == [0 < i < length - 1 for i in range(len(ids))]
        assert (ids[0], ids[length - 1]) == (tokenizer.cls_token_id, tokenizer.sep_token_id)
        assert (ids[length:] == tokenizer.pad_token_id).all()


@pytest.mark.parametrize(("has_table", "missing"), [(True, "word_ids"), (False, "word_scores")])
def test_a_missing_column_raises(tiny, tokenizer, table, tmp_path, has_table, missing):
    rows = rows_of(["Nice pool"], tokenizer, table if has_table else None)
    with pytest.raises(DilbertError, match=f"{missing}.*remove_unused_columns=False"):
        stock_trainer(tiny, tokenizer, rows, tmp_path, has_table).train()
