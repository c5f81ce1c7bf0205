import pickle
import random

import pytest
import torch
from datasets import Dataset
from helpers import CATEGORIES, HOTEL_TEXTS, weights
from tiny_models import FAMILIES
from transformers import AutoModel

from dilbert_hf import (
    BertForCategoryProxyPrediction,
    CategorySimilarity,
    DilbertError,
    add_proxy_labels,
    choose_beta,
)
from dilbert_hf.pretraining.proxy_model import load_for_proxy_prediction
from dilbert_hf.tagging.model import load_for_tagging
from dilbert_hf.tagging.tags import TAGS

INPUT_IDS = torch.tensor([[2, 40, 41, 3], [2, 50, 51, 3]])


def test_labels_follow_the_papers_rule(table):
    rng = random.Random(0)
    scores = dict(zip(table.words, table.scores.tolist(), strict=True))
    for _ in range(200):
        words = rng.choices([*table.words, "the", "!", "unseen"], k=rng.randint(0, 6))
        beta = rng.choice([rng.uniform(0, 1), *(scores[w][0] for w in words if w in scores)])
        expected = [
            float(any(word in scores and scores[word][column] > beta for word in words))
            for column in range(len(CATEGORIES))
        ]
        batch = {"text": [" ".join(words).upper()]}
        assert add_proxy_labels(batch, table, beta) == {"labels": [expected]}


@pytest.mark.parametrize("rate", [0.1, 0.25, 0.6])
def test_a_chosen_beta_meets_the_rate(table, rate):
    labels = add_proxy_labels({"text": HOTEL_TEXTS}, table, choose_beta(HOTEL_TEXTS, table, rate))
    assert torch.tensor(labels["labels"]).mean() == pytest.approx(rate, abs=0.05)


def test_ties_do_not_turn_every_label_off():
    table, texts = CategorySimilarity(["food"], ["food"], [[1.0]]), ["food", "food", "no"]
    labels = add_proxy_labels({"text": texts}, table, choose_beta(texts, table))["labels"]
    assert labels == [[1.0], [1.0], [0.0]]
    with pytest.raises(DilbertError, match="too little"):
        choose_beta(["no"], table)


def test_the_map_is_cached_by_the_tables_content(table):
    dataset = Dataset.from_dict({"text": HOTEL_TEXTS})

    def fingerprint(similarity):
        options = {"similarity": similarity, "beta": 0.5}
        return dataset.map(add_proxy_labels, batched=True, fn_kwargs=options)._fingerprint

    assert fingerprint(table) == fingerprint(pickle.loads(pickle.dumps(table)))
    assert fingerprint(table) != fingerprint(table.select(CATEGORIES[::-1]))


@pytest.mark.parametrize("family", FAMILIES)
def test_a_linear_head_on_cls_with_a_summed_loss_that_survives_saving(tiny, family, tmp_path):
    model = load_for_proxy_prediction(tiny(family), CATEGORIES)
    labels = torch.tensor([[1.0, 0, 0], [0, 1, 1]])
    output = model(input_ids=INPUT_IDS, labels=labels)
    first_state = AutoModel.from_pretrained(tiny(family))(INPUT_IDS).last_hidden_state[:, 0]
    assert torch.allclose(output["logits"], model.category_head(first_state))
    chances = output["logits"].sigmoid()
    likelihoods = torch.where(labels == 1, chances, 1 - chances)
    assert output["loss"].item() == pytest.approx(-likelihoods.log().sum().item() / 2)

    model.save_pretrained(tmp_path)
    encoder = AutoModel.from_pretrained(tmp_path)
    assert list(encoder.config.id2label.values()) == CATEGORIES
    assert torch.equal(encoder(INPUT_IDS).last_hidden_state[:, 0], first_state)
    assert (weights(tmp_path)["category_head.bias"] == model.category_head.bias.tolist()).all()


def test_the_public_class_loads_its_own_head(tiny, tmp_path):
    model = BertForCategoryProxyPrediction.from_pretrained(tiny(), categories=CATEGORIES)
    model.save_pretrained(tmp_path)
    loaded = BertForCategoryProxyPrediction.from_pretrained(tmp_path)
    assert loaded.categories == CATEGORIES
    assert torch.equal(loaded(INPUT_IDS).logits, model(INPUT_IDS).logits)


@pytest.mark.parametrize("categories", [["a", "b", "c"], ["a"]])
def test_other_categories_get_a_new_head(paper_run, categories):
    saved = BertForCategoryProxyPrediction.from_pretrained(paper_run / "cpp")
    new = BertForCategoryProxyPrediction.from_pretrained(paper_run / "cpp", categories=categories)
    assert new(INPUT_IDS).logits.shape == (2, len(categories))
    assert not torch.equal(new.category_head.weight[0], saved.category_head.weight[0])


def test_three_categories_do_not_leak_into_the_taggers_three_tags(paper_run):
    proxy = BertForCategoryProxyPrediction.from_pretrained(paper_run / "cpp")
    tagger = load_for_tagging(str(paper_run / "cpp"), TAGS)
    assert torch.equal(tagger.bert(INPUT_IDS)[0], proxy.bert(INPUT_IDS)[0])
    assert not torch.equal(tagger.classifier.weight, proxy.category_head.weight)
    assert tagger.config.id2label == {0: "O", 1: "B-ASP", 2: "I-ASP"}
    assert tagger.config.label2id == {"O": 0, "B-ASP": 1, "I-ASP": 2}
    assert tagger.config.problem_type is None


def test_another_family_is_refused_and_not_left_random(tiny):
    with pytest.raises(DilbertError, match="cannot load a 'distilbert' model"):
        BertForCategoryProxyPrediction.from_pretrained(tiny("distilbert"), categories=CATEGORIES)
