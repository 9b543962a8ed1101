#!/usr/bin/env bash
# Builds everything and runs the tests.
#
#   tests/run.sh [tests|address|thread] [CMAKE ARGUMENT]...
set -euo pipefail
cd "$(dirname "$0")/.."
# shellcheck source=cmake/packages.sh
source cmake/packages.sh

preset=tests
if [[ $# -gt 0 && $1 != -* ]]; then
  preset=$1
  shift
fi

packages=("${tool_packages[@]}" binutils groff-base jq libgtest-dev libgmock-dev librapidcheck-dev libbenchmark-dev
  python3-jsonschema protobuf-compiler libpapi-dev papi-tools systemtap-sdt-dev libopenmpi-dev openmpi-bin
  libomp-dev libzydis-dev libmpich-dev mpich python3-mpi4py gfortran pkg-config libtrilinos-{tpetra,belos,teuchos,kokkos,kokkos-kernels}-dev)
[[ $preset == tests ]] || packages+=(clang libclang-rt-dev lld)
need_packages "${packages[@]}"

# The sanitizers guess the size of a loaded library's thread-local storage from its address. The
# guess is sometimes wrong, and LeakSanitizer then crashes.
export ASAN_OPTIONS=intercept_tls_get_addr=0:${ASAN_OPTIONS:-}

cmake --preset "$preset" "$@"
cmake --build "build-$preset" --parallel "$(nproc)"
ctest --test-dir "build-$preset" --parallel "$(nproc)" --output-on-failure
