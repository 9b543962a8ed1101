// Which line an event gets, on stacks that no one compiler or MPI would give.
#include <deque>

#include "source/support.hpp"
#include "support/source/loop_bodies.hpp"
#include "support/source/places.hpp"

namespace kp::test {
namespace {

using Verdicts = std::vector<std::string>;

/// For the user's functions that led to `launch`, each of which is in `main.cpp` if it is `solve`.
Verdicts verdicts_on(const std::string& launch, const std::vector<std::string>& callers) {
  std::deque<SourceLine> lines;
  std::vector<Activation> stack{{"beginParallelFor<int>", Owner::kokkos}, {launch, Owner::kokkos}};
  stack.reserve(stack.size() + callers.size());
  for (const std::string& name : callers) {
    lines.push_back({"", starts_with(name, "solve") ? "/app/main.cpp" : "/lib/loops.hpp", 1});
    stack.push_back({name, Owner::user, &lines.back()});
  }
  follow_loop_body(stack);
  Verdicts verdicts;
  verdicts.reserve(lines.size());
  for (const SourceLine& line : lines)
    verdicts.emplace_back(line.body ? kBodyNames.at(static_cast<std::size_t>(*line.body)) : "");
  return verdicts;
}

std::string launch_of(const std::string& functor) {
  return formatted("parallel_reduce<Kokkos::RangePolicy<Kokkos::Cuda>, {}, double>", functor);
}

TEST(LoopBodies, ALambdaIsFollowedInEachCompilersSpelling) {
  for (const std::string lambda :
       {"solve(Kokkos::View<int*>)::<lambda(int)>", "Mesh<3>::solve() const::{lambda(int)#2}",
        "(lambda at src/main.cpp:8:23)", "solve()::$_0",
        "__nv_hdl_wrapper_t<false, false, __nv_dl_tag<void (*)(), &solve, 1>, void(int)>",
        "__nv_dl_wrapper_t<__nv_dl_tag<void (*)(int), &(solve(int)), 1u>, int>"}) {
    const std::string each = formatted("each<int, {} >", lambda);
    EXPECT_EQ(verdicts_on(launch_of(lambda), {each, "solve", "main"}),
              (Verdicts{"given", "own", ""}))
        << lambda;
    EXPECT_EQ(verdicts_on(launch_of("Loop<" + lambda + " >"), {"Loop", "solve"}),
              (Verdicts{"given", "own"}))
        << lambda;
  }
}

TEST(LoopBodies, SymbolsServeWhereThereAreNoNames) {
  EXPECT_EQ(verdicts_on("_ZN6Kokkos12parallel_forI3FunEEvPKcRKT_.constprop.0",
                        {"_ZN3lib4eachIRK3FunEEvOT_.isra.0", "_Z5solvev"}),
            (Verdicts{"given", ""}));
}

TEST(LoopBodies, OtherTemplateArgumentsAreNoLoopBody) {
  const std::string timed = "timed<solve()::<lambda()> >";
  EXPECT_EQ(verdicts_on(launch_of("Dot<double>"), {"dot<double>"}), Verdicts{""});
  EXPECT_EQ(verdicts_on(launch_of("Dot<double>"), {timed}), Verdicts{""});
  EXPECT_EQ(
      verdicts_on(launch_of("solve()::<lambda()>::<lambda(int)>"), {"operator()", timed, "solve"}),
      (Verdicts{"", "", ""}));
  EXPECT_EQ(verdicts_on(launch_of("make_body()::<lambda(int)>"), {"step", "solve"}),
            (Verdicts{"", ""}));
  // The lambda may wrap this class, so the labels must decide.
  EXPECT_EQ(verdicts_on(launch_of("each<Force>(Force)::<lambda(int)>"), {"each<Force>"}),
            Verdicts{""});
}

/// Events with stacks such as `sum:2 step:10 main:30`, in which no two lines have one number.
class MadeUpStacks {
 public:
  MadeUpStacks& add(Kind kind, std::string_view label, std::string_view frames) {
    Stack stack;
    for (const std::string& frame : split(frames, " ")) {
      const std::vector<std::string> parts = split(frame, ":");
      const int line = std::stoi(parts[1]);
      const Symbol symbol{parts[0], Owner::user, {{parts[0], "app.cpp", line}}};
      stack.push_back(code_.add(Address{binary_, static_cast<std::uint64_t>(line), symbol}));
    }
    events_.push_back({kind, label, code_.add(stack)});
    return *this;
  }
  MadeUpStacks& mpi(std::string_view frames) { return add(Kind::call, "MPI_Allreduce", frames); }

  std::vector<int> lines() const {
    const std::map<StackId, SourcePlace> places = places_of(code_, events_);
    std::vector<int> numbers;
    numbers.reserve(events_.size());
    for (const LabelledStack& event : events_) numbers.push_back(places.at(event.stack).line);
    return numbers;
  }

 private:
  Code code_;
  std::uint32_t binary_ = code_.add(Binary{"app", "1"});
  std::vector<LabelledStack> events_;
};

TEST(MpiWrappers, EachCallerHasItsOwnLine) {
  EXPECT_THAT(MadeUpStacks().mpi("sum:1 main:10").mpi("sum:1 main:12").lines(),
              ElementsAre(10, 12));
  EXPECT_THAT(MadeUpStacks().mpi("sum:1 norm:5 main:10").mpi("sum:1 norm:5 main:12").lines(),
              ElementsAre(10, 12));
  EXPECT_THAT(MadeUpStacks()
                  .mpi("sum:1 norm:5 main:10")
                  .mpi("sum:1 norm:5 main:12")
                  .mpi("sum:1 main:14")
                  .lines(),
              ElementsAre(10, 12, 14));
}

TEST(MpiWrappers, AreLeftOnlyWhereThatTellsCallsApart) {
  EXPECT_THAT(MadeUpStacks().mpi("sum:1 norm:5 main:10").lines(), ElementsAre(1));
  EXPECT_THAT(MadeUpStacks()
                  .mpi("sum:1 stats:5 main:10")
                  .mpi("sum:1 stats:6 main:10")
                  .mpi("sum:1 stats:5 main:12")
                  .mpi("sum:1 stats:6 main:12")
                  .lines(),
              ElementsAre(5, 6, 5, 6));
}

TEST(MpiWrappers, AFunctionThatDoesMoreIsNone) {
  for (const Kind kind : {Kind::parallel_for, Kind::copy, Kind::region}) {
    EXPECT_THAT(MadeUpStacks()
                    .mpi("dot:1 main:10")
                    .mpi("dot:1 main:12")
                    .add(kind, "work", "work:5 dot:2 main:10")
                    .lines(),
                ElementsAre(1, 1, 5));
  }
}

TEST(Helpers, LabelsDecideWhereTypesDoNot) {
  const auto lines = [](Kind kind, std::string_view first, std::string_view second) {
    return MadeUpStacks()
        .add(kind, first, "help:1 main:10")
        .add(kind, second, "help:1 main:12")
        .lines();
  };
  EXPECT_THAT(lines(Kind::region, "heat", "flow"), ElementsAre(10, 12));
  EXPECT_THAT(lines(Kind::region, "level 1", "level 2"), ElementsAre(1, 1));
  EXPECT_THAT(lines(Kind::parallel_for, "Pair<Host>", "Pair<Device>"), ElementsAre(1, 1));
}

}  // namespace
}  // namespace kp::test
