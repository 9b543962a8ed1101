// A third-party tool that opens the entry after its own and passes on only `parallel_for`.
#include <dlfcn.h>

#include <cstdlib>
#include <sstream>
#include <string>

#include "runtime/kokkos/kp_callbacks.hpp"

namespace {

kp::Callbacks g_child;

}  // namespace

extern "C" {

void kokkosp_init_library(int sequence, std::uint64_t version, std::uint32_t count, void* devices) {
  const char* variable = std::getenv("KOKKOS_TOOLS_LIBS");
  std::istringstream list(variable != nullptr ? variable : "");
  std::string entry;
  for (int i = 0; i <= sequence + 1; ++i) std::getline(list, entry, ';');
  void* child = dlopen(entry.c_str(), RTLD_NOW | RTLD_LOCAL);
  g_child = kp::Callbacks::found_by([&](const char* symbol) { return dlsym(child, symbol); });
  g_child.init_library(sequence + 1, version, count, devices);
}
void kokkosp_finalize_library() { g_child.finalize_library(); }
void kokkosp_begin_parallel_for(const char* label, std::uint32_t device, std::uint64_t* id) {
  g_child.begin_parallel_for(label, device, id);
}
void kokkosp_end_parallel_for(std::uint64_t id) { g_child.end_parallel_for(id); }
}
