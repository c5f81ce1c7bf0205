"""One stage of a recipe on its own, in a run's folder."""

from collections.abc import Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass, replace
from pathlib import Path

from dilbert_hf.data.inputs import Input
from dilbert_hf.data.sources import read_sources
from dilbert_hf.errors import DilbertError
from dilbert_hf.lexicon.products import NameCorrections
from dilbert_hf.recipes.settings import CmlmSettings, CppSettings, Recipe, SimilaritySettings
from dilbert_hf.similarity.table import CategorySimilarity
from dilbert_hf.training.continuing import EarlierTagger
from dilbert_hf.training.pipeline import gather_text
from dilbert_hf.training.run_folder import RunFolder
from dilbert_hf.training.stages.cmlm import run_cmlm
from dilbert_hf.training.stages.common import Domain
from dilbert_hf.training.stages.cpp import run_cpp
from dilbert_hf.training.stages.finetune import UnlabeledTarget, run_finetune
from dilbert_hf.training.stages.similarity import load_table, run_similarity
from dilbert_hf.workflows.runs import HeldOut, Run, Sharing, conclude


@dataclass(frozen=True)
class Job:
    """What each of the stages that train is given."""

    recipe: Recipe
    output: Path
    seed: int
    sharing: Sharing
    similarity: Path | None
    categories: Sequence[str]  # of the table's, those to use; all if empty

    def claim(
        self, source: Input | None = None, target: Input | None = None
    ) -> AbstractContextManager[RunFolder]:
        self.sharing.check()
        names = self.sharing.names(source, target)
        return RunFolder.claim(self.output, recipe=self.recipe.name, **names)

    def table(self, run: RunFolder) -> CategorySimilarity:
        if not self.similarity:
            raise DilbertError("this stage needs --similarity, which `dilbert similarity` writes")
        table = load_table(run, self.similarity)
        return table.select(self.categories) if self.categories else table


def similarity(
    text: Input, categories: Sequence[str], settings: SimilaritySettings, output: Path
) -> Path:
    with RunFolder.claim(output) as run:
        domain = Domain(gather_text(run, text.name, text.texts()), categories)
        return run_similarity(run, [domain], settings)


def cmlm(job: Job, text: Input, settings: CmlmSettings) -> Run:
    with job.claim() as run:
        table = job.table(run) if settings.strategy == "category" else None
        domains = [Domain(gather_text(run, text.name, text.texts()))]
        checkpoint = run_cmlm(run, job.recipe.model, domains, table, settings, job.seed)
        return conclude(checkpoint, job.sharing)


def cpp(job: Job, text: Input, settings: CppSettings) -> Run:
    with job.claim() as run:
        table, corpus = job.table(run), gather_text(run, text.name, text.texts())
        checkpoint = run_cpp(run, job.recipe.model, corpus, table, settings, job.seed)
        return conclude(checkpoint, job.sharing)


def finetune(
    job: Job, source: Input, text: Input | None, scored: Input | None, names: NameCorrections
) -> Run:
    if job.recipe.tags_target_text != bool(text) or (names and not text):
        raise DilbertError("--target, --product and a --target-ratio above 0 go together")
    labeled, held_out = read_sources([source]), HeldOut.read(scored)
    with job.claim(source, text) as run:
        table = job.table(run) if text or job.similarity else None
        target = None
        if table and text:
            corpus = gather_text(run, text.name, text.texts(), held_out.reviews)
            target = UnlabeledTarget(corpus, table, names)
        categories = table.categories if table else job.categories
        recipe = job.recipe
        earlier = EarlierTagger.of(recipe.model)
        if earlier and (target or list(categories) not in ([], earlier.config.categories)):
            earlier = replace(earlier, keeps_categories=False)
        tagger = run_finetune(
            run, recipe.model, labeled, categories, recipe, job.seed, target, earlier=earlier
        )
        return conclude(tagger, job.sharing, held_out)
