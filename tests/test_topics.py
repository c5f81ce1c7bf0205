"""The topic model: on fixed records with a bag of words, and as a checkpoint of a tiny BERT."""

import ast
import json
import pickle
import re
import shutil
from collections import Counter
from dataclasses import replace

import numpy as np
import pytest
import torch
from bag_of_words import by_name, encode, knowledge
from helpers import CATEGORIES, HOTEL_TEXTS, PHONES, json_lines
from transformers import AutoTokenizer

import dilbert_hf as dh
from dilbert_hf.data.categories import read_taxonomy
from dilbert_hf.data.records import Aspect, Clause, Review
from dilbert_hf.data.written import from_marks
from dilbert_hf.hub.card import PLACEHOLDER
from dilbert_hf.topics import discovery, library
from dilbert_hf.topics.assigning import Assigner
from dilbert_hf.topics.discovery import discover
from dilbert_hf.topics.encoder import Encoder
from dilbert_hf.topics.faults import fault_names
from dilbert_hf.topics.knowledge import in_scope
from dilbert_hf.topics.model import TopicModel
from dilbert_hf.topics.prototypes import prototypes_of
from dilbert_hf.topics.proxy import Teacher, outputs_of, untrained_head
from dilbert_hf.topics.reasons import Group, find_reasons
from dilbert_hf.topics.statements import Statements
from dilbert_hf.training.stages.topics import TopicTraining


def assigned(line, categories="food,price", **options):
    review = from_marks(line, 1) if isinstance(line, str) else line
    (found,) = by_name(categories, **options)([review])
    return found


def categories(mentions):
    return [mention.category for mention in mentions]


def statements(lines):
    return Statements.of([from_marks(line, n) for n, line in enumerate(lines)], encode)


def test_the_library_is_well_formed():
    themes = library.themes()
    assert len(themes) >= 300
    assert len({theme.industry for theme in themes}) >= 40
    shown = Counter((theme.industry, theme.names[0].lower()) for theme in themes)
    assert [name for name, count in shown.items() if count > 1] == []
    for theme in themes:
        texts = [*theme.names, *theme.headings, *theme.praise, *theme.reasons]
        texts += [clause for clauses in theme.reasons.values() for clause in clauses]
        assert all(text and text == text.strip() and "|" not in text for text in texts), theme
        assert min(len(theme.headings), len(theme.praise), len(theme.reasons)) >= 2, theme
        assert min(map(len, theme.reasons.values())) >= 2, theme
        assert theme.names[0].lower() not in ("other", "overall")
        assert set(theme.fault_of.values()) <= set(fault_names()) - {"none"}, theme
    assert len(set(fault_names())) == len(library.faults().reasons)
    assert min(len(library.topicless(name)) for name in ("verdicts", "scraps")) >= 20


def test_a_broad_name_takes_in_the_themes_that_no_category_is_named_for():
    def home(theme, names):
        named = outputs_of(read_taxonomy(names))
        column = [x.names[0] for x in library.themes()].index(theme)
        parts = prototypes_of(named, knowledge(), encode).parts[:, column]
        return [x.name for x, has_it in zip(named, parts, strict=True) if has_it]

    assert home("bed comfort", "rooms,service") == ["rooms"]
    assert home("hotel check-in", "rooms,service") == ["service"]
    assert home("bed comfort", "rooms,beds") == ["beds"]
    assert home("bed comfort", "service,prices") == []


def test_a_term_and_an_opinion_take_their_clauses_category():
    found = assigned(
        "|- The <soup> was [-1 cold] food, |- the price [- hurts], |+ [+2 fast] <wifi>"
    )
    assert categories(found.clauses) == ["food", "price", "other"]
    assert categories(found.aspects) == ["food", "other"]
    assert categories(found.opinions) == ["food", "price", "other"]


@pytest.mark.parametrize(
    ("details", "expected"),
    [({"terms": ["Soups"]}, "extras"), ({"examples": ["soup"]}, "extras"), (None, "food")],
)
def test_a_pin_takes_the_term_and_with_it_the_clause(details, expected):
    found = assigned("|- The <soup> was [-1 cold] food", {"food": None, "extras": details})
    assert categories([*found.marks, *found.clauses]) == [expected] * 3


