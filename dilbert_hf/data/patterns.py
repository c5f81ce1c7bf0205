"""Labelled sentences made from model-written patterns of negation, contrast and comparison.

The public sets have few such sentences, and a small encoder does not learn them from those alone.
"""

import random
import re
from collections.abc import Iterator, Sequence
from importlib.resources import files

import yaml

from dilbert_hf.data.records import Review
from dilbert_hf.data.written import from_marks

_CHOICE = re.compile(r"\(([^()]*)\)")
_WORD_CLASS = re.compile(r"\b[A-Z]{3,}\b")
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
        return pattern.replace("<>", f"<{term}>")

    for number in range(count if terms else 0):
        signs = draw.choices("+-", k=2)
        frames = patterns["frames"]["alike" if signs[0] == signs[1] else "opposed"]
        frame = filled(draw.choice(patterns["frames"]["alone"] if number % 2 else frames))
        yield from_marks(_marked(frame, [clause(sign) for sign in signs], signs), "pattern")


def _marked(frame: str, clauses: Sequence[str], signs: Sequence[str]) -> str:
    """The frame's 1 and 2 stand for the clauses. An [opinion] judges its own clause's <term>."""
    line = ""
    for part in re.split(r"([12])", frame):
        if part.isdigit():
            clause, sign = clauses[int(part) - 1], signs[int(part) - 1]
            part = clause.replace("[", f"[{sign}{line.count('<') + 1} ")
            part = part.replace("{", f"[{sign} ").replace("}", "]")
        line += part
    return line
