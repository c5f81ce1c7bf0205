"""The categories of an analysis. They are the folder's own, whichever tagger reads the reviews."""

import logging
from itertools import count

from dilbert_hf.data.categories import Taxonomy, read_taxonomy, write_taxonomy
from dilbert_hf.fingerprints import fingerprint
from dilbert_hf.workflows.analysis.folder import AnalysisFolder

logger = logging.getLogger(__name__)


def chosen_taxonomy(folder: AnalysisFolder, given: Taxonomy | None) -> Taxonomy | None:
    """The one that changed last: that which is given, or the folder's file. None if neither is."""
    if not (path := folder.taxonomy).exists():  # what takes its place is no edit of it
        folder.remember(categories_given=None)
    last = folder.state.categories_given
    if given and fingerprint(given.to_yaml()) != last:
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
