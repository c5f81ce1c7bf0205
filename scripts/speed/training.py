"""Training, through the Trainer on both sides."""

import statistics
import time
from collections.abc import Callable, Mapping
from functools import partial
from itertools import chain
from typing import Any

from dilbert_hf.cli.training import keep_freed_memory
from dilbert_hf.data.categories import read_categories
from dilbert_hf.data.inputs import Input
from dilbert_hf.data.records import Review
from dilbert_hf.recipes.settings import CmlmSettings, FinetuneSettings
from dilbert_hf.tagging.tags import TAGS
from speed.case import Case, Contender, Job, Round, operations_per_piece, raw_reviews

_UNSAVED = {"save_strategy": "no", "disable_tqdm": True, "use_cpu": True}
_BLOCK, _BLOCKS = 512, 4


class _Metered:
    """A collator that counts its seconds."""

    def __init__(self, collator: Callable[..., Any]) -> None:
        self.collator, self.seconds = collator, 0.0

    def __call__(self, rows: Any) -> Any:
        started = time.perf_counter()
        batch = self.collator(rows)
        self.seconds += time.perf_counter() - started
        return batch


def masked_lm(job: Job) -> Case:
    def collator_share(name: str, results: Mapping[str, list[Round]]) -> str:
        return f"collator {max(r.result / r.seconds for r in results[name]):.2%} of the time"

    texts, categories = raw_reviews(), read_categories("restaurants")
    contenders = {
        f"stock masked LM, {_BLOCKS} x {_BLOCK}": partial(_stock_masked_lm, job, texts),
        "`cmlm`": partial(_our_masked_lm, job, texts, categories),
    }
    return Case("Pieces", contenders, collator_share)


def fine_tuning(job: Job) -> Case:
    def scores(name: str, results: Mapping[str, list[Round]]) -> str:
        values = [100 * played.result for played in results[name]]
        return f"F1 {statistics.mean(values):.1f} ({', '.join(f'{x:.1f}' for x in values)})"

    splits = [Input(f"laptops:{part}").labeled("train") for part in ("train", "test")]
    contenders = {
        "stock `Trainer`, random order": partial(_fine_tuning, job, *splits, is_stock=True),
        "`finetune`": partial(_fine_tuning, job, *splits, is_stock=False),
    }
    return Case("Sentences", contenders, scores)


def _stock_masked_lm(job: Job, texts: list[str]) -> Contender:
    from transformers import AutoModelForMaskedLM, DataCollatorForLanguageModeling

    from dilbert_hf.encoders.loading import load_tokenizer

    tokenizer, model = load_tokenizer(job.model), AutoModelForMaskedLM.from_pretrained(job.model)
    ids = list(chain(*tokenizer(texts, add_special_tokens=False)["input_ids"]))
    room = min(_BLOCK, tokenizer.model_max_length) - 2
    rows = [
        {"input_ids": [tokenizer.cls_token_id, *ids[at : at + room], tokenizer.sep_token_id]}
        for at in range(0, len(ids) - room, room)
    ]
    options = {"max_steps": _steps(job, 1), "per_device_train_batch_size": _BLOCKS}
    return _pretraining(
        model,
        DataCollatorForLanguageModeling(tokenizer, mlm_probability=0.1),
        lambda collator, seed: _stock_train(job, model, rows, collator, seed, **options),
    )


def _our_masked_lm(job: Job, texts: list[str], categories: list[str]) -> Contender:
    from datasets import Dataset

    import dilbert_hf as dh
    from dilbert_hf.encoders.loading import load_tokenizer
    from dilbert_hf.pretraining.masked_lm import MaskedLM
    from dilbert_hf.training.trainer import train

    keep_freed_memory()  # as the commands do
    tokenizer, model = load_tokenizer(job.model), MaskedLM(job.model)
    table = dh.build_similarity(categories, texts[:1000])
    rows = Dataset.from_dict(dh.tokenize_for_masking({"text": texts}, tokenizer, table))
    settings = CmlmSettings(trainer={"max_steps": _steps(job, 2), **_UNSAVED})
    return _pretraining(
        model,
        dh.DataCollatorForCategoryMasking(tokenizer),
        lambda collator, seed: train(model, rows, collator, settings, seed, job.scratch),
    )


def _pretraining(model: Any, collator: Any, train: Callable[[_Metered, int], Any]) -> Contender:
    """A round is too short to hide setting up, so it is timed from first input to last update."""
    from torch.optim.optimizer import register_optimizer_step_post_hook

    counts: list[int] = []
    times: list[float] = []

    def on_input(_: Any, __: Any, inputs: dict[str, Any]) -> None:
        times.append(time.perf_counter())
        counts.append(int(inputs["attention_mask"].sum()))

    model.register_forward_pre_hook(on_input, with_kwargs=True)
    register_optimizer_step_post_hook(lambda *_: times.append(time.perf_counter()))

    def play(number: int) -> Round:
        del counts[:], times[:]
        train(metered := _Metered(collator), number)
        operations = 3 * sum(counts) * operations_per_piece(model)
        return Round(times[-1] - times[0], sum(counts), operations, metered.seconds)

    return play


def _fine_tuning(
    job: Job, labeled: list[Review], gold: list[Review], *, is_stock: bool
) -> Contender:
    """An epoch on the laptops' train split, scored on their test split; a seed for each round."""
    from transformers import DataCollatorForTokenClassification, set_seed

    from dilbert_hf.encoders.loading import load_tokenizer
    from dilbert_hf.extraction.extractor import AspectExtractor, tag_reviews
    from dilbert_hf.extraction.torch_backend import TorchBackend
    from dilbert_hf.tagging.loss import Conventions, LabelLoss, TaggerWithLoss
    from dilbert_hf.tagging.model import load_for_tagging
    from dilbert_hf.tagging.rows import collate, labeled_rows
    from dilbert_hf.tagging.scoring import score
    from dilbert_hf.training.trainer import train

    tokenizer = load_tokenizer(job.model)
    rows = list(labeled_rows(labeled, tokenizer))
    plain = [{"input_ids": r["input_ids"], "labels": r["columns"]["tags"].tolist()} for r in rows]
    if not is_stock:
        keep_freed_memory()  # as the commands do
    options = {"num_train_epochs": job.scale, "learning_rate": 3e-4}

    def play(seed: int) -> Round:
        set_seed(seed)
        model, started = load_for_tagging(job.model, TAGS), time.perf_counter()
        if is_stock:
            collator = DataCollatorForTokenClassification(tokenizer)
            _stock_train(
                job, model.stock, plain, collator, seed, per_device_train_batch_size=32, **options
            )
        else:
            settings = FinetuneSettings(trainer=options | _UNSAVED)
            network = TaggerWithLoss(model, [LabelLoss(0)], Conventions())
            train(network, rows, partial(collate, tokenizer=tokenizer), settings, seed, job.scratch)
        seconds = time.perf_counter() - started
        extractor = AspectExtractor(TorchBackend(model), tokenizer, model.config)
        f1 = score(gold, list(tag_reviews(extractor, gold)))["f1"]
        operations = (
            3 * job.scale * sum(row["length"] for row in rows) * operations_per_piece(model.stock)
        )
        return Round(seconds, job.scale * len(rows), operations, f1)

    return play


def _stock_train(job: Job, model: Any, rows: Any, collator: Any, seed: int, **options: Any) -> None:
    from transformers import Trainer, TrainingArguments

    args = TrainingArguments(job.scratch, seed=seed, **_UNSAVED, **options)
    Trainer(model, args, collator, rows).train()


def _steps(job: Job, usual: int) -> int:
    return max(1, round(job.scale * usual))
