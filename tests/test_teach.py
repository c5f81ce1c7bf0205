"""Training a finished tagger further: what it learns, what it keeps, and what it is given."""

import json
from dataclasses import replace
from itertools import permutations

import pytest
from helpers import HOTEL_TEXTS, PHONES, record, weights

import dilbert_hf
from dilbert_hf import AspectExtractor
from dilbert_hf.data.records import Aspect, Opinion, Review

THINGS = ["bed", "pool", "staff", "breakfast", "room"]


def place(text, words):
    return words, text.index(words), text.index(words) + len(words)


def contrast(first, second):
    text = f"The {first} was dirty but great {second}. Never again."
    terms = [(first, "negative"), (second, "positive")]
    felt = [("dirty", 0, "negative"), ("great", 1, "positive"), ("Never again", None, "negative")]
    aspects = tuple(Aspect(*place(text, term), sentiment=sentiment) for term, sentiment in terms)
    return Review(
        "1", text, aspects, opinions=tuple(Opinion(*place(text, w), *x) for w, *x in felt)
    )


CONTRASTS = [contrast(*pair) for pair in permutations(THINGS, 2)]


def bare(review):
    """Its terms alone, as a CoNLL file would have them."""
    aspects = tuple(Aspect(a.term, *a.span) for a in review.aspects)
    return replace(review, aspects=aspects, opinions=None)


def write(path, reviews):
    path.write_bytes(b"".join(review.to_json_line() for review in reviews))
    return path


def settings_of(model):
    return json.loads((model / "config.json").read_text())["dilbert"]


@pytest.fixture(scope="module")
def tagger(tiny, tmp_path_factory):
    """It has learnt one shape of sentence by heart, with opinions, and it gives categories."""
    settings = {"similarity.vectors": tiny(), "finetune.threshold": 0.4}
    settings |= {"finetune.max_steps": 150, "finetune.learning_rate": 1e-2}
    settings |= {"lexicon.target_ratio": 0.01, "lexicon.swapped_copies": 0}
    folder = tmp_path_factory.mktemp("opinions") / "run"
    return dilbert_hf.adapt(
        HOTEL_TEXTS, ["rooms", "food"], folder, source=CONTRASTS, model=tiny(), settings=settings
    ).model


def test_finetuning_on_bare_terms_keeps_sentiment_opinions_and_links(dilbert, tagger, tmp_path):
    labels = write(tmp_path / "bare.jsonl", map(bare, CONTRASTS))
    flags = ["--max_steps", 60, "--learning_rate", 1e-2, "--warmup_steps", 0.1]
    dilbert("finetune", "--model", tagger, "--source", labels, "--output", tmp_path / "run", *flags)
    model = tmp_path / "run" / "model"
    assert settings_of(model) == settings_of(tagger)
    assert record(model)["stages"][-1]["gives"] == ["category", "opinions", "sentiment"]
    scores = dilbert_hf.evaluate(model, CONTRASTS)
    assert scores["triplets"]["f1"] == scores["with_sentiment"]["f1"] == 1


@pytest.mark.parametrize("kind", ["first format", "with heads"])
def test_a_step_of_no_size_changes_no_output(dilbert, default_run, tagger, tmp_path, kind):
    """So the threshold is neither lost nor built in twice, and the categories' files came along."""
    earlier = tagger if kind == "with heads" else default_run / "model"
    flags = ["--max_steps", 1, "--learning_rate", 1e-12, "--output", tmp_path]
    dilbert("finetune", "--model", earlier, "--source", PHONES, *flags)
    before, after = (weights(model)["classifier.bias"] for model in (earlier, tmp_path / "model"))
    assert after == pytest.approx(before, abs=1e-5)

    def found(model):
        records = AspectExtractor.from_pretrained(model)([*HOTEL_TEXTS[:9], CONTRASTS[0].text])
        return [(a["term"], a["sentiment"], a["category"]) for r in records for a in r["aspects"]]

    assert found(tmp_path / "model") == found(earlier) != []
