"""The `dilbert` entry of a tagger's config: how its outputs are to be read."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass, field
from typing import Any, Literal, Self

from pydantic import TypeAdapter, ValidationError

from dilbert_hf.errors import DilbertError
from dilbert_hf.stored import VERSIONS, upgraded_config
from dilbert_hf.tagging.calibration import Calibration

# "strict" is the paper's: the likeliest tag of each word, and an I with no B opens nothing.
# "joint" first decides whether a word is in an aspect at all, and lets an I open one.
Decoding = Literal["strict", "joint"]


@dataclass(frozen=True)
class TaggerConfig:
    """The defaults are those of a token classifier that is not ours."""

    decoding: Decoding = "strict"
    heads: list[str] = field(default_factory=list)  # "clauses", "every mention", "opinions"
    threshold: float = 0.5  # it is built into the weights; further training takes it out
    calibration: Calibration | None = None  # of a tagger with heads
    languages: list[str] = field(default_factory=list)  # of its text, unless that was all English
    has_categories: bool = False  # whether a category model lies beside it
    categories: list[str] = field(default_factory=list)  # otherwise, the names it was trained for

    @classmethod
    def of(cls, config: Any, record: Mapping[str, Any] = {}) -> Self:
        """From any model's config."""
        try:
            entry = upgraded_config(getattr(config, "dilbert", {}), record)
            return TypeAdapter(cls).validate_python(entry)
        except ValidationError as error:
            place = ".".join(map(str, error.errors()[0]["loc"]))
            raise DilbertError(f"config.json has a damaged entry dilbert.{place}") from None

    def to_dict(self) -> dict[str, Any]:
        return {"format_version": VERSIONS["tagger config"], **asdict(self)}
