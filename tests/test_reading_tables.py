import gzip
import json
import zipfile

import openpyxl
import pytest
from datasets import ClassLabel, Dataset, DatasetDict, Features, List, Value
from helpers import HOTEL_TEXTS, json_lines
from sample_files import CSV, OBJECTS, ROWS, rows

from dilbert_hf import DilbertError, read_reviews


def separated(delimiter):
    return (
        CSV.replace("id,", f"id{delimiter}")
        .replace("7,", f"7{delimiter}")
        .replace("8,", f"8{delimiter}")
        .replace("9,", f"9{delimiter}")
    )


TABLES = {
    "clean.csv": CSV,
    "mark.csv": CSV.encode("utf-8-sig"),
    "utf16.csv": CSV.encode("utf-16"),
    "utf16-no-mark.csv": CSV.encode("utf-16-le"),
    "utf16-gap.csv": f"\n{CSV}".encode("utf-16-le"),
    "windows.csv": CSV.replace("\n", "\r\n").replace("Two\r", "Two").encode("cp1252"),
    "mac.csv": CSV.replace("\n", "\r").replace("Two\r", "Two\n"),
    "semicolons.csv": "sep=;\n" + separated(";"),
    "tabs.tsv": separated("\t"),
    "unicode-text.txt": separated("\t").encode("utf-16"),
    "titles.csv": "Reviews,\nExported in May\n\n" + CSV + ",\n\n",
    "spaced.csv": separated(", "),
    "list.jsonl": json.dumps(OBJECTS, indent=2),
    "titled.txt": "Report\n" + CSV,
    "commented.json": json.dumps({"comment": "exported", "data": OBJECTS}),
    "tokenised.json": json.dumps([{**row, "tokens": ["x"]} for row in OBJECTS]),
    "header.csv": CSV.replace("id,text", " Review ID , REVIEW_TEXT "),
    "packed.csv.gz": gzip.compress(CSV.encode()),
    "lines.jsonl": "\n\n".join(map(json.dumps, OBJECTS)),
    "lines.json": "\n".join(map(json.dumps, OBJECTS)),
    "list.json": json.dumps(OBJECTS, indent=2),
    "wrapped.json": json.dumps({"count": 3, "reviews": OBJECTS}),
    "pandas.json": json.dumps({k: dict(enumerate(o[k] for o in OBJECTS)) for k in ("id", "text")}),
}


@pytest.mark.parametrize("name", TABLES)
def test_a_table_however_it_was_saved(write, name):
    assert rows(write(name, TABLES[name])) == ROWS


def test_nothing_is_retyped(write):
    path = write("a.csv", "id,text\n007,None\n008,N/A\n009,\n")
    assert rows(path) == [("007", "None"), ("008", "N/A"), ("009", "")]
    assert rows(write("a.jsonl", '{"id": 7, "text": "1.0"}')) == [(7, "1.0")]


def test_lone_columns_bare_quotes_and_plain_text(write):
    assert rows(write("a.csv", "review\nGood, cheap; ok\n")) == [("1", "Good, cheap; ok")]
    assert rows(write("a.tsv", 'id\ttext\n1\t"Wow" it is\n')) == [("1", '"Wow" it is')]
    plain = "Well I *** it\n\nYes I did #### [sic] really\nA\u2028B"
    assert [text for _, text in rows(write("a.txt", plain))] == [x for x in plain.split("\n") if x]


def test_workbooks(tmp_path):
    book = openpyxl.Workbook()
    for row in [["Export"], [], ["Id", "Review"], *ROWS[:2], [], [9, "None"]]:
        book.active.append(row)
    book.active["A7"].number_format = "000"
    book.save(path := tmp_path / "a.xlsx")
    assert rows(path) == ROWS
    book.create_sheet("June").append(["text"])
    book.save(path)
    with pytest.raises(DilbertError, match="--sheet, one of 'Sheet', 'June'"):
        rows(path)
    assert rows(path, part="Sheet") == ROWS


def test_parquet_data_sets_and_hub_ids(tmp_path, monkeypatch):
    dataset = Dataset.from_list(OBJECTS)
    dataset.to_parquet(tmp_path / "a.parquet")
    dataset.save_to_disk(tmp_path / "saved")
    for source in (dataset, dataset.to_iterable_dataset(), *tmp_path.iterdir()):
        assert rows(source) == ROWS
    hub = {"someone/reviews": DatasetDict(train=dataset, test=dataset.select([0]))}
    monkeypatch.setattr("datasets.load_dataset", hub.__getitem__)
    assert rows("someone/reviews", part="test") == ROWS[:1]
    with pytest.raises(DilbertError, match="--split, one of 'train', 'test'"):
        rows("someone/reviews")


