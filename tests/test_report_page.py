"""The page, in headless Chromium."""

import os
import random
import shutil

import numpy as np
import pytest
from helpers import ROOT
from playwright.sync_api import sync_playwright
from report_records import FLIGHTS, RECORDS, review, save, simulated_records

from dilbert_hf import summarize

PHONE = {"width": 360, "height": 640}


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
        page.set_default_timeout(30_000)
        page.on("pageerror", trouble.append)
        page.on("console", trouble.append)
        page.on(
            "request", lambda request: request.url == output.as_uri() or trouble.append(request)
        )
        page.goto(output.as_uri())
        settle(page)
        return page

    yield open_report
    context.close()
    assert not trouble


def settle(page):
    page.wait_for_selector("main[aria-busy=false]")


def texts(page, selector):
    found = page.locator(selector).all_text_contents()
    return [" ".join(text.translate({0x2068: None, 0x2069: None}).split()) for text in found]


def figures(page):
    return texts(page, "#figures")[0]


def choose(page, selector, name):
    page.locator(selector, has_text=name).first.click()


def search(page, words):
    page.fill("#search", words)
    settle(page)


def timeline(page):
    lines = page.evaluate("Chart.getChart(document.querySelector('#changes canvas')).data")
    return lines["labels"], {line["label"]: line["data"] for line in lines["datasets"]}


def test_any_bar_leads_to_its_quotes(opened):
    page = opened(RECORDS, "--by", "hotel")
    assert "model estimates" in page.inner_text("header")
    assert texts(page, "#terms .figure")[:4] == ["complain", "mention", "1 17%", "3 50%"]
    choose(page, "#terms .bar", "bed")
    assert figures(page).startswith("3 of all 6 reviews (50%) mention “bed”.")
    assert len(texts(page, "blockquote")) == 3
    assert "A soft bed." in texts(page, "blockquote")
    choose(page, "#groups .bar", "Ritz")
    assert texts(page, "blockquote") == ["Slow Wi-Fi, fine bed"]
    assert figures(page).startswith("1 of the 2 reviews in the group “=Ritz” (50%)")
    choose(page, "#groups .bar", "Ritz")
    choose(page, "#chosen button", "bed")
    choose(page, "#why .bar", "service")
    assert texts(page, "#terms .name") == texts(page, "mark") == ["staff"]


def test_each_category_has_its_reasons_with_counts_and_quotes(opened):
    page = opened(FLIGHTS)
    assert set(texts(page, "#why .name")) == {"seat", "staff", "app", "other", "overall"}
    assert texts(page, "#why .reason")[:3] == ["cramped 3", "hard 1", "no legroom 1"]
    choose(page, "#why .reason", "cramped")
    assert sorted(texts(page, "mark.opinion")) == ["Cramped", "cramped", "very tight"]
    assert texts(page, "#variants") == ["Counted together: cramped; very tight"]
    choose(page, "#why .reason", "crashing")
    assert texts(page, "blockquote") == ["Keeps crashing."]
    trust = texts(page, "#trust")[0]
    for fact in ("1 of the 10 reviews (10%) gave no mention", "unmeasured", "random order"):
        assert fact in trust


def test_a_search_has_its_own_counts_and_marks_the_word(opened):
    page = opened([*FLIGHTS, review("المقعد ضَيِّق جدا", "A"), review("座位很小", "A")])
    for words, count, marked in [
        ("legroom", 2, ["leg room", "legroom"]),
        ("leg  room", 2, ["leg room", "legroom"]),
        ("ice", 1, ["ice"]),
        ("CAFE", 1, ["café"]),
        ("sérvice", 1, ["service"]),
        ("crash, flew", 2, ["crashing", "flew"]),
        ('"crash"', 0, []),
        ("staff", 1, []),
        ("ضيق", 1, ["ضَيِّق"]),
        ("位很", 1, ["位很"]),
        ("(.*", 0, []),
        ("zzzz", 0, []),
    ]:
        search(page, words)
        assert figures(page).startswith(f"{count} of all 12 reviews"), words
        assert (len(texts(page, "blockquote")), sorted(texts(page, "mark.found"))) == (
            count,
            marked,
        )
    assert texts(page, "#why .bar, #terms .bar") == []
    search(page, "legroom")
    assert texts(page, "#why .bar .figure") == ["1 8.3%", "2 17%"]
    search(page, "المقعد")
    assert page.locator("blockquote:dir(rtl)").count() == 1


