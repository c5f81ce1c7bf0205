"""The `dilbert` entry of a tagger's config: how its outputs are to be read."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass, field, fields
from typing import Any, Literal, Self

from dilbert_hf.errors import DilbertError

FORMAT_VERSION = 2
_FIRST_FORMAT = ("categories", "decoding", "category_table")

# "strict" is the paper's: the likeliest tag of each word, and an I with no B opens nothing.
# "joint" first decides whether a word is in an aspect at all, and lets an I open one.
Decoding = Literal["strict", "joint"]


@dataclass(frozen=True)
class TaggerConfig:
    """The defaults are those of a token classifier that is not ours."""

    categories: list[str] = field(default_factory=list)
    decoding: Decoding = "strict"
    category_table: bool = False
    heads: list[str] = field(default_factory=list)  # "opinions", "every mention"
    threshold: float = 0.5  # it is built into the weights; further training takes it out
    product_names: list[str] = field(default_factory=list)
    languages: list[str] = field(default_factory=list)  # of its text, unless that was all English

    @classmethod
    def from_dict(cls, stored: Mapping[str, Any]) -> Self:
        if stored.get("format_version", 1) > FORMAT_VERSION:
            raise DilbertError("written by a newer dilbert_hf; upgrade to use it")
        return cls(**{f.name: stored[f.name] for f in fields(cls) if f.name in stored})

    def to_dict(self) -> dict[str, Any]:
        """A tagger without further heads keeps the first format, which older releases can read."""
        if self.heads:
            return {"format_version": FORMAT_VERSION, **asdict(self)}
        names = [*_FIRST_FORMAT, *["languages"] * bool(self.languages)]
        return {"format_version": 1, **{name: getattr(self, name) for name in names}}
