"""Which shares of the reviews rose or fell for good, by more than chance explains."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy import special

from dilbert_hf.report.columns import FEW_REVIEWS, NO_VALUE
from dilbert_hf.report.comparison import Flags, is_mix
from dilbert_hf.report.episodes import Episode, log_likelihood
from dilbert_hf.report.mentions import MentionTable
from dilbert_hf.report.texts import Texts, shuffled
from dilbert_hf.text.languages import content_word_test, stemmer
from dilbert_hf.text.markup import rendered
from dilbert_hf.text.words import lowercase_words

# The chances of a false alarm. With those of the other findings, they stay under 5%.
_CATEGORY_ALARM, _WORD_ALARM, _RATING_ALARM = 0.01, 0.002, 0.002
_BRIEF = pd.Timedelta(days=21)  # a rise that is younger cannot be called lasting
_UNITS = {"Y": "%Y", "Q": "%B %Y", "M": "%B %Y", "W": "%d %B %Y", "D": "%d %B %Y"}
_ENOUGH_PERIODS = 12
_PERIODS_FOR_DISPERSION = 6
_FEWEST_HITS = 5
_WORD_SAMPLE, _WORD_SAMPLE_CHARACTERS, _RAREST_WORD = 20_000, 10_000_000, 20

_Floats = NDArray[np.float64]


@dataclass(frozen=True)
class Change:
    """A share of the dated reviews, or their average rating, before a day and since."""

    name: str  # a category, or the forms of a word, commonest first and parted by spaces
    measure: str  # "mentions", "complaints", "words" or "rating"
    since: str  # in ISO form
    since_name: str
    before: float
    after: float
    p_value: float  # adjusted for all that was tested
    mix: bool = False  # whether it comes mostly from a changing mix of the groups

    @property
    def rose(self) -> bool:
        return self.after > self.before

    def sides(self, dates: pd.Series) -> tuple[Flags, Flags]:
        return (dates < self.since).to_numpy(), (dates >= self.since).to_numpy()


def can_compare(dates: pd.Series) -> bool:
    """Whether some day has enough reviews both before it and since."""
    days = dates.dropna().to_numpy()
    if len(days) < 2 * FEW_REVIEWS:
        return False
    days = np.partition(days, [FEW_REVIEWS - 1, -FEW_REVIEWS])
    return days[FEW_REVIEWS - 1] < days[-FEW_REVIEWS]


def category_changes(mentions: MentionTable, episodes: Sequence[Episode]) -> list[Change]:
    """Largest first. Where complaints and mentions moved alike, the complaints stand for both.

    A category is judged without its passing episodes, which would look like a step.
    """
    if (dates := mentions.columns.dates) is None:
        return []
    series = {
        (category, measure): reviews
        for measure, sentiment in (("mentions", None), ("complaints", "negative"))
        for category, reviews in mentions.reviews_by_category(sentiment).items()
        if category != NO_VALUE
    }
    calm: dict[str | None, pd.Series] = {None: dates}
    for x in episodes:
        start, end = pd.Timestamp(x.start), pd.Timestamp(x.end or dates.max())
        if (x.end and start > dates.min()) or end - start < _BRIEF:
            calm[x.category] = calm.get(x.category, dates).mask(x.holds(dates))
    found = []
    for category, days in calm.items():
        own = {
            key: x for key, x in series.items() if category == (key[0] if key[0] in calm else None)
        }
        for change in _changes(own, days, _CATEGORY_ALARM, len(series)):
            flags = mentions.flags(series[change.name, change.measure])
            found.append(replace(change, mix=is_mix(flags, *change.sides(days), mentions.columns)))
    found.sort(key=lambda change: change.measure != "mentions")
    distinct = {(change.name, change.rose): change for change in found}
    return sorted(distinct.values(), key=lambda change: -abs(change.after - change.before))


def rating_change(mentions: MentionTable) -> Change | None:
    """Ratings scaled from 0 to 1 vary less than a share does, so its test is safe for them."""
    dates, ratings = mentions.columns.dates, mentions.columns.ratings
    if dates is None or ratings is None or not (span := ratings.max() - ratings.min()):
        return None
    dates, scaled = dates.where(ratings.notna()), ((ratings - ratings.min()) / span).to_numpy()
    for change in _changes(
        {("", "rating"): np.arange(len(dates))}, dates, _RATING_ALARM, 1, scaled
    ):
        sides = change.sides(dates)
        before, after = (float(ratings[side].mean()) for side in sides)
        mix = is_mix(scaled, *sides, mentions.columns)
        return replace(change, before=before, after=after, mix=mix)
    return None


def word_changes(texts: Texts, dates: pd.Series) -> list[Change]:
    """Surest first. Words need no model, so they show what no category has a name for."""
    sample, room, users = [], _WORD_SAMPLE_CHARACTERS, defaultdict(list)
    for place, number in enumerate(shuffled(len(texts))[:_WORD_SAMPLE]):
        text = rendered(texts.get(number)[1]).text
        if (room := room - len(text)) < 0:
            break
        sample.append(number)
        for word in set(lowercase_words(text)):
            users[word].append(place)
    stem, is_content_word = stemmer(texts.languages), content_word_test(texts.languages)
    forms = defaultdict(list)
    for word in sorted(users, key=lambda word: (-len(users[word]), word)):
        if len(word) > 2 and is_content_word(word) and not any(map(str.isdigit, word)):
            forms[stem(word)].append(word)
    series = {
        (" ".join(words), "words"): np.unique(np.concatenate([users[word] for word in words]))
        for words in forms.values()
        if sum(len(users[word]) for word in words) >= _RAREST_WORD
    }
    found = _changes(series, dates.iloc[sample], _WORD_ALARM, len(series))
    return sorted(found, key=lambda change: change.p_value)


def _changes(
    series: Mapping[tuple[str, str], NDArray[Any]],
    dates: pd.Series,
    alarm: float,
    tested: int,
    weights: _Floats | None = None,
) -> Iterator[Change]:
    """`series` gives, for each name and measure, the places in `dates` of its reviews."""
    if not series or not can_compare(dates):
        return
    unit, places, starts = _periods(dates)

    def per_period(reviews: NDArray[Any] | slice, weights: _Floats | None = None) -> _Floats:
        own = None if weights is None else weights[reviews]
        return np.bincount(places[reviews] + 1, own, len(starts) + 1)[1:].astype(float)

    totals = per_period(slice(None))
    hits = np.array([per_period(reviews, weights) for reviews in series.values()])
    splits, p_values = _test(hits, totals)
    adjusted, remaining = p_values * tested, totals[::-1].cumsum()[::-1]  # by Bonferroni
    for row in np.flatnonzero(adjusted <= alarm):
        split = splits[row]
        # By reviews and not by periods, since the last period may have only just begun.
        latest = np.flatnonzero(remaining >= remaining[split] / 2)[-1]
        parts = slice(split), slice(split, None), slice(latest, None)
        before, after, lately = (float(hits[row, p].sum() / totals[p].sum()) for p in parts)
        is_large = abs(after - before) >= 0.01 or max(after, before) >= 1.5 * min(after, before)
        if is_large and (lately - before) / (after - before) > 1 / 3:  # not a spike that has passed
            day = starts[split]
            since = f"{day:%Y-%m-%d}", day.strftime(_UNITS[unit]).lstrip("0")
            yield Change(*list(series)[row], *since, before, after, float(adjusted[row]))


def _periods(dates: pd.Series) -> tuple[str, NDArray[Any], pd.DatetimeIndex]:
    """The longest calendar unit that gives enough periods; each review's period; their starts."""
    days, distinct = pd.factorize(dates, sort=True)
    wanted = min(_ENOUGH_PERIODS, len(distinct))
    for unit in _UNITS:
        of_day, periods = pd.factorize(distinct.to_period(unit))
        places = np.r_[of_day, -1][days]
        if len(periods) >= wanted and can_compare(pd.Series(places[places >= 0])):
            break
    return unit, places, periods.start_time


