"""The target's unlabelled text, and what several stages need to know of it, worked out once."""

import logging
import random
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from dilbert_hf.categories.model import CategoryModel
from dilbert_hf.categories.proposals import DEFAULT_COUNT, propose_taxonomy
from dilbert_hf.data.categories import Taxonomy
from dilbert_hf.data.corpus import Corpus, sample_sentences
from dilbert_hf.data.records import Review
from dilbert_hf.errors import DilbertError
from dilbert_hf.extraction.extractor import AspectExtractor, tag_reviews
from dilbert_hf.lexicon.products import NameCorrections, judged_product_names
from dilbert_hf.recipes.settings import Recipe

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
        """A sample of the sentences."""
        if tagger not in self._tagged:
            count = min(self.recipe.self_training.sentences, len(self.sentences))
            logger.info("Tagging %s sentences, to see what they talk about.", f"{count:,}")
            sample = random.Random(self.seed).sample(self.sentences, count)
            extractor = AspectExtractor.from_pretrained(tagger)
            reviews = (Review(*each) for each in enumerate(sample))
            self._tagged[tagger] = list(tag_reviews(extractor, reviews))
        return self._tagged[tagger]

    def product_names(self, tagger: str | None) -> Sequence[str]:
        """They are known by the English words before them, so elsewhere only the user's count."""
        tagged = self.tagged_by(tagger) if tagger and not self.recipe.languages else ()
        return judged_product_names(tagged, self.corrections)

    def proposals(self, tagger: str, count: int = DEFAULT_COUNT) -> Taxonomy:
        logger.info("Proposing categories.")
        encoder, languages = self.recipe.word_encoder, self.recipe.languages
        tagged = self.tagged_by(tagger)
        if taxonomy := propose_taxonomy(self.sentences, tagged, count, encoder, languages):
            return taxonomy
        cause = "the text is too little: it judges too few things"
        raise DilbertError(f"{self.name}: {cause}, so name the categories yourself")

    def category_model(self, taxonomy: Taxonomy, tagger: str | None) -> CategoryModel:
        encoder, languages = self.recipe.word_encoder, self.recipe.languages
        names = self.product_names(tagger)
        return CategoryModel.learnt(taxonomy, self.sentences, encoder, languages, names)
