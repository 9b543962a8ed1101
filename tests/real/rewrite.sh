#!/usr/bin/env bash
# rewrite.sh [KP [FOLDER]]: writes what kp says of each stored run, by default over the expected reports.
set -euo pipefail
here=$(cd "$(dirname "$0")" && pwd)
kp=$(realpath "${1:-$here/../../build-tests/bin/kp}")
out=$(realpath "${2:-$here/expected}")
export COLUMNS=120
cd "$here"

for run in */; do
  if [[ $run != expected/ ]]; then "$kp" report "$run" >"$out/${run%/}.txt"; fi
done
"$kp" scale sparta sparta-2-ranks-beside-build >"$out/scale-sparta.txt"
# Status 1 is a verdict too.
"$kp" diff lulesh lulesh-busy >"$out/diff-lulesh-busy.txt" || (($? == 1))
"$kp" diff lulesh-gpu lulesh-gpu-no-cupti >"$out/diff-lulesh-no-cupti.txt" || (($? == 1))
