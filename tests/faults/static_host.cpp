// Linked with -static, and opens a tool as Kokkos does.
#include <dlfcn.h>

#include <cstdio>
#include <cstdlib>

#include "runtime/kokkos/kp_callbacks.hpp"

// As OpenMP's runtime has. A loaded library's thread-local storage lands on top of it.
thread_local std::array<long, 8> t_state{1, 2, 3, 4, 5, 6, 7, 8};

int main() {
  const auto before = t_state;
  void* library = dlopen(std::getenv("KOKKOS_TOOLS_LIBS"), RTLD_NOW | RTLD_GLOBAL);
  if (library == nullptr) return 1;
  const auto tool = kp::Callbacks::found_by([&](const char* name) { return dlsym(library, name); });
  tool.init_library(0, 20240906, 0, nullptr);
  tool.declare_metadata("Kokkos Version", "4.6.1");
  std::uint64_t id = 0;
  tool.begin_parallel_for("k", 1, &id);
  tool.end_parallel_for(id);
  tool.finalize_library();
  std::puts(t_state == before ? "done" : "altered");
}
