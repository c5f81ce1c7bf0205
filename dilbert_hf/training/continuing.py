"""Training that starts from a finished tagger, and must leave it all its outputs."""

import shutil
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Self

from dilbert_hf.categories import lookup
from dilbert_hf.encoders.files import model_file
from dilbert_hf.encoders.loading import load_trainable_config
from dilbert_hf.hub.record import lineage
from dilbert_hf.recipes.catalog import DEFAULT_RECIPE, RECIPES
from dilbert_hf.recipes.settings import FinetuneSettings
from dilbert_hf.tagging.config import TaggerConfig
from dilbert_hf.tagging.heads import Tagger
from dilbert_hf.tagging.keeping import KeepingLoss, remember
from dilbert_hf.tagging.loss import Loss
from dilbert_hf.tagging.model import build_in_threshold
from dilbert_hf.tagging.rows import Row
from dilbert_hf.tagging.tags import POLAR_TAGS, TAGS
from dilbert_hf.training.processes import once

_CATEGORY_FILES = (lookup.FILE_NAME,)


@dataclass(frozen=True)
class EarlierTagger:
    name: str
    config: TaggerConfig
    tags: tuple[str, ...]
    hidden_size: int
    keeps_categories: bool = True  # false where this training brings categories of its own

    @classmethod
    def of(cls, model: str) -> Self | None:
        """None for any checkpoint but a tagger of ours."""
        stock = load_trainable_config(model)
        tags = tuple(stock.id2label[index] for index in sorted(stock.id2label))
        if tags not in (TAGS, POLAR_TAGS) or not hasattr(stock, "dilbert"):
            return None
        config = TaggerConfig.from_dict(stock.dilbert)
        if "threshold" not in stock.dilbert:  # the first format has it in the record alone
            for stage in once(lambda: lineage(model))["stages"][-1:]:
                config = replace(config, threshold=stage["settings"].get("threshold", 0.5))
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

    def facts(self, facts: dict[str, Any]) -> dict[str, Any]:
        """What to change in the facts of a stage, which knows only what its labels teach."""
        gives = set(facts["gives"])
        if self.tags == POLAR_TAGS and facts["settings"]["sentiment_weight"]:
            gives.add("sentiment")
        changes: dict[str, Any] = {"continues": True}
        if self.keeps_categories:
            gives |= {"category"} if self.config.category_table else set()
            changes["categories"] = self.config.categories
        return changes | {"gives": sorted(gives)}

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
        return [KeepingLoss(earlier, "opinions" in kept, "every mention" in kept)]

    def hand_on(self, config: TaggerConfig, folder: Path) -> TaggerConfig:
        """Copy the categories' files to the new tagger's folder, and return its config."""
        if not self.keeps_categories:
            return config
        for name in _CATEGORY_FILES:
            if path := model_file(self.name, name):
                shutil.copyfile(path, folder / name)
        trained = ("decoding", "heads", "threshold", "languages")
        return replace(self.config, **{name: getattr(config, name) for name in trained})
