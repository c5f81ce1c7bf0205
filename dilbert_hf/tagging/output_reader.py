"""From all the heads' outputs to terms, opinions, the links between them, and clauses."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from itertools import compress
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from dilbert_hf.data.records import Aspect, Clause, Opinion
from dilbert_hf.errors import DilbertError
from dilbert_hf.tagging import outputs
from dilbert_hf.tagging.calibration import Scale
from dilbert_hf.tagging.clauses import agreeing, find_clauses
from dilbert_hf.tagging.config import TaggerConfig
from dilbert_hf.tagging.decoding import Decoder, Spans
from dilbert_hf.text.words import has_content_word

MentionKind = Literal["judged", "every"]
Found = tuple[list[Aspect], list[Opinion], list[Clause]]

_OUTSIDE = np.array([1, 0, 0, 0, 0, 0, 0], dtype=np.float32)  # among the polar tags
_NEGATIVE = np.array([0, 0, 0, 1, 1, 0, 0], dtype=np.float32)


class OutputReader:
    def __init__(
        self, id2label: Mapping[int, str], config: TaggerConfig, mentions: MentionKind | None
    ) -> None:
        if mentions not in (None, "judged", "every"):
            raise DilbertError(f"mentions is 'judged' or 'every', not {mentions!r}")
        if mentions and "every mention" not in config.heads:
            raise DilbertError("it learnt one kind of mention, so there is none to choose")
        self._decoder = Decoder(id2label, config.decoding)
        self._calibration = config.calibration
        self._finds_every_mention = mentions == "every"
        self.gives_opinions = "opinions" in config.heads
        self.gives_clauses = "clauses" in config.heads
        last = outputs.CLAUSE_SENTIMENTS if self.gives_clauses else outputs.KEYS
        self.width = last.stop if config.heads else len(id2label)

    def __call__(
        self,
        text: str,
        words: NDArray[np.int64],
        opens_sentence: NDArray[np.bool_],
        opens_review: NDArray[np.bool_],
        values: NDArray[np.float32],
    ) -> Found:
        """The arrays have a row for each word. An opinion's `aspect` counts over all of `text`."""
        if not (calibration := self._calibration):
            return self._decoder.spans(text, words, opens_sentence, values).aspects, [], []
        logits = values[:, outputs.TERMS] - calibration.term_leniency * _OUTSIDE
        if self._finds_every_mention:
            logits = logits + values[:, outputs.EVERY_MENTION][:, outputs.ROLE_OF_TAG]
        terms = self._decoder.spans(text, words, opens_sentence, logits)
        terms = _likely(terms, calibration.terms, lambda span: has_content_word(span.term))
        if not self.gives_opinions:
            return terms.aspects, [], []
        logits = values[:, outputs.OPINIONS] + calibration.complaint_leniency * _NEGATIVE
        found = self._decoder.spans(text, words, opens_sentence, logits, whole_contractions=True)
        # Where a complaint told as an event begins and ends is often unsure.
        found = _likely(found, calibration.opinions, lambda span: span.sentiment == "negative")
        links = _links(found, terms, opens_sentence, values)
        opinions = [
            Opinion(span.term, *span.span, aspect, span.sentiment, score=span.score)
            for span, judged in zip(found.aspects, links, strict=True)
            for aspect in judged or [None]
            # "No" says something only of a term.
            if judged or has_content_word(span.term)
        ]
        if not calibration.clauses:
            return terms.aspects, opinions, []
        clauses = find_clauses(
            text, words, opens_sentence, opens_review, values, terms, found, calibration.clauses
        )
        return *agreeing(terms.aspects, opinions, clauses), clauses


def _log_odds(chances: NDArray[np.float64]) -> NDArray[np.float64]:
    chances = chances.clip(1e-6, 1 - 1e-6)
    return np.log(chances / (1 - chances))


def _likely(spans: Spans, scale: Scale, may_be_plain: Callable[[Aspect], bool]) -> Spans:
    """Those with a fair chance of being exactly right, which becomes their score.

    A plain span stays too: the tagger may be torn between "meal" and "onboard meal".
    """
    roughly = np.array([span.score for span in spans.aspects], float)
    odds = scale.exactly * _log_odds(spans.chances) + scale.intercept
    scores = 1 / (1 + np.exp(-odds - scale.roughly * _log_odds(roughly)))
    is_kept = scores >= scale.minimum
    if scale.plain_from is not None:
        is_plain = ~is_kept & (roughly > scale.plain_from)
        is_kept[is_plain] = list(map(may_be_plain, compress(spans.aspects, is_plain)))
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
