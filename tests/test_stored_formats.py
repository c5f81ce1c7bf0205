"""Files as each released format version wrote them. They are never regenerated."""

import json

import pytest
from helpers import ROOT
from transformers import AutoConfig

from dilbert_hf import AspectExtractor, CategorySimilarity, DilbertError, read_reviews
from dilbert_hf.hub.card import render_card
from dilbert_hf.hub.record import read_record

V1 = ROOT / "tests" / "stored" / "v1"


def test_similarity_table():
    table = CategorySimilarity.load(V1)
    assert (table.words, table.categories) == (("bed", "café"), ("rooms", "Food"))
    assert table.scores.tolist() == [[0.75, 0], [-0.25, 0.5]]


def test_run_record():
    card = render_card(read_record(V1))
    assert "base_model: sentence-transformers/all-MiniLM-L6-v2" in card
    assert "| finetune | 90 labelled texts" in card


def test_tagger_config(tokenizer):
    extractor = AspectExtractor(None, tokenizer, AutoConfig.from_pretrained(V1))
    assert extractor.categories[:2] == ["rooms", "service"]


def test_extraction_output():
    (review,) = read_reviews(V1 / "aspects.jsonl")
    assert review.to_dict() == json.loads((V1 / "aspects.jsonl").read_text())


@pytest.mark.parametrize(
    ("content", "cause"), [('{"format_version": 99}', "newer"), ("{", "damaged")]
)
def test_newer_and_damaged_records_are_refused(tmp_path, content, cause):
    (tmp_path / "dilbert.json").write_text(content)
    with pytest.raises(DilbertError, match=f"dilbert.json: .*{cause}"):
        read_record(tmp_path)


def test_similarity_table_with_vectors():
    table = CategorySimilarity.load(V1 / "with_vectors.safetensors")
    assert table.vectors_of(["café", "bed"]).tolist() == [[0, 0], [1, 0]]


def test_export():
    """Its model tags by a lookup: "bed" is a positive aspect."""
    (aspect,) = AspectExtractor.from_pretrained(V1 / "export", backend="onnx")("Soft bed")[
        "aspects"
    ]
    assert (aspect["term"], aspect["sentiment"], aspect["category"]) == ("bed", "positive", "rooms")
