"""`python -m dilbert_hf`, which is also what `accelerate launch -m dilbert_hf` runs."""

import sys

from dilbert_hf.cli import main

if __name__ == "__main__":
    sys.exit(main())
