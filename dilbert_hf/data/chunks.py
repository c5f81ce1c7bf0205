"""Reviews travel through extraction in chunks."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from typing import TypeVar

from dilbert_hf.data.records import Review

Chunk = list[Review]
# Lazily, a tagged chunk for each chunk, in order. It may read a few chunks ahead.
TagChunks = Callable[[Iterable[Chunk]], Iterator[Chunk]]

_Given = TypeVar("_Given")
_Result = TypeVar("_Result")

_CHUNK_REVIEWS = 1024
_CHUNK_CHARACTERS = 250_000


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
    work: Callable[[_Given], _Result], threads: int, given: Iterable[_Given]
) -> Iterator[_Result]:
    """As `map`. The executor's own would first read the whole input."""
    if threads == 1:
        yield from map(work, given)
        return
    with ThreadPoolExecutor(threads) as pool:
        running: deque[Future[_Result]] = deque()
        for each in given:
            running.append(pool.submit(work, each))
            if len(running) > threads:
                yield running.popleft().result()
        yield from (future.result() for future in running)
