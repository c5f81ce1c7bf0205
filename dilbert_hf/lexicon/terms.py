"""A domain's likely aspect terms, from its raw text and category names alone."""

from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import groupby

from dilbert_hf.data.records import Review
from dilbert_hf.lexicon.products import NameCorrections, find_product_names, nearness_to_categories
from dilbert_hf.lexicon.usage import COPULAS, DEFINITE, WordUsage
from dilbert_hf.similarity.table import CategorySimilarity
from dilbert_hf.text import Span
from dilbert_hf.text.stop_words import is_content_word
from dilbert_hf.text.words import lowercase_words

Phrase = tuple[str, ...]

_MAX_WORDS = 4
_MIN_SPECIFICITY = 2.5  # times as frequent as outside the source's aspects
_MIN_FIT = 0.3
_MIN_TERMS = 10
_NEAREST_WORDS = 5
_SURE = 0.5


@dataclass(frozen=True)
class Lexicon:
    terms: Mapping[Phrase, float]  # weighed by frequency and by nearness to a category
    term_words: Collection[str]  # what a term may be made of
    product_names: Sequence[str]
    usage: WordUsage

    @cached_property
    def heads(self) -> frozenset[str]:
        return frozenset(term[-1] for term in self.terms)

    def find(self, words: Sequence[str]) -> list[Span]:
        """The word ranges that look like terms, even if never seen whole. "MacBook Pro" is none."""
        return [
            (start, stop)
            for start, stop in _runs(words, self.term_words)
            if words[stop - 1] in self.heads
            and not (start and words[start - 1] in self.product_names)
        ]

    def find_product_names(self, words: Sequence[str]) -> list[Span]:
        """After a term's word, a name may end an aspect instead: "coffee machine"."""
        return [
            (start, start + len(name))
            for start, word in enumerate(words)
            for name in self._names_by_first_word.get(word, ())
            if list(words[start : start + len(name)]) == name
            and not (start and words[start - 1] in self.term_words)
        ]

    @cached_property
    def _names_by_first_word(self) -> dict[str, list[list[str]]]:
        names: dict[str, list[list[str]]] = {}
        for name in filter(None, map(str.split, self.product_names)):
            names.setdefault(name[0], []).append(name)
        return names


def build_lexicon(
    texts: Iterable[str],
    similarity: CategorySimilarity,
    labeled: Sequence[Review] = (),
    corrections: NameCorrections | None = None,
) -> Lexicon:
    """`texts` are the target's sentences. The labelled source shows which words are commonplace."""
    sentences = [lowercase_words(text) for text in texts]
    usage = WordUsage(sentences)
    names = find_product_names(usage, similarity, corrections)
    words = _term_words(usage, names, labeled)
    nearness = dict(zip(words, nearness_to_categories(similarity, words, names), strict=True))
    phrases, as_subject = _definite_phrases(sentences, usage, nearness)
    as_head = _head_counts(phrases)
    terms = {}
    for phrase, count in phrases.items():
        near, head = max(map(nearness.__getitem__, phrase)), phrase[-1]
        # What reviewers pass judgement on ("the menu is") needs less support from a category.
        if near + 0.5 * as_subject[head] / (as_head[head] + 3) > _MIN_FIT:
            terms[phrase] = count**0.6 * max(near, 0.01)
    if len(terms) < _MIN_TERMS:  # too little text, or not English
        for category in similarity.categories:
            nearest = similarity.nearest(category, _NEAREST_WORDS)
            terms |= {(word,): max(near, 0.01) for word, near in nearest if word in nearness}
    return Lexicon(terms, frozenset(words), names, usage)


def lexicon_of_tagged(
    texts: Iterable[str], tagged: Iterable[Review], product_names: Sequence[str]
) -> Lexicon:
    """For any language: the terms are those that a tagger is sure of."""
    found = (aspect for review in tagged for aspect in review.aspects)
    sure = Counter(tuple(a.term.lower().split()) for a in found if (a.score or 0) >= _SURE)
    terms = {term: count**0.6 for term, count in sure.items()}
    words = frozenset(word for term in terms for word in term)
    usage = WordUsage([lowercase_words(text) for text in texts])
    return Lexicon(terms, words, product_names, usage)


def _term_words(
    usage: WordUsage, product_names: Collection[str], labeled: Sequence[Review] = ()
) -> list[str]:
    """Nouns that are typical of the text, and words that the source mostly has in aspects."""
    inside = Counter(
        w for r in labeled for aspect in r.aspects for w in lowercase_words(aspect.term)
    )
    outside = Counter(word for review in labeled for word in lowercase_words(review.text)) - inside
    scale = _MIN_SPECIFICITY * usage.counts.total() / max(outside.total(), 1)

    def is_term_word(word: str) -> bool:
        if inside[word] > outside[word] and inside[word] + outside[word] >= 3:
            return True
        return usage.counts[word] >= scale * outside[word] and usage.is_noun_like(word)

    return [w for w in usage.content_words if w not in product_names and is_term_word(w)]


def _definite_phrases(
    sentences: Iterable[Sequence[str]], usage: WordUsage, words: Collection[str]
) -> tuple[Counter[Phrase], Counter[str]]:
    """Whole noun phrases after "the", and how often each last word then comes before "is"."""
    phrases: Counter[Phrase] = Counter()
    as_subject: Counter[str] = Counter()
    for sentence in sentences:
        for start, stop in _runs(sentence, words):
            following = sentence[stop] if stop < len(sentence) else "."
            is_whole = not is_content_word(following) and following not in "-'"
            if start and sentence[start - 1] in DEFINITE and is_whole:
                phrases[tuple(sentence[start:stop])] += 1
                as_subject[sentence[stop - 1]] += following in COPULAS
    heads = {
        head
        for head, count in _head_counts(phrases).items()
        if count >= 0.05 * usage.counts[head] and usage.indefiniteness(head) < 0.5
    }
    return Counter({phrase: n for phrase, n in phrases.items() if phrase[-1] in heads}), as_subject


def _head_counts(phrases: Counter[Phrase]) -> Counter[str]:
    return Counter(phrase[-1] for phrase in phrases.elements())


def _runs(sentence: Sequence[str], words: Collection[str]) -> Iterator[Span]:
    start = 0
    for is_run, members in groupby(sentence, words.__contains__):
        stop = start + len(list(members))
        if is_run and stop - start <= _MAX_WORDS:
            yield start, stop
        start = stop
