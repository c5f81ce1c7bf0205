"""Categories for a text that comes with none: themes of the library, and its own terms."""

from collections.abc import Collection, Iterable, Sequence
from itertools import chain, compress, islice

import numpy as np
from numpy.typing import NDArray

from dilbert_hf.data.categories import Category, Taxonomy
from dilbert_hf.similarity.table import unit
from dilbert_hf.text.terms import term_key
from dilbert_hf.topics import library
from dilbert_hf.topics.covering import cover
from dilbert_hf.topics.encoder import Encode, Vectors
from dilbert_hf.topics.knowledge import Knowledge, in_scope, likeness_to_examples
from dilbert_hf.topics.names import WORD
from dilbert_hf.topics.phrases import own_topics
from dilbert_hf.topics.statements import Statements

FEWEST, MOST = 10, 24

_FITS, _FITS_WELL = 0.33, 0.53
_LEAST_GAIN = 0.014  # of all that the categories before it cover
_LEAD_OVER_VERDICTS = 0.05
_MOST_ALIKE, _MOSTLY_WITHIN = 0.7, 0.55
_TEMPERATURE = 0.1
_THEMES_THAT_FIT, _LIKE_A_THEME = 30, 0.65
_LIKE_A_VERDICT = 0.45
_OF_ITS_INDUSTRY, _OF_ANOTHER_INDUSTRY = 0.07, -0.2  # added to a theme's cosines
_WEIGHT_OF_PRAISE = 0.15  # all of it, beside all complaints
_THEMES_TRIED = 80
_TERM_DISCOUNT = 0.9  # its vector is partly made of the very clauses that it is to fit
_EXAMPLES = 5


def discover(
    sample: Statements,
    knowledge: Knowledge,
    encode: Encode,
    count: int | None = None,
    product_names: Collection[str] = (),
) -> Taxonomy | None:
    """Without a `count`, as many as the text has. None if it has none."""
    weights = _weights(sample)
    if not len(rows := np.flatnonzero(weights)):
        return None
    clauses, weights = knowledge.frame(sample.vectors[rows]), weights[rows]
    subject = unit(weights @ clauses)
    trust = 0.8 * len(rows) / (len(rows) + 200)

    def apart(vectors: Vectors) -> Vectors:
        """Without most of what the whole text is about."""
        return unit(vectors - trust * np.outer(vectors @ subject, subject))

    seen = apart(clauses)
    likeness = seen @ apart(knowledge.themes).T
    is_general = np.array([theme.industry is None for theme in library.themes()])
    is_in_scope = in_scope(knowledge.shares(clauses, weights))
    likeness += np.where(is_in_scope, _OF_ITS_INDUSTRY * ~is_general, _OF_ANOTHER_INDUSTRY)
    topicless = apart(np.concatenate([knowledge.verdicts, knowledge.scraps]))
    floor = (likeness_to_examples(seen, topicless) + _LEAD_OVER_VERDICTS).clip(_FITS)[:, None]
    votes = weights * (likeness.max(axis=1) - floor[:, 0]).clip(0)
    tried = np.argsort(-np.bincount(likeness.argmax(axis=1), votes))[:_THEMES_TRIED]
    themes = [library.themes()[number] for number in tried]
    names = [theme.names[0] for theme in themes]
    candidates, likeness = apart(knowledge.themes[tried]), likeness[:, tried]

    called = [x for theme in themes[:_THEMES_THAT_FIT] for x in theme.names + theme.headings[:2]]
    uses = own_topics(sample, rows.tolist(), encode, product_names, called)
    # "Waitress" is only how people speak of a theme whose examples have that word.
    spoken = _words_of(compress(themes[:_THEMES_THAT_FIT], is_in_scope[tried]))
    if uses := {term: own for term, own in uses.items() if term_key(term) not in spoken}:
        around = unit(np.stack([clauses[own].sum(axis=0) for own in uses.values()]))
        terms = apart(unit(around + knowledge.frame(encode(list(uses)))))
        is_new = (terms @ candidates[:_THEMES_THAT_FIT].T).max(axis=1) < _LIKE_A_THEME
        is_new &= likeness_to_examples(terms, topicless) < _LIKE_A_VERDICT
        names += compress(uses, is_new)
        candidates = np.concatenate([candidates, terms[is_new]])
        likeness = np.hstack([likeness, _TERM_DISCOUNT * seen @ terms[is_new].T])

    # A clause counts mostly for its best candidate, so that two like themes may both be chosen.
    fits = np.where(likeness > floor, likeness - _FITS, 0).astype(np.float32)
    fits *= np.exp((likeness - likeness.max(axis=1, keepdims=True)) / _TEMPERATURE)
    fits = fits.clip(max=_FITS_WELL - _FITS)  # or the commonest complaint would be split many ways
    clash = candidates @ candidates.T > _MOST_ALIKE
    clash |= _overlaps(likeness > floor, weights, names, [theme.industry for theme in themes])
    chosen, covered = list[int](), 0.0
    for number, gain in islice(cover(fits, weights, clash), count or MOST):
        if not count and len(chosen) >= FEWEST and gain < _LEAST_GAIN * covered:
            break
        chosen.append(number)
        covered += gain
    if not chosen:
        return None
    owners, texts = fits[:, chosen].argmax(axis=1), [sample.texts[row] for row in rows.tolist()]
    categories = []
    for place, number in enumerate(chosen):
        own = np.flatnonzero((owners == place) & (fits[:, number] > 0))
        examples = _typical([texts[n] for n in own], seen[own], weights[own], candidates[number])
        categories.append(Category(names[number], examples=examples))
    return Taxonomy.from_dict(Taxonomy(tuple(categories)).to_dict())


