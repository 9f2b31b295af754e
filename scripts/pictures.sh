#!/usr/bin/env bash
# Makes the README's pictures: the HTML page of supraseal, and the gate's comment on the sample
# prover. Needs chromium, cmark-gfm and pngquant.
set -euo pipefail

if (($# == 0)); then
  echo "Usage: scripts/pictures.sh CURIO_CHECKOUT [--dep sppark=DIR --dep blst=DIR]" >&2
  exit 2
fi

root=$(cd "$(dirname "$0")/.." && pwd)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

photograph() { # NAME WIDTH,HEIGHT
  local flags=(--headless --disable-gpu --no-first-run --disable-background-networking
    --disable-component-update --disable-sync --hide-scrollbars "--user-data-dir=$work/profile")
  ((EUID != 0)) || flags+=(--no-sandbox)
  chromium "${flags[@]}" "--window-size=$2" "--screenshot=$work/$1.png" "file://$work/$1.html"
  pngquant --force --output "$root/docs/images/$1.png" 128 "$work/$1.png"
}

"$root/build/vramscope" map "$@" --scenario porep-32g --device rtx5070ti --format html -o "$work/report.html"
photograph report 1200,1090

cp -r "$root/fixtures/prover" "$work/prover"
cd "$work/prover"
sizes=(--scenario scenarios/large.toml --device t4)

# The change that the gate stops: one more buffer inside the lock.
"$root/build/vramscope" map . "${sizes[@]}" --format json -o ../base.json
sed -i 's/^    std::thread worker/    Scratch<uint32_t> d_blinds(Gpu::get(), 8 * witness_size);\n&/' prover.cu
"$root/build/vramscope" check . --baseline ../base.json --format markdown >../gate.md || (($? == 1))
{
  cat <<'HTML'
<meta charset="utf-8">
<style>
  body { margin: 8px; padding: 0 16px; border: 1px solid #d0d7de; border-radius: 6px; font: 14px/1.5 sans-serif; }
  table { border-collapse: collapse; }
  th, td { padding: 4px 10px; border: 1px solid #d0d7de; }
  code { padding: 1px 4px; border-radius: 4px; background: #eff1f3; }
</style>
HTML
  cmark-gfm --unsafe --extension table ../gate.md
} >../gate.html
photograph gate 900,420
