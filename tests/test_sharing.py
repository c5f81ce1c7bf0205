import ast
import json
import re
import shutil
from pathlib import Path
from unittest.mock import create_autospec

import hf_xet
import numpy as np
import pytest
import torch
from helpers import HOTEL_TEXTS, HOTELS, PHONES, ROOT, adapt_command, json_lines, python, record
from hub_stand_in import REASON, TOKEN, Repository
from huggingface_hub import HfApi, ModelCard
from markdown_it import MarkdownIt
from safetensors.torch import load_file, save_file

from dilbert_hf import AspectExtractor, __version__
from dilbert_hf.hub.card import PLACEHOLDER, is_edited, render_card
from dilbert_hf.recipes.catalog import PACKAGED
from dilbert_hf.tagging.tags import BEGIN

SHARED = {"README.md", "config.json", "dilbert.json", "model.safetensors"}
SHARED |= {"tokenizer.json", "tokenizer_config.json"}
PAGE = b"<!DOCTYPE html><html><style>p {}</style><h1>Down</h1>\n<p>for repairs</p></html>"
SAME_FROM_HUB_AND_FOLDER = """
import sys, torch
from transformers import AutoModelForMaskedLM, pipeline
from dilbert_hf import AspectExtractor, BertForCategoryProxyPrediction

text, ids = "The pool was cold but the staff were kind.", torch.tensor([[2, 40, 41, 3]])
for stage, output in [
    ("model", lambda name: AspectExtractor.from_pretrained(name)(text)),
    ("model", lambda name: pipeline("token-classification", name, ignore_labels=[])(text)),
    ("cmlm", lambda name: AutoModelForMaskedLM.from_pretrained(name)(ids).logits.tolist()),
    ("cpp", lambda name: BertForCategoryProxyPrediction.from_pretrained(name)(ids).logits.tolist()),
]:
    print(output(f"me/{stage}") == output(f"{sys.argv[1]}/{stage}"))
"""


@pytest.fixture
def run(paper_run, tmp_path):
    return shutil.copytree(paper_run, tmp_path / "run")


def snippet(card):
    return re.search(r"```python\n(.*?)```", card, re.DOTALL)[1]


def test_pushed_stages_load_by_id_with_the_same_outputs(hub, run):
    (run / "model" / "reviews.csv").write_text("private")
    (run / "model" / "training_args.bin").write_text("a pickle")
    python(ROOT / "scripts" / "push_to_hub.py", run, "model", env=hub.env)
    for stage in ("cmlm", "cpp"):
        hub.dilbert("push", run / stage, f"me/{stage}")
    assert len(hub.blobs) == 3
    for name, repo in hub.repos.items():
        files = repo.branches["main"]
        assert (set(files), repo.commits, repo.private) == (SHARED, 1, True)
        assert f'"{name}"' in snippet(files["README.md"].decode())
    assert python("-c", SAME_FROM_HUB_AND_FOLDER, run, env=hub.env).stdout == "True\n" * 4


def test_lineage_and_licence_travel_through_the_hub(hub, tiny, tmp_path):
    base = {path.name: path.read_bytes() for path in Path(tiny()).iterdir()}
    base["README.md"] = b"---\nlicense: other\nlicense_name: theirs\nlicense_link: LICENSE\n"
    base["README.md"] += b"language:\n- en\n- no\n---\nA base model"
    hub.repos["them/base"] = Repository(branches={"main": base})
    first = ["--model", "them/base", "--strategy", "random", "--text", PHONES]
    hub.dilbert("cmlm", *first, "--output", tmp_path / "a", "--push-to-hub", "me/start", "--public")
    second = ["--model", "me/start", "--source", PHONES, "--eval", PHONES]
    hub.dilbert("finetune", *second, "--output", tmp_path / "b")

    assert not hub.repos["me/start"].private
    card = ModelCard.load(tmp_path / "b" / "model" / "README.md")
    assert (card.data.base_model, card.data.license) == ("them/base", "other")
    link = f"{hub.url}/them/base/resolve/main/LICENSE"
    assert (card.data.license_name, card.data.license_link) == ("theirs", link)
    assert (card.data.language, card.data.pipeline_tag) == (["en", "no"], "token-classification")
    assert re.findall(r"^\| (cmlm|finetune) ", card.text, re.MULTILINE) == ["cmlm", "finetune"]
    scores = record(tmp_path / "b" / "model")["evaluation"]["scores"]
    stated = {result.metric_type: result.metric_value for result in card.data.eval_results}
    assert stated == {name: round(scores[name], 4) for name in ("precision", "recall", "f1")}


