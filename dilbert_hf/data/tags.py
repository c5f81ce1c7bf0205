"""Character spans to B/I/O tags over words, and back."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Sequence

from dilbert_hf.data.records import Span

TAGS = ("O", "B-ASP", "I-ASP")
OUTSIDE, BEGIN, INSIDE = range(3)


def spans_to_tags(words: Sequence[Span], spans: Iterable[Span]) -> list[int]:
    """Tag each word that a span touches. The spans must not overlap."""
    starts, ends = [start for start, _ in words], [end for _, end in words]
    tags = [OUTSIDE] * len(words)
    for start, end in spans:
        first, stop = bisect_right(ends, start), bisect_left(starts, end)
        if first < stop:
            tags[first:stop] = [BEGIN] + [INSIDE] * (stop - first - 1)
    return tags


def tag_runs(tags: Iterable[int], *, strict: bool = True) -> list[Span]:
    """The word ranges that tags mark. When `strict`, an I with no B before it opens none."""
    runs: list[Span] = []
    for index, tag in enumerate(tags):
        if tag == INSIDE and runs and runs[-1][1] == index:
            runs[-1] = (runs[-1][0], index + 1)
        elif tag == BEGIN or (tag == INSIDE and not strict):
            runs.append((index, index + 1))
    return runs


def disjoint_layers(spans: Iterable[Span]) -> list[list[Span]]:
    """Sort distinct spans into layers that tags can express. The first holds the outermost."""
    layers: list[list[Span]] = [[]]
    for span in sorted(set(spans), key=lambda span: (span[0], -span[1])):
        for layer in layers:
            if not layer or layer[-1][1] <= span[0]:
                layer.append(span)
                break
        else:
            layers.append([span])
    return layers
