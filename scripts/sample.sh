#!/usr/bin/env bash
# Runs `dilbert analyze` on the packaged sample, and prints what it finds.
set -euo pipefail
source "$(dirname "$0")/environment.sh"
dilbert sample "$@"
