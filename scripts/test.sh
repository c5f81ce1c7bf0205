#!/usr/bin/env bash
# Every check: ruff on all code, then mypy on the source beside pytest, which gets any arguments.
set -euo pipefail
source "$(dirname "$0")/environment.sh"
ruff check .
ruff format --check .
mypy &
types=$!
pytest --numprocesses 2 --dist loadfile --no-loadscope-reorder "$@"
wait $types || { echo "mypy failed; its errors stand above, among pytest's output." >&2; exit 1; }
