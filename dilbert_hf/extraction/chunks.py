"""Reviews travel through extraction in chunks, and a text that was just seen is not read again."""

from collections import OrderedDict, deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import replace
from itertools import tee

from dilbert_hf.data.records import Review

Chunk = list[Review]
# Lazily, a tagged chunk for each chunk, in order. It may read a few chunks ahead.
Work = Callable[[Iterable[Chunk]], Iterator[Chunk]]

_CHUNK_REVIEWS = 1024
_CHUNK_CHARACTERS = 250_000
_CHARACTERS_REMEMBERED = 4_000_000
_COST_OF_A_TEXT = 100  # in characters, beside its own


def chunks(reviews: Iterable[Review]) -> Iterator[Chunk]:
    """As many reviews as are worth sorting by length together, and no more, to bound memory."""
    chunk: Chunk = []
    characters = 0
    for review in reviews:
        chunk.append(review)
        characters += len(review.text)
        if len(chunk) >= _CHUNK_REVIEWS or characters >= _CHUNK_CHARACTERS:
            yield chunk
            chunk, characters = [], 0
    if chunk:
        yield chunk


def on_threads(
    tag: Callable[[Chunk], Chunk], threads: int, given: Iterable[Chunk]
) -> Iterator[Chunk]:
    """As `map`. The executor's own would first read the whole input."""
    if threads == 1:
        yield from map(tag, given)
        return
    with ThreadPoolExecutor(threads) as pool:
        running: deque[Future[Chunk]] = deque()
        for chunk in given:
            running.append(pool.submit(tag, chunk))
            if len(running) > threads:
                yield running.popleft().result()
        yield from (future.result() for future in running)


def without_repeats(work: Work, given: Iterable[Chunk]) -> Iterator[Chunk]:
    """What `work` is handed does not depend on how far it reads ahead, so nor does the result."""
    recent: OrderedDict[str, Chunk] = OrderedDict()  # each text's slot, filled once it is tagged
    size = 0

    def plan(chunk: Chunk) -> tuple[Chunk, list[Chunk], list[str]]:
        nonlocal size
        new = [text for text in dict.fromkeys(r.text for r in chunk) if text not in recent]
        size += sum(len(text) + _COST_OF_A_TEXT for text in new)
        slots = []
        for review in chunk:
            slots.append(recent.setdefault(review.text, []))
            recent.move_to_end(review.text)
        while size > _CHARACTERS_REMEMBERED:
            size -= len(recent.popitem(last=False)[0]) + _COST_OF_A_TEXT
        return chunk, slots, new

    plans, ahead = tee(map(plan, given))
    tagged = work([Review("", text) for text in new] for _, _, new in ahead)
    for (chunk, slots, _), results in zip(plans, map(iter, tagged), strict=True):
        for slot in slots:
            if not slot:
                slot.append(next(results))
        yield [
            replace(review, aspects=found.aspects, opinions=found.opinions)
            for review, (found,) in zip(chunk, slots, strict=True)
        ]
