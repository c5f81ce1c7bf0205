"""From raw reviews to the report in one step, and what its folder remembers."""

import io
import json
import shutil
from pathlib import Path

import pandas as pd
import pytest
from helpers import HOTEL_TEXTS, PHONES, json_lines, python, record

from dilbert_hf import AspectExtractor, DilbertError, analyze
from dilbert_hf.data import chunks
from dilbert_hf.data.categories import read_taxonomy
from dilbert_hf.extraction import store
from dilbert_hf.extraction.store import Store
from dilbert_hf.report.guessing import columns_of, date_columns, rating_columns

FOLDER = Path("reviews-analysis")
EDITED = "categories:\n  swimming: {examples: [pool]}\n  xylophones: {terms: [bed]}\n  meals:\n"


def table(texts=HOTEL_TEXTS):
    numbers = range(len(texts))
    return pd.DataFrame(
        {
            "content": texts,
            "thumbsUpCount": [n % 3 for n in numbers],
            "score": [1 + n % 5 for n in numbers],
            "reviewCreatedVersion": "4.5.10",
            "at": [f"{1 + n % 28:02}-11-2024 17:17" for n in numbers],
        }
    )


def records(folder=FOLDER):
    return json_lines(Path(folder, "aspects.jsonl").read_text("utf-8"))


def terms(found):
    return {r["text"]: [(a["start"], a["end"], a["score"]) for a in r["aspects"]] for r in found}


def categories_of(term, folder=FOLDER):
    return {a["category"] for r in records(folder) for a in r["aspects"] if a["term"] == term}


