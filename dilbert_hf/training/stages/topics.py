"""Training a topic model: category proxy prediction on clauses, and then their reasons."""

import logging
import shutil
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import torch

from dilbert_hf.data.categories import Taxonomy
from dilbert_hf.data.records import Review
from dilbert_hf.errors import DilbertError
from dilbert_hf.hub.card import CARD_NAME, is_edited, write_card
from dilbert_hf.hub.record import TOPICS, extended, lineage, write_record
from dilbert_hf.recipes.settings import StageSettings
from dilbert_hf.text.terms import term_key
from dilbert_hf.topics.checkpoint import load_network, set_head
from dilbert_hf.topics.discovery import discover
from dilbert_hf.topics.encoder import Encode, Encoder, Vectors
from dilbert_hf.topics.knowledge import Knowledge
from dilbert_hf.topics.model import TopicModel
from dilbert_hf.topics.names import subject_directions
from dilbert_hf.topics.proxy import Head, Labels, ProxyTask, Teacher, outputs_of
from dilbert_hf.topics.reasons import find_reasons, members_of
from dilbert_hf.topics.statements import Statements
from dilbert_hf.training.processes import once
from dilbert_hf.training.stages.common import save_checkpoint
from dilbert_hf.training.trainer import train
from dilbert_hf.writing import drafting

logger = logging.getLogger(__name__)

# Briefly and gently: a head that stays near its start does better than its proxy labels.
_STEPS = 150
_SETTINGS = StageSettings(
    batch_size=128,
    trainer={
        "max_steps": _STEPS,
        "learning_rate": 0.025,
        "max_grad_norm": 0,
        "gradient_accumulation_steps": 1,
        "train_sampling_strategy": "sequential",
        "save_strategy": "no",
        "disable_tqdm": True,
    },
)
_LEAST_FOR_A_COUNT = 5  # clauses with a proxy label, from which the head is made to find as many
_GENEROSITY = 1.12  # the head finds some that its teacher missed


@dataclass
class TopicTraining:
    """Under several processes, all call `model`, and only the first calls the rest."""

    reviews: Sequence[Review]
    encoder_name: str
    seed: int = 0
    product_names: Sequence[str] = ()
    encode: Encode | None = None  # the encoder with a memory, if there is one

    @cached_property
    def encoder(self) -> Encoder:
        return Encoder.named(self.encoder_name)

    def discovered(self, place: object, count: int | None = None) -> Taxonomy:
        logger.info("Finding categories.")
        known = self._sample, self._knowledge_for(()), self._encode
        if taxonomy := discover(*known, count, self.product_names):
            return taxonomy
        cause = "the text is too little: it judges too few things"
        raise DilbertError(f"{place}: {cause}, so name the categories yourself")

    def model(self, taxonomy: Taxonomy, labels: Labels | None = None) -> TopicModel:
        """Without its reasons."""
        task = once(lambda: self._task(taxonomy, labels or {}))
        if task is None:
            head = once(lambda: TopicModel.untrained(taxonomy, self.encoder).head)
        else:
            head = self._trained(task, [category.name for category in outputs_of(taxonomy)])
        return TopicModel(self.encoder, taxonomy, head, product_names=self.product_names)

    def explained(self, model: TopicModel) -> TopicModel:
        """With the reasons that these reviews give."""
        sample = self._sample
        if not (members := members_of(sample, model.assigner(self._encode).assigned(sample))):
            return replace(model, reasons=None)
        reasons = find_reasons(sample, members, self._knowledge_for(()), self.product_names)
        return replace(model, reasons=reasons)

    def save(self, model: TopicModel, folder: Path, labeled_reviews: int = 0) -> None:
        """As `topics` within `folder`."""
        network = load_network(self.encoder.folder, [x.name for x in outputs_of(model.taxonomy)])
        set_head(network, model.head)
        network.config.dilbert_topics = model.config_entry()
        stage = {"stage": TOPICS, "seed": self.seed, "settings": _SETTINGS.recorded()}
        stage["outcome"] = {"clauses": len(self._sample.texts), "labelled_reviews": labeled_reviews}
        record = extended(lineage(self.encoder_name) | {"stages": []}, stage)
        record["categories"] = model.taxonomy.names
        with drafting(place := folder / TOPICS) as draft:
            save_checkpoint(network, str(self.encoder.folder), draft)
            shutil.copymode(draft / "config.json", draft / "model.safetensors")
            model.save_private(draft)
            write_record(record, draft)
            if (card := place / CARD_NAME).exists() and is_edited(card.read_bytes()):
                shutil.copy(card, draft)
            write_card(record, draft)
            del network  # Windows deletes no file that is mapped
            shutil.rmtree(place, ignore_errors=True)

    def _task(self, taxonomy: Taxonomy, labels: Labels) -> ProxyTask | None:
        if not self._sample.clauses:
            return None
        knowledge = self._knowledge_for(taxonomy.names)
        return Teacher.of(self._sample, taxonomy, knowledge, self._encode).task(labels)

    def _trained(self, task: ProxyTask, names: list[str]) -> Head:
        network = load_network(self.encoder.folder, names)
        set_head(network, task.start)
        chances = task.weights / task.weights.sum(dtype=float)
        size = _STEPS * _SETTINGS.batch_size
        rows = np.random.default_rng(self.seed).choice(len(chances), size, p=chances).tolist()

        def collate(batch: list[int]) -> dict[str, Any]:
            columns = {"pooled": task.features[batch], "labels": task.labels[batch]}
            return {name: torch.from_numpy(values) for name, values in columns.items()}

        with TemporaryDirectory() as scratch:
            train(network, rows, collate, _SETTINGS, self.seed, Path(scratch))
        weight, bias = (x.detach().cpu().numpy() for x in network.category_head.parameters())
        # The report's bars are counts, so each category is found about as often as it was taught.
        is_counted = task.weights >= 1
        ranked = -np.sort(-(task.features[is_counted] @ weight.T + bias), axis=0)
        for column, count in enumerate(task.labels[is_counted].sum(axis=0)):
            if _LEAST_FOR_A_COUNT <= count < len(ranked) / _GENEROSITY:
                bias[column] -= ranked[int(_GENEROSITY * count), column]
        weight = task.frame.without_subject(weight)
        return Head(weight, bias - weight @ task.frame.centre, bias)

    @cached_property
    def _sample(self) -> Statements:
        return Statements.of(self.reviews, self._encode)

    def _knowledge_for(self, categories: Sequence[str]) -> Knowledge:
        """Blind to the names of the product and the firm, unless a category has such a name."""
        knowledge = Knowledge.cached(self.encoder)
        named = {term_key(word) for name in categories for word in name.split()}
        subject = [x for name, x in self._subject.items() if named.isdisjoint(name.split())]
        return knowledge.blind_to(np.stack(subject)) if subject else knowledge

    @cached_property
    def _subject(self) -> dict[str, Vectors]:
        return subject_directions(self._sample, self.product_names, self._encode)

    @property
    def _encode(self) -> Encode:
        return self.encode or self.encoder
