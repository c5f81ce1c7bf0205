"""Training a finished tagger further: what it learns, what it keeps, and what it is given."""

import json
from dataclasses import replace
from itertools import permutations

import pandas as pd
import pytest
from defusedxml.ElementTree import fromstring
from helpers import HOTEL_TEXTS, PHONES, record, weights

import dilbert_hf
from dilbert_hf import AspectExtractor
from dilbert_hf.checking.choosing import worth_labeling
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
    assert record(model)["stages"][-1]["gives"] == ["sentiment", "opinions"]
    assert record(model)["categories"] == ["rooms", "food"]
    scores = dilbert_hf.evaluate(model, CONTRASTS)
    assert scores["triplets"]["f1"] == scores["with_sentiment"]["f1"] == 1


@pytest.mark.parametrize("kind", ["terms alone", "with heads"])
def test_a_step_of_no_size_changes_no_output(dilbert, lexicon_run, tagger, tmp_path, kind):
    """So the threshold is neither lost nor built in twice, and the categories' files came along."""
    earlier = tagger if kind == "with heads" else lexicon_run / "model"
    flags = ["--max_steps", 1, "--learning_rate", 1e-12, "--output", tmp_path]
    dilbert("finetune", "--model", earlier, "--source", PHONES, *flags)
    before, after = (weights(model)["classifier.bias"] for model in (earlier, tmp_path / "model"))
    assert after == pytest.approx(before, abs=1e-5)

    def found(model):
        records = AspectExtractor.from_pretrained(model)([*HOTEL_TEXTS[:9], CONTRASTS[0].text])
        return [(a["term"], a["sentiment"], a["category"]) for r in records for a in r["aspects"]]

    assert found(tmp_path / "model") == found(earlier) != []


QUICK = {"finetune.max_steps": 60, "finetune.learning_rate": 1e-2}


def only_the_second(review):
    return replace(review, aspects=review.aspects[1:], opinions=None)


def test_teaching_learns_the_labels_and_scores_those_held_out(dilbert, tagger, tmp_path):
    labels = [write(tmp_path / f"{n}.jsonl", map(only_the_second, CONTRASTS)) for n in "ab"]
    flags = [f"--set={name}={value}" for name, value in QUICK.items()]
    done = dilbert("teach", tagger, "--labels", *labels, "--output", tmp_path / "run", *flags)
    assert "terms                       66.7   100.0        8" in done.out
    assert "worse" not in done.err
    model = tmp_path / "run" / "model"
    assert record(model)["stages"][-1]["labeled"]["texts"] == 32  # neither copy of a held-out text
    assert "some of its own domain's" in (model / "README.md").read_text()
    assert settings_of(model) == settings_of(tagger)
    found = AspectExtractor.from_pretrained(model)(contrast("bed", "pool").text)
    assert [(a["term"], a["sentiment"]) for a in found["aspects"]] == [("pool", "positive")]
    opinions = [(opinion["text"], opinion["aspect"]) for opinion in found["opinions"]]
    assert opinions == [("dirty", None), ("great", 0), ("Never again", None)]


def test_it_warns_if_it_got_worse(tagger, tmp_path, caplog):
    labels, scored = list(map(only_the_second, CONTRASTS)), CONTRASTS[::2]
    taught = dilbert_hf.teach(tagger, labels, tmp_path, eval=scored, settings=QUICK)
    assert (taught.before["f1"], taught.after["f1"]) == (1, pytest.approx(2 / 3))
    assert taught.change_interval == pytest.approx((-1 / 3, -1 / 3))
    assert "F1 for terms fell from 100.0 to 66.7" in caplog.text
    assert record(taught.model)["stages"][-1]["labeled"]["texts"] == 10


def test_opinions_in_a_file_without_links_undo_no_link(tagger, tmp_path):
    def unlinked(review):
        return replace(review, opinions=tuple(replace(o, aspect=None) for o in review.opinions))

    labels = list(map(unlinked, CONTRASTS))
    taught = dilbert_hf.teach(tagger, labels, tmp_path, held_out=0, settings=QUICK)
    assert taught.after is None
    assert dilbert_hf.evaluate(taught.model, CONTRASTS)["triplets"]["f1"] == 1


def test_a_marked_audit_teaches(dilbert, tagger, tmp_path):
    records = AspectExtractor.from_pretrained(tagger)([review.text for review in CONTRASTS])
    sheet = dilbert_hf.write_audit(records, tmp_path / "audit.csv")
    table = pd.read_csv(sheet, dtype=str)
    is_first = table["sentence"].str.startswith("The [")
    table["mention right?"] = is_first.map({True: "n", False: "y"})
    table.to_csv(sheet, index=False)
    taught = dilbert_hf.teach(tagger, sheet, tmp_path / "run", settings=QUICK)
    assert (taught.before["precision"], taught.after["f1"]) == (0.5, 1)


