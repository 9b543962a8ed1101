#!/usr/bin/env bash
# Builds the tools, and shows what they find in a small program. Arguments go to CMake.
set -euo pipefail
cd "$(dirname "$0")/.."
# shellcheck source=cmake/packages.sh
source cmake/packages.sh

need_packages "${tool_packages[@]}"
cmake --preset examples "$@"
cmake --build build-examples --parallel "$(nproc)"
examples/tour.sh build-examples
