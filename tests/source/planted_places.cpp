// A program with no regions. The tests look for the lines that end in a word in square brackets.
#include <dlfcn.h>
#include <unistd.h>

#include "planted.hpp"

struct Sleep {
  unsigned microseconds;
  void operator()(int /*index*/) const {
    if (microseconds > 0) usleep(microseconds);
  }
};

[[gnu::noinline]] void update_often() {
  Kokkos::parallel_for("update", OneItem(0, 1), Sleep{0});  // [often]
}

[[gnu::noinline]] void update_once() {
  Kokkos::parallel_for("update", OneItem(0, 1), Sleep{100000});  // [once]
}

[[gnu::noinline]] void smooth() { Kokkos::parallel_for("smooth", OneItem(0, 1), Sleep{1000}); }

[[gnu::noinline]] void predict(int sweeps) {
  for (int sweep = 0; sweep < sweeps; ++sweep) smooth();
}

[[gnu::noinline]] void correct(int sweeps) {
  for (int sweep = 0; sweep < sweeps; ++sweep) {
    smooth();
    update_often();
  }
}

int main(int argc, char** argv) try {
  const Kokkos::ScopeGuard kokkos(argc, argv);
  for (int next = 1; next < argc; ++next) {
    void* plugin = dlopen(argv[next], RTLD_NOW);
    if (plugin == nullptr) return 1;
    reinterpret_cast<void (*)()>(dlsym(plugin, "run_plugin"))();
    dlclose(plugin);
  }
  if (argc > 1) return 0;
  for (int step = 0; step < 20000; ++step) step == 14001 ? update_once() : update_often();
  predict(30);
  correct(10);
} catch (const std::exception&) {
  return 1;
}
