"""The model sees what a reader sees. The texts are model-written."""

import random
import re
import textwrap

import pytest
from helpers import HOTEL_TEXTS
from test_extraction import ArbitraryTags, FixedTags, extractor_over
from tiny_models import TOKENIZER_KINDS

from dilbert_hf.encoders.loading import load_tokenizer
from dilbert_hf.encoders.pieces import split_into_pieces
from dilbert_hf.text.markup import visible_text
from dilbert_hf.text.words import lowercase_words, sentences, word_spans

EMOJI = [
    *("😡", "❤️", "❤", "👍🏾", "👨‍👩‍👧", "🇬🇧", "1️⃣", "#⃣", "☹︎", "⭐⭐", "★", "\ud83d", "&#128545;"),
    *("ðŸ˜¡", "ðŸ˜•", "â\x9d¤ï¸\x8f"),
    "🏴\U000e0067\U000e0062\U000e0073\U000e0063\U000e0074\U000e007f",
]
BREAKS = [
    *("<br />", "<BR>", "</br>", "<br/><br/>", "</p><p class='x'>", "&lt;br /&gt;", "</li>\n<li>"),
    *("\\n", "\\r\\n", "\\\\n", "\n", "\r\n", "\r", "\u2028", " • ", "\n- ", "\n* ", "\n2) "),
    *("< br / >", "\\u003cbr\\u003e", "\n2. ", "\n-", "\n✅ "),
]


@pytest.fixture(scope="module", params=TOKENIZER_KINDS)
def family(request, tiny):
    return load_tokenizer(tiny(request.param))


def seen(tokenizer, text):
    return [pieces.ids.tolist() for pieces in split_into_pieces(tokenizer, sentences(text))]


def terms(tokenizer, text, *tagged):
    aspects = extractor_over(FixedTags(tokenizer, tagged), tokenizer)(text)["aspects"]
    assert all(text[aspect["start"] : aspect["end"]] == aspect["term"] for aspect in aspects)
    return [aspect["term"] for aspect in aspects]


@pytest.mark.parametrize("emoji", EMOJI, ids=ascii)
def test_an_emoji_against_a_word_reads_as_one_after_a_space(family, emoji):
    for text in ["The food was awful", "Terrible service", "Loved the food"]:
        assert seen(family, text + emoji) == seen(family, f"{text} {emoji}") == seen(family, text)
    assert terms(family, f"Loved the food{emoji}", "food") == ["food"]
    assert terms(family, f"{emoji}food{emoji}pool{emoji}.", "food", "pool") == ["food", "pool"]
    assert lowercase_words(f"good{emoji}food") == ["good", "food"]


@pytest.mark.parametrize("gap", [*BREAKS, "&nbsp;", "&#160;", "</b> <i>", "😍", "\\xa0"], ids=ascii)
def test_markup_between_sentences(family, gap):
    text = f"Great crew.{gap}Bad food."
    assert sentences(text) == ["Great crew.", "Bad food."]
    assert seen(family, text) == seen(family, "Great crew. Bad food.")


@pytest.mark.parametrize("gap", BREAKS, ids=ascii)
def test_three_lines_give_three_terms(family, gap):
    lines = ["good food", "bad seat", "rude crew"]
    assert terms(family, gap.join(lines), *lines, " ".join(lines)) == lines


@pytest.mark.parametrize(
    "text",
    [
        "The battery\nlife is great.",
        "the battery\r\nlife is great",
        "Great battery\nlife.",
        "Great battery\nlife",
        "It has a\nfine battery\nlife for the\nprice.",
        "I took it on a trip, and after a week I can say that the battery\nlife beats my old "
        "one, which I got in a sale two years ago from\nLenovo, by hours.",
    ],
)
def test_a_wrapped_sentence_stays_whole(family, text):
    assert sentences(text) == [text]
    assert [term.split() for term in terms(family, text, "battery life")] == [["battery", "life"]]


@pytest.mark.parametrize("width", [24, 32, 50, 72])
def test_wrapping_changes_nothing_that_the_model_sees(family, width):
    text = " ".join(HOTEL_TEXTS)
    assert seen(family, textwrap.fill(text, width)) == seen(family, text)


@pytest.mark.parametrize(
    "lines",
    [
        ["Good food", "bad seat", "rude crew."],
        ["food was good", "seat was bad", "crew was rude"],
        ["great food", "service was slow"],
        ["A poor start to our summer holiday", "Food was cold."],
        ["Here is what I made of the flight to Oslo", "good food", "bad seat"],
    ],
)
def test_lines_that_were_ended_on_purpose(lines):
    assert sentences("\n".join(lines)) == lines


