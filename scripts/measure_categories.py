"""Category accuracy on true terms and opinions, and agreement with reviewers' own ratings.

python scripts/measure_categories.py accuracy DATA_FOLDER [--split train]
python scripts/measure_categories.py ratings airline.csv EXTRACTED.jsonl [--model TAGGER]
"""

import argparse
import json
import re
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from statistics import fmean
from typing import Any

import pandas as pd
from defusedxml import ElementTree

from dilbert_hf.categories.assigning import Categorizer
from dilbert_hf.categories.storing import DEFAULT_ENCODER, vectors_for
from dilbert_hf.data.categories import OVERALL, read_scheme
from dilbert_hf.data.inputs import Input
from dilbert_hf.data.records import Aspect, Opinion, Review
from dilbert_hf.text.stop_words import is_content_word
from dilbert_hf.text.words import lowercase_words, sentences

# For each entity of a set's labels, its name and three model-written examples. The first is the
# product as a whole, for which `overall` is right too.
DOMAINS = {
    "restaurants": {
        "restaurant": ("restaurant", "place spot eatery"),
        "food": ("food", "pizza dessert menu"),
        "drinks": ("drinks", "wine beer cocktails"),
        "service": ("service", "waiter staff manager"),
        "ambience": ("ambience", "decor music atmosphere"),
        "location": ("location", "neighborhood view street"),
    },
    "hotels": {
        "hotel": ("hotel", "place property stay"),
        "rooms": ("rooms", "bed bathroom suite"),
        "room_amenities": ("room amenities", "tv towels toiletries"),
        "facilities": ("facilities", "pool gym parking"),
        "service": ("service", "staff reception concierge"),
        "location": ("location", "neighborhood area subway"),
        "food_drinks": ("food and drinks", "breakfast restaurant coffee"),
    },
    "memd-clothing": {
        "clothing": ("clothing", "product item dress"),
        "shoes": ("shoes", "boots sandals heel"),
        "bottom": ("bottoms", "jeans pants tights"),
        "top": ("tops", "shirt hoodie bra"),
        "socks": ("socks", "sock stockings hosiery"),
        "service": ("service", "seller shipping delivery"),
    },
}
SEMEVAL = {"train": "ABSA16_Restaurants_Train_SB1_v2.xml", "test": "EN_REST_SB1_TEST.xml.gold"}
RATINGS = {
    "seat": "SeatComfort",
    "staff": "CabinStaffService",
    "food": "Food&Beverages",
    "ground service": "GroundService",
    "value": "ValueForMoney",
}
UNRATED = ["entertainment", "baggage", "delays", "refund", "lounge"]


def labelled(domain: str, split: str, data: Path) -> list[Review]:
    if domain != "restaurants":
        return list(Input.of(f"{domain}:{split}").labeled("train"))
    path = data / "labeled" / "semeval" / SEMEVAL[split]
    reviews = list(Input.of(path).labeled("train"))
    # SemEval marks no opinion words, so the whole sentence stands for an opinion with no term.
    for sentence in ElementTree.parse(path).iter("sentence"):
        text = sentence.findtext("text") or ""
        labels = [o.get("category") for o in sentence.iter("Opinion") if o.get("target") == "NULL"]
        opinions = tuple(Opinion(text, 0, len(text), category=label) for label in labels)
        reviews += [Review("", text, opinions=opinions)] * bool(labels)
    return reviews


def verdicts(
    reviews: Sequence[Review], categorize: Callable[[Review], Review], names: dict[str, str]
) -> Iterator[tuple[bool, str | None, set[str]]]:
    """For each span: whether it is a term, its category, the right ones. Pronouns are no terms."""
    product = next(iter(names.values()))
    for review in reviews:
        found = categorize(review)
        cases: dict[Any, tuple[bool, str | None, set[str]]] = {}
        terms = zip(review.aspects, found.aspects, strict=True)
        opinions = zip(review.opinions or (), found.opinions or (), strict=True)
        pairs: list[tuple[bool, Any, Any]]
        pairs = [(True, *p) for p in terms if any(map(is_content_word, lowercase_words(p[0].term)))]
        pairs += [(False, *p) for p in opinions if p[0].aspect is None]
        for is_term, true, given in pairs:
            if name := names.get(re.split("[# ]", (true.category or "").lower())[0]):
                chosen = product if given.category == OVERALL else given.category
                cases.setdefault((is_term, true.span), (is_term, chosen, set()))[2].add(name)
        yield from cases.values()


