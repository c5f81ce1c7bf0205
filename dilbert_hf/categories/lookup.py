"""A category for a term's words without context, for a tagger that has no word vectors."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import lru_cache

import numpy as np

from dilbert_hf.data.categories import OVERALL
from dilbert_hf.data.records import CategorizedAspect, Review, Span
from dilbert_hf.lexicon.terms import Lexicon
from dilbert_hf.similarity.table import UNRELATED, CategorySimilarity, unit
from dilbert_hf.text.words import lowercase_words

FILE_NAME = "categories.safetensors"

_MIN_FIT = 0.15
_PRODUCT_MARGIN = 0.15
_TEMPERATURE = 0.05


@dataclass(frozen=True)
class Lookup:
    table: CategorySimilarity
    product_names: tuple[str, ...] = ()

    def __call__(self, review: Review, sentences: Sequence[Span] | None = None) -> Review:
        def of(words: str) -> str | None:
            return categorize(self.table, words, self.product_names)

        aspects = [
            CategorizedAspect(**vars(replace(a, category=of(a.term)))) for a in review.aspects
        ]
        opinions = review.opinions and tuple(
            replace(o, category=of(o.text) if o.aspect is None else aspects[o.aspect].category)
            for o in review.opinions
        )
        return replace(review, aspects=tuple(aspects), opinions=opinions)


@lru_cache(maxsize=50_000)
def categorize(
    table: CategorySimilarity, term: str, product_names: tuple[str, ...] = ()
) -> str | None:
    """The category that best fits the term's known words, of which the last counts twice."""
    words = lowercase_words(term)
    for name in table.categories:
        if name.lower() == " ".join(words):
            return name
    if " ".join(words) in product_names:
        return OVERALL
    scores = table.lookup(words)
    scores = scores[scores.max(axis=1) > UNRELATED]
    if not len(scores):
        return None
    fit = (scores.sum(axis=0) + scores[-1]) / (len(scores) + 1)
    return table.categories[fit.argmax()] if fit.max() >= _MIN_FIT else None


def category_table(similarity: CategorySimilarity, lexicon: Lexicon) -> CategorySimilarity:
    """The similarity table, fitted to the terms of a text.

    A word that occurs once is left out: the table is shared, and it could be somebody's name.
    """
    names = [name.lower() for name in similarity.categories]
    counts, product_names = lexicon.usage.counts, lexicon.product_names
    words = [word for word in similarity.words if counts[word] > 1 or word in names]
    # Everything in a restaurant is a little like "restaurant", which would then take it all.
    bias = np.zeros((len(words), len(names)))
    if product := next((name for name in product_names if name in names), None):
        is_product = np.isin(words, [name for name in product_names if name not in names])
        bias[:, names.index(product)] = np.where(is_product, 2, -1) * _PRODUCT_MARGIN
    scores = similarity.lookup(words)
    vectors = similarity.vectors_of(words)
    if vectors.any():
        # A step of k-means: "service" comes to mean what the terms nearest to it mean here.
        members = np.exp((scores + bias) / _TEMPERATURE)
        weights = np.sqrt([counts[word] * (word in lexicon.heads) for word in words])
        centres = unit((members * (weights / members.sum(axis=1))[:, None]).T @ vectors)
        has_vector = vectors.any(axis=1)
        scores[has_vector] = (scores + vectors @ centres.T)[has_vector] / 2
    return CategorySimilarity(words, similarity.categories, (scores + bias).clip(-0.99, 1))
