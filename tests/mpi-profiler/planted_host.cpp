// Plays Kokkos for planted_messages.cpp: planted_host SCENARIO [COUNT [MODULE]].
// With a module, MPI is loaded after Kokkos has started and out of the global scope, as by Python.
#include <dlfcn.h>

#include <cstdlib>

#include "planted.hpp"
#include "support/stand_in.hpp"

int main(int argc, char** argv) {
  if (argc < 2) return 2;
  void* module = RTLD_DEFAULT;
  const auto call = [&](const char* name) { reinterpret_cast<void (*)()>(dlsym(module, name))(); };
  if (argc < 4) call("planted_start");
  const char* tools = std::getenv("KOKKOS_TOOLS_LIBS");
  kp::test::StandIn kokkos(tools != nullptr ? tools : "", {});
  if (argc >= 4) module = dlopen(argv[3], RTLD_NOW | RTLD_LOCAL);
  call("planted_start");
  reinterpret_cast<decltype(&planted_play)>(dlsym(module, "planted_play"))(
      kokkos.raw, argv[1], argc > 2 ? std::strtol(argv[2], nullptr, 10) : 0);
  kokkos.finalize();
  call("planted_end");
}
