"""Extraction on the processes that accelerate has launched: each tags a chunk in its turn.

Only the first process reads and writes, so the input may be a pipe and the output stays in order.
"""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import partial
from itertools import islice

from accelerate.utils import broadcast_object_list, gather_object

from dilbert_hf.data.chunks import Chunk, TagChunks
from dilbert_hf.training.processes import process_state


@contextmanager
def leading(tag: TagChunks) -> Iterator[TagChunks]:
    """For the first process. The others `follow` until the block ends."""
    yield partial(_shared_out, tag)
    broadcast_object_list([None])


def follow(tag: TagChunks) -> None:
    while (group := broadcast_object_list([None])[0]) is not None:
        _tag_together(tag, group)


def _shared_out(tag: TagChunks, given: Iterable[Chunk]) -> Iterator[Chunk]:
    waiting = iter(given)
    while group := list(islice(waiting, process_state().num_processes)):
        broadcast_object_list([group])
        yield from _tag_together(tag, group)


def _tag_together(tag: TagChunks, group: list[Chunk]) -> list[Chunk]:
    own = process_state().process_index
    return gather_object(list(tag(group[own : own + 1])))
