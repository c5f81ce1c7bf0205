"""Figures, dates, names and links as the sentences and the page both write them."""

from urllib.parse import urlencode

import pandas as pd

from dilbert_hf.report.episodes import Episode
from dilbert_hf.report.trends import Change

_BRIEF = pd.Timedelta(days=90)  # for which the day matters, and not only the month


def percent(share: float) -> str:
    if 0 < share < 0.0995:
        return f"{share:.1%}" if share >= 0.001 else "under 0.1%"
    return "over 99%" if 0.995 <= share < 1 else f"{share:.0%}"


def day(when: str | pd.Timestamp) -> str:
    return f"{pd.Timestamp(when):%d %B %Y}".lstrip("0")


def stretch(episode: Episode) -> str:
    if not episode.end:
        return f"since {day(episode.start)}"
    start, end = pd.Timestamp(episode.start), pd.Timestamp(episode.end)
    if end - start > _BRIEF:
        return f"from {start:%B %Y} to {end:%B %Y}"
    return f"on {day(start)}" if start == end else f"from {day(start)} to {day(end)}"


def quoted(name: str) -> str:
    return f"“{name}”" if len(name) <= 80 else f"“{name[:79]}…”"


def listed(names: list[str]) -> str:
    return " and ".join(filter(None, [", ".join(names[:-1]), names[-1]]))


def link(**view: str | None) -> str:
    """The page's address for a view. `at` is the section to scroll to."""
    return "#" + urlencode({key: value for key, value in view.items() if value})


def link_to(found: Episode | Change) -> str:
    if isinstance(found, Episode):
        days = {"from": found.start, "to": found.end}
        return link(category=found.category, sentiment="negative", **days, at="changes")
    if found.measure == "rating":
        eve = pd.Timestamp(found.since) - pd.Timedelta(days=1)
        return link(a_to=f"{eve:%Y-%m-%d}", b_from=found.since, at="compare")
    if found.measure == "words":
        return link(search=", ".join(f'"{word}"' for word in found.name.split()), at="changes")
    sentiment = "negative" if found.measure == "complaints" else None
    return link(category=found.name, sentiment=sentiment, at="changes")
