"""Unlabelled text as a memory-mapped `datasets.Dataset`, named by its content."""

import hashlib
import logging
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import compress
from pathlib import Path

import numpy as np
from datasets import Dataset, Features, Value
from datasets.arrow_writer import ArrowWriter

from dilbert_hf.text.languages import (
    TEXTS_FOR_LANGUAGE,
    detect_languages,
    is_foreign,
    language_names,
)
from dilbert_hf.text.words import encodable, lowercase_words, sentences

logger = logging.getLogger(__name__)

# Of a larger corpus, only a random part is split into sentences.
_WORDS_SPLIT = 3_000_000
_WORDS_FOR_A_SENTENCE = 60


@dataclass(frozen=True)
class Corpus:
    """A `text` column, with the facts that a run records about it."""

    dataset: Dataset
    sha256: str
    words: int

    def __iter__(self) -> Iterator[str]:
        for batch in self.dataset.iter(batch_size=1000):
            yield from batch["text"]

    def __len__(self) -> int:
        return len(self.dataset)

    def languages(self) -> tuple[str, ...]:
        rows = range(0, len(self), 1 + len(self) // TEXTS_FOR_LANGUAGE)
        found = detect_languages(self.dataset[rows]["text"])
        if is_foreign(found):
            logger.info("The text is in %s; --language overrules this.", language_names(found))
        return found

    def facts(self) -> dict[str, int | str]:
        return {"texts": len(self), "words": self.words, "sha256": self.sha256}


def store_corpus(texts: Iterable[str], folder: Path) -> Corpus:
    """Stream the texts that are not blank to an Arrow file in `folder`."""
    folder.mkdir(parents=True, exist_ok=True)
    draft = folder / "draft.arrow"
    digest, words = hashlib.sha256(), 0
    with ArrowWriter(path=str(draft), features=Features({"text": Value("string")})) as writer:
        for text in map(encodable, texts):
            if count := len(text.split()):
                words += count
                digest.update(text.encode() + b"\0")
                writer.write({"text": text})
        writer.finalize()
    path = folder / f"{digest.hexdigest()[:16]}.arrow"
    if path.exists():
        draft.unlink()
    else:
        draft.rename(path)
    return Corpus(Dataset.from_file(str(path)), digest.hexdigest(), words)


def sample_sentences(corpus: Corpus, limit: int | None, seed: int, folder: Path) -> Corpus:
    """Up to `limit` sentences of the corpus, drawn evenly from all of it."""
    if limit and corpus.words > (words := max(_WORDS_SPLIT, _WORDS_FOR_A_SENTENCE * limit)):
        is_drawn = np.random.default_rng(seed).random(len(corpus)) < words / corpus.words
        corpus = store_corpus(compress(corpus, is_drawn), folder) if is_drawn.any() else corpus

    def every_sentence() -> Iterator[str]:
        return (sentence for text in corpus for sentence in sentences(text))

    if limit is None or (total := sum(1 for _ in every_sentence())) <= limit:
        return store_corpus(every_sentence(), folder)
    logger.info("Sampling %s of %s sentences.", f"{limit:,}", f"{total:,}")
    chosen = set(np.random.default_rng(seed).choice(total, limit, replace=False).tolist())
    return store_corpus(
        (sentence for index, sentence in enumerate(every_sentence()) if index in chosen), folder
    )


class HeldOutFilter:
    """Takes test sentences out of unlabelled text, whatever their case and tokenisation."""

    def __init__(self, held_out: Iterable[str]) -> None:
        self._keys = {_key(sentence) for text in held_out for sentence in sentences(text)} - {""}
        self.removed = 0

    def __call__(self, text: str) -> str:
        if not self._keys:
            return text
        parts = sentences(text)
        kept = [sentence for sentence in parts if _key(sentence) not in self._keys]
        self.removed += len(parts) - len(kept)
        return text if len(kept) == len(parts) else " ".join(kept)


def _key(sentence: str) -> str:
    return "".join(word for word in lowercase_words(sentence) if word[0].isalnum())
