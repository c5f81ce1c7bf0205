"""One stage of a recipe on its own, in a run's folder."""

import logging
from contextlib import AbstractContextManager
from dataclasses import dataclass
from pathlib import Path

from dilbert_hf.data.categories import Categories, read_categories, read_taxonomy
from dilbert_hf.data.inputs import Input
from dilbert_hf.data.sources import read_sources
from dilbert_hf.errors import DilbertError
from dilbert_hf.lexicon.products import NameCorrections
from dilbert_hf.recipes.settings import CmlmSettings, CppSettings, Recipe
from dilbert_hf.similarity.table import CategorySimilarity
from dilbert_hf.training.earlier_tagger import EarlierTagger
from dilbert_hf.training.pipeline import gather_text
from dilbert_hf.training.run_folder import RunFolder
from dilbert_hf.training.stages.adapting import run_adapting
from dilbert_hf.training.stages.cmlm import run_cmlm
from dilbert_hf.training.stages.common import Domain
from dilbert_hf.training.stages.cpp import run_cpp
from dilbert_hf.training.stages.finetune import Finetuning, run_finetune
from dilbert_hf.training.stages.similarity import load_table, run_similarity
from dilbert_hf.training.target import Target
from dilbert_hf.workflows.runs import HeldOut, Run, Sharing, conclude

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Job:
    """What each stage is given. A method of the stage's name carries it out."""

    recipe: Recipe
    output: Path
    sharing: Sharing
    seed: int = 0
    table: Path | None = None
    categories: Categories | None = None  # of the table's, those to use, if not all

    def similarity(self, text: Input) -> None:
        names = read_categories(self.categories or ())
        with RunFolder.claim(self.output) as run:
            domain = Domain(gather_text(run, text.name, text.texts()), names)
            logger.info("Saved in %s.", run_similarity(run, [domain], self.recipe.similarity))

    def cmlm(self, text: Input) -> Run:
        settings = self.recipe.cmlm or CmlmSettings()
        with self._claim() as run:
            table = self._table(run) if settings.strategy == "category" else None
            domains = [Domain(gather_text(run, text.name, text.texts()))]
            checkpoint = run_cmlm(run, self.recipe.model, domains, table, settings, self.seed)
            return conclude(checkpoint, self.sharing)

    def cpp(self, text: Input) -> Run:
        settings = self.recipe.cpp or CppSettings()
        with self._claim() as run:
            table, corpus = self._table(run), gather_text(run, text.name, text.texts())
            checkpoint = run_cpp(run, self.recipe.model, corpus, table, settings, self.seed)
            return conclude(checkpoint, self.sharing)

    def finetune(
        self, source: Input, text: Input | None, scored: Input | None, names: NameCorrections
    ) -> Run:
        recipe = self.recipe
        if recipe.tags_target_text != bool(text) or (names and not text):
            raise DilbertError("--target, --product and a --target-ratio above 0 go together")
        labeled, held_out = read_sources([source]), HeldOut.read(scored)
        with self._claim(source, text) as run:
            table = self._table(run) if text or self.table else None
            earlier = EarlierTagger.of(recipe.model)
            job = Finetuning(recipe.model, labeled, recipe.finetune, self.seed, earlier=earlier)
            if table and text:
                corpus = gather_text(run, text.name, text.texts(), held_out.reviews)
                target = Target(text.name, corpus, recipe, run.data, self.seed, names)
                taxonomy = read_taxonomy(self.categories or table.categories)
                tagger = run_adapting(run, job, target, taxonomy, table)
            else:
                given = self.categories or (table and table.categories)
                tagger = run_finetune(run, job, read_categories(given) if given else ())
            return conclude(tagger, self.sharing, held_out)

    def _claim(
        self, source: Input | None = None, target: Input | None = None
    ) -> AbstractContextManager[RunFolder]:
        self.sharing.check()
        names = self.sharing.names(source, target)
        return RunFolder.claim(self.output, waits=False, recipe=self.recipe.name, **names)

    def _table(self, run: RunFolder) -> CategorySimilarity:
        if not self.table:
            raise DilbertError("this stage needs --similarity, which `dilbert similarity` writes")
        table = load_table(run, self.table)
        return table.select(read_categories(self.categories)) if self.categories else table