def test_a_tagger_of_spans_alone_stays_one(paper_run, tmp_path, caplog):
    settings = {"finetune.max_steps": 1}
    taught = dilbert_hf.teach(paper_run / "model", CONTRASTS, tmp_path, settings=settings)
    assert settings_of(taught.model) == settings_of(paper_run / "model")
    assert weights(taught.model)["classifier.bias"].shape == (3,)
    assert "the labelled ones are not used" in caplog.text


def test_what_cannot_be_taught_is_refused(dilbert, tagger, tiny, tmp_path):
    def refusal(model, *flags, output=tmp_path / "run"):
        return dilbert("teach", model, "--labels", PHONES, "--output", output, *flags, status=1).err

    assert "would change" in refusal(tagger, output=tagger.parent)
    assert "is not a tagger" in refusal(tiny())
    assert "from 0 to below 1" in refusal(tagger, "--held-out", 20)
    assert "no labelled term is left" in refusal(tagger, "--eval", PHONES)
    assert "only the settings" in refusal(tagger, "--set", "cmlm=on")
    assert not (tmp_path / "run").exists()


@pytest.fixture
def handed_over(dilbert, tmp_path):
    """Reviews with an emoji and an opinion of two terms, their tasks, and the labelling config."""
    text = "😍 Clean bed and pool.\nNever again."
    aspects = tuple(Aspect(*place(text, term), sentiment="positive") for term in ("bed", "pool"))
    felt = [("Clean", 0, "positive"), ("Clean", 1, "positive"), ("Never again", None, "negative")]
    opinions = tuple(Opinion(*place(text, words), *rest) for words, *rest in felt)
    reviews = [Review("2", text, aspects, opinions=opinions), CONTRASTS[0]]
    dilbert("label", write(tmp_path / "aspects.jsonl", reviews * 2), "--output", tmp_path / "out")
    tasks, config = (
        (tmp_path / "out" / n).read_text("utf-8") for n in ("tasks.json", "config.xml")
    )
    return reviews, json.loads(tasks), config


def test_predictions_that_are_accepted_read_back_as_they_went_out(handed_over, tmp_path):
    reviews, tasks, config = handed_over
    export = [{"data": task["data"], "annotations": task["predictions"]} for task in tasks]
    (tmp_path / "export.json").write_text(json.dumps(export))
    back = dilbert_hf.read_reviews(tmp_path / "export.json")
    assert sorted((r.text, r.aspects, r.opinions) for r in back) == sorted(
        (r.text, r.aspects, r.opinions) for r in reviews
    )
    regions = [x for task in tasks for x in task["predictions"][0]["result"] if "value" in x]
    offered = {label.get("value") for label in fromstring(config).iter("Label")}
    assert {region["value"]["labels"][0] for region in regions} < offered


def test_each_prediction_names_a_control_and_an_object_of_the_config(handed_over):
    _, tasks, config = handed_over
    controls = {x.get("name"): x for x in fromstring(config).iter() if x.get("toName")}
    (text,) = fromstring(config).iter("Text")
    for task in tasks:
        content = task["data"][text.get("value").removeprefix("$")]
        results = task["predictions"][0]["result"]
        regions = {x["id"]: x for x in results if "value" in x}
        for region in (x for x in results if "value" in x):
            control = controls[region["from_name"]]
            assert region["to_name"] == control.get("toName") == text.get("name")
            assert region["type"] == control.tag.lower()
            assert region["value"]["text"] in content
        links = [x for x in results if x["type"] == "relation"]
        assert links
        assert all({link["from_id"], link["to_id"]} <= regions.keys() for link in links)


def test_common_doubtful_terms_are_labelled_first_and_not_over_and_over():
    def reviews(term, score, count):
        texts = [f"The {term} number {n}" for n in range(count)]
        return [Review(term, text, (Aspect(*place(text, term), score),)) for text in texts]

    pool = [*reviews("sure", 1.0, 500), *reviews("rare", 0.5, 1)]
    pool += [*reviews("bed", 0.5, 30), *reviews("pool", 0.5, 20)]
    chosen = [review.id for review in worth_labeling(pool, 6, seed=0)]
    assert chosen == ["bed", "pool", "sure", "bed", "pool", "sure"]
