"""The model-written sets of the general mixture."""

import json
from pathlib import Path

import pytest

from dilbert_hf.data.sources import Source, general_names
from dilbert_hf.data.written import FOREIGN_SET, HARD_SET, WRITTEN_SETS, from_marks, written_reviews
from dilbert_hf.text.words import lowercase_words

ALL_SETS = [*WRITTEN_SETS, FOREIGN_SET, HARD_SET]


def test_marks_become_terms_opinions_and_links():
    line = "[+1,2 Great] <tea> and <cake>, but it was [-2 dry]. [= So-so] <= 3 stars."
    review = from_marks(line, 1)
    assert review.text == "Great tea and cake, but it was dry. So-so <= 3 stars."
    assert [(a.term, a.span, a.sentiment) for a in review.aspects] == [
        ("tea", (6, 9), "positive"),
        ("cake", (14, 18), None),
    ]
    assert [(review.text[o.start : o.end], o.aspect, o.sentiment) for o in review.opinions] == [
        ("Great", 0, "positive"),
        ("Great", 1, "positive"),
        ("dry", 1, "negative"),
        ("So-so", None, "neutral"),
    ]


@pytest.mark.parametrize("name", ALL_SETS)
def test_every_mark_is_whole_and_every_term_is_judged(name):
    reviews = written_reviews(name)
    assert (name in general_names()) == (name in WRITTEN_SETS)
    assert not Source(reviews, name).has_short_opinions
    for review in reviews:
        assert not set(review.text) & set("[]<>|"), review.text
        assert (review.clauses[0].start, review.clauses[-1].end) == (0, len(review.text))
        judged = {opinion.aspect for opinion in review.opinions} - {None}
        assert judged == set(range(len(review.aspects))), review.text


def test_no_sentence_of_the_sentiment_benchmark_is_among_them():
    cases = Path(__file__).parent.parent / "scripts" / "sentiment_cases.jsonl"
    texts = [json.loads(line)["text"] for line in cases.read_text("utf-8").splitlines()]
    scored = {frozenset(lowercase_words(text)) for text in texts}
    written = (review.text for name in ALL_SETS for review in written_reviews(name))
    assert [text for text in written if frozenset(lowercase_words(text)) in scored] == []


def test_a_written_set_is_left_out_with_any_domain_that_it_speaks_of():
    assert set(general_names()) - set(general_names(["services"])) == {"services", "written-online"}
    assert "written-products" not in general_names(["mams"])
