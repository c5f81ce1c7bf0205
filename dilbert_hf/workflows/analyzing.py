"""From a table of raw reviews to the report: categories, a tagger, extraction and the page."""

import json
import logging
import os
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from dilbert_hf.categories.model import CategoryModel
from dilbert_hf.data.categories import TAXONOMY_FILE, Categories, Taxonomy, read_taxonomy
from dilbert_hf.data.errors import NoSuchColumn
from dilbert_hf.data.inputs import Input
from dilbert_hf.data.sources import split_sources
from dilbert_hf.errors import DilbertError
from dilbert_hf.extraction.store import Store
from dilbert_hf.fingerprints import fingerprint
from dilbert_hf.launch import process_count
from dilbert_hf.recipes.catalog import DEFAULT_RECIPE
from dilbert_hf.report import DEFAULT_TITLE
from dilbert_hf.workflows.adapting import adapt
from dilbert_hf.workflows.analysis.categories import category_model, chosen_taxonomy
from dilbert_hf.workflows.analysis.folder import AnalysisFolder, records_in
from dilbert_hf.workflows.analysis.reviews import copy_reviews
from dilbert_hf.workflows.analysis.tagger import (
    Model,
    choose_reader,
    named_tagger,
    remember_tagger,
    tag_unread,
    take_over_records,
)
from dilbert_hf.workflows.extracting import listing_rejects, write_records
from dilbert_hf.workflows.planning import Plan
from dilbert_hf.workflows.reporting import write_report
from dilbert_hf.writing import check_distinct, lies_within

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Analysis:
    """What `analyze` left behind."""

    folder: Path
    report: Path  # the page
    aspects: Path  # the records, as `dilbert extract` writes them
    model: Path  # the tagger
    findings: dict[str, Any]  # as `findings.json` holds them


def analyze(
    reviews: Any,
    output: str | os.PathLike[str] | None = None,
    *,
    date: str | None = None,
    rating: str | None = None,
    by: str | None = None,
    date_order: str | None = None,
    audit: str | os.PathLike[str] | None = None,
    title: str | None = None,
    categories: Categories | None = None,
    tagger: str | os.PathLike[str] | None = None,
    source: Any = None,
    model: str | os.PathLike[str] | None = None,
    recipe: str | None = None,
    settings: Mapping[str, Any] | None = None,
    seed: int | None = None,
    language: str | None = None,
    distil: bool | None = None,
    rejects: str | os.PathLike[str] | None = None,
    **reading: Any,
) -> Analysis:
    """Propose categories, adapt a tagger, extract and write the report, as `dilbert analyze` does.

    The folder remembers its tagger, its categories and its columns. A later call resumes after a
    kill, extracts only the reviews that are new, and applies edited categories in seconds.

    Args:
        reviews: A file, a pandas DataFrame, or anything else that `read_reviews` takes.
        output: The folder for all results: by default the file's name with `-analysis`.
        date: The column of dates, if not the one that is found. `""` takes none.
        rating: The column of ratings, likewise.
        by: A column of groups to compare.
        date_order: `"dmy"`, `"mdy"` or `"ymd"`, where the dates themselves do not settle it.
        audit: The file that `score_audit` wrote, so that the page can say how right it is.
        title: The page's heading.
        categories: Names to use, as for `adapt`, in place of proposed ones.
        tagger: A tagger's folder or Hub id, to use as it is in place of adapting one.
            `""` goes back to the one that is adapted here.
        source: As for `adapt`, like `model`, `recipe`, `settings`, `seed` and `language`.
        distil: Whether a small student of the tagger extracts, which is several times as fast.
            By default it does without a GPU, if there is enough text to repay its training.
        rejects: A file in which to list bad rows, which otherwise stop the run.
        reading: As for `read_reviews`: `text_column` and the like.
    """
    if process_count() > 1:
        raise DilbertError("analyze runs in one process; launch adapt and extract on several")
    given, tagger = Input.of(reviews, **reading), None if tagger is None else os.fspath(tagger)
    # Both are read twice.
    source, categories = (list(x) if isinstance(x, Iterator) else x for x in (source, categories))
    if categories is not None:
        read_taxonomy(categories)  # a mistake is reported at once
    adapting = _given(source=source, model=model, recipe=recipe, settings=settings or None)
    adapting |= _given(seed=seed, language=language)
    trains = any(not name.startswith("similarity.") for name in settings or ())
    trains |= source is not None or bool(model) or recipe not in (None, DEFAULT_RECIPE)
    if tagger and trains:
        raise DilbertError("--tagger is used as it is, so the flags for adapting do not go with it")
    options = given.options
    choices = _given(text_column=options.text_column, id_column=options.id_column, date=date)
    choices |= _given(rating=rating, by=by, date_order=date_order, title=title)
    choices |= _given(keep_columns=list(options.keep_columns) or None)
    path, rejects = Path(output or _default_folder(given)), Path(rejects) if rejects else None
    check_distinct(given.places, [path])
    check_distinct(given.places, [rejects])
    if any(lies_within(Path(place), path) for place in given.places):
        raise DilbertError(f"{path}: holds the reviews themselves; name another --output")

    with AnalysisFolder.claim(path) as folder:
        folder.load(tagger, _described(adapting) if adapting and not tagger else None)
        take_over_records(folder)
        lengths, columns = _read(folder, given, choices, rejects)
        named = named_tagger(folder, "" if trains else tagger)
        taxonomy = chosen_taxonomy(folder, categories)
        chosen = named or _adapted(folder, taxonomy, adapting)

        reader = choose_reader(folder, chosen, lengths, distil, seed or 0)
        with Store.open(folder.store, reader.identity) as store:
            tag_unread(folder, reader, store, lengths)
            remember_tagger(folder, chosen, reader)
            learn = partial(_learnt, folder, chosen, adapting)
            categorize = category_model(folder, chosen, taxonomy, learn).categorizer()
            records = (categorize(store.filled(review)) for review in records_in(folder.reviews))
            write_records(records, folder.aspects, folder.work)

        page, _, findings = write_report(
            folder.aspects,
            path / "report.html",
            csv=path / "summary.csv",
            findings=path / "findings.json",
            date_order=folder.state.choices.get("date_order"),
            audit=audit,
            title=folder.state.choices.get("title") or DEFAULT_TITLE,
            **columns,
        )
    content = json.loads(findings.read_bytes())
    return Analysis(path, page, folder.aspects, Path(chosen.name), content)


