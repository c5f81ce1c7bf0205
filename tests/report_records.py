"""Model-written extraction records for the tests of the report."""

import json

import numpy as np
import pandas as pd

from dilbert_hf import write_report
from dilbert_hf.report.columns import Columns
from dilbert_hf.report.mentions import MentionTable

MARKUP = '</script><img src=x onerror="document.title=1"><b>{{ 7*7 }}</b> \U0001f600'
CATEGORIES = ["seat", "staff", "food", "price", "delays", "baggage", "lounge", "refund"]


def review(text, hotel, *mentions, **columns):
    """A mention is a term, its sentiment, its category, and any opinions. The term may be None."""

    def span(words):
        return {"start": text.index(words), "end": text.index(words) + len(words)}

    aspects, opinions = [], []
    for term, sentiment, category, *wordings in mentions:
        labels = {"sentiment": sentiment, "category": category}
        index = len(aspects) if term else None
        opinions += [{"text": each, **span(each), "aspect": index, **labels} for each in wordings]
        aspects += [{"term": term, **span(term), **labels}] if term else []
    found = {"aspects": aspects} | ({"opinions": opinions} if opinions else {})
    return {"text": text, **found, "hotel": hotel, **columns}


RECORDS = [
    review(
        "Hard bed. Hard beds!", "Inn", ("bed", "negative", "rooms"), ("beds", "negative", "rooms")
    ),
    review("We slept. A soft bed. We left.", "Inn", ("bed", "positive", "rooms")),
    review(
        "Slow Wi-Fi, fine bed", "=Ritz", ("Wi-Fi", "negative", None), ("bed", "neutral", "rooms")
    ),
    review(f"{MARKUP} no wifi", "=Ritz", ("wifi", "negative", None)),
    review("Kind staff", "<i>Spa</i>", ("staff", "positive", "<u>service</u>")),
    review("Nothing to say", None),
]

FLIGHTS = [
    review("A cramped, hard seat.", "A", ("seat", "negative", "seat", "cramped", "hard")),
    review("The seats are very tight.", "A", ("seats", "negative", "seat", "very tight")),
    review("Cramped seat again.", "B", ("seat", "negative", "seat", "Cramped")),
    review("No legroom. Lukewarm ice cream.", "A", ("legroom", "negative", "seat", "No")),
    review("Ample leg room.", "B", ("leg room", "positive", "seat", "Ample")),
    review("Kind service at the café.", "B", ("service", "positive", "staff", "Kind")),
    review("Keeps crashing.", "B", (None, "negative", "app", "Keeps crashing")),
    review("A dull magazine.", "B", ("magazine", "negative", "other", "dull")),
    review("The worst airline.", "B", ("airline", "negative", "overall", "worst")),
    review("We flew in May.", "A"),
]


def save(records, path):
    path.write_text("\n".join(map(json.dumps, records)))
    return path


def simulate(seed, count=1500, shift=None, costs=None, burst=0, years=2):
    """Some years of reviews, as each one's day, which categories it complains of, and its stars.

    `shift` gives a category its chance of a complaint as a function of the time, from 0 to 1.
    `burst` lets every chance wander from month to month, with no lasting change.
    """
    draw = np.random.default_rng(seed)
    times = draw.random(count)
    days = np.datetime64("2022-01-01") + (365 * years * times).astype(int)
    months = days.astype("datetime64[M]").astype(int) % (12 * years)
    chances = np.tile(np.geomspace(0.3, 0.02, len(CATEGORIES)), (count, 1))
    for name, chance in (shift or {}).items():
        chances[:, CATEGORIES.index(name)] = chance(times)
    chances *= np.exp(draw.normal(0, burst, (12 * years, len(CATEGORIES))))[months]
    grumpiness = draw.choice([0.4, 1.6], (count, 1))  # so that complaints come together
    complains = draw.random(chances.shape) < chances * grumpiness
    losses = complains @ [(costs or {}).get(name, 0) for name in CATEGORIES]
    return days, complains, (7 - losses + draw.normal(0, 1, count)).round()


def simulated_records(seed, **planted):
    records = []
    for day, flags, stars in zip(*simulate(seed, **planted), strict=True):
        names = [name for name, flag in zip(CATEGORIES, flags, strict=True) if flag]
        text = " ".join(f"Bad {name}." for name in names) or "Fine."
        mentions = [(name, "negative", name) for name in names]
        records.append(review(text, "A", *mentions, day=str(day), stars=stars))
    return records


def mentions_from(days, complains, stars, names=CATEGORIES, groups=None):
    """A simulation as the report holds it, which is much quicker than to read records."""
    reviews, columns = np.nonzero(complains)
    categories = pd.Categorical.from_codes(columns, names)
    table = pd.DataFrame({"review": reviews, "category": categories, "sentiment": "negative"})
    groups = None if groups is None else pd.Series(groups, dtype="category")
    dates, ratings = pd.Series(days), pd.Series(stars, dtype=float)
    return MentionTable(table.assign(reason=None), len(days), Columns(groups, dates, ratings))


def findings_of(records, tmp_path, **options):
    (file,) = write_report(records, findings=tmp_path / "findings.json", **options)
    return json.loads(file.read_text("utf-8"))


def batch(count, complaints, hotel="A", category="seat", reason=None, **columns):
    """Reviews of which exactly so many complain, in a clause that may have a reason."""
    text = f"We flew home, and the {category} was bad."
    clause = {"start": 14, "end": len(text), "sentiment": "negative"}
    bad = review(text, hotel, (category, "negative", category), **columns)
    bad["clauses"] = [clause | {"category": category, "reason": reason}]
    return [bad] * complaints + [review("Fine.", hotel, **columns)] * (count - complaints)


def monthly(percents, **options):
    """From January 2022, a hundred reviews a month, of which so many complain."""
    return [
        record | {"day": f"{2022 + month // 12}-{1 + month % 12:02}-{1 + n * 11 % 28:02}"}
        for month, percent in enumerate(percents)
        for n, record in enumerate(batch(100, percent, **options))
    ]


def shifting_mix(extra=0):
    """No hotel changes, but for `extra` more complaints in each, while the bad one grows."""
    return [
        record
        for month in range(1, 13)
        for good, bad, more in [(80, 20, 0) if month <= 6 else (20, 80, extra)]
        for hotel, count, share, stars in (("Good", good, 0.1, 5), ("Bad", bad, 0.5, 3))
        for record in batch(
            count, round(count * (share + more)), hotel, day=f"2023-{month:02}-15", stars=stars
        )
    ]


def falling_rating():
    """Complaints of the seat, which cost two stars, go from 10% to 50%; all else costs 0.1."""
    return [
        record | {"stars": 4.8 - 0.1 * (at >= 1200) - 2 * ("clauses" in record)}
        for at, record in enumerate(monthly([10] * 12 + [50] * 12, reason="no room for knees"))
    ]
