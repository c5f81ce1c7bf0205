"""The file of categories that the user owns, and the word vectors that older taggers have."""

import json
import re
import shutil

import numpy as np
import pytest
from helpers import CATEGORIES, HOTEL_TEXTS, HOTELS, PHONES, ROOT, json_lines
from safetensors.numpy import load_file, save_file
from stored.weights import restore

import dilbert_hf as dh
from dilbert_hf.data.categories import Category, Taxonomy, read_taxonomy
from dilbert_hf.data.records import Aspect, Opinion, Review
from dilbert_hf.former_categories.model import WordCategories
from dilbert_hf.former_categories.vectors import WordVectors
from dilbert_hf.similarity.table import unit
from dilbert_hf.topics.model import TopicModel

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


def categorized(text, terms=(), opinions=(), taxonomy="food,price", products=()):
    def place(words):
        return words, text.index(words), text.index(words) + len(words)

    aspects = tuple(Aspect(*place(term)) for term in terms)
    review = Review(1, text, aspects, opinions=tuple(Opinion(*place(w), n) for w, n in opinions))
    return next(WordCategories(read_taxonomy(taxonomy), VECTORS, products).assigner()([review]))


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
    found = categorized("Wifi. Internet.", ["Wifi", "Internet"], taxonomy={"tech": details})
    assert categories(found.aspects) == expected
    assert ("does not know 'tech'" in caplog.text) == ("examples" not in (details or {}))


def test_merged_and_ignored_terms_reach_the_report():
    taxonomy = {"categories": ["food", "wifi"], "merge": {"wifi": ["wi fi"]}, "ignore": ["thing"]}
    terms, opinions = ["things", "Wi-Fi", "wifi"], [("Odd", 0), ("slow", 1)]
    found = categorized("Odd things, slow Wi-Fi, no wifi.", terms, opinions, taxonomy)
    assert [(a.term, a.category) for a in found.aspects] == [("Wi-Fi", "wifi"), ("wifi", "wifi")]
    assert [(o.text, o.aspect) for o in found.opinions] == [("slow", 0)]
    assert set(dh.summarize([found.to_dict()])["term"].dropna()) - {""} == {"wifi"}


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_the_file_is_read_as_text(tmp_path, encoding):
    (path := tmp_path / "c.YML").write_text(FILE, encoding, newline="\r\n")
    food = Category("food", "what is eaten", ("soup", "no"), ("menu", "4.10"))
    expected = Taxonomy((food, Category("price")), {"wifi": ("wi-fi",)}, ("thing",))
    assert read_taxonomy(path) == expected
    (path := tmp_path / "again.yaml").write_text(expected.to_yaml())
    assert read_taxonomy(path) == expected
    assert Taxonomy.from_dict(json.loads(json.dumps(expected.to_dict()))) == expected


@pytest.mark.parametrize("content", ["leg room\nfood\n", "categories:\n  leg room\n\n  food\n"])
def test_names_on_lines_without_dashes_stay_apart(write, content):
    assert read_taxonomy(write("c.yaml", content)).names == ["leg room", "food"]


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
        ("categories:\n  food:\n  ignore: [thing]", "`ignore:` is indented as a category"),
        ("categories:\n  food:\n  examples: [soup]", "`examples:` is indented as a category"),
        ("categories:\n- food\n- merge: {a: [b]}", "`merge:` is indented as a category"),
    ],
)
def test_a_bad_file_is_named_with_its_cause(tmp_path, content, cause):
    (path := tmp_path / "c.yaml").write_text(content)
    with pytest.raises(dh.DilbertError, match=f"c.yaml.*{cause}"):
        read_taxonomy(path)


def test_an_edited_file_applies_without_training_the_tagger(
    dilbert, default_run, default_flags, tmp_path
):
    run, output = shutil.copytree(default_run, tmp_path / "run"), tmp_path / "out.jsonl"
    taxonomy = {"categories": dict.fromkeys(CATEGORIES[1:], "") | {"sleep": {"terms": ["pool"]}}}
    (file := tmp_path / "c.yaml").write_text(json.dumps(taxonomy))
    dilbert("extract", run / "model", HOTELS, "--categories", file, "--output", output)
    after = json_lines(output.read_text())
    assert {a["category"] for r in after for a in r["aspects"] if a["term"] == "pool"} == {"sleep"}

    command = ["adapt", "--target", HOTELS, "--categories", file, "--output", run, *default_flags]
    assert "Reusing" in dilbert(*command).err
    assert dh.AspectExtractor.from_pretrained(run / "model").categories[-1] == "sleep"
    assert "| Service, food and drinks, sleep |" in (run / "model" / "README.md").read_text()
    shown = dilbert("inspect", "--target", HOTELS, "--tagger", run / "model").out
    assert re.search(r"\n  sleep .*pool \d", shown)


def test_a_file_applies_to_a_released_tagger(tiny_encoder, tmp_path):
    restore(old := shutil.copytree(ROOT / "tests" / "stored" / "6afa7b9", tmp_path / "old"))
    then = json_lines((old / "default.jsonl").read_text())[0]
    taxonomy = {"mine": {"terms": [then["aspects"][0]["term"]]}}
    now = dh.AspectExtractor.from_pretrained(old / "default" / "model", categories=taxonomy)
    assert now(then["text"])["aspects"][0]["category"] == "mine"


def test_adapt_proposes_from_a_tagger_of_its_own_source(tiny, tmp_path):
    settings = {"similarity.vectors": tiny(), "finetune.max_steps": 1}
    run = dh.adapt(HOTEL_TEXTS, output=tmp_path, source=PHONES, model=tiny(), settings=settings)
    taxonomy = read_taxonomy(tmp_path / "categories.yaml")
    assert len(taxonomy.names) > 3
    assert TopicModel.within(run.model).taxonomy == taxonomy
    with pytest.raises(dh.DilbertError, match="needs --categories"):
        dh.adapt(HOTEL_TEXTS, output=tmp_path, source=PHONES, recipe="paper")


def test_the_previews_show_what_analyze_then_does(dilbert, default_flags, tmp_path):
    file = tmp_path / "proposed.yaml"
    command = ["categories", HOTELS, *default_flags, "--output", file]
    dilbert(*command)
    assert "may hold your edits" in dilbert(*command, status=1).err
    shown = dilbert("inspect", "--target", HOTELS, *default_flags).out
    dilbert("analyze", HOTELS, "--output", tmp_path / "analysis", *default_flags)
    assert file.read_text() == (tmp_path / "analysis" / "categories.yaml").read_text()
    names = read_taxonomy(file).names
    assert len(names) > 3
    assert re.findall(r"\n  (\S.*?) +\d+%", shown)[: len(names)] == names
    assert "Proxy" not in shown


def test_a_text_that_judges_nothing_gets_no_proposals(dilbert, default_flags, write):
    said = dilbert("categories", write("few.txt", "No comment\n"), *default_flags, status=1).err
    assert "few.txt: the text is too little" in said


@pytest.mark.parametrize(
    ("header", "cause"), [(b'{"format_version": 3}', "upgrade"), (b"{", "damaged")]
)
def test_a_newer_or_damaged_file_is_refused(released_files, tmp_path, header, cause):
    tensors = load_file(released_files("ea38cfa") / "adapted" / "model" / "categories.safetensors")
    tensors["dilbert_categories"] = np.frombuffer(header, np.uint8)
    save_file(tensors, tmp_path / "categories.safetensors")
    with pytest.raises(dh.DilbertError, match=f"categories.safetensors: .*{cause}"):
        WordCategories.within(tmp_path)
