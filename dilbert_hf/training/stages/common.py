"""What the stages that train have in common: their key, and how they end."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from transformers import set_seed

from dilbert_hf.data.corpus import Corpus
from dilbert_hf.encoders.loading import load_tokenizer, load_trainable_config, quietly
from dilbert_hf.errors import CannotSave
from dilbert_hf.fingerprints import fingerprint, identify
from dilbert_hf.hub.record import CLAUSE_ENCODING, lineage
from dilbert_hf.recipes.settings import StageSettings
from dilbert_hf.training.processes import once
from dilbert_hf.training.run_folder import RunFolder, Stage, StageKey
from dilbert_hf.training.trainer import training_arguments

logger = logging.getLogger(__name__)

# Raise a stage's number when its code gives other results, so that old folders are not reused.
CODE_VERSIONS = {"similarity": 2, "cmlm": 1, "cpp": 1, "finetune": 2, CLAUSE_ENCODING: 1}


@dataclass(frozen=True)
class Domain:
    """What is known of a domain without labels."""

    corpus: Corpus
    categories: Sequence[str] = ()


def begin(
    run: RunFolder,
    folder: str,
    model: str,
    settings: StageSettings,
    facts: dict[str, Any],
    private: Any = None,
) -> Stage:
    """`facts` has the `stage`, its `seed`, its `settings`, and whatever tells its data apart.

    They go into the record, which is shared. What is `private` only tells two runs apart.
    """
    load_trainable_config(model)  # a wrong name is explained here
    identity = once(lambda: identify(model))
    key = StageKey(
        fingerprint(CODE_VERSIONS[facts["stage"]], facts, private, identity),
        training_arguments(settings, facts["seed"], run.data).mixed_precision,
    )
    stage = run.stage(folder, key, once(lambda: lineage(model)), _shareable(facts))
    if not stage.is_finished:
        logger.info("Training %s from %s.", facts["stage"], model)
        set_seed(facts["seed"])
    return stage


def finish(stage: Stage, network: Any, model: str, outcome: dict[str, Any]) -> None:
    once(lambda: save_checkpoint(network, model, stage.draft))
    stage.finish(outcome=outcome)


def _shareable(facts: dict[str, Any]) -> dict[str, Any]:
    """Free text among the Trainer's arguments could be a local path."""
    trainer = {
        name: value
        for name, value in facts["settings"]["trainer"].items()
        if isinstance(value, int | float) or name in ("optim", "lr_scheduler_type")
    }
    return facts | {"settings": facts["settings"] | {"trainer": trainer}}


def save_checkpoint(network: Any, model: str, folder: Path) -> None:
    tokenizer = load_tokenizer(model)  # a fresh one, since use changes its settings
    try:
        with quietly():
            network.save_pretrained(folder)
        tokenizer.save_pretrained(folder)
    except Exception as error:  # on a full disk, tokenizers raises no narrower class
        raise CannotSave(folder, error) from error
