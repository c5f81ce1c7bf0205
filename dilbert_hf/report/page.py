"""The report as one HTML file of bounded size, which loads nothing from elsewhere."""

import base64
import hashlib
from dataclasses import asdict
from importlib.resources import files

from jinja2 import Environment, FunctionLoader, StrictUndefined

from dilbert_hf.report import wording
from dilbert_hf.report.columns import FEW_REVIEWS
from dilbert_hf.report.comparison import ALARM, critical_z
from dilbert_hf.report.costs import FEWEST_COMPLAINTS
from dilbert_hf.report.findings import Findings
from dilbert_hf.report.mentions import UNNAMED, VAGUE
from dilbert_hf.report.packing import pack
from dilbert_hf.report.priorities import latest_day
from dilbert_hf.report.sentences import Sentence
from dilbert_hf.report.texts import LONGEST_TEXT, Texts

_DATA_BYTES = 7_200_000  # with the scripts and the findings, under 8 MB
_SCRIPTS = "data search counting view lists charts comparison quotes download main"


def render_page(
    found: Findings, said: list[Sentence], texts: Texts | None, title: str, made_by: str | None
) -> bytes:
    """Without `texts`, the page has no quotes."""
    own = "\n".join(_asset(f"{name}.js") for name in _SCRIPTS.split())
    scripts = [_asset("vendor/chart.umd.min.js"), f'"use strict";\n{own}']
    environment = Environment(
        loader=FunctionLoader(_asset),
        autoescape=True,
        trim_blocks=True,
        undefined=StrictUndefined,
    )
    environment.filters.update(
        percent=wording.percent,
        day=wording.day,
        link_to=wording.link_to,
        number="{:,}".format,
        decimals="{:z.2f}".format,
    )
    mentions, table = found.mentions, found.mentions.table
    latest = latest_day(mentions.columns.dates)
    usual = found.rating_change.since if found.rating_change else latest and f"{latest:%Y-%m-%d}"
    leading = [x.category for x in found.episodes] + [x.category for x in found.priorities]
    data = pack(mentions, texts, _DATA_BYTES) | {
        "reviews": mentions.review_count,
        "fewReviews": FEW_REVIEWS,
        "vague": VAGUE,
        "hasReasons": mentions.has_reasons,
        "groupsAreMonths": mentions.columns.groups_are_months,
        "leading": list(dict.fromkeys(leading)),
        "episodes": list(map(asdict, found.episodes)),
        "costs": {cost.category: cost.stars for cost in found.costs},
        "comparing": {
            "since": usual,
            "tested": len(mentions.complaints),
            "alarm": ALARM,
            "z": critical_z(mentions),
        },
    }
    page = environment.get_template("page.html").render(
        title=title[:200],
        style=_asset("page.css"),
        scripts=scripts,
        hashes=[base64.b64encode(hashlib.sha256(s.encode()).digest()).decode() for s in scripts],
        data=data,
        found=found,
        sentences=said,
        link=wording.link,
        mentions=mentions,
        columns=mentions.columns,
        unit=mentions.columns.rating_unit,
        notes=mentions.columns.notes,
        made_by=made_by,
        latest=latest,
        checks={x.category: x for x in found.checks.categories} if found.checks else {},
        mention_count=int(table["is_mention"].sum()),
        unnamed_count=int((table["is_mention"] & table["category"].isin(UNNAMED)).sum()),
        texts=texts,
        longest_text=LONGEST_TEXT,
        fewest_complaints=FEWEST_COMPLAINTS,
    )
    return page.encode(errors="replace")


def _asset(name: str) -> str:
    return files(__package__).joinpath("web", *name.split("/")).read_text("utf-8")
