// A program with no regions. The tests look for the lines that end in a word in square brackets.
#include <dlfcn.h>
#include <unistd.h>

#include <string_view>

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

// Many stacks that allocate once, before one that does so under the same label in a loop.
template <int Left>
[[gnu::noinline]] void allocate_fields() {
  const Kokkos::View<char*, Kokkos::HostSpace> field("", 1);
  if constexpr (Left > 0) allocate_fields<Left - 1>();
}

[[gnu::noinline]] void allocate_scratch() {
  const Kokkos::View<char*, Kokkos::HostSpace> scratch("", 1 << 16);  // [scratch]
}

int main(int argc, char** argv) try {
  const Kokkos::ScopeGuard kokkos(argc, argv);
  if (argc > 1 && std::string_view(argv[1]) == "allocate") {
    allocate_fields<80>();
    for (int step = 0; step < 2000; ++step) allocate_scratch();
    return 0;
  }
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