@pytest.mark.parametrize(
    ("fault", "cause"),
    [
        (("whoami", 401), "hf auth login"),
        (("/repos/create", 403), f"your quota (HTTP 403: {REASON}"),
        (("/commit/", 400), f"(HTTP 400: {REASON}"),
        (("/commit/", 503, PAGE), "(HTTP 503: Down for repairs)"),
        (("/commit/", 429), "rate limit"),
        (("/blobs/", 503), "the Hub failed"),
        (("/blobs/", None), "dropped"),
        (("/commit/", None), "dropped"),
    ],
)
def test_a_failed_push_says_why_and_a_second_completes(hub, run, fault, cause):
    before = {path: path.read_bytes() for path in (run / "model").iterdir()}
    hub.fault = fault
    error = hub.dilbert("push", run, "me/model", status=1).stderr
    assert cause in error
    assert len(error.splitlines()) == 1
    assert TOKEN not in error
    assert {path: path.read_bytes() for path in (run / "model").iterdir()} == before
    hub.fault = None
    hub.dilbert("push", run, "me/model")
    assert set(hub.repos["me/model"].branches["main"]) == SHARED


@pytest.mark.parametrize(
    "kind", [hf_xet.XetAuthenticationError, hf_xet.XetObjectNotFoundError, ConnectionError]
)
def test_a_failed_xet_transfer_gives_its_reason(dilbert, paper_run, monkeypatch, kind):
    api = create_autospec(HfApi)
    api().whoami.return_value = {"name": "me"}
    api().list_repo_files.return_value = []
    api().create_commit.side_effect = kind("CAS service error:\nquota exceeded")
    monkeypatch.setattr("dilbert_hf.hub.upload.HfApi", api)
    monkeypatch.setenv("HF_TOKEN", TOKEN)
    (line,) = dilbert("push", paper_run, "me/model", status=1).err.splitlines()
    assert "me/model: the upload failed (CAS service error: quota exceeded)" in line


@pytest.mark.parametrize(
    ("rights", "fault", "cause"),
    [
        ({"role": "read"}, None, "read-only"),
        ({"fineGrained": {"scoped": [{"permissions": ["repo.content.read"]}]}}, None, "read-only"),
        ({"fineGrained": {"scoped": [{"permissions": ["repo.write"]}]}}, ("/write", 403), REASON),
    ],
)
def test_a_token_that_may_not_write_is_refused_before_training(
    hub, tiny, tmp_path, rights, fault, cause
):
    hub.rights, hub.fault = rights, fault
    command = adapt_command(tiny(), tmp_path / "run", "--push-to-hub", "me/model")
    assert cause in hub.dilbert(*command, status=1).stderr
    assert not (tmp_path / "run").exists()


def test_a_push_says_who_can_see_it_and_never_changes_that(hub, run):
    *listing, where = hub.dilbert("push", run, "model", "--dry-run").stdout.splitlines()
    assert ({line.split()[1] for line in listing}, hub.repos) == (SHARED, {})
    assert where == f"These would go to {hub.url}/me/model, a private repository."
    said = hub.dilbert("push", run, "me/model", "--revision", "trial").stderr
    assert "me/model, a private repository" in said
    branches = hub.repos["me/model"].branches
    assert (set(branches["trial"]), branches["main"]) == (SHARED, {})
    assert "already private" in hub.dilbert("push", run, "me/model", "--public", status=1).stderr

    hub.repos["me/model"].private = False
    assert "a public repository" in hub.dilbert("push", run, "me/model", "--dry-run").stdout
    assert "already public" in hub.dilbert("push", run, "me/model", "--private", status=1).stderr
    assert branches["main"] == {}


def test_a_second_push_deletes_what_is_gone_and_leaves_what_is_not_ours(hub, default_run, tmp_path):
    model = shutil.copytree(default_run / "model", tmp_path / "model")
    hub.dilbert("push", model, "me/model")
    (files := hub.repos["me/model"].branches["main"])["notes.md"] = b"mine"
    assert "topics/model.safetensors" in files
    shutil.rmtree(model / "topics")
    hub.dilbert("push", model, "me/model")
    assert set(files) == {*SHARED, "heads.safetensors", "notes.md"}


@pytest.mark.parametrize("status", [503, 429])
def test_a_file_that_the_hub_fails_to_give_is_an_error(hub, default_run, status):
    hub.dilbert("push", default_run, "me/model")
    get = "import time; time.sleep = lambda _: None\n"
    get += "from dilbert_hf.topics.model import TopicModel\n"
    get += "from dilbert_hf.hub.record import lineage\n"
    for name, call in [
        ("topics/config.json", "TopicModel.within"),
        ("dilbert.json", "lineage"),
    ]:
        hub.fault = name, status
        error = python("-c", f"{get}{call}('me/model')", env=hub.env, status=1).stderr
        assert f"cannot get {name}: the Hub answered HTTP {status}" in error


