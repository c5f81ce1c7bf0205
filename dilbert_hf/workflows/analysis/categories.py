"""The categories of an analysis. They are the folder's own, whichever tagger reads the reviews."""

import json
import logging
from dataclasses import replace
from itertools import count
from pathlib import Path
from typing import TYPE_CHECKING, Any

from dilbert_hf.categories.model import CategoryModel
from dilbert_hf.categories.pieces import PieceScores
from dilbert_hf.data.categories import Taxonomy, read_taxonomy, write_taxonomy
from dilbert_hf.data.inputs import Input
from dilbert_hf.errors import DilbertError
from dilbert_hf.extraction.store import Store
from dilbert_hf.fingerprints import fingerprint, identify
from dilbert_hf.workflows.analysis.folder import AnalysisFolder
from dilbert_hf.workflows.planning import Plan

if TYPE_CHECKING:
    from dilbert_hf.training.target import Target

logger = logging.getLogger(__name__)


def chosen_taxonomy(folder: AnalysisFolder, given: Taxonomy | None) -> Taxonomy | None:
    """The one that changed last: that which is given, or the folder's file. None if neither is."""
    path, last = folder.taxonomy, folder.state.categories_given
    if given and (fingerprint(given.to_yaml()) != last or not path.exists()):
        content = path.read_text("utf-8", "replace") if path.exists() else given.to_yaml()
        if content != given.to_yaml() and fingerprint(content) != last:
            backups = (path.with_stem(f"earlier-categories-{n}") for n in count(1))
            backup = path.rename(next(name for name in backups if not name.exists()))
            logger.info("The categories that you gave replace those that are now in %s.", backup)
        write_taxonomy(given, path)
        folder.remember(categories_given=fingerprint(given.to_yaml()))
    taxonomy = read_taxonomy(path) if path.exists() else None
    if given and given != taxonomy:
        logger.info("Using your edits in %s; delete it to go back.", path)
    return taxonomy


def category_model(
    folder: AnalysisFolder,
    tagger: str,
    store: Store,
    taxonomy: Taxonomy | None,
    options: dict[str, Any],
) -> CategoryModel | None:
    """The tagger's own or an edit of it, if it has word vectors. Otherwise they are learnt here."""
    own, kept = CategoryModel.load(tagger), last_applied(folder, tagger)
    wanted = taxonomy or (own.taxonomy if own else _names_in_config(tagger))
    is_own = own and own.taxonomy == wanted and not isinstance(own.meanings, PieceScores)
    known = [own] if is_own else [kept, own if own and own.taxonomy != wanted else None]
    model = next(filter(None, (x.edited(wanted) for x in known if x and wanted)), None)
    try:
        model = model or _learnt(folder, tagger, store, wanted, options)
    except DilbertError as error:
        if taxonomy and not (own and own.taxonomy == taxonomy):
            raise
        logger.warning("No categories are fitted to these reviews: %s.", error)
        model = own
    if model and model is not kept and model is not own:
        is_bare_copy = folder.state.packaged and not (folder.state.tagger or own)
        model.save(place := folder.own_tagger if is_bare_copy else folder.work)
        model = CategoryModel.load(str(place))  # rounded, as later runs will have it
        own = model if is_bare_copy else own
    folder.remember(categories_for=None if model is own else identify(tagger))
    if model:
        if not folder.taxonomy.exists():
            write_taxonomy(model.taxonomy, folder.taxonomy)
        said = ", ".join(model.taxonomy.names), folder.taxonomy
        logger.info("Categories: %s. To change them, edit %s and run this again.", *said)
    return model


def last_applied(folder: AnalysisFolder, tagger: str) -> CategoryModel | None:
    """None where that was the tagger's own."""
    is_current = folder.state.categories_for and folder.state.categories_for == identify(tagger)
    return CategoryModel.load(str(folder.work)) if is_current else None


def _names_in_config(tagger: str) -> Taxonomy | None:
    config = json.loads(Path(tagger, "config.json").read_bytes())
    return read_taxonomy(names) if (names := config.get("dilbert", {}).get("categories")) else None


def _learnt(
    folder: AnalysisFolder,
    tagger: str,
    store: Store,
    taxonomy: Taxonomy | None,
    options: dict[str, Any],
) -> CategoryModel:
    """As `adapt` would have made it, but from what was found already."""

    def learn(_: object, text: "Target") -> CategoryModel:
        text = replace(text, store=store)
        return text.category_model(taxonomy or text.proposals(tagger), tagger)

    remembered = {name: value for name, value in folder.state.adapting.items() if name != "source"}
    return Plan(**remembered | options).preview(Input.of(folder.reviews), learn)
