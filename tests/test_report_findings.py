"""Seeded simulations: what is planted is found, and what is not raises few alarms."""

import json

import numpy as np
import pandas as pd
import pytest
from report_records import CATEGORIES, review, save, simulate, simulated_records

from dilbert_hf import write_report
from dilbert_hf.report.columns import Columns
from dilbert_hf.report.costs import star_costs
from dilbert_hf.report.mentions import MentionTable
from dilbert_hf.report.trends import category_changes


def mentions_from(days, complains, stars, names=CATEGORIES):
    reviews, columns = np.nonzero(complains)
    categories = pd.Categorical.from_codes(columns, names)
    table = pd.DataFrame({"review": reviews, "category": categories, "sentiment": "negative"})
    dates, ratings = pd.Series(days), pd.Series(stars, dtype=float)
    return MentionTable(table, len(days), Columns(dates=dates, ratings=ratings))


def findings_of(records, tmp_path, **columns):
    (file,) = write_report(records, findings=tmp_path / "findings.json", **columns)
    return json.loads(file.read_text("utf-8"))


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
    assert "“staff” goes with the largest loss" in text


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
    found = [[(c.name, c.rose) for c in category_changes(mentions)] for mentions in runs]
    assert found.count([("refund", True)]) >= 27


def test_planted_costs_are_recovered_though_complaints_come_together():
    planted = {"seat": 1.0, "refund": 2.0}
    runs = [star_costs(mentions_from(*simulate(seed, costs=planted))) for seed in range(100)]
    covered = [all(c.low < planted.get(c.category, 0) < c.high for c in costs) for costs in runs]
    assert sum(covered) >= 92
    means = pd.DataFrame([c for costs in runs for c in costs]).groupby("category")["stars"].mean()
    assert means.to_dict() == pytest.approx(dict.fromkeys(CATEGORIES, 0) | planted, abs=0.05)


@pytest.mark.parametrize("count", [200, 2000])
def test_with_nothing_planted_at_most_one_run_in_twenty_raises_an_alarm(count):
    alarms = 0
    for seed in range(200):
        mentions = mentions_from(*simulate(seed, count))
        alarms += bool(category_changes(mentions)) or any(c.low > 0 for c in star_costs(mentions))
    assert alarms <= 10


def test_months_that_differ_by_more_than_chance_are_no_trend():
    runs = [mentions_from(*simulate(seed, 4000, burst=0.25)) for seed in range(100)]
    assert sum(bool(category_changes(mentions)) for mentions in runs) <= 5


def test_a_spike_that_has_passed_is_not_rising():
    def changes(until):
        spike = {"refund": lambda t: np.where((t > 0.6) & (t < until), 0.5, 0.05)}
        return category_changes(mentions_from(*simulate(0, 5000, spike)))

    assert changes(until=1.1)
    assert changes(until=0.8) == []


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
