"""Train the benchmark's taggers for restaurants, laptops and hotels, and push them.

    python scripts/publish_models.py --namespace MY_NAME    # or with none, only train

Either way their cards are copied into model_cards/.
"""

import argparse
import shutil
import sys
from pathlib import Path

from dilbert_hf.cli import main as dilbert

ROOT = Path(__file__).resolve().parent.parent
SOURCES = {"restaurants": "laptops", "laptops": "restaurants", "hotels": "restaurants"}


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--namespace", help="the Hub user or organisation to push to")
    parser.add_argument("--runs", type=Path, default=ROOT / "runs" / "published")
    parser.add_argument("--cards", type=Path, default=ROOT / "model_cards")
    parser.epilog = "Other flags, such as --public, go to `dilbert adapt`."
    args, adapt_flags = parser.parse_known_args()
    for target, source in SOURCES.items():
        command = ["adapt", "--source", source, "--output", str(args.runs / target), *adapt_flags]
        command += ["--target", target, "--categories", target, "--eval", f"{target}:test"]
        if args.namespace:
            command += ["--push-to-hub", f"{args.namespace}/dilbert-{target}"]
        if status := dilbert(command):
            return status
        shutil.copyfile(args.runs / target / "model" / "README.md", args.cards / f"{target}.md")
    return 0


if __name__ == "__main__":
    sys.exit(main())
