"""From all the heads' outputs to terms, opinions and the links between them."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from itertools import compress
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from dilbert_hf.data.records import Aspect, Opinion
from dilbert_hf.errors import DilbertError
from dilbert_hf.tagging import outputs
from dilbert_hf.tagging.config import TaggerConfig
from dilbert_hf.tagging.decoding import Decoder, Spans
from dilbert_hf.text.words import has_content_word

Mentions = Literal["judged", "every"]


@dataclass(frozen=True)
class _Scale:
    """A line in log-odds, from what the tags say of a span to its chance of being exactly right."""

    exactly: float  # the slope for the chance that they give this very span
    roughly: float  # and for the mean chance that its words are in any span
    intercept: float
    minimum: float  # the lowest score that is kept,
    is_plain: Callable[[Aspect], bool] | None = None  # unless only the span's edges are in doubt

    def scores(self, spans: Spans) -> NDArray[np.float64]:
        odds = self.exactly * _log_odds(spans.chances) + self.intercept
        odds += self.roughly * _log_odds(np.array([span.score for span in spans.aspects], float))
        return 1 / (1 + np.exp(-odds))


def _is_plain_term(span: Aspect) -> bool:
    """The tagger may be torn between "entertainment" and "onboard entertainment"."""
    return (span.score or 0) > 0.8 and has_content_word(span.term)


def _is_plain_complaint(span: Aspect) -> bool:
    """Where a complaint told as an event begins and ends is often unsure."""
    return (span.score or 0) > 0.7 and span.sentiment == "negative"


# These were fitted on the train splits of domains that the general tagger had not seen.
_TERMS = _Scale(0.74, 0, -0.64, 0.25)
# Learning its own tags makes a tagger too sure.
_ADAPTED_TERMS = _Scale(0.57, 0, -1.09, 0.28, _is_plain_term)
_OPINIONS = _Scale(0.58, 0.41, -1.15, 0.3, _is_plain_complaint)
# Doubtful spans are dropped by their score, so a word may be let into a term more readily.
_TERM_LENIENCY = np.array([-0.7, 0, 0, 0, 0, 0, 0], dtype=np.float32)
# A mixture of public sets is mostly praise, and a missed complaint costs more than a false one.
_COMPLAINT_LENIENCY = np.array([0, 0, 0, 1, 1, 0, 0], dtype=np.float32)


class OutputReader:
    def __init__(
        self, id2label: Mapping[int, str], config: TaggerConfig, mentions: Mentions | None
    ) -> None:
        if mentions not in (None, "judged", "every"):
            raise DilbertError(f"mentions is 'judged' or 'every', not {mentions!r}")
        if mentions and "every mention" not in config.heads:
            raise DilbertError("it learnt one kind of mention, so there is none to choose")
        self._decoder = Decoder(id2label, config.decoding)
        self._has_heads = bool(config.heads)
        self._finds_every_mention = mentions == "every"
        self._term_scale = _ADAPTED_TERMS if config.category_table else _TERMS
        self._opinion_shift = _COMPLAINT_LENIENCY * ("every mention" in config.heads)
        self.gives_opinions = "opinions" in config.heads
        self.width = outputs.WIDTH if config.heads else len(id2label)

    def __call__(
        self,
        text: str,
        words: NDArray[np.int64],
        opens_sentence: NDArray[np.bool_],
        values: NDArray[np.float32],
    ) -> tuple[list[Aspect], list[Opinion]]:
        """The arrays have a row for each word. An opinion's `aspect` counts over all of `text`."""
        if not self._has_heads:
            return self._decoder.spans(text, words, opens_sentence, values).aspects, []
        logits = values[:, outputs.TERMS] + _TERM_LENIENCY
        if self._finds_every_mention:
            logits = logits + values[:, outputs.EVERY_MENTION][:, outputs.ROLE_OF_TAG]
        terms = self._decoder.spans(text, words, opens_sentence, logits)
        terms = _likely(terms, self._term_scale)
        if not self.gives_opinions:
            return terms.aspects, []
        logits = values[:, outputs.OPINIONS] + self._opinion_shift
        found = self._decoder.spans(text, words, opens_sentence, logits, whole_contractions=True)
        found = _likely(found, _OPINIONS)
        links = _links(found, terms, opens_sentence, values)
        return terms.aspects, [
            Opinion(span.term, *span.span, aspect, span.sentiment, score=span.score)
            for span, judged in zip(found.aspects, links, strict=True)
            for aspect in judged or [None]
            # "No" says something only of a term.
            if judged or has_content_word(span.term)
        ]


def _log_odds(chances: NDArray[np.float64]) -> NDArray[np.float64]:
    chances = chances.clip(1e-6, 1 - 1e-6)
    return np.log(chances / (1 - chances))


def _likely(spans: Spans, scale: _Scale) -> Spans:
    """Those with a fair chance of being exactly right, which becomes their score."""
    scores = scale.scores(spans)
    is_kept = scores >= scale.minimum
    if scale.is_plain:
        is_kept[~is_kept] = [scale.is_plain(span) for span in compress(spans.aspects, ~is_kept)]
    kept = np.flatnonzero(is_kept)
    aspects = [replace(spans.aspects[n], score=round(float(scores[n]), 4)) for n in kept]
    return Spans(aspects, spans.firsts[kept], spans.lasts[kept], scores[kept])


def _links(
    opinions: Spans, terms: Spans, opens_sentence: NDArray[np.bool_], values: NDArray[np.float32]
) -> list[list[int | None]]:
    """For each opinion, the terms of its own sentence that it judges."""
    sentence = opens_sentence.cumsum() - 1
    position = np.arange(len(sentence)) - np.flatnonzero(opens_sentence)[sentence]
    turns = outputs.rotation(position.max() + 1)

    def vectors(spans: Spans, part: slice) -> NDArray[np.float32]:
        lengths = spans.lasts + 1 - spans.firsts
        starts = lengths.cumsum() - lengths
        rows = np.repeat(spans.firsts - starts, lengths) + np.arange(lengths.sum())
        rotated = values[rows, part].view(np.complex64) * turns[position[rows]]
        return np.add.reduceat(rotated.view(np.float32), starts) / lengths[:, None]

    queries, keys = vectors(opinions, outputs.QUERIES), vectors(terms, outputs.KEYS)
    nearby = (
        np.searchsorted(sentence[terms.firsts], sentence[opinions.firsts], side).tolist()
        for side in ("left", "right")
    )
    return [
        (first + np.flatnonzero(keys[first:stop] @ query > 0)).tolist()
        for query, first, stop in zip(queries, *nearby, strict=True)
    ]
