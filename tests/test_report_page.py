"""The page, in headless Chromium."""

import csv
import json
import os
import random
import re
import shutil

import numpy as np
import pytest
from helpers import ROOT
from playwright.sync_api import sync_playwright
from report_records import (
    FLIGHTS,
    RECORDS,
    batch,
    falling_rating,
    monthly,
    review,
    save,
    shifting_mix,
    simulated_records,
)

from dilbert_hf import compare, summarize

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


def test_without_reasons_each_category_has_its_wordings_with_counts_and_quotes(opened):
    page = opened(FLIGHTS)
    assert set(texts(page, "#why .name bdi")) == {"seat", "staff", "app", "other", "overall"}
    assert texts(page, "#why .reason")[:3] == ["cramped seat 2", "hard seat 1", "no legroom 1"]
    choose(page, "#why .reason", "cramped")
    assert sorted(texts(page, "mark.opinion")) == ["Cramped", "cramped"]
    assert texts(page, "#variants") == [""]
    choose(page, "#why .reason", "crashing")
    assert texts(page, "blockquote") == ["Keeps crashing."]
    trust = texts(page, "#trust")[0]
    for fact in ("1 of the 10 reviews (10%) gave no mention", "unmeasured", "random order"):
        assert fact in trust


def test_a_search_has_its_own_counts_and_marks_the_word(opened):
    page = opened([*FLIGHTS, review("المقعد ضَيِّق جدا", "A"), review("座位很小", "A")])
    for words, count, marked in [
        ("legroom", 2, ["leg room", "legroom"]),
        ("leg  room", 2, ["", "leg", "legroom", "room"]),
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
    page.select_option("[data-view=group]", "A")
    page.locator("#search").press_sequentially("cramped")
    settle(page)
    address, before = page.url, figures(page)
    assert before.startswith("1 of the 4 reviews in the group “A”")
    page.goto("about:blank")
    page.go_back()
    settle(page)
    controls = [page.input_value(control) for control in ("[data-view=group]", "#search")]
    assert (controls, figures(page)) == (["A", "cramped"], before)
    page.go_back()
    page.wait_for_selector("#figures:not(:has-text('cramped'))")
    assert [page.input_value(control) for control in ("[data-view=group]", "#search")] == ["A", ""]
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
    assert texts(page, "#groups .bar .figure:last-child") == ["2 33%", "3 75%"]
    choose(page, "#sentiments button", "negative")
    assert texts(page, "#groups .bar .figure") == ["1 17%", "3 75%"]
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
    assert (len(texts(page, "#legend button")), next(iter(timeline(page)[1]))) == (8, "staff")
    page.locator("#findings li", has_text="Complaints about “refund” rose").locator("a").click()
    page.wait_for_selector("#figures:has-text('refund')")
    assert 0 <= page.locator("#changes").bounding_box()["y"] < 200
    page.select_option("#unit", "month")
    shares = summarize(records, by="day").query("level == 'category' and category == 'refund'")
    shares = shares.set_index("group")["share"]
    months, lines = timeline(page)
    assert lines["complain"] == pytest.approx([100 * shares.get(m, 0) for m in months], abs=0.01)

    page.click("#changes summary")
    choose(page, "#periods button", "2023-05")
    assert "reviews of 2023-05" in figures(page)
    assert {text.split(" · ")[2][:7] for text in texts(page, "cite")} == {"2023-05"}
    page.locator("#findings li", has_text="at stake").locator("a").click()
    page.wait_for_selector("#figures:has-text('staff')")
    assert "association" in page.inner_text("#costs")
    assert texts(page, "#costs td")[0] == "staff"
    assert len(texts(page, "#costs .tag")) == 7
    page.emulate_media(media="print")
    assert [page.is_visible(x) for x in ("#search", "#costs table", "#quotes")] == [0, 1, 1]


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
    assert "1 review · 5 January 2024" in page.inner_text("#totals")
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


def test_a_reason_leads_to_its_clause_and_a_second_click_back_to_its_category(opened):
    verdicts = batch(9, 9, category="overall")
    page = opened([*batch(10, 6, reason="no room for knees"), *batch(2, 2), *verdicts])
    assert "complain most about “seat”" in texts(page, "#findings li")[0]
    assert texts(page, "#why .name") == ["seat", "overall verdicts on the whole"]
    assert texts(page, "#why .reasons")[0] == "no room for knees 6no reason found in 25%"
    choose(page, "#why .reason", "knees")
    marked = page.locator("blockquote").first.locator("mark.clause").all_text_contents()
    assert "".join(marked) == "and the seat was bad."
    choose(page, "#why .reason", "knees")
    assert figures(page).startswith("8 of all 21 reviews (38%) complain about “seat”.")


def test_a_search_keeps_a_number_whole_needs_all_its_words_and_shows_its_rule(opened):
    lines = "Paid $1,000.|Paid $1 of 1,000|Paid $1,000,000|The app|Approved|"
    lines += "Claim was denied|Denied claims|A claim"
    page = opened([review(line, "A") for line in lines.split("|")])
    for words, count, rule in [
        ("$1,000", 1, "exactly “$1,000”"),
        ("app", 2, "a word that starts with “app”. Found app"),
        ('"app"', 1, "exactly “app”"),
        ("denied claim", 2, "“denied” and a word that starts with “claim”"),
        ('"denied claims", approved', 2, "exactly “denied claims”, or a word"),
    ]:
        search(page, words)
        assert figures(page).startswith(f"{count} of all 8 reviews"), words
        assert rule in figures(page)


def test_an_episode_is_shaded_its_peak_is_in_view_and_the_chosen_lines_are_kept(opened):
    peak = batch(14, 10, day="2022-08-15")
    records = [x for x in monthly([8] * 5 + [50] * 4 + [8] * 9) if x["day"][:7] != "2022-08"]
    page = opened([*records, *peak, *batch(1, 1, "A", "food", day="2022-01-01")], "--date=day")
    page.select_option("#unit", "month")
    top, shaded = page.evaluate("""() => {
        const { scales: { x, y }, ctx } = Chart.getChart(document.querySelector("#changes canvas"));
        const row = ctx.getImageData(0, y.top + 5, ctx.canvas.width, 1).data;
        return [y.max, [2, 6, 12].map((at) => row[4 * Math.round(x.getPixelForValue(at)) + 3] > 0)];
    }""")
    assert top >= max(timeline(page)[1]["seat"]) > 71
    assert shaded == [False, True, False]
    choose(page, "#legend button", "seat")
    page.reload()
    settle(page)
    assert list(timeline(page)[1]) == ["food"]

    page.set_viewport_size(PHONE)
    page.locator("#episodes a").press("Enter")
    assert "reviews of 2022-06-01 to 2022-09-28" in figures(page)
    page.keyboard.press("Escape")
    page.locator("#findings a").first.press("Enter")
    assert page.evaluate("document.activeElement.id") == "evidence"
    assert 0 < page.locator("blockquote").first.bounding_box()["y"] < PHONE["height"]


def test_the_pages_comparison_is_that_of_python(opened):
    shift = {"refund": lambda t: np.where(t < 0.5, 0.05, 0.25)}
    records = simulated_records(0, count=600, shift=shift, costs={"refund": 2})
    page = opened(records, "--date=day", "--rating=stars")
    for key, day in {"a_to": "2022-09-30", "b_from": "2023-02-01", "b_to": "2023-11-30"}.items():
        page.fill(f"[data-view={key}]", day)
    page.reload()
    settle(page)
    table = compare(records, (None, "2022-09"), ("2023-02", "2023-11"), date="day", rating="stars")
    assert set(table["beyond_chance"].dropna()) == {True, False}

    def numbers(name):
        text = page.locator("#gaps tr", has_text=name).inner_text().replace("−", "-")
        return text, list(map(float, re.findall(r"-?\d+\.?\d*", text)))

    for name, row in table.iloc[:-1].iterrows():
        text, (*shares, part) = numbers(name)
        assert shares[:2] == pytest.approx([100 * row["first"], 100 * row["second"]], abs=0.51)
        assert shares[2:] == pytest.approx(list(100 * row[["gap", "low", "high"]]), abs=0.051)
        assert part == pytest.approx(row["rating_change"], abs=0.0051)
        assert ("more than chance" in text) == row["beyond_chance"]
    parts = table["rating_change"]
    assert numbers("remainder")[1] == pytest.approx([parts.iloc[-1]], abs=0.0051)
    assert numbers("whole gap")[1] == pytest.approx([parts.sum()], abs=0.0051)


def test_the_page_compares_groups_and_calls_a_mix_a_mix(opened):
    page = opened(shifting_mix(), "--date=day", "--by=hotel")
    page.goto(f"{page.url}#a_to=2023-06-30")
    page.wait_for_selector("#sides:has-text('B is the 600 other reviews')")
    assert texts(page, "#gaps .tag") == ["mix of groups"]
    page.fill("[data-view=a_to]", "")
    page.select_option("[data-view=a_group]", "Good")
    assert texts(page, "#gaps td")[:3] == ["seat more than chance", "10%", "50%"]


def test_a_selection_by_rating_and_dates_downloads_as_a_safe_csv(opened):
    risky = review('=HYPERLINK("x") seat,\nawful', "A", ("seat", "negative", "seat"))
    records = [*falling_rating()[::7], risky | {"day": "2022-03-05", "stars": 1}]
    records = [{"id": f"@{n}", **x} for n, x in enumerate(records)]
    page = opened(records, "--date=day", "--rating=stars")
    page.select_option("[data-view=highest]", "2.8")
    page.fill("[data-view=from]", "2022-03-01")
    page.fill("[data-view=to]", "2022-06-30")
    choose(page, "#why .bar", "seat")
    with page.expect_download() as download:
        page.click("#download")
    with open(download.value.path(), encoding="utf-8-sig", newline="") as lines:
        rows = list(csv.DictReader(lines))
    wanted = [x for x in records if x["stars"] < 3 and "2022-03" < x["day"] < "2022-07"]
    assert [(x["id"], x["date"]) for x in rows] == [(f"'{x['id']}", x["day"]) for x in wanted]
    assert figures(page).startswith(f"{len(rows)} of the {len(rows)} reviews of 2022-03-01 to")
    assert [rows[0][key] for key in ("rating", "reason", "quote")] == [
        *("2.8", "no room for knees", "We flew home, and the seat was bad.")
    ]
    assert rows[-1]["quote"] == f"'{risky['text']}"


def test_the_memo_is_one_printed_sheet_and_nothing_is_cut_from_the_rest(opened):
    shift = {"refund": lambda t: np.where(abs(t - 0.3) < 0.1, 0.5, 0.05), "food": lambda t: t / 2}
    records = simulated_records(0, shift=shift, costs={"refund": 2, "food": 2})
    records = [
        x | {"hotel": f"h{96 - n % 97 if n < 970 else n % 3}"} for n, x in enumerate(records)
    ]
    page = opened(records, "--date=day", "--rating=stars", "--by=hotel")
    assert sorted(texts(page, "#groups .name bdi")[:3]) == ["h0", "h1", "h2"]
    lines = "%0A".join(texts(page, "#legend button"))
    page.goto(f"{page.url}#lines={lines}")
    page.click("#changes summary")
    page.set_viewport_size({"width": 688, "height": 900})  # an A4 sheet within its margins
    page.emulate_media(media="print")
    page.evaluate("dispatchEvent(new Event('beforeprint'))")
    assert len(texts(page, "#groups .bar:visible")) == 97
    assert len(texts(page, "#periods th")) == 11
    clipped = "all => all.filter(x => x.scrollWidth > x.clientWidth + 1).map(x => x.textContent)"
    assert page.locator("html, section, table, td, th").evaluate_all(clipped) == []
    assert page.locator("#overview canvas").is_visible()
    page.add_style_tag(content="main, #controls { display: none }")
    assert len(re.findall(rb"/Type /Page\b", page.pdf(format="Letter"))) == 1


def test_a_page_without_text_holds_no_word_of_a_review_and_the_other_says_so(
    opened, dilbert, tmp_path
):
    said = review("Quill was rude.", "A", ("Quill", "negative", "staff", "rude"))
    records = [{"id": "Quill-1", **said}, *batch(40, 20, reason="Quill was rude")] * 2
    findings = tmp_path / "findings.json"
    page = opened(records, "--no-text", "--findings", findings)
    assert texts(page, "#why .bar") == ["seat40 49%40 49%", "staff2 2.4%2 2.4%"]
    choose(page, "#why .bar", "staff")
    assert not any(map(page.is_visible, ("#evidence", "#search", "#download", "#terms")))
    unpacked = page.evaluate("JSON.stringify([data.about, data.held, data.sample, data.extra])")
    assert "quill" not in (page.content() + unpacked + findings.read_text("utf-8")).lower()
    assert json.loads(unpacked)[1:] == [[], [], []]
    command = "report", tmp_path / "aspects.jsonl", "--output", tmp_path / "other.html"
    assert "holds the reviews' text" in dilbert(*command).err
    assert "holds the reviews' text" not in dilbert(*command, "--no-text").err
