"""What the figures say, in a few plain sentences that each lead to their evidence."""

from collections.abc import Iterator, Mapping
from dataclasses import asdict, dataclass
from typing import Any
from urllib.parse import urlencode

import numpy as np
import pandas as pd

from dilbert_hf.checking.estimates import AuditResult
from dilbert_hf.data.records import OVERALL
from dilbert_hf.report.costs import StarCost, star_costs
from dilbert_hf.report.mentions import UNNAMED, MentionTable
from dilbert_hf.report.texts import Texts
from dilbert_hf.report.trends import Change, can_compare, category_changes, word_changes
from dilbert_hf.stored import VERSIONS

_WORDS_LISTED = 8
_RARE = 0.1  # of the commonest complaint; anything rarer is no headline


@dataclass(frozen=True)
class Sentence:
    text: str
    link: str  # the page's address for the view that shows it


@dataclass(frozen=True)
class Findings:
    reviews: int
    reviews_without_mention: int
    non_answers: int  # among those
    sentences: list[Sentence]
    changes: list[Change]
    word_changes: list[Change]
    costs: list[StarCost]
    audit: AuditResult | None

    def to_dict(self) -> dict[str, Any]:
        """What `--findings` writes."""

        def moved(changes: list[Change], rose: bool) -> list[dict[str, Any]]:
            return [_change_to_dict(change) for change in changes if change.rose == rose]

        return {
            "format_version": VERSIONS["findings"],
            "reviews": self.reviews,
            "reviews_without_mention": self.reviews_without_mention,
            **({"non_answers": self.non_answers} if self.non_answers else {}),
            "sentences": [sentence.text for sentence in self.sentences],
            "rising": moved(self.changes, True),
            "falling": moved(self.changes, False),
            "rising_words": moved(self.word_changes, True),
            "falling_words": moved(self.word_changes, False),
            "star_cost": list(map(asdict, self.costs)),
            **({"audit": self.audit.model_dump()} if self.audit else {}),
        }


def find(mentions: MentionTable, texts: Texts, audit: AuditResult | None = None) -> Findings:
    dates, total = mentions.columns.dates, mentions.review_count
    changes, costs = category_changes(mentions), star_costs(mentions)
    words = [] if dates is None else word_changes(texts, dates)
    rising, falling = ([w for w in words if w.rose == rose][:_WORDS_LISTED] for rose in (1, 0))
    silent = total - mentions.table["review"].nunique()
    sentences = [
        *_commonest(mentions, "negative"),
        *(_on_changes(mentions, changes, rising) if dates is not None else ()),
        *(_on_costs(costs) if mentions.columns.ratings is not None else ()),
        *_commonest(mentions, "positive"),
    ] or [*_commonest(mentions, None)]
    doubt = (
        f"The model found nothing in {percent(silent / total)} of all reviews ({silent:,} of "
        f"{total:,}){_on_accuracy(mentions, audit)}."
    )
    sentences.append(Sentence(doubt, link(at="trust")))
    moved = rising + falling
    return Findings(total, silent, mentions.non_answers, sentences, changes, moved, costs, audit)


def _on_accuracy(mentions: MentionTable, audit: AuditResult | None) -> str:
    if not (audit and audit.figures()):
        return ", and its accuracy on this data is unmeasured"
    here = mentions.review_count, mentions.table["is_mention"].sum()
    is_of_these = here == (audit.population.reviews, audit.population.mentions)
    which = "an audit" if is_of_these else "an audit of other results than these"
    shares = [f"{percent(x.share)} {meaning}" for _, meaning, x in audit.figures()[:2]]
    return f". In {which}, {' and '.join(shares)}"


def percent(share: float) -> str:
    if 0 < share < 0.0995:
        return f"{share:.1%}" if share >= 0.001 else "under 0.1%"
    return "over 99%" if 0.995 <= share < 1 else f"{share:.0%}"


def link(**view: str | None) -> str:
    return "#" + urlencode({key: value for key, value in view.items() if value})


def link_to_change(change: Change) -> str:
    if change.measure == "words":
        return link(search=", ".join(f'"{word}"' for word in change.name.split()), at="changes")
    sentiment = "negative" if change.measure == "complaints" else None
    return link(category=change.name, sentiment=sentiment, at="changes")


def _change_to_dict(change: Change) -> dict[str, Any]:
    figures = {key: getattr(change, key) for key in ("since", "before", "after", "p_value")}
    if change.measure == "words":
        return {"words": change.name.split(), **figures}
    return {"category": change.name, "measure": change.measure, **figures}