def test_a_searched_word_takes_its_own_sentiment_before_that_of_its_sentence(opened):
    mentions = ("legroom", "positive", "seat"), ("food", "negative", "food")
    page = opened([review("Good legroom, bad food today. Home at last.", "A", *mentions)])
    for word, complaints, praise in [("legroom", 0, 1), ("today", 1, 1), ("home", 0, 0)]:
        search(page, word)
        assert f"{complaints} complain and {praise} praise." in figures(page)


def test_the_selection_lives_in_the_address_and_back_works(opened):
    page = opened(FLIGHTS, "--by", "hotel")
    page.select_option("#group", "A")
    page.locator("#search").press_sequentially("cramped")
    settle(page)
    address, before = page.url, figures(page)
    assert before.startswith("1 of the 4 reviews in the group “A”")
    page.goto("about:blank")
    page.go_back()
    settle(page)
    controls = [page.input_value(control) for control in ("#group", "#search")]
    assert (controls, figures(page)) == (["A", "cramped"], before)
    page.go_back()
    page.wait_for_selector("#figures:not(:has-text('cramped'))")
    assert [page.input_value(control) for control in ("#group", "#search")] == ["A", ""]
    sent = page.context.new_page()
    sent.goto(address)
    settle(sent)
    assert figures(sent) == before
    page.goto(f"{address}&category=gone&sentiment=odd&from=x&unit=x&at=x")
    page.wait_for_selector("#figures:has-text('gone')")
    assert figures(page).startswith("0 of")


def test_negative_compares_the_groups_complaints(opened):
    page = opened(FLIGHTS, "--by", "hotel")
    choose(page, "#why .bar", "seat")
    assert texts(page, "#groups .bar .figure:last-child") == ["3 75%", "2 33%"]
    choose(page, "#sentiments button", "negative")
    assert texts(page, "#groups .bar .figure") == ["3 75%", "1 17%"]
    assert texts(page, "#groups h2") == ["Reviews that complain about “seat”, by hotel"]
    assert texts(page, "#groups .tag") == ["small"] * 2


def test_every_one_of_117_months_is_shown_in_order(opened):
    months = [f"{2014 + n // 12}-{1 + n % 12:02}" for n in range(117)]
    records = [RECORDS[0] | {"day": f"{month}-15"} for month in reversed(months)]
    page = opened(records, "--by", "day")
    assert texts(page, "#groups .name bdi") == months
    page.select_option("#unit", "month")
    assert timeline(page) == (months, {"rooms": [100] * 117})


def test_findings_lead_to_the_timeline_and_the_costs(opened):
    shift = {"refund": lambda t: np.where(t < 0.5, 0.05, 0.25)}
    records = simulated_records(0, shift=shift, costs={"staff": 1.5})
    page = opened(records, "--date", "day", "--rating", "stars")
    assert len(timeline(page)[1]) == 8
    page.locator("#findings li", has_text="Complaints about “refund” rose").locator("a").click()
    page.wait_for_selector("#figures:has-text('refund')")
    assert 0 <= page.locator("#changes").bounding_box()["y"] < 200
    page.select_option("#unit", "month")
    shares = summarize(records, by="day").query("level == 'category' and category == 'refund'")
    shares = shares.set_index("group")["share"]
    months, lines = timeline(page)
    assert lines == {"complain": pytest.approx([100 * shares.get(m, 0) for m in months], abs=0.01)}

    page.click("#changes summary")
    choose(page, "#periods button", "2023-05")
    assert "reviews of 2023-05" in figures(page)
    assert {text.split(" · ")[2][:7] for text in texts(page, "cite")} == {"2023-05"}
    page.locator("#findings li", has_text="largest loss").locator("a").click()
    page.wait_for_selector("#figures:has-text('staff')")
    assert "association" in page.inner_text("#costs")
    assert texts(page, "#costs td")[0] == "staff"
    assert len(texts(page, "#costs .tag")) == 7
    page.emulate_media(media="print")
    assert [page.is_visible(x) for x in ("#search", "#costs canvas", "#quotes")] == [0, 1, 1]


def test_quotes_are_counted_and_more_can_be_seen(opened):
    page = opened([RECORDS[1]] * 70)
    assert texts(page, "#held") == ["20 of 70 quotes, in random order."]
    for _ in range(2):
        page.click("#more-quotes")
    assert (len(texts(page, "blockquote")), page.is_visible("#more-quotes")) == (70, False)
    page.locator("#quotes button").first.click()
    assert texts(page, "blockquote")[0] == RECORDS[1]["text"]


