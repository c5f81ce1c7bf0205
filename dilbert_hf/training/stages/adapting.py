"""Training a tagger on the sources' labels and on what the recipe makes of the target's text."""

import logging
import shutil
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from dilbert_hf.adaptation.lexicon import from_lexicon
from dilbert_hf.adaptation.parts import ExtraTraining, TargetText
from dilbert_hf.adaptation.patterns import from_patterns
from dilbert_hf.adaptation.self_training import from_own_tags
from dilbert_hf.data.categories import Taxonomy
from dilbert_hf.encoders.loading import load_tokenizer
from dilbert_hf.errors import DilbertError
from dilbert_hf.hub.record import TOPICS
from dilbert_hf.lexicon.terms import Lexicon, build_lexicon, lexicon_of_tagged
from dilbert_hf.similarity.table import CategorySimilarity
from dilbert_hf.topics.encoder import Encoder, encoder_name
from dilbert_hf.topics.model import TopicModel
from dilbert_hf.training.processes import once
from dilbert_hf.training.run_folder import RunFolder, annotate
from dilbert_hf.training.stages.finetune import Finetuning
from dilbert_hf.training.target import Target

logger = logging.getLogger(__name__)


def run_adapting(
    run: RunFolder,
    job: Finetuning,
    target: Target,
    taxonomy: Taxonomy,
    similarity: CategorySimilarity | None,
) -> Path:
    """The terms come from `similarity`, or without one from the tagger that training starts from.

    In that case the names only fill some made-up sentences, so other names train nothing again.
    """
    recipe = target.recipe
    facts = {
        "lexicon": recipe.lexicon.recorded(),
        "self_training": recipe.self_training.recorded() if recipe.general else {},
        "text": [target.corpus.facts()],
        "similarity": [similarity.digest()] if similarity else [],
    }
    stage = job.begin(run, facts, private=vars(target.corrections))
    if not stage.is_finished:
        extras = once(lambda: _extras(job, target, taxonomy.names, similarity))
        # Without heads, the tagger starts from a new classifier, to which there is no going back.
        blend = recipe.self_training.blend if recipe.self_training.ratio and job.heads else 0
        job.train(stage, replace(job.config(is_adapted=True), has_categories=True), extras, blend)
    _add_topics(stage.path, target, taxonomy, str(stage.path) if similarity else job.model)
    return stage.path


def _lexicon(job: Finetuning, target: Target, similarity: CategorySimilarity | None) -> Lexicon:
    if similarity:
        labeled = [review for source in job.sources for review in source.reviews]
        return build_lexicon(target.sentences, similarity, labeled, target.corrections)
    names = target.product_names(job.model)
    return lexicon_of_tagged(target.sentences, target.tagged_by(job.model), names)


def _extras(
    job: Finetuning, target: Target, names: Sequence[str], similarity: CategorySimilarity | None
) -> list[ExtraTraining]:
    """A line for each way to adapt."""
    text = TargetText(
        sources=job.sources,
        sentences=target.sentences,
        categories=names,
        lexicon=_lexicon(job, target, similarity),
        tokenizer=load_tokenizer(job.model),
        tagged=[] if similarity else target.tagged_by(job.model),
        tags_the_product="every mention" in job.heads,
        seed=job.seed,
    )
    logger.info("Names of the product itself: %s.", ", ".join(text.lexicon.product_names) or "none")
    return [
        from_lexicon(text, target.recipe.lexicon),
        from_own_tags(text, target.recipe.self_training),
        from_patterns(text, job.settings.patterns),
    ]


def _add_topics(tagger: Path, target: Target, taxonomy: Taxonomy, reader: str) -> None:
    """The topic model lies beside the weights, so other categories do not train those again."""

    def is_kept() -> bool:
        if edited := (stored := TopicModel.within(tagger)) and stored.edited(taxonomy):
            edited.save_private(edited.encoder.folder)
        return bool(edited)

    def has_encoder() -> bool:
        """The tagger is trained by now, and is of use without categories."""
        try:
            return bool(Encoder.named(encoder_name(target.recipe)))
        except DilbertError as error:
            logger.warning("The tagger gets no topic model, and so no categories: %s.", error)
            shutil.rmtree(tagger / TOPICS, ignore_errors=True)  # of other categories
            return False

    if not once(is_kept):
        if not once(has_encoder):
            return
        topics = target.topics(reader)
        model = topics.model(taxonomy)
        once(lambda: topics.save(topics.explained(model), tagger))
    once(lambda: annotate(tagger, {"categories": taxonomy.names}))
