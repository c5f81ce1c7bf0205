"""The recipes that have a name."""

from collections.abc import Sequence
from dataclasses import replace

from dilbert_hf.recipes.settings import (
    BERT_BASE,
    CmlmSettings,
    CppSettings,
    FinetuneSettings,
    LexiconSettings,
    Recipe,
    SelfTrainingSettings,
    SimilaritySettings,
)

MINILM = "sentence-transformers/all-MiniLM-L6-v2"
MULTILINGUAL_MINILM = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
DEFAULT_RECIPE = "default"
PACKAGED = ENGLISH_TAGGER, MULTILINGUAL_TAGGER = "general", "general-multilingual"
CLAUSE_ENCODER = "clause-encoder"  # packaged too: `MINILM`, trained further for topic models

ROBERTA = "FacebookAI/roberta-base"
_GENERAL_PATTERNS, _ADAPTING_PATTERNS = 4000, 500
_Schedule = tuple[int, float]  # steps, and the learning rate

_LEXICON = Recipe(
    name="lexicon",
    model=MINILM,
    similarity=SimilaritySettings(vectors=MINILM, center=True),
    cmlm=None,
    cpp=None,
    lexicon=LexiconSettings(target_ratio=0.4),
    finetune=FinetuneSettings(
        batch_size=24,
        # Steps, not epochs: the time is then the same for any amount of data.
        trainer={"max_steps": 700, "learning_rate": 2e-4, "warmup_steps": 0.1},
        freeze_embeddings=True,
        decoding="joint",
        threshold=0.7,
        dropout=0.0,  # too few steps to overfit, and a CPU is slow to draw the masks
        sentiment_weight=2.0,
        opinion_weight=1.0,
    ),
)
_LEXICON_BEST = replace(
    _LEXICON,
    name="lexicon-best",
    model=BERT_BASE,
    finetune=replace(
        _LEXICON.finetune, trainer={"max_steps": 400, "learning_rate": 7e-5, "warmup_steps": 0.1}
    ),
)
_PLAIN_MLM = CmlmSettings(strategy="random", alpha=0.15)
_PAPER_SMALL = Recipe(
    name="paper-small",
    model="distilbert/distilbert-base-uncased",
    similarity=_LEXICON.similarity,
    cmlm=CmlmSettings(
        trainer={"max_steps": 100, "learning_rate": 2e-3},
        max_length=32,
        scoring="own",
        embeddings_only=True,
    ),
    cpp=CppSettings(sentences=480),
    finetune=FinetuneSettings(
        trainer={"max_steps": 100, "learning_rate": 1e-4, "warmup_steps": 0.06},
        freeze_embeddings=True,
        dropout=0.0,
    ),
)


def _stage(steps: int, rate: float, patterns: int) -> FinetuneSettings:
    trainer = {"max_steps": steps, "learning_rate": rate, "warmup_steps": 0.1}
    return replace(_LEXICON.finetune, trainer=trainer, threshold=0.4, patterns=patterns)


def _self_training(
    name: str, model: str, general: _Schedule, adapting: _Schedule, sentences: int
) -> Recipe:
    return replace(
        _LEXICON,
        name=name,
        model=model,
        general=_stage(*general, _GENERAL_PATTERNS),
        finetune=_stage(*adapting, _ADAPTING_PATTERNS),
        lexicon=LexiconSettings(swapped_copies=1),
        self_training=SelfTrainingSettings(ratio=1, sentences=sentences, noise=0.12, blend=0.4),
    )


RECIPES = {
    recipe.name: recipe
    for recipe in (
        replace(
            _self_training(DEFAULT_RECIPE, MINILM, (3000, 2e-4), (300, 1e-4), 5000),
            packaged=ENGLISH_TAGGER,
        ),
        _self_training("best", ROBERTA, (1500, 6e-5), (200, 3e-5), 2000),
        _LEXICON,
        _LEXICON_BEST,
        Recipe(name="paper"),
        _PAPER_SMALL,
        Recipe(name="cmlm", cpp=None),
        Recipe(name="cpp", cmlm=None),
        Recipe(name="bert-st", cmlm=_PLAIN_MLM, cpp=None),
        Recipe(name="bert-s", cmlm=replace(_PLAIN_MLM, text="source"), cpp=None),
        Recipe(name="vanilla", cmlm=None, cpp=None),
    )
}
# The recipes that need the general mixture, and those that take their place without it.
WITHOUT_GENERAL = {DEFAULT_RECIPE: _LEXICON.name, "best": _LEXICON_BEST.name}


def across_languages(recipe: Recipe, languages: Sequence[str]) -> Recipe:
    """What a recipe becomes for text that is not all English.

    The lexicon rests on English function words, so a tagger is first trained on the sources alone,
    and the terms that it finds in the target's text take the lexicon's place.
    """
    similarity = recipe.similarity
    if similarity.vectors == MINILM:
        similarity = replace(similarity, vectors=MULTILINGUAL_MINILM)
    recipe = replace(recipe, similarity=similarity, languages=tuple(languages))
    if not recipe.tags_target_text:
        return replace(recipe, model="google-bert/bert-base-multilingual-cased")
    model, general_steps, rate, adapting_rate = (
        ("FacebookAI/xlm-roberta-base", 1200, 4e-5, 2e-5)
        if recipe.name.endswith("best")
        else (MULTILINGUAL_MINILM, 2000, 1e-4, 5e-5)
    )
    steps = general_steps if recipe.general else recipe.finetune.trainer["max_steps"]
    return replace(
        recipe,
        model=model,
        packaged=recipe.packaged and MULTILINGUAL_TAGGER,
        general=_stage(steps, rate, _GENERAL_PATTERNS),
        finetune=_stage(300, adapting_rate, _ADAPTING_PATTERNS),
        lexicon=LexiconSettings(swapped_copies=1),
        # The general tagger says "neutral" where it cannot read a foreign judgement.
        self_training=SelfTrainingSettings(ratio=0.5, keeps_neutral=not recipe.general),
    )
