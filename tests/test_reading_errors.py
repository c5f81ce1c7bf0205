import gzip
import json
import re
import zipfile

import pytest
from data_host import FILES
from helpers import json_lines
from sample_files import CSV, rows

from dilbert_hf import DilbertError, read_reviews
from dilbert_hf.data import files
from dilbert_hf.data.formats.common import ReadOptions
from dilbert_hf.data.named import DATASETS
from dilbert_hf.data.reading import read
from dilbert_hf.data.records import Aspect, Review


def span_record(text, term, start, end):
    return json.dumps({"text": text, "aspects": [{"term": term, "start": start, "end": end}]})


BAD = {
    "cut.txt": ("Nice O\npool B-AS\n\nOn O\nmy", "line 5: the word 'my' has no tag"),
    "typo.conll": ("Nice 0\npool B-AS\n", "line 1: '0' is not a tag"),
    "count.txt": ("a b***O O\na b c***O T-POS", "line 2: 3 words but 2 tags"),
    "span.jsonl": ("\n" + span_record("bed and bed", "bed", 4, 7), "line 2: .* holds 2 times"),
    "columns.csv": ("a,b\n1,2\n", "line 1: .*--text-column, one of 'a', 'b'"),
    "headless.csv": ("Nice pool\nBad bed\n", "line 1: .*--text-column"),
    "header-only.csv": ("id,text\n", "holds no reviews"),
    "title.csv": ("Reviews\nGuest,Opinion\nAnn,Nice pool\n", "line 1: this may be a title"),
    "id.txt": ("id\tStars\n1\t5\n", "line 1: .*--text-column"),
    "quad.txt": ("a####[['a', 'c', 'positive'], [1, 'c', 'positive']]", "line 1: expected a list"),
    "twice.csv": ("text,text\nx,y\n", "line 1: two columns"),
    "wide.csv": ("id,text\n1,ok\n2,Good, cheap\n", "line 3: 3 cells under a header of 2"),
    "quote.csv": ('id,text\n1,"open\n2,next\n', "line 2: a quote is left open"),
    "mixed.txt": ("é\n".encode("utf-8-sig") + b"caf\xe9", "line 2: not valid utf-8"),
    "cut.zip": (b"PK\x03\x04 and no more", "damaged zip"),
    "nested.xml": ("<sentence><text/><sentence><text/></sentence></sentence>", "inside another"),
    "binary.txt": (b"\x89PNG\r\x1a\0\0\0\1\2", "not a text file"),
    "syntax.jsonl": ('{"text": "a"}\n{"text": ', "line 2: bad JSON"),
    "number.jsonl": ('{"text": 5}', "line 1: 'text' holds a value of type int"),
    "deep.json": ("[" * 100_000, "line 1: .*nested too deeply"),
    "deep.xml": ("<a>" * 200, "line 1: nested more than"),
    "entity.xml": ('<!DOCTYPE a [<!ENTITY x "y">]><a>&x;</a>', "line 1: declares entities"),
    "cut.xml": ("<a>\n<sentence>", "line 2: bad XML"),
    "cut.gz": (gzip.compress(CSV.encode())[:-9], "damaged gzip"),
    "cut.parquet": (b"PAR1 and no more", "damaged"),
    "cut.xlsx": (b"PK\x03\x04 and no more", "damaged"),
    "old.xls": (b"\xd0\xcf\x11\xe0", "save it as xlsx"),
}


@pytest.mark.parametrize("name", BAD)
def test_bad_input_names_the_file_the_place_and_the_cause(write, name):
    content, cause = BAD[name]
    with pytest.raises(DilbertError, match=f"{name}.*{cause}"):
        rows(write(name, content))


def test_limits(write, monkeypatch):
    with pytest.raises(DilbertError, match="line 1: longer than"):
        rows(write("a.txt", "a" * (files.MAX_RECORD_LENGTH + 1)))
    monkeypatch.setattr(files, "max_unpacked_size", lambda _: 1 << 20)
    with pytest.raises(DilbertError, match="unpacks to over 1 MB"):
        rows(write("a.gz", gzip.compress(b"a\n" * (1 << 20))))


