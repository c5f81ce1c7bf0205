"""Scoring a tagger on labelled reviews, shared out among the processes."""

import os
from typing import Any

from dilbert_hf.data.categories import Categories, is_yaml, read_categories
from dilbert_hf.data.inputs import Input
from dilbert_hf.data.records import OTHER, OVERALL
from dilbert_hf.extraction.extractor import AspectExtractor, categorizer_of, tag_reviews
from dilbert_hf.tagging.category_scoring import score_categories
from dilbert_hf.tagging.output_reader import MentionKind


def evaluate(
    model: str | os.PathLike[str],
    labeled: Any,
    *,
    categories: Categories | None = None,
    errors: int = 0,
    backend: str = "torch",
    mentions: MentionKind | None = None,
    device: str | None = None,
    batch_size: int | None = None,
    **reading: Any,
) -> dict[str, Any]:
    """Score the very spans that extraction gives, as `dilbert evaluate --json` does.

    Args:
        model: A tagger's folder or Hub id.
        labeled: Reviews with their true aspects: a path, a named data set, or records.
        categories: The names that the second score leaves out, if not the tagger's own.
            A YAML file also takes the place of the tagger's categories, as in extraction.
        errors: How many of the commonest misses and false alarms to list.
        backend: As for `AspectExtractor`, like `mentions`, `device` and `batch_size`.
        reading: How to read `labeled`, as for `read_reviews`.
    """
    gold = Input.of(labeled, **reading).labeled("test")
    names = None if categories is None else read_categories(categories)

    # Bad input is reported before these slow imports.
    from accelerate.utils import gather_object

    from dilbert_hf.tagging.scoring import commonest_errors, score
    from dilbert_hf.training.processes import once, process_state

    state = process_state()
    device = device or (str(state.device) if backend == "torch" else None)
    extractor = AspectExtractor.from_pretrained(
        model,
        device=device,
        backend=backend,
        mentions=mentions,
        categories=categories if is_yaml(categories) else None,
    )
    start, stop = (len(gold) * (state.process_index + i) // state.num_processes for i in (0, 1))
    predicted = gather_object(list(tag_reviews(extractor, gold[start:stop], batch_size)))
    scores = once(lambda: score(gold, predicted, names or extractor.categories))
    if categorize := categorizer_of(extractor):
        scores |= score_categories(gold, categorize, [*extractor.categories, OVERALL, OTHER])
    return scores | (commonest_errors(gold, predicted, errors) if errors else {})