@pytest.fixture(autouse=True)
def users_folder(monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    table().to_csv("reviews.csv", index=False)


@pytest.fixture
def tagger(default_run):
    return default_run / "model"


def test_one_command_then_new_rows_and_an_edit_together(dilbert, default_flags, read_texts):
    table(HOTEL_TEXTS[3:]).to_csv("reviews.csv", index=False)
    said = dilbert("analyze", "reviews.csv", *default_flags)
    assert "date 'at', rating 'score'" in said.err
    assert "37/37 [" in said.err
    assert said.out.splitlines() == json.loads((FOLDER / "findings.json").read_bytes())["sentences"]
    assert "What changed" in (FOLDER / "report.html").read_text("utf-8")
    own = AspectExtractor.from_pretrained(FOLDER / "tagger" / "model")(HOTEL_TEXTS[3:])
    assert [r["aspects"] for r in records()] == [r["aspects"] for r in own]
    before = terms(records()), {p: p.read_bytes() for p in FOLDER.glob("tagger/model/*.*")}

    read_texts.clear()
    table().to_csv("reviews.csv", index=False)  # the newest come first, as in most exports
    (FOLDER / "categories.yaml").write_text(EDITED)
    assert "Keeping the tagger" in dilbert("analyze", "reviews.csv", *default_flags).err
    assert read_texts == HOTEL_TEXTS[:3]
    assert before[0].items() < terms(records()).items()
    assert all(path.read_bytes() == content for path, content in before[1].items())
    assert (categories_of("pool"), categories_of("bed")) == ({"swimming"}, {"xylophones"})
    assert [found["at"] for found in records()] == list(table()["at"])

    assert "Keeping the tagger" in dilbert("analyze", "reviews.csv").err
    assert "Training" in dilbert("analyze", "reviews.csv", *default_flags, "--seed", 1).err
    assert (FOLDER / "categories.yaml").read_text() == EDITED


@pytest.mark.parametrize("kind", ["adapted", "general", "paper"])
def test_an_edit_applies_with_any_tagger_and_reads_nothing_again(
    tagger, general, paper_run, tiny, read_texts, kind
):
    model = {"adapted": tagger, "general": general, "paper": paper_run / "model"}[kind]
    analyze("reviews.csv", tagger=model, settings={"similarity.vectors": tiny()})
    before, proposed = terms(records()), read_taxonomy(FOLDER / "categories.yaml").names
    given = {aspect["category"] for found in records() for aspect in found["aspects"]}
    assert set() < given - {"overall", "other"} <= {*proposed}

    read_texts.clear()
    term = next(aspect["term"] for found in records() for aspect in found["aspects"])
    edited = {"categories": {"xylophones": {"terms": [term]}, "rooms": {}}}
    (FOLDER / "categories.yaml").write_text(json.dumps(edited))
    assert analyze("reviews.csv").model == Path(model)
    assert (terms(records()), read_texts, categories_of(term)) == (before, [], {"xylophones"})


def test_an_edit_of_pins_needs_no_torch_and_reads_nothing_again(tagger):
    analyze("reviews.csv", tagger=tagger, categories="breakfast,room")
    (FOLDER / "categories.yaml").write_text("breakfast: {terms: [pool]}\nroom:\n")
    done = python("-X", "importtime", "-m", "dilbert_hf", "analyze", "reviews.csv")
    assert "torch" not in {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "from 0 new reviews" in done.stderr
    assert categories_of("pool") == {"breakfast"}


def test_the_topics_of_a_large_file_are_learnt_without_opening_every_record(tagger, monkeypatch):
    monkeypatch.setattr("dilbert_hf.workflows.analysis.topics._MOST_REVIEWS", 3)
    opened, fill = [], Store.filled
    monkeypatch.setattr(Store, "filled", lambda *given: opened.append(1) or fill(*given))
    analyze("reviews.csv", tagger=tagger, categories="swimming,sleeping")
    assert [found["text"] for found in records()] == HOTEL_TEXTS
    assert len(HOTEL_TEXTS) + 3 < len(opened) < 2 * len(HOTEL_TEXTS)


def test_an_ignored_term_comes_back_without_extraction(tagger, read_texts):
    analyze("reviews.csv", tagger=tagger, categories={"categories": ["room"], "ignore": ["pool"]})
    assert not categories_of("pool")
    read_texts.clear()
    analyze("reviews.csv", categories="room,pool")
    assert (categories_of("pool"), read_texts) == ({"pool"}, [])


def test_the_categories_that_changed_last_apply_and_no_edit_is_lost(tagger, write):
    file = write("mine.yaml", "room: {terms: [pool]}\nbar:\n")
    analyze("reviews.csv", tagger=tagger, categories=file)
    file.write_text("room:\nbar: {terms: [pool]}\n")
    analyze("reviews.csv", categories=file)
    assert categories_of("pool") == {"bar"}
    (FOLDER / "categories.yaml").write_text(EDITED)
    analyze("reviews.csv", categories=file)
    assert categories_of("pool") == {"swimming"}
    for given, expected in [
        ("pool,bar", "pool"),
        (FOLDER / "earlier-categories-1.yaml", "swimming"),
    ]:
        analyze("reviews.csv", categories=given)
        analyze("reviews.csv")
        assert categories_of("pool") == {expected}
    assert [path.read_text() for path in FOLDER.glob("earlier-*")] == [EDITED]


def test_what_takes_the_place_of_a_deleted_categories_file_is_no_edit(tagger):
    analyze("reviews.csv", tagger=tagger, categories="pool,bar")
    (FOLDER / "categories.yaml").unlink()
    assert "bar" not in analyze("reviews.csv").categories
    assert "bar" in analyze("reviews.csv", categories="pool,bar").categories


def test_the_folder_remembers_how_its_file_is_read(tagger):
    Path("polish.txt").write_text("The breakfast in Łódź was not good.\n", "cp1250")
    analyze("polish.txt", "analysis", tagger=tagger, encoding="cp1250")
    analyze("polish.txt", "analysis")
    Path("again.txt").write_text("The breakfast in Łódź was not good.\n", "utf-8")
    analyze("again.txt", "analysis")
    assert [found["text"] for found in records("analysis")] == [
        "The breakfast in Łódź was not good."
    ]


def test_the_options_for_adapting_are_remembered_and_a_source_is_asked_for(dilbert, tiny):
    settings = {"similarity.vectors": tiny(), "finetune.max_steps": 2}
    options = {"model": tiny(), "settings": settings, "categories": "room,pool"}
    analyze("reviews.csv", source=PHONES, **options)
    assert "Keeping" in dilbert("analyze", "reviews.csv", "--seed", 0, "--recipe", "default").err
    assert "--source again" in dilbert("analyze", "reviews.csv", "--seed", 1, status=1).err
    with pytest.raises(DilbertError, match="cannot load"):
        analyze("reviews.csv", source=PHONES, model="mistyped/encoder")
    assert "Keeping" in dilbert("analyze", "reviews.csv").err
    (stage,) = record(analyze("reviews.csv", source=PHONES, seed=1).model)["stages"]
    assert (stage["seed"], stage["outcome"]["steps"]) == (1, 2)


def test_the_folder_remembers_its_tagger_and_its_columns(
    dilbert, default_flags, lexicon_run, tmp_path, read_texts
):
    table().assign(notes="Read this one, not the other").to_csv("reviews.csv", index=False)
    columns = ["--text-column", "content", "--date", "", "--by", "score", "--title", "Ours"]
    dilbert("analyze", "reviews.csv", *columns, *default_flags)
    adapted = records()
    other = shutil.copytree(lexicon_run / "model", tmp_path / "other")
    dilbert("analyze", "reviews.csv", "--tagger", "other")
    by_other = {path: path.read_bytes() for path in FOLDER.glob("*.*") if path.is_file()}
    assert terms(records()) != terms(adapted)
    assert "no date" in dilbert("analyze", "reviews.csv", *default_flags).err
    assert all(path.read_bytes() == content for path, content in by_other.items())
    assert "<title>Ours" in (FOLDER / "report.html").read_text("utf-8")
    assert set(pd.read_csv(FOLDER / "summary.csv")["group"].dropna()) == {1, 2, 3, 4, 5}

    shutil.rmtree(other)
    assert "--tagger again" in dilbert("analyze", "reviews.csv", status=1).err
    read_texts.clear()
    dilbert("analyze", "reviews.csv", "--tagger", "")
    assert (records(), read_texts) == (adapted, [])
    table().drop(columns="score").to_csv("reviews.csv", index=False)
    assert "remembers it as --by" in dilbert("analyze", "reviews.csv", status=1).err
    dilbert("analyze", "reviews.csv", "--by", "")


def test_reviews_that_left_the_export_are_set_aside_and_may_come_back(tagger, read_texts, caplog):
    analyze(HOTEL_TEXTS, tagger=tagger)
    whole = records("analysis")
    read_texts.clear()
    assert analyze(HOTEL_TEXTS[:2]).findings["reviews"] == 2
    assert "38 earlier reviews are not in this file" in caplog.text
    assert json_lines(Path("analysis/dropped.jsonl").read_text()) == whole[2:]
    assert analyze(HOTEL_TEXTS[20:]).findings["reviews"] == 20
    analyze(HOTEL_TEXTS)
    assert (records("analysis"), read_texts) == (whole, [])
    assert not Path("analysis/dropped.jsonl").exists()


def test_a_killed_run_resumes_and_the_old_records_stay_until_then(tagger, read_texts, monkeypatch):
    analyze("reviews.csv", tagger=tagger)
    before = records()
    read_texts.clear()
    monkeypatch.setattr(chunks, "_CHUNK_REVIEWS", 10)
    monkeypatch.setattr(store, "_DECODING", "of a later release")
    tag = AspectExtractor._tagged

    def interrupted(*arguments):
        if len(read_texts) == 20:
            raise KeyboardInterrupt
        return tag(*arguments)

    with monkeypatch.context() as patch:
        patch.setattr(AspectExtractor, "_tagged", interrupted)
        with pytest.raises(KeyboardInterrupt):
            analyze("reviews.csv")
    assert records() == before
    analyze("reviews.csv")
    assert read_texts == [found["text"] for found in records()] == HOTEL_TEXTS


def test_flags_overrule_the_columns_found_and_a_pipe_will_do(dilbert, tagger, monkeypatch):
    piped = io.BytesIO(table().to_csv(index=False).encode())
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(piped))
    flags = ["--tagger", tagger, "--date", "", "--rating", "thumbsUpCount", "--by", "score"]
    assert "no date, rating 'thumbsUpCount'" in dilbert("analyze", "-", *flags).err
    assert set(pd.read_csv("analysis/summary.csv")["group"].dropna()) == {1, 2, 3, 4, 5}
    assert analyze(HOTEL_TEXTS, "plain", tagger=tagger).findings["reviews"] == 40


def test_a_bad_row_stops_the_run_unless_it_may_be_listed(dilbert, tagger):
    with open("reviews.csv", "a") as file:
        file.write("A row that is too short,1\n")
    FOLDER.mkdir()
    (FOLDER / ".DS_Store").touch()
    assert "line 42" in dilbert("analyze", "reviews.csv", "--tagger", tagger, status=1).err
    dilbert("analyze", "reviews.csv", "--tagger", tagger, "--rejects", "bad.jsonl")
    assert [row["place"] for row in json_lines(Path("bad.jsonl").read_text())] == ["line 42"]
    assert len(records()) == 40


def test_what_would_go_wrong_later_is_refused_before_any_work(read_texts, tagger, tmp_path):
    (tmp_path / "mine").mkdir()
    (tmp_path / "mine" / "report.html").write_text("mine")
    for reviews, options, cause in [
        (table().assign(at="03/04/2024"), {}, "--date-order"),
        (table(), {"date": "when"}, "no column 'when'"),
        (table(), {"rating": "at"}, "other than ratings"),
        (table(), {"output": "mine"}, "did not write"),
        (table(), {"recipe": "best"}, "used as it is"),
        (table(), {"categories": "missing.yaml"}, "no such file"),
    ]:
        with pytest.raises(DilbertError, match=cause):
            analyze(reviews, tagger=tagger, **options)
    assert not read_texts
    first = analyze(table(HOTEL_TEXTS[:20]), tagger=tagger)
    with pytest.raises(DilbertError, match="other reviews"):
        analyze(table(HOTEL_TEXTS[20:]), tagger=tagger)
    with pytest.raises(DilbertError, match="no such folder"):
        analyze(table(HOTEL_TEXTS[:20]), tagger="mistyped/tagger")
    assert len(json_lines(first.aspects.read_text())) == 20
    assert analyze(table(HOTEL_TEXTS[:20])).model == tagger


def test_what_is_set_aside_is_counted_and_headings_settle_sentiment(dilbert, tagger):
    cons = ["The breakfast", "La habitación estaba muy sucia y el desayuno nos pareció frío."]
    frame = pd.DataFrame({"id": [1, 1, 2], "cons": [cons[0], *cons]})
    frame.to_csv("reviews.csv", index=False)
    said = dilbert("analyze", "reviews.csv", "--tagger", tagger, "--categories", "room,pool").err
    assert "not counted again: 1." in said
    assert "not in the tagger's language: 1." in said
    extracted = json_lines(dilbert("extract", tagger, "reviews.csv").out)
    assert [found.get("set_aside") for found in extracted] == [None, "repeat", "language"]
    assert [found.get("set_aside") for found in records()] == [None, "repeat", "language"]
    for found in (records()[0], extracted[0]):
        assert {clause["sentiment"] for clause in found["clauses"]} == {"negative"}


def test_several_processes_are_refused(tagger, monkeypatch):
    monkeypatch.setenv("WORLD_SIZE", "2")
    with pytest.raises(DilbertError, match="one process"):
        analyze(table(), tagger=tagger)


def test_the_reviews_own_date_and_rating_are_preferred():
    row = {"order_id": "1700414220", "stay": "March 2024", "repliedAt": "2024-04-09"}
    row |= {"Posted": "5th April 2024", "DateFlown": "23-Nov", "food_rating": "4"}
    row |= {"rating_count": "3", "meta": {"Overall Rating": "4.0 out of 5 stars"}}
    assert date_columns(columns_of([row])) == ["Posted", "stay"]
    assert rating_columns(columns_of([row])) == ["meta.Overall Rating", "food_rating"]
