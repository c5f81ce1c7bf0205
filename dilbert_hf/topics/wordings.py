"""The reviewers' own clauses that can name a reason."""

import re
from collections.abc import Collection, Iterator, Sequence
from itertools import islice
from typing import NamedTuple

import numpy as np

from dilbert_hf.text.markup import visible_text
from dilbert_hf.text.stop_words import is_content_word
from dilbert_hf.text.terms import term_key
from dilbert_hf.text.words import lowercase_words
from dilbert_hf.topics.encoder import Vectors
from dilbert_hf.topics.names import WORD, is_showable, proper_names
from dilbert_hf.topics.statements import SURE, Statements

_LONGEST = 35
_MOST_TRIED = 800
_ECHO = 0.82  # the cosine from which another clause says the same
_LEAST_AGREEING = 0.7  # of its echoes, or else the tagger may have mistaken its sentiment
_LOOSE_ENDS = re.compile(
    r"^\W*((and|but|so|also|plus|because|then|however|or|yet|despite|(al)?though)\b\W*)*|[\W_]+$",
    re.I,
)
# A reason must hold for those who put it more mildly, or give another amount.
_DEGREE = re.compile(
    r"(?<!not )(?<!n['’]t )\b(very|really|extremely|quite|absolutely|super|often|always) ", re.I
)
_AMOUNT = re.compile(
    r"\b(two|three|four|five|six|seven|eight|nine|ten|an? (hour|day|week|month))\b", re.I
)


class Wording(NamedTuple):
    phrase: str
    row: int
    awkwardness: float  # in words: a short and common one says less that is true of one review


class Wordings:
    def __init__(self, sample: Statements, vectors: Vectors, product_names: Collection[str]):
        self._sample, self._vectors = sample, vectors
        self._names = proper_names(sample.texts) | set(map(term_key, product_names))
        self._felt = np.array([clause.sentiment or "" for clause in sample.clauses])
        self._spellings = {word for text in sample.texts for word in WORD.findall(text)}

    def typical_of(self, rows: Sequence[int]) -> list[Wording]:
        """Those that others say too. The clauses of `rows` have one sentiment."""
        plain = dict(islice(self._plain(rows), _MOST_TRIED))
        echoes = self._vectors[[*plain.values()]] @ self._vectors.T > _ECHO
        agreeing = echoes[:, self._felt == self._felt[rows[0]]].sum(axis=1)
        least = np.maximum(_LEAST_AGREEING * echoes.sum(axis=1), 2 if len(rows) <= 100 else 3)
        return [
            Wording(phrase, row, len(phrase.split()) - np.log(count / 3))
            for (phrase, row), count, wanted in zip(plain.items(), agreeing, least, strict=True)
            if count >= wanted
        ]

    def _plain(self, rows: Sequence[int]) -> Iterator[tuple[str, int]]:
        """Those that can stand alone: they judge a thing that they name, and name nobody."""
        sample = self._sample
        for row in rows:
            clause, review = sample.clauses[row], sample.reviews[sample.owners[row]]
            phrase = _LOOSE_ENDS.sub("", " ".join(visible_text(sample.texts[row][:200]).split()))
            phrase = _DEGREE.sub("", phrase)
            is_judged = any(
                clause.is_told_by(x) and x.aspect is not None for x in review.opinions or ()
            )
            is_plain = is_judged and sample.sureness[row] > SURE and len(phrase) <= _LONGEST
            words = sum(map(is_content_word, lowercase_words(phrase))) if is_plain else 0
            if words >= 2 and is_showable(phrase, self._names) and not _AMOUNT.search(phrase):
                yield WORD.sub(self._uncapitalised, phrase), row

    def _uncapitalised(self, word: re.Match[str]) -> str:
        lower = word[0].lower()
        is_plain = lower in self._spellings or (not word.start() and word[0].istitle())
        return lower if is_plain and word[0] != "I" else word[0]
