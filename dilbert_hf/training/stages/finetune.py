"""Training a tagger on the sources' labels. The general tagger and adapting build on this."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from dilbert_hf.adaptation.parts import ExtraTraining
from dilbert_hf.adaptation.patterns import from_source_patterns
from dilbert_hf.data.records import SENTIMENTS
from dilbert_hf.data.sources import Source
from dilbert_hf.encoders.loading import load_tokenizer
from dilbert_hf.encoders.pieces import FastTokenizer
from dilbert_hf.fingerprints import fingerprint
from dilbert_hf.recipes.settings import FinetuneSettings
from dilbert_hf.tagging.calibration import fitted_calibration
from dilbert_hf.tagging.config import TaggerConfig
from dilbert_hf.tagging.loss import ClauseLoss, LabelLoss, Loss, OpinionLoss, TaggerWithLoss
from dilbert_hf.tagging.model import (
    blended,
    build_in_threshold,
    freeze_lowest_layers,
    load_for_tagging,
    set_dropout,
    tagger_config,
)
from dilbert_hf.tagging.rows import collate, labeled_rows
from dilbert_hf.tagging.tags import POLAR_TAGS, TAGS
from dilbert_hf.text.languages import detect_languages, is_foreign
from dilbert_hf.training.earlier_tagger import EarlierTagger
from dilbert_hf.training.mixing import conventions_of, heads_for, mixed
from dilbert_hf.training.run_folder import RunFolder, Stage
from dilbert_hf.training.stages.common import begin, finish
from dilbert_hf.training.trainer import train

_TEXTS_PER_SOURCE = 200  # read to tell its language


class Finetuning:
    """One training of a tagger: `begin` finds out whether it is needed, and `train` does it."""

    def __init__(
        self,
        model: str,
        sources: Sequence[Source],
        settings: FinetuneSettings,
        seed: int,
        languages: Sequence[str] = (),
        earlier: EarlierTagger | None = None,
    ) -> None:
        """`languages` are the target's. `earlier` is `model`, if it is to keep all its outputs."""
        self.model, self.sources, self.settings, self.seed = model, sources, settings, seed
        self.languages, self.earlier = languages, earlier
        self.heads = heads_for(model, sources, settings)
        self._labeled = [review for source in sources for review in source.reviews]
        felt = {aspect.sentiment for review in self._labeled for aspect in review.aspects}
        was_polar = earlier is not None and earlier.tags == POLAR_TAGS
        has_polarity = bool(self.heads) or was_polar or not felt.isdisjoint(SENTIMENTS)
        self.is_polar = settings.sentiment_weight > 0 and has_polarity

    def begin(self, run: RunFolder, facts: Mapping[str, Any], private: Any = None) -> Stage:
        """`facts` go into the record and the key, and `private` into the key alone."""
        labels = [replace(review, id="", columns={}).to_dict() for review in self._labeled]
        common = {
            "stage": "finetune",
            "seed": self.seed,
            "settings": self.settings.recorded(),
            "labeled": {
                "texts": len(labels),
                "aspects": sum(len({a.span for a in r.aspects}) for r in self._labeled),
                "digest": fingerprint(labels),
            },
            "gives": ["sentiment"] * self.is_polar + self.heads,
            "languages": list(self.languages),
            "sources": [source.facts() for source in self.sources] * (len(self.sources) > 1),
            "continues": self.earlier is not None,
        }
        return begin(run, "model", self.model, self.settings, {**common, **facts}, private)

    def config(self, is_adapted: bool) -> TaggerConfig:
        calibration = fitted_calibration(is_adapted, "clauses" in self.heads)
        return TaggerConfig(
            decoding=self.settings.decoding,
            heads=self.heads,
            threshold=self.settings.threshold,
            calibration=calibration if self.heads else None,
            languages=self._all_languages(),
        )

    def train(
        self, stage: Stage, config: TaggerConfig, extras: Sequence[ExtraTraining], blend: float = 0
    ) -> None:
        """In the end the weights move the share `blend` of the way back to where they began."""
        settings, tokenizer = self.settings, load_tokenizer(self.model)
        own = [list(labeled_rows(s.examples(), tokenizer, n)) for n, s in enumerate(self.sources)]
        rows, pools = mixed(own, extras)
        tagger = load_for_tagging(
            self.model, POLAR_TAGS if self.is_polar else TAGS, bool(self.heads)
        )
        tagger.get_input_embeddings().requires_grad_(not settings.freeze_embeddings)
        freeze_lowest_layers(tagger, settings.frozen_layers)
        if settings.dropout is not None:
            set_dropout(tagger, settings.dropout)

        collator = partial(collate, tokenizer=tokenizer)
        losses: list[Loss] = [LabelLoss(settings.sentiment_weight)]
        losses += [OpinionLoss(settings.opinion_weight)] * ("opinions" in self.heads)
        losses += [ClauseLoss()] * ("clauses" in self.heads)
        losses += [loss for extra in extras for loss in extra.losses]
        losses += self.earlier.resume(tagger, self.heads, own, collator) if self.earlier else []
        network = TaggerWithLoss(tagger, losses, conventions_of(self.sources, self.heads))
        with blended(tagger, blend):
            outcome = train(
                network, rows, collator, settings, self.seed, stage.checkpoints, pools, losses
            )

        build_in_threshold(tagger, settings.threshold)
        tagger.config.dilbert = config.to_dict()
        for extra in extras:
            outcome |= extra.outcome
        finish(stage, network, self.model, outcome)

    def _all_languages(self) -> list[str]:
        """All that the tagger will have learnt from, unless that is English alone."""
        samples = (s.reviews[:: 1 + len(s.reviews) // _TEXTS_PER_SOURCE] for s in self.sources)
        found = detect_languages(review.text for sample in samples for review in sample)
        languages = [
            *dict.fromkeys([*self.languages, *tagger_config(self.model).languages, *found])
        ]
        return languages if is_foreign(languages) else []


def run_finetune(
    run: RunFolder,
    job: Finetuning,
    categories: Sequence[str] = (),
    extras: Sequence[Callable[[FastTokenizer], ExtraTraining]] = (),
    **facts: Any,
) -> Path:
    """With no target. Without `categories` of its own, it keeps those of an earlier tagger."""
    stage = job.begin(run, {"categories": list(categories), **facts})
    if not stage.is_finished:
        config = replace(job.config(is_adapted=False), categories=list(categories))
        config = job.earlier.continued(config) if job.earlier else config
        count, tokenizer = job.settings.patterns, load_tokenizer(job.model)
        patterns = from_source_patterns(job.sources, count, tokenizer, job.seed)
        job.train(stage, config, [patterns, *(extra(tokenizer) for extra in extras)])
    if job.earlier:
        job.earlier.pass_categories_to(stage.path)
    return stage.path
