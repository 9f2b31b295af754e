#!/usr/bin/env bash
# Runs every linter and fails if one does. Needs a finished build in build/.
set -uo pipefail
# shellcheck source=scripts/common.sh
source "$(dirname "$0")/common.sh"

folders=(analyzer benchmarks cli harness matchers project reports rules rust support tests)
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
  find scripts packaging benchmarks fixtures harness tests .ci -type f \( -name '*.sh' -o -path .ci/run \) -print0 |
    xargs -0 shellcheck --external-sources && build/vramscope completion bash | shellcheck --shell=bash -
}

check_javascript() {
  find data -name '*.js' -print0 |
    xargs -0 --no-run-if-empty tsc --allowJs --checkJs --noEmit --strict --target es2020 \
      --lib es2020,dom,dom.iterable
}

# Debian 12 has no actionlint; conda-forge does.
find_actionlint() {
  PATH=$PATH:$PWD/build/actionlint/bin
  command -v actionlint > /dev/null && return
  conda_install "$PWD/build/actionlint" actionlint=1.7.12
}

# actionlint reads an action through a workflow that uses it.
check_action() {
  local project status
  project=$(mktemp -d)
  mkdir -p "$project/.git" "$project/.github/workflows"
  cp action.yml "$project"
  cp .github/workflows/* "$project/.github/workflows"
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
if find_actionlint; then
  run actionlint check_action
else
  echo "== actionlint: skipped, it is not installed and could not be fetched"
fi
run clang-tidy check_tidy

if ((${#failed[@]})); then
  echo "Failed: ${failed[*]}" >&2
  exit 1
fi
