"""From a tagger and a few labels of its own domain to a better tagger."""

import logging
import math
import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

from dilbert_hf.checking.comparing import change_in_f1, held_out_wordings, wording
from dilbert_hf.checking.marks import is_sheet, read_marks
from dilbert_hf.data.inputs import Input
from dilbert_hf.data.records import Review
from dilbert_hf.data.sources import Source
from dilbert_hf.errors import DilbertError, SettingError
from dilbert_hf.packaged import model_named
from dilbert_hf.recipes.overrides import with_own_settings
from dilbert_hf.recipes.settings import FinetuneSettings
from dilbert_hf.text.words import sentence_spans
from dilbert_hf.writing import check_distinct

if TYPE_CHECKING:
    from dilbert_hf.training.earlier_tagger import EarlierTagger

logger = logging.getLogger(__name__)

RECIPE_NAME = "teach"
_BATCH_SIZE = 16
_STEPS_PER_ROOT = 6  # of the number of sentences: few labels are read often, and many seldom
_RATE, _AT_WIDTH = 2e-4, 384  # a wider encoder takes smaller steps: 5e-5 at base size
_SCORED_ON = "labelled reviews of its own domain, apart from those that it was taught with"


@dataclass(frozen=True)
class Taught:
    """What `teach` left behind. The scores are `evaluate`'s, or None if nothing was held out."""

    model: Path
    before: dict[str, Any] | None = None
    after: dict[str, Any] | None = None
    change_interval: tuple[float, float] | None = None  # 95%, of the change in F1


def teach(
    model: str | os.PathLike[str],
    labels: Any,
    output: str | os.PathLike[str],
    *,
    held_out: float | None = None,
    eval: Any = None,
    settings: Mapping[str, Any] | None = None,
    seed: int = 0,
    **reading: Any,
) -> Taught:
    """Train a tagger further on a few labels, as `dilbert teach` does. It keeps all its outputs.

    Args:
        model: A tagger's folder or Hub id, or `"general"`. It is left as it is.
        labels: A labelled file, a marked audit, a list of these, or labelled records.
        output: The run's folder. The new tagger is left in its `model`, which the result names.
        held_out: The share of the labels to score on and not learn. By default it is a fifth.
        eval: Other labelled reviews to score on, in place of that share.
        settings: Changes to the training, such as `{"finetune.max_steps": 200}`.
        seed: Decides all that is random.
        reading: How to read `labels`, as for `read_reviews`.
    """
    name = model_named(model)
    check_distinct([name], [Path(output, "model")])
    if other := [x for x in settings or () if not x.startswith("finetune.")]:
        raise SettingError(f"{other[0]}: teaching has only the settings finetune.NAME")
    files = _read(Input.of(labels, **reading))
    files, scored = _split(files, held_out, None if eval is None else Input.of(eval), seed)

    # Bad input is reported before these slow imports.
    from dilbert_hf.training.earlier_tagger import EarlierTagger
    from dilbert_hf.training.processes import once
    from dilbert_hf.training.run_folder import RunFolder, annotate
    from dilbert_hf.training.stages.finetune import Finetuning, run_finetune

    if not (earlier := EarlierTagger.of(name)):
        raise DilbertError(f"{name}: is not a tagger of dilbert_hf; `dilbert finetune` makes one")
    sources = [Source(_learnable(reviews, earlier)) for reviews in files if reviews]
    chosen = with_own_settings("finetune", _settings(earlier, sources), settings or {})
    before = once(lambda: _tagged(name, scored))  # which also refuses an ONNX export
    with RunFolder.claim(output, recipe=RECIPE_NAME) as run:
        taught = run_finetune(run, Finetuning(name, sources, chosen, seed, earlier=earlier))
        if not scored:
            return Taught(taught)
        result = once(lambda: _compared(taught, scored, before))
        evaluation = {"name": _SCORED_ON, "texts": len(scored), "scores": result.after}
        once(lambda: annotate(taught, {"evaluation": evaluation | {"before": result.before}}))
    return result


