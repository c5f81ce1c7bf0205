"""The table with a row for each review, and the corrections that come back from a spreadsheet."""

import csv
import json
import shutil
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from bag_of_words import by_name
from helpers import HOTEL_TEXTS

from dilbert_hf import DilbertError, analyze, write_audit
from dilbert_hf.checking.by_review import LabeledRow, Sheet, table_frame, write_table
from dilbert_hf.checking.corrections import check_category, corrected_share
from dilbert_hf.data.records import Review
from dilbert_hf.data.written import from_marks
from dilbert_hf.workflows.analysis.labels import label_checks, unseen_complaints

NAMES = ["room", "pool"]
AWKWARD = ["=1+1 pool", "- a room", "'Tis a pool", "N/A", 'Two\r\nlines, "quoted"', "@room", "007"]
LINES = ["|- No pool", "|+ A room, |- a room", "|- No pool", *(f"|- {x}" for x in AWKWARD)]
REVIEWS = list(by_name(NAMES)(from_marks(line, f"0{n}") for n, line in enumerate(LINES)))
FRAME = pd.DataFrame({"id": [*range(42), 0], "text": [*HOTEL_TEXTS, "", "=room", HOTEL_TEXTS[0]]})
FOLDER = Path("analysis")


@pytest.fixture(autouse=True)
def users_folder(monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)


@pytest.fixture(scope="module")
def first_analysis(default_run, tmp_path_factory):
    folder = tmp_path_factory.mktemp("labels") / FOLDER
    return analyze(FRAME, folder, tagger=default_run / "model", categories=NAMES)


@pytest.fixture
def analysis(first_analysis):
    shutil.copytree(first_analysis.folder, FOLDER)
    FRAME.to_csv("reviews.csv", index=False)
    return first_analysis


def rows_of(path):
    with open(path, encoding="utf-8-sig", newline="") as file:
        return list(csv.reader(file))


def matched(given, reviews=REVIEWS, **options):
    return [(x.review.id, x.cells) for x in Sheet.read(given, **options).matched(reviews, NAMES)]


def test_the_table_has_every_row_in_order_and_is_safe_in_a_spreadsheet(analysis):
    header, *rows = rows_of(FOLDER / "by_review.csv")
    assert header == list(analysis.table) == ["id", "text", *NAMES, "overall", "other"]
    assert list(analysis.table["text"]) == list(FRAME["text"])
    assert rows == analysis.table.astype(str).replace("=room", "'=room").to_numpy().tolist()
    assert [row[0] for row in rows] == list(map(str, FRAME["id"]))
    assert rows[40][2:] == rows[42][2:] == [""] * 4 != rows[0][2:]  # no text, and a repeat
    assert (FOLDER / "by_review.csv").read_bytes().startswith(b"\xef\xbb\xbf")


def test_a_row_is_known_however_its_accents_are_stored():
    sheet = Sheet.read(pd.DataFrame({"text": ["No cafe\u0301"], "pool": ["negative"]}))
    (row,) = sheet.matched([Review(1, "No cafe"), Review(2, "No caf\u00e9")], NAMES)
    assert row.review.id == 2


def test_the_table_agrees_with_the_summary_and_the_table_of_mentions(dilbert, analysis):
    cells = analysis.table.drop(columns="text").melt("id").query("value != ''")
    complaints = cells[cells["value"].isin(["negative", "mixed"])]
    assert 0 < len(complaints) < len(cells)
    summary = pd.read_csv(FOLDER / "summary.csv").query("level == 'category'")
    for column, rows in (("reviews", cells), ("negative_reviews", complaints)):
        counts = summary.set_index("category")[column]
        assert rows["variable"].value_counts().to_dict() == counts[counts > 0].to_dict()

    tagger = shutil.copytree(analysis.model, "tagger", ignore=shutil.ignore_patterns("topics"))
    shutil.copytree(FOLDER / "topics", "tagger/topics")
    dilbert("extract", tagger, "reviews.csv", "--output", "mentions.csv")
    mentions = pd.read_csv("mentions.csv")
    for rows, found in ((cells, mentions), (complaints, mentions.query("sentiment == 'negative'"))):
        pairs = set(zip(found["id"], found["category"], strict=True))
        assert set(zip(rows["id"].map(int), rows["variable"], strict=True)) == pairs


def test_a_category_may_have_the_name_of_a_column():
    reviews = list(by_name(names := ["Text", "Other"])([from_marks("|- Bad text", 1)]))
    table = table_frame(reviews, names)
    assert list(table) == ["id", "text", "Text (category)", "Other", "overall"]
    (row,) = Sheet.read(table).matched(reviews, names)
    assert row.cells == {"Text": "negative", "Other": "", "overall": ""}


