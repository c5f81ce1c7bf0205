"""The summary's figures, and the page in headless Chromium."""

import csv
import json
import os
import random
import shutil

import pandas as pd
import pytest
from helpers import ROOT
from playwright.sync_api import sync_playwright

from dilbert_hf import DilbertError, summarize, write_report
from dilbert_hf.report.variants import merge_variants

MARKUP = '</script><img src=x onerror="document.title=1"><b>{{ 7*7 }}</b> \U0001f600'


def review(text, hotel, *mentions, **columns):
    aspects = [
        {"term": term, "start": (at := text.index(term)), "end": at + len(term), **labels}
        for term, sentiment, category in mentions
        for labels in [{"sentiment": sentiment, "category": category}]
    ]
    return {"text": text, "aspects": aspects, "hotel": hotel, **columns}


RECORDS = [
    review(
        "Hard bed. Hard beds!", "Inn", ("bed", "negative", "rooms"), ("beds", "negative", "rooms")
    ),
    review("We slept. A soft bed. We left.", "Inn", ("bed", "positive", "rooms")),
    review(
        "Slow Wi-Fi, fine bed", "=Ritz", ("Wi-Fi", "negative", None), ("bed", "neutral", "rooms")
    ),
    review(f"{MARKUP} no wifi", "=Ritz", ("wifi", "negative", None)),
    review("Kind staff", "<i>Spa</i>", ("staff", "positive", "<u>service</u>")),
    review("Nothing to say", None),
]


def save(records, path):
    path.write_text("\n".join(map(json.dumps, records)))
    return path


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
        (iter(RECORDS), [record["hotel"] for record in RECORDS]),
    ]:
        assert summarize(records, by=by).equals(expected)
    assert summarize(RECORDS[0]).equals(summarize(RECORDS[:1]))
    for values in (["Inn"], ["Inn"] * 7):
        with pytest.raises(DilbertError, match="not one for each record"):
            summarize(RECORDS, by=values)
    write_report(frame, str(tmp_path / "report.html"), by=frame["hotel"], title="Our hotels")
    assert "<h1>Our hotels" in (tmp_path / "report.html").read_text("utf-8")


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
    ]:
        assert cause in dilbert("report", *flags, status=1).err
    assert not page.exists()
    with pytest.raises(DilbertError, match="row 2"):
        summarize([RECORDS[0], {"text": "a", "aspects": [{"start": 0, "end": 9}]}])


@pytest.fixture(scope="module")
def browser():
    names = (os.environ.get("CHROMIUM", "chromium"), "chromium-browser", "google-chrome")
    if not (program := next(filter(None, map(shutil.which, names)), None)):
        (pytest.fail if os.environ.get("CI") else pytest.skip)("needs Chromium, or $CHROMIUM")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program)


@pytest.fixture
def opened(browser, dilbert, tmp_path):
    """Opens the report of some records. It must raise no error and load nothing but itself."""
    context, output, trouble = browser.new_context(offline=True), tmp_path / "report.html", []

    def open_report(records, *flags):
        file = save(records, tmp_path / "aspects.jsonl") if isinstance(records, list) else records
        dilbert("report", file, "--output", output, *flags)
        page = context.new_page()
        page.set_default_timeout(60_000)
        page.on("pageerror", trouble.append)
        page.on("console", trouble.append)
        page.on(
            "request", lambda request: request.url == output.as_uri() or trouble.append(request)
        )
        page.goto(output.as_uri())
        return page

    yield open_report
    context.close()
    assert not trouble


def texts(page, selector):
    return page.locator(selector).all_text_contents()


def choose(page, section, name):
    page.locator(f"{section} .bar", has_text=name).click()


