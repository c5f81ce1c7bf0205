import gzip
import json
import sys

import openpyxl
import pytest
from datasets import ClassLabel, Dataset, DatasetDict, Features, List, Value
from helpers import json_lines

from dilbert_hf import DilbertError, read_reviews
from dilbert_hf.data import files
from dilbert_hf.data.categories import read_categories
from dilbert_hf.data.formats.common import ReadOptions
from dilbert_hf.data.reading import read

ROWS = [("007", "Café “crème”, nice"), ("008", 'Two\nlines; a "quote"'), ("009", "None")]
CSV = 'id,text\n007,"Café “crème”, nice"\n008,"Two\nlines; a ""quote"""\n009,None\n'
OBJECTS = [{"id": identifier, "text": text} for identifier, text in ROWS]


@pytest.fixture
def write(tmp_path):
    def write(name, content):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return tmp_path / name

    return write


def rows(source, **options):
    return [(review.id, review.text) for review in read_reviews(source, **options)]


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
    "windows.csv": CSV.replace("\n", "\r\n").encode("cp1252"),
    "mac.csv": CSV.replace("\n", "\r"),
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


def test_a_missing_extra_is_named(write, monkeypatch):
    monkeypatch.setitem(sys.modules, "openpyxl", None)
    with pytest.raises(DilbertError, match="'xlsx' extra"):
        rows(write("a.xlsx", b"PK\x03\x04"))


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


TEXT = "Good battery life price"
WORDS = TEXT.split()
SPANS = [(5, 17), (18, 23)]
POLAR = ["positive", "negative"]


def columns(*tags, between=" "):
    return "".join(f"{word}{between}{tag}\n" for word, tag in zip(WORDS, tags, strict=True))


def xml(label, inner):
    return (
        f"<Reviews><sentence id='s'><text>{TEXT}</text><x>"
        + "".join(
            label.format(TEXT[a:b], a, b - inner, polarity)
            for (a, b), polarity in zip(SPANS, POLAR, strict=True)
        )
        + "</x></sentence></Reviews>"
    )


LABELED = {
    "bio.txt": (columns("O", "B-AS", "I-AS", "B-AS"), [None, None]),
    "bioes.conll": ("-DOCSTART- -X- O\n\n" + columns("O", "B-POS", "E-POS", "S-NEG"), POLAR),
    "io.conll": (columns("O", "part", "part", "cost", between="\t"), [None, None]),
    "lower.conll": (columns("O", "b-asp", "i-asp", "b-asp"), [None, None]),
    "suffix.txt": (columns("O", "ASP-B", "ASP-I", "ASP-B"), [None, None]),
    "chunks.conll": (columns("B-OP B-NP", "B-ASP I-NP", "I-ASP I-NP", "B-ASP I-NP"), [None, None]),
    "numbered.conll": ("1 Good O\n2 battery B\n3 life I\n4 price B", [None, None]),
    "extra.iob": (columns("JJ O", "NN B", "NN I", "NN B"), [None, None]),
    "a.atepc": (
        columns("O -100", "B-ASP Positive", "I-ASP Positive", "B-ASP -100")
        + "\n"
        + columns("O -100", "B-ASP -100", "I-ASP -100", "B-ASP Negative"),
        POLAR,
    ),
    "stars.txt": (f"{TEXT}***O B-POS I-POS B-NEG***JJ NN NN NN", POLAR),
    "pairs.txt": (f"{TEXT}####Good=O battery=B-POS life=I-POS price=B-NEG", POLAR),
    "aste.txt": (f"{TEXT}####[([1, 2], [0], 'POS'), ([3], [0], 'NEG')]", POLAR),
    "quads.txt": (
        f"{TEXT}####[['Battery  life', 'a', 'positive', 'Good'], ['NULL', 'a', 'neutral', 'x'], "
        "['price', 'b', 'negative', 'NULL']]",
        POLAR,
    ),
    "acos.tsv": (f"{TEXT}\t1,3 A#B 2 0,1\t-1,-1 A#B 1 -1,-1\t3,4 A#C 0 -1,-1", POLAR),
    "2014.xml": (xml("<aspectTerm term='{}' from='{}' to='{}' polarity='{}'/>", 0), POLAR),
    "2016.gold": (xml("<Opinion target='{}' from='{}' to='{}' polarity='{}'/>", 0), POLAR),
    "oats.xml": (
        xml("<Opinion target='{}' target_from='{}' target_to='{}' polarity='{}'/>", 1),
        POLAR,
    ),
    "doccano.jsonl": (
        json.dumps({"text": TEXT, "label": [[5, 17, "POS"], [18, 23, "NEG"]]}),
        POLAR,
    ),
    "tokens.jsonl": (json.dumps({"tokens": WORDS, "tags": ["O", "B", "I", "B"]}), [None, None]),
}


@pytest.mark.parametrize("name", LABELED)
def test_label_formats_and_their_trip_through_convert(dilbert, write, name):
    content, sentiments = LABELED[name]
    (review,) = read_reviews(path := write(name, content))
    assert review.text == TEXT
    assert [(a.span, a.sentiment) for a in review.aspects] == [*zip(SPANS, sentiments, strict=True)]
    assert list(read_reviews(write("again.jsonl", dilbert("convert", path).out))) == [review]


