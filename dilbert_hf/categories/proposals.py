"""Category names for a domain that has none: its terms, clustered by meaning."""

from collections import Counter, defaultdict
from collections.abc import Callable, Sequence

import numpy as np

from dilbert_hf.categories.vectors import TOPICLESS_WORDS, WordVectors
from dilbert_hf.data.categories import Category, Taxonomy
from dilbert_hf.data.records import Review
from dilbert_hf.lexicon.products import NameCorrections, judged_product_names
from dilbert_hf.lexicon.usage import WordUsage
from dilbert_hf.similarity.table import unit
from dilbert_hf.text.languages import content_word_test
from dilbert_hf.text.terms import spelling, term_key
from dilbert_hf.text.words import has_content_word, lowercase_words, word_spans

DEFAULT_COUNT = 14

_TERMS_PER_CATEGORY = 17
_EXAMPLES = 4  # each is bound to its category, so only the most typical terms
_MIN_CENTRALITY = 0.65  # of the most central term's, for one that is to be an example
_CAPITALISE_ALL_NOUNS = {"de", "lb"}


def propose_taxonomy(
    sentences: Sequence[str],
    tagged: Sequence[Review],
    count: int,
    vectors_with: Callable[[set[str]], WordVectors],
    languages: Sequence[str],
) -> Taxonomy | None:
    """Up to `count` categories, from what a tagger found in some of the sentences."""
    judged = count_tagged_terms(tagged)
    if len(judged) < count:  # in a small text, few terms are found twice
        judged = count_tagged_terms(tagged, least=1)
    if len(judged) < 2:
        judged |= _repeated_nouns(sentences, languages)
    if len(judged) < 2:
        return None
    words = {word for term in judged for word in lowercase_words(term)}
    groups = cluster_terms(judged, count, vectors_with(words))
    groups = [kept for terms in groups if (kept := list(filter(has_content_word, terms)))]
    if _CAPITALISE_ALL_NOUNS.isdisjoint(languages):
        groups = without_proper_names(groups, sentences)
    categories = [Category(name, examples=tuple(others[:_EXAMPLES])) for name, *others in groups]
    return Taxonomy.from_dict(Taxonomy(tuple(categories)).to_dict()) if categories else None


def cluster_terms(judged: Counter[str], count: int, known: WordVectors) -> list[list[str]]:
    """The most talked about group first, and in each the most typical terms."""
    from sklearn.cluster import KMeans

    subject = set(map(term_key, [*known.subject[:1], *TOPICLESS_WORDS]))  # the whole is no topic
    found = {
        t: known.sum(lowercase_words(t))
        for t, _ in judged.most_common()
        if term_key(t) not in subject
    }
    terms = [term for term in found if found[term].any()][: count * _TERMS_PER_CATEGORY]
    if not terms:
        return []
    vectors = unit(np.stack([found[term] for term in terms]))
    vectors = unit(vectors - vectors.mean(axis=0))
    counts = np.array([judged[term] for term in terms])
    weights = np.sqrt(counts)
    groups = min(count + count // 6, len(np.unique(vectors, axis=0)))  # odd terms fill the spares
    clustering = KMeans(groups, n_init=20, random_state=0)
    clusters = clustering.fit_predict(vectors, sample_weight=weights)
    centrality = (vectors * unit(clustering.cluster_centers_)[clusters]).sum(axis=1).clip(0)
    sizes = np.bincount(clusters, counts)
    coherence = np.bincount(clusters, weights * centrality) / np.bincount(clusters, weights).clip(1)
    kept = np.argsort(-coherence * sizes**0.1, kind="stable")[:count]
    typical_first = np.argsort(-(centrality**2) * weights, kind="stable")
    proposals = []
    for cluster in sorted(kept, key=lambda cluster: -sizes[cluster]):
        rows = [row for row in typical_first if clusters[row] == cluster]
        least = _MIN_CENTRALITY * centrality[rows].max(initial=0)
        if members := [terms[row] for row in rows if centrality[row] >= least]:
            name = term_key(members[0])
            # "Seats" and "seat comfort" would add nothing to the name "seat".
            others = {term_key(t): t for t in members if name not in term_key(t)}
            proposals.append([members[0], *others.values()])
    return proposals


def count_tagged_terms(tagged: Sequence[Review], least: int = 2) -> Counter[str]:
    """The terms that a tagger found at least so often, less those with a name of the product.

    An example pins all its forms, so they count as one, under the commonest.
    """
    names = set(map(term_key, judged_product_names(tagged, NameCorrections())))
    forms: dict[str, Counter[str]] = defaultdict(Counter)
    for term in (spelling(a.term) for review in tagged for a in review.aspects):
        if names.isdisjoint(map(term_key, [term, *term.split()])):
            forms[term_key(term)][term] += 1
    return Counter(
        {x.most_common(1)[0][0]: x.total() for x in forms.values() if x.total() >= least}
    )


def without_proper_names(groups: list[list[str]], sentences: Sequence[str]) -> list[list[str]]:
    """A category's name is shared with the tagger, so it must not be a person's."""
    uses = Counter(text[start:end] for text in sentences for start, end in word_spans(text))
    capitalised = Counter(w.lower() for w in uses.elements() if w[0].isupper() and not w.isupper())

    def is_name(word: str) -> bool:
        return capitalised[word] > 4 * (uses[word] + uses[word.upper()])

    kept = ([t for t in terms if not any(map(is_name, lowercase_words(t)))] for terms in groups)
    return list(filter(None, kept))


def _repeated_nouns(sentences: Sequence[str], languages: Sequence[str]) -> Counter[str]:
    usage, is_content = WordUsage([*map(lowercase_words, sentences)]), content_word_test(languages)
    repeated = (word for word, count in usage.counts.items() if count > 1 and is_content(word))
    return Counter({word: 1 for word in repeated if usage.is_noun_like(word)})
