"""Category names for a domain that has none: its terms, clustered by meaning."""

from collections import Counter
from collections.abc import Iterable

import numpy as np
from sklearn.cluster import KMeans

from dilbert_hf.categories.vectors import WordVectors
from dilbert_hf.data.categories import term_key
from dilbert_hf.lexicon.products import find_product_names
from dilbert_hf.lexicon.terms import definite_phrases, term_words
from dilbert_hf.lexicon.usage import WordUsage
from dilbert_hf.similarity.table import unit
from dilbert_hf.text.words import lowercase_words

_TERMS_PER_CATEGORY = 15
_TYPICAL_TERMS = 8
_MAX_INDEFINITENESS = 0.25  # stricter than for terms: a brand or "problem" is no category


def propose_categories(
    judged: Counter[str], count: int, known: WordVectors
) -> dict[str, list[str]]:
    """Up to `count` names, the most talked about first, each with its typical terms."""
    subject = set(map(term_key, known.subject[:1]))  # the product itself is no topic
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
    clustering = KMeans(min(count, len(np.unique(vectors, axis=0))), n_init=20, random_state=0)
    clusters = clustering.fit_predict(vectors, sample_weight=counts**0.75)
    centrality = (vectors * unit(clustering.cluster_centers_)[clusters]).sum(axis=1).clip(0)
    typical_first = np.argsort(-(centrality**2) * np.sqrt(counts), kind="stable")
    proposals = {}
    for cluster in np.argsort(-np.bincount(clusters, counts), kind="stable"):
        members = [terms[row] for row in typical_first if clusters[row] == cluster]
        if members:
            proposals[members[0]] = members[:_TYPICAL_TERMS]
    return proposals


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
