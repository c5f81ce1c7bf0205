"""A text's own words for what it is about, which can name a category that the library lacks."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Sequence
from itertools import pairwise

from dilbert_hf.lexicon.usage import WordUsage
from dilbert_hf.text.languages import stemmer
from dilbert_hf.text.stop_words import is_function_word
from dilbert_hf.text.terms import spelling, term_key
from dilbert_hf.text.words import has_content_word, lowercase_words
from dilbert_hf.topics.encoder import Encode
from dilbert_hf.topics.names import is_showable, proper_names
from dilbert_hf.topics.statements import Statements

_WORD = re.compile(r"[^\W_]+(?:[-'’][^\W_]+)*|[^\w\s]")
_MOST_TRIED, _LEAST_USES = 80, 8
_BOUND = 0.3  # the share of a word's uses that must be in a pair for that to be one name
_JUDGES = 0.1
_THE_WHOLE = ("company", "business", "product", "experience", "service", "customer", "use")
_LIKE_THE_WHOLE = 0.8


def own_topics(
    sample: Statements,
    rows: Sequence[int],
    encode: Encode,
    product_names: Collection[str],
    known: Collection[str],
) -> dict[str, list[int]]:
    """The common terms and fixed pairs of words, each with the places in `rows` of its clauses.

    None is a name, the product as a whole, or a part of a name that is `known` already.
    """
    texts = [sample.texts[row] for row in rows]
    opinions = (opinion for review in sample.reviews for opinion in review.opinions or ())
    judging = Counter(opinion.text.lower() for opinion in opinions)
    usage, stem = WordUsage(list(map(lowercase_words, texts))), stemmer(())

    def key_of(phrase: str) -> str:
        return "".join(map(stem, term_key(phrase).split()))

    places, spellings = defaultdict[str, list[int]](list), defaultdict[str, Counter[str]](Counter)
    for place, phrase in {*_terms(sample, rows), *_pairs(texts, judging)}:
        places[key := key_of(phrase)].append(place)
        spellings[key][phrase] += 1
    names = proper_names(sample.texts) | set(map(term_key, product_names))
    taken = {key_of(part) for name in known for part in [name, *re.split("[ -]", name)]}
    uses: dict[str, list[int]] = {}
    for key in sorted(places.keys() - taken, key=lambda key: (-len(places[key]), key)):
        phrase = max(sorted(spellings[key]), key=spellings[key].__getitem__)
        if len(places[key]) < _LEAST_USES or len(uses) == _MOST_TRIED:
            break
        is_noun = has_content_word(phrase) and usage.is_noun_like(lowercase_words(phrase)[-1])
        is_new = not taken.issuperset(map(key_of, phrase.split()))
        if is_noun and is_new and is_showable(phrase, names):
            uses[phrase] = sorted(places[key])
    if not uses:
        return {}
    likeness = (encode(list(uses)) @ encode([*_THE_WHOLE, *product_names]).T).max(axis=1)
    return {x: uses[x] for x, like in zip(uses, likeness, strict=True) if like < _LIKE_THE_WHOLE}


def _terms(sample: Statements, rows: Sequence[int]) -> Iterator[tuple[int, str]]:
    for place, row in enumerate(rows):
        aspects = filter(sample.clauses[row].holds, sample.reviews[sample.owners[row]].aspects)
        yield from ((place, spelling(aspect.term)) for aspect in aspects)


def _pairs(texts: Sequence[str], judging: Counter[str]) -> Iterator[tuple[int, str]]:
    """Such as "medical records", which people seldom judge, and so are seldom terms.

    A word that is often an opinion by itself, as in "poor service", would not name praise too.
    """
    split = [_WORD.findall(text.lower()) for text in texts]
    uses = Counter(word for words in split for word in words)
    usable = {x for x in uses if x.replace("-", "").isalpha() and not is_function_word(x)}
    usable = {word for word in usable if judging[word] < _JUDGES * uses[word]}
    pairs = [[pair for pair in pairwise(words) if usable.issuperset(pair)] for words in split]
    together = Counter((first, term_key(second)) for own in pairs for first, second in own)
    for place, own in enumerate(pairs):
        for first, second in own:
            count = together[first, term_key(second)]
            if count >= _BOUND * max(uses[first], uses[second] / 2):
                yield place, f"{first} {second}"
