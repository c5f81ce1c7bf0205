"""A topic model's folder: the checkpoint, which may be shared, and a file of the user's own."""

import json
import shutil
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Self

import numpy as np
from safetensors import SafetensorError, safe_open
from safetensors.numpy import load_file, save, save_file

from dilbert_hf.data.categories import Category, Taxonomy
from dilbert_hf.encoders.files import model_file
from dilbert_hf.errors import DilbertError
from dilbert_hf.hub.record import TOPICS
from dilbert_hf.stored import VERSIONS, check_version
from dilbert_hf.topics.assigning import Assigner
from dilbert_hf.topics.encoder import GRAPH_FILE, Encode, Encoder
from dilbert_hf.topics.faults import FaultProbe
from dilbert_hf.topics.knowledge import Frame, Knowledge
from dilbert_hf.topics.proxy import Head, outputs_of, untrained_head
from dilbert_hf.topics.reasons import Group, Known, Reasons
from dilbert_hf.writing import drafting, replacing

# It has the examples, pins and reasons, which are words of the reviews. No push sends it.
_PRIVATE_FILE = "private.safetensors"
_HEAD = "category_head.weight", "category_head.bias"
_OF_REASONS = Known._fields[1:]


@dataclass(frozen=True, eq=False)
class TopicModel:
    encoder: Encoder
    taxonomy: Taxonomy
    head: Head
    reasons: Reasons | None = None
    product_names: Sequence[str] = ()

    @classmethod
    def untrained(cls, taxonomy: Taxonomy, encoder: Encoder) -> Self:
        return cls(encoder, taxonomy, untrained_head(taxonomy, Knowledge.cached(encoder), encoder))

    def edited(self, taxonomy: Taxonomy) -> Self | None:
        """With other pins, merges or ignores. None if more has changed, which needs training."""
        before, after = (
            [replace(category, terms=()) for category in outputs_of(x)]
            for x in (self.taxonomy, taxonomy)
        )
        return replace(self, taxonomy=taxonomy) if before == after else None

    def assigner(self, encode: Encode | None = None) -> Assigner:
        encode = encode or self.encoder.rounded
        return Assigner(self.taxonomy, self.head, encode, self.reasons, self.product_names)

    @classmethod
    def within(cls, model: str | Path, **hub_options: Any) -> Self | None:
        """Of a tagger's folder or Hub id, or of an analysis. None if it has none."""

        def file_of(name: str) -> Path | None:
            return model_file(str(model), f"{TOPICS}/{name}", **hub_options)

        if not (config := file_of("config.json")):
            return None
        folder, private = config.parent, config.with_name(_PRIVATE_FILE)
        file_of(GRAPH_FILE)  # only an export has it
        file_of("tokenizer_config.json")  # for making that graph
        if missing := [x for x in ("model.safetensors", "tokenizer.json") if not file_of(x)]:
            raise DilbertError(f"{folder}: has no {missing[0]}")
        try:
            entry = json.loads(config.read_bytes())["dilbert_topics"]
            check_version("topic model", entry["format_version"], folder)
            with safe_open(folder / "model.safetensors", framework="numpy") as file:
                weight, bias = map(file.get_tensor, _HEAD)
            head = Head(weight, bias, np.array(entry["usual_logits"], np.float32))
            shared = cls(Encoder(folder), Taxonomy(tuple(map(Category, entry["names"]))), head)
            return shared._with_private(load_file(private)) if private.exists() else shared
        except DilbertError:
            raise
        except (SafetensorError, LookupError, TypeError, ValueError) as error:
            raise DilbertError(f"{folder}: not a topic model, or a damaged one") from error

    def config_entry(self) -> dict[str, Any]:
        version = {"format_version": VERSIONS["topic model"]}
        return version | {"names": self.taxonomy.names, "usual_logits": self.head.usual.tolist()}

    def save_private(self, folder: Path) -> None:
        known = self.reasons.known if self.reasons else {}
        about: dict[str, Any] = {"taxonomy": self.taxonomy.to_dict()}
        about["product_names"] = list(self.product_names)
        about["reasons"] = [[*group, x.names] for group, x in known.items()]
        numbered = list(enumerate(known.values()))
        tensors = {f"{part}.{n}": getattr(x, part) for n, x in numbered for part in _OF_REASONS}
        if self.reasons:
            tensors |= self.reasons.frame._asdict() | self.reasons.probe._asdict()
        tensors = {name: np.ascontiguousarray(values) for name, values in tensors.items()}
        with replacing(folder / _PRIVATE_FILE) as draft:
            described = np.frombuffer(json.dumps(about).encode(), np.uint8)
            draft.write_bytes(save({**tensors, "about": described}))

    def copy_into(self, folder: Path, as_export: bool = False) -> None:
        """An export's has the encoder in int8 alone, and so needs no torch anywhere."""
        with drafting(folder / TOPICS) as draft:
            left_out = shutil.ignore_patterns("model.safetensors") if as_export else None
            shutil.copytree(self.encoder.folder, draft, ignore=left_out)
            if as_export:
                shutil.copyfile(self.encoder.graph(), draft / GRAPH_FILE)
                save_file(dict(zip(_HEAD, self.head, strict=False)), draft / "model.safetensors")
                shutil.copymode(draft / "config.json", draft / "model.safetensors")
            shutil.rmtree(folder / TOPICS, ignore_errors=True)

    def _with_private(self, tensors: dict[str, Any]) -> Self:
        about = json.loads(tensors["about"].tobytes())
        known = {
            Group(category, sentiment): Known(names, *(tensors[f"{x}.{n}"] for x in _OF_REASONS))
            for n, (category, sentiment, names) in enumerate(about["reasons"])
        }
        frame, probe = (map(tensors.__getitem__, x._fields) for x in (Frame, FaultProbe))
        return replace(
            self,
            taxonomy=Taxonomy.from_dict(about["taxonomy"]),
            reasons=Reasons(Frame(*frame), FaultProbe(*probe), known) if known else None,
            product_names=about["product_names"],
        )