def test_the_keyboard_reaches_the_quotes_at_once_and_escape_leads_back(opened):
    page = opened(FLIGHTS)
    for size in (page.viewport_size, PHONE):
        page.set_viewport_size(size)
        page.locator("#why .bar", has_text="staff").focus()
        page.keyboard.press("Enter")
        assert page.evaluate("document.activeElement.id") == "evidence"
        assert 0 < page.locator("blockquote").bounding_box()["y"] < size["height"]
        page.keyboard.press("Escape")
        assert not page.is_visible("#evidence")
        assert texts(page, ":focus .name") == ["staff"]


def test_on_a_phone_nothing_overflows_and_closing_the_quotes_keeps_the_selection(opened):
    long = review(
        "x" * 300, "y" * 300, ("x" * 300, "negative", "z" * 300), day="2023-01-01", stars=1
    )
    records = [*simulated_records(0, count=200), *[long] * 12]
    page = opened(records, "--by=hotel", "--date=day", "--rating=stars")
    page.set_viewport_size(PHONE)
    page.reload()
    settle(page)
    assert not page.is_visible("#evidence")
    choose(page, "#terms .bar", "xxx")
    assert 0 < page.locator("#evidence h2").bounding_box()["y"] < PHONE["height"]
    assert page.evaluate("document.documentElement.scrollWidth") <= PHONE["width"]
    page.click("#close")
    assert not page.is_visible("#evidence")
    assert figures(page).startswith("12 of all 212 reviews")


def test_a_long_category_name_is_readable_in_full(opened):
    name = "customer service and the handling of complaints"
    page = opened([review("Rude staff", "A", ("staff", "negative", name))])
    assert texts(page, "#why .name") == [name]
    assert page.locator("#why .name").evaluate("cell => cell.scrollWidth <= cell.clientWidth")


def test_names_are_shown_as_text_and_quotes_without_their_markup(opened):
    text = "Kind crew.<br />😡 Bad&nbsp;<b>food</b> &amp; <tea> <ESC>."
    page = opened(
        [*RECORDS, review(text, "Inn", ("food", "negative", "food", "Bad"))],
        *("--by", "hotel", "--title", "<s>Ours</s>"),
    )
    choose(page, "#why .bar", "food")
    assert texts(page, "blockquote") == ["😡 Bad food & <tea> <ESC>."]
    assert texts(page, "mark") == ["Bad", "food"]
    choose(page, "#chosen button", "food")
    choose(page, "#terms .bar", "wi-fi")
    assert sorted(texts(page, "mark")) == ["Wi-Fi", "wifi"]
    assert "<u>service</u>" in page.inner_text("#findings")
    assert "<i>Spa</i>" in texts(page, "#groups .name bdi")
    assert page.title() == page.inner_text("h1") == "<s>Ours</s>"
    assert page.locator("img, b, u, s, i, tea").count() == 0


def test_spans_alone_and_no_spans_at_all(opened):
    page = opened(ROOT / "tests" / "stored" / "v1" / "aspects.jsonl")
    shown = [page.is_visible(x) for x in ("#terms .bar >> nth=0", "#sentiments button", "#why")]
    assert shown == [True, False, False]
    assert "talk most about" in page.inner_text("#findings")
    empty = [RECORDS[-1] | {"day": "2024-01-05", "stars": 3}]
    page = opened(empty, "--by=hotel", "--date=day", "--rating=stars")
    assert "1 review · 0 mentions" in page.inner_text("#totals")
    assert summarize(empty).empty


@pytest.mark.parametrize(("room", "counts_all"), [(150_000, True), (6000, False)])
def test_the_page_keeps_to_its_size_and_says_what_it_leaves_out(
    opened, tmp_path, monkeypatch, room, counts_all
):
    monkeypatch.setattr("dilbert_hf.report.page._DATA_BYTES", room)
    monkeypatch.setattr("dilbert_hf.report.packing._BATCH_CHARACTERS", room // 30)
    draw = random.Random(0)
    records = [
        review(f"{draw.randbytes(80).hex()} noted {term}", "A", (term, "negative", "seat"))
        for n in range(4000)
        for term in [f"t{draw.randrange(100)}" if n else "rare"]
    ]
    page = opened(records)
    assert room / 2 < len(page.text_content("#data")) < room + 500
    assert (tmp_path / "report.html").stat().st_size < room + 400_000
    assert figures(page).startswith("4,000 of all 4,000 reviews") == counts_all
    assert ("random sample" in figures(page)) != counts_all
    search(page, "noted")
    assert "in a random sample (100%)" in figures(page)
    if counts_all:
        search(page, "rare")
        page.click("#figures a")
        page.wait_for_selector("#figures:has-text('1 of all 4,000 reviews')")
        assert texts(page, "mark") == ["rare"]
