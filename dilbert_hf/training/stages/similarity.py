"""Scoring the words of the text against the category names."""

import logging
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from typing import Any

from dilbert_hf.data.categories import clean_categories
from dilbert_hf.data.corpus import Corpus
from dilbert_hf.fingerprints import fingerprint, identify
from dilbert_hf.hub.record import new_record, read_record
from dilbert_hf.recipes.settings import SimilaritySettings
from dilbert_hf.similarity.build import build_similarity
from dilbert_hf.similarity.table import CategorySimilarity
from dilbert_hf.training.processes import once
from dilbert_hf.training.run_folder import RunFolder, StageKey
from dilbert_hf.training.stages.common import CODE_VERSIONS, Domain

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class _Texts:
    """fastText reads them twice."""

    corpora: Sequence[Corpus]

    def __iter__(self) -> Iterator[str]:
        return chain.from_iterable(self.corpora)


def run_similarity(run: RunFolder, domains: Sequence[Domain], settings: SimilaritySettings) -> Path:
    categories = clean_categories(name for domain in domains for name in domain.categories)
    texts = _Texts([domain.corpus for domain in domains])
    vectors = "local" if Path(settings.vectors).exists() else settings.vectors
    facts = {
        "stage": "similarity",
        "settings": settings.recorded() | {"vectors": vectors},
        "categories": categories,
        "text": [corpus.facts() for corpus in texts.corpora],
    }
    key = StageKey(fingerprint(CODE_VERSIONS["similarity"], facts, identify(settings.vectors)))
    stage = run.stage("similarity", key, new_record(), facts)
    if not stage.is_finished:
        logger.info("Scoring words against: %s.", ", ".join(categories))
        # What a kill leaves of the scratch files goes with the run.
        options: dict[str, Any] = settings.recorded() | {"scratch": run.data}
        once(lambda: build_similarity(categories, texts, **options).save(stage.draft))
        stage.finish()
    return stage.path


def load_table(run: RunFolder, path: Path) -> CategorySimilarity:
    """Load a similarity table, and note its vectors for the cards of the stages that follow."""
    table = CategorySimilarity.load(path)
    if record := read_record(path if path.is_dir() else path.parent):
        settings = record["stages"][-1]["settings"]
        if "vectors" in settings:
            run.about["vectors"] = settings["vectors"] + ", centred" * settings["center"]
    return table
