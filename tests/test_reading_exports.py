"""Exports as people really have them. The texts are model-written."""

import configparser
import json
from collections import Counter

import pandas as pd
import pytest
from helpers import HOTEL_TEXTS, ROOT, json_lines
from sample_files import rows

from dilbert_hf import DilbertError, read_reviews, summarize
from dilbert_hf.data.formats import structured
from dilbert_hf.data.formats.common import ReadOptions
from dilbert_hf.data.inputs import Input
from dilbert_hf.data.reading import read_table
from dilbert_hf.data.records import Aspect, Clause, Opinion, Review
from dilbert_hf.extraction.headings import settled_by_heading
from dilbert_hf.text.headings import asked_sentiment
from dilbert_hf.text.non_answers import is_non_answer
from dilbert_hf.text.words import running_text, word_spans

BOOKING = "review_title,review_text_liked,review_text_disliked\n"
BOOKING += "Would not return,The location,The breakfast\n"


def columns_read(source, **options):
    return [part.column for part in next(read_reviews(source, **options)).parts]


def own(source):
    counts = Counter()
    reviews = [review for review, _ in Input.of(source).own_words(counts)]
    return [" ".join(r.text.split()) for r in reviews if not r.set_aside], counts


def tagged(review, terms, sentiment, opinion=None):
    """As a tagger of fixed tags would, with a clause for each cell."""

    def place(words):
        return words, review.text.index(words), review.text.index(words) + len(words)

    aspects = tuple(Aspect(*place(term), sentiment=sentiment) for term in terms)
    opinions = (Opinion(*place(opinion), 0, sentiment),) if opinion else ()
    clauses = tuple(Clause(x.start, x.end, sentiment, score=0.99) for x in review.parts)
    return review.with_spans_of(Review("", "", aspects, {}, opinions, clauses))


@pytest.mark.parametrize("sentiment", ["positive", "neutral", "negative"])
def test_a_heading_settles_a_bare_term(write, sentiment):
    (review,) = read_reviews(write("a.csv", BOOKING))
    cells = {x.column: review.text[x.start : x.end] for x in review.parts}
    assert cells == dict(zip(*(line.split(",") for line in BOOKING.splitlines()), strict=True))
    settled = settled_by_heading(tagged(review, ["location", "breakfast"], sentiment))
    assert [aspect.sentiment for aspect in settled.aspects] == ["positive", "negative"]
    assert [clause.sentiment for clause in settled.clauses] == [sentiment, "positive", "negative"]
    assert list(read_reviews(write("a.jsonl", settled.to_json_line()))) == [settled]
    assert Review.from_dict(settled.to_dict()) == settled


def test_only_a_whole_statement_goes_against_its_heading():
    for text, expected in [("Friendly staff", "negative"), ("The staff were Friendly", "positive")]:
        (review,) = read_reviews({"What should we improve?": [text]})
        settled = settled_by_heading(tagged(review, ["staff"], "positive", "Friendly"))
        assert {mark.sentiment for mark in [*settled.marks, *settled.clauses]} == {expected}


def test_what_headings_ask_for():
    asked = {
        "negative": [
            "Cons",
            "Negative_Review",
            "What didn't you like?",
            "What did you like least?",
        ],
        "positive": ["pros", "What do you like best?", "What did we do well?", "Vorteile"],
        None: ["Pros and cons", "Anything you would like to add?", "content", "position", "Why?"],
    }
    for sentiment, headings in asked.items():
        assert [asked_sentiment(heading) for heading in headings] == [sentiment] * len(headings)


def test_all_the_reviewers_words_are_read(dilbert, write):
    login = write("a.csv", "title,text\nThe login is broken,See title.\n")
    assert own(login)[0] == ["The login is broken"]
    survey = write("b.csv", "Comments,What should we improve?\n,The parking\n")
    assert columns_read(survey) == ["What should we improve?"]
    qualtrics = "ResponseId,Q1\nResponse ID,What should we improve?\nR_1,The parking\n"
    assert next(read_reviews(write("q.csv", qualtrics))).parts[0].sentiment == "negative"
    both = write("c.csv", "A,B,C\nGreat pool,Cold soup,Rude staff\n")
    said = dilbert("convert", both, "--text-column", "A", "--text-column", "B")
    assert json_lines(said.out)[0]["text"] == "Great pool\n\nCold soup"


