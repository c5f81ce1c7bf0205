"""Character spans to B/I/O tags over words."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Sequence

from dilbert_hf.text import Span

TAGS = ("O", "B-ASP", "I-ASP")
OUTSIDE, BEGIN, INSIDE = range(3)

# A tagger that gives sentiment has a B and an I for each, in the order of SENTIMENTS.
POLARITIES = ("POS", "NEG", "NEU")
POSITIVE, NEGATIVE, NEUTRAL = range(3)
POLAR_TAGS = ("O", *(f"{role}-{polarity}" for polarity in POLARITIES for role in "BI"))


def spans_to_tags(words: Sequence[Span], spans: Iterable[Span]) -> list[int]:
    """Tag each word that a span touches. The spans must not overlap."""
    starts, ends = [start for start, _ in words], [end for _, end in words]
    tags = [OUTSIDE] * len(words)
    for start, end in spans:
        first, stop = bisect_right(ends, start), bisect_left(starts, end)
        if first < stop:
            tags[first:stop] = [BEGIN] + [INSIDE] * (stop - first - 1)
    return tags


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
