"""Names of the product itself, which a tagger from another domain takes for aspects."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass

from dilbert_hf.data.records import Review
from dilbert_hf.lexicon.usage import WordUsage
from dilbert_hf.similarity.table import CategorySimilarity
from dilbert_hf.text.words import lowercase_words

# A name brings in the words this similar to it; then those bring in theirs: laptop, MacBook, Mac.
_LIKENESS_BY_ROUND = (0.35, 0.5)


@dataclass(frozen=True)
class NameCorrections:
    """The user's word on what the product is called."""

    added: tuple[str, ...] = ()
    removed: tuple[str, ...] = ()

    @classmethod
    def of(cls, *lists: str | Iterable[str]) -> "NameCorrections":
        return cls(*((names,) if isinstance(names, str) else tuple(names) for names in lists))

    def __bool__(self) -> bool:
        return bool(self.added or self.removed)

    def applied_to(self, names: Iterable[str]) -> list[str]:
        wrong = _with_plurals(self.removed)
        return [n for n in dict.fromkeys([*names, *_with_plurals(self.added)]) if n not in wrong]


def find_product_names(
    usage: WordUsage,
    similarity: CategorySimilarity,
    corrections: NameCorrections | None = None,
) -> list[str]:
    """The nouns that most often follow "this", then words used like them and near them in meaning.

    The likeliest name comes first. A name that the user removed brings in no others.
    """
    corrections = corrections or NameCorrections()
    wrong = _with_plurals(corrections.removed)
    after_this = {word: usage.after(["this"], word) for word in usage.content_words}
    candidates = [
        word
        for word in sorted(after_this, key=lambda word: -after_this[word])
        if after_this[word] >= 2 and word not in wrong and _could_be_a_name(usage, word)
    ]
    frequent = max(5, 0.1 * after_this[candidates[0]]) if candidates else 0
    names = [w for w in candidates if after_this[w] >= max(frequent, 0.12 * usage.counts[w])]
    plurals = [f"{name}s" for name in names if usage.counts[f"{name}s"]]
    if names:
        as_aspect = nearness_to_categories(similarity, candidates, names)
        for likeness in _LIKENESS_BY_ROUND:
            as_name = (similarity.vectors_of(candidates) @ similarity.vectors_of(names).T).max(1)
            names += [
                word
                for word, name_score, aspect_score in zip(
                    candidates, as_name, as_aspect, strict=True
                )
                if name_score > max(likeness, aspect_score) and word not in names
            ]
    return corrections.applied_to([*names, *plurals])


def judged_product_names(tagged: Sequence[Review], corrections: NameCorrections) -> list[str]:
    """Of the terms that a tagger found, those that follow "this", and the maker's own name.

    What a reviewer judges is seldom "this year" or "this review", which raw text alone suggests.
    """
    counts: dict[str, Counter[str]] = defaultdict(Counter)
    for review in tagged:
        for aspect in review.aspects:
            before = lowercase_words(review.text[: aspect.start])[-1:]
            uses = counts[" ".join(lowercase_words(aspect.term))]
            uses.update(["all", *(word for word in before if word in ("this", "the"))])
            if before and before[0].isalnum():
                uses["capital" if aspect.term[0].isupper() else "lower"] += 1
    common = max(5, sum(uses["all"] for uses in counts.values()) / 200)

    text = "".join(f" {' '.join(lowercase_words(review.text))} " for review in tagged)

    def is_name(term: str, uses: Counter[str]) -> bool:
        is_brand = uses["all"] >= common and uses["capital"] > uses["lower"]
        if is_brand and uses["the"] < uses["all"] / 8:
            return True
        # "This" draws a tagger to a word such as "delay", so the untagged uses have a say too.
        is_pointed_at = uses["this"] >= max(3, uses["all"] / 8)
        return is_pointed_at and text.count(f" this {term} ") >= text.count(f" {term} ") / 12

    names = sorted((t for t in counts if is_name(t, counts[t])), key=lambda t: -counts[t]["all"])
    return corrections.applied_to(names)


def _with_plurals(names: Collection[str]) -> list[str]:
    return [" ".join(lowercase_words(name)) + end for name in names for end in ("", "s")]


def nearness_to_categories(
    similarity: CategorySimilarity, words: list[str], product_names: list[str]
) -> list[float]:
    """Each word's best score, over the categories that do not name the product."""
    categories = [name for name in similarity.categories if name.lower() not in product_names]
    return similarity.select(categories or similarity.categories).lookup(words).max(axis=1).tolist()


def _could_be_a_name(usage: WordUsage, word: str) -> bool:
    this, other = usage.after(["this"], word), usage.after(["the", "a", "an"], word)
    is_noun = other >= 0.1 * this  # "this makes" is none
    return is_noun and this >= 0.03 * other and usage.indefiniteness(word) > 0.3
