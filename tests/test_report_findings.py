"""Seeded simulations: what is planted is found, and what is not raises few alarms."""

import json

import numpy as np
import pandas as pd
import pytest
from report_records import (
    CATEGORIES,
    batch,
    falling_rating,
    findings_of,
    mentions_from,
    monthly,
    review,
    save,
    shifting_mix,
    simulate,
    simulated_records,
)

from dilbert_hf.report.costs import star_costs
from dilbert_hf.report.episodes import find_episodes
from dilbert_hf.report.findings import find
from dilbert_hf.report.trends import category_changes


def raises_an_alarm(seed, count, **options):
    """With ten groups that do not differ, and a year that has only just begun."""
    days, complains, stars = simulate(seed, count, **options)
    days[0] = "2024-01-01"
    found = find(mentions_from(days, complains, stars, groups=np.arange(count) % 10))
    alarms = [*found.episodes, *found.changes, *found.standouts, found.rating_change]
    return any(alarms) or any(cost.low > 0 for cost in found.costs)


def finds_a_past_episode(seed, count=3000):
    """From 8% to 40% for the first half of the second of three years."""
    shift = {"refund": lambda t: np.where((t > 1 / 3) & (t < 1 / 2), 0.4, 0.08)}
    found = find_episodes(mentions_from(*simulate(seed, count, shift, years=3)))
    edges = pd.to_datetime(
        [day for x in found if x.category == "refund" for day in (x.start, x.end)]
    )
    planted = pd.to_datetime(["2023-01-01", "2023-07-02"])
    return len(edges) == 2 and all(abs(edges - planted) <= pd.Timedelta(days=31))


def finds_a_last_spike(seed, count=3000):
    """From 5% to 60% in the last two weeks of three years."""
    shift = {"refund": lambda t: np.where(t > 1 - 14 / 1095, 0.6, 0.05)}
    found = find_episodes(mentions_from(*simulate(seed, count, shift, years=3)))
    return any(x.category == "refund" and x.start > "2024-12" and not x.end for x in found)


def finds_a_second_wave(seed, share, count=4000):
    """Usually 12%, but 40% for one half year and `share` for a later one. Shares wander."""

    def chance(t):
        return np.select([(t > 1 / 3) & (t < 1 / 2), (t > 0.7) & (t < 0.87)], [0.4, share], 0.12)

    simulated = simulate(seed, count, {"refund": chance}, burst=0.25, years=3)
    found = (x for x in find_episodes(mentions_from(*simulated)) if x.category == "refund")
    return any(x.start > "2023-07-02" or (x.end or "2025") < "2023" for x in found)


def test_the_findings_file_holds_what_was_planted(dilbert, tmp_path):
    shift = {"refund": lambda t: np.where(t < 0.5, 0.05, 0.25), "seat": lambda t: 0.4 - 0.35 * t}
    records = simulated_records(0, shift=shift, costs={"staff": 1.5, "food": 0.5})
    file, output = save(records, tmp_path / "aspects.jsonl"), tmp_path / "findings.json"
    dilbert("report", file, "--date", "day", "--rating", "stars", "--findings", output)
    found = json.loads(output.read_text("utf-8"))
    assert [[x["category"] for x in found[way]] for way in ("rising", "falling")] == [
        *(["refund"], ["seat"])
    ]
    rise, (dearest, second, *others) = found["rising"][0], found["star_cost"]
    assert rise["since"] == "2023-01-01"
    assert [rise["before"], rise["after"]] == pytest.approx([0.05, 0.25], abs=0.03)
    assert (dearest["category"], second["category"]) == ("staff", "food")
    assert 1 < dearest["low"] < 1.5 < dearest["high"] < 2
    assert all(cost["low"] < 0 < cost["high"] for cost in others)
    text = " ".join(found["sentences"])
    assert "Complaints about “refund” rose from" in text
    assert "Most is at stake in “staff”" in text
    assert found["fix_first"][0]["category"] == "staff"


@pytest.mark.parametrize(
    "chance",
    [
        lambda t: 0.06 + 0.17 * t,
        lambda t: np.where(t < 0.5, 0.06, 0.16),
        lambda t: np.where(t < 23 / 24, 0.05, 0.35),
    ],
    ids=["drift", "step", "last month"],
)
def test_a_planted_trend_is_recovered(chance):
    runs = [mentions_from(*simulate(seed, 2000, {"refund": chance})) for seed in range(30)]
    found = [[(c.name, c.rose) for c in category_changes(mentions, [])] for mentions in runs]
    assert found.count([("refund", True)]) >= 27


def test_planted_costs_are_recovered_though_complaints_come_together():
    planted = {"seat": 1.0, "refund": 2.0}
    runs = [star_costs(mentions_from(*simulate(seed, costs=planted))) for seed in range(100)]
    covered = [all(c.low < planted.get(c.category, 0) < c.high for c in costs) for costs in runs]
    assert sum(covered) >= 92
    means = pd.DataFrame([c for costs in runs for c in costs]).groupby("category")["stars"].mean()
    assert means.to_dict() == pytest.approx(dict.fromkeys(CATEGORIES, 0) | planted, abs=0.05)


