"""Text that is not English: detecting it, adapting to it, and saying when a tagger does not fit.

The sentences here are model-written.
"""

import json
from dataclasses import replace
from types import SimpleNamespace

import pytest
from helpers import HOTEL_TEXTS, PHONES, json_lines, record

import dilbert_hf as dh
from dilbert_hf.adaptation.self_training import from_own_tags
from dilbert_hf.data.records import Aspect, Review
from dilbert_hf.encoders.loading import load_tokenizer
from dilbert_hf.extraction.language_check import LanguageCheck
from dilbert_hf.lexicon.swapping import swap_terms
from dilbert_hf.lexicon.terms import lexicon_of_tagged
from dilbert_hf.recipes.catalog import MINILM, MULTILINGUAL_MINILM
from dilbert_hf.recipes.overrides import choose_recipe
from dilbert_hf.tagging.tags import BEGIN
from dilbert_hf.text.languages import content_word_test, detect_languages, read_languages, stemmer
from dilbert_hf.text.words import sentences

TEXTS = {
    "es": "La habitación estaba muy sucia, pero el desayuno nos pareció excelente.",
    "fr": "La chambre était très sale, mais le petit déjeuner nous a beaucoup plu.",
    "nl": "De kamer was erg vies, maar het ontbijt is in de zomer heel lekker.",
    "ru": "Номер был очень грязный, но завтрак нам очень понравился.",
    "hi": "कमरा बहुत गंदा था। लेकिन नाश्ता बहुत अच्छा था।",
    "zh": "房间很脏，但是早餐非常好吃。服务员也很热情。",
    "ja": "部屋はとても汚かったです。でも朝食はおいしかったです。",
    "th": "ห้องพักสกปรกมาก แต่อาหารเช้าอร่อยดี",
    "ar": "هل كانت الغرفة نظيفة؟ لا، لكن الفطور كان ممتازا جدا.",
}
SPANISH = [f"{TEXTS['es']} El camarero número {n} fue muy amable con nosotros." for n in range(30)]


@pytest.mark.parametrize(("language", "text"), TEXTS.items(), ids=TEXTS)
def test_a_language_is_told_from_one_review(language, text):
    assert detect_languages([text]) == (language,)


def test_a_few_foreign_reviews_do_not_make_a_mixture():
    assert detect_languages([*HOTEL_TEXTS, TEXTS["es"], "Excellent service", ""]) == ("en",)
    assert detect_languages([*HOTEL_TEXTS[:10], *SPANISH]) == ("es", "en")
    assert detect_languages(["ok", "5/5", "👍"]) == ()


def test_languages_are_given_as_codes():
    assert read_languages("ES, pt-BR,pt_PT") == ("es", "pt")
    for wrong in ("spanish", "", "../en"):
        with pytest.raises(dh.DilbertError, match="no language code"):
            read_languages(wrong)


@pytest.mark.parametrize("language", ["hi", "zh", "ja", "ar"])
def test_each_script_has_its_own_full_stop(language):
    assert len(sentences(TEXTS[language])) == 2


def test_stems_and_stop_words_come_from_libraries():
    stem = stemmer(["es"])
    assert stem("camareros") == stem("camarera")
    assert stemmer(["th"])("อาหาร") == "อาหาร"
    assert list(filter(content_word_test(["es"]), ["los", "camareros", "the"])) == ["camareros"]
    assert content_word_test(["pt"])("quarto")
    assert content_word_test(["es"])("lugar")


def test_a_recipe_takes_a_multilingual_encoder_unless_one_is_named():
    assert choose_recipe("default", languages=["en"]).model == MINILM
    assert choose_recipe("default", languages=["en", "fr"]).model == MULTILINGUAL_MINILM
    assert "xlm-roberta" in choose_recipe("best", languages=["ru"]).model
    assert choose_recipe("default", "mine", languages=["ru"]).model == "mine"


def test_terms_that_a_tagger_is_sure_of_are_swapped_into_the_source():
    found = Review(1, "早餐 很", (Aspect("早餐", 0, 2, 0.9), Aspect("很", 3, 4, 0.3)))
    lexicon = lexicon_of_tagged([found.text], [found], [])
    source = Review(1, "The bed was soft", (Aspect("bed", 4, 7),))
    assert {r.text for r in swap_terms([source], lexicon, 9, 0)} == {"The 早餐 was soft"}


