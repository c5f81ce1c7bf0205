"""What is found in raw text, on reviews of a kettle with vectors made for the purpose."""

import numpy as np
import pytest

from dilbert_hf import CategorySimilarity
from dilbert_hf.adaptation.lexicon import estimate_aspect_share, hinted_rows
from dilbert_hf.data.records import Aspect, Review
from dilbert_hf.data.written import from_marks
from dilbert_hf.lexicon.products import NameCorrections, judged_product_names
from dilbert_hf.lexicon.swapping import swap_terms
from dilbert_hf.lexicon.terms import build_lexicon
from dilbert_hf.similarity.table import unit
from dilbert_hf.tagging.rows import UNKNOWN
from dilbert_hf.tagging.tags import BEGIN, INSIDE, OUTSIDE

PARTS = ["lid", "spout", "handle", "filter", "cord", "base", "switch", "gauge", "hinge"]
TEXTS = 6 * [
    *(f"The {part} is very sturdy." for part in PARTS),
    "This kettle is loud, and the kettle leaks.",
    "The water level is sturdy, and the price was low.",
    "I had a problem, a problem, a problem and the problem.",
    "The weather was there for the week.",
]
TEXTS += ["I like this Brewmax, my Brewmax and a Brewmax."] * 2 + ["Ask for Zelda.", "Two kettles."]
# Axes: the product, its build, money, anything else.
VECTORS = {
    **dict.fromkeys([*PARTS, "water", "level", "build", "problem", "sturdy"], (0.7, 0.65, 0, 0.3)),
    **{"kettle": (1, 0, 0, 0), "brewmax": (0.9, 0, 0, 0.4), "price": (0, 0, 1, 0)},
    **dict.fromkeys(["week", "zelda", "weather"], (0, 0, 0, 1)),
}
CATEGORIES = {"Kettle": (1, 0, 0, 0), "build": (0, 1, 0, 0), "price": (0, 0, 1, 0)}


@pytest.fixture(scope="module")
def similarity():
    vectors, names = (unit(np.array([*x.values()], float)) for x in (VECTORS, CATEGORIES))
    return CategorySimilarity(list(VECTORS), list(CATEGORIES), vectors @ names.T, vectors)


@pytest.fixture(scope="module")
def lexicon(similarity):
    source = [Review("1", "The weather was bad, bad weather")]
    return build_lexicon(TEXTS, similarity, source, NameCorrections(("Brew Master",)))


def test_terms_are_definite_nouns_of_this_domain(lexicon):
    assert {" ".join(term) for term in lexicon.terms} == {*PARTS, "water level", "price"}


def test_product_names_follow_this_or_are_like_those_that_do(lexicon):
    assert lexicon.product_names == ["kettle", "brewmax", "kettles", "brew master", "brew masters"]


def test_a_table_without_vectors_still_gives_names(similarity):
    old = CategorySimilarity(similarity.words, similarity.categories, similarity.scores)
    lexicon = build_lexicon(TEXTS, old)
    assert lexicon.product_names == ["kettle", "kettles"]


def test_a_name_that_the_user_removes_is_gone_with_those_that_it_brought_in(similarity):
    corrections = NameCorrections.of([], "Kettle")
    assert build_lexicon(TEXTS, similarity, corrections=corrections).product_names == []


def test_without_english_cues_the_terms_are_the_categories_nearest_words(similarity):
    assert set(build_lexicon(["El price es bajo"], similarity).terms) == {("price",)}
    assert not build_lexicon(["El precio es bajo"], similarity).terms


def test_hints_and_the_share_that_follows_from_them(lexicon, tokenizer):
    texts = ["The water filter is very sturdy", "Both Brew Master kettle, lid", "Too short"]
    rows = list(hinted_rows(texts, tokenizer, lexicon))
    assert [[label for label in row["columns"]["hints"] if label != -100] for row in rows] == [
        [UNKNOWN, BEGIN, INSIDE, UNKNOWN, UNKNOWN, UNKNOWN],
        [UNKNOWN, OUTSIDE, OUTSIDE, OUTSIDE, UNKNOWN, BEGIN],
    ]
    assert estimate_aspect_share(rows) == 0.75 * 3 / 12


def test_swapped_reviews_keep_their_frame_and_sentiment(lexicon):
    aspects = (Aspect("Fan", 0, 3, sentiment="negative"), Aspect("keys", 15, 19))
    source = [Review("1", "Fan bad, great keys!", aspects)]
    swapped = list(swap_terms(source, lexicon, copies=200, seed=0))
    assert swapped == list(swap_terms(source, lexicon, copies=200, seed=0))
    for review in swapped:
        first, second = review.text.removesuffix("!").split(" bad, great ")
        expected = [(first, "negative"), (second, None)]
        expected = [pair for pair in expected if pair[0].lower() not in lexicon.product_names]
        assert [(review.text[a.start : a.end], a.sentiment) for a in review.aspects] == expected
        assert first[0].isupper()
    assert 300 < sum(len(review.aspects) for review in swapped) < 380


def test_a_fault_that_is_tagged_only_after_this_is_no_name_of_the_product():
    judged = ["This <airline> is [-1 awful]", "This <delay> is [-1 absurd]"] * 4
    lines = judged + ["Another delay on my usual trip"] * 60
    reviews = [from_marks(line, number) for number, line in enumerate(lines)]
    assert judged_product_names(reviews[:8], NameCorrections()) == ["airline", "delay"]
    assert judged_product_names(reviews, NameCorrections()) == ["airline"]
