#!/usr/bin/env bash
# The pre-commit hooks' entry: runs the vramscope on PATH, or else gets one.
set -euo pipefail

vramscope=$(command -v vramscope || "$(dirname "$0")/get-program.sh")

# What `check` compares with. Under --all-files the tree is clean, so HEAD would show nothing.
base() {
  if [[ -n ${PRE_COMMIT_FROM_REF:-} ]]; then
    echo "$PRE_COMMIT_FROM_REF"
    return
  fi
  if git diff --quiet HEAD; then
    local revision fork
    for revision in "origin/${GITHUB_BASE_REF:-HEAD}" origin/main origin/master HEAD^; do
      if fork=$(git merge-base "$revision" HEAD 2>/dev/null) && [[ $fork != $(git rev-parse HEAD) ]]; then
        echo "$fork"
        return
      fi
    done
    if [[ $(git rev-parse --is-shallow-repository) == true ]]; then
      echo "vramscope: this clone has no commit to compare with; run git fetch --deepen 1" >&2
      return 2
    fi
  fi
  echo HEAD
}

if [[ ${1:-} == check && " $* " != *" --base"* ]]; then
  against=$(base)
  set -- "$1" --base "$against" "${@:2}"
fi
exec "$vramscope" "$@"
