#include "support/source/owners.hpp"

#include <algorithm>
#include <initializer_list>

#include "runtime/base/text.hpp"
#include "runtime/kokkos/names.hpp"
#include "support/source/binary_file.hpp"

namespace kp {
namespace {

using Words = std::initializer_list<std::string_view>;

bool starts_with_any(std::string_view text, Words starts) {
  return std::any_of(starts.begin(), starts.end(),
                     [&](std::string_view start) { return starts_with(text, start); });
}

bool contains_any(std::string_view text, Words parts) {
  return std::any_of(parts.begin(), parts.end(),
                     [&](std::string_view part) { return contains(text, part); });
}

/// Drops what is in angle or round brackets, but not the brackets that spell an operator.
std::string without_brackets(std::string_view name) {
  std::string kept;
  int depth = 0;
  for (std::size_t at = 0; at < name.size(); ++at) {
    if (ends_with(name.substr(0, at), "operator")) {
      const std::string_view rest = name.substr(at);
      const std::size_t length = starts_with(rest, "()") ? 2 : rest.find_first_not_of("<>=-*");
      if (depth == 0) kept += rest.substr(0, length);
      if (length >= rest.size()) break;
      at += length;
    }
    if (name[at] == '<' || name[at] == '(') ++depth;
    if (depth == 0) kept += name[at];
    if (depth > 0 && (name[at] == '>' || name[at] == ')')) --depth;
  }
  return kept;
}

}  // namespace

bool is_openmp_runtime(std::string_view path) {
  return starts_with_any(file_name_of(path), {"libgomp", "libomp.", "libomp-", "libiomp5",
                                              "libnvomp", "libcraymp", "libxlsmp"});
}

Owner owner_of_binary(std::string_view path) {
  const std::string_view name = file_name_of(path);
  if (starts_with_any(name, {"libkp_", "libkokkostools"})) return Owner::tools;
  if (starts_with_any(name, {"libkokkos", "libtrilinos_kokkos"})) return Owner::kokkos;
  const bool is_system_library =
      starts_with_any(path, {"/lib/", "/lib64/", "/usr/lib/", "/usr/lib64/"}) &&
      contains(name, ".so");
  const bool is_runtime = starts_with_any(
      name, {"libc.so", "libm.so", "libstdc++", "libc++", "libgcc_s", "libgfortran", "ld-linux",
             "libmpi", "libopen-", "libpmix", "libuc", "libfabric", "libcuda", "libamdhip", "["});
  return is_system_library || is_runtime || is_openmp_runtime(path) ? Owner::system : Owner::user;
}

Owner owner_of_source_file(std::string_view path) {
  if (starts_with_any(file_name_of(path),
                      {"Kokkos_", "KokkosExp_", "KokkosKernels_", "KokkosBlas", "KokkosSparse_",
                       "KokkosGraph_", "KokkosBatched_", "KokkosLapack_"}) ||
      contains_any(path, {"/desul/", "/__p0009_bits/", "/__p2630_bits/", "/__p2642_bits/"}))
    return Owner::kokkos;
  const bool is_system =
      starts_with(path, "/usr/include/") ||
      contains_any(path, {"/include/c++/", "/lib/gcc/", "/lib/clang/", "/include/crt/"});
  return is_system ? Owner::system : Owner::user;
}

Role role_of_source_file(std::string_view path) {
  const std::string_view name = file_name_of(path);
  if (owner_of_source_file(path) == Owner::system) return Role::unknown;
  if (starts_with_any(name, {"Kokkos_SharedAlloc", "Kokkos_ViewTracker", "Kokkos_HostSharedPtr"}))
    return Role::reference_count;
  if (contains(path, "/desul/") || contains(name, "Atomic")) return Role::atomic;
  if (starts_with_any(name, {"Kokkos_HostBarrier", "Kokkos_Spinwait"})) return Role::barrier;
  if (contains_any(name, {"UnorderedMap", "Bitset", "Kokkos_Random", "MemoryPool", "UniqueToken"}))
    return Role::container;
  if (contains_any(name, {"IterateTile", "MDRangePolicy"})) return Role::tiles;
  if (starts_with_any(name, {"Kokkos_HostThreadTeam", "Kokkos_ScratchSpace"})) return Role::teams;
  if (starts_with_any(name,
                      {"Kokkos_OpenMP", "Kokkos_Serial", "Kokkos_Threads", "Kokkos_Parallel"}))
    return Role::launch;
  const bool serves_any_caller = starts_with_any(
      name,
      {"Kokkos_Array", "Kokkos_MinMax", "Kokkos_Pair", "Kokkos_ExecPolicy", "Kokkos_Functor"});
  return serves_any_caller ? Role::unknown : Role::body;
}

Role role_of_function(std::string_view function) {
  if (contains(function, "SharedAllocation")) return Role::reference_count;
  if (starts_with_any(function, {"desul::", "__aarch64_cas", "__aarch64_ld", "__aarch64_swp"}))
    return Role::atomic;
  if (contains_any(function, {"Impl::HostBarrier", "Impl::host_thread_yield"}))
    return Role::barrier;
  if (contains(function, "Impl::HostThreadTeamData")) return Role::teams;
  return Role::unknown;
}

Owner owner_of_symbol(std::string_view symbol) {
  if (starts_with(symbol, "kokkosp_")) return Owner::tools;
  if (!starts_with(symbol, "_Z"))
    return symbol == "_start" || starts_with_any(symbol, {"__interceptor_", "__libc_"})
               ? Owner::system
               : Owner::user;
  // What says that a name is nested, local or const comes before its first part.
  const std::string_view name =
      symbol.substr(std::min(symbol.find_first_not_of("ZNKVROL", 2), symbol.size()));
  if (starts_with(name, "2kp")) return Owner::tools;
  if (starts_with_any(name, {"6Kokkos", "10KokkosBlas", "12KokkosSparse", "11KokkosGraph",
                             "13KokkosKernels", "13KokkosBatched", "12KokkosLapack", "5desul"}))
    return Owner::kokkos;
  return starts_with_any(name, {"S", "9__gnu_cxx", "6__asan", "6__tsan", "11__sanitizer"})
             ? Owner::system
             : Owner::user;
}

std::string function_named_by(std::string_view symbol) {
  constexpr std::size_t kLongest = 200;  // Of a name that is too long to demangle.
  const std::string whole = readable_symbol(symbol.substr(0, symbol.find_first_of(".@", 1)));
  std::string name = without_brackets(replace_all(whole, "(anonymous namespace)::", ""));
  name = replace_all(replace_all(name, " const", ""), "[abi:cxx11]", "");
  if (ends_with(name, " &") || ends_with(name, " &&")) name.resize(name.rfind(' '));
  // A template's name starts with the type that it returns.
  const std::size_t blank = name.rfind(' ', name.find("operator"));
  return name.substr(blank + 1, kLongest);
}

std::string_view without_scopes(std::string_view function) {
  return function.substr(function.rfind(':') + 1);
}

}  // namespace kp
