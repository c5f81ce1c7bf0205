"""Two checks that tell a better representation from a mere readiness to tag."""

import shutil
from collections.abc import Sequence
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import torch
from safetensors.torch import load_file, save_file
from transformers import AutoModelForTokenClassification, AutoTokenizer

from dilbert_hf import CategorySimilarity, evaluate
from dilbert_hf.tagging.tags import OUTSIDE, spans_to_tags
from dilbert_hf.text.words import word_spans


def _words(review: Any) -> tuple[list[str], np.ndarray]:
    """Its words, and whether each lies in an aspect."""
    spans = word_spans(review.text)
    tags = spans_to_tags(spans, [aspect.span for aspect in review.aspects])
    return [review.text[start:end] for start, end in spans], np.array(tags) != OUTSIDE


def aspect_share(labeled: Sequence[Any]) -> float:
    return float(np.concatenate([_words(review)[1] for review in labeled]).mean())


def masks_in_aspects(table: CategorySimilarity, labeled: Sequence[Any], alpha: float) -> float:
    """Of the words in each text that are most like a category, the share that lie in an aspect."""
    hits = []
    for words, is_in_aspect in map(_words, labeled):
        best_first = np.argsort(-table.lookup(words).max(axis=1), kind="stable")
        hits += list(is_in_aspect[best_first[: max(1, round(alpha * len(words)))]])
    return float(np.mean(hits))


@torch.inference_mode()
def scores_at_share(tagger: Path, scored: Sequence[Any], share: float) -> dict[str, Any]:
    """With the bias of "no aspect" moved until this share of the words is tagged.

    Only the text of the scored reviews decides how far it moves.
    """
    model = AutoModelForTokenClassification.from_pretrained(tagger)
    tokenizer, margins = AutoTokenizer.from_pretrained(tagger), []
    for words, _ in map(_words, scored):
        pieces = tokenizer(words, is_split_into_words=True, truncation=True, return_tensors="pt")
        firsts = [span.start for n in range(len(words)) if (span := pieces.word_to_tokens(n))]
        logits = model(**pieces).logits[0, firsts]
        margins += (logits[:, OUTSIDE + 1 :].amax(dim=1) - logits[:, OUTSIDE]).tolist()
    with TemporaryDirectory() as scratch:
        weights = load_file(tagger / "model.safetensors")
        weights["classifier.bias"][OUTSIDE] += float(np.quantile(margins, 1 - share))
        moved = Path(shutil.copytree(tagger, Path(scratch, "model")))
        save_file(weights, moved / "model.safetensors", {"format": "pt"})
        return evaluate(moved, scored)
