"""What to fix first: how common each complaint is now, what it costs, and where it is heading."""

from collections.abc import Sequence
from dataclasses import dataclass

import pandas as pd

from dilbert_hf.report.costs import StarCost
from dilbert_hf.report.episodes import Episode
from dilbert_hf.report.mentions import MentionTable
from dilbert_hf.report.trends import Change, can_compare

_LATEST_SHARE, _LATEST_DAYS, _FEWEST_LATEST = 0.25, 90, 200


@dataclass(frozen=True)
class Priority:
    category: str
    reviews: int  # that complain of it, of all
    reason: str | None  # the commonest of those that `now` counts
    now: float  # its share of the reviews from the day `since`, or of all if there is none
    since: str | None
    cost: StarCost | None
    event: Episode | Change | None  # the last thing that happened to it

    @property
    def at_stake(self) -> float | None:
        """What it now takes from the average rating."""
        return self.now * max(0, self.cost.stars) if self.cost else None


def latest_day(dates: pd.Series | None) -> pd.Timestamp | None:
    """Where "now" begins: 90 days back, or more to reach 200 reviews, within the last quarter."""
    if dates is None or not can_compare(dates):
        return None
    days = dates.dropna().sort_values(ascending=False).reset_index(drop=True)
    count = max(_FEWEST_LATEST, (days > days[0] - pd.Timedelta(days=_LATEST_DAYS)).sum())
    return days[min(count, int(_LATEST_SHARE * len(days))) - 1]


def priorities(
    mentions: MentionTable,
    costs: Sequence[StarCost],
    episodes: Sequence[Episode],
    changes: Sequence[Change],
) -> list[Priority]:
    """By what is at stake, or by the share now if no cost is more than chance."""
    dates, found = mentions.columns.dates, []
    latest = latest_day(dates)
    for category, reviews in mentions.complaints.items():
        last = next((x for x in reversed(episodes) if x.category == category), None)
        change = next((x for x in changes if (x.name, x.measure) == (category, "complaints")), None)
        since = latest
        # "Now" must not dilute an episode that has just begun, nor hold one that is over.
        if last and latest is not None:
            after = pd.Timestamp(last.end) + pd.Timedelta(days=1) if last.end else last.start
            since = max(latest, pd.Timestamp(after))
        among = None if since is None or dates is None else (dates >= since).to_numpy()
        now = (
            len(reviews) / mentions.review_count
            if among is None
            else among[reviews].sum() / among.sum()
        )
        reason = next(iter(mentions.reasons(category, among)), None)
        cost = next((x for x in costs if x.category == category), None)
        is_change_later = change and not (last and (last.end or "9") > change.since)
        day = None if since is None else f"{since:%Y-%m-%d}"
        event = change if is_change_later else last
        found.append(Priority(category, len(reviews), reason, float(now), day, cost, event))
    by_cost = any(cost.low > 0 for cost in costs)
    return sorted(found, key=lambda x: (-(x.at_stake or 0) * by_cost, -x.now))