def test_with_nothing_planted_at_most_one_run_in_twenty_raises_an_alarm():
    kinds = [(200, 0), (2000, 0), (4000, 0.25)]
    alarms = [raises_an_alarm(seed, n, burst=burst) for n, burst in kinds for seed in range(60)]
    assert np.mean(alarms) <= 0.05


@pytest.mark.parametrize("finds", [finds_a_past_episode, finds_a_last_spike])
def test_a_planted_episode_is_found_in_nine_runs_of_ten(finds):
    assert sum(map(finds, range(20))) >= 18


def test_a_smaller_second_wave_is_often_found_and_seldom_made_up():
    assert sum(finds_a_second_wave(seed, 0.24) for seed in range(60)) >= 24
    assert sum(finds_a_second_wave(seed, 0.12) for seed in range(60)) <= 3


def test_a_wave_that_has_passed_is_an_episode_and_no_lasting_change(tmp_path):
    records = monthly([8] * 4 + [58] * 6 + [8] * 14, reason="no room for knees")
    found = findings_of(records, tmp_path, date="day")
    (episode,) = found["episodes"]
    assert [episode[key] for key in ("category", "start", "end")] == [
        *("seat", "2022-05-01", "2022-10-28")
    ]
    assert [episode["share"], episode["usual"]] == pytest.approx([0.58, 0.08])
    assert found["rising"] == found["falling"] == []
    assert found["sentences"][1].startswith(
        "Complaints about “seat” are usually in 8.0% of the reviews, but were in 58% from May 2022 "
        "to October 2022. The commonest reason then is “no room for knees”. Since 1 October 2023 "
        "they stand at 8.0%."
    )


def test_three_waves_are_told_apart_with_where_things_stand_now(tmp_path):
    waves = [12] * 8 + [49] * 3 + [14] * 6 + [39] * 6 + [12] * 10 + [26] * 5 + [14] * 6
    found = findings_of(monthly(waves), tmp_path, date="day")
    assert [x["share"] for x in found["episodes"]] == pytest.approx([0.49, 0.39, 0.26], abs=0.02)
    assert "came in 3 waves" in found["sentences"][1]
    assert found["sentences"][1].endswith("they stand at 14%.")


def test_a_wave_that_goes_on_is_not_told_as_past(tmp_path):
    waves = {
        "seat": (6, 12, 90),
        "food": (14, 16, 70),
        "staff": (22, 24, 80),
        "price": (22, 24, 70),
    }
    records = [
        record
        for name, (first, stop, height) in waves.items()
        for record in monthly(
            [height if first <= n < stop else 8 for n in range(24)], category=name
        )
    ]
    _, past, current, *_ = findings_of(records, tmp_path, date="day")["sentences"]
    assert past.endswith("Complaints about “food” had a wave too.")
    assert current.endswith("Complaints about “price” are unusually common now too.")


def test_one_review_in_january_does_not_erase_decembers_rise(tmp_path):
    records = [*monthly([8] * 11 + [60]), review("Fine.", "A", day="2023-01-01")]
    found = findings_of(records, tmp_path, date="day")
    assert [(x["start"], x["end"]) for x in found["episodes"]] == [("2022-12-01", None)]
    assert [x["since"] for x in found["rising"]] == ["2022-12-01"]
    assert "have been in 59% since 1 December 2022" in found["sentences"][1]


def test_a_rise_in_bare_verdicts_is_told_in_plain_words(tmp_path):
    found = findings_of(monthly([8] * 6 + [40] * 6, category="overall"), tmp_path, date="day")
    assert found["sentences"][1].startswith("Complaints about the product or firm as a whole rose")


def test_a_spike_on_top_of_a_lasting_rise_is_an_episode_of_its_own(tmp_path):
    found = findings_of(monthly([5] * 12 + [25] * 11 + [70]), tmp_path, date="day")
    (episode,) = found["episodes"]
    assert (episode["start"], episode["usual"]) == ("2023-12-01", pytest.approx(0.25))
    assert found["fix_first"][0]["now"] == pytest.approx(0.7)


def test_rows_with_a_rating_and_no_text_change_no_share(tmp_path):
    records = [record | {"stars": 3} for record in monthly([50] * 12)]
    blank = [review(" ", "A", day=x["day"], stars=5) for x in records[600:] * 3]
    found = findings_of([*blank, *records], tmp_path, date="day", rating="stars")
    assert (found["reviews"], found["rows_without_text"]) == (1200, 1800)
    assert found["episodes"] == found["rising"] == found["falling"] == []
    assert "in 50% of all reviews with text (600 of 1,200)" in found["sentences"][0]


