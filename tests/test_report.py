"""The summary's figures, the reasons, and the files that `dilbert report` reads and writes."""

import csv
import json

import numpy as np
import pandas as pd
import pytest
from helpers import python
from report_records import (
    FLIGHTS,
    RECORDS,
    batch,
    falling_rating,
    findings_of,
    review,
    save,
    shifting_mix,
)

from dilbert_hf import DilbertError, compare, read_reviews, summarize, write_report
from dilbert_hf.checking.corrections import LabelChecks, check_category
from dilbert_hf.data.records import MIXED, Review
from dilbert_hf.extraction.tables import write_mentions
from dilbert_hf.report.variants import merge_variants
from dilbert_hf.workflows.analyzing import Analysis


@pytest.mark.parametrize(
    "terms",
    [
        ["wifi", "wi-fi", "wi fi"],
        ["battery", "batteries"],
        ["dish", "dishes"],
        ["usb port", "usb ports"],
        ["ambience", "ambiance"],
        ["restaurant", "resturant", "restaurants"],
        ["dessert", "desert"],
        ["decor", "décor"],
        ["flavor", "flavour"],
    ],
    ids=lambda terms: terms[0],
)
def test_variants_merge_under_the_commonest(terms):
    merged = merge_variants({term: 9 - rank for rank, term in enumerate(terms)})
    assert set(merged.values()) == {terms[0]}


def test_different_words_stay_apart():
    terms = "water waiter massage message parking packing battery batter butter os o glass glas"
    terms += " wine wing heating seating windows7 windows8 prices pieces starter sturdier 麺 面"
    assert all(a == b for a, b in merge_variants(dict.fromkeys(terms.split(), 1)).items())


def test_the_summary_counts_reviews_once_and_mentions_each():
    summary = summarize(RECORDS).set_index(["level", "term"])
    bed = summary.loc["term", "bed"]
    assert bed.to_dict() == {
        **{"category": "rooms", "share": 0.5, "reviews": 3, "mentions": 4, "positive": 1},
        **{"negative": 2, "neutral": 1, "negative_reviews": 1, "spellings": "bed; beds"},
    }
    assert list(summary.loc["term"].index) == ["bed", "wi-fi", "staff"]
    assert summary.loc["category"][["category", "reviews"]].to_numpy().tolist() == [
        *(["rooms", 3], ["(none)", 2], ["<u>service</u>", 1])
    ]


def test_groups_have_their_own_shares_and_dates_go_by_month():
    dates = ["2026-01-05", "2026-01-31T10:00:00", "2026-02-01", "2026-02-02", "", "2026-02-09"]
    records = [record | {"Date": date} for record, date in zip(RECORDS, dates, strict=True)]
    beds = summarize(records, by="date").query("term == 'bed'").fillna("all")
    expected = [["all", 0.5], ["2026-01", 1], ["2026-02", 0.3333]]
    assert beds[["group", "share"]].to_numpy().tolist() == expected


def test_records_and_groups_are_taken_as_python_holds_them(tmp_path):
    expected, frame = summarize(RECORDS, by="hotel"), pd.DataFrame(RECORDS, index=range(6, 0, -1))
    frame.to_parquet(tmp_path / "aspects.parquet")
    for records, by in [
        (frame, "hotel"),
        (pd.read_parquet(tmp_path / "aspects.parquet"), "hotel"),
        (RECORDS, frame["hotel"]),
        ([RECORDS[0] | {"set_aside": "repeat"}, *RECORDS], ["Twice", *frame["hotel"]]),
        (iter(RECORDS), [record["hotel"] for record in RECORDS]),
    ]:
        assert summarize(records, by=by).equals(expected)
    assert summarize(RECORDS[0]).equals(summarize(RECORDS[:1]))
    for values in (["Inn"], ["Inn"] * 7):
        with pytest.raises(DilbertError, match="not one for each record"):
            summarize(RECORDS, by=values)
    write_report(frame, str(tmp_path / "report.html"), by=frame["hotel"], title="Our hotels")
    assert "<title>Our hotels" in (tmp_path / "report.html").read_text("utf-8")


def test_kept_columns_are_not_taken_for_the_text_or_the_id():
    records = [{"id": "1", **RECORDS[1], "comment": "Thanks", "review_id": "r1"}]
    assert list(summarize(records, by="comment")["group"].dropna()) == ["Thanks"] * 2


def test_the_csv_is_the_same_summary_and_holds_no_formula(dilbert, tmp_path):
    file, output = save(RECORDS, tmp_path / "aspects.jsonl"), tmp_path / "summary.csv"
    dilbert("report", file, "--by", "hotel", "--csv", output)
    with output.open(encoding="utf-8-sig", newline="") as lines:
        header, *rows = csv.reader(lines)
    summary = summarize(file, by="hotel").fillna("").replace("=Ritz", "'=Ritz")
    assert [header, *rows] == [list(summary), *summary.astype(str).to_numpy().tolist()]
    assert "'=Ritz" in {row[0] for row in rows}


