"""The real extractor over a model with fixed tags, so that the code is tested and not weights."""

import json

import numpy as np
import pandas as pd
import pytest
from datasets import Dataset
from helpers import HOTEL_TEXTS
from hypothesis import given, settings
from hypothesis import strategies as st
from tiny_models import TOKENIZER_KINDS
from transformers import BertConfig

from dilbert_hf import AspectExtractor, DilbertError
from dilbert_hf.data.records import Review
from dilbert_hf.encoders.loading import load_tokenizer
from dilbert_hf.tagging.tags import BEGIN, INSIDE, OUTSIDE, POLAR_TAGS, TAGS


class FixedTags:
    """Tags each term wherever it stands whole: `first` on its first piece, `rest` on the others."""

    pieces_per_batch = 512

    def __init__(self, tokenizer, terms, first=BEGIN, rest=INSIDE):
        spellings = [space + term for term in terms for space in ("", " ")]
        self.patterns = [tokenizer(s, add_special_tokens=False)["input_ids"] for s in spellings]
        self.is_space = lambda piece: not tokenizer.decode([piece]).strip()
        self.first, self.rest = first, rest

    def __call__(self, input_ids, attention_mask):
        tags = np.full(input_ids.shape, OUTSIDE)
        for row, ids in zip(tags, input_ids.tolist(), strict=True):
            for pattern in self.patterns:
                for at in range(len(ids)):
                    if ids[at : at + len(pattern)] == pattern:
                        row[at : at + len(pattern)] = self.rest
                        row[at : at + 1 + self.is_space(pattern[0])] = self.first
        return 9 * np.eye(3, dtype=np.float32)[tags]


def extractor_over(backend, tokenizer, decoding="strict"):
    config = BertConfig(id2label=dict(enumerate(TAGS)))
    config.dilbert = {"decoding": decoding}
    return AspectExtractor(backend, tokenizer, config)


@pytest.fixture(scope="module", params=TOKENIZER_KINDS)
def any_tokenizer(request, tiny):
    return load_tokenizer(tiny(request.param))


@pytest.fixture
def tagging(any_tokenizer):
    def build(*terms, decoding="strict", **tags):
        return extractor_over(FixedTags(any_tokenizer, terms, **tags), any_tokenizer, decoding)

    return build


def spans(record):
    assert all(record["text"][a["start"] : a["end"]] == a["term"] for a in record["aspects"])
    return [(aspect["start"], aspect["end"]) for aspect in record["aspects"]]


@pytest.mark.parametrize(
    ("text", "terms", "expected"),
    [
        ("We arrived late. " * 200 + "The pool was cold.", ["pool"], [(3404, 3408)]),
        ("\u2764\ufe0f\u2764\ufe0f Great pool", ["pool"], [(11, 15)]),
        ("Nice balcony, noisy lift.", ["balcony", "lift"], [(5, 12), (20, 24)]),
        ("The Wi-Fi and USB-C port work.", ["Wi-Fi", "USB-C port"], [(4, 9), (14, 24)]),
        ("The room was big but the second room smelled.", ["room"], [(4, 8), (32, 36)]),
        ("Good price location too", ["price", "location"], [(5, 10), (11, 19)]),
        ("Loved the breakfast", ["breakfast"], [(10, 19)]),
        ("\ud83d half an emoji, a pool", ["pool"], [(19, 23)]),
        ("[SEP] </s> <pad> pool", ["pool"], [(17, 21)]),
    ],
    ids=range(9),
)
def test_spans(tagging, text, terms, expected):
    assert spans(tagging(*terms)(text)) == expected


def test_an_aspect_on_any_window_edge_comes_whole_and_once(tagging):
    texts = ["the " * n + "room service" + " and" * (150 - n) for n in range(150)]
    found = [spans(record) for record in tagging("room service")(texts)]
    assert found == [[(4 * n, 4 * n + 12)] for n in range(150)]


def test_empty_texts_keep_their_places(tagging):
    records = tagging("bed")(["Soft bed.", "", " \n", "\u200b"])
    assert [spans(record) for record in records] == [[(5, 8)], [], [], []]
    assert [record["id"] for record in records] == ["1", "2", "3", "4"]
    assert list(records[0]["aspects"][0]) == ["term", "start", "end", "score"]


def test_a_word_whose_pieces_are_all_tagged_b_is_one_aspect(tagging, any_tokenizer):
    assert len(any_tokenizer.tokenize(" minibar")) > 1
    assert spans(tagging("minibar", rest=BEGIN)("The minibar was empty.")) == [(4, 11)]


def test_a_hyphenated_compound_is_never_split(tagging):
    assert spans(tagging("Wi-Fi", rest=BEGIN)("The Wi-Fi - fine")) == [(4, 9)]
    assert spans(tagging("Wi")("The Wi-Fi - fine")) == [(4, 9)]


@pytest.mark.parametrize("batch_size", [1, 2, 3])
def test_batch_size_changes_nothing(tagging, batch_size):
    records = tagging("bed", "sauna")(["Hard bed.", "Hard bed.", "We liked the sauna."], batch_size)
    assert [spans(record) for record in records] == [[(5, 8)], [(5, 8)], [(13, 18)]]