@pytest.mark.parametrize("way", ["file", "frame", "xlsx", "pandas", "pandas twice", "remembered"])
def test_the_table_reads_back_however_it_was_saved(way):
    write_table(REVIEWS, NAMES, path := Path("table.csv"))
    given = table_frame(REVIEWS, NAMES) if way == "frame" else path
    if way == "xlsx":
        table = pd.read_csv(path, dtype=str, keep_default_na=False)
        table.to_excel(given := "table.xlsx")
    if way.startswith("pandas"):
        pd.read_csv(path, dtype={"id": str}).to_csv(path)
    if way in ("pandas twice", "remembered"):
        given = pd.read_csv(path, dtype={"id": str})
    if way == "remembered":
        Sheet.read(given).write(given := Path("labels.csv"))
    blank = dict.fromkeys([*NAMES, "overall", "other"], "")
    assert matched(given) == [(review.id, blank | review.verdicts()) for review in REVIEWS]


def test_rows_go_by_text_and_among_equal_texts_by_id(write):
    sheet = write("s.csv", "ID,Text,Pool\n02,No pool, Positive\n5, No  pool ,\n,,\n")
    assert matched(sheet) == [("02", {"pool": "positive"}), ("00", {"pool": ""})]


def test_the_empty_cells_of_a_review_that_is_not_counted_teach_nothing():
    reviews = [REVIEWS[0], Review("00", "No pool", set_aside="repeat"), Review("9", "")]
    ((_, cells),) = matched(table_frame(reviews, NAMES), reviews)
    assert cells["pool"] == "negative"


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("text,pool\nNo pool,bad\n", "line 2.*'pool' has 'bad'"),
        ("text,pools\nNo pool,\n", "the column 'pools' is no category"),
        ("text,pool\nNo pool,\nNo bar,\n", "line 3.*in no review"),
        ("text,pool\n@room,\n@room,negative\n", "line 3.*an earlier row"),
        ("text,pool\n,negative\n", "line 2.*in no review"),
        ("text,pool,drawn at random\nNo pool,,maybe\n", "line 2.*yes or no"),
        ("id,pool\n1,negative\n", "needs the column 'text'"),
        ("id,text\n1,No pool\n", "needs the column 'text' and a category's"),
    ],
)
def test_a_bad_sheet_is_named_with_its_place(write, content, cause):
    with pytest.raises(DilbertError, match=f"s.csv.*{cause}"):
        matched(write("s.csv", content))


def test_a_remembered_sheet_outlives_its_reviews_and_its_categories(write, caplog):
    sheet = write("s.csv", "text,pool,bar\nNo pool,negative,\nNo bar,,negative\n")
    assert matched(sheet, is_remembered=True) == [("00", {"pool": "negative"})]
    assert "'bar' is no category now" in caplog.text
    assert "1 rows are of no review" in caplog.text


def test_a_random_sample_is_corrected_remembered_and_set_aside(dilbert, analysis, read_texts):
    def run(reviews="reviews.csv", *flags, status=0):
        said = dilbert("analyze", reviews, "--output", FOLDER, *flags, status=status).err
        return said, json.loads((FOLDER / "findings.json").read_bytes()).get("labels")

    before = (FOLDER / "by_review.csv").read_bytes()
    dilbert("audit", FOLDER / "aspects.jsonl", "--reviews", 20, "--output", "sample.csv")
    sample = pd.read_csv("sample.csv")
    assert (len(sample), set(sample["drawn at random"])) == (20, {"yes"})
    sample["pool"] = np.where(sample["text"].str.contains("room|pool"), "negative", "")
    sample.to_csv("sample.csv")
    said, checks = run("reviews.csv", "--labels", "sample.csv")
    assert ("Training" in said, checks["rows"], checks["random_rows"]) == (True, 20, 20)
    pool = next(x["corrected"] for x in checks["categories"] if x["category"] == "pool")
    assert pool["low"] < FRAME["text"][:42].str.contains("room|pool").sum() / 41 < pool["high"]
    assert (FOLDER / "by_review.csv").read_bytes() != before
    assert "20 random" in (FOLDER / "report.html").read_text("utf-8")
    said, again = run()
    assert ("Training" in said, again) == (False, checks)

    FRAME[~FRAME["id"].isin(sample["id"][:5])].to_csv("fewer.csv", index=False)
    for flags in ([], ["--labels", "sample.csv"]):  # those that left still teach the same model
        said, checks = run("fewer.csv", *flags)
        assert ("Training" in said, checks["random_rows"]) == (False, 15)

    assert "overwrites" in run("reviews.csv", "--labels", FOLDER / "by_review.csv", status=1)[0]
    assert run("reviews.csv", "--labels", "")[1] is None
    assert (FOLDER / "by_review.csv").read_bytes() == before
    assert (len(rows_of(FOLDER / "earlier-labels.csv")), read_texts) == (21, [])


