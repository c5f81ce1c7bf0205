"""Word vectors fitted to a text, in which "return" is a flight and not a refund.

Three things are mixed for each word: what a sentence encoder makes of it alone, what it makes of
it within the text's sentences, and the words that stand around it.
"""

import logging
import random
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from itertools import chain
from pathlib import Path

import numpy as np
import torch
from numpy.typing import NDArray
from scipy import sparse
from transformers import AutoModel

from dilbert_hf.categories.vectors import TOPICLESS_WORDS, WordVectors
from dilbert_hf.encoders.devices import best_device
from dilbert_hf.encoders.loading import load_tokenizer, load_weights
from dilbert_hf.encoders.pieces import model_inputs, special_tokens, split_into_pieces
from dilbert_hf.lexicon.usage import WordUsage
from dilbert_hf.similarity.sentence_encoder import encode_words
from dilbert_hf.similarity.table import unit
from dilbert_hf.text.languages import content_word_test
from dilbert_hf.text.words import lowercase_words

logger = logging.getLogger(__name__)

_COMMON_WORDS = 20_000  # of the encoder's vocabulary, for names and terms that the text lacks
_WORDS_FOR_THE_CENTRE = 3000
_TEXT_WORDS = 15_000
_SENTENCES_ENCODED = 3000
_MAX_PIECES = 48
_PIECES_PER_BATCH = 1024
_SUBJECT_WORDS = 3
# For each of the two: its weight, and the count at which a word gets half of that.
_IN_SENTENCES = (0.7, 2)
_NEIGHBOURS = (0.7, 5)
_REACH, _DECAY = 8, 4.0  # in content words


def learn_vectors(
    sentences: Sequence[str],
    encoder: str,
    wanted: Collection[str] = (),
    languages: Sequence[str] = (),
) -> WordVectors:
    """For the `wanted` words, for common ones, and for those that the text has more than once."""
    logger.info("Learning what words mean, for the categories.")
    wanted = {*wanted, *TOPICLESS_WORDS}
    split = [lowercase_words(sentence) for sentence in sentences]
    is_content_word = content_word_test(languages)
    usage = WordUsage(split)
    repeated = (w for w, n in usage.counts.most_common() if n > 1 and is_content_word(w))
    own = Counter({word: usage.counts[word] for word in list(repeated)[:_TEXT_WORDS]})
    encoded = encode_words(encoder, [*own, *sorted(wanted)], _COMMON_WORDS)
    words = [word for word in encoded if is_content_word(word) or word in wanted]
    words.sort(key=lambda word: (-own[word], word))
    alone = np.stack([encoded[word] for word in words])
    counts = np.array([own[word] for word in words], np.float32)
    shares = (counts / max(usage.counts.total(), 1)).astype(np.float32)
    if not own:
        return WordVectors(words, unit(alone - alone.mean(axis=0)), shares, encoder=encoder)

    rows = {word: row for row, word in enumerate(words[: len(own)])}
    vectors = _centred(alone, counts)
    sums, seen, whole = np.zeros_like(alone), np.zeros_like(counts), np.zeros_like(alone[0])
    sample = random.Random(0).sample(sentences, min(len(sentences), _SENTENCES_ENCODED))
    for word, vector in _in_sentences(sample, encoder):
        whole += vector
        if word in rows:
            sums[rows[word]] += vector
            seen[rows[word]] += 1
    weight = _trust(seen, *_IN_SENTENCES)
    vectors = unit((1 - weight) * vectors + weight * _centred(sums / seen.clip(1)[:, None], seen))
    around = _neighbours(split, rows, len(words)).multiply(
        WordVectors(words, vectors, shares).weights
    )
    company = (around @ vectors) / around.sum(axis=1).clip(1e-6)[:, None]
    vectors = unit(vectors + _trust(counts, *_NEIGHBOURS) * _centred(company, counts))

    likeness = unit(alone - alone.mean(axis=0)) @ whole * np.log1p(counts)
    nouns = (words[row] for row in np.argsort(-likeness)[:20] if usage.is_noun_like(words[row]))
    return WordVectors(
        words, vectors.astype(np.float32), shares, list(nouns)[:_SUBJECT_WORDS], encoder
    )


