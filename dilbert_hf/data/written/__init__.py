"""The model-written sentences that the general tagger learns beside the public sets.

Each folder is one set, and each line of its files one sentence, with marks: `<words>` is a term,
`[-2 words]` a negative opinion on the line's second term, and `[+ words]` a positive one with no
term. `=` is neutral, and `[+1,2 words]` judges two terms. `|- ` opens a negative clause.
"""

import re
from importlib.resources import files

from dilbert_hf.data.records import Aspect, Clause, Opinion, Review

WRITTEN_SETS = ("written-online", "written-products", "written-services", "written-feedback")
FOREIGN_SET, HARD_SET = "written-languages", "written-hard"  # these are not in the mixture

_MARK = re.compile(r"<([^<>]+)>|\[([-+=])([\d,]*) ([^][]+)\]|\|([-+=]) ")
SIGNS = {"+": "positive", "-": "negative", "=": "neutral"}


def written_reviews(name: str) -> list[Review]:
    folder = files(__name__).joinpath(name.removeprefix("written-"))
    texts = [
        x.read_text("utf-8") for x in sorted(folder.iterdir(), key=str) if x.name.endswith(".txt")
    ]
    lines = [line for text in texts for line in text.splitlines() if line and line[0] != "#"]
    return [from_marks(line, number) for number, line in enumerate(lines)]


def from_marks(line: str, review_id: str | int) -> Review:
    """A term has the sentiment of its opinions, or none if they differ."""
    text, copied, terms, opinions = "", 0, [], list[Opinion]()
    openings: list[tuple[int, str]] = []
    for mark in _MARK.finditer(line):
        text, words = text + line[copied : mark.start()], mark[1] or mark[4] or ""
        span = (words, len(text), len(text + words))
        if mark[1]:
            terms.append(span)
        elif mark[5]:
            openings.append((len(text), SIGNS[mark[5]]))
        else:
            for term in mark[3].split(","):
                judged = int(term) - 1 if term else None
                opinions.append(Opinion(*span, judged, SIGNS[mark[2]]))
        text, copied = text + words, mark.end()
    aspects = []
    for number, span in enumerate(terms):
        felt = {opinion.sentiment for opinion in opinions if opinion.aspect == number}
        aspects.append(Aspect(*span, sentiment=felt.pop() if len(felt) == 1 else None))
    text += line[copied:]
    ends = [len(text[:start].rstrip()) for start, _ in openings[1:]] + [len(text)]
    clauses = [Clause(start, end, felt) for (start, felt), end in zip(openings, ends, strict=False)]
    return Review(review_id, text, tuple(aspects), {}, tuple(opinions), tuple(clauses) or None)
