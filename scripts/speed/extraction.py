"""Extraction. Each round takes another part of the texts, so the rounds cover them once."""

import time
from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import partial
from typing import Any

from dilbert_hf.data.inputs import Input
from dilbert_hf.data.records import Aspect, Review
from dilbert_hf.extraction import BACKENDS, FAST_BACKEND
from dilbert_hf.extraction.extractor import AspectExtractor
from speed.case import Case, Contender, Job, Round, operations_per_piece

_PIPELINE, _UNBATCHED = "stock `pipeline`, batch 32", "`torch`, unbatched"
_STUDENT = "student, `onnx-int8`"
_WHOLE_REVIEWS = 1500

_Parts = list[tuple[list[str], int]]  # each round's texts, and the operations that they need


def test_sentences(job: Job) -> Case:
    gold = Input("restaurants").labeled("test")
    gold = gold[: round(job.scale * len(gold))]
    parts = _parts(job, [review.text for review in gold])
    contenders: dict[str, Callable[[], Contender]] = {
        _PIPELINE: partial(_pipeline, job.model, parts),
        **_backends(job, parts),
    }
    if job.unbatched:
        contenders[_UNBATCHED] = partial(_extractor, job.model, "torch", parts, 1)
    in_order = [review for number in range(job.rounds) for review in gold[number :: job.rounds]]
    return Case("Sentences", contenders, partial(_accuracy, in_order))


def whole_reviews(job: Job) -> Case:
    """A domain's raw reviews are timed, and its test split is scored."""
    from dilbert_hf.data.corpus import HeldOutFilter
    from dilbert_hf.recipes.settings import DistilSettings
    from dilbert_hf.workflows.distilling import distil
    from dilbert_hf.workflows.evaluating import evaluate

    gold, raw = Input(job.domain).labeled("test"), list(Input(f"{job.domain}:raw").texts())
    student = job.student or job.scratch / "student"
    if not student.exists():
        unseen = list(map(HeldOutFilter(review.text for review in gold), raw))
        print(distil(job.model, Input(unseen, holds_texts=True), student, DistilSettings()))
    parts = _parts(job, raw[: round(job.scale * _WHOLE_REVIEWS)])
    contenders: dict[str, Callable[[], Contender]] = {
        _PIPELINE: partial(_pipeline, job.model, parts),
        "stock `pipeline`, batch 1": partial(_pipeline, job.model, parts, 1),
        **_backends(job, parts),
        _STUDENT: partial(_extractor, str(student), FAST_BACKEND, [(t, 0) for t, _ in parts]),
    }
    scored = {"`torch`": (job.model, "torch"), _STUDENT: (str(student), FAST_BACKEND)}
    scored["`onnx-int8`"] = str(job.scratch / "export"), "onnx-int8"

    def accuracy(name: str, _: Mapping[str, list[Round]]) -> str:
        if name not in scored:
            return ""
        scores = evaluate(scored[name][0], gold, backend=scored[name][1])
        kinds = {"F1": scores, "with sentiment": scores.get("with_sentiment")}
        kinds["triplets"] = scores.get("triplets")
        return ", ".join(f"{kind} {100 * x['f1']:.1f}" for kind, x in kinds.items() if x)

    return Case("Reviews", contenders, accuracy)


def _parts(job: Job, texts: list[str]) -> _Parts:
    from dilbert_hf.encoders.loading import load_tokenizer
    from dilbert_hf.extraction.torch_backend import load_tagger

    tokenizer, cost = load_tokenizer(job.model), operations_per_piece(load_tagger(job.model))
    parts = [texts[number :: job.rounds] for number in range(job.rounds)]
    return [(part, cost * sum(map(len, tokenizer(part)["input_ids"]))) for part in parts]


def _backends(job: Job, parts: _Parts) -> dict[str, Callable[[], Contender]]:
    from dilbert_hf.extraction.export import export_tagger

    export_tagger(job.model, export := job.scratch / "export")
    return {
        f"`{name}`": partial(_extractor, job.model if name == "torch" else str(export), name, parts)
        for name in BACKENDS
    }


def _pipeline(model: str, parts: _Parts, batch_size: int = 32) -> Contender:
    from transformers import pipeline

    tag = pipeline("token-classification", model, aggregation_strategy="first", device="cpu")
    return _timed(partial(tag, batch_size=batch_size), parts)


def _extractor(model: str, backend: str, parts: _Parts, batch_size: int | None = None) -> Contender:
    extractor = AspectExtractor.from_pretrained(model, backend=backend, device="cpu")
    return _timed(partial(extractor, batch_size=batch_size), parts)


def _timed(tag: Callable[[list[str]], Any], parts: _Parts) -> Contender:
    tag(parts[0][0][:16])  # warms up

    def play(number: int) -> Round:
        texts, operations = parts[number]
        started = time.perf_counter()
        found = tag(texts)
        return Round(time.perf_counter() - started, len(texts), operations, found)

    return play


def _accuracy(gold: list[Review], name: str, results: Mapping[str, list[Round]]) -> str:
    from dilbert_hf.tagging.scoring import score

    def found_by(name: str) -> list[Review]:
        outputs = (output for played in results[name] for output in played.result)
        spans = (output if name == _PIPELINE else output["aspects"] for output in outputs)
        return [
            replace(
                r,
                aspects=tuple(
                    Aspect(r.text[a["start"] : a["end"]], a["start"], a["end"]) for a in found
                ),
            )
            for r, found in zip(gold, spans, strict=True)
        ]

    found = found_by(name)
    differing = sum(a != b for a, b in zip(found, found_by("`torch`"), strict=True))
    remark = f"F1 {100 * score(gold, found)['f1']:.2f}"
    return remark + f"; {differing} sentences differ from `torch`" * (name != "`torch`")
