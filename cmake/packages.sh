#!/usr/bin/env bash
# Sourced by examples/quickstart.sh, tests/run.sh and .ci/run.

tool_packages=(g++ cmake ninja-build libfmt-dev nlohmann-json3-dev rapidjson-dev libfast-float-dev
  libcli11-dev libprotozero-dev libdw-dev libcapstone-dev)

# Older releases lack it, and only kp check --races and the verdicts on x86-64 need it.
if apt-cache show libzydis-dev >/dev/null 2>&1; then tool_packages+=(libzydis-dev); fi

# One Boost's headers would displace another's, and Debian 12's usual ones are too old.
if [[ ! -d /usr/include/boost ]]; then
  if grep -qs '^12\.' /etc/debian_version; then tool_packages+=(libboost1.81-dev); else tool_packages+=(libboost-dev); fi
fi

# A Kokkos that the user names takes the place of Debian's.
if [[ -z "${Kokkos_ROOT:-}" && "$*" != *Kokkos_ROOT* && "$*" != *Kokkos_DIR* ]]; then
  tool_packages+=(libtrilinos-kokkos-dev)
fi

# Installs those of the Debian packages that are missing. Where it cannot, it says what is needed
# and carries on: they may have come from modules or Spack, and CMake names what it cannot find.
need_packages() {
  if ! command -v apt-get >/dev/null; then
    echo "This needs what Debian calls: $*" >&2
    return
  fi
  local package missing=() as_root=()
  for package in "$@"; do
    [[ "$(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null)" == installed ]] || missing+=("$package")
  done
  ((${#missing[@]})) || return 0
  if ((EUID != 0)); then
    if ! sudo -n true 2>/dev/null && ! { [[ -t 0 ]] && sudo -v; }; then
      echo "Without root these cannot be installed: apt-get install ${missing[*]}" >&2
      return
    fi
    as_root=(sudo)
  fi
  "${as_root[@]}" apt-get update -qq
  "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "${missing[@]}"
}