def accuracy(data: Path, split: str) -> None:
    rows = []
    for domain, entities in DOMAINS.items():
        names = {entity: name for entity, (name, _) in entities.items()}
        examples = read_scheme({name: words.split() for name, words in entities.values()})
        gold = labelled(domain, split, data)
        held_out = {review.text for review in gold} if split == "test" else set()
        texts = dict.fromkeys(review.text for review in labelled(domain, "train", data))
        text = [s for whole in texts if whole not in held_out for s in sentences(whole)]
        print(f"{domain}: {len(held_out & texts.keys())} test texts removed from the raw text")
        vectors = vectors_for(examples, text, DEFAULT_ENCODER)
        for given, scheme in (("names", read_scheme(names.values())), ("examples", examples)):
            cases = list(verdicts(gold, Categorizer(scheme, vectors), names))
            for kind in (True, False):
                own = [(chosen, right) for is_term, chosen, right in cases if is_term == kind]
                rows.append(
                    {
                        "of": "terms" if kind else "opinions with no term",
                        "given": given,
                        "domain": domain,
                        "count": len(own),
                        "accuracy": 100 * fmean(chosen in right for chosen, right in own),
                        "commonest": 100
                        * max(fmean(n in r for _, r in own) for n in names.values()),
                    }
                )
    table = pd.DataFrame(rows).set_index(["of", "given", "domain"]).sort_index()
    print(table.round(1), table.groupby(["of", "given"])["accuracy"].mean().round(1), sep="\n")


def correlations(reviews: Sequence[Review], ratings: pd.DataFrame) -> pd.DataFrame:
    """Net sentiment is positive less negative mentions: terms, and opinions that have none."""

    def mentions(review: Review) -> list[Aspect | Opinion]:
        return [*review.aspects, *(o for o in review.opinions or () if o.aspect is None)]

    signs = {"positive": 1, "negative": -1}
    rows = [
        (number, mention.category, signs.get(mention.sentiment or "", 0))
        for number, review in enumerate(reviews)
        for mention in mentions(review)
    ]
    net = pd.DataFrame(rows).groupby([0, 1])[2].sum().unstack()
    net = net.reindex(index=range(len(reviews)), columns=list(RATINGS))
    table = pd.DataFrame(
        {
            name: {
                "reviews that mention it": net[name].corr(ratings[column], "spearman"),
                "all rated reviews": net[name].fillna(0).corr(ratings[column], "spearman"),
            }
            for name, column in RATINGS.items()
        }
    )
    return table.assign(mean=table.mean(axis=1)).round(3)


def ratings(table: Path, extracted: Sequence[Path], model: Path | None) -> None:
    """Each file as it stands, then with its mentions given categories from context."""
    stars = pd.read_csv(table)[list(RATINGS.values())]
    scheme, vectors = read_scheme([*RATINGS, *UNRATED]), None
    config = json.loads((model / "config.json").read_bytes())["dilbert"] if model else {}
    for path in extracted:
        reviews = list(Input.of(path).reviews())
        text = [sentence for review in reviews for sentence in sentences(review.text)]
        vectors = vectors or vectors_for(scheme, text, DEFAULT_ENCODER)
        categorize = Categorizer(scheme, vectors, config.get("product_names", ()))
        print(f"{path}, as it stands", correlations(reviews, stars).to_string(), sep="\n")
        again = correlations(list(map(categorize, reviews)), stars)
        print(f"{path}, from context", again.to_string(), sep="\n")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    commands = parser.add_subparsers(dest="command", required=True)
    first, second = commands.add_parser("accuracy"), commands.add_parser("ratings")
    first.add_argument("data", type=Path, help="holds labeled/semeval/")
    first.add_argument("--split", choices=SEMEVAL, default="test")
    second.add_argument("table", type=Path)
    second.add_argument("extracted", type=Path, nargs="+", help="a record for each row, in order")
    second.add_argument("--model", type=Path, help="a tagger, for its names of the product")
    args = parser.parse_args()
    if args.command == "accuracy":
        accuracy(args.data, args.split)
    else:
        ratings(args.table, args.extracted, args.model)


if __name__ == "__main__":
    main()
