"""Clauses, from a model of fixed tags, and what is counted of them."""

import json

import numpy as np
import pytest
from bag_of_words import by_name

from dilbert_hf import AspectExtractor, DilbertError, read_reviews, summarize, teach, write_report
from dilbert_hf.data.records import SENTIMENTS, Aspect, Review
from dilbert_hf.data.rewriting import run_together
from dilbert_hf.data.written import from_marks
from dilbert_hf.tagging import outputs
from dilbert_hf.tagging.calibration import fitted_calibration
from dilbert_hf.tagging.config import TaggerConfig
from dilbert_hf.tagging.output_reader import OutputReader
from dilbert_hf.tagging.rows import UNKNOWN, labeled_rows
from dilbert_hf.tagging.tags import POLAR_TAGS
from dilbert_hf.text.words import sentences, word_spans

CONFIG = TaggerConfig("joint", ["clauses", "opinions"], 0.5, fitted_calibration(False, True))


def read(line, term=None, opens=(), sure=9, opening=9):
    """What the reader makes of outputs that say what the marks say. Every opinion has term 1."""
    given = from_marks(line, 1)
    words = np.array(word_spans(given.text))
    values = np.zeros((len(words), outputs.WIDTH), np.float32)
    values[:, [outputs.TERMS.start, outputs.OPINIONS.start]] = 9
    values[:, outputs.OPENS_CLAUSE] = -9
    values[:, [outputs.QUERIES.stop - 1, outputs.KEYS.stop - 1]] = 1

    def rows(span):
        return np.flatnonzero((span.start <= words[:, 0]) & (words[:, 0] < span.end))

    for head, marks in ((outputs.TERMS, given.aspects), (outputs.OPINIONS, given.opinions)):
        for mark in marks:
            felt = SENTIMENTS.index(term if term and head == outputs.TERMS else mark.sentiment)
            values[rows(mark), head.start + 1 + 2 * felt + (rows(mark) > rows(mark)[0])] = 20
    for clause in given.clauses:
        values[rows(clause)[0], outputs.OPENS_CLAUSE] = opening
        felt = outputs.CLAUSE_SENTIMENTS.start + SENTIMENTS.index(clause.sentiment)
        values[rows(clause), felt] = sure if clause is given.clauses[-1] else 9
    values[[given.text[a:b] in opens for a, b in words], outputs.OPENS_CLAUSE] = 5
    first = np.arange(len(words)) == 0
    found = OutputReader(dict(enumerate(POLAR_TAGS)), CONFIG, None)(
        given.text, words, first, first, values
    )
    return Review(1, given.text, tuple(found[0]), {}, *map(tuple, found[1:]))


def stated(review):
    return [(review.text[c.start : c.end], c.sentiment) for c in review.clauses]


def felt(review):
    return [(review.text[x.start : x.end], x.sentiment) for x in review.marks]


def test_a_clause_opens_once_and_never_within_a_mark_or_at_a_comma():
    line = "|+ The <bed and breakfast> was [+1 fine], |- but they charged me twice."
    assert stated(read(line, opens=["and", ",", "they"])) == [
        ("The bed and breakfast was fine,", "positive"),
        ("but they charged me twice.", "negative"),
    ]


def test_praise_and_a_complaint_are_parted_where_a_clause_is_likeliest_to_open():
    line = "|- While the <fees> are [-1 high], |+ we [+ love it] all the same"
    assert [words for words, _ in stated(read(line, opening=-3))] == [
        "While the fees are high,",
        "we love it all the same",
    ]


def test_a_term_agrees_with_its_own_opinion():
    found = read("|- The <Wi-Fi> was [-1 slow]", term="positive")
    assert felt(found) == [("Wi-Fi", "negative"), ("slow", "negative")]


def test_nothing_is_negative_in_a_clause_that_does_not_complain():
    assert felt(read("|= Our dog fell [- very ill], |+ and they paid.")) == []
    assert felt(read("|+ There was [-1 no] <wait>")) == [("wait", "positive"), ("no", "positive")]


def test_a_doubtful_complaint_falls_in_a_review_that_only_praises():
    assert (
        stated(read("|- It took a week", sure=0.4 - CONFIG.calibration.clauses.leniency))[0][1]
        == "negative"
    )
    praise = "|+ Great, |+ kind, |+ cheap, |+ quick, |- it took a week"
    assert stated(read(praise, sure=0.4 - CONFIG.calibration.clauses.leniency))[-1][1] != "negative"


