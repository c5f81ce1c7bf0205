"""The audit: from records to a sheet, and from a sheet as people save it to figures."""

import csv
import json
from collections import Counter

import numpy as np
import openpyxl
import pytest

from dilbert_hf import DilbertError, score_audit, write_audit, write_report
from dilbert_hf.checking.estimates import estimate, read_result
from dilbert_hf.checking.marks import read_marks
from dilbert_hf.checking.sheet import KEY, MARKS, sheet_rows
from dilbert_hf.data.formats.common import ReadOptions
from dilbert_hf.data.records import Aspect, Opinion, Review


def found(text, *terms, judging=None):
    """`terms` are (words, sentiment, category), and `judging` is an opinion without a term."""

    def place(words):
        return words, text.index(words), text.index(words) + len(words)

    aspects = tuple(Aspect(*place(words), 0.9, *labels) for words, *labels in terms)
    opinions = (Opinion(*place(judging), None, "negative", "value"),) if judging else ()
    return Review("r", text, aspects, opinions=opinions)


REVIEWS = [
    found(
        "😍 The seat was hard, the crew kind. Our return flight had a four hour delay.",
        ("seat", "negative", "seat"),
        ("crew", "negative", "staff"),
        ("return", "neutral", "refund"),
        ("hour delay", "negative", "delays"),
    ),
    found("=1+1 is the café’s leg room_x000D_\x07 and no wifi", judging="=1+1"),
    found("10/10"),
    found("The meal was cold.", ("meal", "negative", "seat")),
]
# By each row's mention or, in the row for what was missed, the start of its sentence.
MARKED = {
    "seat": ("y", "Y", "y"),
    "crew": (" Yes ", "positive", "Staff"),
    "return": ("n", "", ""),
    "hour delay": ("delay", "y", "y"),
    "opinion: =1+1": ("y", "y", "n"),
    "meal": ("meal", "y", "new: food"),
    "=1+1 i": ("café's leg  room; opinion: no wifi", "neutral; negative", ""),
}
COUNTS = {"precision": (4, 6), "recall": (4, 7), "sentiment": (3, 4), "category": (2, 4)}


def with_marks(rows, marks=MARKED):
    rows = [dict(zip(rows[0], row, strict=True)) for row in rows[1:]]
    for row in rows:
        name = row["sentence"][:6] if row["mention"] == "(nothing else)" else row["mention"]
        row.update(zip(MARKS, marks.get(name, ("y", "", "")), strict=True))
    return [list(rows[0]), *(list(row.values()) for row in rows)]


def save(path, rows, encoding="utf-8", **dialect):
    with path.open("w", encoding=encoding, errors="replace", newline="") as file:
        csv.writer(file, **dialect).writerows(rows)
    return path


def counts(scores):
    return {name: scores[name] and (scores[name]["right"], scores[name]["of"]) for name in COUNTS}


@pytest.fixture
def rows():
    return with_marks(sheet_rows(REVIEWS, 100, seed=0))


@pytest.fixture
def records(tmp_path):
    (path := tmp_path / "aspects.jsonl").write_bytes(b"".join(r.to_json_line() for r in REVIEWS))
    return path


def test_a_workbook_goes_out_and_comes_back_as_figures(dilbert, records, tmp_path):
    dilbert("audit", records, "--output", sheet := tmp_path / "audit.xlsx")
    assert "no marks yet" in dilbert("audit", "--marked", sheet, status=1).err
    book = openpyxl.load_workbook(sheet)
    assert {cell.data_type for row in book.active for cell in row[1:] if cell.value} == {"s"}
    for cells, values in zip(book.active, with_marks([*book.active.values]), strict=True):
        for cell, value in zip(cells, values, strict=True):
            cell.value, cell.data_type = value, cell.data_type if cell.value else "s"
    book.save(sheet)

    out = dilbert("audit", "--marked", sheet, "--output", result := tmp_path / "audit.json").out
    assert "precision  67% of the mentions found are right (4 of 6; 95% interval" in out
    assert "'meal' went to 'seat', not 'food'" in out
    stored = read_result(result).model_dump()
    assert counts(stored) == COUNTS
    assert stored["population"] == {"reviews": 4, "sentences": 5, "mentions": 6}
    assert "meal" not in result.read_text()
    assert "may hold marks" in dilbert("audit", records, "--output", sheet, status=1).err


