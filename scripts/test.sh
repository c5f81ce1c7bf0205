#!/usr/bin/env bash
# Every check: ruff on all code, mypy on the source, then pytest, which gets any arguments.
set -euo pipefail
source "$(dirname "$0")/environment.sh"
ruff check .
ruff format --check .
mypy
pytest --numprocesses 2 --dist loadfile "$@"
