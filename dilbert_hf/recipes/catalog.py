"""The recipes that have a name."""

from dataclasses import replace
from typing import Any

from dilbert_hf.recipes.settings import (
    BERT_BASE,
    CmlmSettings,
    FinetuneSettings,
    LexiconSettings,
    Recipe,
    SelfTrainingSettings,
    SimilaritySettings,
)

MINILM = "sentence-transformers/all-MiniLM-L6-v2"
DISTILBERT = "distilbert/distilbert-base-uncased"
DEFAULT_RECIPE = "default"

_DEFAULT = Recipe(
    name=DEFAULT_RECIPE,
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
_BASE_SIZE_SCHEDULE = {"max_steps": 400, "learning_rate": 7e-5, "warmup_steps": 0.1}
_QUICKER = {"learning_rate": 2e-4, "warmup_steps": 0.06}
_PLAIN_MLM = CmlmSettings(strategy="random", alpha=0.15)

RECIPES = {
    recipe.name: recipe
    for recipe in (
        _DEFAULT,
        replace(
            _DEFAULT,
            name="best",
            model=BERT_BASE,
            finetune=replace(_DEFAULT.finetune, trainer=_BASE_SIZE_SCHEDULE),
        ),
        Recipe(name="paper"),
        Recipe(
            name="paper-small",
            model=DISTILBERT,
            similarity=SimilaritySettings(center=True),
            cmlm=CmlmSettings(
                scoring="own", batch_size=64, trainer={"num_train_epochs": 1, **_QUICKER}
            ),
        ),
        Recipe(name="cmlm", cpp=None),
        Recipe(name="cpp", cmlm=None),
        Recipe(name="bert-st", cmlm=_PLAIN_MLM, cpp=None),
        Recipe(name="bert-s", cmlm=replace(_PLAIN_MLM, text="source"), cpp=None),
        Recipe(name="vanilla", cmlm=None, cpp=None),
    )
}


def _on_general(recipe: Recipe, general_rate: float, adapting_rate: float) -> Recipe:
    def schedule(steps: int, rate: float, **more: Any) -> FinetuneSettings:
        trainer = {"max_steps": steps, "learning_rate": rate, "warmup_steps": 0.1}
        return replace(recipe.finetune, trainer=trainer, threshold=0.4, **more)

    return replace(
        recipe,
        general=schedule(3000, general_rate, patterns=4000),
        finetune=schedule(300, adapting_rate, patterns=500),
        lexicon=LexiconSettings(swapped_copies=1),
        self_training=SelfTrainingSettings(ratio=0.5),
    )


# What these recipes become when `general` is among the sources.
ON_GENERAL = {
    DEFAULT_RECIPE: _on_general(RECIPES[DEFAULT_RECIPE], 2e-4, 5e-5),
    "best": _on_general(RECIPES["best"], 5e-5, 2e-5),
}
