"""Which reviews are most worth a person's time."""

import heapq
from collections import defaultdict
from collections.abc import Iterable, Iterator

from dilbert_hf.checking.comparing import wording
from dilbert_hf.checking.sampling import drawn, seeded_by
from dilbert_hf.data.records import Review
from dilbert_hf.text.terms import term_key

_CANDIDATES = 20_000
_RANDOM_EVERY = 3
_WORDS_TO_OPEN_A_TASK = 20  # what a review costs beside reading it


def worth_labeling(reviews: Iterable[Review], count: int, seed: int) -> list[Review]:
    """Those with common terms that the tagger doubts, and every third at random.

    Scores say nothing of what was missed, or of what is confidently wrong. Chance finds those.
    """
    reviews, chance = seeded_by(reviews, seed)
    sample = drawn((r for r in reviews if r.text.strip()), max(_CANDIDATES, count), chance)
    pool = list({wording(review): review for review in sample}.values())
    at_random, doubtful = iter(range(len(pool))), _most_doubtful(pool)
    chosen: dict[int, Review] = {}
    while len(chosen) < min(count, len(pool)):
        turn = doubtful if (len(chosen) + 1) % _RANDOM_EVERY else at_random
        number = next(number for number in turn if number not in chosen)
        chosen[number] = pool[number]
    return list(chosen.values())


def _most_doubtful(pool: list[Review]) -> Iterator[int]:
    """A term is worth all the doubt about it in the pool, and half as much each time it is seen."""
    terms = [{term_key(aspect.term) for aspect in review.aspects} for review in pool]
    worth: dict[str, float] = defaultdict(float)
    for aspect in (aspect for review in pool for aspect in review.aspects):
        scores = (1 if x is None else x for x in (aspect.score, aspect.sentiment_score))
        worth[term_key(aspect.term)] += sum(1 - score for score in scores)

    def entry(number: int) -> tuple[float, int]:
        cost = len(pool[number].text.split()) + _WORDS_TO_OPEN_A_TASK
        return -sum(worth[term] for term in sorted(terms[number])) / cost, number

    queue = sorted(map(entry, range(len(pool))))
    while queue:  # a review's worth only falls, so only the first need be worked out again
        stale = heapq.heappop(queue)
        if (fresh := entry(stale[1])) != stale:
            heapq.heappush(queue, fresh)
            continue
        for term in terms[stale[1]]:
            worth[term] /= 2
        yield stale[1]
