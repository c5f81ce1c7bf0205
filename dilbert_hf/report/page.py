"""The report as one HTML file of bounded size, which loads nothing from elsewhere."""

import base64
import hashlib
from importlib.resources import files

from jinja2 import Environment, StrictUndefined

from dilbert_hf.report import findings as wording
from dilbert_hf.report.columns import FEW_REVIEWS
from dilbert_hf.report.costs import FEWEST_COMPLAINTS
from dilbert_hf.report.findings import Findings
from dilbert_hf.report.mentions import UNNAMED, MentionTable
from dilbert_hf.report.packing import pack
from dilbert_hf.report.texts import LONGEST_TEXT, Texts

_DATA_BYTES = 7_300_000  # with the scripts and the findings, under 8 MB
_SCRIPTS = ("data", "search", "counting", "view", "lists", "charts", "quotes", "main")


def render_page(mentions: MentionTable, findings: Findings, texts: Texts, title: str) -> bytes:
    own = "\n".join(_asset(f"{name}.js") for name in _SCRIPTS)
    scripts = [_asset("vendor/chart.umd.min.js"), f'"use strict";\n{own}']
    environment = Environment(
        autoescape=True, trim_blocks=True, lstrip_blocks=True, undefined=StrictUndefined
    )
    environment.filters.update(
        percent=wording.percent, number="{:,}".format, link_to_change=wording.link_to_change
    )
    data = pack(mentions, texts, _DATA_BYTES) | {
        "reviews": mentions.review_count,
        "fewReviews": FEW_REVIEWS,
        "groupsAreMonths": mentions.columns.groups_are_months,
        "changed": [change.name for change in findings.changes],
        "costs": findings.to_dict()["star_cost"],
    }
    table = mentions.table
    page = environment.from_string(_asset("page.html")).render(
        title=title[:200],
        style=_asset("page.css"),
        scripts=scripts,
        hashes=[base64.b64encode(hashlib.sha256(s.encode()).digest()).decode() for s in scripts],
        data=data,
        findings=findings,
        link=wording.link,
        columns=mentions.columns,
        mention_count=int(table["is_mention"].sum()),
        unnamed_count=int((table["is_mention"] & table["category"].isin(UNNAMED)).sum()),
        shortened=texts.shortened,
        longest_text=LONGEST_TEXT,
        fewest_complaints=FEWEST_COMPLAINTS,
    )
    return page.encode(errors="replace")


def _asset(name: str) -> str:
    return files(__package__).joinpath("web", *name.split("/")).read_text("utf-8")