def test_labels_name_the_categories_of_a_first_run_and_one_may_be_renamed(
    general, tiny_encoder, caplog
):
    labels = pd.DataFrame({"text": HOTEL_TEXTS[:1], "bed": "negative", "bar": "", "other": ""})
    done = analyze(HOTEL_TEXTS, tagger=general, labels=labels)
    assert done.categories == ["bed", "bar"]
    assert [x["corrected"] for x in done.findings["labels"]["categories"]] == [None] * 3
    (FOLDER / "categories.yaml").write_text("sleep:\nbar:\n")
    checks = analyze(HOTEL_TEXTS).findings["labels"]["categories"]
    assert [check["category"] for check in checks] == ["bar", "other"]
    assert "'bed' is no category now" in caplog.text
    with pytest.raises(DilbertError, match="'bed' is no category;"):
        analyze(HOTEL_TEXTS, labels=labels)


def test_a_sample_of_reviews_is_seeded_and_overwrites_nothing():
    records = [review.to_dict() for review in REVIEWS]
    first, again, other = (
        rows_of(write_audit(records, f"{n}.csv", reviews=5, seed=seed))
        for n, seed in enumerate([0, 0, 1])
    )
    assert first == again != other
    assert first[0] == ["id", "text", "pool", "room", "overall", "other", "drawn at random"]
    assert len(rows_of(write_audit(records, "all.csv", reviews=99))) == len(records) + 1
    for name, options in [("0.csv", {}), ("a.xlsx", {}), ("a.csv", {"sentences": 3})]:
        with pytest.raises(DilbertError, match=name):
            write_audit(records, name, reviews=5, **options)


@pytest.mark.parametrize("count", [1, 3, 10])
def test_no_row_is_checked_by_a_model_that_it_taught(count):
    labels = [LabeledRow(review, {"pool": "negative"}, True) for review in REVIEWS[:count]]

    class Training:
        encode = None

        def model(self, taxonomy, taught):
            self.taught = {labels[number].review.text for number in taught}
            assert len(self.taught) >= count // 2
            return self

        def assigner(self, encode):
            def assign(reviews):
                assert self.taught.isdisjoint(review.text for review in reviews)
                return reviews

            return lambda reviews: assign(list(reviews))

    found = list(unseen_complaints(Training(), None, labels))
    assert found[:3] == [["pool"], ["room"], ["pool"]][:count]
    assert len(found) == count


def test_rows_that_someone_chose_are_left_out_beside_random_ones():
    labels = [LabeledRow(x, {"pool": "negative"}, x.id != "01") for x in REVIEWS[:4]]
    checks = label_checks(labels, [["pool"], [], ["pool"], ["pool"]], REVIEWS)
    (pool,) = checks.categories
    assert (checks.rows, checks.random_rows) == (4, 3)
    assert pool.recall == pool.precision
    chosen = check_category("pool", np.array([True, False]), np.array([False, False]), None)
    assert (chosen.precision, chosen.corrected) == (None, None)


def coverages(runs):
    """For each prevalence, recall and precision, how often 200 random rows cover the truth."""
    chance = np.random.default_rng(0)
    for share, (recall, precision) in product(
        [0.02, 0.05, 0.15, 0.4], [(0.3, 0.5), (0.6, 0.6), (0.9, 0.5), (0.9, 0.9)]
    ):
        false_alarms = share * recall * (1 / precision - 1) / (1 - share)
        true = chance.random(10_000) < share
        found = chance.random(10_000) < np.where(true, recall, false_alarms)
        samples = (chance.choice(10_000, 200, replace=False) for _ in range(runs))
        intervals = [corrected_share(true[x], found[x], found.mean()) for x in samples]
        yield np.mean([x.low <= true.mean() <= x.high for x in intervals])


def test_the_corrected_intervals_cover_the_truth():
    covered = list(coverages(150))
    assert np.mean(covered) >= 0.95
    assert min(covered) >= 0.9