def test_wrong_input_is_explained_and_nothing_is_overwritten(dilbert, tmp_path):
    file, page = save(RECORDS, tmp_path / "aspects.jsonl"), tmp_path / "page.html"
    for flags, cause in [
        ([file, "--output", page, "--by", "city"], "line 1: no column 'city'"),
        ([save([{"text": "Hi"}], tmp_path / "raw.jsonl"), "--output", page], "that extract wrote"),
        (
            [save([{"a": "Hi", "b": "Ho"}], tmp_path / "odd.jsonl"), "--output", page],
            "extract wrote",
        ),
        ([file, "--output", file], "would change"),
        ([file, "--output", page, "--csv", page], "would change"),
        ([file], "give --output"),
        ([file, "--output", tmp_path / "sum.xlsx"], "cannot be written as .xlsx"),
        ([file, "--csv", tmp_path / "sum.xlsx"], "cannot be written as .xlsx"),
        (
            [file, "--output", page, "--date", "hotel"],
            "other than dates, such as 'Inn' in record 1",
        ),
        ([file, "--output", page, "--rating", "hotel"], "other than ratings"),
    ]:
        assert cause in dilbert("report", *flags, status=1).err
    assert {path.suffix for path in tmp_path.iterdir()} == {".jsonl"}
    with pytest.raises(DilbertError, match="row 2"):
        summarize([RECORDS[0], {"text": "a", "aspects": [{"start": 0, "end": 9}]}])


def test_an_opinion_without_a_term_is_a_mention_of_its_category():
    summary = summarize(FLIGHTS)
    categories = summary.query("level == 'category'").set_index("category")
    assert categories.loc["app", ["reviews", "mentions", "negative"]].tolist() == [1, 1, 1]
    assert categories.loc["seat", ["reviews", "mentions", "negative"]].tolist() == [5, 5, 4]
    assert "app" not in set(summary.query("level == 'term'")["category"])


def test_a_complaint_within_praise_counts_as_a_complaint_but_not_as_another_mention():
    record = review("A wide but hard seat", "A", ("seat", "positive", "seat", "hard", "wide"))
    record["opinions"][0]["sentiment"] = "negative"
    figures = summarize(record)[["mentions", "positive", "negative", "negative_reviews"]]
    assert figures.to_numpy().tolist() == [[1, 1, 0, 1]] * 2


@pytest.mark.parametrize(
    "flaw",
    [{}, {"start": 1}, {"end": "8"}, {"sentiment": "NEG"}, {"category": ""}, {"score": "high"}],
    ids=str,
)
@pytest.mark.parametrize("kind", ["aspects", "opinions"])
def test_our_own_records_are_read_as_any_others_are(kind, flaw):
    def outcome(record):
        try:
            return list(read_reviews([record]))
        except DilbertError as error:
            return str(error)

    record = FLIGHTS[0] | {kind: [span | flaw for span in FLIGHTS[0][kind]]}
    assert outcome({"id": "1", **record}) == outcome(record)  # ours begin with the id


def test_the_first_finding_gives_the_reasons_and_the_last_the_doubts(tmp_path):
    (file,) = write_report(FLIGHTS, findings=tmp_path / "findings.json")
    first, *_, last = json.loads(file.read_text("utf-8"))["sentences"]
    assert "“seat”, in 40% of all reviews (4 of 10): “cramped seat” (2)" in first
    assert "nothing in 10% of all reviews (1 of 10)" in last
    assert "unmeasured" in last


