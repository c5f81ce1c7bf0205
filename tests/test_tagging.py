import random
from dataclasses import replace
from itertools import pairwise
from types import SimpleNamespace

import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from seqeval.metrics.sequence_labeling import get_entities

from dilbert_hf.adaptation.lexicon import HintLoss
from dilbert_hf.data.formats.labels import from_tagged_words
from dilbert_hf.data.records import Aspect, Review
from dilbert_hf.encoders.loading import load_tokenizer
from dilbert_hf.encoders.pieces import split_into_pieces
from dilbert_hf.recipes.settings import LexiconSettings
from dilbert_hf.tagging.category_scoring import score_categories
from dilbert_hf.tagging.loss import LabelLoss, Words
from dilbert_hf.tagging.passages import Windows
from dilbert_hf.tagging.rows import TARGET, UNKNOWN, collate, labeled_rows, word_rows
from dilbert_hf.tagging.scoring import StrictSpanF1, commonest_errors, score
from dilbert_hf.tagging.tags import TAGS, spans_to_tags
from dilbert_hf.text.words import lowercase_words, sentence_spans, sentences, word_spans


def review(text, *spans):
    return Review("1", text, tuple(Aspect(text[a:b], a, b) for a, b in spans))


def word_labels(rows, column="tags"):
    return [label for row in rows for label in row["columns"][column] if label != -100]


def words_of(logits, **columns):
    columns = {"source": [0] * len(logits), **columns}
    return Words(logits, {name: torch.tensor(values) for name, values in columns.items()})


def rows_from_words(words, tags, tokenizer):
    parsed = from_tagged_words(words, tags)
    return list(labeled_rows([Review("1", parsed.text, tuple(parsed.aspects))], tokenizer))


@settings(derandomize=True, deadline=None)
@given(st.text(st.characters() | st.sampled_from("Ab .\n"), max_size=80), st.randoms())
def test_spans_survive_the_trip_to_tags_and_sentences_cover_all_words(text, rng):
    words = word_spans(text)
    cuts = sorted({rng.randint(0, len(words)) for _ in range(8)})
    runs = [run for run in pairwise(cuts) if rng.random() < 0.6]
    spans = [(words[first][0], words[stop - 1][1]) for first, stop in runs]
    tags = [TAGS[tag] for tag in spans_to_tags(words, spans)]
    assert [(first, last + 1) for _, first, last in get_entities(tags)] == runs
    assert all(any(a <= s and e <= b for a, b in sentence_spans(text)) for s, e in words)


@settings(derandomize=True, deadline=None, max_examples=300)
@given(st.text(st.characters(codec="ascii"), max_size=40))
def test_ascii_text_has_the_words_that_it_has_within_other_text(text):
    assert word_spans(text) == word_spans(f"{text} é")[:-1]
    assert lowercase_words(text) == lowercase_words(f"{text} é")[:-1]


def test_sentences():
    text = "Mr. Li came.The bed was ok!  Pros: a\nwrapped line\n\nnew e.g. 3.5 stars"
    expected = ["Mr. Li came.", "The bed was ok!", "Pros: a\nwrapped line", "new e.g. 3.5 stars"]
    assert sentences(text) == expected


def test_words_give_the_pieces_of_running_text(tiny):
    tokenizer = load_tokenizer(tiny("roberta"))
    (row,) = rows_from_words(["long", "battery", "life"], ["O", "B", "I"], tokenizer)
    assert row["input_ids"] == tokenizer("long battery life")["input_ids"]
    assert word_labels([row]) == [0, 1, 2]


def test_an_invisible_word_does_not_shift_labels(tokenizer):
    (row,) = rows_from_words(["weak", "\u200b", "shower"], ["O", "O", "B"], tokenizer)
    assert row["columns"]["tags"].tolist().index(1) == 1 + len(tokenizer.tokenize("weak"))
    assert word_labels([row]) == [0, 1]


