"""Dates, ratings and groups, as exports write them."""

from datetime import UTC, date, datetime

import pandas as pd
import pytest
from report_records import RECORDS, save

from dilbert_hf import DilbertError, summarize
from dilbert_hf.report.cells import Cells, cells_of
from dilbert_hf.report.columns import read_columns
from dilbert_hf.report.dates import AmbiguousDates, read_dates
from dilbert_hf.report.guessing import columns_of, date_columns, rating_columns
from dilbert_hf.report.ratings import read_ratings


def cells(values, name="column"):
    return cells_of(values, name, bytearray([True] * len(values)))


def days(values, order=None):
    return [str(day)[:10] for day in read_dates(cells(values), order)]


def groups(values, name="column"):
    summary = summarize([RECORDS[1]] * len(values), by=pd.Series(values, name=name, dtype=object))
    return list(summary.query("level == 'term'")["group"].dropna())


@pytest.mark.parametrize(
    "written",
    [
        *("19th November 2023", "19-11-2023 17:17", "Nov 19, 2023", "2023/11/19", "19.11.2023"),
        *("11/19/2023 5:17 PM", "11/19/23", "19-Nov-23", "2023-11-19T23:30:00.123-05:00"),
        *("Sun, 19 Nov 2023 17:17:00 GMT", "Sun Nov 19 17:17:00 +0000 2023", "2023年11月19日"),
        *("November 19, 2023 at 5:17pm", "Reviewed in Canada on November 19, 2023"),
        *(1700414220, 1700414220000, "1700414220.5", 45249, 45249.72, "45249,72", 20231119),
        *("20231119171700", date(2023, 11, 19), datetime(2023, 11, 19, 17, tzinfo=UTC)),
    ],
)
def test_a_date_is_read_however_it_is_written(written):
    assert days([written]) == ["2023-11-19"]
    assert groups([written], "date") == ["2023-11"]


def test_what_is_no_date_is_not_made_into_one():
    odd = ["N/A", "", None, pd.NaT, "3 weeks ago", "23-Nov", "17:17", "0", "1900-01-01", "9" * 400]
    assert days([*odd, "31/02/2024", "2024-13-01"]) == ["NaT"] * 12
    assert days(["2024/1/5", "March 2024", "2024-03"]) == ["2024-01-05", *["2024-03-01"] * 2]


def test_day_first_is_settled_over_the_whole_column_or_asked_for():
    assert days(["03/04/2024", "25/04/2024"])[0] == "2024-04-03"
    assert days(["03/04/2024", "04/25/2024"])[0] == "2024-03-04"
    assert days(["03/04/24", "25/04/24"])[0] == "2024-04-03"
    for unclear in (["03/04/2024"], ["25/04/2024", "04/25/2024"], ["24-03-15", "24-03-16"]):
        with pytest.raises(AmbiguousDates, match="--date-order"):
            days(unclear)
    readings = [days(["03/04/05"], order)[0] for order in ("dmy", "mdy", "ymd")]
    assert readings == ["2005-04-03", "2005-03-04", "2003-04-05"]
    assert days(["04/25/2024"], "dmy") == ["NaT"]


def test_unclear_dates_stop_a_timeline_and_the_flag_settles_them(dilbert, tmp_path):
    file = save([record | {"day": "03/04/2024"} for record in RECORDS], tmp_path / "a.jsonl")
    command = ["report", file, "--csv", tmp_path / "summary.csv", "--by", "day"]
    assert "--date-order" in dilbert(*command, "--date", "day", status=1).err
    assert "--date-order" in dilbert(*command).err
    dilbert(*command, "--date-order", "dmy")
    assert "\n2024-04,term," in (tmp_path / "summary.csv").read_text("utf-8")