@pytest.mark.parametrize(
    "other",
    [
        *("replyContent", "owner_answer", "Response from the owner", "developerResponse"),
        *("response", "product_title", "description", "translated_text", "Agent notes", "address"),
    ],
)
def test_other_peoples_prose_is_not_read(other):
    frame = {"headline": ["A fine stay", "Never again"], "review": HOTEL_TEXTS[:2]}
    assert columns_read(frame | {other: HOTEL_TEXTS[2:4]}) == ["headline", "review"]


def test_a_products_title_and_a_copy_of_the_text_are_not_read():
    titles = ["Acme travel kettle with two cups, white", "Acme toaster for four slices, steel"] * 20
    frame = {"title": titles, "review": HOTEL_TEXTS, "x": [text.lower() for text in HOTEL_TEXTS]}
    assert [review.text for review in read_reviews(frame)] == HOTEL_TEXTS


def test_offsets_fit_a_cell_with_crlf_as_pandas_reads_it(write):
    path = write("a.csv", 'id,text\r\n1,"Soft bed.\r\nCold soup."\r\n')
    assert rows(path) == [("1", pd.read_csv(path)["text"][0])] == [("1", "Soft bed.\r\nCold soup.")]


def test_a_repeated_row_is_counted_once_but_many_may_write_good():
    long = " ".join(HOTEL_TEXTS[:3])
    frame = {
        "id": [1, 1, 1, *range(2, 37)],
        "text": ["Cold soup"] * 3 + [long] * 25 + ["Good"] * 10,
    }
    assert own(frame) == (["Cold soup", long, *["Good"] * 10], {"repeat": 26})
    of_products = {"id": [1] * 4, "text": ["Good", "Good", "Bad", "Fine"]}
    assert len(own(of_products)[0]) == 4


def test_a_report_leaves_out_what_extract_set_aside():
    record = {"id": 1, "text": "Bad bed", "aspects": [{"term": "bed", "start": 4, "end": 7}]}
    assert set(summarize([record, record | {"set_aside": "repeat"}])["reviews"]) == {1}


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        ("Śniadanie było zimne.", "cp1250"),
        ("Kahvaltı soğuktu ve oda çok kirliydi.", "cp1254"),
        ("Очень хороший отель", "cp1251"),
        ("部屋はとても汚かったです。", "cp932"),
    ],
)
def test_a_csv_from_excel_in_another_country(write, text, encoding):
    assert rows(write("a.csv", f"id;text\n1;{text}\n".encode(encoding))) == [("1", text)]


@pytest.mark.parametrize(
    ("written", "clean"),
    [
        ("I donâ€™t like the coffee.", "I don’t like the coffee."),
        ("很好".encode().decode("latin-1"), "很好"),
        ("The cafÃ© is â€œfineâ€\x9d.", "The café is “fine”."),
        (
            "The [u]battery[/u] is poor. [url=https://example.org]More[/url]",
            "The battery is poor. More",
        ),
        ("[h1]Poor[/h1][list][*]lag[/list] [sic] CAFÉ’S", "Poor lag [sic] CAFÉ’S"),
    ],
)
def test_garbled_letters_and_bbcode_read_as_the_clean_text(written, clean):
    assert running_text(written).text == clean
    assert len(word_spans(written)) == len(word_spans(clean))


def test_an_xls_that_is_a_web_page_is_refused(write):
    with pytest.raises(DilbertError, match=r"a\.xls: is a web page"):
        rows(
            write("a.xls", "<table>\n<tr><td>review</td></tr>\n<tr><td>Cold soup</td></tr></table>")
        )


def test_workbooks_need_no_extra():
    (setup := configparser.ConfigParser()).read(ROOT / "setup.cfg")
    assert "openpyxl" in setup["options"]["install_requires"]


@pytest.mark.parametrize("links", [[], [{"attributes": {"rel": "self"}}]])
def test_an_app_store_feed(write, links):
    entry = {"id": {"label": "70"}, "content": {"label": "The login is broken."}}
    path = write("a.json", json.dumps({"feed": {"entry": [entry], "link": links}}))
    assert rows(path) == [("70", "The login is broken.")]


@pytest.mark.parametrize("name", ["texto", "Rückmeldung"])
def test_a_lone_column_in_another_language(write, name):
    text = "La sopa estaba fría y llegó muy tarde."
    assert rows(write("a.csv", f"{name}\n{text}\n")) == [("1", text)]


