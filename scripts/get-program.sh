#!/usr/bin/env bash
# Prints the path of a vramscope of this checkout's version: from its release's archive, which is
# kept for the next time, or built here if there is no release.
#
# VRAMSCOPE_RELEASES is the URL that holds vVERSION/ARCHIVE. Default: the releases of `origin`.
set -euo pipefail
# shellcheck source=scripts/common.sh
source "$(dirname "$0")/common.sh"

name=$(archive_name)
home=$PWD/build/release

default_releases() {
  local origin
  origin=$(git config --file .git/config remote.origin.url 2> /dev/null) || return 0
  [[ $origin != https://* ]] || echo "${origin%.git}/releases/download"
}

# Returns 1 if there is no such file. Any other failure ends the script.
download() {
  local code status=0 url
  url=$releases/v$(project_version)/$1
  code=$(curl --silent --fail --location --retry 3 --write-out '%{http_code}' \
    --output "$scratch/$1" "$url") || status=$?
  ((status != 0)) || return 0
  # 37 is curl's status for a local file that does not exist.
  [[ $code != 404 && $status != 37 ]] || return 1
  echo "vramscope: cannot download $url (curl's status is $status); try again" >&2
  exit 2
}

releases=${VRAMSCOPE_RELEASES:-$(default_releases)}
if [[ ! -d $home/$name && -n $releases && $(uname -m) == x86_64 ]]; then
  mkdir -p "$home"
  scratch=$(mktemp -d "$home/download.XXXXXX")
  trap 'rm -rf "$scratch"' EXIT
  if download "$name.tar.gz"; then
    if ! download "$name.tar.gz.sha256" ||
      ! (cd "$scratch" && sha256sum "$name.tar.gz" | cmp --silent - "$name.tar.gz.sha256"); then
      echo "vramscope: $name.tar.gz does not match its checksum, so it is not used" >&2
      exit 2
    fi
    tar --extract --gzip --file "$scratch/$name.tar.gz" -C "$scratch"
    mv --no-target-directory "$scratch/$name" "$home/$name" || [[ -d $home/$name ]]
  fi
fi

if [[ -d $home/$name ]]; then
  echo "$home/$name/bin/vramscope"
  exit
fi
echo "vramscope: there is no release of $name, so it is built here" >&2
scripts/install-packages.sh >&2
scripts/build.sh -DVRAMSCOPE_TESTS=OFF
echo "$PWD/build/vramscope"
