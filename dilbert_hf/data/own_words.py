"""Each review once, and only its own words."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import chain, islice

from dilbert_hf.data.formats.common import Parsed
from dilbert_hf.data.records import Part, Review
from dilbert_hf.text import Span
from dilbert_hf.text.borrowed import blanked, borrowed_spans
from dilbert_hf.text.non_answers import is_non_answer, non_answers_in

_NOTES = {
    "repeat": "Rows that repeat an earlier review, and are not counted again",
    "language": "Reviews left out, since they are not in the tagger's language",
    "reply": "Reviews in which a reply to them was not read",
    "quote": "Reviews in which quoted lines were not read",
    "box": "Reviews in which unticked boxes were not read",
    "translation": "Reviews that hold both a translation and its original, and were read once",
    "site": "Reviews in which a label or the site’s words, such as “Read more”, were not read",
    "title": "Reviews whose title only repeats their first words, and was not read",
    "non-answer": "Reviews in which a non-answer, such as “No cons”, was not read",
}
_SAMPLE = 1000
_LONG, _TELLING = 100, 25  # in bytes: no two people write the same text, or the same whole row
_LINE = re.compile(r"\S[^\r\n]*")
_EDGES = re.compile(r"(?m)\A\[[^\]\n]+\]|\A[^|\n]{1,30}\||(?<=[.!?…]) +[^.!?…\n]{1,30}$")
_OUTER_SENTENCES = re.compile(r"\A[^\n]{1,200}?[.!?](?= )|(?<=[.!?] )(?:(?![.!?] )[^\n]){1,200}\Z")
# People also share "Highly recommend!", so a piece that is more like theirs needs more rows.
_PIECES = ((_LINE, 0.03), (_EDGES, 0.1), (_OUTER_SENTENCES, 0.8))
_DIGITS = re.compile(r"\d+")
_TICK = re.compile(r"[☑☒✅✔✓]|\[x\]", re.IGNORECASE)
_LABEL = re.compile(r"(?i)(?<!no )\b(pros|cons)\b:?")
_EXCEPT = re.compile(r"(?i)\b(but|except|apart|aside|besides|other than|only|just|however|still)\b")


def own_words(
    reviews: Iterator[tuple[Review, Parsed]], counts: Counter[str]
) -> Iterator[tuple[Review, Parsed]]:
    """A repeated row stays in its place, and is marked."""
    first = list(islice(reviews, _SAMPLE))
    recurring = _recurring(
        [r.text[x.start : x.end] for r, _ in first for x in _parts(r)], len(first)
    )
    pairs = {(parsed.id, parsed.text) for _, parsed in first}
    are_ids_own = len(dict(pairs)) >= 0.9 * len(pairs)  # and not a product's
    seen: set[int] = set()
    for review, parsed in chain(first, reviews):
        if found := list(_not_own(review, recurring)):
            text = blanked(review.text, [span for span, _ in found])
            empty = {start for (start, _), kind in found if kind == "non-answer"}
            review = replace(
                review, text=text, parts=tuple(_after(x, text, empty) for x in review.parts)
            )
        keys = set(map(hash, _identities(review.text, parsed, are_ids_own)))
        if not seen.isdisjoint(keys):
            review = replace(review, set_aside="repeat")
        seen |= keys
        counts.update({"repeat"} if review.set_aside else {kind for _, kind in found})
        yield review, parsed


def notes_on(counts: Counter[str]) -> list[str]:
    return [f"{note}: {counts[kind]:,}." for kind, note in _NOTES.items() if counts[kind]]


def _identities(text: str, parsed: Parsed, are_ids_own: bool) -> Iterator[object]:
    size = len((words := " ".join(text.lower().split())).encode(errors="replace"))
    if size >= _LONG:
        yield words
    elif parsed.row and parsed.id not in (None, "") and are_ids_own:
        yield parsed.id, words
    elif parsed.row and size >= _TELLING and len(parsed.row) > len(parsed.parts) + 2:
        yield str(parsed.row)


def _after(part: Part, text: str, non_answers: set[int]) -> Part:
    """What follows "No cons" is no complaint, unless it is an exception to that."""
    cell = text[part.start : part.end]
    is_denied = any(
        part.start <= x < part.end and not text[part.start : x].strip() for x in non_answers
    )
    return part._replace(sentiment=None) if is_denied and not _EXCEPT.search(cell) else part


def _parts(review: Review) -> Iterable[Part]:
    return review.parts or [Part("", 0, len(review.text))]


def _not_own(review: Review, recurring: set[str]) -> Iterator[tuple[Span, str]]:
    cells = [review.text[part.start : part.end] for part in _parts(review)]
    is_all_empty = all(map(is_non_answer, cells))
    for number, (part, cell) in enumerate(zip(_parts(review), cells, strict=True)):
        found = list(borrowed_spans(cell))
        added = (
            [span for span, piece, _ in _pieces(cell) if piece in recurring] if recurring else []
        )
        if added and blanked(cell, added).strip():
            found += [(span, "site") for span in added]
        opening = cell.strip(' "“”.…')
        if (
            not number
            and cells[1:]
            and not part.sentiment
            and cells[1].lstrip().startswith(opening)
        ):
            found.append(((0, len(cell)), "title"))
        elif is_non_answer(cell):  # one stays, by which the report counts the review as no answer
            found += [((0, len(cell)), "non-answer")] * bool(number or not is_all_empty)
        elif part.sentiment:
            found += [(span, "non-answer") for span in non_answers_in(cell)]
            found += [(label.span(), "site") for label in _LABEL.finditer(cell)]
        yield from (((part.start + start, part.start + end), kind) for (start, end), kind in found)


def _pieces(cell: str) -> Iterator[tuple[Span, str, float]]:
    """What a site may have added, without its numbers, and the share of rows that shows it."""
    for pattern, share in _PIECES:
        for match in pattern.finditer(cell.rstrip()):
            yield match.span(), _DIGITS.sub("0", match[0].strip()), share


def _recurring(cells: list[str], rows: int) -> set[str]:
    """What stands beside many different texts, and never alone, as a reviewer's "Good" does."""
    beside: dict[tuple[str, float], list[str]] = defaultdict(list)
    for cell in cells:
        for (start, end), piece, share in _pieces(cell := cell[:5000]):
            beside[piece, share].append(_DIGITS.sub("0", cell[:start] + cell[end:]).strip())
    alone = Counter({piece: rests.count("") for (piece, _), rests in beside.items() if "" in rests})
    return {
        piece
        for (piece, share), rests in beside.items()
        if len(rests) >= share * rows and len(set(rests)) >= max(5, len(rests) / 2)
        if alone[piece] <= len(rests) / 20 and not _TICK.search(piece)
    }
