"""From raw reviews to the report in one step, with tiny models."""

import io
import json

import pandas as pd
import pytest
from helpers import HOTEL_TEXTS, PHONES, json_lines

from dilbert_hf import AspectExtractor, DilbertError, analyze
from dilbert_hf.extraction import chunks, extractor
from dilbert_hf.report.guessing import columns_of, date_columns, rating_columns
from dilbert_hf.workflows import analysis_extraction, analyzing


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


@pytest.fixture
def tagged(monkeypatch, tmp_path):
    """The texts that reach the model."""
    texts = []

    def work_of(model):
        def tag(chunk):
            texts.extend(review.text for review in chunk)
            return list(extractor.tag_reviews(model, chunk))

        return lambda given: map(tag, given)

    monkeypatch.setattr(analysis_extraction, "work_of", work_of)
    monkeypatch.chdir(tmp_path)
    return texts


@pytest.fixture
def tagger(default_run):
    return default_run / "model"


def test_one_command_then_a_grown_file_then_edited_categories(dilbert, tiny, tmp_path, tagged):
    quick = [f"similarity.vectors={tiny()}", "finetune.max_steps=6", "finetune.threshold=0.8"]
    command = ["analyze", "reviews.csv", "--source", PHONES, "--model", tiny()]
    command += [f"--set={setting}" for setting in quick]
    folder = tmp_path / "reviews-analysis"
    table(HOTEL_TEXTS[3:]).to_csv("reviews.csv", index=False)
    said = dilbert(*command)
    assert "text 'content', date 'at', rating 'score'" in said.err
    assert "37/37 [" in said.err
    assert said.out.splitlines() == json.loads((folder / "findings.json").read_bytes())["sentences"]
    assert "What changed" in (folder / "report.html").read_text("utf-8")

    tagged.clear()
    table().to_csv("reviews.csv", index=False)  # the newest come first, as in most exports
    assert "Keeping the tagger" in dilbert(*command).err
    assert tagged == HOTEL_TEXTS[:3]
    records = json_lines((folder / "aspects.jsonl").read_text("utf-8"))
    afresh = AspectExtractor.from_pretrained(folder / "tagger" / "model")(HOTEL_TEXTS)

    def found(record):
        return record["id"], [(a["start"], a["end"], a["category"]) for a in record["aspects"]]

    assert any(record["aspects"] for record in records)
    assert list(map(found, records)) == list(map(found, afresh))
    assert [record["at"] for record in records] == list(table()["at"])

    (categories,) = folder.glob("categories.*")
    categories.write_text("rooms\nbreakfast\n")
    dilbert(*command)
    records = json_lines((folder / "aspects.jsonl").read_text("utf-8"))
    names = {aspect["category"] for record in records for aspect in record["aspects"]}
    assert names - {None, "other", "overall"} in ({"rooms"}, {"breakfast"}, {"rooms", "breakfast"})


def test_a_frame_needs_no_other_argument_and_source_and_model_are_left_to_adapt(
    tagged, tagger, monkeypatch, tmp_path
):
    calls = []

    def adapt(texts, categories, output, **options):
        calls.append((list(texts.texts()), categories, options.keys()))
        output.mkdir()
        (output / "categories.yaml").write_text("[pool]")
        return type("Run", (), {"model": tagger})

    monkeypatch.setattr(analyzing, "adapt", adapt)
    result = analyze(table())
    ((texts, categories, options),) = calls
    assert (texts, categories, options) == (HOTEL_TEXTS, None, {"recipe", "seed"})
    assert (result.folder / "categories.yaml").read_text() == "[pool]"
    assert result.report.resolve() == tmp_path / "analysis" / "report.html"
    assert result.findings["reviews"] == len(tagged) == 40


def test_a_killed_run_resumes(tagged, tagger, monkeypatch):
    monkeypatch.setattr(chunks, "_CHUNK_REVIEWS", 10)
    tag = AspectExtractor._tagged

    def interrupted(model, *rest):
        if len(tagged) > 20:
            del tagged[20:]
            raise KeyboardInterrupt
        return tag(model, *rest)

    with monkeypatch.context() as patch:
        patch.setattr(AspectExtractor, "_tagged", interrupted)
        with pytest.raises(KeyboardInterrupt):
            analyze(table(), tagger=tagger)
    result = analyze(table(), tagger=tagger)
    assert tagged == [r["text"] for r in json_lines(result.aspects.read_text())] == HOTEL_TEXTS


def test_flags_overrule_the_columns_found_and_a_pipe_will_do(dilbert, tagged, tagger, monkeypatch):
    piped = io.BytesIO(table().to_csv(index=False).encode())
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(piped))
    flags = ["--tagger", tagger, "--date", "", "--rating", "thumbsUpCount", "--by", "score"]
    assert "no date, rating 'thumbsUpCount'" in dilbert("analyze", "-", *flags).err
    assert set(pd.read_csv("analysis/summary.csv")["group"].dropna()) == {1, 2, 3, 4, 5}
    assert analyze(HOTEL_TEXTS, "plain", tagger=tagger).findings["reviews"] == 40


def test_what_would_go_wrong_later_is_refused_before_any_work(tagged, tagger, tmp_path):
    (tmp_path / "mine").mkdir()
    (tmp_path / "mine" / "report.html").write_text("mine")
    for reviews, options, cause in [
        (table().assign(at="03/04/2024"), {}, "--date-order"),
        (table(), {"date": "when"}, "no column 'when'"),
        (table(), {"rating": "at"}, "other than ratings"),
        (table(), {"output": "mine"}, "did not write"),
        (table(), {"categories": "pool"}, "used as it is"),
    ]:
        with pytest.raises(DilbertError, match=cause):
            analyze(reviews, tagger=tagger, **options)
    assert not tagged
    first = analyze(table(HOTEL_TEXTS[:20]), tagger=tagger)
    with pytest.raises(DilbertError, match="other reviews"):
        analyze(table(HOTEL_TEXTS[20:]), tagger=tagger)
    assert len(json_lines(first.aspects.read_text())) == 20


def test_several_processes_are_refused(tagged, tagger, monkeypatch):
    monkeypatch.setenv("WORLD_SIZE", "2")
    with pytest.raises(DilbertError, match="one process"):
        analyze(table(), tagger=tagger)


def test_the_reviews_own_date_and_rating_are_preferred():
    row = {"order_id": "1700414220", "stay": "March 2024", "repliedAt": "2024-04-09"}
    row |= {"Posted": "5th April 2024", "DateFlown": "23-Nov", "food_rating": "4"}
    row |= {"rating_count": "3", "meta": {"Overall Rating": "4.0 out of 5 stars"}}
    assert date_columns(columns_of([row])) == ["Posted", "stay"]
    assert rating_columns(columns_of([row])) == ["meta.Overall Rating", "food_rating"]
