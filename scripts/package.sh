#!/usr/bin/env bash
# Usage: package.sh (conda | archive | deb)...
# Writes packages to build/dist. The archive is made from the conda package, so name that first.
set -euo pipefail
# shellcheck source=scripts/common.sh
source "$(dirname "$0")/common.sh"

dist=$PWD/build/dist
work=$PWD/build/packaging
mkdir -p "$dist" "$work"

package_conda() {
  conda_install "$work/tools" rattler-build cmake nodejs
  # The recipe's own build needs no network.
  PATH=$work/tools/bin:$PATH cmake -D "VRAMSCOPE_PACKAGES=$work/npm" -P cmake/TreeSitter.cmake
  rm -f "$work"/channel/linux-64/*.conda
  VRAMSCOPE_VERSION=$(project_version) "$work/tools/bin/rattler-build" build \
    --recipe packaging/conda/recipe.yaml --channel conda-forge --output-dir "$work/channel"
  cp "$work"/channel/linux-64/*.conda "$dist"
}

# The conda package, and the libraries of its environment that the program loads.
package_archive() {
  local name prefix=$work/installed library record top
  name=$(archive_name)
  top=$work/$name
  rm -rf "$prefix" "$top"
  conda_install "$prefix" "file://$work/channel::vramscope=$(project_version)"
  mkdir -p "$top"/{bin,lib,share/doc}
  cp "$prefix/bin/vramscope" "$top/bin"
  cp -R "$prefix/lib/vramscope" "$top/lib"
  cp -R "$prefix"/share/{vramscope,bash-completion,fish} "$top/share"
  cp -R "$prefix/share/doc/vramscope" "$top/share/doc"
  for library in $(ldd "$prefix/bin/vramscope" | awk '{ print $1 }'); do
    [[ ! -f $prefix/lib/$library ]] || cp -L "$prefix/lib/$library" "$top/lib"
  done
  for record in "$prefix"/conda-meta/*.json; do
    library=$(sed -n 's/.*"extracted_package_dir": *"\([^"]*\)".*/\1/p' "$record")
    [[ -d $library/info/licenses ]] || continue
    mkdir -p "$top/share/doc/vramscope/licenses"
    cp -RL "$library/info/licenses" "$top/share/doc/vramscope/licenses/${library##*/}"
  done
  tar --create --gzip --sort=name --owner=0 --group=0 --file "$dist/$name.tar.gz" -C "$work" "$name"
  (cd "$dist" && sha256sum "$name.tar.gz" > "$name.tar.gz.sha256")
}

package_deb() {
  scripts/install-packages.sh
  scripts/build.sh
  cpack --config build/CPackConfig.cmake -B "$work"
  mv "$work"/*.deb "$dist"
}

(($#)) || set -- usage
for kind; do
  case $kind in
    conda) package_conda ;;
    archive) package_archive ;;
    deb) package_deb ;;
    *) echo "Usage: package.sh (conda | archive | deb)..." >&2 && exit 2 ;;
  esac
done
