"""The target's unlabelled text, and what several stages need to know of it, worked out once."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import islice
from pathlib import Path

import numpy as np

from dilbert_hf.checking.sampling import excerpt, passage_spans
from dilbert_hf.data.categories import Taxonomy
from dilbert_hf.data.corpus import Corpus, sample_sentences
from dilbert_hf.data.records import Review
from dilbert_hf.extraction.extractor import tag_reviews, without_categories
from dilbert_hf.lexicon.products import NameCorrections, judged_product_names
from dilbert_hf.packaged import model_named
from dilbert_hf.recipes.settings import Recipe
from dilbert_hf.topics.encoder import encoder_name
from dilbert_hf.training.processes import once
from dilbert_hf.training.stages.topics import TopicTraining

logger = logging.getLogger(__name__)


@dataclass
class Target:
    name: str  # for messages
    corpus: Corpus
    recipe: Recipe
    scratch: Path
    seed: int = 0
    corrections: NameCorrections = field(default_factory=NameCorrections)
    _tagged: dict[str, list[Review]] = field(default_factory=dict)

    @cached_property
    def sentences(self) -> list[str]:
        limit = self.recipe.lexicon.target_sentences
        return list(sample_sentences(self.corpus, limit, self.seed, self.scratch))

    def tagged_by(self, tagger: str) -> list[Review]:
        """The sentences of random reviews."""
        if tagger not in self._tagged:
            rows = np.random.default_rng(self.seed).permutation(len(self.corpus)).tolist()
            reviews = (Review(row, self.corpus.dataset[row]["text"]) for row in rows)
            logger.info("Tagging some reviews, to see what they talk about.")
            found = tag_reviews(without_categories(model_named(tagger)), reviews)
            parts = (excerpt(review, *span) for review in found for span in passage_spans(review))
            self._tagged[tagger] = list(islice(parts, self.recipe.self_training.sentences))
        return self._tagged[tagger]

    def product_names(self, tagger: str | None) -> Sequence[str]:
        """They are known by the English words before them, so elsewhere only the user's count."""
        tagged = self.tagged_by(tagger) if tagger and not self.recipe.languages else ()
        return judged_product_names(tagged, self.corrections)

    def topics(self, tagger: str) -> TopicTraining:
        """Of what this tagger finds, which the first process alone works out."""
        found, names = once(lambda: (self.tagged_by(tagger), self.product_names(tagger)))
        return TopicTraining(found, encoder_name(self.recipe), self.seed, names)

    def proposals(self, tagger: str, count: int | None = None) -> Taxonomy:
        topics = self.topics(tagger)
        return once(lambda: topics.discovered(self.name, count))
