"""From a table of raw reviews to the report: categories, a tagger, extraction and the page."""

import json
import logging
import os
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from dilbert_hf.data.categories import PROPOSALS_NAME, Categories, read_scheme
from dilbert_hf.data.errors import listed
from dilbert_hf.data.inputs import Input
from dilbert_hf.data.records import RECORD_KEYS
from dilbert_hf.data.sources import split_sources
from dilbert_hf.errors import DilbertError
from dilbert_hf.fingerprints import fingerprint
from dilbert_hf.recipes.catalog import DEFAULT_RECIPE
from dilbert_hf.report import DEFAULT_TITLE
from dilbert_hf.report.columns import check_readable
from dilbert_hf.report.dates import read_dates
from dilbert_hf.report.guessing import columns_of, date_columns, rating_columns
from dilbert_hf.report.ratings import read_ratings
from dilbert_hf.report.sources import Cells, cell_text
from dilbert_hf.workflows.adapting import adapt
from dilbert_hf.workflows.analysis_extraction import Text, extract_new
from dilbert_hf.workflows.analysis_folder import AnalysisFolder
from dilbert_hf.workflows.reporting import write_report
from dilbert_hf.writing import check_distinct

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
    title: str = DEFAULT_TITLE,
    categories: Categories | None = None,
    tagger: str | os.PathLike[str] | None = None,
    source: Any = None,
    model: str | os.PathLike[str] | None = None,
    recipe: str = DEFAULT_RECIPE,
    settings: Mapping[str, Any] | None = None,
    seed: int = 0,
    language: str | None = None,
    distil: bool | None = None,
    **reading: Any,
) -> Analysis:
    """Propose categories, adapt a tagger, extract and write the report, as `dilbert analyze` does.

    The same call again resumes after a kill. If reviews were added, it extracts only those.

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
        source: As for `adapt`, like `model`, `recipe`, `settings`, `seed` and `language`.
        distil: Whether a small student of the tagger extracts, which is several times as fast.
            By default it does without a GPU, if there is enough text to repay its training.
        reading: As for `read_reviews`: `text_column` and the like.
    """
    if os.environ.get("WORLD_SIZE", "1") != "1":
        raise DilbertError("analyze runs in one process; launch adapt and extract on several")
    given = Input.of(reviews, **reading)
    # Both are read twice.
    source, categories = (list(x) if isinstance(x, Iterator) else x for x in (source, categories))
    adapting = {
        "source": source,
        "model": model,
        "settings": settings or None,
        "language": language,
    }
    adapting = {name: value for name, value in adapting.items() if value is not None}
    if tagger and (adapting or categories is not None or recipe != DEFAULT_RECIPE):
        raise DilbertError("--tagger is used as it is, so the flags for adapting do not go with it")
    path = Path(output or _default_folder(given))
    check_distinct(given.places, [path])
    if any(Path(place).resolve().is_relative_to(path.resolve()) for place in given.places):
        raise DilbertError(f"{path}: holds the reviews themselves; name another --output")

    with AnalysisFolder.claim(path) as folder:
        columns = _Columns({"date": date, "rating": rating, "by": by})
        texts = _read_once(given, columns, date_order, folder.reviews)
        folder.check_same_reviews(text.digest for text in texts)
        if not tagger:
            tagger = _adapted(folder, categories, adapting | {"recipe": recipe, "seed": seed})
        aspects = extract_new(folder, os.fspath(tagger), texts, distil, seed)
        page, _, findings = write_report(
            aspects,
            path / "report.html",
            csv=path / "summary.csv",
            findings=path / "findings.json",
            date_order=date_order,
            audit=audit,
            title=title,
            **columns.taken,
        )
    return Analysis(path, page, aspects, Path(tagger), json.loads(findings.read_bytes()))


@dataclass
class _Columns:
    asked: dict[str, str | None]  # by role: a name, "" for none, or None for whatever is found
    taken: dict[str, Any] = field(default_factory=dict)
    is_settled: bool = False

    def choose(self, text_name: str, rows: list[Any]) -> list[str]:
        """The reader calls this with the first rows of each file. The first file decides."""
        if not self.is_settled:
            self.is_settled = True
            self.taken = {role: name for role, name in self.asked.items() if name}
            others = [c for c in columns_of(rows) if c.name not in (text_name, *RECORD_KEYS)]
            said = [f"text {text_name!r}"]
            for role, candidates in (("date", date_columns), ("rating", rating_columns)):
                names = candidates(others) if self.asked[role] is None else []
                self.taken |= {role: names[0]} if names else {}
                passed_over = f" (not {listed(names[1:])})" if names[1:] else ""
                name = self.taken.get(role)
                said.append(f"{role} {name!r}{passed_over}" if name else f"no {role}")
            logger.info("Columns: %s. See --text-column, --date and --rating.", ", ".join(said))
        return list(self.taken.values())


def _default_folder(given: Input) -> str:
    name = Path(given.places[0]).name.removesuffix(".gz") if len(given.places) == 1 else ""
    return "analysis" if name in ("", "-", "..") else f"{Path(name).stem}-analysis"


def _read_once(given: Input, columns: _Columns, date_order: str | None, copy: Path) -> list[Text]:
    """Copies the reviews. A bad row or date stops the run here, early."""
    named = [*given.options.keep_columns, *filter(None, columns.asked.values())]
    options = replace(given.options, labels="ignore", keep_columns=named, keep_also=columns.choose)
    texts: list[Text] = []
    values: dict[str, list[str]] = {}
    with copy.open("wb") as file:
        for review in replace(given, options=options).reviews():
            file.write(review.to_json_line())
            texts.append(Text.of(review.text))
            for role, name in columns.taken.items():
                values.setdefault(role, []).append(cell_text(review.columns.get(name)))
    if not columns.is_settled:
        logger.info("The reviews have no columns, so the report has no dates and no ratings.")
    cells = {role: Cells(columns.taken[role], column) for role, column in values.items()}
    if "date" in cells:
        check_readable(read_dates(cells["date"], date_order), cells["date"], "date")
    if "rating" in cells:
        check_readable(read_ratings(cells["rating"]), cells["rating"], "rating")
    return texts


def _adapted(
    folder: AnalysisFolder, categories: Categories | None, options: dict[str, Any]
) -> Path:
    """More reviews are no reason to adapt again: the figures would shift for the old ones too."""
    model, facts = folder.path / "tagger" / "model", dict(options)
    on_general, others = split_sources(options.get("source"))
    facts["source"] = on_general, [r.to_dict() for each in others for r in each.labeled("train")]

    def key(categories: Categories) -> str:
        settings = json.dumps(facts, sort_keys=True, default=str)
        return fingerprint(read_scheme(categories).to_dict(), settings)

    proposals = folder.path / PROPOSALS_NAME
    if categories is None and proposals.exists():  # with the user's edits
        categories = proposals
    if categories is not None and key(categories) == folder.state.adapted_with and model.is_dir():
        logger.info("Keeping the tagger in %s.", model)
        return model
    logger.info("Adapting a tagger to these reviews.")
    folder.remember(adapted_with=None)
    run = model.parent
    model = adapt(Input.of(folder.reviews), categories, run, **options).model
    if categories is None:
        categories = (run / PROPOSALS_NAME).rename(proposals)
        logger.info("To change the categories, edit %s and run this again.", proposals)
    folder.remember(adapted_with=key(categories))
    return model
