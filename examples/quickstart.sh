#!/usr/bin/env bash
# Builds the tools, and profiles a small solver with them. Arguments go to CMake.
set -euo pipefail
cd "$(dirname "$0")/.."
# shellcheck source=cmake/packages.sh
source cmake/packages.sh

need_packages "${tool_packages[@]}"
cmake --preset examples "$@"
cmake --build build-examples --parallel "$(nproc)"

build=$PWD/build-examples
results=$build/quickstart
rm -rf "$results"

printf '\n==== With kp: kp run -- ./conjugate_gradient\n'
"$build/bin/kp" run -o "$results/profile" -- "$build/examples/conjugate_gradient"
"$build/bin/kp" report "$results/profile" --html "$results/report.html"

printf '\n==== Without kp: export KOKKOS_TOOLS_LIBS="kp_space_time_stack.so;kp_memory_usage.so"\n'
export KOKKOS_TOOLS_LIBS="$build/lib/kp_space_time_stack.so;kp_memory_usage.so"
export KOKKOS_PROFILE_LIBRARY=$KOKKOS_TOOLS_LIBS # Kokkos up to 3.6 reads only this one.
KOKKOS_TOOLS_OUTPUT_DIR=$results/plain "$build/examples/conjugate_gradient" --kokkos-tools-args=1
tail -n +1 "$results"/plain/*
