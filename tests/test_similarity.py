import pickle
import sys

import numpy as np
import pandas as pd
import pytest
import torch
from helpers import CATEGORIES, HOTEL_TEXTS, HOTELS, python

from dilbert_hf import CategorySimilarity, DilbertError, build_similarity
from dilbert_hf.similarity import table as table_format

VEC = "5 2\nFood 0 1\nfood 1 0\npizza 3 4\nroom 0 2\nthe 1 0\n"


def test_fasttext_is_repeatable_and_finite():
    first, second = (build_similarity(CATEGORIES, HOTEL_TEXTS) for _ in range(2))
    assert first.digest() == second.digest()
    assert np.isfinite(first.scores).all()
    assert first.nearest("SERVICE", 1) == [("service", pytest.approx(1))]
    assert (first.lookup(["the", "!", "unseen"]) == -1).all()


@pytest.mark.parametrize("threads", [0, 2])
def test_fasttext_survives_one_line_and_any_thread_count(threads):
    assert build_similarity(["food"], ["Good pizza"], threads=threads).words == ("good", "pizza")


def test_a_series_with_a_missing_value_is_as_good_as_a_list():
    table = build_similarity(pd.Series(["seat"]), pd.Series(["Hard seat", None]))
    assert table.digest() == build_similarity(["seat"], ["Hard seat", ""]).digest()


@pytest.mark.parametrize("texts", [[], ["it is what it is"]])
def test_too_little_text_is_an_error(texts):
    with pytest.raises(DilbertError, match="too little"):
        build_similarity(["food"], texts)


def test_vec_files_give_cosines_and_need_no_text(tmp_path, caplog):
    (path := tmp_path / "words.vec").write_text(VEC)
    table = build_similarity(["FOOD", "room_food", "sauna"], vectors=path, center=False)
    assert table.words == ("food", "pizza", "room")
    assert table.lookup(["Pizza"])[0] == pytest.approx([0.6, 1.4 / 2**0.5, -1])
    assert "'sauna'" in caplog.text


def test_centring_subtracts_the_mean_vector(tmp_path):
    (path := tmp_path / "words.vec").write_text("food 10 1\nroom 10 -1\n")
    assert build_similarity(["food"], vectors=path).lookup(["room"]) == pytest.approx(-1)


def test_bin_files_cover_unseen_words(tmp_path):
    train = (
        "import fasttext, sys; fasttext.train_unsupervised("
        "sys.argv[1], minCount=1, bucket=2000, dim=8, thread=1).save_model(sys.argv[2])"
    )
    (text := tmp_path / "text").write_bytes(HOTELS.read_bytes() + b" caf\xe9")  # not UTF-8
    python("-c", train, text, tmp_path / "words.bin", env={"MALLOC_PERTURB_": "255"})
    table = build_similarity(["food"], ["breakfasts"], vectors=tmp_path / "words.bin", center=False)
    assert table.words == ("breakfasts",)
    assert "pool" in build_similarity(["food"], vectors=tmp_path / "words.bin").words


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [("a.bin", "junk", "a.bin: .*wrong file format"), ("a.vec", "food 1 0\nroom 1", "line 2")],
)
def test_damaged_vector_files_are_named(tmp_path, name, content, cause):
    (tmp_path / name).write_text(content)
    with pytest.raises(DilbertError, match=cause):
        build_similarity(["food"], vectors=tmp_path / name)


@pytest.mark.parametrize("texts", [HOTEL_TEXTS, None])
def test_a_sentence_encoder_works_with_or_without_text(tiny, texts):
    table = build_similarity(["Hotel", "room amenities"], texts, vectors=tiny())
    assert table.nearest("hotel", 1) == [("hotel", pytest.approx(1, abs=1e-4))]


def test_a_sentence_encoder_stays_on_the_cpu_when_told_to(tiny, monkeypatch):
    monkeypatch.setattr(torch.accelerator, "current_accelerator", lambda **_: torch.device("meta"))
    monkeypatch.setenv("ACCELERATE_USE_CPU", "true")
    assert build_similarity(["food"], ["pizza"], vectors=tiny()).words == ("pizza",)


def test_without_fasttext_the_error_names_the_extra(monkeypatch):
    monkeypatch.setitem(sys.modules, "fasttext", None)
    with pytest.raises(DilbertError, match=r"^fastText training needs .*\[fasttext\].*$"):
        build_similarity(["food"], ["Good pizza"])


def test_tables_survive_saving_and_pickling(table, tmp_path):
    table.save(tmp_path)
    assert CategorySimilarity.load(tmp_path).digest() == table.digest()
    assert pickle.loads(pickle.dumps(table)).digest() == table.digest()


def test_damaged_and_newer_tables_are_refused(table, tmp_path, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setitem(table_format.VERSIONS, "similarity table", 2)
        table.save(tmp_path / "new")
    (tmp_path / "cut").write_bytes((tmp_path / "new").read_bytes()[:100])
    for name, cause in [("new", "newer"), ("cut", "damaged"), ("none", "no such file")]:
        with pytest.raises(DilbertError, match=f"{name}: .*{cause}"):
            CategorySimilarity.load(tmp_path / name)
