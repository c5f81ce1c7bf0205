"""Changing a labelled review, so that its aspects and opinions still point at their words."""

import re
from collections.abc import Callable, Sequence
from dataclasses import replace

from dilbert_hf.data.records import Aspect, Clause, Review
from dilbert_hf.text import Span

_STOP = re.compile(r"[.,;:!?…]+(?!\S)|[。，、！？¡¿]")
_CAPITALS = re.compile(r"[A-ZÀ-ÞА-Я]+")


def rewritten(review: Review, edits: Sequence[tuple[Span, str]]) -> Review:
    """The edits are in order and do not overlap. A mark that touches one takes all of it in."""
    text, copied = "", 0
    for (start, end), words in edits:
        text, copied = text + review.text[copied:start] + words, end
    text += review.text[copied:]

    def moved(start: int, end: int) -> tuple[str, int, int]:
        first, last = start, end
        for (a, b), words in edits:
            growth = len(words) - (b - a)
            first += growth if b <= start else min(0, a - start)
            last += growth + max(0, b - end) if a < end else 0
        return text[first:last], first, last

    aspects = tuple(Aspect(*moved(*a.span), sentiment=a.sentiment) for a in review.aspects)
    opinions = review.opinions and tuple(
        type(o)(*moved(*o.span), o.aspect, o.sentiment) for o in review.opinions
    )
    clauses = review.clauses and tuple(
        Clause(*moved(*c.span)[1:], c.sentiment) for c in review.clauses
    )
    return replace(review, text=text, aspects=aspects, opinions=opinions, clauses=clauses)


def run_together(reviews: Sequence[Review]) -> Review:
    """As one text in lower case and without punctuation, as some exports and people write."""
    parts = [rewritten(r, [(mark.span(), "") for mark in _STOP.finditer(r.text)]) for r in reviews]
    whole = Review(reviews[0].id, "")
    for part in parts:
        part = rewritten(part, [((0, 0), f"{whole.text} ")]) if whole.text else part
        opinions = part.opinions and tuple(
            o if o.aspect is None else replace(o, aspect=o.aspect + len(whole.aspects))
            for o in part.opinions
        )
        whole = replace(
            part,
            aspects=whole.aspects + part.aspects,
            opinions=None if opinions is None else (whole.opinions or ()) + opinions,
            clauses=(whole.clauses or ()) + (part.clauses or ()),
        )
    return rewritten(whole, [(x.span(), x[0].lower()) for x in _CAPITALS.finditer(whole.text)])


def with_aspects(review: Review, is_kept: Callable[[Aspect], bool]) -> Review:
    """An opinion whose aspect is left out stays, as one without a term."""
    kept = [number for number, aspect in enumerate(review.aspects) if is_kept(aspect)]
    if len(kept) == len(review.aspects):
        return review
    numbers: dict[int | None, int] = {old: new for new, old in enumerate(kept)}
    opinions = review.opinions and tuple(
        replace(opinion, aspect=numbers.get(opinion.aspect)) for opinion in review.opinions
    )
    return replace(review, aspects=tuple(review.aspects[n] for n in kept), opinions=opinions)