def _commonest(mentions: MentionTable, sentiment: str | None) -> Iterator[Sentence]:
    """By category, or by term if the records have no categories."""
    table, total = mentions.table, mentions.review_count
    rows = table[["review", "category", "term", "reason"]]
    rows = rows[table["sentiment"] == sentiment] if sentiment else rows
    named = rows[~rows["category"].isin([*UNNAMED, OVERALL])]
    level, rows = ("category", named) if len(named) else ("term", rows)
    if not (ranked := _most_reviewed(rows, level)):
        return
    (first, count), *others = ranked.items()
    verb = {"negative": "complain most about", "positive": "most often praise"}
    text = (
        f"Reviewers {verb.get(sentiment or '', 'talk most about')} {_quoted(first)}, "
        f"in {percent(count / total)} of all reviews ({count:,} of {total:,})"
    )
    if level == "category":
        own = rows[rows["category"] == first]
        if details := _most_reviewed(own, "reason") or _most_reviewed(own, "term"):
            text += f": {_listed([f'{_quoted(name)} ({n:,})' for name, n in details.items()])}"
    if others and sentiment != "positive":
        shares = [f"{_quoted(name)} ({percent(count / total)})" for name, count in others]
        text += f". Next {'come' if others[1:] else 'comes'} {_listed(shares)}"
    yield Sentence(f"{text}.", link(**{level: first}, sentiment=sentiment, at="why"))


def _on_changes(
    mentions: MentionTable, changes: list[Change], words: list[Change]
) -> Iterator[Sentence]:
    named = [change for change in changes if change.name not in (*UNNAMED, OVERALL)] or changes
    if rising := [change for change in named if change.rose]:
        yield _on_categories(mentions, rising)
    if words:
        first, *others = (_quoted(word.name.split()[0]) for word in words[:4])
        text = f"Use of the word {first} rose {_from_to(words[0])}."
        text += f" Also rising: {_listed(others)}." if others else ""
        yield Sentence(text, link_to_change(words[0]))
    if falling := [change for change in named if not change.rose]:
        yield _on_categories(mentions, falling)
    if not changes:
        text = "No category's share of the reviews changed by more than chance explains."
        if not can_compare(mentions.columns.dates):
            text = "The reviews are too few, or too close in time, to tell what changed."
        yield Sentence(text, link(at="changes"))


def _on_categories(mentions: MentionTable, changes: list[Change]) -> Sentence:
    """The changes are all rises or all falls."""
    first, *others = sorted(changes, key=lambda change: change.measure != "complaints")
    noun, link_word = (
        ("Complaints", "about") if first.measure == "complaints" else ("Mentions", "of")
    )
    verb = "rose" if first.rose else "fell"
    text = f"{noun} {link_word} {_quoted(first.name)} {verb} {_from_to(first)}."
    if alike := [_quoted(change.name) for change in others if change.measure == first.measure]:
        text += f" Those {link_word} {_listed(alike[:3])} also {verb}."
    # When reviews grow longer or shorter, every share moves with them.
    rest = mentions.table["is_mention"] & (mentions.table["category"] != first.name)
    counts = np.bincount(mentions.table["review"][rest], minlength=mentions.review_count)
    ages = pd.Series(mentions.columns.dates) - pd.Timestamp(first.since)
    early, late = counts[ages < pd.Timedelta(0)].mean(), counts[ages >= pd.Timedelta(0)].mean()
    if (late > 1.2 * early) if first.rose else (early > 1.2 * late):
        text += f" A review's other mentions {verb} too, from {early:.1f} to {late:.1f} on average."
    return Sentence(text, link_to_change(first))


def _on_costs(costs: list[StarCost]) -> Iterator[Sentence]:
    if not (sure := [cost for cost in costs if cost.low > 0]):
        text = "No kind of complaint goes with a lower rating by more than chance explains."
        text = text if costs else "The ratings and complaints are too few to tell what costs stars."
        yield Sentence(text, link(at="costs"))
        return
    sure = [cost for cost in sure if cost.category not in UNNAMED] or sure
    most = max(cost.reviews for cost in sure)
    dearest = next(cost for cost in sure if cost.reviews >= _RARE * most)
    widest = max(sure, key=lambda cost: cost.average_stars)
    opening = "A complaint" if dearest is sure[0] else "Rare kinds aside, a complaint"
    subject = "Such complaints" if widest is dearest else f"Those about {_quoted(widest.category)}"
    text = (
        f"{opening} about {_quoted(dearest.category)} goes with the largest loss, "
        f"{dearest.stars:.1f} stars ({dearest.low:.1f} to {dearest.high:.1f}), other complaints "
        f"being equal. {subject} weigh most on the average rating, by {widest.average_stars:.2f}."
    )
    yield Sentence(text, link(category=dearest.category, sentiment="negative", at="costs"))


def _most_reviewed(rows: pd.DataFrame, key: str) -> Mapping[str, int]:
    counts = rows[["review", key]].drop_duplicates().groupby(key, observed=True).size()
    return dict(counts.nlargest(3).items())


def _from_to(change: Change) -> str:
    before, after = percent(change.before), percent(change.after)
    return f"from {before} of the reviews before {change.since_name} to {after} of those since"


def _quoted(name: str) -> str:
    return f"“{name}”" if len(name) <= 80 else f"“{name[:79]}…”"


def _listed(names: list[str]) -> str:
    return " and ".join(filter(None, [", ".join(names[:-1]), names[-1]]))