def test_a_clause_stays_where_a_pin_takes_only_one_of_its_terms():
    line = "|- [-1,2 Cold] <soup> and <bread> for food"
    found = assigned(line, {"food": None, "extras": {"terms": ["soup"]}})
    assert categories(found.aspects) == ["extras", "food"]
    assert found.verdicts() == {"food": "negative", "extras": "negative"}


def test_a_clause_about_two_things_is_two_clauses_and_counts_for_both():
    found = assigned("|- The price of the food")
    assert {(x.span, x.category) for x in found.clauses} == {
        ((0, 21), x) for x in ("food", "price")
    }
    counts = dh.summarize([found.to_dict()]).query("level == 'category'")
    assert dict(zip(counts["category"], counts["negative"], strict=True)) == {"food": 1, "price": 1}
    assert assigned(found) == found
    found = assigned("|- [-1,2 Bad] <price tag> and <food truck>")
    assert categories(found.aspects) == ["price", "food"]


def test_merged_and_ignored_terms_reach_the_report():
    taxonomy = {"categories": ["food", "wifi"], "merge": {"wifi": ["wi fi"]}, "ignore": ["thing"]}
    found = assigned("|- [-1 Odd] <things>, |- [-2 slow] <Wi-Fi>, |- no <wifi>.", taxonomy)
    assert [(a.term, a.category) for a in found.aspects] == [("Wi-Fi", "wifi"), ("wifi", "wifi")]
    assert [(o.text, o.aspect) for o in found.opinions] == [("slow", 0)]
    assert set(dh.summarize([found.to_dict()])["term"].dropna()) - {""} == {"wifi"}


@pytest.mark.parametrize(
    ("names", "expected"),
    [
        ("food,price", ["overall", "food", "other"]),
        ("Other,food,Overall", ["Overall", "food", "Other"]),
        ("food", ["overall", "food", "other"]),
        ("other", ["overall", "overall", "other"]),
        ("overall", ["overall", "overall", "other"]),
    ],
)
def test_a_bare_verdict_is_overall_and_what_fits_nothing_is_other(names, expected):
    lines = ["|- Awful.", "|- Awful food.", "|- The wifi broke."]
    assert [categories(assigned(x, names).clauses) for x in lines] == [[x] for x in expected]


def test_the_products_name_is_overall_unless_its_clause_has_a_topic():
    lines = "|- <BA> is [-1 late].", "|- <BA> has [-1 no] food."
    found = [categories(assigned(line, product_names=["ba"]).aspects) for line in lines]
    assert found == [["overall"], ["food"]]


def test_without_clauses_a_term_and_its_sentence_decide():
    found = assigned("The <food truck> had a price. The price [- hurts]. <Wifi> broke.")
    assert (found.clauses, categories(found.marks)) == (None, ["food", "other", "price"])


def test_a_term_that_lies_in_no_clause_gets_a_category():
    text, aspects = "Food, price. Food truck", (Aspect("Food truck", 13, 23),)
    reviews = [Review(1, text, aspects, clauses=x) for x in [(Clause(0, 12, "negative"),), ()]]
    found = list(by_name("food,price")(reviews))
    assert [categories(review.aspects) for review in found] == [["food"]] * 2
    assert found[1].clauses == ()


def test_reviews_that_say_nothing_pass_through_in_order():
    empty = [Review(1, ""), Review(2, "Hm", opinions=(), clauses=())]
    assign = by_name("food")
    assert (list(assign([])), list(assign(empty))) == ([], empty)
    first, said, last = assign([empty[0], from_marks("|- No food", 3), empty[1]])
    assert ([first, last], said.verdicts()) == (empty, {"food": "negative"})


@pytest.mark.parametrize(
    "taxonomy",
    [
        {"tech": {"examples": ["the zorb broke"]}, "parking": None},
        {"tech": {"description": "the zorb"}, "parking": None},
    ],
)
def test_a_name_and_what_is_said_of_it_draw_like_clauses(taxonomy):
    taxonomy = read_taxonomy(taxonomy)
    assign = Assigner(taxonomy, untrained_head(taxonomy, knowledge(), encode), encode)
    lines = ["|- No zorb", "|- No parking", "|- Quux"]
    found = assign(from_marks(line, 1) for line in lines)
    assert [categories(review.clauses) for review in found] == [["tech"], ["parking"], ["other"]]


