#!/usr/bin/env bash
# Adapts a small encoder on the packaged sample and prints the aspects that it finds.
set -euo pipefail
source "$(dirname "$0")/environment.sh"
dilbert sample "$@"
