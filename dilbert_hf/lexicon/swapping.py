"""Labelled source reviews rewritten to be about the target's terms."""

import random
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import accumulate

from dilbert_hf.data.records import Review
from dilbert_hf.data.rewriting import rewritten, with_aspects
from dilbert_hf.lexicon.terms import Lexicon
from dilbert_hf.tagging.tags import disjoint_layers

# So often an aspect gives way to a name of the product.
_PRODUCT_RATE = 0.15


def swap_terms(
    reviews: Sequence[Review],
    lexicon: Lexicon,
    copies: int,
    seed: int,
    product_is_aspect: bool = False,
) -> Iterator[Review]:
    """Turns "The fan is awful" into "The pad thai is awful", with the same sentiment."""
    if not lexicon.terms:
        return
    draw = random.Random(seed)
    terms, names = [" ".join(term) for term in lexicon.terms], lexicon.product_names
    term_weights = list(accumulate(lexicon.terms.values()))
    name_weights = [max(lexicon.usage.counts[name], 1) ** 0.5 for name in names]

    def swapped(review: Review) -> Review:
        edits, marked = [], set()
        for span in disjoint_layers(aspect.span for aspect in review.aspects)[0]:
            if names and draw.random() < _PRODUCT_RATE:
                (term,) = draw.choices(names, name_weights)
            else:
                (term,) = draw.choices(terms, cum_weights=term_weights)
            edits.append((span, term.capitalize() if review.text[span[0]].isupper() else term))
            if product_is_aspect or term not in names:
                marked.add(span)
        kept = with_aspects(review, lambda aspect: aspect.span in marked)
        return replace(rewritten(kept, edits), columns={})

    yield from map(swapped, list(reviews) * copies)
