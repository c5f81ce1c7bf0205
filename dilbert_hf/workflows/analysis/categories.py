"""The categories of an analysis. They are the folder's own, whichever tagger reads the reviews."""

import logging
import os
from collections.abc import Callable
from pathlib import Path

from dilbert_hf.categories.model import CategoryModel
from dilbert_hf.data.categories import Categories, Taxonomy, read_taxonomy
from dilbert_hf.fingerprints import fingerprint
from dilbert_hf.workflows.analysis.folder import AnalysisFolder
from dilbert_hf.workflows.analysis.tagger import Model
from dilbert_hf.writing import replacing

logger = logging.getLogger(__name__)


def chosen_taxonomy(folder: AnalysisFolder, given: Categories | None) -> Taxonomy | None:
    """The one that changed last: that which is given, or the folder's file. None if neither is.

    A file that was given once is looked at on every run, as long as it is there.
    """
    file = folder.state.categories_file
    given = given if given is not None else file if file and os.path.isfile(file) else None
    if given is None:
        return read_taxonomy(folder.taxonomy) if folder.taxonomy.exists() else None
    taxonomy = read_taxonomy(given)
    key = fingerprint(list(taxonomy.names), taxonomy.to_dict())
    is_file = isinstance(given, str | os.PathLike) and os.path.isfile(given)
    file = str(Path(str(given)).resolve()) if is_file else None
    if file == str(folder.taxonomy.resolve()):
        file = None
    elif key != folder.state.categories_given or not folder.taxonomy.exists():
        _write_taxonomy(folder, taxonomy)
    elif (edited := read_taxonomy(folder.taxonomy)) != taxonomy:
        logger.info("Using your edits in %s; delete it to go back.", folder.taxonomy)
        taxonomy = edited
    folder.remember(categories_given=key, categories_file=file)
    return taxonomy


def category_model(
    folder: AnalysisFolder,
    tagger: Model,
    taxonomy: Taxonomy | None,
    learn: Callable[[Taxonomy | None], CategoryModel],
) -> CategoryModel:
    """The tagger's own or an edit of it, if it has one that can serve. Otherwise it is learnt."""
    own = CategoryModel.load(tagger.name, revision=tagger.commit)
    taxonomy = taxonomy or (own.taxonomy if own else None)
    kept = last_applied(folder, tagger)
    known = [own] if own and own.taxonomy == taxonomy else [kept, own]
    edits = (model.edited(taxonomy) for model in known if model and taxonomy)
    model = next(filter(None, edits), None) or learn(taxonomy)
    if model is not kept and model is not own:
        model.save(folder.work)
        model = CategoryModel.load(str(folder.work)) or model  # rounded, as later runs will have it
    folder.remember(categories_for=None if model is own else tagger.identity)
    if not folder.taxonomy.exists():
        _write_taxonomy(folder, model.taxonomy)
    names = ", ".join(model.taxonomy.names)
    logger.info(
        "Categories: %s. To change them, edit %s and run this again.", names, folder.taxonomy
    )
    return model


def last_applied(folder: AnalysisFolder, tagger: Model) -> CategoryModel | None:
    """None where that was the tagger's own."""
    is_current = folder.state.categories_for == tagger.identity
    return CategoryModel.load(str(folder.work)) if is_current else None


def _write_taxonomy(folder: AnalysisFolder, taxonomy: Taxonomy) -> None:
    content = taxonomy.to_yaml().encode()
    if folder.taxonomy.exists() and folder.taxonomy.read_bytes() != content:
        backup = folder.taxonomy.replace(folder.path / "earlier-categories.yaml")
        logger.info("The categories that you gave replace those that are now in %s.", backup)
    with replacing(folder.taxonomy) as draft:
        draft.write_bytes(content)