def _words_of(themes: Iterable[library.Theme]) -> set[str]:
    groups = (x for theme in themes for x in (theme.praise, theme.reasons, *theme.reasons.values()))
    return set(map(term_key, WORD.findall(" ".join(chain.from_iterable(groups)))))


def _overlaps(
    fit: NDArray[np.bool_], weights: Vectors, names: Sequence[str], industries: Sequence[str | None]
) -> NDArray[np.bool_]:
    """Whether a row's candidate has a column's name, or fits most of its clauses.

    So "meals" rules out "breakfast". One industry's themes were written to be told apart.
    """
    shared = (weights * fit.T) @ fit
    fields = np.array([x or "" for x in industries] + [""] * (len(names) - len(industries)))
    are_siblings = (fields == fields[:, None]) & (fields != "")
    spelt = np.array([name.lower() for name in names])
    is_within = shared > _MOSTLY_WITHIN * shared.diagonal()
    return (is_within & ~are_siblings) | (spelt == spelt[:, None])


def _weights(sample: Statements) -> Vectors:
    """Complaints lead, unless there are hardly any. Neutral clauses have no say."""
    praises = np.array([x.sentiment in ("positive", None) for x in sample.clauses], bool)
    weight = _WEIGHT_OF_PRAISE * (sample.complains.sum() + 200) / max(praises.sum(), 1)
    return (sample.complains + min(weight, 1) * praises).astype(np.float32)


def _typical(
    texts: list[str], vectors: Vectors, weights: Vectors, theme: Vectors
) -> tuple[str, ...]:
    """Short clauses that together stand for the rest, so that a new name keeps the meaning."""
    centre = unit(theme + unit(weights @ vectors))
    short = [n for n in np.argsort(-(vectors @ centre)) if 8 <= len(texts[n]) <= 80][:200]
    fits = (vectors @ vectors[short].T - _FITS).clip(0) * (vectors[short] @ centre)
    chosen = islice(cover(fits, weights, vectors[short] @ vectors[short].T > 0.8), _EXAMPLES)
    return tuple(" ".join(texts[short[number]].split()) for number, _ in chosen)
