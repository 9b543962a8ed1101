// The preloaded library. Every process of a job inherits it, so it has no constructor and needs
// nothing but the C library. Until the tool arrives it only passes calls on.
#include "preload.hpp"

#include <dlfcn.h>
#include <link.h>

#include <cstdio>
#include <cstring>

namespace kp::mpi {
namespace {

/// The path of the loaded library that is `skip`th among those with `mpi` in their names.
const char* library_of_mpi(int skip) {
  struct Search {
    int skip;
    const char* path;
  } search{skip, nullptr};
  dl_iterate_phdr(
      [](dl_phdr_info* library, std::size_t /*size*/, void* data) {
        auto& it = *static_cast<Search*>(data);
        const char* file = std::strrchr(library->dlpi_name, '/');
        if (file == nullptr || std::strstr(file, "mpi") == nullptr ||
            std::strstr(file, "kp_") != nullptr || it.skip-- > 0)
          return 0;
        it.path = library->dlpi_name;
        return 1;
      },
      &search);
  return search.path;
}

/// Two may be loaded, since a tool that was built with MPI brings its own.
bool is_running_mpi(void* library) {
  const auto ask = reinterpret_cast<int (*)(int*)>(dlsym(library, "PMPI_Initialized"));
  int has_started = 0;
  return ask != nullptr && ask(&has_started) == 0 && has_started != 0;
}

void* find(const char* symbol) {
  void* address = dlsym(RTLD_NEXT, symbol);
  // Python loads its modules, and their MPI, out of the global scope.
  for (int index = 0; address == nullptr; ++index) {
    const char* path = library_of_mpi(index);
    if (path == nullptr) break;
    void* library = dlopen(path, RTLD_LAZY | RTLD_NOLOAD);
    address = library != nullptr && is_running_mpi(library) ? dlsym(library, symbol) : nullptr;
    if (library != nullptr && address == nullptr) dlclose(library);
  }
  return address;
}

// A call counts once, though it may come by again: as PMPI_ from a later wrapper, or from within
// MPI.
[[gnu::tls_model("initial-exec")]] __thread bool t_is_in_call = false;

}  // namespace

// MPI_Init and MPI_Initialized are left out, since programs look for them to learn if MPI is there.
extern "C" {
[[gnu::visibility("default")]] Preload kp_mpi_preload_v1{kTable.size(), find, {nullptr}};
}

namespace {

[[gnu::noinline]] int pass_on(Number call, const char* symbol, std::atomic<Function>& known,
                              Arguments& arguments) {
  Function next = known.load(std::memory_order_relaxed);
  if (next == nullptr) known = next = reinterpret_cast<Function>(find(symbol));
  if (next == nullptr) {
    std::fprintf(stderr, "KokkosP: warning: %s was called, but no MPI library is running.\n",
                 symbol);
    return 1;
  }
  Observer* observer = kp_mpi_preload_v1.observer.load(std::memory_order_acquire);
  if (observer == nullptr || t_is_in_call) return invoke(next, arguments);
  t_is_in_call = true;
  const int result = observer->around(*observer, call, next, arguments);
  t_is_in_call = false;
  return result;
}

}  // namespace

// Open MPI's Fortran layer calls the PMPI_ names directly.
// NOLINTBEGIN(bugprone-macro-parentheses, readability-identifier-naming)
#define KP_WRAPPER(symbol, name)                                                               \
  extern "C" [[gnu::visibility("default")]] int symbol(Word a, Word b, Word c, Word d, Word e, \
                                                       Word f, Word g, Word h, Word i, Word j, \
                                                       Word k, Word l) {                       \
    static std::atomic<Function> next{nullptr};                                                \
    Arguments arguments{a, b, c, d, e, f, g, h, i, j, k, l};                                   \
    return pass_on(Number::name, #symbol, next, arguments);                                    \
  }
#define KP_BOTH_WRAPPERS(name, role, payload, peer, communicator) \
  KP_WRAPPER(MPI_##name, name) KP_WRAPPER(PMPI_##name, name)
KP_MPI_CALLS(KP_BOTH_WRAPPERS)
// NOLINTEND(bugprone-macro-parentheses, readability-identifier-naming)

}  // namespace kp::mpi