def test_any_bar_leads_to_its_quotes(opened):
    page = opened(RECORDS, "--by", "hotel")
    assert "model estimates" in page.inner_text("header")
    assert texts(page, "#terms .bar") == ["bed350% neg.", "wi-fi2100% neg.", "staff10% neg."]
    assert texts(page, "#complaints .name") == ["wi-fi", "bed"]
    choose(page, "#terms", "bed")
    assert sorted(texts(page, "blockquote")) == ["A soft bed.", "Hard bed.", "Slow Wi-Fi, fine bed"]
    assert texts(page, "mark") == ["bed"] * 3
    choose(page, "#groups", "Ritz")
    assert texts(page, "blockquote") == ["Slow Wi-Fi, fine bed"]
    choose(page, "#groups", "Ritz")
    choose(page, "#complaints", "bed")
    assert texts(page, "blockquote") == ["Hard bed."]
    choose(page, "#categories", "service")
    assert texts(page, "#terms .name") == texts(page, "mark") == ["staff"]


def test_search_and_filters(opened):
    page = opened(RECORDS, "--by", "hotel")
    page.fill("#search", "WIFI")
    assert texts(page, "#terms .name") == ["wi-fi"]
    page.fill("#search", "soft")
    assert texts(page, "blockquote") == ["A soft bed."]
    page.fill("#search", "")
    page.select_option("#group", label="Inn")
    assert texts(page, "#terms .bar") == ["bed267% neg."]
    page.locator("#sentiments button", has_text="positive").click()
    assert texts(page, "blockquote") == ["A soft bed."]


def test_markup_is_shown_as_text(opened):
    page = opened(RECORDS, "--by", "hotel", "--title", "<s>Ours</s>")
    choose(page, "#terms", "wi-fi")
    assert f"{MARKUP} no wifi" in texts(page, "blockquote")
    assert sorted(texts(page, "mark")) == ["Wi-Fi", "wifi"]
    assert "<u>service</u>" in texts(page, "#categories .name")
    assert "<i>Spa</i>" in texts(page, "#groups .name")
    assert page.title() == page.inner_text("h1") == "<s>Ours</s>"
    assert page.locator("img, b, u, s, main i").count() == 0


def test_on_a_phone_nothing_overflows_and_quotes_come_into_view(opened):
    page = opened(
        [*RECORDS, review("x" * 300, "y" * 300, ("x" * 300, "negative", "z" * 300))], "--by=hotel"
    )
    page.set_viewport_size({"width": 360, "height": 640})
    assert not page.is_visible("#evidence")
    choose(page, "#terms", "xxx")
    assert 0 < page.locator("#evidence h2").bounding_box()["y"] < 640
    assert page.evaluate("document.documentElement.scrollWidth") <= 360
    page.click("#close")
    assert not page.is_visible("#evidence")


def test_spans_alone_and_no_spans_at_all(opened):
    page = opened(ROOT / "tests" / "stored" / "v1" / "aspects.jsonl")
    assert [page.is_visible(x) for x in ("#terms .bar >> nth=0", "#complaints", "#categories")] == [
        *(True, False, False)
    ]
    assert "1 review · 0 mentions" in opened(RECORDS[-1:], "--by=hotel").inner_text("#totals")
    assert summarize(RECORDS[-1:]).empty


def test_the_page_stays_under_5_mb_and_says_what_it_leaves_out(opened, tmp_path):
    draw = random.Random(0)
    records = [
        review(f"{'界<' * 90} {term} {'界<' * 90}", f"h{n % 97}", (term, "negative", f"c{n % 150}"))
        for n in range(8000)
        for term in [f"t{draw.randrange(1200)}"]
    ]
    page = opened(records, "--by=hotel")
    assert 4_000_000 < (tmp_path / "report.html").stat().st_size < 5_000_000
    assert "the CSV has all" in page.inner_text("#terms .note")
    assert "(all others)" in texts(page, "#groups .name")
    page.click("#terms .more")
    page.locator("#terms .bar").last.click()
    assert {*texts(page, "mark")} == {texts(page, "#terms .name")[-1]}
