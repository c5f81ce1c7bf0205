"""Adapting by self-training: the general tagger labels the target's sentences, and learns them."""

from dilbert_hf.adaptation.lesson import Lesson, Material
from dilbert_hf.data.rewriting import with_aspects
from dilbert_hf.recipes.settings import SelfTrainingSettings
from dilbert_hf.tagging.rows import MADE_UP, labeled_rows


def self_training_lesson(material: Material, settings: SelfTrainingSettings) -> Lesson:
    reviews = material.tagged
    if not settings.keeps_neutral:
        reviews = [with_aspects(r, lambda a: a.sentiment != "neutral") for r in reviews]
    rows = list(labeled_rows(reviews, material.tokenizer, MADE_UP))
    return Lesson(unlabeled=rows, ratio=settings.ratio)
