"""Real text whose clauses a language model labelled, which only the packaged taggers learn from.

The text is not ours to share, so `clause_labels/` holds the labels alone. A line has a text's
fingerprint, and for each clause its number of words and its sign: `7+ 3-`.
"""

import logging
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from dilbert_hf.data.inputs import Input
from dilbert_hf.data.named import DATASETS, PublicFile, fetched
from dilbert_hf.data.records import Clause, Review
from dilbert_hf.data.sources import Source
from dilbert_hf.data.written import SIGNS
from dilbert_hf.fingerprints import fingerprint

logger = logging.getLogger("dilbert_hf")

LABELS = Path(__file__).with_name("clause_labels")
TWEETS, APPS = "xci", "aware"

_OF_DMASTE = "Amazon reviews in the DMASTE repository"
_TEXT_FROM = {
    "restaurants": "Yelp reviews in the DILBERT repository",
    "laptops": "Amazon reviews in the DILBERT repository",
    **dict.fromkeys(["home", "electronics", "fashion", "grocery"], _OF_DMASTE),
    "hotels": "reviews of OATS (Chebolu et al. 2024)",
    "services": "reviews of Toprak et al. 2010",
    APPS: "app reviews of AWARE (Alturaief et al. 2021)",
    TWEETS: "tweets of X-CI (Singh et al. 2023)",
}
_XCI = PublicFile(
    "topics/xci/complaints.csv",
    "appy1608/ACL2023/b475e60b120aa75b987fb267ae8951e1dd6a5281/X-CI%20Dataset.csv",
    sha256=None,  # each text is checked by its own fingerprint
)
_HANDLE_OR_LINK = re.compile(r"@\w+|https?://\S+")


@dataclass(frozen=True)
class _ClauseSet(Source):
    def facts(self) -> dict[str, Any]:
        return super().facts() | credit_of(str(self.name).removesuffix("-clauses"))


def credit_of(name: str) -> dict[str, Any]:
    license = "MIT" if name == TWEETS else None
    return {"credit": f"model-labelled; {_TEXT_FROM[name]}", "license": license}


def clause_set(name: str) -> Source:
    lines = (LABELS / f"{name}.txt").read_text("utf-8").splitlines()
    labels = {key: runs for key, *runs in map(str.split, lines)}
    texts = {fingerprint(text): text for text in texts_of(name)}
    reviews = [labeled(texts[key], runs) for key, runs in labels.items() if key in texts]
    if missing := len(labels) - len(reviews):
        logger.warning("%s: %d of the labelled texts differ in this copy.", name, missing)
    return _ClauseSet(reviews, f"{name}-clauses", is_general=True)


def texts_of(name: str) -> Iterator[str]:
    if name != TWEETS:
        part = "raw" if DATASETS[name].raw else "train"
        return Input.of(f"{name}:{part}", is_quiet=True).texts()
    tweets = Input.of(fetched(_XCI), text_column="tweet", is_quiet=True).texts()
    return (" ".join(_HANDLE_OR_LINK.sub(" ", tweet).split()) for tweet in tweets)


def labeled(text: str, runs: list[str]) -> Review:
    words, clauses = [word.span() for word in re.finditer(r"\S+", text)], []
    for run in runs:
        own, words = words[: int(run[:-1])], words[int(run[:-1]) :]
        clauses.append(Clause(own[0][0], own[-1][1], SIGNS[run[-1]]))
    return Review("", text, clauses=tuple(clauses))
