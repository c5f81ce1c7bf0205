"""Push a checkpoint and its card: `python scripts/push_to_hub.py DIR REPO_ID [--public]`."""

import sys

from dilbert_hf.cli import main

if __name__ == "__main__":
    sys.exit(main(["push", *sys.argv[1:]]))
