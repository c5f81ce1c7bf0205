"""The topic model of an analysis. It is the folder's own, whichever tagger reads the reviews."""

import json
import logging
import random
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from dilbert_hf.allocator import release_freed_memory
from dilbert_hf.checking.by_review import LabeledRow
from dilbert_hf.checking.sampling import drawn
from dilbert_hf.data.categories import Taxonomy, read_taxonomy, write_taxonomy
from dilbert_hf.data.records import Categorize, Review
from dilbert_hf.errors import DilbertError
from dilbert_hf.extraction.categories import CategoryModel, own_categories
from dilbert_hf.extraction.store import Store
from dilbert_hf.fingerprints import fingerprint, identify, text_digest
from dilbert_hf.lexicon.products import NameCorrections, judged_product_names
from dilbert_hf.text.languages import TEXTS_FOR_LANGUAGE, detect_languages
from dilbert_hf.topics.encoder import Encoder, encoder_name
from dilbert_hf.topics.model import TopicModel
from dilbert_hf.workflows.analysis.folder import AnalysisFolder
from dilbert_hf.workflows.analysis.labels import unseen_complaints
from dilbert_hf.workflows.planning import Plan

if TYPE_CHECKING:
    from dilbert_hf.training.stages.topics import TopicTraining

logger = logging.getLogger(__name__)

_CHARACTERS_LEARNT_FROM = 2_000_000
_MOST_REVIEWS = 15_000
_CANDIDATES_FOR_ONE = 5  # review of the sample, since some are set aside


@dataclass(frozen=True)
class Topics:
    folder: AnalysisFolder
    tagger: str
    store: Store
    records: Callable[[float], Iterator[Review]]  # a random share of them
    characters: int
    count: int

    def applied(
        self, taxonomy: Taxonomy | None, labels: Sequence[LabeledRow]
    ) -> tuple[list[str], Categorize]:
        """The categories' names, and the function that gives them."""
        if not (model := self._model(taxonomy, labels)):
            return [], iter
        if not (path := self.folder.taxonomy).exists():
            write_taxonomy(model.taxonomy, path)
        said = ", ".join(names := model.taxonomy.names)
        logger.info("Categories: %s. To change them, edit %s and run this again.", said, path)
        if isinstance(model, TopicModel):
            assign = model.assigner(partial(self.store.vectors, model.encoder))
            ahead = partial(self.store.vectors_of_each, model.encoder)
            return names, partial(assign, encode_each=ahead)
        return names, model.assigner()

    @property
    def made_by(self) -> str:
        """For the page, which shows no path."""
        state = self.folder.state
        if state.tagger or not state.packaged:
            tagger = "a tagger that was " + (
                "given" if state.tagger else "adapted to these reviews"
            )
        else:
            tagger = f"the packaged tagger {state.packaged}"
        student = "a small student of " * state.uses_student
        topics = ", and a topic model that was fitted to these reviews" * bool(state.topics_for)
        return f"{student}{tagger}{topics}"

    def _model(
        self, taxonomy: Taxonomy | None, labels: Sequence[LabeledRow]
    ) -> CategoryModel | None:
        """The last one, unless what it learnt from has changed, since old figures would shift."""
        folder = self.folder
        own = shared = own_categories(self.tagger)
        is_own_tagger = Path(self.tagger) == folder.own_tagger
        if isinstance(own, TopicModel) and is_own_tagger and folder.state.packaged:
            own = None  # a copy of the folder's
        wanted = taxonomy or (own.taxonomy if own else _names_in_config(self.tagger))
        if own and not isinstance(own, TopicModel) and own.taxonomy == wanted and not labels:
            folder.remember(topics_for=None)
            return own

        options = folder.state.adapting | folder.state.with_tagger
        options.pop("source", None)
        taught = [(text_digest(x.review.text).hex(), x.cells, x.is_random) for x in labels]
        key = fingerprint(identify(self.tagger), taught, options)
        is_current = key == folder.state.topics_for and self.count <= 2 * folder.state.topics_from
        kept = TopicModel.within(folder.path) if is_current else None
        if kept and wanted and (model := kept.edited(wanted)):
            if kept.taxonomy != wanted:
                model.save_private(kept.encoder.folder)
            if not shared or shared.taxonomy != wanted:
                self._share(model)
            return model

        inherited = own if isinstance(own, TopicModel) else None
        training = self._training(labels, options, inherited)
        try:
            wanted = wanted or training.discovered(folder.path)
        except DilbertError as error:
            logger.warning("No categories are fitted to these reviews: %s.", error)
            folder.remember(topics_for=None)
            return None
        cells = dict(enumerate(row.cells for row in labels))
        logger.info("Training the topic model.")
        as_it_is = inherited and not (labels or is_own_tagger) and inherited.edited(wanted)
        model = training.explained(as_it_is or training.model(wanted, cells))
        checks = list(unseen_complaints(training, wanted, labels))
        folder.remember(topics_for=None)
        training.save(model, folder.path, len(labels))
        self._share(saved := replace(model, encoder=Encoder(folder.topics)))
        folder.remember(topics_for=key, topics_from=self.count, unseen_complaints=checks)
        return saved

    def _training(
        self, labels: Sequence[LabeledRow], options: dict[str, Any], own: TopicModel | None
    ) -> "TopicTraining":
        """Its reviews are the labelled ones, and then a sample of the others."""
        from dilbert_hf.training.stages.topics import TopicTraining

        if self.characters > _CHARACTERS_LEARNT_FROM:  # then this is the peak of the whole run
            release_freed_memory()
        plan, labeled = Plan(**options), {row.review.text for row in labels}
        recipe = plan.recipe_for(detect_languages(self.folder.sample(TEXTS_FOR_LANGUAGE)))
        size = min(self.count * _CHARACTERS_LEARNT_FROM // max(self.characters, 1), _MOST_REVIEWS)
        candidates = self.records(_CANDIDATES_FOR_ONE * (size + 1) / max(self.count, 1))
        others = (x for x in candidates if x.is_counted and x.text not in labeled)
        sample = [*(row.review for row in labels), *drawn(others, size + 1, random.Random(0))]
        products = [] if recipe.languages else judged_product_names(sample, NameCorrections())
        name = str(own.encoder.folder) if own else encoder_name(recipe)
        training = TopicTraining(sample, name, plan.seed, own.product_names if own else products)
        training.encode = partial(self.store.vectors, training.encoder)
        return training

    def _share(self, model: TopicModel) -> None:
        """The folder's own tagger takes its categories wherever it is used."""
        if Path(self.tagger) == self.folder.own_tagger:
            model.copy_into(self.folder.own_tagger)


def _names_in_config(tagger: str) -> Taxonomy | None:
    config = json.loads(Path(tagger, "config.json").read_bytes())
    return read_taxonomy(names) if (names := config.get("dilbert", {}).get("categories")) else None
