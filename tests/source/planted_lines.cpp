// The tests look for the lines that end in a word in square brackets.
#include <csignal>

#include "planted.hpp"

namespace {

template <class Body>
void inlined_helper(const char* label, const Body& body) {
  Kokkos::parallel_for(label, OneItem(0, 1), body);
}

[[gnu::noinline]] void outlined_helper(const std::string& label) {
  Kokkos::parallel_for(label, OneItem(0, 1), Nothing{});
}

// As a library does: the label is its own.
template <class Body>
[[gnu::noinline]] void library_loop(const Body& body) {
  const Kokkos::View<int*> scratch("scratch", 1);
  inlined_helper("library loop", [=](int i) { body(i + scratch(0)); });
}

template <class Body>
struct Launcher {
  void operator()(int i) const { body(i); }
  void launch() const { Kokkos::parallel_for("through a class", OneItem(0, 1), *this); }
  Body body;
};

template <class Body>
void launch_with_class(Body body) {
  Launcher<Body>{body}.launch();
}

template <class Functor>
void only_helper(const Functor& functor) {
  Kokkos::parallel_for("only", OneItem(0, 1), functor);
}

template <class Operator>
void solver(const std::string& name, Operator apply) {
  inlined_helper((name + " residual").c_str(), [=](int i) { apply(i); });  // [residual]
  Kokkos::parallel_for(name + " update", OneItem(0, 1), [](int) {});       // [update]
}

[[gnu::noinline]] void smooth(const std::string& field) {
  Kokkos::parallel_for("smooth " + field, OneItem(0, 1), [](int) {});  // [smooth]
}

}  // namespace

[[gnu::noinline]] void pass_bodies() {
  library_loop([](int) {});       // [first body]
  library_loop([](int) {});       // [second body]
  launch_with_class([](int) {});  // [through a class]
  only_helper(Nothing{});         // [only]
  solver("heat", [](int) {});
  solver("flow", [](int) {});
  smooth("heat");
  smooth("flow");
  launch_in_library();
}

[[gnu::noinline]] void launch_directly() {
  Kokkos::parallel_for("direct", OneItem(0, 1), Nothing{});  // [direct]
}

[[gnu::noinline]] void launch_through_helpers() {
  inlined_helper("inlined a", Nothing{});   // [inlined a]
  inlined_helper("inlined b", [](int) {});  // [inlined b]
  outlined_helper("outlined a");            // [outlined a]
  outlined_helper("outlined b");            // [outlined b]
}

[[gnu::noinline]] void launch_often() {
  Kokkos::parallel_for("twice", OneItem(0, 1), Nothing{});  // [often]
}

[[gnu::noinline]] void launch_late() {
  Kokkos::parallel_for("twice", OneItem(0, 1), [](int) {});  // [late]
}

[[gnu::noinline]] void launch_numbered(int number) {
  Kokkos::parallel_for("part " + std::to_string(number), OneItem(0, 1), Nothing{});  // [numbered]
}

[[gnu::noinline]] void use_memory() {
  const Kokkos::View<double*> from("from", 1000);
  const Kokkos::View<double*> to("to", 1000);
  Kokkos::deep_copy(to, from);                                           // [copy]
  [[maybe_unused]] void* lost = Kokkos::kokkos_malloc("lost", 2 << 20);  // [leak]
}

[[gnu::noinline]] void crash() {
  const auto fail = [](int) { raise(SIGABRT); };
  Kokkos::parallel_for("fatal", OneItem(0, 1), fail);  // [fatal]
}

int main(int argc, char** argv) try {
  const Kokkos::ScopeGuard kokkos(argc, argv);
  Kokkos::Profiling::pushRegion("work");  // [region]
  if (argc > 1) crash();
  launch_directly();
  launch_through_helpers();
  pass_bodies();
  for (int launch = 0; launch < 20000; ++launch)
    launch > 5000 && launch % 4 == 0 ? launch_late() : launch_often();
  launch_numbered(1);
  launch_numbered(2);
  use_memory();
  Kokkos::Profiling::popRegion();
} catch (const std::exception&) {
  return 1;
}