def _read(given: Input, role: Literal["train", "test"] = "train") -> list[list[Review]]:
    """The labelled reviews of each file."""
    files = []
    for part in [replace(given, source=place) for place in given.places] or [given]:
        if part.places and is_sheet(part.name, part.options):
            marked = read_marks(part.name, part.options).sentences
            files.append([s.to_review() for s in marked if s.truth is not None])
            logger.info("%s: an audit, which teaches terms and their sentiment.", part.name)
            continue
        reviews = part.labeled(role)
        if any(review.opinions for review in reviews):  # then a text without any has none
            reviews = [replace(review, opinions=review.opinions or ()) for review in reviews]
        # Clauses in corrected records are the tagger's own, and may contradict the corrections.
        files.append([replace(review, clauses=None) for review in reviews])
    return files


def _split(
    files: list[list[Review]], share: float | None, given: Input | None, seed: int
) -> tuple[list[list[Review]], list[Review]]:
    """Each file's reviews to learn from, and those to score on. No text is among both."""
    everything = [review for reviews in files for review in reviews]
    if given:
        if share:
            raise DilbertError("give --held-out or --eval, not both")
        scored = [review for reviews in _read(given, "test") for review in reviews]
        kept_out = set(map(wording, scored))
    else:
        if share is not None and not 0 <= share < 1:
            raise DilbertError(f"the share to hold out is from 0 to below 1, not {share}")
        kept_out = held_out_wordings(everything, 0.2 if share is None else share, seed)
        scored = [review for review in everything if wording(review) in kept_out]
        if not any(review.aspects for review in scored):
            scored, kept_out = [], set()
            if share != 0:
                logger.warning("The labels are too few to hold any out, so nothing is scored.")
    files = [[review for review in reviews if wording(review) not in kept_out] for reviews in files]
    if not any(review.aspects for reviews in files for review in reviews):
        raise DilbertError("no labelled term is left to learn from; label more reviews")
    learnt = sum(map(len, files))
    logger.info("Learning from %d of %d labelled texts.", learnt, len(everything))
    return files, scored


def _learnable(reviews: Sequence[Review], earlier: "EarlierTagger") -> Sequence[Review]:
    """A few labels can correct a head, but not make a new one."""
    if "opinions" in earlier.config.heads or not any(review.opinions for review in reviews):
        return reviews
    logger.warning("%s gives no opinions, so the labelled ones are not used.", earlier.name)
    return [replace(review, opinions=None) for review in reviews]


def _settings(earlier: "EarlierTagger", sources: Sequence[Source]) -> FinetuneSettings:
    sentences = sum(len(sentence_spans(r.text)) for source in sources for r in source.reviews)
    trainer = {
        "max_steps": math.ceil(_STEPS_PER_ROOT * math.sqrt(sentences)),
        "learning_rate": _RATE * min(_AT_WIDTH / earlier.hidden_size, 1) ** 2,
        "warmup_steps": 0.1,
        "save_steps": 100,
    }
    usual = FinetuneSettings(batch_size=_BATCH_SIZE, trainer=trainer, freeze_embeddings=True)
    return earlier.settings(usual)


def _tagged(model: str | Path, reviews: Sequence[Review]) -> list[Review]:
    from dilbert_hf.extraction.extractor import AspectExtractor, tag_reviews

    return list(tag_reviews(AspectExtractor.from_pretrained(model), reviews))


def _compared(model: Path, gold: Sequence[Review], found_before: Sequence[Review]) -> Taught:
    from dilbert_hf.tagging.scoring import score

    if all(o.aspect is None for review in gold for o in review.opinions or ()):
        gold = [replace(review, opinions=None) for review in gold]  # no links, so no triplets
    found = _tagged(model, gold)
    before, after = score(gold, found_before), score(gold, found)
    kinds = {"terms": (before, after)}
    for key, kind in (("with_sentiment", "terms with sentiment"), ("triplets", "opinions")):
        if key in before:
            kinds[kind] = before[key], after.get(key, {"f1": 0})
    for kind, (then, now) in kinds.items():
        if now["f1"] < then["f1"]:
            logger.warning(
                "It got worse on the held-out labels: F1 for %s fell from %.1f to %.1f. "
                "The earlier tagger is unchanged.",
                *(kind, 100 * then["f1"], 100 * now["f1"]),
            )
    return Taught(model, before, after, change_in_f1(gold, found_before, found))
