"""Scoring a tagger on labelled reviews, shared out among the processes."""

from collections.abc import Sequence
from typing import Any

from accelerate.utils import gather_object

from dilbert_hf.data.records import Review
from dilbert_hf.extraction.extractor import AspectExtractor, tag_reviews
from dilbert_hf.tagging.scoring import score
from dilbert_hf.training.processes import once, process_state


def evaluate_tagger(
    model: str,
    gold: Sequence[Review],
    categories: Sequence[str] | None = None,
    batch_size: int | None = None,
    device: str | None = None,
) -> dict[str, Any]:
    """Scores the very spans that extraction gives. Categories default to the tagger's own."""
    state = process_state()
    extractor = AspectExtractor.from_pretrained(model, device=device or str(state.device))
    start, stop = (len(gold) * (state.process_index + i) // state.num_processes for i in (0, 1))
    predicted = gather_object(list(tag_reviews(extractor, gold[start:stop], batch_size)))
    return once(lambda: score(gold, predicted, categories or extractor.categories))