def test_extract_stops_at_a_bad_row_or_lists_it(dilbert, write, paper_run, tmp_path):
    path = write("a.csv", "text,stars\nFine,1\nGood, cheap,2\nBad,3\n")
    command = ["extract", paper_run / "model", path]
    assert "a.csv, line 3" in dilbert(*command, status=1).err
    outcome = dilbert(*command, "--rejects", tmp_path / "rejects.jsonl")
    assert [(r["id"], r["text"]) for r in json_lines(outcome.out)] == [("1", "Fine"), ("3", "Bad")]
    assert json.loads((tmp_path / "rejects.jsonl").read_text())["place"] == "line 3"
    assert "would change" in dilbert(*command, "--rejects", path, status=1).err


def test_a_bad_byte_or_open_quote_costs_only_its_own_row(write):
    path, rejected = write("a.csv", 'id,text\n1,é\n2,"open\n3,ok\n'.encode() + b"4,\xe9\n5,ok"), []
    reviews = read(
        path, ReadOptions(encoding="utf-8"), lambda file, place, cause: rejected.append(place)
    )
    assert ([review.id for review in reviews], rejected) == (["1", "3", "5"], ["line 3", "line 5"])


def test_a_long_quoted_cell_names_the_limit(write):
    cell = ("a" * 99_999 + "\n") * 101
    for name, comma in (("a.csv", ","), ("a.tsv", "\t")):
        with pytest.raises(DilbertError, match=r"line 2: .*longer than 10,000,000"):
            rows(write(name, f'id{comma}text\n1{comma}"{cell}"\n'))


def test_a_zip_that_unpacks_past_the_limit(tmp_path, monkeypatch):
    monkeypatch.setattr(files, "max_unpacked_size", lambda _: 1 << 20)
    with zipfile.ZipFile(tmp_path / "a.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("a.txt", "a\n" * (1 << 20))
    with pytest.raises(DilbertError, match="unpacks to 2 MB"):
        rows(tmp_path / "a.zip")


def test_the_record_of_a_review_just_under_the_limit_can_be_reported(dilbert, write, tmp_path):
    text = 'bed "' * (files.MAX_RECORD_LENGTH // 5)
    (review,) = read_reviews(write("a.txt", text))
    line = Review(review.id, review.text, (Aspect("bed", 0, 3),)).to_json_line()
    dilbert("report", write("a.jsonl", line), "--csv", tmp_path / "summary.csv")
    assert ",bed," in (tmp_path / "summary.csv").read_text("utf-8")
    with pytest.raises(DilbertError, match="line 1: longer than"):
        rows(write("raw.jsonl", json.dumps({"id": 1, "text": text + "!"})))


def test_an_error_names_the_flag_of_its_own_input(write):
    options = ReadOptions(encoding="utf-8", flag_prefix="eval-")
    for content, flag in [("a,b\n1,2", "text-column"), (b"\xc3\xa9\n\xe9 a", "encoding")]:
        with pytest.raises(DilbertError, match=f"--eval-{flag}"):
            list(read(write("a.csv", content), options))


def test_a_download_that_drops_is_tried_again(host, monkeypatch):
    monkeypatch.setattr("time.sleep", lambda _: None)
    host.damage = lambda content: content[:9] if len(host.requests) == 1 else content
    assert len(list(read_reviews("laptops:test"))) == FILES["test"].count(b"\n")
    assert host.requests == ["/test", "/test"]


def test_raw_text_that_arrives_changed_is_refused(host, monkeypatch):
    monkeypatch.setattr("time.sleep", lambda _: None)
    host.damage = bytes.upper
    with pytest.raises(DilbertError, match="SHA-256"):
        rows("laptops:raw")


def test_every_published_file_has_a_checksum_and_is_pinned_to_a_commit():
    parts = ("train", "dev", "test", "raw")
    files = [file for x in DATASETS.values() for part in parts if (file := getattr(x, part))]
    assert len(files) > 50
    for file in files:
        assert re.fullmatch("[0-9a-f]{64}", file.sha256), file.path
        assert re.fullmatch("[^/]+/[^/]+/[0-9a-f]{40}/.+", file.address), file.path
