"""Many sources, opinions and their links: from labelled rows to the records of each back end."""

import csv
import json
import shutil
import threading
import time
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import torch
from filelock import FileLock
from helpers import HOTEL_TEXTS, HOTELS, PHONES, json_lines, record
from judged_reviews import judged, plain_reviews
from safetensors.numpy import load_file, save_file
from transformers import AutoModelForTokenClassification

import dilbert_hf
from dilbert_hf import AspectExtractor, DilbertError
from dilbert_hf.data import named
from dilbert_hf.data.patterns import pattern_reviews
from dilbert_hf.data.records import OPINION_KEYS, Review
from dilbert_hf.data.rewriting import rewritten, with_aspects
from dilbert_hf.data.sources import Source, general_names, thinned
from dilbert_hf.tagging import outputs
from dilbert_hf.tagging.calibration import fitted_calibration
from dilbert_hf.tagging.config import TaggerConfig
from dilbert_hf.tagging.loss import Conventions, LabelLoss, Words
from dilbert_hf.tagging.output_reader import OutputReader
from dilbert_hf.tagging.rows import collate, labeled_rows
from dilbert_hf.tagging.scoring import score
from dilbert_hf.tagging.tags import BEGIN, POLAR_TAGS
from dilbert_hf.training.mixing import mixed

CONTRAST = judged(
    "The bed was too hard but great pool. Never again.",
    ["bed", "pool"],
    [("too hard", 0, "negative"), ("great", 1, "positive"), ("Never again", None, "negative")],
)


def calibrated(is_adapted=False, **changes):
    calibration = replace(fitted_calibration(is_adapted, has_clauses=False), **changes)
    return TaggerConfig(decoding="joint", heads=["opinions"], calibration=calibration)


@pytest.fixture
def tagger(opinion_tagger):
    return opinion_tagger


@pytest.fixture
def mixture(host, tiny, tmp_path, monkeypatch):
    """The flags of a quick run on `general`, whose sets are all the packaged sample."""
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    named.DATASETS["laptops"] = replace(named.DATASETS["laptops"], convention="every", credit="Us")
    quick = ["general.max_steps=4", "general.patterns=20", "finetune.max_steps=3"]
    return ["--model", tiny(), *(f"--set={x}" for x in [*quick, f"similarity.vectors={tiny()}"])]


def test_opinions_find_their_terms_in_each_review_of_a_batch(tagger):
    gold = list(plain_reviews())
    records = AspectExtractor.from_pretrained(tagger)(["", *(review.text for review in gold)])
    assert records[0]["opinions"] == []
    for review, found in zip(gold, records[1:], strict=True):
        assert [a["term"] for a in found["aspects"]] == [a.term for a in review.aspects]
        assert [tuple(o.values())[:5] for o in found["opinions"]] == [
            tuple(o.to_dict().values())[:5] for o in review.opinions
        ]
        assert {tuple(opinion) for opinion in found["opinions"]} == {OPINION_KEYS}
    assert dilbert_hf.evaluate(tagger, gold)["triplets"]["f1"] == 1


def test_the_checkpoint_is_a_stock_token_classifier_and_exports_whole(dilbert, tagger, tmp_path):
    _, report = AutoModelForTokenClassification.from_pretrained(tagger, output_loading_info=True)
    assert not any(report.values())
    dilbert("export", tagger, "--output", tmp_path / "onnx")
    texts = [review.text for review in plain_reviews()]
    ours, exported = (
        [[tuple(o.values())[:5] for o in found["opinions"]] for found in extractor(texts)]
        for extractor in (
            AspectExtractor.from_pretrained(tagger),
            AspectExtractor.from_pretrained(tmp_path / "onnx", backend="onnx"),
        )
    )
    assert ours == exported != [[]] * len(texts)