def test_long_labelled_text_is_not_cut_and_no_span_is_broken(tokenizer):
    rows = rows_from_words(["the"] * 300 + ["Mt.", "Fuji"], ["O"] * 300 + ["B", "I"], tokenizer)
    assert word_labels(rows) == [0] * 300 + [1, 2, 2]
    assert word_labels(rows[-1:])[-3:] == [1, 2, 2]


def test_a_stray_i_scores_nothing_in_strict_mode():
    metric = StrictSpanF1(keep_in_memory=True)
    gold, found = [["O", "B-ASP", "I-ASP"]], [["O", "I-ASP", "I-ASP"]]
    assert metric.compute(references=gold, predictions=found)["f1"] == 0


def test_mentions_count_separately_and_only_exactly():
    text = "The room was big but the second room smelled."
    scores = score([review(text, (4, 8), (32, 36))], [review(text, (4, 8))])
    assert (scores["precision"], scores["recall"]) == (1, 0.5)
    assert score([review("battery life", (0, 12))], [review("battery life", (0, 7))])["f1"] == 0
    assert score([review("none")], [review("none")])["support"] == 0


def test_scores_equal_set_arithmetic_even_with_nested_gold():
    rng, text = random.Random(0), "x" * 9
    spans = [(a, b) for a in range(9) for b in range(a + 1, min(a + 4, 9))]
    gold = [set(rng.sample(spans, rng.randint(0, 5))) for _ in range(200)]
    found = [set(rng.sample([(0, 2), (2, 3), (4, 7)], rng.randint(0, 3))) for _ in gold]
    hits = sum(len(g & f) for g, f in zip(gold, found, strict=True))
    scores = score([review(text, *g) for g in gold], [review(text, *f) for f in found])
    assert scores["support"] == sum(map(len, gold))
    assert scores["precision"] == pytest.approx(hits / sum(map(len, found)))
    assert scores["recall"] == pytest.approx(hits / sum(map(len, gold)))


def test_the_second_score_leaves_out_category_names_on_both_sides():
    text = "Food service pizza pasta"
    gold, found = review(text, (0, 4), (13, 18), (19, 24)), review(text, (0, 4), (5, 12), (13, 18))
    scores = score([gold], [found], ["food", "Service"])["without_category_names"]
    assert (scores["precision"], scores["recall"], scores["support"]) == (1, 0.5, 2)


def test_the_hint_loss_and_its_gradient_match_the_plain_formula():
    logits = torch.randn(6, 3, generator=torch.Generator().manual_seed(0), requires_grad=True)
    words = words_of(logits, source=[0, 0, *[TARGET] * 4], hints=[*[UNKNOWN] * 3, 0, 1, 2])
    weights = LexiconSettings(share_weight=2, entropy_weight=3, term_weight=5, product_weight=7)
    loss = HintLoss(weights, aspect_share=0.1)
    loss.on_step_begin(None, SimpleNamespace(global_step=0, max_steps=60), None)
    assert loss(words) == 0

    chances = logits.softmax(-1)
    q = 1 - chances[2:, 0]
    divergence = 0.1 * (0.1 / q.mean()).log() + 0.9 * (0.9 / (1 - q.mean())).log()
    entropy = torch.distributions.Bernoulli(q).entropy().sum()
    hints = -5 * (chances[4, 1] * chances[5, 2]).log() - 7 * chances[3, 0].log()
    plain = 2 * 4 * divergence + 3 * entropy + hints
    loss.on_step_begin(None, SimpleNamespace(global_step=10, max_steps=60), None)
    ours = loss(words)
    assert ours.item() == pytest.approx(plain.item())
    gradients = [torch.autograd.grad(value, logits)[0] for value in (ours, plain)]
    assert torch.allclose(*gradients, atol=1e-5)


