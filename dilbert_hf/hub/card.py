"""A model card as a function of the run record."""

import hashlib
import logging
import re
from importlib.resources import files
from pathlib import Path
from typing import Any

from huggingface_hub import EvalResult, ModelCard, ModelCardData

from dilbert_hf.hub.record import CLAUSE_ENCODING, Record
from dilbert_hf.writing import replacing

logger = logging.getLogger(__name__)

CARD_NAME = "README.md"
PLACEHOLDER = "FOLDER_OR_HUB_ID"

# The last line seals what stands above it, so an edit shows wherever the card has travelled.
_SEAL = "<!-- Written by dilbert_hf, which will not overwrite this card once edited. {} -->\n"
_TITLES = {
    CLAUSE_ENCODING: "Encoder of clauses",
    "cmlm": "Masked language model",
    "cpp": "Category proxy predictor",
    "finetune": "Aspect tagger",
    "topics": "Topic model",
}
_PIPELINES = {"cmlm": "fill-mask", "finetune": "token-classification"}


def render_card(record: Record, model_id: str = PLACEHOLDER) -> str:
    last = _last_stage(record)
    named = (stage.get("categories") for stage in [record, *record["stages"][::-1]])
    title = _TITLES[last["stage"]] + (f" for {record['target']}" if "target" in record else "")
    title = f"General {title.lower()}" if last.get("is_general") else title
    card = ModelCard.from_template(
        _metadata(record, title),
        template_str=files(__package__).joinpath("card_template.md").read_text("utf-8"),
        record=record,
        last=last,
        title=title,
        gives=last.get("gives", []),
        sources=_sources(record),
        model_id=model_id,
        categories=next(filter(None, named), []),
        text=_as_text,
        settings=_settings,
    )
    return _sealed(str(card).rstrip() + "\n\n")


def write_card(record: Record, folder: Path) -> None:
    path = folder / CARD_NAME
    if path.exists() and is_edited(path.read_bytes()):
        logger.info("Leaving %s as you edited it.", path)
    else:
        with replacing(path) as draft:
            draft.write_bytes(render_card(record).encode())


def is_edited(card: bytes) -> bool:
    text = card.decode(errors="replace").replace("\r\n", "\n")
    return text != _sealed(text.rpartition(_SEAL[:12])[0])


def _last_stage(record: Record) -> dict[str, Any]:
    """An export may be of a tagger that has no record."""
    return record["stages"][-1] if record["stages"] else {"stage": "finetune"}


def _sealed(body: str) -> str:
    return body + _SEAL.format(hashlib.sha256(body.encode()).hexdigest()[:16])


def _metadata(record: Record, title: str) -> ModelCardData:
    stage = _last_stage(record)["stage"]
    results = None
    if evaluation := record.get("evaluation"):
        results = [
            EvalResult(
                task_type="token-classification",
                task_name="Aspect term extraction",
                dataset_type=re.sub(r"\W+", "-", evaluation["name"]),
                dataset_name=evaluation["name"],
                metric_type=metric,
                metric_name=f"Exact-match {metric} (seqeval, strict IOB2)",
                metric_value=round(evaluation["scores"][metric], 4),
            )
            for metric in ("precision", "recall", "f1")
        ]
    return ModelCardData(
        base_model=record.get("base_model"),
        language=_last_stage(record).get("languages") or record.get("language"),
        license=record.get("license"),
        license_name=record.get("license_name"),
        license_link=record.get("license_link"),
        library_name="onnx" if "export" in record else "transformers",
        pipeline_tag=_PIPELINES.get(stage, "feature-extraction"),
        tags=["dilbert", "aspect-extraction", "domain-adaptation", f"dilbert-{stage}"],
        model_name=title if results else None,
        eval_results=results,
    )


def _sources(record: Record) -> list[dict[str, Any]]:
    """Each public set once, at its full size: adapting reads only a part of it again."""
    listed: dict[Any, dict[str, Any]] = {}
    for number, source in enumerate(s for x in record["stages"] for s in x.get("sources", ())):
        listed.setdefault(source["name"] or number, source)
    return list(listed.values())


def _settings(stage: dict[str, Any]) -> str:
    outcome = {name: value for name, value in stage["outcome"].items() if name != "losses"}
    settings = {**stage["settings"], **stage["settings"]["trainer"]}
    for part in ("lexicon", "self_training"):
        settings |= {f"{part}.{name}": value for name, value in stage.get(part, {}).items()}
    return ", ".join(
        f"`{name}` {f'{value:.3g}' if isinstance(value, float) else _as_text(value)}"
        for name, value in {**settings, **outcome, "seed": stage["seed"]}.items()
        if value is not None and name != "trainer"
    )


def _as_text(value: object) -> str:
    """Markdown that shows as the value itself, on one line. Entities make no link or tag."""
    words = " ".join(str(value).split())
    return re.sub(
        r"[\\`*_{}\[\]<>#|~&$!@]|:(?=/|\w+:)|(?<=www)\.", lambda m: f"&#{ord(m[0])};", words
    )
