"""Category names for a domain that has none: its terms, clustered by meaning."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence

import numpy as np
from sklearn.cluster import KMeans

from dilbert_hf.categories.assigning import GENERAL_WORDS
from dilbert_hf.categories.vectors import WordVectors
from dilbert_hf.data.categories import term_key
from dilbert_hf.data.records import Review
from dilbert_hf.lexicon.products import NameCorrections, find_product_names, judged_product_names
from dilbert_hf.lexicon.terms import definite_phrases, term_words
from dilbert_hf.lexicon.usage import WordUsage
from dilbert_hf.similarity.table import unit
from dilbert_hf.text.words import lowercase_words

_TERMS_PER_CATEGORY = 17
_TYPICAL_TERMS = 8
_MIN_CENTRALITY = 0.65  # of the most central term's, for one that is to be an example
_MAX_INDEFINITENESS = 0.25  # stricter than for terms: a brand or "problem" is no category


def propose_categories(
    judged: Counter[str], count: int, known: WordVectors
) -> dict[str, list[str]]:
    """Up to `count` names, the most talked about first, each with its typical terms."""
    subject = set(map(term_key, [*known.subject[:1], *GENERAL_WORDS]))  # the whole is no topic
    found = {
        t: known.sum(lowercase_words(t))
        for t, _ in judged.most_common()
        if term_key(t) not in subject
    }
    terms = [term for term in found if found[term].any()][: count * _TERMS_PER_CATEGORY]
    if not terms:
        return {}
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
    proposals = {}
    for cluster in sorted(kept, key=lambda cluster: -sizes[cluster]):
        rows = [row for row in typical_first if clusters[row] == cluster]
        least = _MIN_CENTRALITY * centrality[rows].max(initial=0)
        if members := [terms[row] for row in rows if centrality[row] >= least]:
            name = term_key(members[0])
            # "Seats" and "seat comfort" would add nothing to the name "seat".
            others = {term_key(t): t for t in members if name not in term_key(t)}
            proposals[members[0]] = [members[0], *others.values()][:_TYPICAL_TERMS]
    return proposals


def count_tagged_terms(tagged: Sequence[Review]) -> Counter[str]:
    """The terms that a tagger found more than once, less those with a name of the product.

    An example pins all its forms, so they count as one, under the commonest.
    """
    names = set(map(term_key, judged_product_names(tagged, NameCorrections())))
    forms: dict[str, Counter[str]] = defaultdict(Counter)
    for term in (" ".join(a.term.lower().split()) for review in tagged for a in review.aspects):
        if names.isdisjoint(map(term_key, [term, *term.split()])):
            forms[term_key(term)][term] += 1
    return Counter({x.most_common(1)[0][0]: x.total() for x in forms.values() if x.total() > 1})


def count_judged_terms(texts: Iterable[str]) -> Counter[str]:
    """How often each term is the subject of a verdict. A word stands for the phrases it ends."""
    sentences = [lowercase_words(text) for text in texts]
    usage = WordUsage(sentences)
    words = set(term_words(usage, find_product_names(usage, None)))
    phrases, as_subject = definite_phrases(sentences, usage, words)
    judged: Counter[str] = Counter()
    seen = set()
    for phrase, _ in phrases.most_common():
        if (head := phrase[-1]) not in seen and usage.indefiniteness(head) < _MAX_INDEFINITENESS:
            forms = {head, f"{head}s", head.removesuffix("s")}
            seen |= forms
            is_bare = phrases[(head,)] >= 0.2 * phrases[phrase]  # "life" is "battery life"
            judged[head if is_bare else " ".join(phrase)] = sum(as_subject[f] for f in forms)
    return +judged
