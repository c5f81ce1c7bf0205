"""Score the categories of `analyze` on reviews whose complaints have topics.

    python scripts/benchmark_topics.py --fabsa fabsa_dataset.csv --tweets Tweets.csv

docs/benchmark.md says where the files are. `--bertopic` needs that package.
"""

import argparse
import sys
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

import topic_sets
from dilbert_hf import DilbertError, analyze
from dilbert_hf.allocator import keep_freed_memory
from dilbert_hf.data.records import COMPLAINING
from dilbert_hf.workflows.analyzing import Analysis
from results import ROOT
from topic_sets import TopicSet

LABELED = 200


def complaints(analysis: Analysis) -> pd.DataFrame:
    return analysis.table[analysis.categories].isin(COMPLAINING)


def f1_of_each_pair(true: pd.DataFrame, found: pd.DataFrame) -> np.ndarray:
    one, other = true.to_numpy(float), found.loc[true.index].to_numpy(float)
    return 2 * one.T @ other / np.add.outer(one.sum(axis=0), other.sum(axis=0)).clip(1)


def named_scores(true: pd.DataFrame, found: pd.DataFrame) -> str:
    """Misplaced is half the summed difference of the topics' shares of all complaints."""
    f1 = f1_of_each_pair(true, found[true.columns]).diagonal().mean()
    shares = [x.sum() / x.sum().sum() for x in (true, found.loc[true.index, true.columns])]
    return f"macro F1 {100 * f1:.1f}, misplaced {(shares[0] - shares[1]).abs().sum() / 2:.0%}"


def best_scores(true: pd.DataFrame, found: pd.DataFrame) -> str:
    f1 = f1_of_each_pair(true, found).max(axis=1).mean()
    return f"mean best F1 {100 * f1:.1f}, with {found.shape[1]} categories"


def of_analyze(data: TopicSet, folder: Path, draws: int) -> Iterator[tuple[str, str]]:
    true, run = data.complaints, partial(analyze, data.texts, folder)
    (folder / "categories.yaml").unlink(missing_ok=True)
    yield "no names", best_scores(true, complaints(run(labels="")))
    if len(true) < len(data.texts):
        return
    yield "names", named_scores(true, complaints(run(categories=list(true))))
    for seed in range(draws):
        rows = true.sample(LABELED, random_state=seed)
        sheet = rows.replace({True: "negative", False: ""})
        analysis = run(labels=sheet.assign(text=data.texts, **{"drawn at random": "yes"}))
        corrected = {
            x["category"]: x["corrected"] for x in analysis.findings["labels"]["categories"]
        }
        holds = sum(x["low"] <= true[name].mean() <= x["high"] for name, x in corrected.items())
        scores = named_scores(true.drop(rows.index), complaints(analysis))
        yield (
            f"{LABELED} labels, draw {seed}",
            f"{scores}, {holds} of {len(corrected)} intervals hold",
        )


def of_bertopic(data: TopicSet) -> tuple[str, str]:
    """With its defaults, on whole reviews. Its outliers are in no topic."""
    from bertopic import BERTopic

    topics, _ = BERTopic().fit_transform(list(data.texts.fillna("")))
    found = pd.get_dummies(pd.Series(topics)).drop(columns=-1, errors="ignore")
    return "BERTopic", best_scores(data.complaints, found)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--fabsa", type=Path)
    parser.add_argument("--tweets", type=Path)
    parser.add_argument("--themed", type=Path, help="NAME.csv, beside NAME-themes.json")
    parser.add_argument("--draws", type=int, default=3, help="of the labelled reviews")
    parser.add_argument("--bertopic", action="store_true", help="score that instead")
    parser.add_argument("--runs", type=Path, default=ROOT / "runs" / "topics")
    args = parser.parse_args()
    keep_freed_memory()
    for name in ("fabsa", "tweets", "themed"):
        if path := getattr(args, name):
            data = getattr(topic_sets, name)(path)
            scores = of_analyze(data, args.runs / name, args.draws)
            for given, score in [of_bertopic(data)] if args.bertopic else scores:
                print(f"{data.name}, {given}: {score}", flush=True)


if __name__ == "__main__":
    try:
        main()
    except DilbertError as error:
        sys.exit(f"benchmark: {error}")