def test_a_run_of_t_tags_is_one_aspect_and_categories_are_kept(write):
    (review,) = read_reviews(write("a.txt", f"{TEXT}***O T-POS T-NEU O"))
    assert [aspect.term for aspect in review.aspects] == ["battery life"]
    (review,) = read_reviews(write("a.tsv", LABELED["acos.tsv"][0]))
    assert [aspect.category for aspect in review.aspects] == ["A#B", "A#C"]


def span_record(text, term, start, end):
    return json.dumps({"text": text, "aspects": [{"term": term, "start": start, "end": end}]})


def test_offsets_are_repaired_and_counted_where_one_reading_fits(dilbert, write):
    outcome = dilbert("convert", write("a.jsonl", span_record("😀 Nice pool", "pool", 8, 12)))
    assert json_lines(outcome.out)[0]["aspects"] == [{"term": "pool", "start": 7, "end": 11}]
    assert "1 spans had offsets" in outcome.err


BAD = {
    "cut.txt": ("Nice O\npool B-AS\n\nOn O\nmy", "line 5: the word 'my' has no tag"),
    "typo.conll": ("Nice 0\npool B-AS\n", "line 1: '0' is not a tag"),
    "count.txt": ("a b***O O\na b c***O T-POS", "line 2: 3 words but 2 tags"),
    "span.jsonl": ("\n" + span_record("bed and bed", "bed", 4, 7), "line 2: .* holds 2 times"),
    "columns.csv": ("a,b\n1,2\n", "line 1: .*--text-column, one of 'a', 'b'"),
    "headless.csv": ("Nice pool\nBad bed\n", "line 1: .*--text-column"),
    "two.csv": ("review,comment\nx,y\n", "line 2: 'review', 'comment' could each be the text"),
    "header-only.csv": ("id,text\n", "holds no reviews"),
    "title.csv": ("Reviews\nGuest,Opinion\nAnn,Nice pool\n", "line 1: this may be a title"),
    "id.txt": ("id\tOpinion\n1\tNice pool\n", "line 1: .*--text-column"),
    "quad.txt": ("a####[['a', 'c', 'positive'], [1, 'c', 'positive']]", "line 1: expected a list"),
    "twice.csv": ("text,text\nx,y\n", "line 1: two columns"),
    "wide.csv": ("id,text\n1,ok\n2,Good, cheap\n", "line 3: 3 cells under a header of 2"),
    "quote.csv": ('id,text\n1,"open\n2,next\n', "line 2: a quote is left open"),
    "mixed.txt": ("é\n".encode() + b"caf\xe9", "line 2: not valid utf-8"),
    "russian.txt": ("Хороший".encode("cp1251"), "line 1: .*--encoding"),
    "binary.txt": (b"abc\0\1\2defghi", "line 1: .*not a text file"),
    "syntax.jsonl": ('{"text": "a"}\n{"text": ', "line 2: bad JSON"),
    "number.jsonl": ('{"text": 5}', "line 1: 'text' holds a int"),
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


def test_categories(write):
    expected = ["FOOD QUALITY", "room amenities", "Price"]
    content = "# ours\r\nFOOD#QUALITY\r\n\r\n room_amenities \r\nPrice\r\nprice\r\n"
    assert read_categories(str(write("c.txt", content.encode("utf-16")))) == expected
    assert read_categories("FOOD#QUALITY, room_amenities,,Price,price") == expected
    with pytest.raises(DilbertError, match="no category names"):
        read_categories(" , ")


def test_category_files_of_other_kinds(write):
    for name, content in [("a.json", '["food", "service"]'), ("a.csv", "Category\nfood\nservice")]:
        assert read_categories(str(write(name, content))) == ["food", "service"]
    for wrong, cause in [
        ("data/cats", "no such"),
        (write("b.csv", "name,count\nfood,2"), "columns"),
    ]:
        with pytest.raises(DilbertError, match=cause):
            read_categories(str(wrong))


def test_reviews_are_not_taken_for_headers_or_quoted_cells(write):
    lines = ["Nice pool", "Bad bed", "Service, content, all fine", "Good, cheap, clean"]
    assert [text for _, text in rows(write("a.csv", "\n".join(["text", *lines])))] == lines
    inches = write("a.tsv", 'id\ttext\n1\t"Best pool\n2\tBad bed\n3\tThe TV is 32"\n')
    assert rows(inches) == [("1", '"Best pool'), ("2", "Bad bed"), ("3", 'The TV is 32"')]


def test_encodings_that_are_declared_or_valid_by_chance(write):
    declared = "<?xml version='1.0' encoding='ISO-8859-2'?><sentence><text>łóżko</text></sentence>"
    assert rows(write("a.xml", declared.encode("iso-8859-2"))) == [("1", "łóżko")]
    text = "CAFÉ’S “crème brûlée”"
    assert rows(write("a.txt", text.encode("cp1252"))) == [("1", text)]


def test_a_bad_byte_or_open_quote_costs_only_its_own_row(write):
    path, rejected = write("a.csv", 'id,text\n1,é\n2,"open\n3,ok\n'.encode() + b"4,\xe9\n5,ok"), []
    reviews = read(path, ReadOptions(), lambda file, place, cause: rejected.append(place))
    assert ([review.id for review in reviews], rejected) == (["1", "3", "5"], ["line 3", "line 5"])


def test_a_carried_nan_is_written_as_null():
    (review,) = read_reviews(
        Dataset.from_dict({"text": ["NaN"], "x": [float("nan")]}), keep_columns=["x"]
    )
    assert review.to_json_line() == b'{"id": "1", "text": "NaN", "aspects": [], "x": null}\n'
