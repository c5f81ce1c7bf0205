"""Which line breaks end a sentence, and which only wrap it."""

import re
from collections.abc import Iterator, Sequence
from itertools import pairwise

from dilbert_hf.text.emoji import EMOJI
from dilbert_hf.text.markup import PARAGRAPH_BREAK
from dilbert_hf.text.stop_words import is_function_word

BULLETS = "•‣⁃∙▪▫■●○◦►▸➢➤"
LIST_MARK = re.compile(
    r"(?:[-–—*+·]|\(?(?:\d{1,2}|[a-h])\)|\d{1,2}\.)\s+(?=[^\s*+/-])|[-–*+](?=[^\W\d])"
)

_LINE_BREAK = re.compile(r"\r\n|[\n\r\v\f\x85\u2028]")
_PARAGRAPH_END = re.compile(r"\n\s*\n")
_FINISHED = re.compile(r"[.!?…]\W{0,3}\Z")
_INNER_STOP = re.compile(r"[^\W\d]{2}[.!?] ")
_NARROWEST_WRAP, _USUAL_WRAP = 30, 60  # in characters
_FULL = 0.85  # of the longest line; markup and proportional fonts make a margin ragged


def with_hard_breaks_marked(text: str) -> str:
    """The text at the same length, with a PARAGRAPH_BREAK for each break that is no mere wrap."""
    if text.isprintable():
        return text
    text = _LINE_BREAK.sub(lambda match: "\n".rjust(len(match[0])), text)
    text = _PARAGRAPH_END.sub(lambda match: PARAGRAPH_BREAK * len(match[0]), text)
    return PARAGRAPH_BREAK.join(map(_marked, text.split(PARAGRAPH_BREAK)))


def _marked(paragraph: str) -> str:
    if "\n" not in paragraph.strip():
        return paragraph
    lines = paragraph.split("\n")
    wraps = _wraps([line.strip() for line in lines])
    ends = ["\n" if row in wraps else PARAGRAPH_BREAK for row in range(len(lines) - 1)]
    return "".join(line + end for line, end in zip(lines, [*ends, ""], strict=True))


def _wraps(lines: Sequence[str]) -> set[int]:
    """The lines that go on in the next."""
    wraps = _at_the_margin(lines)
    items = {row for row, line in enumerate(lines) if LIST_MARK.match(line) or EMOJI.match(line)}
    if len(items) > 1 and 2 * len(items) > len(wraps):  # else a dash fell at the margin
        wraps -= {row - 1 for row in items}
    for rows in _lower_case_runs(lines, wraps):
        if _read_as_prose([lines[row] for row in rows]):
            wraps.update(rows[:-1])
    return wraps


def _at_the_margin(lines: Sequence[str]) -> set[int]:
    """In a paragraph that was wrapped to a width, the lines with no room for the next word."""
    width = max(map(len, lines))
    full = {
        row
        for row, (line, following) in enumerate(pairwise(lines))
        if len(line) + 1 + len(following.partition(" ")[0]) > _FULL * width
    }
    unfinished = {row for row, line in enumerate(lines[:-1]) if not _FINISHED.search(line)}
    cut = full & unfinished
    goes_on = any(lines[row + 1][:1].islower() for row in cut)
    is_punctuated = width >= _USUAL_WRAP and _FINISHED.search(lines[-1])
    is_prose = width >= _NARROWEST_WRAP or any(map(_INNER_STOP.search, lines))
    is_wrapped = is_prose and 2 * len(cut) > len(unfinished)
    return full if is_wrapped and (goes_on or is_punctuated) else set()


def _lower_case_runs(lines: Sequence[str], wraps: set[int]) -> Iterator[range]:
    """Runs of lines in which each but the first may go on from the one before."""
    starts = [
        row
        for row, line in enumerate(lines)
        if not row or not (row - 1 in wraps or (line[:1].islower() and not LIST_MARK.match(line)))
    ]
    for start, stop in pairwise([*starts, len(lines)]):
        # Among wrapped lines, one that stops short of the margin was ended on purpose.
        if stop - start > 1 and (
            stop - start == 2 or not wraps.issuperset(range(start, start + 2))
        ):
            yield range(start, stop)


def _read_as_prose(lines: Sequence[str]) -> bool:
    """Prose has a capital, a full stop and function words; "good food", "bad seat" has none."""
    signs = lines[0][:1].isupper() + bool(_FINISHED.search(lines[-1]))
    worded = sum(any(map(is_function_word, line.lower().split())) for line in lines)
    signs += " " in lines[0] and " " not in lines[-1]  # one word was left over
    return signs + worded >= len(lines) and (signs > 0 or len(lines) == 2)
