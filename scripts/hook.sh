#!/usr/bin/env bash
# The pre-commit hooks' entry: runs the vramscope on PATH, or else gets one.
set -euo pipefail

vramscope=$(command -v vramscope || "$(dirname "$0")/get-program.sh")
exec "$vramscope" "$@"
