"""Changing a labelled review, so that its aspects and opinions still point at their words."""

from collections.abc import Callable, Sequence
from dataclasses import replace

from dilbert_hf.data.records import Aspect, Review
from dilbert_hf.text import Span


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
    return replace(review, text=text, aspects=aspects, opinions=opinions)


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
