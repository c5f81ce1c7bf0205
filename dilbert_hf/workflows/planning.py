"""What a run will learn from, and by which recipe. Previews plan as `adapt` and `analyze` do."""

import logging
import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Any, TypeVar

from dilbert_hf.data.categories import Categories, read_categories
from dilbert_hf.data.inputs import Input
from dilbert_hf.data.named import DATASETS
from dilbert_hf.data.records import Review
from dilbert_hf.data.sources import (
    Source,
    general_names,
    general_sources,
    read_sources,
    split_sources,
)
from dilbert_hf.errors import DilbertError
from dilbert_hf.lexicon.products import NameCorrections
from dilbert_hf.packaged import model_named
from dilbert_hf.recipes.catalog import DEFAULT_RECIPE, WITHOUT_GENERAL
from dilbert_hf.recipes.overrides import choose_recipe
from dilbert_hf.recipes.settings import Recipe
from dilbert_hf.text.languages import read_languages

if TYPE_CHECKING:
    from dilbert_hf.training.run_folder import RunFolder
    from dilbert_hf.training.stages.common import Domain
    from dilbert_hf.training.target import Target

logger = logging.getLogger(__name__)

_Result = TypeVar("_Result")


@dataclass
class Plan:
    """It is made of the user's options, as `adapt` describes them, and checks them at once."""

    source: Any = None
    recipe: str = DEFAULT_RECIPE
    model: str | os.PathLike[str] | None = None
    settings: Mapping[str, Any] | None = None
    language: str | Iterable[str] | None = None
    seed: int = 0
    without: Sequence[str] = ()

    def __post_init__(self) -> None:
        self.on_general, self.own_sources = split_sources(self.source)
        if not self.on_general and self.recipe in WITHOUT_GENERAL:
            self.recipe = WITHOUT_GENERAL[self.recipe]
            logger.info("Without `general` among the sources, the recipe is %s.", self.recipe)
        if unknown := [name for name in self.without if name not in DATASETS]:
            raise DilbertError(f"--without {unknown[0]}: there are {', '.join(DATASETS)}")
        self._languages = () if self.language is None else read_languages(self.language)
        self.recipe_for()

    def recipe_for(self, detected: Sequence[str] = ()) -> Recipe:
        model = self.model and model_named(self.model)
        recipe = choose_recipe(self.recipe, model, self.settings, self._languages or detected)
        is_whole_mixture = general_names(self.without) == general_names()
        return recipe if is_whole_mixture else replace(recipe, packaged=None)

    @cached_property
    def sources(self) -> list[Source]:
        own = read_sources(self.own_sources)
        return own + (general_sources(self.without) if self.on_general else [])

    @property
    def only_source(self) -> Input | None:
        return self.own_sources[0] if len(self.own_sources) == 1 and not self.on_general else None

    def source_text(
        self, text: Any, categories: Categories | None
    ) -> tuple[Input | None, list[str]]:
        """For CMLM and CPP. A named data set brings its own categories."""
        if (text is not None or categories is not None) and not self.recipe_for().pretrains:
            logger.warning("Without CMLM or CPP, the source's text and categories are not used.")
        if categories is None and self.only_source:
            categories = self.only_source.public_name
        names = [] if categories is None else read_categories(categories)
        return None if text is None else Input.of(text), names

    def leave_out(self, *inputs: Input | None) -> None:
        """The labels of a public set that is the target, or is scored, must not reach training."""
        names = (given.public_name for given in inputs if given)
        self.without = [*self.without, *filter(None, names)]

    def target(
        self,
        run: "RunFolder",
        text: Input,
        corrections: NameCorrections | None = None,
        held_out: Sequence[Review] = (),
    ) -> "Target":
        from dilbert_hf.training.pipeline import gather_text
        from dilbert_hf.training.target import Target

        corpus = gather_text(run, text.name, text.texts(), held_out)
        recipe = self.recipe_for(() if self._languages else corpus.languages())
        return Target(
            text.name, corpus, recipe, run.data, self.seed, corrections or NameCorrections()
        )

    def source_domain(
        self,
        run: "RunFolder",
        raw: Input | None,
        categories: Sequence[str],
        held_out: Sequence[Review] = (),
    ) -> "Domain":
        """Without raw reviews of its own, its text is that of the labelled ones."""
        from dilbert_hf.training.pipeline import gather_text
        from dilbert_hf.training.stages.common import Domain

        texts = raw.texts() if raw else (r.text for s in self.sources for r in s.reviews)
        name = given.name if (given := raw or self.only_source) else "the sources"
        return Domain(gather_text(run, name, texts, held_out, bool(raw)), categories)

    def preview(
        self,
        text: Input,
        work: Callable[["RunFolder", "Target"], _Result],
        corrections: NameCorrections | None = None,
    ) -> _Result:
        """In a scratch folder. No corpus is still mapped when that goes, as Windows requires."""
        from dilbert_hf.training.run_folder import RunFolder

        with TemporaryDirectory() as scratch, RunFolder.claim(scratch) as run:
            return work(run, self.target(run, text, corrections))

    def starting_tagger(self, target: "Target") -> str:
        from dilbert_hf.training.stages.general import starting_tagger

        if not target.recipe.tags_target_text:
            raise DilbertError(f"the recipe {self.recipe} needs --categories")
        return starting_tagger(target.recipe, lambda: self.sources)
