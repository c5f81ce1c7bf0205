"""Categories from context, and the file that the user owns."""

import json
import shutil

import numpy as np
import pytest
from helpers import CATEGORIES, HOTEL_TEXTS, HOTELS, ROOT, adapt_command, json_lines
from stored.weights import restore

import dilbert_hf as dh
from dilbert_hf.categories.assigning import Categorizer
from dilbert_hf.categories.learning import learn_vectors
from dilbert_hf.categories.vectors import StoredCategories, WordVectors
from dilbert_hf.data.categories import Category, Scheme, read_scheme
from dilbert_hf.data.records import Aspect, Opinion, Review
from dilbert_hf.similarity.table import unit

MEANINGS = {
    "food": [1, 0, 0, 0, 0],
    "soup": [1, 0, 0, 0, 0],
    "tasty": [1, 0, 0, 0, 0],
    "price": [0, 1, 0, 0, 0],
    "expensive": [0, 1, 0, 0, 0],
    "options": [1, 1, 0, 0, 0],
    "wifi": [0, 0, 1, 0, 0],
    "internet": [0, 0, 1, 0, 0],
    "great": [0, 0, 0, 1, 0],
    "airline": [0, 0, 0, 0, 1],
}
VECTORS = WordVectors(
    list(MEANINGS), unit(np.array([*MEANINGS.values()], "f")), np.zeros(10, "f"), ["airline"]
)
FILE = """\
categories:
  food:
    description: what is eaten
    examples: [soup, no]
    terms: menu, 4.10
  price:
merge:
  wifi: [wi-fi]
ignore: [thing]
"""


def categorized(text, terms=(), opinions=(), scheme="food,price", products=()):
    def place(words):
        return words, text.index(words), text.index(words) + len(words)

    aspects = tuple(Aspect(*place(term)) for term in terms)
    review = Review(1, text, aspects, opinions=tuple(Opinion(*place(w), n) for w, n in opinions))
    return Categorizer(read_scheme(scheme), VECTORS, products)(review)


def categories(mentions):
    return [mention.category for mention in mentions]


@pytest.mark.parametrize(
    ("text", "term", "expected"),
    [
        ("The options were tasty.", "options", "food"),
        ("The options were expensive.", "options", "price"),
        ("Tasty, tasty soup. Expensive options.", "options", "price"),
        ("The soup was expensive.", "soup", "food"),
        ("The price of the soup.", "price of the soup", "price"),
        ("The wifi was great.", "wifi", "other"),
        ("A great zorb.", "zorb", "other"),
        ("A great airline.", "airline", "overall"),
    ],
)
def test_the_term_and_its_sentence_decide(text, term, expected):
    assert categories(categorized(text, [term]).aspects) == [expected]


def test_an_opinion_has_its_terms_category_or_its_own():
    text = "Too expensive. Great! The soup is dear. BA is tasty."
    opinions = [("Too expensive", None), ("Great", None), ("dear", 0), ("tasty", 1)]
    found = categorized(text, ["soup", "BA"], opinions, products=["ba"])
    assert categories(found.aspects) == ["food", "overall"]
    assert categories(found.opinions) == ["price", "overall", "food", "food"]


@pytest.mark.parametrize(
    ("details", "expected"),
    [
        ({"examples": ["wifi"]}, ["tech", "tech"]),
        ({"description": "the wifi"}, ["tech", "tech"]),
        ({"terms": ["WiFi"]}, ["tech", "other"]),
        (None, ["other", "other"]),
    ],
)
def test_examples_draw_like_terms_and_pins_do_not(details, expected, caplog):
    found = categorized("Wifi. Internet.", ["Wifi", "Internet"], scheme={"tech": details})
    assert categories(found.aspects) == expected
    assert ("does not know 'tech'" in caplog.text) == ("examples" not in (details or {}))


def test_merged_and_ignored_terms_reach_the_report():
    scheme = {"categories": ["food", "wifi"], "merge": {"wifi": ["wi fi"]}, "ignore": ["thing"]}
    terms, opinions = ["things", "Wi-Fi", "wifi"], [("Odd", 0), ("slow", 1)]
    found = categorized("Odd things, slow Wi-Fi, no wifi.", terms, opinions, scheme)
    assert [(a.term, a.category) for a in found.aspects] == [("Wi-Fi", "wifi"), ("wifi", "wifi")]
    assert [(o.text, o.aspect) for o in found.opinions] == [("slow", 0)]
    assert set(dh.summarize([found.to_dict()])["term"].dropna()) - {""} == {"wifi"}


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_the_file_is_read_as_text(tmp_path, encoding):
    (path := tmp_path / "c.YML").write_text(FILE, encoding, newline="\r\n")
    food = Category("food", "what is eaten", ("soup", "no"), ("menu", "4.10"))
    expected = Scheme((food, Category("price")), {"wifi": ("wi-fi",)}, ("thing",))
    assert read_scheme(path) == expected
    assert Scheme.from_dict(json.loads(json.dumps(expected.to_dict()))) == expected


