"""Labelled reviews with opinions, of one shape."""

from itertools import permutations

from dilbert_hf.data.records import Aspect, Opinion, Review

THINGS = ["bed", "pool", "staff", "breakfast", "room"]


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
