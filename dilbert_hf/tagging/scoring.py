"""Exact-match precision, recall and F1 of character spans, through `evaluate` and seqeval."""

from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from itertools import pairwise
from typing import Any

import datasets
import evaluate
from seqeval.metrics import classification_report
from seqeval.scheme import IOB2

from dilbert_hf.data.records import SENTIMENTS, Review
from dilbert_hf.tagging.tags import TAGS, disjoint_layers, spans_to_tags
from dilbert_hf.text import Span
from dilbert_hf.text.terms import spelling
from dilbert_hf.text.words import lowercase_words


class StrictSpanF1(evaluate.Metric):
    """seqeval's strict IOB2 mode. `evaluate.load("seqeval")` would fetch code from the Hub."""

    def _info(self) -> evaluate.MetricInfo:
        tags = datasets.List(datasets.Value("string"))
        return evaluate.MetricInfo(
            description="Exact-match F1 of spans in IOB2 tags. An I with no B opens no span.",
            citation="",
            features=datasets.Features({"predictions": tags, "references": tags}),
        )

    def _compute(self, predictions: Any, references: Any) -> dict[str, float]:
        report = classification_report(
            list(references),
            list(predictions),
            mode="strict",
            scheme=IOB2,
            output_dict=True,
            zero_division=0,
        )["micro avg"]
        return {
            "precision": float(report["precision"]),
            "recall": float(report["recall"]),
            "f1": float(report["f1-score"]),
            "support": int(report["support"]),
        }


def score(
    gold: Sequence[Review], predicted: Sequence[Review], categories: Collection[str] = ()
) -> dict[str, Any]:
    """With categories, adds the paper's second score: aspects that are their names do not count."""
    scores: dict[str, Any] = _score(gold, predicted, set())
    if categories:
        names = {tuple(lowercase_words(name)) for name in categories}
        scores["without_category_names"] = _score(gold, predicted, names)
    return scores | _sentiment_scores(gold, predicted) | _triplet_scores(gold, predicted)


def commonest_errors(
    gold: Sequence[Review], predicted: Sequence[Review], limit: int
) -> dict[str, list[tuple[str, int]]]:
    """A wrong boundary is in both lists: the true term is missed, and the found one is false."""

    def only_in(these: Sequence[Review], others: Sequence[Review]) -> list[tuple[str, int]]:
        terms = (
            spelling(review.text[start:end])
            for review, other in zip(these, others, strict=True)
            for start, end in sorted(
                {a.span for a in review.aspects} - {a.span for a in other.aspects}
            )
        )
        return Counter(terms).most_common(limit)

    return {"misses": only_in(gold, predicted), "false_alarms": only_in(predicted, gold)}


def _sentiment_scores(gold: Sequence[Review], predicted: Sequence[Review]) -> dict[str, Any]:
    """Span and sentiment together. A true span without one of the three counts on neither side."""
    hits = matched = expected = found = 0
    for true_review, review in zip(gold, predicted, strict=True):
        truth: dict[Span, set[str | None]] = {}
        for aspect in true_review.aspects:
            truth.setdefault(aspect.span, set()).update({aspect.sentiment} & {*SENTIMENTS})
        expected += sum(map(bool, truth.values()))
        for aspect in review.aspects:
            if aspect.sentiment and truth.get(aspect.span) != set():
                found += 1
                matched += aspect.span in truth
                hits += aspect.sentiment in truth.get(aspect.span, ())
    if not (expected and found):
        return {}
    scores = {"precision": hits / found, "recall": hits / expected}
    scores |= {"f1": 2 * hits / (found + expected), "support": expected}
    return {"with_sentiment": scores, "sentiment_accuracy": hits / max(matched, 1)}


def _triplet_scores(gold: Sequence[Review], predicted: Sequence[Review]) -> dict[str, Any]:
    """Term, opinion and sentiment together. An opinion without a term is right only without one."""

    def triplets(reviews: Sequence[Review]) -> set[tuple[Any, ...]]:
        return {
            (number, o.aspect is not None and review.aspects[o.aspect].span, o.span, o.sentiment)
            for number, review in enumerate(reviews)
            if gold[number].opinions is not None
            for o in review.opinions or ()
        }

    expected, found = triplets(gold), triplets(predicted)
    if not expected or all(review.opinions is None for review in predicted):
        return {}
    hits = len(expected & found)
    scores = {"precision": hits / max(len(found), 1), "recall": hits / len(expected)}
    scores |= {"f1": 2 * hits / (len(found) + len(expected)), "support": len(expected)}
    return {"triplets": scores}


def _score(
    gold: Sequence[Review], predicted: Sequence[Review], left_out: set[tuple[str, ...]]
) -> dict[str, Any]:
    def spans(review: Review) -> set[Span]:
        return {a.span for a in review.aspects if tuple(lowercase_words(a.term)) not in left_out}

    pairs = [
        pair
        for expected, found in zip(gold, predicted, strict=True)
        for pair in _tag_pairs(spans(expected), spans(found))
    ]
    if not pairs:
        return {"precision": 0.0, "recall": 0.0, "f1": 0.0, "support": 0}
    references, predictions = zip(*pairs, strict=True)
    metric = StrictSpanF1(keep_in_memory=True)
    return metric.compute(predictions=predictions, references=references)


def _tag_pairs(gold: set[Span], predicted: set[Span]) -> Iterator[tuple[list[str], list[str]]]:
    """Both sides as tags over the stretches between any two span edges, which loses nothing."""
    stretches = list(pairwise(sorted({edge for span in gold | predicted for edge in span})))

    def tags(spans: Collection[Span]) -> list[str]:
        return [TAGS[tag] for tag in spans_to_tags(stretches, spans)]

    if stretches:
        outermost, *nested = disjoint_layers(gold)
        yield tags(outermost), tags(predicted.difference(*nested))
        for layer in nested:
            yield tags(layer), tags(predicted.intersection(layer))
