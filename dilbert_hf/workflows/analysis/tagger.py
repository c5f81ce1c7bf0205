"""The tagger of an analysis. One model reads all reviews, since a change would show as a trend."""

import json
import logging
import shutil
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from dilbert_hf.data.categories import TAXONOMY_FILE, Taxonomy
from dilbert_hf.data.inputs import Input
from dilbert_hf.data.sources import split_sources
from dilbert_hf.encoders.files import local_copy
from dilbert_hf.errors import DilbertError
from dilbert_hf.extraction.extractor import AspectExtractor
from dilbert_hf.fingerprints import fingerprint
from dilbert_hf.packaged import model_named, unpacked
from dilbert_hf.recipes.catalog import DEFAULT_RECIPE, ENGLISH_TAGGER, MULTILINGUAL_TAGGER
from dilbert_hf.stored import was_adapted_with
from dilbert_hf.text.languages import (
    TEXTS_FOR_LANGUAGE,
    detect_languages,
    is_foreign,
    read_languages,
)
from dilbert_hf.workflows.adapting import adapt
from dilbert_hf.workflows.analysis.folder import AnalysisFolder
from dilbert_hf.writing import RUN_WORK, claiming, drafting

logger = logging.getLogger(__name__)

_DEFAULTS = {"recipe": DEFAULT_RECIPE, "seed": 0, "source": fingerprint((True, []))}


def choose_tagger(
    folder: AnalysisFolder, given: str | None, adapting: dict[str, Any], taxonomy: Taxonomy | None
) -> str:
    """The one that is given, else the last one, unless the options for adapting have changed.

    The first is a packaged one, unless those options ask for training.
    More reviews or other categories are no reason to adapt again: old figures would shift.
    """
    if given:
        path = _checked(local_copy(model_named(given)))
        is_own = Path(path).resolve() == folder.own_tagger.resolve()
        options = folder.state.with_tagger | json.loads(json.dumps(adapting, default=str))
        folder.remember(tagger=None if is_own else str(Path(path).resolve()), with_tagger=options)
        return path
    if not folder.own_tagger.parent.exists():  # deleting it is the way back to the packaged one
        remembered = folder.state.adapting.items()
        folder.remember(adapting={x: y for x, y in remembered if not asks_for_training({x: y})})
    before = folder.state
    if before.tagger and given is None and adapting.items() <= before.with_tagger.items():
        adapting = {}  # they were for that tagger's topic model
    try:
        if _take_options(folder, adapting) or given == "":
            folder.remember(tagger=None, with_tagger={})
        if name := _kept(folder):
            return name
        was_adapted = folder.own_tagger.is_dir() and not folder.state.packaged
        if was_adapted or asks_for_training(folder.state.adapting):
            return _adapted(folder, adapting, taxonomy)
        return _packaged(folder, folder.state.adapting.get("language"))
    except DilbertError:  # a mistyped option must not be remembered
        folder.remember(**dict(before))
        raise


def asks_for_training(options: Mapping[str, Any]) -> bool:
    trains = any(not name.startswith("similarity.") for name in options.get("settings", ()))
    return trains or not options.keys().isdisjoint(["source", "model", "recipe"])


def _packaged(folder: AnalysisFolder, language: str | None) -> str:
    """The folder gets a copy, which takes its categories and which no upgrade changes."""
    name, copy = folder.state.packaged, folder.own_tagger
    if language or not name:
        texts = folder.sample(TEXTS_FOR_LANGUAGE)
        languages = read_languages(language) if language else detect_languages(texts)
        name = MULTILINGUAL_TAGGER if is_foreign(languages) else ENGLISH_TAGGER
    logger.info("Using the packaged tagger %s.", name)
    if name != folder.state.packaged or not copy.is_dir():
        original = unpacked(name)
        shutil.rmtree(copy, ignore_errors=True)
        folder.remember(packaged=name, is_adapted=False)
        with claiming(copy.parent, RUN_WORK), drafting(copy) as draft:
            config = json.loads((shutil.copytree(original, draft) / "config.json").read_bytes())
            config["dilbert"]["has_categories"] = True
            (draft / "config.json").write_text(json.dumps(config, indent=2))
    return str(copy)


def _kept(folder: AnalysisFolder) -> str | None:
    if name := folder.state.tagger:
        if not Path(name).is_dir():
            raise DilbertError(f"{folder.path}: give its --tagger again, since {name} is not there")
        logger.info('Keeping the tagger %s; --tagger "" goes back to the usual one.', name)
        return name
    if folder.state.is_adapted and folder.own_tagger.is_dir():
        logger.info("Keeping the tagger in %s.", folder.own_tagger)
        return str(folder.own_tagger)
    return None


def _adapted(folder: AnalysisFolder, adapting: dict[str, Any], taxonomy: Taxonomy | None) -> str:
    options = folder.state.adapting | adapting
    if "source" not in adapting and options.pop("source", None) not in (None, _DEFAULTS["source"]):
        raise DilbertError(f"{folder.path}: give its --source again, or --source general")
    logger.info("Adapting a tagger to these reviews.")
    adapt(Input.of(folder.reviews), taxonomy, run := folder.own_tagger.parent, **options)
    folder.remember(is_adapted=True, packaged=None)
    (run / TAXONOMY_FILE).unlink(missing_ok=True)  # the one to edit is the folder's
    return str(folder.own_tagger)


def _checked(name: str) -> str:
    """Loading explains what is wrong, but is slow, so only a doubtful folder is loaded."""
    is_whole = all(Path(name, file).is_file() for file in ("config.json", "model.safetensors"))
    if not (is_whole and b"TokenClassification" in Path(name, "config.json").read_bytes()):
        AspectExtractor.from_pretrained(name)
    return name


def _take_options(folder: AnalysisFolder, given: dict[str, Any]) -> bool:
    """Remember them, and tell whether any has changed. A source is remembered by its content."""
    on_general, others = split_sources(given.get("source"))
    source = on_general, [review.to_dict() for each in others for review in each.labeled("train")]
    options = json.loads(json.dumps(given, default=str))
    if "source" in given:
        options["source"] = fingerprint(source)
    if "model" in given and Path(given["model"]).exists():
        options["model"] = str(Path(given["model"]).resolve())
    state = folder.state
    is_changed = any(value != (_DEFAULTS | state.adapting).get(x) for x, value in options.items())
    is_changed |= asks_for_training(given) and not state.is_adapted
    if given and state.former.get("adapted_with") and not state.adapting:
        is_changed = not was_adapted_with(
            state.former, folder.own_tagger, given | {"source": source}
        )
    folder.remember(
        adapting=state.adapting | options, is_adapted=state.is_adapted and not is_changed
    )
    return is_changed
