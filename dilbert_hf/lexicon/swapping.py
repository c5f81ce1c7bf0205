"""Labelled source reviews rewritten to be about the target's terms."""

import random
from collections.abc import Iterator, Sequence
from itertools import accumulate

from dilbert_hf.data.records import Aspect, Review
from dilbert_hf.lexicon.terms import Lexicon
from dilbert_hf.tagging.tags import disjoint_layers

# So often an aspect gives way to a name of the product, and is then no aspect.
_PRODUCT_RATE = 0.15


def swap_terms(
    reviews: Sequence[Review], lexicon: Lexicon, copies: int, seed: int
) -> Iterator[Review]:
    """Turns "The fan is awful" into "The pad thai is awful", with the same sentiment."""
    if not lexicon.terms:
        return
    draw = random.Random(seed)
    terms, names = [" ".join(term) for term in lexicon.terms], lexicon.product_names
    term_weights = list(accumulate(lexicon.terms.values()))
    name_weights = [max(lexicon.usage.counts[name], 1) ** 0.5 for name in names]
    for review in list(reviews) * copies:
        by_span = {aspect.span: aspect for aspect in review.aspects}
        text, copied, aspects = "", 0, []
        for start, end in disjoint_layers(by_span)[0]:
            text += review.text[copied:start]
            if is_product := bool(names) and draw.random() < _PRODUCT_RATE:
                (term,) = draw.choices(names, name_weights)
            else:
                (term,) = draw.choices(terms, cum_weights=term_weights)
            term = term.capitalize() if review.text[start].isupper() else term
            if not is_product:
                sentiment = by_span[start, end].sentiment
                aspects.append(Aspect(term, len(text), len(text + term), sentiment=sentiment))
            text, copied = text + term, end
        yield Review(review.id, text + review.text[copied:], tuple(aspects))