@pytest.mark.parametrize(
    ("language", "name", "learnt"),
    [("en", "default", 2), ("es", "default", 1), ("es", "lexicon", 2)],
)
def test_the_general_tagger_does_not_learn_its_neutral_terms_in_another_language(
    tiny, language, name, learnt
):
    found = Aspect("bed", 0, 3, sentiment="neutral"), Aspect("pool", 8, 12, sentiment="negative")
    tagged = [Review(1, "bed and pool", found)]
    material = SimpleNamespace(tagged=tagged, tokenizer=load_tokenizer(tiny()))
    recipe = choose_recipe(name, languages=[language])
    (row,) = from_own_tags(material, replace(recipe.self_training, noise=0)).unlabeled
    assert list(row["columns"]["tags"]).count(BEGIN) == learnt


@pytest.mark.parametrize("text", TEXTS.values(), ids=TEXTS)
def test_offsets_hold_in_any_script_and_the_tagger_says_that_it_is_english(
    default_run, text, caplog
):
    extractor = dh.AspectExtractor.from_pretrained(default_run / "model")
    extractor(HOTEL_TEXTS)
    assert not caplog.text
    found = [*extractor(text)["aspects"], *extractor(text)["aspects"]]
    assert all(text[a["start"] : a["end"]] == a["term"] for a in found)
    assert caplog.text.count("made for English") == 1


def test_adapting_to_spanish(dilbert, tiny, tmp_path, write, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    text, run = write("es.txt", "\n".join(SPANISH)), tmp_path / "run"
    quick = [f"similarity.vectors={tiny()}", "finetune.max_steps=2", "general.max_steps=2"]
    flags = ["--model", tiny(), *(f"--set={setting}" for setting in quick), "--language=es"]
    flags += ["--source", PHONES, "--target", text, "--categories", "comida,rooms"]
    dilbert("adapt", *flags, "--output", run)
    assert [stage.get("languages") for stage in record(run / "model")["stages"]] == [[], ["es"]]
    assert "language:\n- es\n" in (run / "model" / "README.md").read_text()

    spanish = dilbert("extract", run / "model", text)
    assert [r["text"] for r in json_lines(spanish.out)] == SPANISH
    assert "made for" not in spanish.err
    french = dilbert("extract", run / "model", write("fr.txt", TEXTS["fr"])).err
    assert "made for Spanish and English, but text seems to be in French" in french


def test_the_language_chooses_the_encoder(dilbert, tmp_path, write, monkeypatch):
    monkeypatch.setattr("dilbert_hf.recipes.catalog.MULTILINGUAL_MINILM", str(tmp_path / "absent"))
    flags = ["--source", PHONES, "--target", write("es.txt", "\n".join(SPANISH)), "--categories=a"]
    log = dilbert("adapt", *flags, "--output", tmp_path / "run", status=1).err
    assert "The text is in Spanish" in log
    assert "absent" in log


def test_a_multilingual_encoder_that_names_no_language_takes_any(default_run, caplog):
    config = json.loads((default_run / "model" / "config.json").read_text())
    LanguageCheck(type("Config", (), config | {"vocab_size": 250_000}))(SPANISH)
    assert not caplog.text
    LanguageCheck(type("Config", (), config))(SPANISH)
    assert "seems to be in Spanish" in caplog.text


def test_a_quarter_in_chinese_is_a_mixture():
    assert "zh" in detect_languages([*HOTEL_TEXTS[:30], *[TEXTS["zh"]] * 10])


def test_an_english_tagger_reads_no_review_in_another_language():
    check = LanguageCheck(SimpleNamespace(dilbert={}, vocab_size=30_000))
    english = [*HOTEL_TEXTS, "Excellent service", "flexible hours decent pay", "Nice café 👍"]
    assert check([*english, *TEXTS.values(), "很好", "No me gusta la app"]) == english + [""] * 11
    assert check.marked(Review(1, TEXTS["es"])).set_aside == "language"
