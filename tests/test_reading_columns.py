import json

import pytest
from helpers import json_lines
from sample_files import rows

from dilbert_hf import read_reviews
from dilbert_hf.data.errors import NoSuchColumn, NoTextColumn


def texts(source, **options):
    return [text for _, text in rows(source, **options)]


def lines(*objects):
    return "\n".join(map(json.dumps, objects))


NOT_PROSE = [
    ("1", "0"),
    ("TRUE", "FALSE"),
    ("Yes", "No"),
    ("positive", "negative"),
    ("4.5 out of 5 stars", "1 star"),
    ("19th November 2023", "2024-01-05T10:00:00Z"),
    ("https://example.com/a", "https://example.com/b"),
    ("Very satisfied", "Not satisfied"),
    ("R1X9", "R2Y7"),
]


@pytest.mark.parametrize(("first", "second"), NOT_PROSE)
def test_a_usual_name_is_passed_over_if_it_holds_no_prose(dilbert, write, first, second):
    path = write("a.csv", f"review_text_x,feedback\nGreat pool,{first}\nCold soup,{second}\n")
    outcome = dilbert("convert", path)
    assert [record["text"] for record in json_lines(outcome.out)] == ["Great pool", "Cold soup"]
    assert "reading the text from 'review_text_x'" in outcome.err
    with pytest.raises(NoTextColumn, match="one of 'id', 'feedback'"):
        rows(write("b.csv", f"id,feedback\n1,{first}\n2,{second}\n"))


@pytest.mark.parametrize(
    "table",
    [
        "id,a,b\n1,Great pool,Cold soup",
        "id,review,comment\n1,Great pool,Cold soup",
        "id,Q1,Why?\n1,Great pool,Cold soup",
    ],
)
def test_two_columns_of_prose_are_both_read(write, table):
    assert texts(write("a.csv", table)) == ["Great pool\n\nCold soup"]


def test_names_and_flags_are_not_read(dilbert, write):
    path = write("a.csv", "title,body,feedback\nA fine stay,Great pool,1\n")
    assert "reading the text from 'title', 'body'.\n" in dilbert("convert", path).err
    assert texts(write("a.csv", "name,review\nAnn Lee,Good\nBo Li,Bad")) == ["Good", "Bad"]


@pytest.mark.parametrize("table", ["1,Great pool\n2,Cold soup", "Ann,Great pool\nBo,Cold soup"])
def test_a_first_review_is_not_taken_for_a_header(write, table):
    with pytest.raises(NoTextColumn, match="header or a review"):
        rows(write("a.csv", table))


QUALTRICS = "StartDate,ResponseId,Q2\nStart Date,Response ID,How was your stay?\n"
IMPORT_IDS = (
    '"{""ImportId"":""startDate""}","{""ImportId"":""_recordId""}","{""ImportId"":""QID2""}"\n'
)
SURVEYS = {
    "Qualtrics": (QUALTRICS + IMPORT_IDS + "2024-01-05,R_1,Cold soup.", 2),
    "Qualtrics, two rows": (QUALTRICS + "2024-01-05,R_1,Cold soup.", 1),
    "one question": ('Q2\nHow was it?\n"{""ImportId"":""QID2""}"\nCold soup.', 2),
    "SurveyMonkey": (
        "ID,Your view?,Meals?,\n,Open-Ended Response,Lunch,Dinner\n1,Cold soup.,,Dinner",
        1,
    ),
    "choices alone": ("ID,Your view?,Meals?,\n,,Lunch,Dinner\n1,Cold soup.,,Dinner", 1),
    "two exports joined": ("id,text\nid,text\n1,Cold soup.\nid,text", 2),
}


@pytest.mark.parametrize("name", SURVEYS)
def test_further_header_rows_are_skipped_and_counted(dilbert, write, name):
    content, skipped = SURVEYS[name]
    outcome = dilbert("convert", write("a.csv", content))
    assert [record["text"] for record in json_lines(outcome.out)] == ["Cold soup."]
    assert f"{skipped} further header rows were skipped" in outcome.err


@pytest.mark.parametrize(
    ("above", "below", "note"),
    [
        ("", "Total,,12", "totals"),
        ("", ',Grand total:,"1,204"', "totals"),
        ("Subtotal,3,7\n", "", "totals"),
        ("", "Average,,3.67", "totals"),
        (",,-\n", "", "units"),
        ("-,[day],(1 to 5)\n", "", "units"),
    ],
)
def test_rows_of_totals_and_units_are_skipped_and_counted(dilbert, write, above, below, note):
    table = write("a.csv", f"text,date,stars\n{above}Cold soup.,2024-01-05,2\n{below}")
    outcome = dilbert("convert", table)
    assert [record["text"] for record in json_lines(outcome.out)] == ["Cold soup."]
    assert f"1 rows of {note} were skipped" in outcome.err


@pytest.mark.parametrize(
    "row",
    ["Average,,3", "Average,,2.50", "Total,2024-01-06,1", "Total mess,,1", "Total,,", "👍,,"],
)
def test_a_review_is_not_taken_for_totals_or_units(write, row):
    table = write("a.csv", f"text,date,stars\n{row}\nCold soup.,2024-01-05,2\n{row}")
    assert texts(table) == [row.partition(",")[0], "Cold soup.", row.partition(",")[0]]


def test_a_surveys_unnamed_column_can_be_kept(write):
    path = write("a.csv", SURVEYS["SurveyMonkey"][0])
    (review,) = read_reviews(path, text_column="Your view?", keep_columns="Meals? Dinner")
    assert review.columns == {"Meals? Dinner": "Dinner"}


def test_dotted_paths(write):
    item = {"id": "a", "attributes": {"body": "Cold soup.", "by": [{"name": "Ann"}]}}
    for document in ({"data": [item]}, {"feed": {"entry": [item]}}, {"a": item}, item):
        path = write("a.json", json.dumps(document))
        assert rows(path) == rows(path, text_column="attributes.body") == [("a", "Cold soup.")]
    (review,) = read_reviews(path, keep_columns="attributes.by.0.name")
    assert review.columns == {"attributes.by.0.name": "Ann"}


@pytest.mark.parametrize("count", [1, 1500])
def test_rows_may_lack_a_key(write, count):
    objects = [{"stars": 5}] * count + [{"stars": 2, "comment": "Cold soup.", "date": "May"}, {}]
    for source in (write("a.jsonl", lines(*objects)), objects):
        for options in ({}, {"text_column": "comment"}):
            reviews = list(read_reviews(source, keep_columns="date", **options))
            assert [review.text for review in reviews] == [""] * count + ["Cold soup.", ""]
            assert [review.columns["date"] for review in reviews[-3:]] == [None, "May", None]
        with pytest.raises(NoSuchColumn, match="no column 'dat'"):
            next(read_reviews(source, keep_columns="dat"))


def test_rows_may_name_their_text_differently(write):
    path = write("a.jsonl", lines({"text": "Great pool"}, {"review": "Cold soup"}))
    assert texts(path) == ["Great pool", "Cold soup"]


def test_kept_columns_may_be_a_comma_list(dilbert, write):
    for table, kept in [
        ("text,a,b\nOk,1,2", {"a": "1", "b": "2"}),
        ('text,"a,b"\nOk,1', {"a,b": "1"}),
    ]:
        outcome = dilbert("convert", write("a.csv", table), "--keep-columns", "a,b")
        assert json_lines(outcome.out) == [{"id": "1", "text": "Ok", "aspects": [], **kept}]