def test_labelled_reviews_teach_their_like():
    lines = 20 * ["|- The zorb jams", "|- No parking", "|- Quux leaks", "|+ Kind people"]
    teacher = Teacher.of(statements(lines), read_taxonomy("gadgets,parking"), knowledge(), encode)
    assert not teacher.task({}).labels[:, 0].any()
    labels = {n: {"gadgets": "" if n % 4 else "negative"} for n in range(40)}
    taught = teacher.task(labels).labels
    assert taught[40:, 0].sum() >= 8
    assert {lines[row] for row in np.flatnonzero(taught[:, 0])} == {"|- The zorb jams"}
    assert {lines[row] for row in np.flatnonzero(taught[:, 1])} == {"|- No parking"}


def complaints_of(term):
    return [f"|- the <{term}> is [-1 {x}]" for x in ("broken", "slow", "ugly", "weak")] * 5


def test_discovery_finds_themes_and_own_terms_but_no_name_handle_or_verdict():
    theme = next(theme for theme in library.themes() if "parking" in theme.names)
    lines = [f"|- {clause}" for clauses in theme.reasons.values() for clause in clauses] * 3
    lines += complaints_of("zorb") + complaints_of("Quillfeather") + complaints_of("acme")
    lines += 20 * ["|- ask the <@helpdesk9> again", "|- a [-1 terrible] <experience>"]
    lines += [f"|- {verdict}" for verdict in library.topicless("verdicts")]
    taxonomy = discover(statements(lines), knowledge(), encode, product_names=["acme"])
    assert {theme.names[0], "zorb"} <= {*taxonomy.names}
    assert not re.search(
        "quill|acme|helpdesk|terrible|^experience", "\n".join(taxonomy.names), re.M
    )
    zorb = taxonomy.categories[taxonomy.names.index("zorb")]
    assert zorb.examples
    assert all("zorb" in example for example in zorb.examples)
    assert len(discover(statements(lines), knowledge(), encode, 1).names) == 1


@pytest.mark.parametrize(("term", "is_own"), [("waiter", False), ("zorb", True)])
def test_a_word_of_a_fitting_themes_examples_is_no_category_of_its_own(monkeypatch, term, is_own):
    dining = [x for x in library.themes() if x.industry == "dining"]
    lines = [f"|- {clause}" for x in dining for clauses in x.reasons.values() for clause in clauses]
    uses = {term: range(len(lines), len(lines) + 20)}
    monkeypatch.setattr(discovery, "own_topics", lambda *_: uses)
    taxonomy = discover(statements(lines + complaints_of(term)), knowledge(), encode)
    assert (term in taxonomy.names) == is_own


@pytest.mark.parametrize(("share", "has_shops"), [(0.005, False), (0.02, True)])
def test_a_small_neighbour_of_the_main_industry_gives_no_themes(share, has_shops):
    industries = np.array([x.industry or "" for x in library.themes()])
    shares = np.select([industries == "dining", industries == "supermarkets"], [0.03, share])
    found = set(industries[in_scope(shares)])
    assert found == {"", "dining", *["supermarkets"] * has_shops}


def test_a_term_and_a_theme_of_one_name_are_one_category(monkeypatch):
    theme = next(theme for theme in library.themes() if "parking" in theme.names)
    lines = [f"|- {clause}" for clauses in theme.reasons.values() for clause in clauses]
    uses = {theme.names[0]: range(len(lines), len(lines) + 20)}
    monkeypatch.setattr(discovery, "own_topics", lambda *_: uses)
    taxonomy = discover(statements(lines + complaints_of("zorb")), knowledge(), encode)
    assert taxonomy.names.count(theme.names[0]) == 1


def test_a_candidate_within_another_overlaps_unless_both_are_of_one_industry():
    fit = np.array([[1, 1, 1, 0], [1, 0, 0, 0], [1, 0, 0, 1], [1, 0, 0, 1], *[[0, 0, 0, 1]] * 2])
    names, industries = ["meals", "drinks", "breakfast", "crew"], ["air", "air"]
    overlaps = discovery._overlaps(fit > 0, np.ones(6, np.float32), names, industries)
    assert overlaps[0, 1:].tolist() == [False, True, False]
    assert not overlaps[2, 0]