def test_an_adapted_taggers_doubt_counts_for_more_than_the_general_ones():
    values = np.zeros((2, outputs.WIDTH), np.float32)
    values[:, outputs.TERMS] = np.log([[0.1, 0.9, *[1e-9] * 5], [0.65, 0.35, *[1e-9] * 5]])

    def scores(is_adapted):
        config = calibrated(is_adapted)
        read = OutputReader(dict(enumerate(POLAR_TAGS)), config, None)
        terms, *_ = read(
            "bed pool", np.array([[0, 3], [4, 8]]), *[np.array([True] * 2)] * 2, values
        )
        return {aspect.term: aspect.score for aspect in terms}

    general, adapted = scores(False), scores(True)
    assert (list(general), list(adapted)) == (["bed", "pool"], ["bed"])
    assert adapted["bed"] < general["bed"]


@pytest.mark.parametrize(
    ("text", "outside", "is_kept"),
    [("club suite", 0.1, True), ("club suite", 0.45, False), ("this those", 0.1, False)],
)
def test_a_plain_term_stays_with_a_low_score_where_its_edges_are_unsure(text, outside, is_kept):
    values = np.zeros((2, outputs.WIDTH), np.float32)
    roles = np.array([[0.55, 0.45], [0.45, 0.55]]) * (1 - outside)
    values[:, outputs.TERMS] = np.log([[outside, *row, *[1e-9] * 4] for row in roles])
    config = calibrated(is_adapted=True)
    read = OutputReader(dict(enumerate(POLAR_TAGS)), config, None)
    terms, *_ = read(text, np.array([[0, 4], [5, 10]]), *[np.array([True, False])] * 2, values)
    assert [(term.term, term.score < 0.28) for term in terms] == [(text, True)] * is_kept


def opinions_read(*chances, **changes):
    """Of three words, each with its chances of O, B-POS, I-POS, B-NEG and I-NEG."""
    values = np.zeros((3, outputs.WIDTH), np.float32)
    values[:, outputs.TERMS.start] = 20
    values[:, outputs.OPINIONS] = np.log(np.pad(chances, [(0, 0), (0, 2)]) + 1e-9)
    config = calibrated(**changes)
    words, opens = np.array([[0, 4], [5, 8], [9, 13]]), np.array([True, False, False])
    read = OutputReader(dict(enumerate(POLAR_TAGS)), config, None)
    return read("lost two bags", words, opens, opens, values)[1]


def test_a_plain_complaint_stays_with_a_low_score_where_its_edges_are_unsure():
    (kept,) = opinions_read([0.1, 0, 0, 0.5, 0.4], *[[0.1, 0, 0, 0.4, 0.5]] * 2)
    assert (kept.text, kept.sentiment) == ("lost two bags", "negative")
    assert kept.score < 0.3
    assert not opinions_read([0.1, 0.5, 0.4, 0, 0], *[[0.1, 0.4, 0.5, 0, 0]] * 2)


def test_a_config_may_lean_towards_complaints():
    doubtful = [0.52, 0, 0, 0.48, 0], *[[1, 0, 0, 0, 0]] * 2
    assert not opinions_read(*doubtful)
    assert opinions_read(*doubtful, complaint_leniency=1)[0].text == "lost"


def test_a_tagger_that_lost_its_heads_is_refused(tagger, tmp_path):
    (shutil.copytree(tagger, tmp_path / "model") / "heads.safetensors").unlink()
    with pytest.raises(DilbertError, match=r"lacks heads\.safetensors"):
        AspectExtractor.from_pretrained(tmp_path / "model")


def test_a_table_has_each_terms_opinions_and_a_row_for_one_without(dilbert, tagger, tmp_path):
    (reviews := tmp_path / "in.txt").write_text("The bed was dirty but great pool. Never again.")
    dilbert("extract", tagger, reviews, "--output", tmp_path / "out.csv")
    rows = csv.DictReader((tmp_path / "out.csv").read_text("utf-8-sig").splitlines())
    expected = [("bed", "dirty"), ("pool", "great"), ("", "Never again")]
    assert [(row["term"], row["opinion"]) for row in rows if row["opinion"]] == expected