def with_words(known: WordVectors, words: Collection[str]) -> WordVectors:
    """With further words, which the text lacks. Without its encoder, they stay unknown."""
    if not (words := set(words) - known.rows.keys()):
        return known
    if not (encoder := known.encoder) or (
        Path(encoder).is_absolute() and not Path(encoder).exists()
    ):
        return known
    commonest, new = known.words[:_WORDS_FOR_THE_CENTRE], sorted(words)
    encoded = encode_words(encoder, [*commonest, *new], 0)
    weights = np.sqrt(known.shares[: len(commonest)]) + 1e-9
    centre = np.average([encoded[word] for word in commonest], axis=0, weights=weights)
    added = unit(np.stack([encoded[word] for word in new]) - centre)
    vectors = np.concatenate([known.vectors, added.astype(np.float32)])
    shares = np.pad(known.shares, (0, len(new)))
    return replace(known, words=[*known.words, *new], vectors=vectors, shares=shares)


def _centred(vectors: NDArray[np.float32], counts: NDArray[np.float32]) -> NDArray[np.float32]:
    """Less what all words of the text have in common."""
    weights = np.sqrt(counts)
    return unit(vectors - weights @ vectors / max(weights.sum(), 1))


def _trust(counts: NDArray[np.float32], weight: float, half_at: int) -> NDArray[np.float32]:
    return (weight * counts / (counts + half_at))[:, None]


def _neighbours(sentences: Sequence[list[str]], rows: dict[str, int], size: int) -> sparse.sparray:
    """How often, and how closely, two different words share a sentence."""
    known = [[rows[word] for word in sentence if word in rows] for sentence in sentences]
    ids = np.fromiter(chain.from_iterable(known), np.int64)
    sentence = np.repeat(np.arange(len(known)), list(map(len, known)))
    pairs = sparse.csr_array((size, size), dtype=np.float32)
    for gap in range(1, _REACH + 1):
        is_pair = (sentence[gap:] == sentence[:-gap]) & (ids[gap:] != ids[:-gap])
        closeness = np.full(is_pair.sum(), np.exp(-gap / _DECAY), np.float32)
        pairs += sparse.csr_array(
            (closeness, (ids[gap:][is_pair], ids[:-gap][is_pair])), (size, size)
        )
    return pairs + pairs.T


def _in_sentences(
    sentences: Sequence[str], encoder: str
) -> Iterator[tuple[str, NDArray[np.float32]]]:
    """Each occurrence of a word, with the mean of the encoder's outputs for its pieces."""
    tokenizer = load_tokenizer(encoder)
    model, _ = load_weights(AutoModel, encoder)
    model.to(best_device())
    before, after = special_tokens(tokenizer)
    limit = min(_MAX_PIECES, tokenizer.model_max_length - len(before) - len(after))
    waiting = list(zip(sentences, split_into_pieces(tokenizer, sentences), strict=True))
    waiting.sort(key=lambda item: -len(item[1].ids))
    while waiting:
        size = _PIECES_PER_BATCH // (min(len(waiting[0][1].ids), limit) + 2)
        batch, waiting = waiting[:size], waiting[size:]
        inputs = model_inputs([[*before, *p.ids[:limit], *after] for _, p in batch], tokenizer)
        with torch.inference_mode():
            tensors = {name: torch.from_numpy(x).to(model.device) for name, x in inputs.items()}
            states = model(**tensors).last_hidden_state[:, len(before) :].float().cpu().numpy()
        for (sentence, pieces), row in zip(batch, states, strict=True):
            firsts = pieces.first_pieces[pieces.first_pieces < limit]
            if len(firsts):
                end = min(len(pieces.ids), limit)
                means = np.add.reduceat(row[:end], firsts) / np.diff(firsts, append=end)[:, None]
                spelt = (sentence[start:stop].lower() for start, stop in pieces.words.tolist())
                yield from zip(spelt, means, strict=False)
