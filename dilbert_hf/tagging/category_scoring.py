"""Category accuracy on the true terms, beside what two ways without a model would reach."""

import re
from collections import Counter
from collections.abc import Callable, Sequence
from typing import Any

from dilbert_hf.data.records import Review


def score_categories(
    gold: Sequence[Review], categorize: Callable[[str], str | None], names: Sequence[str]
) -> dict[str, Any]:
    """Empty if the labels have no category among `names`. A null category counts as wrong."""
    truth: dict[tuple[int, int, int], tuple[str, set[str]]] = {}
    for number, review in enumerate(gold):
        for aspect in review.aspects:
            if aspect.category:
                _, right = truth.setdefault((number, *aspect.span), (aspect.term, set()))
                right.update(_names_for(aspect.category, names))
    votes = Counter(name for _, right in truth.values() for name in right)
    if not votes:
        return {}

    def accuracy(choose: Callable[[str], str | None]) -> float:
        return sum(choose(term) in right for term, right in truth.values()) / len(truth)

    commonest = votes.most_common(1)[0][0]
    return {
        "category": {
            "accuracy": accuracy(categorize),
            "commonest": accuracy(lambda _: commonest),
            "string_match": accuracy(lambda term: _named_in(term, names)),
            "support": len(truth),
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