def _given(**options: Any) -> dict[str, Any]:
    return {name: value for name, value in options.items() if value is not None}


def _default_folder(given: Input) -> str:
    name = Path(given.places[0]).name.removesuffix(".gz") if len(given.places) == 1 else ""
    return "analysis" if name in ("", "-", "..") else f"{Path(name).stem}-analysis"


def _read(
    folder: AnalysisFolder, given: Input, choices: dict[str, Any], rejects: Path | None
) -> tuple[dict[bytes, int], dict[str, Any]]:
    earlier = {name: value for name, value in folder.state.choices.items() if name not in choices}
    try:
        with listing_rejects(rejects) as on_bad_record:
            lengths, columns = copy_reviews(given, earlier | choices, folder.reviews, on_bad_record)
    except NoSuchColumn as error:
        for name, value in earlier.items():
            if any(repr(x) in error.cause for x in (value if isinstance(value, list) else [value])):
                flag = f"--{name.replace('_', '-')}"
                error.cause += f'; the folder remembers it as {flag}, so give another or {flag} ""'
        raise
    folder.take_reviews(lengths)
    folder.remember(choices=earlier | choices)
    return lengths, columns


def _described(adapting: dict[str, Any]) -> str:
    """The options for adapting, with the content of the user's own sources."""
    on_general, others = split_sources(adapting.get("source"))
    labels = [review.to_dict() for each in others for review in each.labeled("train")]
    facts = {"recipe": DEFAULT_RECIPE, "seed": 0, **adapting, "source": (on_general, labels)}
    return json.dumps(facts, sort_keys=True, default=str)


def _adapted(folder: AnalysisFolder, taxonomy: Taxonomy | None, adapting: dict[str, Any]) -> Model:
    """More reviews or other categories are no reason to adapt again: old figures would shift."""
    model, key = folder.own_tagger, fingerprint(_described(adapting))
    is_finished = folder.state.adapted_with and model.is_dir()
    if is_finished and (not adapting or key == folder.state.adapted_with):
        logger.info("Keeping the tagger in %s.", model)
    else:
        logger.info("Adapting a tagger to these reviews.")
        adapt(Input.of(folder.reviews), taxonomy, model.parent, **adapting)
        folder.remember(adapted_with=key)
        (model.parent / TAXONOMY_FILE).unlink(missing_ok=True)  # the one to edit is the folder's
    return Model(str(model))


def _learnt(
    folder: AnalysisFolder, tagger: Model, adapting: dict[str, Any], taxonomy: Taxonomy | None
) -> CategoryModel:
    """For a tagger that brings no word vectors of its own, as `adapt` would have made them."""
    return Plan(**adapting).preview(
        Input.of(folder.reviews),
        lambda _, text: text.category_model(taxonomy or text.proposals(tagger.name), tagger.name),
    )
