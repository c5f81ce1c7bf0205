"""What landed in each category, as lines to read before trusting a report."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence

from dilbert_hf.data.categories import OTHER, OVERALL
from dilbert_hf.data.records import Review

_SHOWN = 10


def describe_landings(reviews: Iterable[Review], names: Sequence[str]) -> Iterator[str]:
    """Each category's share of the mentions, and its commonest. Opinions stand in quote marks."""
    landed: dict[str, Counter[str]] = defaultdict(Counter)
    for review in reviews:
        for aspect in review.aspects:
            landed[aspect.category or OTHER][aspect.merged_into or aspect.term.lower()] += 1
        for opinion in review.opinions or ():
            if opinion.aspect is None:
                landed[opinion.category or OTHER][f'"{opinion.text.lower()}"'] += 1
    total = sum(counts.total() for counts in landed.values())
    shown = dict.fromkeys([*names, *(name for name in (OVERALL, OTHER) if name in landed)])
    width = max(map(len, shown), default=0)
    for name in shown:
        commonest = landed[name].most_common(_SHOWN)
        listed = ", ".join(f"{' '.join(words.split())} {count}" for words, count in commonest)
        yield f"  {name:{width}} {landed[name].total() / max(total, 1):4.0%}  {listed or 'nothing'}"