@pytest.mark.parametrize(("extra", "is_mix"), [(0, True), (0.4, False)])
def test_a_trend_from_a_changing_mix_of_groups_is_called_so(tmp_path, extra, is_mix):
    found = findings_of(shifting_mix(extra), tmp_path, date="day", by="hotel", rating="stars")
    assert [x["mix"] for x in found["rising"]] == [is_mix]
    assert ("changing mix of “hotel”" in found["sentences"][1]) == is_mix
    assert found["rating_change"]["mix"]


def test_the_groups_that_stand_out_are_named(tmp_path):
    alike = findings_of(batch(200, 78, "A") + batch(200, 92, "B"), tmp_path, by="hotel")
    assert "groups" not in alike
    assert "no named kind of complaint clearly stands out" in alike["sentences"][1]
    records = batch(200, 78, "A") + batch(200, 34, "B") + batch(3, 3, "tiny")
    apart = findings_of(records, tmp_path, by="hotel")
    assert {x["group"]: x["share"] for x in apart["groups"]} == {"A": 0.39, "B": 0.17}
    assert "“seat” in “A” (39% of its reviews, against 18% of the others)" in apart["sentences"][1]


def test_a_fall_of_the_rating_is_told_with_the_complaints_that_account_for_it(tmp_path):
    found = findings_of(falling_rating(), tmp_path, date="day", rating="stars")
    change = found["rating_change"]
    assert [change["before"], change["after"]] == pytest.approx([4.6, 3.7])
    assert change["parts"] == pytest.approx({"seat": -0.82, "(remainder)": -0.08}, abs=0.01)
    assert sum(change["parts"].values()) == pytest.approx(-0.9)
    assert found["sentences"][2].startswith(
        "The average rating fell from 4.60 before January 2023 to 3.70 since. Part of that goes "
        "with more complaints about “seat” (0.82)."
    )


def test_what_to_fix_first_weighs_how_common_a_complaint_is_now_and_its_cost(tmp_path):
    shift = {"seat": lambda t: np.where(t < 0.7, 0.5, 0.05), "food": lambda t: 0.15 + 0 * t}
    shift["staff"] = lambda t: 0.4 + 0 * t
    records = simulated_records(0, shift=shift, costs={"seat": 1, "food": 2, "staff": 0.3})
    for columns, first in [
        ({"date": "day", "rating": "stars"}, "food"),
        ({"rating": "stars"}, "seat"),
        ({"date": "day"}, "staff"),
    ]:
        assert findings_of(records, tmp_path, **columns)["fix_first"][0]["category"] == first


def test_one_review_that_alone_separates_two_categories_gives_finite_figures():
    days, complains, stars = simulate(0, costs={"seat": 1, "food": 1})
    complains[:, 1] = complains[:, 0]
    complains[0, :2] = True, False
    costs = star_costs(mentions_from(days, complains, stars))
    assert {cost.category for cost in costs} == set(CATEGORIES[2:])
    assert all(cost.high - cost.low < 2 for cost in costs)


def test_a_word_that_no_model_marked_is_seen_to_rise(tmp_path):
    draw, records = np.random.default_rng(0), []
    vocabulary = [f"{a}{b}{c}o" for a in "bdfg" for b in "aeiou" for c in "klmnp"]
    for year in np.repeat(range(2012, 2024), 100):
        words = [f"the {word}" for word in draw.choice(vocabulary, 10)]  # so that it is English
        if draw.random() < (0.06 if year < 2020 else 0.23):
            words.append(draw.choice(["Cancelled", "cancelled", "cancellation"]))
        records.append(review(" ".join(words), "A", day=f"1 June {year}"))
    found = findings_of(records, tmp_path, date="day")
    assert [(x["words"], x["since"]) for x in found["rising_words"] + found["falling_words"]] == [
        (["cancelled", "cancellation"], "2020-01-01")
    ]
    assert "cancel" not in " ".join(found["sentences"])


def test_a_rise_that_comes_with_longer_reviews_says_so(tmp_path):
    shift = dict.fromkeys(CATEGORIES, lambda t: np.where(t < 0.5, 0.1, 0.3))
    sentences = findings_of(simulated_records(0, shift=shift), tmp_path, date="day")["sentences"]
    assert "other mentions rose too" in sentences[1]


def test_costs_that_cannot_be_told_apart_are_not_given():
    days, complains, stars = simulate(0, costs={"seat": 1, "food": 1})
    complains[:, 1] = complains[:, 0]
    names = [*CATEGORIES[:3], "overall", *CATEGORIES[4:]]
    costs = {c.category: c for c in star_costs(mentions_from(days, complains, stars, names))}
    assert not costs.keys() & {"seat", "staff", "overall"}
    assert costs["food"].low < 1 < costs["food"].high
    assert star_costs(mentions_from(days, complains, np.full(len(days), 5))) == []


def test_too_few_reviews_give_no_findings_and_say_so(tmp_path):
    found = findings_of(simulated_records(0, count=20), tmp_path, date="day", rating="stars")
    assert found["rising"] == found["falling"] == found["star_cost"] == []
    assert sum("too few" in sentence for sentence in found["sentences"]) == 2
