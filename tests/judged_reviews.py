"""Labelled reviews with opinions, made by rule."""

import re
from itertools import permutations

from helpers import HOTEL_TEXTS

from dilbert_hf.data.records import Aspect, Clause, Opinion, Review
from dilbert_hf.text.words import sentences

THINGS = ["bed", "pool", "staff", "breakfast", "room"]
_TERMS = "rooms?|beds?|breakfast|location|staff|pool|view|shower|bar|price|coffee|carpet|towels|gym"
_TERMS += "|lobby|parking|bathroom|restaurant|service|hotel"
_FELT = {
    "positive": "spotless|comfortable|perfect|lovely|wonderful|great|excellent|beautiful|good|soft",
    "negative": "stained|expensive|slow|small|cold|tight|dirty|noisy|rude|awake",
}


def judged(text, terms, opinions):
    """`opinions` are (words, number of the term, sentiment)."""

    def place(words):
        return words, text.index(words), text.index(words) + len(words)

    aspects = tuple(Aspect(*place(term), sentiment="negative") for term in terms)
    return Review("1", text, aspects, opinions=tuple(Opinion(*place(w), *x) for w, *x in opinions))


def plain_reviews():
    for first, second in permutations(THINGS, 2):
        text = f"The {first} was dirty but great {second}. Never again."
        felt = [("dirty", 0, "negative"), ("great", 1, "positive")]
        yield judged(text, [first, second], [*felt, ("Never again", None, "negative")])


def labeled_hotels():
    """The sample's sentences, a clause each. A word that judges is of the first listed term."""

    def places(words, text):
        return [(x[0], *x.span()) for x in re.finditer(rf"\b({words})\b", text, re.IGNORECASE)]

    for number, text in enumerate(sentences(" ".join(HOTEL_TEXTS))):
        terms = places(_TERMS, text)
        opinions = tuple(
            Opinion(*place, 0 if terms else None, sentiment)
            for sentiment, words in _FELT.items()
            for place in places(words, text)
        )
        sentiment = opinions[0].sentiment if opinions else "negative"
        aspects = tuple(Aspect(*place, sentiment=sentiment) for place in terms)
        clause = Clause(0, len(text), sentiment if terms or opinions else "neutral")
        yield Review(number, text, aspects, opinions=opinions, clauses=(clause,))
