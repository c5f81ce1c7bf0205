"""Every stored format's version, and the upgrades on load of what earlier releases wrote.

No other module knows an old format. The constants below are those of the release that wrote the
file, and must not follow later changes.
"""

import json
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
from safetensors.numpy import load_file

from dilbert_hf.data.records import OVERALL, Aspect, Review
from dilbert_hf.errors import DilbertError
from dilbert_hf.fingerprints import MODEL_FILES, fingerprint, identify
from dilbert_hf.text.words import has_lost_its_stops, lowercase_words

VERSIONS = {
    "similarity table": 1,
    "taxonomy": 1,
    "category model": 2,
    "topic model": 1,
    "tagger config": 3,
    "export": 2,
    "run record": 1,
    "audit": 1,
    "findings": 1,
    "analysis folder": 2,
}


def check_version(kind: str, found: int, place: object = None) -> None:
    if found > VERSIONS[kind]:
        where = f"{place}: " if place else ""
        raise DilbertError(f"{where}written by a newer dilbert_hf; upgrade to use it")


def upgraded_config(config: Mapping[str, Any], record: Mapping[str, Any] = {}) -> dict[str, Any]:
    """The `dilbert` entry of a tagger's config. Only training on needs the run `record`."""
    check_version("tagger config", version := config.get("format_version", 1))
    if version == VERSIONS["tagger config"]:
        return dict(config)
    heads, is_adapted = config.get("heads", ()), config.get("category_table", False)
    terms = (0.57, 0, -1.09, 0.28, 0.8) if is_adapted else (0.74, 0, -0.64, 0.25, None)
    names = ("exactly", "roughly", "intercept", "minimum", "plain_from")
    calibration = {
        "terms": dict(zip(names, terms, strict=True)),
        "opinions": dict(zip(names, (0.58, 0.41, -1.15, 0.3, 0.7), strict=True)),
        "term_leniency": 0.7,
        "complaint_leniency": float("every mention" in heads),
    }
    last = record["stages"][-1]["settings"] if record.get("stages") else {}
    added = {"has_categories": is_adapted, "calibration": calibration if heads else None}
    return {"threshold": last.get("threshold", 0.5), **config, **added}


def upgraded_heads(heads: Mapping[str, Any]) -> dict[str, Any]:
    """The tensors of `heads.safetensors`. Up to 0.4, it lacked the four rows for clauses."""
    from torch import cat

    return {
        name: cat([rows, rows.new_zeros(4, *rows.shape[1:])]) if len(rows) == 141 else rows
        for name, rows in heads.items()
    }


def upgraded_record(record: dict[str, Any]) -> dict[str, Any]:
    """Stages held the categories and the product's names, and the language `no` was false."""
    for stage in record["stages"]:
        stage.pop("product_names", None)
        stage.pop("not_product_names", None)
        if "category" in stage.get("gives", ()) and stage is record["stages"][-1]:
            record.setdefault("categories", stage["categories"])
    if isinstance(languages := record.get("language"), list):
        record["language"] = [language or "no" for language in languages]
    return record


def upgraded_categories(
    tensors: dict[str, Any], metadata: Mapping[str, str], folder_file: Callable[[str], Path | None]
) -> dict[str, Any]:
    """The arrays of `categories.safetensors`, and under `about` all else that it says.

    Version 1 was a similarity table, to which 0.3 added word vectors. The product's names were in
    the config; `folder_file` gives such a file's path.
    """

    def parsed(name: str) -> Any:
        return json.loads(tensors[name].tobytes())

    version = parsed("dilbert_categories")["format_version"] if "about" in tensors else 1
    check_version("category model", version)
    if version == VERSIONS["category model"]:
        return tensors | {"about": parsed("about")}
    config = json.loads(path.read_bytes()) if (path := folder_file("config.json")) else {}
    products = config.get("dilbert", {}).get("product_names", [])
    if "about" not in tensors:
        names = json.loads(metadata["dilbert_similarity"])["categories"]
        about = {"taxonomy": names, "words": parsed("words"), "product_names": products}
        return {"word_scores": tensors["scores"], "about": about}
    about = parsed("about")
    about |= {"taxonomy": about.pop("scheme"), "product_names": products}
    return tensors | {"about": about}


