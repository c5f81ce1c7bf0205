"""Adapting by self-training: the general tagger labels the target's sentences, and learns them."""

import logging
import random

from dilbert_hf.adaptation.lesson import Lesson, Material
from dilbert_hf.recipes.settings import SelfTrainingSettings
from dilbert_hf.tagging.rows import MADE_UP, labeled_rows

logger = logging.getLogger(__name__)


def self_training_lesson(material: Material, settings: SelfTrainingSettings) -> Lesson:
    if not settings.ratio:
        return Lesson()
    count = min(settings.sentences, len(material.sentences))
    logger.info("Tagging %s sentences, to learn from them.", f"{count:,}")
    tagged = material.tag(random.Random(material.seed).sample(material.sentences, count))
    rows = list(labeled_rows(tagged, material.tokenizer, MADE_UP))
    return Lesson(unlabeled=rows, ratio=settings.ratio)
