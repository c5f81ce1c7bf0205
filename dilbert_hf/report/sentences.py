"""The findings in a few plain sentences, each of which leads to its evidence."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd

from dilbert_hf.data.records import OTHER, OVERALL
from dilbert_hf.report.comparison import REMAINDER
from dilbert_hf.report.episodes import Episode
from dilbert_hf.report.findings import Findings
from dilbert_hf.report.mentions import VAGUE, MentionTable, most_reviewed
from dilbert_hf.report.priorities import latest_day
from dilbert_hf.report.trends import Change, can_compare
from dilbert_hf.report.wording import day, link, link_to, listed, percent, quoted, stretch

_NAMED = 3  # the most things that one sentence lists
_IN_WORDS = {OVERALL: "the product or firm as a whole", OTHER: "things that fit no category"}


@dataclass(frozen=True)
class Sentence:
    text: str
    link: str  # the page's address for the view that shows it


def sentences(found: Findings) -> list[Sentence]:
    columns = found.mentions.columns
    said = [
        *_commonest(found, "negative"),
        *(_on_time(found) if columns.dates is not None else ()),
        *(_on_rating(found, found.rating_change) if found.rating_change else ()),
        *(_on_groups(found) if columns.groups is not None else ()),
        *(_on_costs(found) if columns.ratings is not None else ()),
        *_commonest(found, "positive"),
    ] or [*_commonest(found, None)]
    silent = _of_all(found.without_mention, found.mentions)
    doubt = f"The model found nothing in {silent}{_on_accuracy(found)}."
    return [*said, Sentence(doubt, link(at="trust"))]


def _commonest(found: Findings, sentiment: str | None) -> Iterator[Sentence]:
    """By category, or by term if the records have no categories."""
    table, total = found.mentions.table, found.mentions.review_count
    rows = table[["review", "category", "term", "reason"]]
    rows = rows[table["sentiment"] == sentiment] if sentiment else rows
    named = rows[~rows["category"].isin(VAGUE)]
    level, rows = ("category", named) if len(named) else ("term", rows)
    if not (ranked := most_reviewed(rows, level)):
        return
    (first, count), *others = ranked.items()
    verb = {"negative": "complain most about", "positive": "most often praise"}
    text = f"Reviewers {verb.get(sentiment or '', 'talk most about')} {quoted(first)}, in "
    text += _of_all(count, found.mentions)
    if level == "category":
        own = rows[rows["category"] == first]
        if details := most_reviewed(own, "reason", 2) or most_reviewed(own, "term", 2):
            text += f": {listed([f'{quoted(name)} ({n:,})' for name, n in details.items()])}"
    if others and sentiment != "positive":
        shares = [f"{quoted(name)} ({percent(count / total)})" for name, count in others]
        text += f". Next {'come' if others[1:] else 'comes'} {listed(shares)}"
    checks = found.checks.categories if found.checks and sentiment == "negative" else ()
    if x := next((check.corrected for check in checks if check.category == first), None):
        text += f". Corrected by your labels, the first share is {percent(x.share)}"
        text += f" ({percent(x.low)} to {percent(x.high)})"
    yield Sentence(f"{text}.", link(**{level: first}, sentiment=sentiment, at="why"))


def _on_time(found: Findings) -> Iterator[Sentence]:
    by_category: dict[str, list[Episode]] = {}
    for episode in found.episodes:
        by_category.setdefault(episode.category, []).append(episode)
    if by_category:
        first, *others = by_category.values()  # the largest, but what goes on must be told too
        lasting = [own for own in others if not own[-1].end]
        second = max(lasting, key=lambda own: own[-1].share - own[-1].usual, default=None)
        past = [own[0].category for own in others if own[-1].end]
        yield _on_episodes(found, first, past, "had a wave")
        if second:
            current = [own[0].category for own in lasting if own is not second]
            yield _on_episodes(found, second, current, "are unusually common now")
    changes = [x for x in found.changes if x.name not in by_category]
    named = [x for x in changes if x.name not in VAGUE]
    for rose in (True, False):
        if alike := [x for x in (named if named or by_category else changes) if x.rose == rose]:
            yield _on_changes(found.mentions, alike)
    if not (found.changes or found.episodes):
        text = "No wave of complaints or lasting change in a category stands out from the noise."
        if not can_compare(found.mentions.columns.dates):
            text = "The reviews are too few, or too close in time, to tell what changed."
        yield Sentence(text, link(at="changes"))


def _on_episodes(found: Findings, episodes: list[Episode], others: list[str], how: str) -> Sentence:
    """The episodes are of one category. `how` is what the other categories have in common."""
    last, by_size = episodes[-1], sorted(episodes, key=lambda episode: -episode.excess)
    largest, named = by_size[0], [x for x in by_size if x is not last][: _NAMED - 1]
    waves = [
        f"{percent(x.share)} {stretch(x)}"
        + (f" ({percent(x.peak)} at its height)" if x.peak > 1.15 * x.share else "")
        for x in episodes
        if x is last or x in named
    ]
    verb = "were in" if last.end else "have been in"
    if named:
        verb = f"came in {len(episodes)} waves{', among them' * (len(episodes) > _NAMED)}:"
    text = (
        f"Complaints about {quoted(last.category)} are usually in {percent(largest.usual)} of the "
        f"reviews, but {verb} {listed(waves)}."
    )
    if largest.reason:
        when = "in the largest wave" if named else "then" if last.end else "now"
        text += f" The commonest reason {when} is {quoted(largest.reason)}."
    text += _on_mix(found.mentions) if all(x.mix for x in episodes) else ""
    latest = next(x for x in found.priorities if x.category == last.category)
    if latest.since and latest.since != last.start:
        text += f" Since {day(latest.since)} they stand at {percent(latest.now)}."
    if others:
        text += f" Complaints about {_some(others)} {how} too."
    return Sentence(text, link(category=last.category, sentiment="negative", at="changes"))


def _on_changes(mentions: MentionTable, changes: list[Change]) -> Sentence:
    """The changes are all rises or all falls."""
    first, *others = sorted(changes, key=lambda change: change.measure != "complaints")
    noun, link_word = (
        ("Complaints", "about") if first.measure == "complaints" else ("Mentions", "of")
    )
    verb = "rose" if first.rose else "fell"
    text = (
        f"{noun} {link_word} {_topic(first.name)} {verb} from {percent(first.before)} of the "
        f"reviews before {first.since_name} to {percent(first.after)} of those since."
    )
    text += _on_mix(mentions) if first.mix else ""
    if alike := [x.name for x in others if (x.measure, x.mix) == (first.measure, first.mix)]:
        text += f" Those {link_word} {_some(alike)} also {verb}."
    # When reviews grow longer or shorter, every share moves with them.
    rest = mentions.table["is_mention"] & (mentions.table["category"] != first.name)
    counts = np.bincount(mentions.table["review"][rest], minlength=mentions.review_count)
    early, late = (counts[side].mean() for side in first.sides(mentions.columns.dates))
    if (late > 1.2 * early) if first.rose else (early > 1.2 * late):
        text += f" A review's other mentions {verb} too, from {early:.1f} to {late:.1f} on average."
    return Sentence(text, link_to(first))


def _on_mix(mentions: MentionTable) -> str:
    column = quoted(str(pd.Series(mentions.columns.groups).name))
    return f" That comes mostly from a changing mix of {column}, not from a change within groups."


def _on_rating(found: Findings, change: Change) -> Iterator[Sentence]:
    columns, whole = found.mentions.columns, change.after - change.before
    text = (
        f"The average rating {'rose' if change.rose else 'fell'} from {change.before:.2f} before "
        f"{change.since_name} to {change.after:.2f} since."
    )
    text += _on_mix(found.mentions) if change.mix else ""
    sure = {cost.category for cost in found.costs if cost.low > 0}
    parts = {x: part for x, part in found.rating_parts.items() if x in sure and part / whole > 0.05}
    if leading := sorted(parts, key=lambda name: -abs(parts[name]))[:_NAMED]:
        shares = listed([f"{quoted(name)} ({abs(parts[name]):.2f})" for name in leading])
        text += f" Part of that goes with {'fewer' if change.rose else 'more'} complaints about "
        text += f"{shares}."
    if found.rating_parts.get(REMAINDER, 0) / whole > 0.5:
        text += " The named complaints account for under half of it."
    if (since := latest_day(columns.dates)) is not None and since > pd.Timestamp(change.since):
        now = pd.Series(columns.ratings)[pd.Series(columns.dates) >= since].mean()
        text += "" if np.isnan(now) else f" Since {day(since)} it stands at {now:.2f}."
    yield Sentence(text, link_to(change))


def _on_groups(found: Findings) -> Iterator[Sentence]:
    column = quoted(str(pd.Series(found.mentions.columns.groups).name))
    # Where one of two groups is high, the other is low, which says nothing more.
    ranked = [x for x in found.standouts if x.share > x.others] or found.standouts
    groups = list(dict.fromkeys(x.group for x in ranked))
    if surest := [next(x for x in ranked if x.group == group) for group in groups[:_NAMED]]:
        gaps = [
            f"{quoted(x.category)} in {quoted(x.group)} ({percent(x.share)} of its reviews, "
            f"against {percent(x.others)} of the others)"
            for x in surest
        ]
        text = f"By {column}, what stands out is complaints about {listed(gaps)}."
        text += f" Other groups that stand out: {len(groups) - _NAMED}." if groups[_NAMED:] else ""
        yield Sentence(text, link(b_group=groups[0], at="compare"))
    elif not found.mentions.columns.groups_are_months:
        text = f"By {column}, no named kind of complaint clearly stands out in any group."
        yield Sentence(text, link(sentiment="negative", at="groups"))


def _on_costs(found: Findings) -> Iterator[Sentence]:
    unit = found.mentions.columns.rating_unit
    first = next((x for x in found.priorities if x.cost and x.cost.low > 0), None)
    if not (first and first.cost):
        text = "No kind of complaint goes with a lower rating by more than chance explains."
        if not found.costs:
            text = f"The ratings and complaints are too few to tell what costs {unit}."
        yield Sentence(text, link(at="costs"))
        return
    cost, when = first.cost, f" since {day(first.since)}" if first.since else ""
    opening = "Most" if first is found.priorities[0] else "Uncertain costs aside, most"
    text = (
        f"{opening} is at stake in {quoted(first.category)}. A review with that complaint is rated "
        f"{cost.stars:.1f} {unit} lower ({cost.low:.1f} to {cost.high:.1f}), other complaints "
        f"being equal. At {percent(first.now)} of the reviews{when}, that is "
        f"{first.at_stake:.2f} off the average rating."
    )
    yield Sentence(text, link(category=first.category, sentiment="negative", at="costs"))


def _on_accuracy(found: Findings) -> str:
    text = ""
    if checks := found.checks:
        shares = []
        for name, meaning in (
            ("precision", "of the complaints that it counted were right"),
            ("recall", "of the true complaints were found"),
        ):
            if known := [x for check in checks.categories if (x := getattr(check, name))]:
                share = sum(x.right for x in known) / sum(x.of for x in known)
                shares.append(f"{percent(share)} {meaning}")
        rows = f"{checks.random_rows:,} random" if checks.random_rows else f"{checks.rows:,}"
        doubt = "" if checks.random_rows else ", which may not be typical"
        text += f". In {rows} labelled reviews{doubt}, {listed(shares)}" if shares else ""
    if found.audit and found.audit.figures():
        which = "an audit" if found.is_audit_of_these else "an audit of other results than these"
        shares = [f"{percent(x.share)} {meaning}" for _, meaning, x in found.audit.figures()[:2]]
        text += f". In {which}, {listed(shares)}"
    return text or ", and its accuracy on this data is unmeasured"


def _of_all(count: int, mentions: MentionTable) -> str:
    total, which = mentions.review_count, " with text" * bool(mentions.without_text)
    return f"{percent(count / total)} of all reviews{which} ({count:,} of {total:,})"


def _topic(name: str) -> str:
    return _IN_WORDS.get(name) or quoted(name)


def _some(names: list[str]) -> str:
    more = [f"{len(names) - _NAMED:,} more"] if names[_NAMED:] else []
    return listed([*map(_topic, names[:_NAMED]), *more])