@dataclass(frozen=True, eq=False)
class WordLookup:
    """The categories of a tagger of 0.2 or earlier: each word's scores, whatever its context."""

    words: Sequence[str]
    scores: np.ndarray

    def __call__(self, review: Review, names: Sequence[str], products: Sequence[str]) -> Review:
        def of(phrase: str) -> str | None:
            words = lowercase_words(phrase)
            if named := [name for name in names if name.lower() == " ".join(words)]:
                return named[0]
            if " ".join(words) in products:
                return OVERALL
            scores = self.scores[[self._rows[word] for word in words if word in self._rows]]
            if not len(scores := scores[scores.max(axis=1) > -1]):
                return None
            fit = (scores.sum(axis=0) + scores[-1]) / (len(scores) + 1)
            return names[fit.argmax()] if fit.max() >= 0.15 else None

        aspects = [replace(_LookedUp(**asdict(a)), category=of(a.term)) for a in review.aspects]
        opinions = review.opinions and tuple(
            replace(o, category=of(o.text) if o.aspect is None else aspects[o.aspect].category)
            for o in review.opinions
        )
        return replace(review, aspects=tuple(aspects), opinions=opinions)

    @cached_property
    def _rows(self) -> dict[str, int]:
        return {word: row for row, word in enumerate(self.words)}


class _LookedUp(Aspect):
    """Here a null category says that none fits."""

    def to_dict(self) -> dict[str, Any]:
        return {**super().to_dict(), "category": self.category}


def upgraded_analysis(state: Mapping[str, Any], folder: Path) -> dict[str, Any]:
    """The state of the folder of `analyze`.

    Version 1 knew its tagger and its options only by hashes, which are kept under `former` until
    the same are given again. What the tagger found was only in `aspects.jsonl`.
    """
    check_version("analysis folder", state["format_version"], folder)
    if state["format_version"] == VERSIONS["analysis folder"]:
        return dict(state)
    own, identity = folder / "tagger" / "model", (state["extracted_with"] or "").split(" ")[0]
    is_own = _former_identity(own) == identity if own.is_dir() else state["adapted_with"]
    return {
        "tagger": None if is_own or not identity else "the one that made its report",
        "is_adapted": bool(state["adapted_with"]),
        "former": {name: state[name] for name in state.keys() - {"format_version", "texts"}},
    }


def was_adapted_with(former: Mapping[str, Any], tagger: Path, options: Mapping[str, Any]) -> bool:
    described = json.dumps({"recipe": "default", "seed": 0, **options}, sort_keys=True, default=str)
    return fingerprint(_former_taxonomy(tagger), described) == former["adapted_with"]


def former_results(
    former: Mapping[str, Any], tagger: Path, records: Iterable[Review]
) -> tuple[dict[str, Any], Iterator[Review]]:
    """What a folder of version 1 says of this tagger's student, and its records if they are whole.

    They are the student's if `uses_student`, and they come without categories.
    """
    identity, release, *by_student = former["extracted_with"].split(" ")
    is_same = _former_identity(tagger) == identity
    has_student = is_same and former.get("distilled_from") == identity
    is_whole = is_same and release == "0.4.1" and not _former_taxonomy(tagger).get("ignore")

    def bare(review: Review) -> Review:
        aspects = tuple(replace(a, category=None, merged_into=None) for a in review.aspects)
        opinions = review.opinions and tuple(replace(o, category=None) for o in review.opinions)
        return replace(review, aspects=aspects, opinions=opinions)

    student = {"distilled_from": identify(str(tagger)), "uses_student": bool(by_student)}
    is_usable = is_whole and (has_student or not by_student)
    split_alike = (review for review in records if not has_lost_its_stops(review.text))
    return student if has_student else {}, map(bare, split_alike if is_usable else ())


def _former_identity(tagger: Path) -> str:
    return identify(str(tagger), [*MODEL_FILES, "categories.safetensors"])


def _former_taxonomy(tagger: Path) -> dict[str, Any]:
    path = tagger / "categories.safetensors"
    about = load_file(path).get("about") if path.is_file() else None
    return {} if about is None else json.loads(about.tobytes()).get("scheme", {})
