"""Learning from patterns: plain judgements of a domain's own terms and category names."""

from collections.abc import Sequence

from dilbert_hf.adaptation.parts import ExtraTraining, TargetText
from dilbert_hf.data.patterns import pattern_reviews
from dilbert_hf.data.sources import Source
from dilbert_hf.encoders.pieces import FastTokenizer
from dilbert_hf.tagging.rows import MADE_UP, labeled_rows

_COMMONEST_TERMS = 200


def from_patterns(target: TargetText, count: int) -> ExtraTraining:
    """A category's name is a term whether or not the lexicon has it."""
    weights = target.lexicon.terms
    terms = sorted(weights, key=weights.__getitem__, reverse=True)[:_COMMONEST_TERMS]
    names = [name.lower() for name in target.categories]
    things = [*map(" ".join, terms), *names * max(1, len(terms) // (2 * len(names)))]
    reviews = pattern_reviews(things, count, target.seed)
    return ExtraTraining(labeled=list(labeled_rows(reviews, target.tokenizer, MADE_UP)))


def from_source_patterns(
    sources: Sequence[Source], count: int, tokenizer: FastTokenizer, seed: int
) -> ExtraTraining:
    named = [source for source in sources if source.marks_every_mention] or sources
    terms = [a.term.lower() for s in named for review in s.reviews for a in review.aspects]
    reviews = pattern_reviews(terms, count, seed)
    return ExtraTraining(labeled=list(labeled_rows(reviews, tokenizer, MADE_UP)))
