#!/usr/bin/env bash
# A slow program, the proof of its cure, and a wrong answer: tour.sh BUILD_FOLDER
set -euo pipefail
build=$(cd "${1:?name the build folder, such as build-examples}" && pwd)
program=$(cd "$(dirname "$0")" && pwd)/ci-project/heat.cpp
export PATH=$build/bin:$build/examples:$PATH
# Kokkos asks for this where it has OpenMP.
export OMP_PROC_BIND=${OMP_PROC_BIND:-spread} OMP_PLACES=${OMP_PLACES:-threads}
rm -rf "$build/quickstart"
mkdir "$build/quickstart"
cd "$build/quickstart"

part() { printf '\n======== %s\n' "$1"; }
typed() { printf '$ %s\n' "$*"; }
# Prints the line of the program that a file of kp's output names first.
blamed_line() {
  local line
  line=$(grep -o -m 1 'heat\.cpp:[0-9]*' "$1" | head -n 1) || return 0
  printf '\n%s: %s\n' "$line" "$(sed -n "${line#*:}s/^ *//p" "$program")"
}

part '1. Why is it slow?'
typed kp run -o slow -- heat 20 slow
kp run -o slow -- heat 20 slow 2>&1 | sed '/^Top kernels/,$d' | tee slow.txt
blamed_line slow.txt

part '2. Without that line, is it quicker? Three runs a side tell a gain from noise.'
for _ in 1 2; do kp run -o slow -- heat 20 slow &>/dev/null; done
for _ in 1 2 3; do kp run -o cured -- heat 20 &>/dev/null; done
typed kp diff slow cured
kp diff slow cured || (($? == 1))

part '3. Why is the answer wrong?'
typed heat 10 nan
heat 10 nan
typed kp check -- heat 10 nan
kp check -- heat 10 nan 2>&1 | sed -n '/^kp check/,$p' | tee wrong.txt || (($? == 1))
blamed_line wrong.txt

kp report slow --html report.html 2>/dev/null
printf '\nA page on the slow run is in %s\n' "$PWD/report.html"