def _test(hits: _Floats, totals: _Floats) -> tuple[NDArray[Any], _Floats]:
    """For each row of hits: the first period after its best split, and the p-value of a change.

    A step is tested at every split by likelihood ratio, and a drift by Cochran and Armitage's
    test on ranks. The smaller p-value counts, multiplied for having tried them all.
    """
    total, all_hits = totals.sum(), hits.sum(axis=1, keepdims=True)
    early, early_hits = totals.cumsum()[:-1], hits.cumsum(axis=1)[:, :-1]
    late, late_hits = total - early, all_hits - early_hits
    is_split = np.minimum(early, late) >= FEW_REVIEWS
    higher_hits = np.where(early_hits / early > late_hits / late, early_hits, late_hits)
    gain = log_likelihood(early_hits, early) + log_likelihood(late_hits.clip(0, late), late)
    gain -= log_likelihood(all_hits, total)
    steps = np.where(is_split & (higher_hits >= _FEWEST_HITS), 2 * gain.clip(0), 0)
    best = steps.argmax(axis=1)

    ranks = totals.cumsum() - totals / 2 - total / 2
    share = all_hits[:, 0] / total
    drift = (hits @ ranks) ** 2 / np.maximum(share * (1 - share) * (totals @ ranks**2), 1e-12)

    dispersion = _dispersion(hits, totals, best)
    # Only the dispersion above 1 is estimated, which gives Satterthwaite's degrees of freedom.
    freedom = (len(totals) - 2 or 1) * (dispersion / np.maximum(dispersion - 1, 0.01)) ** 2
    p_step, p_drift = (special.fdtrc(1, freedom, x / dispersion) for x in (steps.max(1), drift))
    p_drift[p_step > 0.005] = 1  # its normal approximation is too bold for a handful of reviews
    return best + 1, np.minimum(2 * np.minimum(p_step * is_split.sum(), p_drift), 1)


def _dispersion(hits: _Floats, totals: _Floats, splits: NDArray[Any]) -> _Floats:
    """How many times more neighbouring periods differ than independent reviews would.

    Real reviews come in bursts, and a test that ignored them would find trends everywhere.
    """
    if len(totals) < _PERIODS_FOR_DISPERSION:
        return np.ones(len(hits))
    shared = (hits[:, 1:] + hits[:, :-1]) / (totals[1:] + totals[:-1])
    expected = shared * (1 - shared) * (1 / totals[1:] + 1 / totals[:-1])
    expected[np.arange(len(hits)), splits] = 0  # the step itself is no noise
    is_known = expected > 0
    ratios = np.diff(hits / totals) ** 2 / np.where(is_known, expected, np.inf)
    own = ratios.sum(axis=1) / np.maximum(is_known.sum(axis=1), 1)
    # A dozen periods give a rough estimate, so none may be far below that of the others.
    return np.maximum(own, max(1, np.median(own)))
