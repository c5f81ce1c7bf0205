import numpy as np
import pandas as pd
import pyarrow
import pytest
from datasets import Dataset, DatasetDict
from helpers import PHONES

from dilbert_hf import DilbertError, read_reviews
from dilbert_hf.data.errors import NoLabels, NoSuchColumn, NoTextColumn
from dilbert_hf.data.inputs import Input, reviews_in
from dilbert_hf.data.records import Review

TEXTS = ["Soft bed.", None]
COLLECTIONS = {
    "list": lambda: TEXTS,
    "tuple": lambda: ("Soft bed.", float("nan")),
    "generator": lambda: iter(TEXTS),
    "array": lambda: np.array(["Soft bed.", ""]),
    "records": lambda: [{"text": text} for text in TEXTS],
    "reviews": lambda: [Review("1", "Soft bed."), Review("2", "")],
    "series": lambda: pd.Series(TEXTS, index=[7, 3], name="anything"),
    "nullable series": lambda: pd.Series(TEXTS, dtype="string"),
    "frame": lambda: pd.DataFrame({"stars": [5, None], "review": TEXTS}),
    "columns": lambda: {"text": TEXTS, "stars": np.array([5, 1])},
    "arrow": lambda: pyarrow.table({"text": TEXTS}),
    "dataset": lambda: Dataset.from_dict({"text": TEXTS}),
    "dataset slice": lambda: Dataset.from_dict({"text": TEXTS})[:2],
    "dataset column": lambda: Dataset.from_dict({"text": TEXTS})["text"],
    "splits": lambda: DatasetDict(train=Dataset.from_dict({"text": TEXTS})),
}


def texts_in(collection):
    return [review.text for review in reviews_in(collection)]


@pytest.mark.parametrize("name", COLLECTIONS)
def test_any_collection_is_read_and_a_missing_value_is_an_empty_text(name):
    make, expected = COLLECTIONS[name], ["Soft bed.", ""]
    assert [review.text for review in read_reviews(make())] == expected
    assert list(Input.of(make()).texts()) == texts_in(make()) == expected


def test_labelled_reviews_in_memory_stay_as_they_are():
    reviews = list(read_reviews(PHONES))
    records = [review.to_dict() for review in reviews]
    for given in (reviews, records, pd.DataFrame(records)):
        assert Input.of(given).labeled("test") == reviews
    assert list(read_reviews(records[0])) == reviews[:1]


def test_a_list_of_paths_is_several_files(tmp_path):
    paths = [tmp_path / "a.txt", tmp_path / "b.txt"]
    for path in paths:
        path.write_text(f"From {path.stem}")
    for given in (paths, list(map(str, paths)), tmp_path.glob("*.txt")):
        assert list(Input.of(given).texts()) == ["From a", "From b"]
    assert len({review.id for review in read_reviews(paths)}) == 2
    for mistyped in ([str(paths[0]), "nowhere"], ["nowhere.csv"]):
        with pytest.raises(DilbertError, match=r"nowhere.*no such file"):
            list(read_reviews(mistyped))
    assert list(Input.of(["home", ".", "Nice pool"]).texts()) == ["home", ".", "Nice pool"]
    assert texts_in([str(paths[0])]) == [str(paths[0])]
    assert texts_in([]) == []


def test_a_batch_of_short_texts_is_not_passed_over():
    assert texts_in({"text": ["5", "Yes"], "title": ["A fine stay", "Bad bed"]}) == ["5", "Yes"]


def test_a_named_data_set_and_one_kept_column(host):
    assert list(read_reviews("restaurants")) == list(read_reviews(PHONES))[:70]
    (review,) = read_reviews({"text": ["Soft bed."], "date": ["May"]}, keep_columns="date")
    assert review.columns == {"date": "May"}


def test_errors_have_types():
    with pytest.raises(NoSuchColumn):
        list(read_reviews(["Soft bed."], keep_columns="date"))
    with pytest.raises(NoTextColumn):
        list(read_reviews({"a": [1], "b": [2]}))
    with pytest.raises(NoLabels):
        Input.of(["Soft bed."]).labeled("train")
    with pytest.raises(DilbertError, match="differ in length"):
        texts_in({"text": ["a"], "stars": [1, 2]})
