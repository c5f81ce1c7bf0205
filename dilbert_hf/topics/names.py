"""Which of a text's words name the product, a firm or a person, and so are no topic."""

import re
from collections import Counter
from collections.abc import Collection, Iterable
from functools import cache
from itertools import pairwise

import numpy as np

from dilbert_hf.similarity.table import unit
from dilbert_hf.text.terms import term_key
from dilbert_hf.topics import library
from dilbert_hf.topics.encoder import Encode, Vectors
from dilbert_hf.topics.statements import Statements

WORD = re.compile(r"[^\W_]+")
_NOT_PROSE = re.compile(r"[@#<>{}\[\]|*]|://|\w\.\w|\d")  # handles, links, markup and amounts
_LEAST_USES, _LEAST_SHARE = 20, 0.008
_ARTICLES = {"the", "a", "an", "my", "their", "our", "no"}


def proper_names(texts: Iterable[str]) -> set[str]:
    """By `term_key`. A word is one if it is mostly capitalised where no clause begins.

    In English, so is a word that the library lacks and that seldom has an article, since many
    people write no capitals.
    """
    uses, capitalised, with_article = Counter[str](), Counter[str](), Counter[str]()
    for words in map(WORD.findall, texts):
        for before, word in pairwise(words):
            uses[key := word.lower()] += 1
            capitalised[key] += word[0].isupper()
            with_article[key] += before.lower() in _ARTICLES
    everyday, total = _everyday_words(), uses.total()
    is_english = sum(n for word, n in uses.items() if word in everyday) > 0.7 * total
    capitalises_nouns = not is_english and capitalised.total() > 0.2 * total  # as German does

    def is_name(word: str) -> bool:
        if is_english and word in everyday:
            return False
        is_capitalised = not capitalises_nouns and capitalised[word] > 0.4 * uses[word]
        return is_capitalised or (is_english and with_article[word] < 0.2 * uses[word])

    return set(map(term_key, filter(is_name, uses)))


def subject_directions(
    sample: Statements, product_names: Collection[str], encode: Encode
) -> dict[str, Vectors]:
    """By `term_key`, what each common name adds to the vector of a clause that has it.

    Otherwise all that is said of "this airline" would look like the theme nearest to flying.
    """
    keys = cache(term_key)
    texts = [f" {' '.join(map(keys, WORD.findall(text)))} " for text in sample.texts]
    uses = Counter(word for text in texts for word in set(text.split()))
    least = max(_LEAST_USES, _LEAST_SHARE * len(texts))
    common = [name for name in proper_names(sample.texts) if uses[name] >= least]
    names = {" ".join(map(keys, WORD.findall(name))) for name in [*product_names, *common]}
    directions = {}
    for name in sorted(names):
        has_it = np.array([f" {name} " in text for text in texts])
        if least <= has_it.sum() < len(texts):
            added = sample.vectors[has_it].mean(axis=0) - sample.vectors[~has_it].mean(axis=0)
            directions[name] = unit(added) + encode([name])[0] / 2
    return directions


def is_showable(phrase: str, names: Collection[str]) -> bool:
    words = map(term_key, WORD.findall(phrase))
    return not _NOT_PROSE.search(phrase) and all(word not in names for word in words)


@cache
def _everyday_words() -> set[str]:
    text = " ".join(path.read_text("utf-8") for path in library.FOLDER.rglob("*.txt"))
    words = set(WORD.findall(text.lower()))
    return words | {f"{word}s" for word in words} | {word.removesuffix("s") for word in words}
