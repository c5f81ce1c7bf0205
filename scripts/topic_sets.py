"""Reviews whose complaints have topics, from files that docs/benchmark.md names."""

import json
from ast import literal_eval
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

SCORED = 4000  # random distinct texts of a set; the others served for development

# Each label that is scored, and the name that is given for it.
_FABSA = {
    "app-website": "app or website",
    "ease-of-use": "ease of use",
    "attitude-of-staff": "staff attitude",
    "account-access": "account access",
    "speed": "delivery or pickup speed",
    "price-value-for-money": "price",
    "discounts-promotions": "discounts and promotions",
    "competitor": "competitors",
    "email": "email support",
    "phone": "phone support",
}
_TWEETS = {
    "Customer Service Issue": "customer service",
    "Late Flight": "late flight",
    "Cancelled Flight": "cancelled flight",
    "Lost Luggage": "lost luggage",
    "Bad Flight": "comfort on board",
    "Flight Booking Problems": "booking",
    "Flight Attendant Complaints": "flight attendants",
    "longlines": "long lines",
    "Damaged Luggage": "damaged luggage",
}
# The tweets' release pasted the names of its labels over ordinary words.
_PASTED = {
    "Cancelled Flight": "cancel",
    "Late Flight": "late",
    "Flight Booking Problems": "booking",
}


@dataclass(frozen=True)
class TopicSet:
    name: str
    texts: pd.Series
    complaints: pd.DataFrame  # a truth value for each topic, in the rows that have labels


def read_fabsa(path: Path) -> pd.DataFrame:
    table = pd.read_csv(path).dropna(subset="text").drop_duplicates("text")
    return table.assign(labels=table["labels"].map(literal_eval))


def read_tweets(path: Path) -> pd.DataFrame:
    table = pd.read_csv(path).query('negativereason != "Can\'t Tell"')
    texts = table["text"].replace(_PASTED | {r"^(\s*@\w+)+\s*": ""}, regex=True)
    return table.assign(text=texts).drop_duplicates("text")


def fabsa(path: Path) -> TopicSet:
    table = read_fabsa(path).sample(SCORED, random_state=0).reset_index()
    listed = table["labels"].str.join(" ")
    found = {name: listed.str.contains(f".{x}.-1", regex=False) for x, name in _FABSA.items()}
    return TopicSet("FABSA", table["text"], pd.DataFrame(found))


def tweets(path: Path) -> TopicSet:
    table = read_tweets(path).sample(SCORED, random_state=0).reset_index()
    found = {name: table["negativereason"] == label for label, name in _TWEETS.items()}
    return TopicSet("Tweets", table["text"], pd.DataFrame(found))


def themed(path: Path) -> TopicSet:
    """A table with the columns `id` and `text`, beside a JSON file of each theme's ids."""
    table = pd.read_csv(path)
    themes = json.loads(path.with_name(f"{path.stem}-themes.json").read_bytes())
    found = pd.DataFrame({name: table["id"].isin(ids) for name, ids in themes.items()})
    return TopicSet(path.stem.title(), table["text"], found[found.any(axis=1)])
