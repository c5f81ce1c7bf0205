"""The similarity table and proxy labels, against tokenising the same text."""

import time
from collections.abc import Callable, Iterator
from functools import partial
from itertools import cycle
from pathlib import Path

import numpy as np

from dilbert_hf.data.categories import read_categories
from dilbert_hf.text.words import lowercase_words
from speed.case import Case, Contender, Job, Round, raw_reviews

_MEGABYTES = 20
_BATCH = 1000  # as in `Dataset.map`


def similarity_and_labels(job: Job) -> Case:
    """The text is the raw restaurant reviews, repeated. The vectors' values do not matter."""
    reviews, texts, size = raw_reviews(), [], 0
    for text in cycle(reviews):
        if (size := size + len(text.encode())) > job.scale * _MEGABYTES * 1e6:
            break
        texts.append(text)
    categories, vectors = read_categories("restaurants"), job.scratch / "vectors.vec"
    words = sorted({word for text in [*reviews, *categories] for word in lowercase_words(text)})
    values = np.random.default_rng(0).normal(size=(len(words), 100)).round(4)
    lines = (" ".join(map(str, [word, *row])) for word, row in zip(words, values, strict=True))
    vectors.write_text("\n".join([f"{len(words)} 100", *lines]), encoding="utf-8")
    contenders = {
        "tokenising": partial(_tokenizing, job.model, texts),
        "similarity and proxy labels": partial(_labeling, categories, vectors, texts),
    }
    return Case("MB", contenders)


def _tokenizing(model: str, texts: list[str]) -> Contender:
    from dilbert_hf.encoders.loading import load_tokenizer

    tokenizer = load_tokenizer(model)

    def work() -> None:
        for batch in _batches(texts):
            tokenizer(batch, verbose=False)

    return _timed(work, texts)


def _labeling(categories: list[str], vectors: Path, texts: list[str]) -> Contender:
    from dilbert_hf import add_proxy_labels, build_similarity, choose_beta

    def work() -> None:
        table = build_similarity(categories, texts, vectors=vectors)
        beta = choose_beta(texts[:2000], table)
        for batch in _batches(texts):
            add_proxy_labels({"text": batch}, table, beta)

    return _timed(work, texts)


def _timed(work: Callable[[], None], texts: list[str]) -> Contender:
    def play(_: int) -> Round:
        started = time.perf_counter()
        work()
        return Round(time.perf_counter() - started, sum(len(t.encode()) for t in texts) / 1e6)

    return play


def _batches(texts: list[str]) -> Iterator[list[str]]:
    return (texts[start : start + _BATCH] for start in range(0, len(texts), _BATCH))
