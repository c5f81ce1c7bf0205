"""A large tagger's outputs for real sentences, from which the small packaged ones learn."""

import logging
import random
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np
import torch
from accelerate import Accelerator
from safetensors.torch import load_file, save_file

from clause_sets import texts_of
from dilbert_hf.adaptation.parts import ExtraTraining
from dilbert_hf.encoders.loading import load_tokenizer
from dilbert_hf.encoders.pieces import FastTokenizer, model_inputs, split_into_pieces
from dilbert_hf.fingerprints import fingerprint, identify
from dilbert_hf.hub.record import lineage
from dilbert_hf.tagging.model import load_for_tagging, tagger_config
from dilbert_hf.tagging.passages import Windows
from dilbert_hf.tagging.retention import RetentionLoss
from dilbert_hf.tagging.rows import MADE_UP, UNKNOWN, Row, word_rows
from dilbert_hf.tagging.tags import POLAR_TAGS
from dilbert_hf.text.words import sentences
from dilbert_hf.writing import replacing

logger = logging.getLogger("dilbert_hf")

_CHARACTERS = range(15, 250)  # the rest teach little for what they cost
_SHARD = 5000  # sentences that are kept together, so that a killed run loses few
_ROWS_AT_ONCE = 64


@dataclass(frozen=True)
class Teacher:
    model: Path
    sets: Mapping[str, int]  # the most sentences to read of each one's text
    ratio: float  # of those sentences to a student's labelled ones

    def facts(self) -> dict[str, Any]:
        """For a student's record."""
        return {
            "base_model": lineage(str(self.model)).get("base_model"),
            "digest": fingerprint(self._identity, self._sentences),
            "sets": list(self.sets),
            "sentences": len(self._sentences),
            "ratio": self.ratio,
        }

    def lessons(self, tokenizer: FastTokenizer) -> ExtraTraining:
        """For a student with any tokenizer."""
        texts = self._sentences
        shards = [self._shard(texts[n : n + _SHARD]) for n in range(0, len(texts), _SHARD)]
        numbers = _numbered_starts(shards)
        windows = Windows(tokenizer)
        rows: list[Row] = []
        for pieces, known in zip(split_into_pieces(tokenizer, texts), numbers, strict=True):
            # The teacher says nothing of a word within one of its pieces, as the "t" of "'t".
            earlier = np.array([known.get(x, UNKNOWN) for x in pieces.words[:, 0].tolist()], int)
            rows += word_rows(pieces, windows, MADE_UP, earlier=earlier)
        outputs = torch.cat([shard["outputs"] for shard in shards])
        loss = RetentionLoss(outputs, tagger_config(str(self.model)).heads)
        return ExtraTraining(unlabeled=rows, ratio=self.ratio, losses=[loss])

    @cached_property
    def _sentences(self) -> list[str]:
        return [x for name, count in self.sets.items() for x in raw_sentences(name, count)]

    @cached_property
    def _identity(self) -> str:
        return identify(str(self.model))

    def _shard(self, texts: Sequence[str]) -> dict[str, torch.Tensor]:
        name = fingerprint(self._identity, texts)
        if not (path := self.model.with_name(f"{name}.safetensors")).exists():
            logger.info("The teacher reads %s more sentences.", f"{len(texts):,}")
            with replacing(path) as draft:
                save_file(self._read(texts), draft)
        return load_file(path)

    @torch.no_grad()
    def _read(self, texts: Sequence[str]) -> dict[str, torch.Tensor]:
        """The outputs for each word, where it starts, and how many words each text has."""
        accelerator, tokenizer = Accelerator(), load_tokenizer(str(self.model))
        tagger = load_for_tagging(str(self.model), POLAR_TAGS, has_heads=True)
        tagger.eval().to(accelerator.device)
        split, windows = split_into_pieces(tokenizer, texts), Windows(tokenizer)
        rows = [window for pieces in split for window in windows(pieces)]
        order = np.argsort([len(row.input_ids) for row in rows]).tolist()
        found: dict[int, torch.Tensor] = {}
        with accelerator.autocast():
            for batch in (order[n : n + _ROWS_AT_ONCE] for n in range(0, len(rows), _ROWS_AT_ONCE)):
                inputs = model_inputs([rows[n].input_ids for n in batch], tokenizer).values()
                given = tagger(*(torch.tensor(x, device=accelerator.device) for x in inputs))
                pairs = zip(batch, given.half().cpu(), strict=True)
                found |= {n: outputs[rows[n].positions] for n, outputs in pairs}
        return {
            "outputs": torch.cat([found[n] for n in range(len(rows))]),
            "starts": torch.from_numpy(np.concatenate([pieces.words[:, 0] for pieces in split])),
            "counts": torch.tensor([len(pieces.words) for pieces in split]),
        }


def raw_sentences(name: str, most: int) -> list[str]:
    texts = (text.replace(" n't", "n't") for text in texts_of(name))
    every = (x for text in texts for x in sentences(text) if len(x) in _CHARACTERS)
    distinct = list(dict.fromkeys(every))
    return random.Random(0).sample(distinct, min(most, len(distinct)))


def _numbered_starts(shards: Sequence[dict[str, torch.Tensor]]) -> Iterator[dict[int, int]]:
    """For each text, the number among all words of the word that starts at a place."""
    starts, counts = (torch.cat([shard[x] for shard in shards]) for x in ("starts", "counts"))
    for first, stop in pairwise([0, *counts.cumsum(0).tolist()]):
        yield dict(zip(starts[first:stop].tolist(), range(first, stop), strict=True))
