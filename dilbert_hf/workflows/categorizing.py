"""The categories' part in `adapt`. It lies outside training, so an edited file costs none."""

import logging
from collections.abc import Sequence
from functools import partial
from pathlib import Path

from dilbert_hf.categories.storing import is_encoder, store_categories
from dilbert_hf.data.categories import PROPOSALS_NAME, Category, Scheme, read_scheme
from dilbert_hf.data.corpus import Corpus, sample_sentences
from dilbert_hf.data.sources import Source
from dilbert_hf.hub.record import read_record
from dilbert_hf.recipes.settings import Recipe
from dilbert_hf.training.processes import once
from dilbert_hf.training.run_folder import RunFolder
from dilbert_hf.workflows.proposing import (
    DEFAULT_COUNT,
    proposals_file,
    propose_for,
    tagger_for_proposals,
)
from dilbert_hf.writing import replacing

logger = logging.getLogger(__name__)

_LOOKUP_RELEASES = ("0.1.0", "0.2.0")


def proposed_scheme(
    run: RunFolder, name: str, corpus: Corpus, recipe: Recipe, sources: Sequence[Source] = ()
) -> Scheme:
    """A file that is already in the run's folder is kept, with the user's edits."""
    path = run.path / PROPOSALS_NAME
    tagger = tagger_for_proposals(recipe, sources)  # all processes train it

    def read() -> Scheme:
        if not path.exists():
            logger.info("Proposing categories.")
            sentences = _sentences(run, corpus, recipe)
            proposals = propose_for(name, sentences, DEFAULT_COUNT, recipe, tagger)
            with replacing(path) as draft:
                draft.write_text(proposals_file(proposals, as_yaml=True), encoding="utf-8")
        return read_scheme(path)

    scheme = once(read)
    logger.info("Categories: %s. They are in %s.", ", ".join(scheme.names), path.name)
    return scheme


def keep_categories(
    run: RunFolder, tagger: Path, scheme: Scheme, corpus: Corpus, recipe: Recipe
) -> None:
    encoder, text_id = recipe.similarity.vectors, [corpus.sha256, recipe.lexicon.target_sentences]
    is_plain = scheme == Scheme(tuple(map(Category, scheme.names)))
    if (
        is_plain
        and (read_record(tagger) or {})["stages"][-1]["library_version"] in _LOOKUP_RELEASES
    ):
        return  # a finished run of those releases gives what it gave
    if recipe.tags_target_text and is_encoder(encoder):
        read = partial(_sentences, run, corpus, recipe)
        once(lambda: store_categories(tagger, scheme, text_id, read, encoder, recipe.languages))
    elif not is_plain:
        logger.warning("This recipe keeps only the categories' names; give the file to extract.")


def _sentences(run: RunFolder, corpus: Corpus, recipe: Recipe) -> list[str]:
    return list(sample_sentences(corpus, recipe.lexicon.target_sentences, 0, run.data))
