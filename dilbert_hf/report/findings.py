"""All that the report has found, as figures. `sentences.py` words them."""

from collections.abc import Iterable
from dataclasses import asdict, dataclass, replace
from typing import Any

import pandas as pd

from dilbert_hf.checking.corrections import LabelChecks
from dilbert_hf.checking.estimates import AuditResult
from dilbert_hf.report.comparison import Standout, is_mix, rating_parts, standouts
from dilbert_hf.report.costs import StarCost, star_costs
from dilbert_hf.report.episodes import Episode, find_episodes
from dilbert_hf.report.mentions import MentionTable
from dilbert_hf.report.priorities import Priority, priorities
from dilbert_hf.report.texts import Texts
from dilbert_hf.report.trends import Change, category_changes, rating_change, word_changes
from dilbert_hf.stored import VERSIONS

_WORDS_LISTED = 8


@dataclass(frozen=True)
class Findings:
    mentions: MentionTable
    episodes: list[Episode]
    changes: list[Change]
    word_changes: list[Change]
    rating_change: Change | None
    rating_parts: dict[str, float]  # of that change
    costs: list[StarCost]
    standouts: list[Standout]
    priorities: list[Priority]
    audit: AuditResult | None
    checks: LabelChecks | None

    @property
    def without_mention(self) -> int:
        return self.mentions.review_count - self.mentions.table["review"].nunique()

    @property
    def is_audit_of_these(self) -> bool:
        mentions, audited = self.mentions, self.audit and self.audit.population
        here = mentions.review_count + mentions.without_text, mentions.table["is_mention"].sum()
        return bool(audited and here == (audited.reviews, audited.mentions))

    def to_dict(self, sentences: Iterable[str]) -> dict[str, Any]:
        """What `--findings` writes."""

        def moved(changes: list[Change], rose: bool) -> list[dict[str, Any]]:
            return [_change_to_dict(change) for change in changes if change.rose == rose]

        optional = {
            "non_answers": self.mentions.non_answers,
            "rows_without_text": self.mentions.without_text,
            "rating_change": self.rating_change
            and _change_to_dict(self.rating_change) | {"parts": self.rating_parts},
            "groups": list(map(asdict, self.standouts)),
            "audit": self.audit and self.audit.model_dump(),
            "labels": self.checks and _checks_to_dict(self.checks),
        }
        return {
            "format_version": VERSIONS["findings"],
            "reviews": self.mentions.review_count,
            "reviews_without_mention": self.without_mention,
            "sentences": list(sentences),
            "fix_first": [
                {key: getattr(x, key) for key in ("category", "reason", "now", "since", "at_stake")}
                for x in self.priorities
            ],
            "episodes": list(map(asdict, self.episodes)),
            "rising": moved(self.changes, True),
            "falling": moved(self.changes, False),
            "rising_words": moved(self.word_changes, True),
            "falling_words": moved(self.word_changes, False),
            "star_cost": list(map(asdict, self.costs)),
        } | {key: value for key, value in optional.items() if value}


def find(
    mentions: MentionTable,
    texts: Texts | None = None,
    audit: AuditResult | None = None,
    checks: LabelChecks | None = None,
) -> Findings:
    dates, costs = mentions.columns.dates, star_costs(mentions)
    episodes = [_explained(episode, mentions) for episode in find_episodes(mentions)]
    changes, rating = category_changes(mentions, episodes), rating_change(mentions)
    words = [] if dates is None or texts is None else word_changes(texts, dates)
    words = [w for rose in (1, 0) for w in [x for x in words if x.rose == rose][:_WORDS_LISTED]]
    parts = rating_parts(mentions, costs, *rating.sides(dates)) if rating else {}
    groups, ranked = standouts(mentions), priorities(mentions, costs, episodes, changes)
    return Findings(
        mentions, episodes, changes, words, rating, parts, costs, groups, ranked, audit, checks
    )


def _explained(episode: Episode, mentions: MentionTable) -> Episode:
    dates = pd.Series(mentions.columns.dates)
    during, complains = episode.holds(dates), mentions.flags(mentions.complaints[episode.category])
    ratings = pd.Series(mentions.columns.ratings, dates.index, float)[during]
    return replace(
        episode,
        reason=next(iter(mentions.reasons(episode.category, during)), None),
        rating=float(ratings.mean()) if ratings.count() else None,
        mix=is_mix(complains, dates.notna().to_numpy() & ~during, during, mentions.columns),
    )


def _change_to_dict(change: Change) -> dict[str, Any]:
    figures = {key: getattr(change, key) for key in ("since", "before", "after", "p_value")}
    if change.measure == "words":
        return {"words": change.name.split(), **figures}
    named = {"category": change.name, "measure": change.measure} if change.name else {}
    return named | figures | {"mix": change.mix}


def _checks_to_dict(checks: LabelChecks) -> dict[str, Any]:
    def plain(fields: list[tuple[str, Any]]) -> dict[str, Any]:
        return {key: x.model_dump() if hasattr(x, "model_dump") else x for key, x in fields}

    return asdict(checks, dict_factory=plain)
