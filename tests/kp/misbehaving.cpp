// Real Kokkos programs that hide things from the tools, or end badly. The first argument picks one.
#include <unistd.h>

#include <Kokkos_Core.hpp>
#include <csignal>
#include <cstring>
#include <iostream>
#include <map>
#include <string>

namespace tools = Kokkos::Tools::Experimental;
using Vector = Kokkos::View<double*>;

namespace app {

struct Tag {};
struct Collide {
  KOKKOS_FUNCTION void operator()(Tag /*tag*/, int i, double& sum) const { sum += sqrt(1.0 * i); }
};

void use_views() {
  const Vector a("a", 1 << 20);
  const Vector b("b", 1 << 20);
  Kokkos::parallel_for(
      "add", a.size(), KOKKOS_LAMBDA(int i) { a(i) += b(i); });
}

void leak_a_view() {
  use_views();
  static const Vector* kept = new Vector("kept", 1 << 20);
  static_cast<void>(kept);
}

void reduce_without_label() {
  double sum = 0;
  Kokkos::parallel_reduce(Kokkos::RangePolicy<Tag>(0, 1 << 20), Collide(), sum);
}

void die_of(int signal) {
  Kokkos::Profiling::pushRegion("last words");
  raise(signal);
}

void become_a_daemon() {
  if (daemon(1, 0) == 0) _exit(0);
}

}  // namespace app

int main(int argc, char** argv) try {
  const std::map<std::string, void (*)()> all{{"plain", app::use_views},
                                              {"again", app::use_views},
                                              {"daemon-first", app::use_views},
                                              {"finalize-paused", tools::pause_tools},
                                              {"leak", app::leak_a_view},
                                              {"reduce", app::reduce_without_label},
                                              {"crash", [] { app::die_of(SIGABRT); }},
                                              {"kill", [] { app::die_of(SIGKILL); }},
                                              {"daemon", app::become_a_daemon}};
  const std::string name = argc > 1 ? argv[1] : "";
  // The daemon waits to be told, so that it is certain to outlive the command.
  if (name == "daemon-first" && daemon(1, 0) == 0) {
    for (int tries = 0; tries < 6000 && access("go", F_OK) != 0; ++tries) usleep(10000);
  }
  Kokkos::initialize(argc, argv);
  all.at(name)();
  Kokkos::finalize();
  if (name == "again") execl(argv[0], argv[0], "plain", nullptr);
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
