#include <dlfcn.h>

#include <cstring>
#include <filesystem>

#include "kp/support.hpp"
#include "runtime/kokkos/tuning_callbacks.hpp"

namespace kp::test {
namespace {

std::string small_tuner() { return test_file("libsmall_tuner.so"); }

VariableValue value_of(std::size_t variable, VariableInfo& info, double number) {
  VariableValue value{variable, {}, &info};
  std::memcpy(value.value.data(), &number, sizeof(number));
  return value;
}

// In Kokkos's order: the first variable is declared before the arguments are sent.
TEST(Tuning, ATunerGetsEveryCallbackBesideOurTools) {
  const std::string head = library("kp_tuning_chain.so");
  VariableInfo kernel{};
  kernel.description[0] = 2;  // Its values are strings.
  const auto tuning = [] {
    return TuningCallbacks::found_by(
        [](const char* symbol) { return dlsym(RTLD_DEFAULT, symbol); });
  };
  StandIn::Options options;
  options.arguments = {"--stack-threshold=50", "--theirs"};
  options.before_arguments = [&] { tuning().declare_input_type("kernel", 1, &kernel); };
  const Outcome run = Job(head + ";kp_space_time_stack.so;" + small_tuner())
                          .set("SMALL_TUNER_CHOICE", "0.75")
                          .with_options(options)
                          .play([&](StandIn& kokkos) {
                            VariableInfo size{};
                            tuning().declare_output_type("size", 2, &size);
                            tuning().begin_context(7);
                            tuning().declare_optimization_goal(7, {2, 1});
                            const VariableValue input{1, {'k'}, &kernel};
                            VariableValue output = value_of(2, size, 0);
                            tuning().request_values(7, 1, &input, 1, &output);
                            kokkos.kernel("k", 100);
                            kokkos.kernel("hidden", 10);
                            tuning().end_context(7, output);
                          });
  ASSERT_TRUE(is_clean(run));
  EXPECT_THAT(lines_with(run.out, "tuner: "),
              ElementsAre("tuner: argument --theirs", "tuner: begin 7", "tuner: 7 maximizes 2",
                          "tuner: kernel is k", "tuner: sets size", "tuner: end 7 with 0.75"));
  EXPECT_THAT(tree_shape(run.out), ElementsAre("1 k [for]"));
}

TEST(Tuning, AChainThatCannotServeATunerSaysWhy) {
  const Folder folder;
  const std::string second = folder.write("second.so", read(small_tuner()));
  const auto run = [](const std::string& list) { return Job(list).play([](StandIn&) {}); };
  EXPECT_TRUE(warns_once(run("kp_chain.so;" + small_tuner()), {"kp_tuning_chain.so first"}));
  EXPECT_TRUE(warns_once(run("kp_chain.so;kp_tuning_chain.so;" + small_tuner()),
                         {"kp_tuning_chain.so first"}));
  EXPECT_TRUE(warns_once(run("kp_tuning_chain.so;" + small_tuner() + ';' + second),
                         {"second.so", "they go to"}));
  EXPECT_TRUE(warns_once(run("kp_tuning_chain.so;kp_hwm.so"), {"no tuner"}));
}

TEST(Tuning, NoOtherLibraryMakesKokkosBelieveInATuner) {
  std::vector<std::string> heads;
  for (const auto& file : std::filesystem::directory_iterator(library(""))) {
    if (!file.is_symlink() && contains(Job().run({"nm", "-D", file.path()}).out, kTunersSymbol))
      heads.push_back(file.path().filename());
  }
  EXPECT_THAT(heads, ElementsAre("libkp_tuning_chain.so"));
}

TEST(Tuning, KpRunPicksThatHeadOnlyForATuner) {
  const auto head_for = [](const std::string& tool) {
    const Outcome run = Job().run(kp_run({"--tools", tool}, {"printenv", "KOKKOS_TOOLS_LIBS"}));
    return split(run.out, ";").at(0);
  };
  EXPECT_THAT(head_for(small_tuner()), EndsWith("kp_tuning_chain.so"));
  EXPECT_THAT(head_for(test_file("libthird_party_a.so")), Not(HasSubstr("tuning")));
}

TEST(Tuning, ATunerSetsATeamSizeInARealKokkos) {
  if (Job().run({test_file("tuned_teams")}).out.empty())
    GTEST_SKIP() << "this Kokkos was built without tuning or OpenMP";
  for (const auto& [choice, size] : {std::pair{"0", "team size 2"}, {"0.99", "team size 1"}}) {
    const Outcome run =
        Job()
            .set("OMP_NUM_THREADS", "2")
            .set("KOKKOS_TUNE_INTERNALS", "1")
            .set("SMALL_TUNER_CHOICE", choice)
            .run(kp_run({"--tools", small_tuner(), "-o", "."}, {test_file("tuned_teams")}));
    EXPECT_THAT(run.warnings(), IsEmpty());
    EXPECT_THAT(lines(run.out),
                AllOf(Contains(size), Contains("tuner: kokkos.kernel_name is teams")));
    EXPECT_EQ(node_at(profile_of(run), {"teams"})["calls"], 1);
  }
}

}  // namespace
}  // namespace kp::test