def test_the_table_of_mentions_and_the_verdicts_give_the_reports_counts(tmp_path):
    wide = review("A wide but hard seat", "A", ("seat", "positive", "seat", "hard", "wide"))
    wide["opinions"][0]["sentiment"] = "negative"
    dear = review("Tasty, dear food", "A", ("food", "positive", "food", "Tasty", "dear"))
    dear["opinions"][1] |= {"sentiment": "negative", "category": "price"}
    unsure = review("Rude crew", "A", ("crew", None, "staff", "Rude"))
    unsure["opinions"][0] |= {"sentiment": "negative", "category": None}
    both = batch(1, 1, reason="too hard")[0]
    both["clauses"].append(both["clauses"][0] | {"category": "price", "reason": "poor value"})
    nothing = review("Nothing", "A", (None, "negative", "seat", "Nothing"))
    records = [{"id": n, **x} for n, x in enumerate([*FLIGHTS, wide, dear, unsure, both, nothing])]
    write_mentions(save(records, tmp_path / "aspects.jsonl"), tmp_path / "mentions.csv")
    table = pd.read_csv(tmp_path / "mentions.csv")
    verdicts = pd.DataFrame([Review.from_dict(record).verdicts() for record in records])
    summary = summarize(records).query("level == 'category'").set_index("category")
    complaints = summary["negative_reviews"].to_dict()
    assert complaints == {
        "seat": 6,
        "price": 2,
        "staff": 1,
        "app": 1,
        "other": 1,
        "overall": 1,
        "food": 0,
    }
    assert verdicts.isin(["negative", MIXED]).sum().to_dict() == complaints
    negative = table.query("sentiment == 'negative'").groupby("category")["id"].nunique()
    assert negative.to_dict() | {"food": 0} == complaints
    for counts in (verdicts.count(), table.groupby("category")["id"].nunique()):
        assert counts.to_dict() == summary["reviews"].to_dict()
    assert table[["category", "reason"]].dropna().to_numpy().tolist() == [
        *(["seat", "too hard"], ["price", "poor value"])
    ]


def test_two_groups_are_told_apart_only_where_chance_cannot_explain_the_gap():
    records = batch(200, 78, "A") + batch(200, 92, "B") + batch(200, 34, "C")
    alike, apart = (compare(records, "A", other, by="hotel").loc["seat"] for other in "BC")
    assert (alike["first"], alike["second"], alike["beyond_chance"]) == (0.39, 0.46, False)
    assert alike["p_value"] == pytest.approx(0.19, abs=0.005)
    assert alike["low"] < 0 < alike["high"]
    assert apart["beyond_chance"]
    assert apart["low"] < -0.22 < apart["high"] < 0
    assert compare(records, "A", by="hotel").attrs["reviews"] == (200, 400)
    more = compare([*records, *batch(1, 1, "C", "food")], "A", "B", by="hotel").loc["seat"]
    assert more["p_value"] == pytest.approx(2 * alike["p_value"])
    assert more["high"] > alike["high"]


def test_two_periods_are_compared_and_the_parts_of_the_rating_add_up():
    table = compare(falling_rating(), "2022", ("2023Q1", None), date="day", rating="stars")
    assert table.attrs == {"reviews": (1200, 1200), "ratings": pytest.approx((4.6, 3.7))}
    assert list(table.index) == ["seat", "(remainder)"]
    assert table["rating_change"].sum() == pytest.approx(-0.9)
    assert compare(shifting_mix(), (None, "2023-06"), date="day", by="hotel").loc["seat", "mix"]
    for side, cause in [("Ritz", "no value of `by`"), ("1999", "no reviews are left")]:
        with pytest.raises(DilbertError, match=cause):
            compare(shifting_mix(), side, date="day", by="hotel")


@pytest.mark.parametrize("is_random", [True, False])
def test_labels_give_the_accuracy_and_a_random_sample_corrects_the_count(tmp_path, is_random):
    true, found = np.arange(100) < 25, (np.arange(100) >= 5) & (np.arange(100) < 45)
    check = check_category("seat", true, found, 0.4 if is_random else None)
    checks, page = LabelChecks(100, 100 * is_random, [check]), tmp_path / "report.html"
    write_report(batch(200, 80), page, _checks=checks, _made_by="the tagger <general>")
    text = " ".join(page.read_text("utf-8").split())
    assert "made by the tagger &lt;general&gt;" in text
    assert "50% of the complaints that it counted were right and 80% of the true" in text
    assert "unmeasured" not in text
    assert ('data-head="corrected"> 50 ' in text, "not drawn at random" in text) == (
        is_random,
        not is_random,
    )
    (row,) = findings_of(batch(200, 80), tmp_path, _checks=checks)["labels"]["categories"]
    assert (row["precision"]["of"], (row["corrected"] or {}).get("share")) == (
        40,
        is_random * 0.25 or None,
    )


def test_a_notebook_shows_the_findings_as_text(tmp_path):
    shown = Analysis(*[tmp_path] * 4, findings_of(RECORDS, tmp_path), [])._repr_html_()
    assert "<li>Reviewers complain most about “rooms”" in shown
    assert "&lt;u&gt;service" in shown


def test_records_without_any_text_are_refused(tmp_path):
    with pytest.raises(DilbertError, match="none of the records has any text"):
        write_report([review("", "A")], tmp_path / "report.html")


def test_the_report_needs_no_torch(tmp_path):
    file = save(FLIGHTS, tmp_path / "aspects.jsonl")
    program = "import sys, dilbert_hf as d; d.write_report(*sys.argv[1:]); print(*sys.modules)"
    loaded = python("-c", program, file, tmp_path / "report.html").stdout.split()
    assert "pandas" in loaded
    assert "torch" not in loaded
