"""The settings of each part of a recipe. The defaults are the paper's."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass, field, fields
from pathlib import Path
from typing import Any, Literal

from dilbert_hf.errors import SettingError

BERT_BASE = "google-bert/bert-base-uncased"

_Bounds = tuple[float, float]
_ANY_COUNT: _Bounds = (1, float("inf"))
_SHARE: _Bounds = (0.001, 0.999)
_WEIGHT: _Bounds = (0, 1000)


def _setting(default: Any, description: str, bounds: _Bounds | None = None) -> Any:
    return field(default=default, metadata={"help": description, "bounds": bounds})


def _trainer(**arguments: Any) -> Any:
    return field(default_factory=lambda: arguments)


@dataclass(frozen=True)
class Settings:
    def __post_init__(self) -> None:
        for setting in fields(self):
            value, bounds = getattr(self, setting.name), setting.metadata.get("bounds")
            if bounds and value is not None and not bounds[0] <= value <= bounds[1]:
                raise SettingError(
                    f"{setting.name} is from {bounds[0]} to {bounds[1]}, not {value}"
                )

    def recorded(self) -> dict[str, Any]:
        """As they stand in a stage's record, and so in its key."""
        return asdict(self)


@dataclass(frozen=True, kw_only=True)
class SimilaritySettings(Settings):
    vectors: str = _setting("fasttext", "'fasttext' to train, a .bin or .vec file, or an encoder")
    center: bool = _setting(False, "subtract the mean vector before comparing")
    threads: int = _setting(1, "for fastText, which is repeatable only with 1", _ANY_COUNT)


@dataclass(frozen=True, kw_only=True)
class StageSettings(Settings):
    batch_size: int = _setting(32, "rows in an optimiser step, over all processes", _ANY_COUNT)
    trainer: Mapping[str, Any] = _trainer(num_train_epochs=1)  # stock `TrainingArguments`


@dataclass(frozen=True, kw_only=True)
class CmlmSettings(StageSettings):
    strategy: Literal["category", "random"] = _setting("category", "how words are chosen")
    alpha: float = _setting(0.1, "the share of words to mask", (0.001, 1))
    max_length: int = _setting(128, "pieces in a row; longer reviews are split", (4, 8192))
    text: Literal["both", "source", "target"] = _setting("both", "whose text is read")
    scoring: Literal["both", "own"] = _setting("both", "whose categories score a domain's words")
    embeddings_only: bool = _setting(False, "train the word embeddings, and not the layers")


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
    frozen_layers: int = _setting(0, "the lowest layers to leave so, with all below", (0, 1000))
    decoding: Literal["strict", "joint"] = _setting("strict", "how tags become spans")
    threshold: float = _setting(0.5, "the chance from which a word is in an aspect", _SHARE)
    dropout: float | None = _setting(None, "'none' for the model's own rates", (0, 0.9))
    sentiment_weight: float = _setting(0.0, "of the source's polarity; 0 for spans alone", _WEIGHT)
    opinion_weight: float = _setting(0.0, "of the sources' opinions", _WEIGHT)
    patterns: int = _setting(0, "sentences to make from sentiment patterns", (0, 100000))


@dataclass(frozen=True, kw_only=True)
class DistilSettings(StageSettings):
    trainer: Mapping[str, Any] = _trainer(max_steps=1000, learning_rate=5e-4, warmup_steps=0.05)
    layers: int = _setting(3, "of the teacher's, that the student keeps", _ANY_COUNT)
    width: float = _setting(0.33, "the share of feed-forward units that it keeps", (0.01, 1))
    sentences: int = _setting(32000, "how many to sample", _ANY_COUNT)


@dataclass(frozen=True, kw_only=True)
class LexiconSettings(Settings):
    """Adapting from the terms found in the target's raw text. It is off while the ratio is 0."""

    target_ratio: float = _setting(0.0, "unlabelled sentences for each labelled one", (0, 100))
    target_sentences: int | None = _setting(50000, "how many to sample; 'none' for all", _ANY_COUNT)
    swapped_copies: int = _setting(2, "of the source, with the target's terms in it", (0, 100))
    aspect_share: float | None = _setting(None, "of words in aspects; 'none' to estimate", _SHARE)
    share_weight: float = _setting(2.5, "the pull towards that share", _WEIGHT)
    entropy_weight: float = _setting(0.075, "the pull towards confident tags", _WEIGHT)
    term_weight: float = _setting(0.75, "the pull on the lexicon's terms", _WEIGHT)
    product_weight: float = _setting(2.5, "the push on names of the product itself", _WEIGHT)


@dataclass(frozen=True, kw_only=True)
class SelfTrainingSettings(Settings):
    """Adapting from the general tagger's own tags. It is off while the ratio is 0."""

    ratio: float = _setting(0.0, "self-labelled sentences for each labelled one", (0, 100))
    sentences: int = _setting(5000, "how many to tag", _ANY_COUNT)
    keeps_neutral: bool = _setting(True, "learn the terms that it calls neutral too")
    noise: float = _setting(0.0, "the share of words to hide; 0 also swaps no term", (0, 0.9))
    blend: float = _setting(0.0, "the general tagger's share in the final weights", (0, 1))


@dataclass(frozen=True, kw_only=True)
class Recipe:
    """A stage that is None is left out."""

    name: str
    model: str = BERT_BASE
    languages: tuple[str, ...] = ()  # of the target, unless it is all English
    similarity: SimilaritySettings = field(default_factory=SimilaritySettings)
    cmlm: CmlmSettings | None = field(default_factory=CmlmSettings)
    cpp: CppSettings | None = field(default_factory=CppSettings)
    lexicon: LexiconSettings = field(default_factory=LexiconSettings)
    self_training: SelfTrainingSettings = field(default_factory=SelfTrainingSettings)
    general: FinetuneSettings | None = None  # the tagger that fine-tuning starts from,
    packaged: str | None = None  # unless this one serves, which is trained already
    finetune: FinetuneSettings = field(default_factory=FinetuneSettings)

    def __post_init__(self) -> None:
        if self.tags_target_text and "train_sampling_strategy" in self.finetune.trainer:
            raise SettingError("train_sampling_strategy would not keep to the target ratio")
        if self.self_training.ratio and not self.general:
            raise SettingError("self-training needs `general` among the sources")

    @property
    def masks_by_category(self) -> bool:
        return self.cmlm is not None and self.cmlm.strategy == "category"

    @property
    def pretrains(self) -> bool:
        return bool(self.cmlm or self.cpp)

    @property
    def tags_target_text(self) -> bool:
        return bool(self.lexicon.target_ratio or self.general)

    @property
    def finds_a_lexicon(self) -> bool:
        """Whether the target's terms are found by grammar and similarity, and not by a tagger."""
        return self.tags_target_text and not self.general

    @property
    def needs_similarity(self) -> bool:
        return self.masks_by_category or self.cpp is not None or self.finds_a_lexicon

    @property
    def sentence_encoder(self) -> str:
        """The topic model's, which fastText's vectors cannot be."""
        name = self.similarity.vectors
        name = self.model if name == "fasttext" or Path(name).suffix in (".bin", ".vec") else name
        return str(Path(name).resolve()) if Path(name).exists() else name
