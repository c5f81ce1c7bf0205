"""Recipes: everything that decides what a run does, as data."""

from collections.abc import Mapping
from dataclasses import dataclass, field, fields, replace
from typing import Any, Literal

from dilbert_hf.errors import DilbertError

BERT_BASE = "google-bert/bert-base-uncased"
MINILM = "sentence-transformers/all-MiniLM-L6-v2"

_Bounds = tuple[float, float]
_ANY_COUNT: _Bounds = (1, float("inf"))
_SHARE: _Bounds = (0.001, 0.999)
_WEIGHT: _Bounds = (0, 1000)


def _setting(default: Any, description: str, bounds: _Bounds | None = None) -> Any:
    return field(default=default, metadata={"help": description, "bounds": bounds})


def _trainer(**arguments: Any) -> Any:
    return field(default_factory=lambda: arguments)


class _Checked:
    def __post_init__(self: Any) -> None:
        for setting in fields(self):
            value, bounds = getattr(self, setting.name), setting.metadata.get("bounds")
            if bounds and value is not None and not bounds[0] <= value <= bounds[1]:
                raise DilbertError(
                    f"{setting.name} is from {bounds[0]} to {bounds[1]}, not {value}"
                )


@dataclass(frozen=True, kw_only=True)
class SimilaritySettings(_Checked):
    vectors: str = _setting("fasttext", "'fasttext' to train, a .bin or .vec file, or an encoder")
    center: bool = _setting(False, "subtract the mean vector before comparing")
    threads: int = _setting(1, "for fastText, which is repeatable only with 1", _ANY_COUNT)


@dataclass(frozen=True, kw_only=True)
class StageSettings(_Checked):
    batch_size: int = _setting(32, "rows in an optimiser step, over all processes", _ANY_COUNT)
    trainer: Mapping[str, Any] = _trainer(num_train_epochs=1)  # stock `TrainingArguments`


@dataclass(frozen=True, kw_only=True)
class CmlmSettings(StageSettings):
    strategy: Literal["category", "random"] = _setting("category", "how words are chosen")
    alpha: float = _setting(0.1, "the share of words to mask", (0.001, 1))
    max_length: int = _setting(128, "pieces in a row; longer reviews are split", (4, 8192))
    text: Literal["both", "source", "target"] = _setting("both", "whose text is read")
    scoring: Literal["both", "own"] = _setting("both", "whose categories score a domain's words")


@dataclass(frozen=True, kw_only=True)
class CppSettings(StageSettings):
    batch_size: int = _setting(8, "rows in an optimiser step, over all processes", _ANY_COUNT)
    beta: float | None = _setting(None, "the threshold; 'none' to meet the label rate", (-1, 1))
    label_rate: float = _setting(0.25, "the share of labels that a chosen beta turns on", _SHARE)
    sentences: int | None = _setting(2000, "how many to sample; 'none' for all", _ANY_COUNT)


@dataclass(frozen=True, kw_only=True)
class FinetuneSettings(StageSettings):
    trainer: Mapping[str, Any] = _trainer(num_train_epochs=3)
    freeze_embeddings: bool = _setting(False, "leave the word embeddings as they are")
    decoding: Literal["strict", "joint"] = _setting("strict", "how tags become spans")
    threshold: float = _setting(0.5, "the chance from which a word is in an aspect", _SHARE)
    dropout: float | None = _setting(None, "'none' for the model's own rates", (0, 0.9))
    sentiment_weight: float = _setting(0.0, "of the source's polarity; 0 for spans alone", _WEIGHT)
    # The rest draws on unlabelled target text, and does nothing while the ratio is 0.
    target_ratio: float = _setting(0.0, "unlabelled sentences for each labelled one", (0, 100))
    target_sentences: int | None = _setting(50000, "how many to sample; 'none' for all", _ANY_COUNT)
    swapped_copies: int = _setting(2, "of the source, with the target's terms in it", (0, 100))
    aspect_share: float | None = _setting(None, "of words in aspects; 'none' to estimate", _SHARE)
    share_weight: float = _setting(2.5, "the pull towards that share", _WEIGHT)
    entropy_weight: float = _setting(0.075, "the pull towards confident tags", _WEIGHT)
    category_weight: float = _setting(0.75, "the pull on terms that are near a category", _WEIGHT)
    product_weight: float = _setting(2.5, "the push on names of the product itself", _WEIGHT)

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.target_ratio and "train_sampling_strategy" in self.trainer:
            raise DilbertError("train_sampling_strategy would not keep to the target ratio")


@dataclass(frozen=True, kw_only=True)
class Recipe:
    """The defaults are the paper's. A stage that is None is left out."""

    name: str
    model: str = BERT_BASE
    similarity: SimilaritySettings = field(default_factory=SimilaritySettings)
    cmlm: CmlmSettings | None = field(default_factory=CmlmSettings)
    cpp: CppSettings | None = field(default_factory=CppSettings)
    finetune: FinetuneSettings = field(default_factory=FinetuneSettings)

    @property
    def masks_by_category(self) -> bool:
        return self.cmlm is not None and self.cmlm.strategy == "category"

    @property
    def needs_similarity(self) -> bool:
        return self.masks_by_category or self.cpp is not None or self.finetune.target_ratio > 0


_PLAIN_MLM = CmlmSettings(strategy="random", alpha=0.15)

DEFAULT_RECIPE = "default"
_DEFAULT = Recipe(
    name=DEFAULT_RECIPE,
    model=MINILM,
    similarity=SimilaritySettings(vectors=MINILM, center=True),
    cmlm=None,
    cpp=None,
    finetune=FinetuneSettings(
        batch_size=24,
        # Steps, not epochs: the time is then the same for any amount of data.
        trainer={"max_steps": 700, "learning_rate": 2e-4, "warmup_steps": 0.1},
        freeze_embeddings=True,
        decoding="joint",
        threshold=0.7,
        dropout=0.0,  # too few steps to overfit, and a CPU is slow to draw the masks
        sentiment_weight=2.0,
        target_ratio=0.4,
    ),
)
_BASE_SIZE_SCHEDULE = {"max_steps": 400, "learning_rate": 7e-5, "warmup_steps": 0.1}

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
        Recipe(name="cmlm", cpp=None),
        Recipe(name="cpp", cmlm=None),
        Recipe(name="bert-st", cmlm=_PLAIN_MLM, cpp=None),
        Recipe(name="bert-s", cmlm=replace(_PLAIN_MLM, text="source"), cpp=None),
        Recipe(name="vanilla", cmlm=None, cpp=None),
    )
}
