"""Categories in a form that can be shared: scores for each piece of the tokenizer.

The scores are a linear function of the tagger's own embeddings, fitted to what the word vectors
say. So they have a few hundred free numbers for each category, and no row of their own for any word
of the reviews. Every piece has a row, whether or not the reviews use it.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from tokenizers import Tokenizer

from dilbert_hf.categories.vectors import Scores
from dilbert_hf.text.stop_words import is_content_word
from dilbert_hf.text.words import encodable

_RIDGE = 0.01  # as a share of the embeddings' mean variance
_WORDS_REMEMBERED = 50_000
_RARITY, _VERDICT = -2, -1  # the columns after the scores


@dataclass(frozen=True, eq=False)
class PieceScores:
    table: NDArray[np.float32]  # a row for each piece
    tokenizer: Tokenizer
    subject: Sequence[str] = ()
    _rows: dict[str, NDArray[np.float32]] = field(default_factory=dict)

    @classmethod
    def fitted(
        cls,
        words: Sequence[str],
        values: NDArray[Any],
        weights: NDArray[Any],
        embeddings: NDArray[np.float32],
        tokenizer: Tokenizer,
    ) -> Self:
        """Each word's `values` are its scores, its rarity and its likeness to a verdict."""
        from sklearn.linear_model import Ridge

        inputs = np.stack([embeddings[_pieces(tokenizer, word)].mean(axis=0) for word in words])
        line = Ridge(_RIDGE * inputs.var(axis=0).mean() * weights.sum() + 1e-9)
        return cls(line.fit(inputs, values, weights).predict(embeddings), tokenizer)

    def scores(self, words: list[str], weights: Sequence[float], by_rarity: bool = True) -> Scores:
        rows = np.array([self._row(word) for word in words]).reshape(-1, self.table.shape[1])
        kept = np.array(weights) * rows.any(axis=1)
        if by_rarity:
            kept *= rows[:, _RARITY].clip(0.1, 1)
        # This is the cosine with the sum of the words' vectors, if those are unrelated.
        return kept @ rows[:, :_RARITY] / max(float(kept @ kept) ** 0.5, 1e-9)

    def likeness_to_a_verdict(self, words: list[str]) -> float:
        likeness = [self._row(word)[_VERDICT] for word in words if is_content_word(word)]
        return float(min(likeness, default=0))

    def _row(self, word: str) -> NDArray[np.float32]:
        if (row := self._rows.get(word)) is None:
            row = self.table[_pieces(self.tokenizer, word)].mean(axis=0) * is_content_word(word)
            if len(self._rows) < _WORDS_REMEMBERED:
                self._rows[word] = row
        return row


def _pieces(tokenizer: Tokenizer, word: str) -> list[int]:
    return tokenizer.encode(f" {encodable(word)}", add_special_tokens=False).ids or [0]
