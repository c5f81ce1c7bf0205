"""What the tagger that adapting starts from makes of the target's text."""

import logging
import random
from collections.abc import Sequence

from dilbert_hf.data.records import Review
from dilbert_hf.extraction.extractor import AspectExtractor, tag_reviews
from dilbert_hf.recipes.settings import Recipe

logger = logging.getLogger(__name__)


def tag_sample(model: str, sentences: Sequence[str], recipe: Recipe, seed: int) -> list[Review]:
    count = min(recipe.self_training.sentences, len(sentences))
    logger.info("Tagging %s sentences with the general tagger.", f"{count:,}")
    reviews = (Review(*each) for each in enumerate(random.Random(seed).sample(sentences, count)))
    return list(tag_reviews(AspectExtractor.from_pretrained(model), reviews))
