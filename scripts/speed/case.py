"""What a case of the speed benchmark is made of."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from dilbert_hf.data.inputs import Input


@dataclass(frozen=True)
class Job:
    model: str
    rounds: int
    scale: float
    unbatched: bool
    scratch: Path
    domain: str
    student: Path | None


@dataclass(frozen=True)
class Round:
    seconds: float
    work: float  # in the case's unit
    operations: float = 0  # that the work needs in the encoder's weight matrices, without padding
    result: Any = None

    @property
    def rate(self) -> float:
        return self.work / self.seconds


Contender = Callable[[int], Round]  # plays the round of that number


@dataclass(frozen=True)
class Case:
    unit: str
    contenders: Mapping[str, Callable[[], Contender]]  # the baseline first
    remark: Callable[[str, Mapping[str, list[Round]]], str] = lambda name, results: ""


def raw_reviews() -> list[str]:
    return list(Input("restaurants:raw").texts())


def operations_per_piece(model: Any) -> int:
    """In a forward pass. Training takes three times as many."""
    weights = model.base_model.named_parameters()
    return 2 * sum(w.numel() for name, w in weights if w.ndim == 2 and "layer" in name)
