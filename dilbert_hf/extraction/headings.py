"""A heading such as "cons" settles what a bare "The parking" means."""

import re
from dataclasses import replace

from dilbert_hf.data.records import Aspect, Clause, Opinion, Review

_SURE = 0.9
# "Friendlier staff" and "low stress" mean what their heading says, unlike "it was lovely".
_STATEMENT = re.compile(
    r"(?i)\b(is|are|was|were|am|but|(do|did|is|are|was|wo)n\W?t|it\W?s|loved?|enjoy(ed)?|hated?"
    r"|sucks?|great|best|amazing|awesome|terrible|horrible|awful|worst)\b"
)


def settled_by_heading(review: Review) -> Review:
    """Only a whole statement, of which the tagger is sure, may go against its heading."""
    if not (headed := [part for part in review.parts if part.sentiment]):
        return review

    def asked(mark: Aspect | Opinion | Clause) -> str | None:
        return next((x.sentiment for x in headed if x.start <= mark.start < x.end), None)

    def stands(clause: Clause) -> bool:
        is_judged = any(map(clause.holds, review.opinions or ()))
        is_contrary = clause.sentiment not in (None, "neutral", asked(clause))
        is_sure = is_judged and is_contrary and (clause.score or 0) >= _SURE
        return is_sure and bool(_STATEMENT.search(review.text, *clause.span))

    standing = [clause for clause in review.clauses or () if asked(clause) and stands(clause)]

    def sentiment(mark: Aspect | Opinion | Clause) -> str | None:
        is_kept = any(clause.start <= mark.start < clause.end for clause in standing)
        return mark.sentiment if is_kept else asked(mark) or mark.sentiment

    def term(aspect: Aspect) -> Aspect:
        if (settled := sentiment(aspect)) == aspect.sentiment:
            return aspect
        return replace(aspect, sentiment=settled, sentiment_score=None)

    def statement(clause: Clause) -> Clause:
        settled = sentiment(clause)
        return (
            clause
            if settled == clause.sentiment
            else replace(clause, sentiment=settled, score=None)
        )

    opinions = review.opinions and tuple(
        replace(o, sentiment=sentiment(o)) for o in review.opinions
    )
    clauses = review.clauses and tuple(map(statement, review.clauses))
    return replace(
        review, aspects=tuple(map(term, review.aspects)), opinions=opinions, clauses=clauses
    )
