"""Training a small student on what a tagger makes of raw text."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from dilbert_hf.encoders.loading import load_tokenizer
from dilbert_hf.encoders.onnx_backend import SENTENCES_FOR_SCALES
from dilbert_hf.encoders.pieces import FastTokenizer, split_into_pieces
from dilbert_hf.extraction.torch_backend import load_tagger
from dilbert_hf.fingerprints import fingerprint, identify
from dilbert_hf.recipes.settings import DistilSettings
from dilbert_hf.tagging.model import set_dropout
from dilbert_hf.tagging.passages import Windows
from dilbert_hf.tagging.rows import TARGET, Row, collate, word_rows
from dilbert_hf.tagging.student import Imitation, cut_down
from dilbert_hf.training.int8_teacher import Int8Teacher
from dilbert_hf.training.processes import once
from dilbert_hf.training.run_folder import RunFolder
from dilbert_hf.training.stages.common import save_checkpoint
from dilbert_hf.training.trainer import train, training_arguments

_SENTENCES_AT_ONCE = 1000
_ROWS_THAT_SHOW_THE_UNITS = 64
_MOST_PASSES = 20  # over a small text, where more steps would teach nothing new
_STEPS_THAT_REPAY_INT8 = 250  # in float, the teacher takes half of each step


def run_distil(
    run: RunFolder, model: str, sentences: Sequence[str], settings: DistilSettings, seed: int
) -> Path:
    """Returns the student's folder. It is a tagger without a record, and only for exporting."""
    key = once(lambda: fingerprint(identify(model), sentences, settings.recorded(), seed))
    folder = run.path / key
    teacher, tokenizer = load_tagger(model).eval(), load_tokenizer(model)
    rows, collator = _rows(sentences, tokenizer), partial(_collate, tokenizer=tokenizer)
    sample = collator(rows[:_ROWS_THAT_SHOW_THE_UNITS])
    del sample["labels"]
    student = cut_down(teacher, settings.layers, settings.width, sample)
    student.get_input_embeddings().requires_grad_(False)  # so that rare words keep their meaning
    set_dropout(student, 0)
    enough = -(-_MOST_PASSES * len(rows) // settings.batch_size)
    if settings.trainer.get("max_steps", 0) > enough:
        settings = replace(settings, trainer={**settings.trainer, "max_steps": enough})
    device = training_arguments(settings, seed, run.data / key).device
    if device.type == "cpu" and settings.trainer.get("max_steps", 0) >= _STEPS_THAT_REPAY_INT8:
        read = Int8Teacher(model, tokenizer, sentences[:SENTENCES_FOR_SCALES]).with_states
    else:
        read = teacher.to(device).with_states
    network = Imitation(student, read)
    train(network, rows, collator, settings, seed, run.data / key)
    once(lambda: save_checkpoint(network, model, folder))
    return folder


def _rows(sentences: Sequence[str], tokenizer: FastTokenizer) -> list[Row]:
    windows, size = Windows(tokenizer), _SENTENCES_AT_ONCE
    return [
        row
        for first in range(0, len(sentences), size)
        for pieces in split_into_pieces(tokenizer, sentences[first : first + size])
        for row in word_rows(pieces, windows, TARGET, words=np.zeros(len(pieces.words), int))
    ]


def _collate(rows: Sequence[Row], tokenizer: FastTokenizer) -> dict[str, Any]:
    return {name: value for name, value in collate(rows, tokenizer).items() if name != "words"}