@pytest.mark.parametrize(("decoding", "expected"), [("strict", []), ("joint", [(4, 8)])])
def test_a_stray_i_opens_a_span_only_in_joint_decoding(tagging, decoding, expected):
    assert spans(tagging("pool", first=INSIDE, decoding=decoding)("The pool")) == expected


def test_sentiment_is_each_mentions_own_and_spans_rest_on_the_sum(tokenizer):
    class ByPosition:
        pieces_per_batch = 512

        def __call__(self, input_ids, attention_mask):
            rooms = np.flatnonzero(input_ids[0] == tokenizer.convert_tokens_to_ids("room"))
            chances = np.tile([0.94] + [0.01] * 6, (*input_ids.shape, 1))
            # O is the likeliest single tag of both.
            chances[0, rooms] = [[0.37, 0.3, 0.01, 0.2, 0.01, 0.1, 0.01]] * 2
            chances[0, rooms[1], 1:4] = 0.2, 0.01, 0.3
            return np.log(chances)

    config = BertConfig(id2label=dict(enumerate(POLAR_TAGS)))
    config.dilbert = {"decoding": "joint"}
    text = "The room was big but the second room smelled."
    first, second = AspectExtractor(ByPosition(), tokenizer, config)(text)["aspects"]
    labels = {"score": 0.63, "sentiment": "positive", "sentiment_score": round(31 / 63, 4)}
    assert first == {"term": "room", "start": 4, "end": 8, **labels}
    assert second == first | {"start": 32, "end": 36, "sentiment": "negative"}


def test_no_aspect_runs_on_into_the_next_review(tagging):
    records = tagging("pool", first=INSIDE, decoding="joint")(["pool", "pool", "pool-", "pool"])
    assert [spans(record) for record in records] == [[(0, 4)]] * 4


class ArbitraryTags:
    pieces_per_batch = 512

    def __call__(self, input_ids, attention_mask):
        return 9 * np.eye(3, dtype=np.float32)[(input_ids + np.arange(input_ids.shape[1])) % 3]


@settings(derandomize=True, deadline=None, max_examples=150)
@given(st.text(st.characters() | st.sampled_from("ab -.'\n\u200b\u0301é"), max_size=200))
def test_any_text_gives_ordered_offsets_that_slice_to_their_terms(any_tokenizer, text):
    found = spans(extractor_over(ArbitraryTags(), any_tokenizer, "joint")(text))
    edges = [edge for span in found for edge in span]
    assert edges == sorted(edges)
    assert all(text[start:end] == text[start:end].strip() != "" for start, end in found)


def test_a_real_model_gives_the_same_spans_batched_and_alone(paper_run):
    extractor = AspectExtractor.from_pretrained(paper_run / "model")
    extractor._backend.model.classifier.weight.data.normal_()  # so that it finds plenty
    batched = [spans(record) for record in extractor(HOTEL_TEXTS)]
    assert any(batched)
    assert batched == [spans(record) for record in extractor(HOTEL_TEXTS, batch_size=1)]


@pytest.mark.parametrize(
    "texts",
    [
        {"text": ["Soft bed.", ""]},
        Dataset.from_dict({"text": ["Soft bed.", None, "More"]})[:2],
        Dataset.from_dict({"text": ["Soft bed.", None]}),
        pd.Series(["Soft bed.", float("nan")], index=[7, 3]),
        pd.DataFrame({"stars": [5, 1], "review": ["Soft bed.", pd.NA]}),
    ],
    ids=["dict", "batch", "dataset", "series", "frame"],
)
def test_any_collection_gives_a_record_for_each_text(tokenizer, texts):
    records = extractor_over(FixedTags(tokenizer, ["bed"]), tokenizer)(texts)
    assert [(r["text"], spans(r)) for r in records] == [("Soft bed.", [(5, 8)]), ("", [])]


def test_reviews_keep_their_ids_and_columns_and_a_text_may_be_of_any_length(tokenizer):
    extractor = extractor_over(FixedTags(tokenizer, ["bed"]), tokenizer)
    (record,) = extractor([Review("a", " Soft bed.\0", columns={"stars": 5})])
    assert (record["id"], record["stars"], spans(record)) == ("a", 5, [(6, 9)])
    assert spans(extractor("x" * 2_000_000 + ". A bed")) == [(2_000_004, 2_000_007)]
    assert extractor([]) == []


@pytest.mark.parametrize(
    ("folder", "cause"),
    [("cmlm", "not a tagger"), ("cpp", "not a tagger"), (".", "run folder"), ("no", "no such")],
)
def test_what_is_not_a_tagger_is_refused(paper_run, folder, cause):
    with pytest.raises(DilbertError, match=cause):
        AspectExtractor.from_pretrained(paper_run / folder)


def test_a_checkpoint_from_a_newer_version_is_refused(paper_run, tokenizer):
    config = BertConfig(**json.loads((paper_run / "model" / "config.json").read_text()))
    config.dilbert["format_version"] = 99
    with pytest.raises(DilbertError, match="newer"):
        AspectExtractor(ArbitraryTags(), tokenizer, config)
