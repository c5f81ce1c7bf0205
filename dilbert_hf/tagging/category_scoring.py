"""Category accuracy on the true terms, beside what two ways without a model would reach."""

import re
from collections import Counter
from collections.abc import Sequence
from statistics import fmean
from typing import Any

from dilbert_hf.data.records import Categorize, Review


def score_categories(
    gold: Sequence[Review], categorize: Categorize, names: Sequence[str]
) -> dict[str, Any]:
    """Empty if the labels have no category among `names`. A null category counts as wrong.

    The categories are given to the true terms, with their true opinions.
    """
    cases: list[tuple[str, str | None, set[str]]] = []  # the term, its category, the right ones
    for review, found in zip(gold, categorize(gold), strict=True):
        truth: dict[tuple[int, int], tuple[str, set[str]]] = {}
        for aspect in review.aspects:
            if aspect.category:
                _, right = truth.setdefault(aspect.span, (aspect.term, set()))
                right.update(_names_for(aspect.category, names))
        given = {aspect.span: aspect.category for aspect in found.aspects}
        cases += [(term, given.get(span), right) for span, (term, right) in truth.items()]
    votes = Counter(name for *_, right in cases for name in right)
    if not votes:
        return {}
    return {
        "category": {
            "accuracy": fmean(chosen in right for _, chosen, right in cases),
            "commonest": votes.most_common(1)[0][1] / len(cases),
            "string_match": fmean(_named_in(term, names) in right for term, _, right in cases),
            "support": len(cases),
        }
    }


def _names_for(label: str, names: Sequence[str]) -> list[str]:
    """The whole label, else its entity: FOOD of `FOOD#PRICES`, or either of `food_drinks style`."""
    entity = _stems(re.split(r"[#\s]", label.strip())[0])
    for wanted in ([_stems(label)], [entity], [[word] for word in entity]):
        if found := [name for name in names if _stems(name) in wanted]:
            return found
    return []


def _named_in(term: str, names: Sequence[str]) -> str | None:
    return next((name for name in names if {*_stems(name)} <= {*_stems(term)}), None)


def _stems(text: str) -> list[str]:
    return [word.removesuffix("s") for word in re.findall(r"[^\W_]+", text.lower())]
