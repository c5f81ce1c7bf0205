"""How a run ends, whether of a recipe or of one stage: scores, the card and the Hub."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from dilbert_hf.data.inputs import Input
from dilbert_hf.data.records import Review
from dilbert_hf.data.sources import Source
from dilbert_hf.errors import DilbertError
from dilbert_hf.hub.upload import Destination


@dataclass(frozen=True)
class Run:
    """What `adapt` left behind."""

    folder: Path
    model: Path  # the checkpoint, for `from_pretrained`
    scores: dict[str, Any] | None = None  # as `evaluate` gives them, if labels to score were given
    hub_url: str | None = None
    started_from: str = ""  # the general tagger, or the encoder that was fine-tuned


@dataclass(frozen=True)
class Sharing:
    """Where the checkpoint is to go, and what its card calls the two domains."""

    push_to_hub: str | None = None
    public: bool = False
    private: bool = False
    revision: str | None = None
    source_name: str | None = None
    target_name: str | None = None

    def check(self) -> None:
        """A missing token is better reported now than after hours of training."""
        if self.push_to_hub:
            self._destination().checked()
        elif self.public or self.private or self.revision:
            raise DilbertError("--public, --private and --revision go with --push-to-hub")

    def names(self, source: Input | None, target: Input | None) -> dict[str, str | None]:
        """A file's name is never used: it is local, and the card is not."""
        return {
            "source": self.source_name or (source.public_name if source else None),
            "target": self.target_name or (target.public_name if target else None),
        }

    def push(self, folder: Path) -> str | None:
        if not self.push_to_hub:
            return None
        from dilbert_hf.hub.contents import files_to_share

        try:
            destination = self._destination().checked()
            return destination.upload(files_to_share(folder, destination.repo_id))
        except DilbertError as error:
            advice = f"{folder} is unchanged; `dilbert push` tries again"
            raise DilbertError(f"{error}. {advice}") from error

    def _destination(self) -> Destination:
        return Destination(self.push_to_hub or "", self.public, self.private, self.revision)


@dataclass(frozen=True)
class HeldOut:
    """Labelled reviews that are scored at the end, and kept out of all unlabelled text."""

    reviews: Sequence[Review] = ()
    name: str = "held-out labelled reviews"
    marks_every_mention: bool = False

    @classmethod
    def read(cls, given: Input | None) -> "HeldOut":
        if not given:
            return cls()
        scored = Source(given.labeled("test"), given.public_name)
        name = given.name if given.public_name else cls.name
        return cls(scored.reviews, name, scored.marks_every_mention)


def conclude(checkpoint: Path, sharing: Sharing, held_out: HeldOut | None = None) -> Run:
    from dilbert_hf.tagging.model import tagger_config
    from dilbert_hf.training.processes import once
    from dilbert_hf.training.run_folder import annotate
    from dilbert_hf.workflows.evaluating import evaluate

    scores = None
    if held_out and held_out.reviews:
        has_both = "every mention" in tagger_config(str(checkpoint)).heads
        is_every = has_both and held_out.marks_every_mention  # a set is scored by its own rules
        scores = evaluate(checkpoint, held_out.reviews, mentions="every" if is_every else None)
        evaluation = {"name": held_out.name, "texts": len(held_out.reviews), "scores": scores}
        once(lambda: annotate(checkpoint, {"evaluation": evaluation}))
    return Run(checkpoint.parent, checkpoint, scores, once(lambda: sharing.push(checkpoint)))