@pytest.mark.parametrize("lines", [[], ["Plain"], ["|= We came."], ["|- Quux."]])
def test_too_little_text_has_no_categories(lines):
    assert discover(statements(lines), knowledge(), encode) is None


def test_words_that_are_mostly_praise_name_no_complaint():
    def reasons(praises):
        sample = statements(["|- the <zorb> [-1 left] on time"] * 4 + praises)
        return find_reasons(sample, {Group("other", "negative"): range(4)}, knowledge(), ()).known

    assert reasons([])
    assert not reasons(["|+ the <zorb> [+1 left] on time"] * 4)


def reasons_given(clauses):
    sample = statements([f"|- {clause}" for clause in clauses])
    members = {Group("food", "negative"): range(len(clauses))}
    placed = [replace(x, clauses=(replace(*x.clauses, category="food"),)) for x in sample.reviews]
    reasons = find_reasons(sample, members, knowledge(), ())
    return [review.clauses[0].reason for review in reasons.given(sample, placed)]


def test_complaints_of_one_thing_are_told_apart_by_their_fault_and_background_has_none():
    slow = [
        "the slow zorb takes too long, still waiting",
        "the slow zorb took too long, took forever",
    ]
    rude = ["the zorb is rude and uncaring, no empathy", "so rude, arrogant and uncaring a zorb"]
    found = reasons_given([*slow, *rude, "I ordered the zorb on Monday"] * 4)
    assert found[:5] == ["takes too long"] * 2 + ["rude or uncaring"] * 2 + [None]


def test_reasons_that_mean_the_same_get_one_name():
    said = ["it is the price that has jumped, as it went up", "it is the price that went up again"]
    assert set(reasons_given(said * 3)) == {"price went up"}


def test_reasons_group_like_complaints_and_name_nobody():
    said = ["the <zorb> [-1 jams] daily", "The <quux> [-1 leaks] oil!"]
    said += ["my <flange> from Zelda [-1 squeaks]", "wibble"]
    lines = [f"|- {x}" for x, count in zip(said, (9, 6, 6, 1), strict=True) for _ in range(count)]
    sample = statements(lines)
    reasons = find_reasons(sample, {Group("other", "negative"): range(22)}, knowledge(), ())
    found = by_name("food", reasons=reasons)(sample.reviews)
    assert Counter(review.clauses[0].reason for review in found) == {
        "the zorb jams daily": 9,
        "the quux leaks oil": 6,
        None: 7,
    }
    (clause,) = (first := sample.reviews[0]).clauses
    for doubted in (replace(clause, score=0.5), replace(clause, sentiment="positive")):
        (clause,) = assigned(replace(first, clauses=(doubted,)), reasons=reasons).clauses
        assert clause.reason is None


@pytest.mark.parametrize(
    ("lines", "names"),
    [
        ([], "food,price"),
        (["|+ Fine."], "food,price"),
        (["|- No <food>"], "food,price"),
        (["|- No <food>"], "other"),
    ],
)
def test_a_model_is_trained_and_saved_on_next_to_nothing(tiny, tmp_path, lines, names):
    training = TopicTraining([from_marks(line, 1) for line in lines], tiny())
    labels = {n: {"food": "negative"} for n in range(len(lines))}
    training.save(training.explained(training.model(read_taxonomy(names), labels)), tmp_path)
    model = TopicModel.within(tmp_path)
    assert all(np.isfinite(values).all() for values in model.head)
    (found,) = model.assigner()([from_marks("|- Half an emoji \ud83d [SEP] " + "long " * 99, 1)])
    assert set() < {*categories(found.clauses)} <= {*names.split(","), "overall", "other"}