@pytest.mark.parametrize("content", ["leg room\nfood\n", "categories:\n  leg room\n\n  food\n"])
def test_names_on_lines_without_dashes_stay_apart(write, content):
    assert read_scheme(write("c.yaml", content)).names == ["leg room", "food"]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "no category names"),
        ("food:\nprice:\nfood:\n", "line 3: not valid YAML: 'food' is there twice"),
        ("food:\n\texamples: [a]\n", "line 2: not valid YAML"),
        ("food: {exmples: [a]}", "food has 'exmples'"),
        ("food: {examples: [[a]]}", "food, examples: expected a list"),
        ("a: {terms: [bed]}\nb: {terms: [beds]}", "'bed' is pinned to two names"),
        ("version: 2\ncategories: [a]", "upgrade"),
        ("ignore: [a]", "no `categories:` entry"),
    ],
)
def test_a_bad_file_is_named_with_its_cause(tmp_path, content, cause):
    (path := tmp_path / "c.yaml").write_text(content)
    with pytest.raises(dh.DilbertError, match=f"c.yaml.*{cause}"):
        read_scheme(path)


def test_a_word_that_occurs_once_leaves_no_trace(tiny):
    vectors = learn_vectors(["Zelda liked the quux.", "The quux was liked."], tiny())
    assert "quux" in vectors.words
    assert "zelda" not in vectors.words
    assert np.allclose(np.linalg.norm(vectors.vectors, axis=1), 1, atol=1e-4)


def test_an_edited_file_applies_without_training(dilbert, default_run, tiny, tmp_path):
    run, output = shutil.copytree(default_run, tmp_path / "run"), tmp_path / "out.jsonl"
    before = json_lines(dilbert("extract", run / "model", HOTELS).out)
    term = next(a["term"] for r in before for a in r["aspects"] if a["category"] != "rooms")
    scheme = {"categories": dict.fromkeys(CATEGORIES, "") | {"rooms": {"terms": [term]}}}
    (file := tmp_path / "c.yaml").write_text(json.dumps(scheme))
    dilbert("extract", run / "model", HOTELS, "--categories", file, "--output", output)
    after = json_lines(output.read_text())
    assert {a["category"] for r in after for a in r["aspects"] if a["term"] == term} == {"rooms"}

    settings = [f"similarity.vectors={tiny()}", "finetune.max_steps=6", "finetune.threshold=0.8"]
    flags = [*(f"--set={setting}" for setting in settings), "--categories", file]
    log = dilbert(*adapt_command(tiny(), run, *flags, recipe="default")).err
    assert "Training" not in log
    assert json_lines(dilbert("extract", run / "model", HOTELS).out) == after
    shown = dilbert("inspect", "--target", HOTELS, "--tagger", run / "model").out
    assert all(f"\n  {name} " in shown for name in CATEGORIES)


def test_a_file_applies_to_a_released_tagger(tiny, tmp_path, monkeypatch):
    restore(old := shutil.copytree(ROOT / "tests" / "stored" / "6afa7b9", tmp_path / "old"))
    monkeypatch.setattr("dilbert_hf.categories.storing.DEFAULT_ENCODER", tiny())
    then = json_lines((old / "default.jsonl").read_text())[0]
    scheme = {"mine": {"terms": [then["aspects"][0]["term"]]}}
    now = dh.AspectExtractor.from_pretrained(old / "default" / "model", categories=scheme)
    assert now(then["text"])["aspects"][0]["category"] == "mine"


def test_adapt_proposes_categories_where_none_are_given(tiny, tmp_path):
    settings = {"similarity.vectors": tiny(), "finetune.max_steps": 1}
    source = ROOT / "dilbert_hf" / "sample" / "phones.jsonl"
    run = dh.adapt(HOTEL_TEXTS, output=tmp_path, source=source, model=tiny(), settings=settings)
    scheme = read_scheme(tmp_path / "categories.yaml")
    assert len(scheme.names) > 3
    assert StoredCategories.read(run.model / "categories.safetensors").scheme == scheme
    with pytest.raises(dh.DilbertError, match="needs --categories"):
        dh.adapt(HOTEL_TEXTS, output=tmp_path, source=source, recipe="paper")


def test_a_newer_format_is_refused(default_run, tmp_path, monkeypatch):
    table = shutil.copy(default_run / "model" / "categories.safetensors", tmp_path)
    monkeypatch.setattr("dilbert_hf.categories.vectors.FORMAT_VERSION", 0)
    with pytest.raises(dh.DilbertError, match="upgrade"):
        StoredCategories.read(table)
