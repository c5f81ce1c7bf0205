"""Speed against stock baselines, side by side. Run it on Linux, with nothing else running.

    python scripts/benchmark_speed.py extraction --model TAGGER

Each contender has a process of its own, so that its peak memory is its own. They take turns, a
round at a time. A ratio is the median, over the rounds, of its rate to the first contender's.
"""

import argparse
import statistics
import sys
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from contextlib import ExitStack
from multiprocessing import get_context
from pathlib import Path
from tempfile import TemporaryDirectory

from dilbert_hf.cli import report_to_standard_error
from dilbert_hf.errors import DilbertError
from speed import extraction, preparation, training
from speed.case import Case, Contender, Job, Round

CASES: dict[str, Callable[[Job], Case]] = {
    "extraction": extraction.test_sentences,
    "reviews": extraction.whole_reviews,
    "cmlm": training.masked_lm,
    "finetune": training.fine_tuning,
    "similarity": preparation.similarity_and_labels,
}

_contender: Contender  # in each worker, its own


def start(make: Callable[[], Contender]) -> None:
    global _contender
    sys.stdout = sys.stderr
    _contender = make()


def play(number: int) -> tuple[Round, int]:
    played = _contender(number)
    kilobytes = Path("/proc/self/status").read_text().partition("VmHWM:")[2].split()[0]
    return played, int(kilobytes) >> 10


def matrix_multiply_rate() -> float:
    """The best of several products of float32 matrices, in operations a second."""
    import torch

    left, right, seconds = torch.randn(2048, 768), torch.randn(768, 3072), []
    for _ in range(15):
        started = time.perf_counter()
        left @ right
        seconds.append(time.perf_counter() - started)
    return 2 * left.numel() * right.shape[1] / min(seconds)


def compare(case: Case, rounds: int) -> None:
    results: dict[str, list[Round]] = {name: [] for name in case.contenders}
    peaks = {}
    with ExitStack() as stack:
        workers = {
            name: stack.enter_context(ProcessPoolExecutor(1, get_context("spawn")))
            for name in case.contenders
        }
        for name, make in case.contenders.items():
            workers[name].submit(start, make).result()
        for number in range(rounds):
            for name, worker in workers.items():
                played, peaks[name] = worker.submit(play, number).result()
                results[name].append(played)
    ceiling = matrix_multiply_rate()
    print(f"Matrix multiplication: {ceiling / 1e9:.0f} GFLOPS\n")
    print(f"| Contender | {case.unit} a second | Ratio | Peak MB | Share of that rate | |")
    print("|---" * 6 + "|")
    baseline = next(iter(results.values()))
    for name, own in results.items():
        rate = statistics.median(r.rate for r in own)
        ratios = [r.rate / stock.rate for r, stock in zip(own, baseline, strict=True)]
        share = statistics.median(r.operations / r.seconds for r in own) / ceiling
        cells = [
            name,
            f"{rate:,.{0 if rate > 20 else 1}f}",
            f"{statistics.median(ratios):.2f} ({min(ratios):.2f} to {max(ratios):.2f})",
            f"{peaks[name]:,}",
            f"{share:.0%}" if share else "",
            case.remark(name, results),
        ]
        print(f"| {' | '.join(cells)} |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("case", choices=CASES)
    parser.add_argument("--model", required=True, help="a tagger to extract with, or an encoder")
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--scale", type=float, default=1, help="multiplies the work of a round")
    parser.add_argument(
        "--unbatched", action="store_true", help="also extract a sentence at a time"
    )
    parser.add_argument("--domain", default="grocery", help="the named set of whole reviews")
    parser.add_argument("--student", type=Path, help="where to keep the student between runs")
    args = parser.parse_args()
    report_to_standard_error()
    with TemporaryDirectory() as scratch:
        options = args.unbatched, Path(scratch), args.domain, args.student
        job = Job(args.model, args.rounds, args.scale, *options)
        compare(CASES[args.case](job), args.rounds)


if __name__ == "__main__":
    try:
        main()
    except DilbertError as error:
        sys.exit(f"benchmark_speed: {error}")
