"""Training on several sources at once: which heads they call for, and how often each is read."""

import math
from collections.abc import Sequence

from dilbert_hf.adaptation.parts import ExtraTraining
from dilbert_hf.data.sources import Source
from dilbert_hf.recipes.settings import FinetuneSettings
from dilbert_hf.tagging.loss import Conventions
from dilbert_hf.tagging.model import tagger_config
from dilbert_hf.tagging.rows import TARGET, Row
from dilbert_hf.training.batching import Pool


def heads_for(model: str, sources: Sequence[Source], settings: FinetuneSettings) -> list[str]:
    """What the tagger gives beside terms: all that it gave before, and all that it can learn."""
    if not (settings.opinion_weight and settings.sentiment_weight):
        return []
    heads = set(tagger_config(model).heads)
    if any(source.has_opinions for source in sources):
        heads.add("opinions")
    if any(source.has_clauses for source in sources):
        heads.add("clauses")
    if len({source.marks_every_mention for source in sources}) > 1:
        heads.add("every mention")
    return sorted(heads)


def conventions_of(sources: Sequence[Source], heads: Sequence[str]) -> Conventions:
    """A convention has a head of its own only beside the main one, which is the judged phrase."""
    every = [number for number, source in enumerate(sources) if source.marks_every_mention]
    short = [number for number, source in enumerate(sources) if source.has_short_opinions]
    has_phrases = len(short) < sum(source.has_opinions for source in sources)
    # The lexicon hints at a term wherever it stands, which is the every-mention convention.
    return Conventions([*every, TARGET] * ("every mention" in heads), short * has_phrases)


def mixed(
    own: Sequence[list[Row]], extras: Sequence[ExtraTraining]
) -> tuple[list[Row], list[Pool]]:
    """A source is drawn by the square root of its size, so that a small one is heard too."""
    per_root = sum(map(len, own)) / max(sum(math.sqrt(len(rows)) for rows in own), 1)
    parts = [(rows, round(per_root * math.sqrt(len(rows)))) for rows in own]
    parts += [(list(extra.labeled), len(extra.labeled)) for extra in extras]
    labeled = sum(drawn for _, drawn in parts)
    parts += [(list(extra.unlabeled), round(extra.ratio * labeled)) for extra in extras]
    return [row for rows, _ in parts for row in rows], [Pool(len(rows), n) for rows, n in parts]
