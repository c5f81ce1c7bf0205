"""Training the encoder of the topic model, so that one point in other words lies nearby."""

import random
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import torch
from peft import LoraConfig, get_peft_model
from torch.nn.functional import cross_entropy, normalize
from transformers import AutoModel

from dilbert_hf.encoders.loading import load_tokenizer, load_weights
from dilbert_hf.encoders.wrapper import Wrapper
from dilbert_hf.hub.record import CLAUSE_ENCODING
from dilbert_hf.recipes.settings import StageSettings
from dilbert_hf.topics.encoder import Encoder
from dilbert_hf.topics.faults import fault_names
from dilbert_hf.training.run_folder import RunFolder
from dilbert_hf.training.stages.common import begin, finish
from dilbert_hf.training.trainer import train
from point_sets import PRAISE, Point, PointSet

RANK = 8  # the most that fits beside the taggers
STEPS = 900

_SHARPNESS, _SHARPNESS_OF_FAULTS = 20, 15
_WEIGHTS = {"topics": 0.7, "points": 1.0}
_WEIGHT_OF_FAULTS = 0.3
# Without a pull back to the public encoder, it forgets the things that no training set has.
_WEIGHT_OF_DRIFT = 2
_MAX_PIECES, _TEXTS_AT_ONCE = 48, 22


class _Matching(Wrapper):
    """It picks each clause's topic and point from those of its batch, and tells its fault."""

    accepts_loss_kwargs = False

    def __init__(self, name: str, points: Sequence[Point]) -> None:
        encoder, _ = load_weights(
            AutoModel, name, hidden_dropout_prob=0, attention_probs_dropout_prob=0
        )
        layers = r".*layer.*(query|key|value|dense)"
        lora = LoraConfig(r=RANK, lora_alpha=RANK, target_modules=layers)
        super().__init__(get_peft_model(encoder, lora))
        self._tokenizer, self._faults = load_tokenizer(name), [*fault_names(), PRAISE]
        self.fault_head = torch.nn.Linear(encoder.config.hidden_size, len(self._faults))
        texts = sorted({text for x in points for text in (x.clause, *x.topics, x.point)})
        self._before = dict(zip(texts, torch.from_numpy(Encoder.named(name)(texts)), strict=True))

    def forward(
        self, clauses: list[str], faults: list[str], **labels: list[str]
    ) -> dict[str, torch.Tensor]:
        said, before = self._vectors(clauses)
        drift = _drift(said, before)
        wanted = torch.tensor(list(map(self._faults.index, faults)), device=said.device)
        logits = self.fault_head(_SHARPNESS_OF_FAULTS * said)
        loss = _WEIGHT_OF_FAULTS * cross_entropy(logits, wanted)
        for name, texts in labels.items():
            rows = [row for row, text in enumerate(texts) if text]
            choices = list(dict.fromkeys(filter(None, texts)))
            now, before = self._vectors(choices)
            # Labels are free text, so one that means the same is no wrong answer.
            alike = (_SHARPNESS * before @ before.T).softmax(dim=1)
            right = alike[[choices.index(texts[row]) for row in rows]]
            loss += _WEIGHTS[name] * cross_entropy(_SHARPNESS * said[rows] @ now.T, right)
            drift += _drift(now, before) / len(labels)
        return {"loss": loss + _WEIGHT_OF_DRIFT * drift}

    def _vectors(self, texts: list[str]) -> tuple[torch.Tensor, torch.Tensor]:
        """As they are now, and as they were. Texts of like length go together, to pad little."""
        ordered, sums = sorted(texts, key=len), dict[str, torch.Tensor]()
        for first in range(0, len(texts), _TEXTS_AT_ONCE):
            part = ordered[first : first + _TEXTS_AT_ONCE]
            inputs = self._tokenizer(
                part, padding=True, truncation=True, max_length=_MAX_PIECES, return_tensors="pt"
            ).to(self.stock.device)
            states = self.stock(**inputs).last_hidden_state * inputs.attention_mask[..., None]
            sums |= dict(zip(part, states.sum(dim=1), strict=True))
        now, before = (torch.stack([x[text] for text in texts]) for x in (sums, self._before))
        return normalize(now), before.to(now.device)


def _drift(now: torch.Tensor, before: torch.Tensor) -> torch.Tensor:
    return 1 - (now * before).sum(dim=1).mean()


def _collate(batch: list[Point]) -> dict[str, Any]:
    clauses, topics, points, faults = map(list, zip(*batch, strict=True))
    # A theme's first name is the one that is shown, and so is drawn twice as often.
    drawn = [random.choice([*names[:1], *names] or [""]) for names in topics]
    return {"clauses": clauses, "topics": drawn, "points": points, "faults": faults}


def trained_encoder(folder: Path, name: str, sets: Sequence[PointSet]) -> Path:
    trainer: dict[str, Any] = {"max_steps": STEPS, "learning_rate": 2e-3, "warmup_steps": 0.04}
    trainer |= {"gradient_accumulation_steps": 1, "train_sampling_strategy": "random"}
    settings = StageSettings(batch_size=64, trainer=trainer)
    facts = {"stage": CLAUSE_ENCODING, "seed": 0, "settings": settings.recorded()}
    facts["sources"] = [x.facts for x in sets]
    points = [point for x in sets for point in x.points]
    with RunFolder.claim(folder) as run:
        if not (stage := begin(run, "model", name, settings, facts, points)).is_finished:
            network = _Matching(name, points)
            outcome = train(network, points, _collate, settings, 0, stage.checkpoints)
            finish(stage, network.merge_and_unload(), name, outcome)
    return stage.path