def test_one_commit_of_a_tagger_on_the_hub_reads_all_reviews(
    hub, dilbert, default_run, lexicon_run, write, tmp_path
):
    def terms(lines):
        return [[aspect["term"] for aspect in found["aspects"]] for found in json_lines(lines)]

    def analyzed(count, *flags):
        reviews = write("reviews.txt", "\n".join(HOTEL_TEXTS[:count]))
        hub.dilbert("analyze", reviews, "--output", tmp_path / "analysis", *flags)
        return terms((tmp_path / "analysis" / "aspects.jsonl").read_text())

    first, second = (
        terms(dilbert("extract", x / "model", HOTELS).out) for x in (default_run, lexicon_run)
    )
    hub.dilbert("push", default_run, "me/tagger")
    assert analyzed(30, "--tagger", "me/tagger") == first[:30]
    hub.dilbert("push", lexicon_run, "me/tagger")
    assert analyzed(30) == first[:30]
    assert analyzed(40, "--tagger", "me/tagger") == second != first


def test_an_edited_card_is_not_overwritten_here_or_on_the_hub(hub, dilbert, tiny, run):
    hub.dilbert("push", run, "me/model")
    files = hub.repos["me/model"].branches["main"]
    files["README.md"] += b"Edited on the Hub"
    hub.dilbert("push", run, "me/model")
    assert files["README.md"].endswith(b"Edited on the Hub")

    card = run / "model" / "README.md"
    card.write_text(edited := card.read_text().replace("## Limits", "## Our limits"))
    dilbert(*adapt_command(tiny(), run, "--eval", PHONES, "--seed", 1))
    hub.dilbert("push", run, "me/model")
    assert card.read_text() == edited
    assert files["README.md"].decode() == edited.replace(PLACEHOLDER, "me/model")


@pytest.mark.parametrize("stage", ["cmlm", "cpp", "model"])
def test_cards_hold_nothing_local(paper_run, stage):
    card = (paper_run / stage / "README.md").read_text()
    assert not re.search(r"null|None|/tmp|pytest|hotels\.txt|base_model", card)
    assert "| Word vectors | fasttext |" in card


def test_each_cards_snippet_prints_what_its_checkpoint_gives(run, capsys):
    def printed(stage):
        code = snippet((run / stage / "README.md").read_text())
        exec(code.replace(PLACEHOLDER, str(run / stage)), names := {})
        return ast.literal_eval(capsys.readouterr().out.removeprefix("torch.Size")), names

    tensors = load_file(run / "model" / "model.safetensors")
    tensors["classifier.bias"][BEGIN] = 99  # every word is an aspect
    save_file(tensors, run / "model" / "model.safetensors", {"format": "pt"})
    found, names = printed("model")
    assert found == [(word, "ASP") for word in re.findall(r"\w+|\S", names["review"])]
    guesses, names = printed("cmlm")
    assert len(set(guesses) & set(names["fill"].tokenizer.get_vocab())) == 5
    shape, names = printed("cpp")
    assert shape[::2] == [1, 32]
    name = "embeddings.word_embeddings.weight"
    saved = load_file(run / "cpp" / "model.safetensors")[f"bert.{name}"]
    assert torch.equal(names["encoder"].get_parameter(name), saved)


def test_names_stay_text_in_yaml_and_markdown(paper_run):
    hostile = "a|b *c* <script>[x](y) `z` {{ 1 }} &amp; \n---\nlicense: evil"
    facts = record(paper_run / "model") | {"target": hostile}
    facts["stages"][-1]["categories"] = [hostile]
    scores = {"precision": 1, "recall": 1, "f1": 1, "support": 1}
    card = ModelCard(render_card(facts | {"evaluation": {"name": hostile, "scores": scores}}))
    assert (card.data.license, card.data.eval_results[0].dataset_name) == (None, hostile)
    page = MarkdownIt("commonmark").enable("table").render(card.text)
    shown = (
        " ".join(hostile.split()).replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")
    )
    assert page.count(f"<td>{shown}</td>") == 2


def test_a_tagger_loads_offline_without_this_package(paper_run):
    load = (
        "import sys, torch; sys.modules['dilbert_hf'] = None\n"
        "from transformers import AutoModelForTokenClassification as Auto\n"
        "print(Auto.from_pretrained(sys.argv[1])(torch.tensor([[2, 40, 3]])).logits.tolist())"
    )
    ours = AspectExtractor.from_pretrained(paper_run / "model", device="cpu")._backend
    logits = json.loads(python("-c", load, paper_run / "model").stdout)
    inputs = {"input_ids": np.array([[2, 40, 3]]), "attention_mask": np.ones((1, 3), np.int64)}
    assert np.allclose(logits, ours(**inputs), atol=1e-6)
    assert {path.name for path in (paper_run / "model").iterdir()} == SHARED
    assert "auto_map" not in (paper_run / "model" / "config.json").read_text()


@pytest.mark.parametrize("name", PACKAGED)
def test_the_committed_cards_are_whole_and_of_this_version(name):
    card = (ROOT / "model_cards" / f"{name}.md").read_bytes()
    assert not is_edited(card)
    assert f"`dilbert_hf` {__version__.rpartition('.')[0]}." in card.decode()
    assert ModelCard(card.decode()).data.eval_results[0].dataset_name.endswith(":test")
