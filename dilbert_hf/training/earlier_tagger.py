"""Training that starts from a finished tagger, and must leave it all its outputs."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Self

from dilbert_hf.encoders.loading import load_trainable_config
from dilbert_hf.extraction.categories import own_categories
from dilbert_hf.hub.record import lineage
from dilbert_hf.recipes.catalog import DEFAULT_RECIPE, RECIPES
from dilbert_hf.recipes.settings import FinetuneSettings
from dilbert_hf.tagging.config import TaggerConfig
from dilbert_hf.tagging.heads import Tagger
from dilbert_hf.tagging.loss import Loss
from dilbert_hf.tagging.model import build_in_threshold, tagger_config
from dilbert_hf.tagging.retention import RetentionLoss, remember
from dilbert_hf.tagging.rows import Row
from dilbert_hf.tagging.tags import POLAR_TAGS, TAGS
from dilbert_hf.training.processes import once
from dilbert_hf.training.run_folder import annotate


@dataclass(frozen=True)
class EarlierTagger:
    name: str
    config: TaggerConfig
    tags: tuple[str, ...]
    hidden_size: int

    @classmethod
    def of(cls, model: str) -> Self | None:
        """None for any checkpoint but a tagger of ours."""
        stock = load_trainable_config(model)
        tags = tuple(stock.id2label[index] for index in sorted(stock.id2label))
        if tags not in (TAGS, POLAR_TAGS) or not hasattr(stock, "dilbert"):
            return None
        config = TaggerConfig.of(stock, once(lambda: lineage(model)))
        return cls(model, config, tags, stock.hidden_size)

    def settings(self, recipe: FinetuneSettings) -> FinetuneSettings:
        """A recipe's settings, but for those that would change what the tagger gives."""
        usual = RECIPES[DEFAULT_RECIPE].finetune
        sentiment_weight = usual.sentiment_weight * (self.tags == POLAR_TAGS)
        opinion_weight = usual.opinion_weight * bool(self.config.heads)
        return replace(
            recipe,
            decoding=self.config.decoding,
            threshold=self.config.threshold,
            sentiment_weight=recipe.sentiment_weight or sentiment_weight,
            opinion_weight=recipe.opinion_weight or opinion_weight,
        )

    def resume(
        self,
        tagger: Tagger,
        heads: Sequence[str],
        sources: Sequence[Sequence[Row]],
        collator: Callable[..., Any],
    ) -> list[Loss]:
        """Ready `tagger`, just loaded, and the rows. Returns the losses that hold it to itself."""
        if tagger.config.num_labels != len(self.tags):
            return []  # its heads are new
        kept = set(heads) & set(self.config.heads)
        if not kept:  # with further heads, loading has taken the threshold out already
            build_in_threshold(tagger, 1 - self.config.threshold)
        if self.tags == TAGS:
            return []
        earlier = remember(tagger, sources, collator)
        return [RetentionLoss(earlier, kept)]

    def continued(self, config: TaggerConfig) -> TaggerConfig:
        """The new tagger's config, with what its training has no bearing on."""
        config = replace(config, calibration=self.config.calibration or config.calibration)
        if config.categories not in ([], self.config.categories):
            return config
        return replace(
            config, has_categories=self.config.has_categories, categories=self.config.categories
        )

    def pass_categories_to(self, tagger: Path) -> None:
        def copy() -> None:
            if model := own_categories(self.name):
                model.copy_into(tagger)
                annotate(tagger, {"categories": model.taxonomy.names})

        if tagger_config(str(tagger)).has_categories:
            once(copy)