def test_a_complaint_is_counted_once_with_or_without_an_opinion(write):
    lines = ["|- More towels at the pool, please.", "|- The <room> was [-1 dirty]", "|= We came."]
    records = [review.to_dict() for review in by_name("pool,room")(map(read, lines))]
    assert list(records[0]["clauses"][0]) == "start end sentiment category reason score".split()  # noqa: SIM905
    assert [record["clauses"][0]["category"] for record in records] == ["pool", "room", "other"]
    file = write("aspects.jsonl", "".join(json.dumps(record) + "\n" for record in records))
    assert [review.to_dict()["clauses"] for review in read_reviews(file)] == [
        x["clauses"] for x in records
    ]
    for given in (file, records):
        assert summarize(given).query("level == 'category'")["negative"].sum() == 2


@pytest.mark.parametrize(
    "first", ["|- The <room> was [-1 dirty],", "|- Fix the [=1 usual] <room>,"]
)
def test_the_complaint_about_an_ignored_term_goes_with_it(first):
    categorize = by_name({"categories": ["pool"], "ignore": ["room"]})
    (left,) = categorize([read(f"{first} |- and they charged me twice")])
    assert [mention.words for mention in left.mentions()] == ["and they charged me twice"]


@pytest.mark.parametrize(
    ("clause", "cause"),
    [
        ({"end": 99}, "no span"),
        ({"end": "4"}, "no span"),
        ({"sentiment": "bad"}, "sentiment 'bad'"),
    ],
)
def test_a_damaged_clause_is_refused_with_its_place(write, clause, cause):
    record = {"id": 1, "text": "Slow.", "aspects": [], "clauses": [{"start": 0, "end": 4} | clause]}
    with pytest.raises(DilbertError, match=f"line 1.*clause 1.*{cause}"):
        list(read_reviews(write("aspects.jsonl", json.dumps(record) + "\n" + json.dumps(record))))


def test_a_non_answer_is_not_read_and_is_counted(general, tmp_path):
    nothing = ["Nothing", "No comment", "No Negative", " No Positive ", "n/a.", "Nothing at all!"]
    records = AspectExtractor.from_pretrained(general)([*nothing, "Nothing works", "No parking"])
    assert [bool(record["clauses"]) for record in records] == [False] * 6 + [True] * 2
    write_report(records, tmp_path / "page.html", findings=tmp_path / "findings.json")
    assert json.loads((tmp_path / "findings.json").read_bytes())["non_answers"] == 6
    assert "6 gave no answer" in (tmp_path / "page.html").read_text("utf-8")


@pytest.mark.parametrize(
    ("text", "count"),
    [
        (" The room was filthy The staff were lovely Breakfast was cold ", 3),
        ("Close to the Louvre  We loved it", 2),
        ("I love Amazon and use Prime daily", 1),
        ("Sehr gutes Essen und netter Service hier", 1),
        ("We saw The Lion King, and loved it", 1),
    ],
)
def test_capitals_stand_for_stops_that_an_export_has_stripped(text, count):
    assert len(sentences(text)) == count


def test_teaching_a_terms_sentiment_corrects_its_clause(general, tmp_path):
    text = "The room was dirty."
    assert AspectExtractor.from_pretrained(general)(text)["clauses"][0]["sentiment"] == "negative"
    labels = [Review(1, text, (Aspect("room", 4, 8, sentiment="positive"),))]
    settings = {"finetune.max_steps": 60, "finetune.learning_rate": 1e-2}
    taught = teach(general, labels, tmp_path / "run", held_out=0, settings=settings)
    found = Review.from_dict(AspectExtractor.from_pretrained(taught.model)(text))
    assert {x.sentiment for x in [*found.aspects, *found.clauses]} == {"positive"}


def test_labels_survive_being_run_together_and_clauses_alone_teach_no_terms(tokenizer):
    lines = ["|+ [+1 Soft] <bed>, |- [-2 cold] <Pool>.", "|- The <bar> was [-1 shut]!"]
    joined = run_together([from_marks(line, 1) for line in lines])
    expected = "|+ [+1 soft] <bed> |- [-2 cold] <pool> |- the <bar> was [-3 shut]"
    assert joined == from_marks(expected, 1)
    (row,) = labeled_rows([Review(1, joined.text, clauses=joined.clauses)], tokenizer)
    columns = {name: x[x >= UNKNOWN].tolist() for name, x in row["columns"].items()}
    assert columns["opens_clause"] == [UNKNOWN, 0, 1, 0, 1, 0, 0, 0]
    assert columns["clause_sentiments"] == [0, 0, 1, 1, 1, 1, 1, 1]
    assert set(columns["tags"]) == {UNKNOWN}
