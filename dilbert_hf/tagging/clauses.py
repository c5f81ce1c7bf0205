"""From the clause head's outputs to clauses, with which the terms and opinions then agree."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from dilbert_hf.data.records import SENTIMENTS, Aspect, Clause, Opinion
from dilbert_hf.tagging import outputs
from dilbert_hf.tagging.calibration import ClauseCalibration
from dilbert_hf.tagging.decoding import Spans, softmax
from dilbert_hf.tagging.tags import NEGATIVE, POSITIVE

_OPPOSED = {"positive", "negative"}
_PLAIN = 0.9  # an opinion's score
_OPENING_MARKS = '(["“«¿¡'


def find_clauses(
    text: str,
    words: NDArray[np.int64],
    opens_sentence: NDArray[np.bool_],
    opens_review: NDArray[np.bool_],
    values: NDArray[np.float32],
    terms: Spans,
    opinions: Spans,
    calibration: ClauseCalibration,
) -> list[Clause]:
    """The arrays have a row for each word. Every word is in one clause, and no mark is in two."""
    may_open = _may_open(text, words, [terms, opinions]) & ~opens_sentence
    opening = np.where(may_open, values[:, outputs.OPENS_CLAUSE], -np.inf)
    firsts = _firsts(opening, opens_sentence, opinions)
    lengths = np.diff(firsts, append=len(words))
    logits = np.add.reduceat(values[:, outputs.CLAUSE_SENTIMENTS], firsts) / lengths[:, None]
    tone = _tone_of_the_rest(softmax(logits), opens_review[firsts].cumsum() - 1)
    # "The Wi-Fi was slow" is a complaint, however glad the rest of its review is.
    is_plain = [x.sentiment == "negative" and (x.score or 0) > _PLAIN for x in opinions.aspects]
    plain = np.searchsorted(firsts, opinions.firsts[is_plain], side="right") - 1
    tone[plain] = tone[plain].clip(0)
    logits[:, NEGATIVE] += calibration.leniency + calibration.context * tone
    chances = softmax(logits)
    return [
        Clause(start, end, SENTIMENTS[sentiment], score=score)
        for start, end, sentiment, score in zip(
            words[firsts, 0].tolist(),
            words[firsts + lengths - 1, 1].tolist(),
            chances.argmax(axis=1).tolist(),
            chances.max(axis=1).round(4).tolist(),
            strict=True,
        )
    ]


def agreeing(
    aspects: Sequence[Aspect], opinions: Sequence[Opinion], clauses: Sequence[Clause]
) -> tuple[list[Aspect], list[Opinion]]:
    """Only a clause that complains holds a negative opinion, and a term follows its opinions.

    Gloomy words that judge nothing, as in "our dog fell very ill", are no opinion at all.
    """
    starts = [clause.start for clause in clauses]

    def around(marks: Sequence[Aspect | Opinion]) -> list[Clause]:
        rows = np.searchsorted(starts, [mark.start for mark in marks], side="right") - 1
        return [clauses[row] for row in rows.tolist()]

    kept, felt = [], dict[int | None, list[str | None]]()
    for opinion, clause in zip(opinions, around(opinions), strict=True):
        if opinion.sentiment == "negative" != clause.sentiment:
            if opinion.aspect is None and clause.sentiment == "neutral":
                continue
            opinion = replace(opinion, sentiment=clause.sentiment)
        kept.append(opinion)
        felt.setdefault(opinion.aspect, []).append(opinion.sentiment)

    def settled(number: int, aspect: Aspect, clause: Clause) -> Aspect:
        if judged := felt.get(number):
            sentiment = aspect.sentiment if aspect.sentiment in judged else judged[0]
        else:
            is_at_stake = "negative" in (aspect.sentiment, clause.sentiment)
            sentiment = clause.sentiment if is_at_stake else aspect.sentiment
        if sentiment == aspect.sentiment:
            return aspect
        return replace(aspect, sentiment=sentiment, sentiment_score=clause.score)

    return list(map(settled, range(len(aspects)), aspects, around(aspects))), kept


def _may_open(text: str, words: NDArray[np.int64], marks: Sequence[Spans]) -> NDArray[np.bool_]:
    """Not within a term or an opinion, nor at a comma or the like."""
    steps = np.zeros(len(words) + 1, int)
    for spans in marks:
        steps[spans.firsts + 1] += 1
        steps[spans.lasts + 1] -= 1
    letters = (text[start] for start in words[:, 0].tolist())
    is_word = np.array([letter.isalnum() or letter in _OPENING_MARKS for letter in letters])
    return is_word & (steps[:-1].cumsum() == 0)


def _firsts(
    opening: NDArray[np.float32], opens_sentence: NDArray[np.bool_], opinions: Spans
) -> NDArray[np.intp]:
    """The row of each clause's first word. Of "but" and the word after it, the likelier opens."""
    is_peak = (opening > np.roll(opening, 1)) & (opening >= np.roll(opening, -1))
    opens = opens_sentence | (is_peak & (opening > 0))
    # Praise and a complaint are two statements, however the sentence joins them.
    for number, pair in enumerate(pairwise(opinions.aspects)):
        between = slice(opinions.lasts[number] + 1, opinions.firsts[number + 1] + 1)
        if {x.sentiment for x in pair} == _OPPOSED and not opens[between].any():
            likeliest = between.start + opening[between].argmax()
            opens[likeliest] = np.isfinite(opening[likeliest])
    return np.flatnonzero(opens)


def _tone_of_the_rest(
    chances: NDArray[np.float64], reviews: NDArray[np.intp]
) -> NDArray[np.float64]:
    """From -1 where the review's other clauses all praise, to 1 where they all complain."""

    def of_the_rest(values: NDArray[np.float64]) -> NDArray[np.float64]:
        return np.bincount(reviews, values)[reviews] - values

    complaint, praise = of_the_rest(chances[:, NEGATIVE]), of_the_rest(chances[:, POSITIVE])
    return (complaint - praise) / (complaint + praise + 1)
