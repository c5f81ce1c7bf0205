"""From a table of raw reviews to the report: a tagger, extraction, categories and the page."""

import json
import logging
import os
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property, partial
from html import escape
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, Any

from threadpoolctl import threadpool_limits

from dilbert_hf.checking.by_review import table_frame
from dilbert_hf.data.categories import Categories, read_taxonomy
from dilbert_hf.data.inputs import Input
from dilbert_hf.data.own_words import notes_on
from dilbert_hf.errors import DilbertError
from dilbert_hf.extraction.store import Store
from dilbert_hf.fingerprints import identify
from dilbert_hf.launch import process_count
from dilbert_hf.recipes.catalog import DEFAULT_RECIPE
from dilbert_hf.report import DEFAULT_TITLE
from dilbert_hf.workflows.analysis.categories import chosen_taxonomy
from dilbert_hf.workflows.analysis.folder import AnalysisFolder, records_in
from dilbert_hf.workflows.analysis.labels import chosen_sheet, label_checks
from dilbert_hf.workflows.analysis.reader import choose_reader, tag_unread
from dilbert_hf.workflows.analysis.reviews import read_once
from dilbert_hf.workflows.analysis.tagger import asks_for_training, choose_tagger
from dilbert_hf.workflows.analysis.topics import Topics
from dilbert_hf.workflows.extracting import listing_rejects
from dilbert_hf.writing import check_distinct, lies_within

if TYPE_CHECKING:
    import pandas as pd

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Analysis:
    """What `analyze` left behind."""

    folder: Path
    report: Path  # the page
    aspects: Path  # the records, as `dilbert extract` writes them
    model: Path  # the tagger
    findings: dict[str, Any]  # as `findings.json` holds them
    categories: list[str]

    @cached_property
    def table(self) -> "pd.DataFrame":
        """What `by_review.csv` holds: each review's verdict on each category, or ""."""
        return table_frame(records_in(self.aspects), self.categories)

    def _repr_html_(self) -> str:
        """The findings, in a notebook. The classes keep two prices from being read as a formula."""
        items = "".join(f"<li>{escape(text)}</li>" for text in self.findings["sentences"])
        content = f"<ol>{items}</ol><p>The page is <code>{escape(str(self.report))}</code>.</p>"
        return f'<div class="tex2jax_ignore mathjax_ignore">{content}</div>'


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
    no_text: bool = False,
    categories: Categories | None = None,
    labels: Any = None,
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
    """Tag the reviews, find their topics and write the report, as `dilbert analyze` does.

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
        no_text: Keep the reviews' words and ids out of the page and the findings.
        categories: Names to use, as for `adapt`, in place of proposed ones.
        labels: Some rows of `by_review.csv` that were corrected, as a file or a DataFrame. They
            teach the topic model, and show how right it is. `""` sets the last ones aside.
        tagger: A tagger's folder or Hub id, to use in place of the packaged one. `""` goes back.
        source: As for `adapt`, like `model`, `recipe`, `settings`, `seed` and `language`.
            With any of the first four, a tagger is adapted to these reviews.
        distil: Whether a small student of the tagger extracts, which is several times as fast.
            By default it does without a GPU, if there is enough text to repay its training.
        rejects: A file in which to list bad rows, which otherwise stop the run.
        reading: As for `read_reviews`: `text_column` and the like.
    """
    if process_count() > 1:
        raise DilbertError("analyze runs in one process; launch adapt and extract on several")
    given, tagger = Input.of(reviews, **reading), None if tagger is None else os.fspath(tagger)
    taxonomy = None if categories is None else read_taxonomy(categories)
    source = list(source) if isinstance(source, Iterator) else source  # it is read twice
    adapting = _given(source=source, model=model, recipe=recipe, settings=settings or None)
    adapting |= _given(seed=seed, language=language)
    unusual = {
        x: value for x, value in adapting.items() if x != "recipe" or value != DEFAULT_RECIPE
    }
    if tagger and asks_for_training(unusual):
        raise DilbertError("--tagger is used as it is, so the flags for adapting do not go with it")
    choices = _given(date=date, rating=rating, by=by, date_order=date_order, title=title)
    path, rejects = Path(output or _default_folder(given)), Path(rejects) if rejects else None
    check_distinct(given.places, [path])
    check_distinct(given.places, [rejects])
    if any(lies_within(Path(place), path) for place in given.places):
        raise DilbertError(f"{path}: holds the reviews themselves; name another --output")

    # Bad input is reported before this slow import.
    from dilbert_hf.workflows.reporting import write_report

    with AnalysisFolder.claim(path) as folder:
        sheet = chosen_sheet(folder, labels)
        with listing_rejects(rejects) as on_bad_record:
            table = read_once(folder, given, choices, on_bad_record)
            lengths, columns = table.lengths, table.columns
        taxonomy = chosen_taxonomy(folder, taxonomy)
        tagger = choose_tagger(folder, tagger, adapting, taxonomy)
        folder.take_over_records(tagger)

        reader = choose_reader(folder, tagger, lengths, distil, seed or 0)
        with Store.open(folder.store, identify(reader.folder)) as store:
            tag_unread(folder, reader, store, lengths)
            found = partial(table.found, folder, store, tagger)
            if sheet:
                taxonomy = taxonomy or read_taxonomy(sheet.categories)
            known = chain(found(), folder.departed(lengths))
            rows = sheet.matched(known, taxonomy.names) if sheet and taxonomy else []
            if sheet and labels is not None:
                sheet.write(folder.labels)
            topics = Topics(folder, tagger, store, found, sum(lengths.values()), len(lengths))
            names, categorize = topics.applied(taxonomy, rows)
            with threadpool_limits(1, "blas"):  # its idle threads would spin on the encoder's cores
                folder.replace_records(categorize(found()), names, lengths)
        unseen = folder.state.unseen_complaints
        checks = label_checks(rows, unseen, records_in(folder.aspects)) if rows else None

        findings = path / "findings.json"
        if not audit and findings.exists() and b'"audit": {' in findings.read_bytes():
            logger.info("The audit is left off the report, since it may be of other results.")
        page, *_ = write_report(
            folder.aspects,
            path / "report.html",
            csv=path / "summary.csv",
            findings=findings,
            date_order=folder.state.choices.get("date_order"),
            audit=audit,
            title=folder.state.choices.get("title") or DEFAULT_TITLE,
            _notes=notes_on(table.set_aside),
            no_text=no_text,
            _checks=checks,
            _made_by=topics.made_by,
            **columns,
        )
    said = json.loads(findings.read_bytes())
    return Analysis(path, page, folder.aspects, Path(tagger), said, names)


def _given(**options: Any) -> dict[str, Any]:
    return {name: value for name, value in options.items() if value is not None}


def _default_folder(given: Input) -> str:
    name = Path(given.places[0]).name.removesuffix(".gz") if len(given.places) == 1 else ""
    return "analysis" if name in ("", "-", "..") else f"{Path(name).stem}-analysis"