def test_class_label_tags(tmp_path):
    features = Features(tokens=List(Value("string")), tags=List(ClassLabel(names=["B-X", "O"])))
    dataset = Dataset.from_dict({"tokens": [["Nice", "pool"]], "tags": [[1, 0]]}, features)
    dataset.to_parquet(tmp_path / "a.parquet")
    for source in (dataset, tmp_path / "a.parquet"):
        assert [a.term for review in read_reviews(source) for a in review.aspects] == ["pool"]


def test_folders(write, tmp_path):
    write("b.txt", "Second"), write("a.csv", "text\nFirst"), write(".hidden", b"\0")
    assert rows(tmp_path) == [("a.csv:1", "First"), ("b.txt:1", "Second")]


def test_convert_with_chosen_and_carried_columns(dilbert, write):
    path = write("a.csv", "key,words used,Stars\nx,Nice\u2028pool,05\n")
    flags = ["--text-column", "words used", "--id-column", "key", "--keep-columns", "stars"]
    outcome = dilbert("convert", path, *flags)
    expected = {"id": "x", "text": "Nice\u2028pool", "aspects": [], "stars": "05"}
    assert json_lines(outcome.out) == [expected]
    assert outcome.err == "1 records, 0 aspects.\n"


def test_reviews_are_not_taken_for_headers_or_quoted_cells(write):
    lines = ["Nice pool", "Bad bed", "Service, content, all fine", "Good, cheap, clean"]
    assert [text for _, text in rows(write("a.csv", "\n".join(["text", *lines])))] == lines
    inches = write("a.tsv", 'id\ttext\n1\t"Best pool\n2\tBad bed\n3\tThe TV is 32"\n')
    assert rows(inches) == [("1", '"Best pool'), ("2", "Bad bed"), ("3", 'The TV is 32"')]


def test_a_carried_nan_is_written_as_null():
    (review,) = read_reviews(
        Dataset.from_dict({"text": ["NaN"], "x": [float("nan")]}), keep_columns=["x"]
    )
    assert review.to_json_line() == b'{"id": "1", "text": "NaN", "aspects": [], "x": null}\n'


def test_a_quoted_cell_of_a_tsv_may_hold_tabs_and_line_breaks(write):
    for content in (
        'id\ttext\trating\n1\t"Good:\n-\tpool"\t5\n',
        'id\ttext\n1\t"Good:\n-\tpool"\n',
    ):
        assert rows(write("a.tsv", content)) == [("1", "Good:\n-\tpool")]


def test_a_workbooks_escaped_carriage_return(tmp_path):
    book = openpyxl.Workbook()
    for text in ("text", "Good_x000D_Bad", "Good_x000D_\nBad", "model_x1000_b"):
        book.active.append([text])
    book.save(tmp_path / "a.xlsx")
    texts = [text for _, text in rows(tmp_path / "a.xlsx")]
    assert texts == ["Good\rBad", "Good\nBad", "model_x1000_b"]


def test_encodings_that_are_declared_valid_by_chance_or_show_late(write):
    declared = "<?xml version='1.0' encoding='ISO-8859-2'?><sentence><text>łóżko</text></sentence>"
    assert rows(write("a.xml", declared.encode("iso-8859-2"))) == [("1", "łóżko")]
    for text in ("The “crème brûlée” at the café", "It cost £5", "It’s fine"):
        late = write("a.txt", (" ".join(HOTEL_TEXTS) * 500 + f"\n{text}").encode("cp1252"))
        assert rows(late)[1] == ("2", text)
    assert rows(write("a.txt", "Хороший".encode("cp1251")), encoding="cp1251") == [("1", "Хороший")]


def test_a_zip_is_read_as_a_folder(tmp_path):
    with zipfile.ZipFile(tmp_path / "a.zip", "w") as archive:
        for name, content in [("b.txt", "Second"), ("a.csv", "text\nFirst"), ("__MACOSX/a", "\0")]:
            archive.writestr(name, content)
    assert rows(tmp_path / "a.zip") == [("a.csv:1", "First"), ("b.txt:1", "Second")]
