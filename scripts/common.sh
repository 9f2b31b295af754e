# shellcheck shell=bash
# What the other scripts share. They source this file, and then run from the top of the checkout.

cd "$(dirname "${BASH_SOURCE[0]}")/.." || exit 2

# Holds the tools, where they come from conda-forge and not from the system.
environment=$PWD/build/env
PATH=$environment/bin:$PATH

project_version() { sed -n 's/^project(vramscope VERSION \([0-9.]*\).*/\1/p' CMakeLists.txt; }

archive_name() { echo "vramscope-$(project_version)-linux-x86_64"; }

# conda_install PREFIX PACKAGE...: makes PREFIX hold these packages of conda-forge.
conda_install() {
  local prefix=$1 tool action=create
  shift
  [[ ! -d $prefix/conda-meta ]] || action=install
  for tool in micromamba mamba conda; do
    command -v "$tool" > /dev/null || continue
    "$tool" "$action" --yes --quiet --prefix "$prefix" --override-channels \
      --channel conda-forge "$@" >&2
    return
  done
  echo "This needs micromamba, mamba or conda on PATH. micromamba is one file, and needs no root." >&2
  return 2
}
