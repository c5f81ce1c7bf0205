"""The labelled sets that a tagger learns from, and the mixture that is called `general`."""

import math
import os
import random
import re
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

from dilbert_hf.data.inputs import Input
from dilbert_hf.data.named import DATASETS
from dilbert_hf.data.records import Review
from dilbert_hf.data.rewriting import rewritten, run_together, with_aspects
from dilbert_hf.data.written import FOREIGN_SET, HARD_SET, WRITTEN_SETS, written_reviews
from dilbert_hf.text.words import has_content_word

GENERAL = "general"

# Each line is one domain. A domain that is left out takes all its sets with it.
_GENERAL_DOMAINS = (
    ("restaurants", "mams-xml", "memd-restaurants"),
    ("laptops", "memd-laptops"),
    ("hotels", "memd-hotels"),
    ("fashion", "memd-clothing"),
    ("electronics", "devices"),
    ("services", "written-online"),
    ("home",),
    ("beauty",),
    ("written-products",),
    ("written-services",),
    ("written-feedback",),
)
_SAME_DOMAIN = {"mams": "restaurants"}
_ALSO_ABOUT = {"written-products": "restaurants"}  # in some of its sentences
_WORDS_IN_A_PHRASE = 2.5
_RUN_TOGETHER_EVERY = 10
_LONGEST_RUN = 250  # in characters
_GAP_BEFORE_CLITIC = re.compile(r"(?<=\w) (?=n't\b)", re.IGNORECASE)


@dataclass(frozen=True)
class Source:
    reviews: Sequence[Review]
    name: str | None = None  # of a public or written set; only that may stand in a card
    is_general: bool = False

    @property
    def marks_every_mention(self) -> bool:
        """Otherwise it marks those that carry an opinion, as a user's own file is taken to."""
        return self.name in DATASETS and DATASETS[self.name].convention == "every"

    @cached_property
    def _opinion_lengths(self) -> list[int]:
        return [len(o.text.split()) for review in self.reviews for o in review.opinions or ()]

    @property
    def has_opinions(self) -> bool:
        return bool(self._opinion_lengths)

    @property
    def has_clauses(self) -> bool:
        return any(review.clauses for review in self.reviews)

    @property
    def has_short_opinions(self) -> bool:
        """Some sets mark "comfortable" where others mark "not very comfortable at all"."""
        return sum(self._opinion_lengths) < _WORDS_IN_A_PHRASE * len(self._opinion_lengths)

    def examples(self) -> list[Review]:
        """Those with clauses come also run together, so that a tagger needs no punctuation."""
        whole = [review for review in self.reviews if review.clauses]
        firsts = range(0, len(whole), _RUN_TOGETHER_EVERY)
        runs = (whole[first : first + 3] for first in firsts)
        fitting = (run if sum(len(r.text) for r in run) < _LONGEST_RUN else run[:1] for run in runs)
        return [*self.reviews, *map(run_together, fitting)]

    def facts(self) -> dict[str, Any]:
        public = DATASETS.get(self.name or "")
        credit = {"credit": public.credit, "license": public.license} if public else {}
        if self.name in (*WRITTEN_SETS, FOREIGN_SET, HARD_SET):
            credit = {"credit": "model-written and model-labelled", "license": "MIT"}
        return {"name": self.name, "texts": len(self.reviews), **credit}


def split_sources(given: Any) -> tuple[bool, list[Input]]:
    """Whether `general` is asked for, and the other sources. A list of paths is several."""
    is_list_with_general = isinstance(given, list | tuple) and GENERAL in given
    given = Input(given) if is_list_with_general else Input.of(GENERAL if given is None else given)
    if not given.places:
        return False, [given]
    others = [place for place in given.places if place != GENERAL or os.path.isfile(place)]
    return len(others) < len(given.places), [replace(given, source=place) for place in others]


def read_sources(inputs: Iterable[Input]) -> list[Source]:
    return [Source(given.labeled("train"), given.public_name) for given in inputs]


def general_names(left_out: Collection[str | None] = ()) -> list[str]:
    """The sets of the mixture, less those of the same domain as a named set in `left_out`."""
    names = {_SAME_DOMAIN.get(name or "", name) for name in left_out}
    kept = [name for domain in _GENERAL_DOMAINS if names.isdisjoint(domain) for name in domain]
    return [name for name in kept if _ALSO_ABOUT.get(name, name) in kept]


def general_sources(left_out: Collection[str | None] = ()) -> list[Source]:
    def read(name: str) -> list[Review]:
        if name in WRITTEN_SETS:
            return written_reviews(name)
        given = Input.of(f"{name}:train", is_quiet=True)  # a bare "services" may be a folder here
        return list(map(_as_people_write, given.labeled("train")))

    return [Source(read(name), name, is_general=True) for name in general_names(left_out)]


def for_languages(sources: Sequence[Source], languages: Sequence[str]) -> list[Source]:
    """The general mixture has one more set for text that is not all English."""
    if not (languages and any(source.is_general for source in sources)):
        return list(sources)
    return [*sources, Source(written_reviews(FOREIGN_SET), FOREIGN_SET, is_general=True)]


def thinned(sources: Sequence[Source], words: int, seed: int) -> list[Source]:
    """About so many words of the general sets, which a short training reads so as not to forget."""
    sizes = [sum(len(review.text.split()) for review in source.reviews) for source in sources]
    roots = sum(math.sqrt(n) for n, source in zip(sizes, sources, strict=True) if source.is_general)

    def sample(source: Source, size: int) -> Source:
        count = math.ceil(len(source.reviews) * min(1, words / roots / math.sqrt(size)))
        return replace(source, reviews=random.Random(seed).sample(source.reviews, count))

    return [sample(s, n) if s.is_general else s for s, n in zip(sources, sizes, strict=True)]


def _as_people_write(review: Review) -> Review:
    """The sets spell "did n't", which no reviewer does, and some take "it" for a term."""
    gaps = [(gap.span(), "") for gap in _GAP_BEFORE_CLITIC.finditer(review.text)]
    # Half keep the gap, so that text which is already split into words reads as well.
    review = rewritten(review, gaps) if gaps and len(review.text) % 2 else review
    return with_aspects(review, lambda a: has_content_word(a.term))