def test_no_cell_of_a_csv_is_a_formula(tmp_path):
    text = write_audit(REVIEWS, tmp_path / "audit.csv").read_text("utf-8-sig")
    cells = [cell for row in csv.reader(text.splitlines()) for cell in row]
    assert any(cell.startswith("'=1+1") for cell in cells)
    assert not any(cell.startswith("=") for cell in cells)


@pytest.mark.parametrize(
    ("change", "options"),
    [
        (list, {"encoding": "cp1252", "delimiter": ";"}),
        (list, {"encoding": "utf-16", "delimiter": "\t"}),
        (lambda rows: [rows[0], *rows[:0:-1]], {}),
        (lambda rows: [["My audit"], [], *(["", *row[::-1], ""] for row in rows)], {}),
        (lambda rows: [rows[0], *([r[0], "10-Oct", *r[2:]] for r in rows[1:])], {}),
        (lambda rows: [*rows, ["", "checked on Monday", *[""] * 9]], {}),
    ],
    ids=["Excel in Europe", "Unicode text", "sorted", "rearranged", "rewritten", "a note"],
)
def test_a_sheet_reads_the_same_however_it_was_saved(rows, tmp_path, change, options):
    assert counts(score_audit(save(tmp_path / "audit.csv", change(rows), **options))) == COUNTS


def test_marks_become_labels_at_the_right_offsets(rows, tmp_path):
    marks = read_marks(str(save(tmp_path / "audit.csv", rows)), ReadOptions())
    labels = {
        (review.text[a.start : a.end], a.sentiment)
        for review in (sentence.to_review() for sentence in marks.sentences)
        for a in review.aspects
    }
    negative = {(term, "negative") for term in ("seat", "delay", "meal")}
    assert labels == {*negative, ("crew", "positive"), ("café’s leg room", "neutral")}


def test_what_was_not_marked_counts_neither_way(tmp_path):
    marks = MARKED | {"crew": ("", "", ""), "meal": ("y", "", "")}
    rows = with_marks(sheet_rows(REVIEWS, 100, seed=0), marks)
    rows = [row for row in rows if row[2] != "return"]  # deleted, so its sentence is incomplete
    scores = score_audit(save(tmp_path / "audit.csv", rows))
    expected = {"precision": (3, 4), "recall": (2, 4), "sentiment": (2, 2), "category": (1, 2)}
    assert counts(scores) == expected


@pytest.mark.parametrize(
    ("marks", "cause"),
    [
        ({"seat": ("ea", "", "")}, r"row \d+, 'mention right\?': 'ea' is not y or n"),
        ({"seat": ("y", "good", "")}, "'good' is not y, n, positive"),
        ({"seat": ("y", "y", "ok")}, "'ok' is not y, n or one of 'other', 'delays'"),
        ({"seat": ("", "n", "")}, "is empty, though"),
        ({"10/10": ("n", "", "")}, "type the missed words"),
        ({"The me": ("meal", "", "")}, "not yet listed"),
        ({"=1+1 i": ("café; wifi", "pos; neg; neg", "")}, "3 marks for 2 mentions"),
    ],
)
def test_a_mark_that_could_be_misread_is_refused(tmp_path, marks, cause):
    rows = with_marks(sheet_rows(REVIEWS, 100, seed=0), MARKED | marks)
    with pytest.raises(DilbertError, match=rf"audit\.csv, .*{cause}"):
        score_audit(save(tmp_path / "audit.csv", rows))