def test_one_unreadable_date_is_left_out_and_counted(dilbert, tmp_path):
    written = ["2024-01-05", "N/A", "2024-01-07", "2024-02-01", "2024-02-02", "2024-02-03"]
    assert groups(written) == ["2024-01", "2024-02", "(none)"]
    records = [record | {"day": day} for record, day in zip(RECORDS, written, strict=True)]
    page = tmp_path / "report.html"
    said = dilbert("report", save(records, tmp_path / "a.jsonl"), "--date=day", "--output", page)
    assert "1 of 6 reviews have no date in 'day', such as 'N/A' in record 2" in said.err
    assert "left out of what needs one: 1." in page.read_text("utf-8")


def test_groups_that_are_dates_give_the_timeline():
    for written in ("19th November 2023", "1700414220", "Jan 5, 2024"):
        assert read_columns(Cells("x", [written]), None, None, None).dates is not None


def test_ratings_are_one_value_however_written_and_in_numeric_order():
    assert groups(["10", "2", "1"]) == ["1", "2", "10"]
    assert groups([5, 5.0, "5.0 out of 5 stars", "5/5", "★★★★★", "5 stars"]) == ["5"]
    assert groups(["4,5", "4.5", "４．５", "4.5E+00", "n/a"]) == ["4.5", "n/a"]
    written = ["Rated 4 out of 5", "4,0 von 5 Sternen", "4 - Good", "★★★★☆", "1,000", "n/a", ""]
    assert read_ratings(cells(written)).fillna(0).tolist() == [4, 4, 4, 4, 0, 0, 0]
    with pytest.raises(DilbertError, match="mixes scales"):
        read_ratings(cells(["4/5", "8/10"]))


@pytest.mark.parametrize(
    "values",
    [
        ["1.2.3", "1.9.10", "1.10.11"],
        ["4.1", "4.10"],
        ["07", "7"],
        ["2 adults", "2 nights"],
        ["45001", "45002"],
        ["2023", "2024"],
        ["5550101234", "5550101235"],
        ["1 - shop", "1 - web"],
    ],
    ids=lambda values: values[0],
)
def test_other_groups_are_taken_neither_for_dates_nor_for_ratings(values):
    assert groups(values) == values


def guessed(**columns):
    rows = [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]
    return date_columns(columns_of(rows))[:1], rating_columns(columns_of(rows))[:1]


def rated(values, name="rating", dates=None):
    return read_columns(None, dates and cells(dates), cells(values, name), None)


@pytest.mark.parametrize(
    "written",
    [
        *("Wed 03/04/2024", "03/04/2024 - 17:17", "03/04/2024 5 PM", "17:17, 03/04/2024"),
        *("Mi., 03.04.2024 um 17:17 Uhr", "03/04/2024 (Wednesday)", "03/04/24 5.17pm"),
    ],
)
def test_the_date_order_holds_whatever_stands_around_a_date(written):
    assert (days([written], "dmy"), days([written], "mdy")) == (["2024-04-03"], ["2024-03-04"])
    with pytest.raises(AmbiguousDates):
        days([written])


DAYS = {
    "15 ene 2024": "2024-01-15",
    "3. März 2024": "2024-03-03",
    "Avis laissé le 3 février 2024": "2024-02-03",
    "14 марта 2024 г.": "2024-03-14",
    "2024/03/14 9:05:12 AM GMT+1": "2024-03-14",
    "Jan-24": "2024-01-01",
    "2024 Q2": "2024-04-01",
    "2024-W12": "2024-03-18",
    "Q3 2023": "2023-07-01",
}


@pytest.mark.parametrize("written", DAYS)
def test_dates_in_any_language_and_periods(written):
    assert days([written]) == [DAYS[written]]
    assert guessed(updated=[written])[0] == ["updated"]


def test_the_day_of_scraping_is_no_date():
    scraped = {"date": ["2 months ago", "a year ago"], "retrieval_date": ["2024-05-01"] * 2}
    assert guessed(**scraped)[0] == []
    with pytest.raises(DilbertError, match="other than dates, such as '2 months ago'"):
        read_columns(None, cells(scraped["date"]), None, None)