def test_the_general_tagger_is_trained_once_and_its_card_lists_its_data(dilbert, mixture, tmp_path):
    command = ["adapt", "--target", HOTELS, "--categories", "rooms,food", *mixture, "--output"]
    assert dilbert(*command, tmp_path / "a").err.count("\nTraining finetune") == 2
    second = dilbert(*command, tmp_path / "b", "--source", "general", PHONES, "--seed", 1)
    assert second.err.count("Training finetune") == 1
    general, adapting = record(tmp_path / "b" / "model")["stages"]
    assert [source["name"] for source in general["sources"]] == general_names()
    assert [source["name"] for source in adapting["sources"]] == [None, *general_names()]
    card = (tmp_path / "a/model/README.md").read_text()
    assert "| laptops | 70 | Us | none stated |" in card
    assert "| model-written and model-labelled | MIT |" in card

    folder = dilbert("general", *mixture).out.strip()
    assert record(tmp_path / folder)["stages"] == [general]
    shutil.copytree(folder, tmp_path / "shared")
    shutil.rmtree(tmp_path / "cache")
    from_shared = dilbert(*command, tmp_path / "c", "--model", tmp_path / "shared")
    assert from_shared.err.count("Training finetune") == 1
    pretraining = [tmp_path / "d", "--model", tmp_path / "shared", "--set=cmlm=on"]
    assert "would undo this tagger" in dilbert(*command, *pretraining, status=1).err

    heads = load_file(path := tmp_path / "a/model" / outputs.HEADS_FILE)
    heads["bias"][outputs.EVERY_MENTION.start - outputs.TERMS.stop + BEGIN] = 20  # every word
    save_file(heads, path)
    judged_only, every = (
        json_lines(dilbert("extract", tmp_path / "a/model", HOTELS, *flags).out)
        for flags in ([], ["--mentions", "every"])
    )
    assert all(
        len(a["aspects"]) < len(b["aspects"]) for a, b in zip(judged_only, every, strict=True)
    )


def test_a_named_targets_domain_stays_out_of_the_mixture(dilbert, mixture, tmp_path):
    dilbert(
        "adapt", "--target", "hotels", "--categories", "rooms", *mixture, "--output", tmp_path / "a"
    )
    for stage in record(tmp_path / "a" / "model")["stages"]:
        names = {source["name"] for source in stage["sources"]}
        assert set(general_names()) - names == {"hotels", "memd-hotels"}


def test_a_tagger_of_one_convention_has_none_to_choose(dilbert, lexicon_run):
    command = ["extract", lexicon_run / "model", HOTELS, "--mentions", "every"]
    assert "one kind of mention" in dilbert(*command, status=1).err


def test_the_calibration_is_read_from_the_checkpoint_alone(default_run, tmp_path):
    model = shutil.copytree(default_run / "model", tmp_path / "model")
    config = json.loads((model / "config.json").read_text())

    def scores(**changes):
        (model / "config.json").write_text(json.dumps(config | {"dilbert": entry | changes}))
        records = AspectExtractor.from_pretrained(model)(HOTEL_TEXTS)
        return [aspect["score"] for found in records for aspect in found["aspects"]]

    entry = config["dilbert"]
    assert scores() == scores(has_categories=False)
    flat = {"exactly": 0, "roughly": 0, "intercept": 0, "minimum": 0}
    assert set(scores(calibration=entry["calibration"] | {"terms": flat})) == {0.5}


def test_the_default_builds_no_similarity_table_and_tags_its_sample_once(
    dilbert, default_flags, tmp_path
):
    log = dilbert("adapt", "--target", HOTELS, "--output", tmp_path, *default_flags).err
    assert (log.count("Tagging"), log.count("Training")) == (1, 1)
    assert {path.name for path in tmp_path.iterdir()} == {".dilbert", "model", "categories.yaml"}


