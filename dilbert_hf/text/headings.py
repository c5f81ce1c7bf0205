"""What a column's heading says of the answers below it."""

import re
import unicodedata
from functools import lru_cache

_COMPLAINS = re.compile(
    r"\b(cons?|neg|negativ\w*|dislik\w*|disadvantages?|downsides?|drawbacks?|weakness\w*|minus\w*"
    r"|improv\w*|better|differently|worst|least|bad|complaints?|problems?|frustrat\w*|disappoint\w*"
    r"|suggest\w*|advice|wrong|missing|(you|we|could) change"
    r"|nicht gefallen|(not|\w+n t) (you )?(like|enjoy|work|go)"
    r"|contras?|desventajas|mejorar|melhorar|inconvenients?|negatifs?|ameliorer|nachteile?"
    r"|verbessern|contro|migliorare|nadelen|minpunten|wady|минусы|недостатки|缺点)\b"
)
_PRAISES = re.compile(
    r"\b(pros?|pos|the good|positiv\w*|liked|likes|advantages?|strengths?|plus(es)?|best"
    r"|highlights?|favou?rite|(you|most) (like|love|enjoy)|(do|did|went|doing|works?|worked) well"
    r"|ventajas|avantages?|positifs?|vorteile?|voordelen|pluspunten|zalety|плюсы|достоинства|优点)\b"
)
# "What problems does it solve?" asks for no complaint, nor "Which best describes it?" for praise.
_EITHER = re.compile(r"\b(best describes?|solv\w+|(good|like|liked|pros|positive) (or|and|cons))\b")


@lru_cache(maxsize=4096)
def heading_words(heading: str) -> str:
    """`reviewText_2` as "review text 2", without Latin accents."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z\d])|[\W_]+", " ", heading[:500]).casefold().strip()
    return unicodedata.normalize(
        "NFC", re.sub(r"(?<=[a-z])[\u0300-\u036f]", "", unicodedata.normalize("NFD", spaced))
    )


def asked_sentiment(heading: str) -> str | None:
    """Negative for "cons" or "What should we improve?", and None for "Pros and cons"."""
    if _EITHER.search(words := heading_words(heading)):
        return None
    if _COMPLAINS.search(words):
        return "negative"
    return "positive" if _PRAISES.search(words.replace("would you like", "")) else None
