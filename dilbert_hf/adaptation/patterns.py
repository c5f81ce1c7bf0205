"""Adapting from patterns: plain judgements of the target's own terms and category names."""

from dilbert_hf.adaptation.lesson import Lesson, Material
from dilbert_hf.data.patterns import pattern_reviews
from dilbert_hf.tagging.rows import MADE_UP, labeled_rows

_COMMONEST_TERMS = 200


def pattern_lesson(material: Material, count: int) -> Lesson:
    """A category's name is a term whether or not the lexicon has it."""
    weights = material.lexicon.terms
    terms = sorted(weights, key=weights.__getitem__, reverse=True)[:_COMMONEST_TERMS]
    names = [name.lower() for name in material.categories]
    things = [*map(" ".join, terms), *names * max(1, len(terms) // (2 * len(names)))]
    reviews = pattern_reviews(things, count, material.seed)
    return Lesson(labeled=list(labeled_rows(reviews, material.tokenizer, MADE_UP)))