def test_a_stray_date_is_left_off_the_timeline_and_counted():
    found = read_columns(
        None, cells(["1971-03-01", *[f"2024-0{n}-05" for n in range(1, 9)]]), None, None
    )
    assert found.dates.isna().tolist() == [True] + [False] * 8
    assert "'1971-03-01', which are left out: 1." in found.notes[0]
    assert not read_columns(
        None, cells([f"{n}-01-05" for n in range(2005, 2025)]), None, None
    ).notes


@pytest.mark.parametrize("placeholder", [0, 99, -1, 9, 999])
def test_a_placeholder_for_not_rated_is_left_out_and_counted(placeholder):
    found = rated([1, 2, 3, 4, 5, placeholder] * 5)
    assert (found.ratings.count(), found.ratings.mean(), found.rating_unit) == (25, 3, "stars")
    assert found.notes == (
        f"Ratings off the scale, such as '{placeholder}', which are left out: 5.",
    )


def test_zero_stays_on_a_scale_of_ten_and_99_on_one_of_a_hundred():
    assert rated([*range(11), 99]).ratings.dropna().tolist() == list(range(11))
    assert not rated([0, 20, 80, 99, 100]).notes


def test_a_scale_that_changes_is_refused():
    dates = [f"2024-{month:02}-{day:02}" for month in range(1, 5) for day in range(1, 21)]
    with pytest.raises(DilbertError, match="changes its scale near 2024-03-0"):
        rated([5, 4, 1, 5, 3] * 8 + [10, 8, 2, 9, 6] * 8, dates=dates)
    assert rated([5, 4, 1, 10, 8] * 16, dates=dates).ratings.count() == 80


def test_a_scale_on_which_1_is_best_is_turned_round():
    mentions = pd.DataFrame({"review": range(40), "sentiment": ["positive", "negative"] * 20})
    turned = rated([1, 5, 2, 4] * 10).with_best_highest(mentions)
    assert turned.ratings.tolist() == [5, 1, 4, 2] * 10
    assert "1 is taken to be the best" in turned.notes[0]
    assert not rated([5, 1, 4, 2] * 10).with_best_highest(mentions).notes


@pytest.mark.parametrize(
    ("name", "written", "numbers", "unit"),
    [
        ("starRating", ["FIVE", "ONE"], [5, 1], "stars"),
        ("rating", ["4.50", "3.00"], [4.5, 3], "stars"),
        ("satisfaction", ["Very satisfied", "Somewhat dissatisfied"], [5, 2], "points"),
        ("rating", ["Excellent", "Very good", "Good", "Poor"], [4, 3, 2, 1], "points"),
        ("voted_up", ["True", "False"], [1, 0], "points"),
        ("rating", ["👍", "👎"], [1, 0], "points"),
        ("rating", ["1", "-1"], [1, -1], "points"),
        ("score", ["80%", "20%"], [80, 20], "points"),
        ("nps", ["0", "3"], [0, 3], "points"),
        ("How likely are you to recommend us?", ["10 - Extremely likely", "0"], [10, 0], "points"),
    ],
)
def test_ratings_in_words_thumbs_and_points(name, written, numbers, unit):
    assert guessed(**{name: written})[1] == [name]
    found = rated(written, name)
    assert (found.ratings.tolist(), found.rating_unit) == (numbers, unit)


@pytest.mark.parametrize(
    "other", ["weighted_vote_score", "spam_score", "thumbsUpCount", "votes_up"]
)
def test_a_score_of_something_else_is_not_the_rating(other):
    assert guessed(**{other: ["0", "1"], "voted_up": ["True", "False"]})[1] == ["voted_up"]


def test_a_places_average_is_not_the_rating():
    assert guessed(rating=["4.3", "4.3"], review_rating=["1", "5"])[1] == ["review_rating"]
    assert guessed(totalScore=["4.3", "4.3"])[1] == []
