"""The target's unlabelled text, and what several stages need to know of it, worked out once."""

import logging
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import islice
from pathlib import Path

import numpy as np

from dilbert_hf.categories.learning import learn_vectors, with_words
from dilbert_hf.categories.model import CategoryModel
from dilbert_hf.categories.proposals import DEFAULT_COUNT, propose_taxonomy
from dilbert_hf.categories.vectors import WordVectors
from dilbert_hf.checking.sampling import excerpt, passage_spans
from dilbert_hf.data.categories import Taxonomy
from dilbert_hf.data.corpus import Corpus, sample_sentences
from dilbert_hf.data.records import Review
from dilbert_hf.errors import DilbertError
from dilbert_hf.extraction.extractor import AspectExtractor, tag_reviews
from dilbert_hf.extraction.store import Store
from dilbert_hf.fingerprints import text_digest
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
    store: Store | None = None  # of what the tagger has found in this text, if it has read it
    _tagged: dict[str, list[Review]] = field(default_factory=dict)
    _vectors: WordVectors | None = None

    @cached_property
    def sentences(self) -> list[str]:
        limit = self.recipe.lexicon.target_sentences
        return list(sample_sentences(self.corpus, limit, self.seed, self.scratch))

    def tagged_by(self, tagger: str) -> list[Review]:
        """The sentences of random reviews."""
        if tagger not in self._tagged:
            rows = np.random.default_rng(self.seed).permutation(len(self.corpus)).tolist()
            reviews = (Review(row, self.corpus.dataset[row]["text"]) for row in rows)
            found: Iterable[Review]
            if store := self.store:
                found = (store.filled(r) for r in reviews if text_digest(r.text) in store)
            else:
                logger.info("Tagging some reviews, to see what they talk about.")
                found = tag_reviews(AspectExtractor.from_pretrained(tagger), reviews)
            parts = (excerpt(review, *span) for review in found for span in passage_spans(review))
            self._tagged[tagger] = list(islice(parts, self.recipe.self_training.sentences))
        return self._tagged[tagger]

    def product_names(self, tagger: str | None) -> Sequence[str]:
        """They are known by the English words before them, so elsewhere only the user's count."""
        tagged = self.tagged_by(tagger) if tagger and not self.recipe.languages else ()
        return judged_product_names(tagged, self.corrections)

    def proposals(self, tagger: str, count: int = DEFAULT_COUNT) -> Taxonomy:
        logger.info("Proposing categories.")
        tagged, languages = self.tagged_by(tagger), self.recipe.languages
        if taxonomy := propose_taxonomy(
            self.sentences, tagged, count, self._vectors_with, languages
        ):
            return taxonomy
        cause = "the text is too little: it judges too few things"
        raise DilbertError(f"{self.name}: {cause}, so name the categories yourself")

    def category_model(self, taxonomy: Taxonomy, tagger: str | None) -> CategoryModel:
        return CategoryModel(
            taxonomy, self._vectors_with(taxonomy.words()), self.product_names(tagger)
        )

    def _vectors_with(self, words: set[str]) -> WordVectors:
        if not self._vectors:
            recipe = self.recipe
            self._vectors = learn_vectors(
                self.sentences, recipe.word_encoder, words, recipe.languages
            )
        return with_words(self._vectors, words)