def test_an_emoji_may_stand_for_a_full_stop():
    assert sentences("Great food😍 Rude staff") == ["Great food", "Rude staff"]
    assert len(sentences("We flew to 🇳🇴 Oslo and loved😍 it")) == 1
    assert len(sentences("Never fly😡 Nordic Air in Club😡 Europe")) == 1


@pytest.mark.parametrize(
    ("text", "tagged", "expected"),
    [
        ("Food-great, service-slow.", ["Food", "service"], ["Food", "service"]),
        ("Food-great, service-slow.", ["Food-", "service-"], ["Food", "service"]),
        ("Nice staff-would come again", ["staff"], ["staff"]),
        ("Nice pool-I swam, bed-ok, bar-the best", ["pool", "bed", "bar"], ["pool", "bed", "bar"]),
        ("Nice staff—pool--bed", ["staff—pool--bed"], ["staff", "pool", "bed"]),
        ("Wi-Fi and check-in", ["Wi-Fi", "check-in"], ["Wi-Fi", "check-in"]),
        ("Wi-Fi and check-in", ["Wi", "check"], ["Wi-Fi", "check-in"]),
        ("The check-\nin is slow.", ["check"], ["check-\nin"]),
        ("The <b>room</b> service", ["room service"], ["room", "service"]),
        ("The room😡 service", ["room service"], ["room", "service"]),
        ("Good bed &amp; pool", ["bed & pool"], ["bed", "pool"]),
        ("The chef&#39;s soup", ["chef's soup"], ["chef", "soup"]),
        ("The p&#111;ol", ["pool"], ["p&#111;ol"]),
    ],
)
def test_where_terms_end(family, text, tagged, expected):
    assert terms(family, text, *tagged) == expected


def test_what_stands_against_the_start_of_a_term(tokenizer):
    text = "A non-smoking room, late-staff, a &quot;pool&quot;"
    found = terms(tokenizer, text, "smoking room", "staff", "pool")
    assert found == ["non-smoking room", "staff", "pool"]


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        ("It&#39;s &quot;ok&quot; &amp; cheap&#x21;", 'It\'s "ok" & cheap!'),
        ("It&amp;#39;s a caf&eacute;", "It's a café"),
        ('A <a href="/x?a=1&b=2">pool</a>, <b>warm</b>.<!-- ad -->', "A pool, warm."),
        ("<style>p {color: red}</style>Soft<img src=x>bed", "Soft bed"),
        ("A &lt;a href=&quot;x&quot;&gt;pool&lt;/a&gt; &lt;ESC&gt;", "A pool <ESC>"),
        ("A <a title='1>2'>caf\\u00e9</a> &amp bar\\t\\ud83d\\ude21", "A café & bar 😡"),
        ('They said \\"no\\"', 'They said "no"'),
    ],
)
def test_markup_reads_as_what_it_shows(family, text, shown):
    assert visible_text(text) == shown
    assert seen(family, text) == seen(family, shown)
    assert lowercase_words(text) == lowercase_words(shown)


@pytest.mark.parametrize(
    "text",
    [
        *("I <3 it, 5>4", "a < b and c > d", "a<b and c>d", "Press <ESC>", "R&D; fish&chips;"),
        *("It is in C:\\new\\notes", "staff\\reception", "30°C, 5€ #1"),
    ],
)
def test_what_only_looks_like_markup_stays(text):
    assert visible_text(text) == text
    assert "".join(text[start:end] for start, end in word_spans(text)) == text.replace(" ", "")


def test_a_quote_that_is_cut_inside_markup_holds_none():
    text = "Great crew😍<br />Bad food &amp; wine."
    assert visible_text(text, text.index("r />"), text.index("mp;")) == "Bad food &"
    assert visible_text(text, 6, text.index(" food")) == "crew😍 Bad"


@pytest.mark.parametrize("seed", range(5))
def test_under_any_noise_terms_are_slices_that_hold_none_of_it(family, seed):
    rng = random.Random(seed)
    noise = [*EMOJI, *BREAKS, "&nbsp;", "&amp;", "&#39;", "&quot;", "<b>", "</b>", "—", "--", "-"]
    texts = [
        re.sub(r"\b", lambda _: rng.choice(noise) if rng.random() < 0.2 else "", text)
        for text in HOTEL_TEXTS
    ]
    records = extractor_over(ArbitraryTags(), family, "joint")(texts)
    found = [(r["text"][a["start"] : a["end"]], a["term"]) for r in records for a in r["aspects"]]
    assert len(found) > len(texts)
    for piece, term in found:
        assert piece == term
        assert re.fullmatch(r"[^<>&\\]+", term)
        assert term.replace("\u2028", " ").isascii()
