// Opens, asks and closes libraries: binding_host (now|lazy|global|ask|close PATH)...
// With tools in KOKKOS_TOOLS_LIBS, it plays Kokkos too.
#include <dlfcn.h>

#include <cstdio>
#include <cstdlib>
#include <map>
#include <string>

#include "support/stand_in.hpp"

// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" [[gnu::weak]] int MPI_Allreduce();

int main(int argc, char** argv) {
  const char* tools = std::getenv("KOKKOS_TOOLS_LIBS");
  kp::test::StandIn kokkos(tools != nullptr ? tools : "", {});
  std::map<std::string, void*> open;
  if (MPI_Allreduce != nullptr) std::puts("MPI is there");
  for (int i = 1; i + 1 < argc; i += 2) {
    const std::string step = argv[i];
    void*& library = open[argv[i + 1]];
    if (step == "ask") {
      std::printf("%d ", reinterpret_cast<int (*)()>(dlsym(library, "answer"))());
    } else if (step == "close") {
      dlclose(library);
    } else {
      library = dlopen(argv[i + 1], (step == "lazy" ? RTLD_LAZY : RTLD_NOW) |
                                        (step == "global" ? RTLD_GLOBAL : RTLD_LOCAL));
      if (const char* error = dlerror()) std::puts(error);
    }
  }
  kokkos.finalize();
}