def rekeyed(old, new):
    return lambda rows: [[*row[:-1], row[-1].replace(old, new)] for row in rows]


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda rows: [*rows, rows[1]], "is there twice"),
        (lambda rows: [rows[0], [*rows[1][:-1], rows[2][-1]]], "only some columns sorted"),
        (lambda rows: [*rows, [*rows[1][:-1], ""]], "has marks but no"),
        (lambda rows: [row[:-1] for row in rows], f"no column '{KEY}'"),
        (rekeyed("The seat", "My seat"), "was changed"),
        (rekeyed('"format_version":1', '"format_version":2'), "upgrade"),
    ],
)
def test_a_damaged_sheet_is_refused(rows, tmp_path, change, cause):
    with pytest.raises(DilbertError, match=cause):
        score_audit(save(tmp_path / "audit.csv", change(rows)))


def test_the_report_gives_the_result_and_says_if_it_is_of_other_records(
    dilbert, rows, records, tmp_path
):
    score_audit(save(tmp_path / "audit.csv", rows), result := tmp_path / "audit.json")
    dilbert("report", records, "--audit", result, "--output", page := tmp_path / "report.html")
    text = page.read_text("utf-8")
    assert "In an audit, 67% of the mentions found are right and 57% of the true" in text
    assert "<strong>75%</strong> of the right mentions have the right sentiment (3 of 4;" in text
    assert "unmeasured" not in text
    assert "other results" not in text
    write_report(REVIEWS[:2], page, audit=result)
    assert page.read_text("utf-8").count("other results than these") == 2


def test_a_result_of_another_kind_is_refused(tmp_path):
    for content, cause in (({"format_version": 2}, "upgrade"), ({"format_version": 1}, "is not")):
        (path := tmp_path / "audit.json").write_text(json.dumps(content))
        with pytest.raises(DilbertError, match=cause):
            read_result(path)


def sentences_of(rows):
    return [row[1] for row in rows if row[2] == "(nothing else)"]


def test_every_sentence_has_the_same_chance_in_a_long_review_as_in_a_short():
    firsts = Counter(sentences_of(sheet_rows(REVIEWS, 2, seed))[0] for seed in range(1000))
    assert len(firsts) == 5
    assert all(160 < count < 240 for count in firsts.values())


def test_another_taggers_output_gives_other_sentences():
    def sample(sentiment):
        reviews = [found(f"Bed {n} was fine.", ("Bed", sentiment, None)) for n in range(500)]
        return sentences_of(sheet_rows(reviews, 20, seed=0))

    assert sample("positive") == sample("positive")
    assert len({*sample("positive")} & {*sample("neutral")}) < 5


def test_text_without_full_stops_is_cut_to_fit_and_loses_nothing():
    text = "word " * 119 + "leg room " + "word " * 8000
    rows = sheet_rows([found(text, ("leg room", "neutral", None))], 1000, seed=0)
    assert max(len(row[-1]) for row in rows) < 2000
    assert sum(len(sentence.split()) for sentence in sentences_of(rows)) == len(text.split())
    assert "leg room" in [row[2] for row in rows]


def test_mentions_drawn_apart_get_the_exact_binomial_interval():
    found = estimate([(1, 1)] * 10)
    assert (found.low, found.high) == (pytest.approx(0.025**0.1, abs=1e-4), 1)


@pytest.mark.parametrize("sentences", [20, 100])
@pytest.mark.parametrize("truth", [0.5, 0.8, 0.97])
@pytest.mark.parametrize("correlation", [0.01, 0.3, 0.8])
def test_the_intervals_cover_the_truth(sentences, truth, correlation):
    """A sentence has 1.5 mentions on average, which are right or wrong more or less together."""
    random, runs, spread = np.random.default_rng(0), 500, 1 / correlation - 1
    of = random.poisson(1.5, (runs, sentences))
    right = random.binomial(of, random.beta(truth * spread, (1 - truth) * spread, of.shape))
    found = [estimate(zip(*run, strict=True)) for run in zip(right, of, strict=True)]
    assert np.mean([x.low <= truth <= x.high for x in found]) >= 0.95
    assert np.mean([x.high - x.low for x in found]) < 2.6 / sentences**0.5
