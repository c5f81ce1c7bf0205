"""What landed in each category, as lines to read before trusting a report."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence

from dilbert_hf.data.records import OTHER, OVERALL, Review
from dilbert_hf.text.terms import spelling

_SHOWN = 10


def describe_landings(reviews: Iterable[Review], names: Sequence[str]) -> Iterator[str]:
    """Each category's share of the mentions, and its commonest. Opinions stand in quote marks."""
    landed: dict[str, Counter[str]] = defaultdict(Counter)
    for review in reviews:
        for mention in review.mentions():
            words = spelling(mention.words)
            label = mention.term.merged_into or words if mention.term else f'"{words}"'
            landed[mention.marked.category or OTHER][label] += 1
    total = sum(counts.total() for counts in landed.values())
    shown = dict.fromkeys([*names, *(name for name in (OVERALL, OTHER) if name in landed)])
    width = max(map(len, shown), default=0)
    for name in shown:
        commonest = landed[name].most_common(_SHOWN)
        listed = ", ".join(f"{words} {count}" for words, count in commonest)
        yield f"  {name:{width}} {landed[name].total() / max(total, 1):4.0%}  {listed or 'nothing'}"
