"""Scoring a tagger on labelled reviews, shared out among the processes."""

from collections.abc import Sequence
from typing import Any

from accelerate.utils import gather_object

from dilbert_hf.data.records import Review
from dilbert_hf.extraction.extractor import AspectExtractor, categorizer_of, tag_reviews
from dilbert_hf.tagging.category_scoring import score_categories
from dilbert_hf.tagging.scoring import commonest_errors, score
from dilbert_hf.training.processes import once, process_state


def evaluate_tagger(
    model: str,
    gold: Sequence[Review],
    categories: Sequence[str] | None = None,
    batch_size: int | None = None,
    device: str | None = None,
    backend: str = "torch",
    errors: int = 0,
) -> dict[str, Any]:
    """Scores the very spans that extraction gives. Categories default to the tagger's own."""
    state = process_state()
    device = device or (str(state.device) if backend == "torch" else None)
    extractor = AspectExtractor.from_pretrained(model, device=device, backend=backend)
    start, stop = (len(gold) * (state.process_index + i) // state.num_processes for i in (0, 1))
    predicted = gather_object(list(tag_reviews(extractor, gold[start:stop], batch_size)))
    scores = once(lambda: score(gold, predicted, categories or extractor.categories))
    if categorize := categorizer_of(extractor):
        scores |= score_categories(gold, categorize, extractor.categories)
    return scores | (commonest_errors(gold, predicted, errors) if errors else {})
