"""Labelled sentences made from model-written patterns of negation, contrast and comparison.

The public sets have few such sentences, and a small encoder does not learn them from those alone.
"""

import random
import re
from collections.abc import Iterator, Sequence
from importlib.resources import files

import yaml

from dilbert_hf.data.records import Aspect, Opinion, Review

_CHOICE = re.compile(r"\(([^()]*)\)")
_WORD_CLASS = re.compile(r"\b[A-Z]{3,}\b")
_MARK = re.compile(r"([+-])(?:\[(.*?)\]|<(.*?)>|\{(.*?)\})")
_SENTIMENTS = {"+": "positive", "-": "negative"}


def pattern_reviews(terms: Sequence[str], count: int, seed: int) -> Iterator[Review]:
    """`count` sentences of one or two clauses, about things drawn from `terms`."""
    patterns = yaml.safe_load(files(__package__).joinpath("patterns.yaml").read_bytes())
    draw = random.Random(seed)

    def filled(pattern: str) -> str:
        pattern = _WORD_CLASS.sub(lambda name: draw.choice(patterns["words"][name[0]]), pattern)
        while _CHOICE.search(pattern):
            pattern = _CHOICE.sub(lambda choice: draw.choice(choice[1].split("|")), pattern)
        return " ".join(pattern.split())

    def clause(sign: str) -> str:
        pattern = filled(draw.choice(patterns["clauses"][_SENTIMENTS[sign]]))
        term = re.sub(r"[][<>{}]", "", draw.choice(terms))
        marked = re.sub(r"[\[{]", lambda bracket: sign + bracket[0], pattern)
        return marked.replace("<>", f"{sign}<{term}>")

    for number in range(count if terms else 0):
        signs = draw.choices("+-", k=2)
        frames = patterns["frames"]["alike" if signs[0] == signs[1] else "opposed"]
        frame = filled(draw.choice(patterns["frames"]["alone"] if number % 2 else frames))
        yield _parsed(frame, [clause(sign) for sign in signs])


def _parsed(frame: str, clauses: Sequence[str]) -> Review:
    """The frame's 1 and 2 stand for the clauses. An [opinion] judges its own clause's <term>."""
    text, aspects, opinions = "", list[Aspect](), []
    for part in re.split(r"([12])", frame):
        part, copied, own = clauses[int(part) - 1] if part.isdigit() else part, 0, len(aspects)
        for mark in _MARK.finditer(part):
            text, words = text + part[copied : mark.start()], mark[2] or mark[3] or mark[4]
            span, sentiment = (words, len(text), len(text + words)), _SENTIMENTS[mark[1]]
            if mark[3]:
                aspects.append(Aspect(*span, sentiment=sentiment))
            else:
                opinions.append(Opinion(*span, own if mark[2] else None, sentiment))
            text, copied = text + words, mark.end()
        text += part[copied:]
    return Review("pattern", text, tuple(aspects), opinions=tuple(opinions))
