#!/usr/bin/env bash
# Runs every linter and fails if one does. Needs a finished build in build/.
set -uo pipefail
cd "$(dirname "$0")/.." || exit

folders=(analyzer benchmarks cli harness matchers reports rules support tests)
failed=()

run() {
  local name=$1
  shift
  echo "== $name"
  "$@" || failed+=("$name")
}

check_format() {
  find "${folders[@]}" \( -name '*.cpp' -o -name '*.h' \) -print0 |
    xargs -0 clang-format-22 --dry-run --Werror
}

check_shell() {
  find scripts benchmarks fixtures harness tests .ci -type f \( -name '*.sh' -o -path .ci/run \) -print0 |
    xargs -0 shellcheck && build/vramscope completion bash | shellcheck --shell=bash -
}

check_javascript() {
  find data -name '*.js' -print0 |
    xargs -0 --no-run-if-empty tsc --allowJs --checkJs --noEmit --strict --target es2020 \
      --lib es2020,dom,dom.iterable
}

# actionlint reads an action through a workflow that uses it.
check_action() {
  local project status
  project=$(mktemp -d)
  mkdir -p "$project/.git" "$project/.github/workflows"
  cp action.yml "$project"
  sed 's|uses: OWNER/vramscope@.*|uses: ./|' docs/examples/github-workflow.yml \
    > "$project/.github/workflows/gate.yml"
  (cd "$project" && actionlint)
  status=$?
  rm -r "$project"
  return "$status"
}

check_tidy() {
  run-clang-tidy-22 -p build -quiet -hide-progress -j "$(nproc)" \
    -extra-arg=-Wno-unknown-warning-option -extra-arg=-Wno-deprecated-declarations \
    -source-filter '^(?!.*/cmake_pch).*\.cpp$'
}

run clang-format check_format
run shellcheck check_shell
run tsc check_javascript
if command -v actionlint > /dev/null; then
  run actionlint check_action
else
  echo "== actionlint: skipped, it is not installed"
fi
run clang-tidy check_tidy

if ((${#failed[@]})); then
  echo "Failed: ${failed[*]}" >&2
  exit 1
fi