def test_a_run_waits_for_the_general_tagger_that_another_holds(dilbert, default_flags, general):
    def hold():
        with FileLock(Path(general).parent / ".dilbert" / "lock"):
            is_held.set()
            time.sleep(3)

    is_held = threading.Event()
    threading.Thread(target=hold).start()
    is_held.wait()
    assert dilbert("general", *default_flags).out.strip() == general


def test_another_convention_moves_its_own_offsets_and_shares_polarity():
    values = torch.zeros(2, outputs.WIDTH, requires_grad=True)
    columns = {"source": [0, 1], "tags": [1, 1], "sentiments": [0, 0]}
    words = Words(values, {k: torch.tensor(v) for k, v in columns.items()}, Conventions([1]))
    (slopes,) = torch.autograd.grad(LabelLoss(1)(words), values)
    assert slopes[:, outputs.EVERY_MENTION].any(dim=1).tolist() == [False, True]
    assert torch.equal(slopes[0, outputs.TERMS], slopes[1, outputs.TERMS])


def test_pairs_point_at_their_words_in_a_batch(tokenizer):
    rows = list(labeled_rows([CONTRAST, CONTRAST], tokenizer))
    words = [
        "The",
        "bed",
        "was",
        "too",
        "hard",
        "but",
        "great",
        "pool",
        ".",
        "Never",
        "again",
        ".",
    ] * 2
    pairs = collate(rows, tokenizer)["words"]["pairs"].tolist()
    spelt = [(" ".join(words[a:b]), *words[c:d], linked) for a, b, c, d, linked in pairs]
    once = [("too hard", "bed", 1), ("too hard", "pool", 0), ("great", "bed", 0)]
    assert spelt == [*once, ("great", "pool", 1)] * 2


def test_rewriting_keeps_every_mark_on_its_words():
    changed = rewritten(with_aspects(CONTRAST, lambda a: a.term != "bed"), [((4, 7), "sofa bed")])
    changed = rewritten(changed, [((20, 23), "-"), ((36, 40), "spa")])
    assert changed.text == "The sofa bed was too-rd but great spa. Never again."
    assert [(o.text, o.aspect) for o in changed.opinions] == [
        ("too-rd", None),
        ("great", 0),
        ("Never again", None),
    ]
    assert [changed.text[a.start : a.end] for a in changed.aspects] == ["spa"]


def test_patterns_leave_no_markup_and_link_each_opinion_to_its_own_clause():
    reviews = list(pattern_reviews(["USB 2 port", "a <b> [c]"], 3000, seed=0))
    assert len({review.text for review in reviews}) > 2500
    for review in reviews:
        assert not set(review.text) & set("[]<>{}()|+"), review.text
        assert [w for w in review.text.split() if w.isupper() and len(w) > 2 and w != "USB"] == []
        assert all(review.text[a.start : a.end] == a.term for a in review.aspects)
        linked = [o for o in review.opinions if o.aspect is not None]
        assert [o.sentiment for o in linked] == [a.sentiment for a in review.aspects], review.text


def test_sources_are_drawn_by_the_root_of_their_size():
    _, pools = mixed([[{}] * 100, [{}] * 900], [])
    assert [(pool.size, pool.drawn) for pool in pools] == [(100, 250), (900, 750)]
    sizes = [100, 900, 900]
    sources = [Source([Review("1", "a b")] * n, is_general=i < 2) for i, n in enumerate(sizes)]
    kept = [len(source.reviews) for source in thinned(sources, words=400, seed=0)]
    np.testing.assert_allclose(kept, [50, 150, 900], atol=1)


def test_a_triplet_needs_its_term_its_words_and_its_sentiment():
    hard, great, again = CONTRAST.opinions
    wrong = (replace(hard, aspect=None), replace(great, sentiment="negative"), again)
    scores = score([CONTRAST], [replace(CONTRAST, opinions=wrong)])["triplets"]
    assert (scores["f1"], scores["support"]) == (pytest.approx(1 / 3), 3)
    assert "triplets" not in score([CONTRAST], [replace(CONTRAST, opinions=None)])