def test_json_that_outgrows_the_memory_gets_advice(write, monkeypatch):
    monkeypatch.setattr(structured, "_loads", lambda _: bytearray(1 << 60))
    with pytest.raises(DilbertError, match=r"a\.json: too large .* JSON Lines"):
        rows(write("a.json", '[{"text": "Cold soup"}]'))


def test_spacys_entities_are_read_and_argilla_is_refused_by_name(write):
    span = {"start": 5, "end": 9, "label": "NEG"}
    spacy = {"text": "Cold soup", "ents": [span], "tokens": [{"id": 0, "start": 0, "end": 4}]}
    (review,) = read_reviews(write("a.jsonl", json.dumps(spacy)))
    assert [(aspect.term, aspect.sentiment) for aspect in review.aspects] == [("soup", "negative")]
    argilla = {"fields": {"text": "Cold soup"}, "responses": {"aspect": [{"value": [span]}]}}
    with pytest.raises(DilbertError, match="Argilla"):
        rows(write("a.json", json.dumps([argilla])))


def test_a_file_as_its_header_and_rows(write):
    path = write("a.csv", "Export\n\nid;Meals\n7;2\n")
    assert list(read_table(path, ReadOptions())) == [("line 4", {"id": "7", "Meals": "2"})]


PIZZA = "The pizza was great."


@pytest.mark.parametrize(
    ("written", "kind"),
    [
        (f"{PIZZA}\n\nResponse from the owner: We are sorry that the service was slow.", "reply"),
        (f"{PIZZA}\n\nReply from Acme Ltd\n3 Mar 2024\nSorry that it was slow.", "reply"),
        (f"{PIZZA} Developer response: Sorry for the crash.\nThe team", "reply"),
        (f"{PIZZA}\n\nOn 3 May 2024, Ann wrote:\n> Was the service slow?\n> Tell us.", "quote"),
        (f"☐ Clumsy controls\n{PIZZA}\n☐ Broken controls", "box"),
        (f"(Translated by Google) {PIZZA}\n\n(Original)\nDie Pizza war toll.", "translation"),
        (f"{PIZZA}\n\n(Translated by Google)\nDie Pizza war toll.", "translation"),
        (f"The media could not be loaded.\n{PIZZA} Read more", "site"),
    ],
)
def test_words_that_are_not_the_reviewers(written, kind):
    assert own([written]) == ([PIZZA], {kind: 1})
    ((review, _),) = Input.of([written]).own_words(Counter())
    assert review.text.index(PIZZA) == written.index(PIZZA)


@pytest.mark.parametrize(
    "text",
    [
        *("No response from the owner: shameful.", "Response from the owner was rude."),
        *("I want to read more", "> 3 hours of waiting", "The remake beats it (Original) by far"),
        *("☑ Smooth controls", 'I wrote twice. Response from support: "not our problem".'),
    ],
)
def test_the_reviewers_own_words_stay(text):
    assert own([text]) == ([text], {})


def test_what_a_site_adds_is_learnt_from_the_file():
    added = [
        f"Geprüfter Kauf\n{text} Mehr lesen\n{n} fanden das gut"
        for n, text in enumerate(HOTEL_TEXTS)
    ]
    added[::2] = [f"[Von der Aktion.] {text} Mehr lesen" for text in HOTEL_TEXTS[::2]]
    assert own(added) == (HOTEL_TEXTS, {"site": 40})
    shared = [
        f"{text} Highly recommended!" if n % 3 else text for n, text in enumerate(HOTEL_TEXTS)
    ]
    assert own(shared) == (shared, {})


def test_a_non_answer_in_one_column_is_set_aside():
    cons = ["No Negative", "nothing to complain about", "no cons  great team", "no parking"]
    texts, counts = own({"pros": ["Fair pay"] * 4, "cons": cons})
    assert texts == ["Fair pay", "Fair pay", "Fair pay great team", "Fair pay no parking"]
    assert counts == {"non-answer": 3}
    answers = {"cons": ["no cons great team", "No cons apart from the pay"]}
    found = [review for review, _ in Input.of(answers).own_words(Counter())]
    assert [(r.text.strip(), r.parts[0].sentiment) for r in found] == [
        ("great team", None),
        ("apart from the pay", "negative"),
    ]
    assert is_non_answer(own({"pros": ["No Positive"], "cons": ["No Negative"]})[0][0])
    assert not any(map(is_non_answer, ["Nothing works", "No response at all", "Nothing is right"]))