def test_the_checkpoint_loads_in_torch_and_agrees_with_int8(default_run):
    folder, model = default_run / "model" / "topics", TopicModel.within(default_run / "model")
    network = dh.BertForCategoryProxyPrediction.from_pretrained(folder)
    assert network.categories == [*CATEGORIES, "overall"]
    texts = ["The bed was soft", "No", "Breakfast was cold and the coffee was too expensive"]
    batch = AutoTokenizer.from_pretrained(folder)(texts, padding=True, return_tensors="pt")
    with torch.no_grad():
        logits = network(**batch).logits.numpy()
    ours = model.encoder.rounded(texts) @ model.head.weight.T + model.head.bias
    np.testing.assert_allclose(ours, logits, atol=0.1 * np.ptp(logits))
    np.testing.assert_array_equal(model.encoder(texts)[1:2], model.encoder(texts[1:2]))


def test_the_cards_example_runs(default_run, capsys):
    folder = default_run / "model" / "topics"
    code = re.search(r"```python\n(.*?)```", (folder / "README.md").read_text(), re.DOTALL)[1]
    exec(code.replace(PLACEHOLDER, str(folder)), names := {})
    assert {*ast.literal_eval(capsys.readouterr().out)} <= {*CATEGORIES, "overall"}
    assert len(names["logits"]) == len(CATEGORIES) + 1


def test_a_pickled_extractor_needs_no_files(default_run, tmp_path):
    model = shutil.copytree(default_run / "model", tmp_path / "model")
    extractor = dh.AspectExtractor.from_pretrained(model)
    pickled, expected = pickle.dumps(extractor), extractor(HOTEL_TEXTS)
    shutil.rmtree(model)
    assert pickle.loads(pickled)(HOTEL_TEXTS) == expected


@pytest.mark.parametrize(
    ("file", "damage", "cause"),
    [
        ("private.safetensors", lambda x: x[:50], "damaged"),
        ("model.safetensors", lambda x: x[:50], "damaged"),
        ("config.json", lambda x: x[:50], "damaged"),
        ("config.json", lambda x: x.replace(b'_version": 1', b'_version": 9'), "upgrade"),
    ],
)
def test_a_newer_or_damaged_model_is_refused(default_run, tmp_path, file, damage, cause):
    path = shutil.copytree(default_run / "model" / "topics", tmp_path / "topics") / file
    path.write_bytes(damage(path.read_bytes()))
    with pytest.raises(dh.DilbertError, match=f"topics: .*{cause}"):
        TopicModel.within(tmp_path)


def test_adapt_finishes_with_vectors_that_no_topic_model_can_use(tiny, tmp_path, request, caplog):
    settings = {"similarity.vectors": tiny("roberta"), "finetune.max_steps": 1}

    def adapted():
        options = {"source": PHONES, "model": tiny(), "settings": settings}
        return TopicModel.within(dh.adapt(HOTEL_TEXTS, CATEGORIES, tmp_path, **options).model)

    assert adapted() is None  # the usual encoder is out of reach
    assert "gets no topic model" in caplog.text
    request.getfixturevalue("tiny_encoder")
    assert adapted().encoder.digest == Encoder.named(tiny()).digest
    assert "lacks its topic model" not in caplog.text


def test_an_analysis_mends_its_taggers_copy_of_the_topics(tiny, tiny_packaged, tmp_path, caplog):
    caplog.set_level("INFO", "dilbert_hf")
    settings = {"similarity.vectors": tiny()}
    done = dh.analyze(HOTEL_TEXTS, tmp_path, categories="room,pool", settings=settings)
    shutil.rmtree(done.model.parent)
    caplog.clear()
    dh.analyze(HOTEL_TEXTS, tmp_path)
    assert "Training" not in caplog.text
    found = dh.AspectExtractor.from_pretrained(done.model)(HOTEL_TEXTS)
    assert found == json_lines(done.aspects.read_text())
    assert json.loads((tmp_path / "topics" / "dilbert.json").read_bytes())["categories"] == [
        "room",
        "pool",
    ]


@pytest.mark.parametrize(
    ("said", "reason"),
    [
        ("my <zorb> is very [-1 wobbly]", "my zorb is wobbly"),
        ("my <zorb> is not very [-1 wobbly]", "my zorb is not very wobbly"),
        ("my <zorb> [-1 wobbled] for four days", None),
    ],
)
def test_a_reason_in_a_reviewers_words_has_no_degree_or_amount(said, reason):
    assert set(reasons_given([said] * 6)) == {reason}
