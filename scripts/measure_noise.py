"""How many of a tagger's mentions, and of their sentiments, survive each kind of noise.

python scripts/measure_noise.py runs/airline/model airline.csv --text-column ReviewBody
"""

import argparse
import html
import random
import re
import textwrap
from collections.abc import Callable
from itertools import islice
from typing import Any

from dilbert_hf import AspectExtractor, read_reviews
from dilbert_hf.text.words import word_spans

Place = tuple[str, int, int]

EMOJI = ["😡", "😍", "❤️", "👍🏾", "✈️", "🇬🇧", "👨‍👩‍👧"]
TAGS = ["<br />", "<br><br>", "</p><p>", '</div>\n<div class="line">']
SENTENCE_GAP = re.compile(r"(?<=[a-z]{3}[.!?]) (?=[A-Z])")


def with_emoji(text: str, rng: random.Random) -> str:
    """Against the end of one word in ten."""
    return re.sub(r"(?<=\w)(?=[ .,!]|\Z)", lambda _: rng.choice(EMOJI) * (rng.random() < 0.1), text)


def with_tags(text: str, rng: random.Random) -> str:
    return f"<p>{SENTENCE_GAP.sub(lambda _: rng.choice(TAGS), text)}</p>"


def with_entities(text: str, rng: random.Random) -> str:
    escaped = SENTENCE_GAP.sub("&nbsp;", html.escape(text))
    return escaped.encode("ascii", "xmlcharrefreplace").decode()


def with_hard_wraps(text: str, rng: random.Random) -> str:
    return textwrap.fill(text, rng.randint(40, 80), break_long_words=False, break_on_hyphens=False)


NOISES: dict[str, Callable[[str, random.Random], str]] = {
    "emoji against words": with_emoji,
    "tags between sentences": with_tags,
    "entities": with_entities,
    "hard wraps": with_hard_wraps,
}


def mentions(records: list[dict[str, Any]]) -> dict[Place, str | None]:
    """Sentiments by review, first word and last word, since noise moves the characters."""
    found = {}
    for record in records:
        starts = [start for start, _ in word_spans(record["text"])]
        for aspect in record["aspects"]:
            first, last = (sum(s < aspect[edge] for s in starts) for edge in ("start", "end"))
            found[record["id"], first, last] = aspect.get("sentiment")
    return found


def is_in_parts(place: Place, sentiment: str | None, found: dict[Place, str | None]) -> bool:
    """No term holds noise, so "cabin😡 crew" has to come as "cabin" and "crew"."""
    review, first, last = place
    return last - first == sum(
        stop - start
        for (other, start, stop), felt in found.items()
        if (other, felt) == (review, sentiment) and first <= start and stop <= last
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("model")
    parser.add_argument("file")
    parser.add_argument("--text-column")
    parser.add_argument("--reviews", type=int, default=100)
    parser.add_argument("--seed", type=int, default=0)
    args = parser.parse_args()

    reviews = islice(read_reviews(args.file, text_column=args.text_column), args.reviews)
    texts = [review.text for review in reviews]
    extractor = AspectExtractor.from_pretrained(args.model)
    clean = mentions(extractor(texts))
    if not clean:
        parser.exit(1, f"{args.model}: finds no mention in these reviews\n")
    print(f"{len(clean):,} mentions in {len(texts):,} reviews\n")
    print("| Noise | Same span | And sentiment | Cut in parts, same sentiment |\n|---|---|---|---|")
    for name, add_noise in NOISES.items():
        rng = random.Random(args.seed)
        noisy = mentions(extractor([add_noise(text, rng) for text in texts]))
        kept, same = clean.keys() & noisy.keys(), clean.items() & noisy.items()
        cut = [key for key in clean.keys() - kept if is_in_parts(key, clean[key], noisy)]
        print(f"| {name} |", *(f"{len(each) / len(clean):.1%} |" for each in (kept, same, cut)))


if __name__ == "__main__":
    main()