def test_a_batch_has_each_words_source_and_columns_that_some_rows_lack(tokenizer):
    (labeled,) = labeled_rows([review("soft bed", (5, 8))], tokenizer, source=3)
    (pieces,) = split_into_pieces(tokenizer, ["a cold pool"])
    (hinted,) = word_rows(pieces, Windows(tokenizer), TARGET, hints=[0, UNKNOWN, 1])
    batch = collate([labeled, hinted], tokenizer)
    assert {name: column.tolist() for name, column in batch["words"].items()} == {
        "source": [3, 3, TARGET, TARGET, TARGET],
        "pairs": [],
        "tags": [0, 1, *[UNKNOWN] * 3],
        "sentiments": [UNKNOWN] * 5,
        "hints": [UNKNOWN, UNKNOWN, 0, UNKNOWN, 1],
    }
    assert (batch["labels"] != -100).sum(dim=1).tolist() == [2, 3]


def labelled(text, *aspects):
    """Each aspect is a term, which occurs once, and its labels."""
    placed = [(term, text.index(term), labels) for term, labels in aspects]
    return Review("1", text, tuple(Aspect(t, at, at + len(t), **x) for t, at, x in placed))


def felt(text, **sentiments):
    return labelled(text, *[(term, {"sentiment": value}) for term, value in sentiments.items()])


def test_labels_carry_the_sentiment_where_it_is_one_of_the_three(tokenizer):
    aspects = [("bed", "negative"), ("room service", "neutral"), ("pool", "conflict")]
    aspects += [("bar", "positive"), ("bar", "negative")]
    text = "bed and room service pool bar"
    gold = labelled(text, *[(term, {"sentiment": value}) for term, value in aspects])
    rows = list(labeled_rows([gold], tokenizer))
    assert word_labels(rows) == [1, 0, 1, 2, 1, 1]
    assert word_labels(rows, "sentiments") == [1, UNKNOWN, 2, 2, UNKNOWN, UNKNOWN]


def test_spans_are_learnt_on_the_sum_over_polarities():
    logits = torch.randn(4, 7, generator=torch.Generator().manual_seed(0))
    outside, unknown_b, negative_i, _ = logits.softmax(-1)
    spans = -(outside[0] * unknown_b[1::2].sum() * negative_i[2::2].sum()).log()
    sentiment = -(negative_i[3:5].sum() / negative_i[1:].sum()).log()
    words = words_of(logits, tags=[0, 1, 2, UNKNOWN], sentiments=[UNKNOWN, UNKNOWN, 1, UNKNOWN])
    assert LabelLoss(2)(words).item() == pytest.approx((spans + 2 * sentiment).item())


def test_the_joint_score_needs_both_span_and_sentiment():
    text = "bed pool bar lift view"
    gold = felt(text, bed="positive", pool="negative", bar="neutral", view="conflict")
    found = felt(text, bed="positive", pool="positive", lift="neutral", view="neutral")
    scores = score([gold], [found])
    assert scores["with_sentiment"] == pytest.approx(
        {"precision": 1 / 3, "recall": 1 / 3, "f1": 1 / 3, "support": 3}
    )
    assert scores["sentiment_accuracy"] == 0.5
    assert "with_sentiment" not in score([gold], [review(text, (0, 3))])
    assert "with_sentiment" not in score([review(text, (0, 3))], [found])
    errors = commonest_errors([gold] * 2, [found] * 2, 5)
    assert errors == {"misses": [("bar", 2)], "false_alarms": [("lift", 2)]}


def test_categories_are_scored_on_the_entity_of_the_label():
    labels = {"soup": "FOOD#QUALITY", "wine": "food_drinks prices", "staff": "SERVICE#GENERAL"}
    labels |= {"room": "rooms comfort", "kettle": "room_amenities general"}
    gold = labelled(" ".join(labels), *[(t, {"category": c}) for t, c in labels.items()])
    names = ["Food", "drinks", "service", "quality", "rooms", "room amenities"]
    given = {"soup": "quality", "wine": "drinks", "room": "rooms", "kettle": "room amenities"}
    expected = {"accuracy": 0.6, "commonest": 0.4, "string_match": 0.2, "support": 5}

    def categorize(reviews):
        (review,) = reviews
        aspects = [replace(aspect, category=given.get(aspect.term)) for aspect in review.aspects]
        return [replace(review, aspects=aspects)]

    assert score_categories([gold], categorize, names) == {"category": expected}
    assert score_categories([gold], categorize, ["battery"]) == {}
