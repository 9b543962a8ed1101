#include <iostream>
#include <random>

#include "support/testing.hpp"

namespace kp::test {
namespace {

Job sampled_logger(const std::string& mode, const std::string& value) {
  return Job("kp_sampler.so;kp_kernel_logger.so").set("KOKKOS_TOOLS_SAMPLER_" + mode, value);
}

Job sampled_stack(const std::string& mode, const std::string& value, int seed = 1) {
  return Job("kp_sampler.so;kp_space_time_stack.so")
      .with_profile()
      .set("KOKKOS_TOOLS_SAMPLER_" + mode, value)
      .set("KOKKOS_TOOLS_RANDOM_SEED", std::to_string(seed));
}

Scenario numbered_kernels(int count) {
  return [count](StandIn& kokkos) {
    for (int i = 1; i <= count; ++i) kokkos.kernel("#" + std::to_string(i));
  };
}

std::vector<int> logged_numbers(const Outcome& run) {
  std::vector<int> numbers;
  for (const std::string& line : lines_with(run.out, " #"))
    numbers.push_back(std::stoi(split(line, "#")[1]));
  return numbers;
}

TEST(Sampler, SkipCountsEachKindOfKernelApart) {
  const Outcome run = sampled_logger("SKIP", "2").play([](StandIn& kokkos) {
    for (int i = 1; i <= 12; ++i) {
      kokkos.kernel("#" + std::to_string(i), 1,
                    i % 4 == 0 ? Kind::parallel_reduce : Kind::parallel_for);
    }
  });
  EXPECT_THAT(logged_numbers(run), ElementsAre(3, 7, 11, 12));
}

TEST(Sampler, ProbabilityFollowsRandAndOverridesSkip) {
  std::srand(7);  // NOLINT(cert-msc51-cpp)
  std::vector<int> expected;
  for (int i = 1; i <= 200; ++i) {
    if (std::rand() / static_cast<double>(RAND_MAX) < 0.3) expected.push_back(i);
  }
  for (const char* percent : {"30", "30%", "3e1", "30.0 %"}) {
    const Outcome run = sampled_logger("PROB", percent)
                            .set("KOKKOS_TOOLS_RANDOM_SEED", "7")
                            .set("KOKKOS_TOOLS_SAMPLER_SKIP", "1")
                            .play(numbered_kernels(200));
    EXPECT_TRUE(is_clean(run));
    EXPECT_EQ(logged_numbers(run), expected) << percent;
  }
}

// The gaps are longer than the sampler draws ahead, and a filtered launch must use up no draw.
TEST(Sampler, ARareChanceFollowsRandBehindAFilter) {
  constexpr int kLaunches = 20000;
  std::srand(7);  // NOLINT(cert-msc51-cpp)
  std::vector<int> expected;
  for (int i = 1; i <= kLaunches; ++i) {
    if (i % 10 != 3 && std::rand() / static_cast<double>(RAND_MAX) < 0.003) expected.push_back(i);
  }
  const Outcome run = Job("kp_kernel_filter.so;kp_sampler.so;kp_kernel_logger.so")
                          .set("KOKKOS_TOOLS_FILTER_EXCLUDE", ".*3")
                          .set("KOKKOS_TOOLS_SAMPLER_PROB", "0.3%")
                          .set("KOKKOS_TOOLS_RANDOM_SEED", "7")
                          .play(numbered_kernels(kLaunches));
  EXPECT_GT(expected.size(), 20);
  EXPECT_EQ(logged_numbers(run), expected);
}

TEST(Sampler, BadValuesAreNamedAndTenPercentIsUsed) {
  const auto with_seed = [](Job job) {
    return job.set("KOKKOS_TOOLS_RANDOM_SEED", "3").play(numbered_kernels(100));
  };
  const std::vector<int> ten_percent = logged_numbers(with_seed(sampled_logger("PROB", "10")));
  const std::multimap<std::string, std::string> bad{{"SKIP", "-1"},  {"SKIP", "abc"},
                                                    {"SKIP", "1.5"}, {"PROB", "0,5"},
                                                    {"PROB", "abc"}, {"EVERY", "0"}};
  for (const auto& [mode, value] : bad) {
    const Outcome run = with_seed(sampled_logger(mode, value));
    EXPECT_TRUE(warns_once(run, {"KOKKOS_TOOLS_SAMPLER_" + mode, '"' + value + '"', "takes"}));
    EXPECT_EQ(logged_numbers(run), ten_percent);
  }
}

TEST(Sampler, ProbabilityIsClampedAndSkipMayBeScientific) {
  const Outcome all = sampled_logger("PROB", "130").play(numbered_kernels(3));
  EXPECT_TRUE(warns_once(all, {"using 100"}));
  EXPECT_THAT(logged_numbers(all), ElementsAre(1, 2, 3));
  EXPECT_THAT(logged_numbers(sampled_logger("SKIP", "1e3").play(numbered_kernels(2500))),
              ElementsAre(1001, 2002));
}

TEST(Sampler, RegionsAndMemoryAlwaysPassAndFencesOnlyInsideSampledKernels) {
  const Outcome run = sampled_logger("SKIP", "1").play([](StandIn& kokkos) {
    kokkos.push("r");
    for (std::uintptr_t i = 1; i <= 2; ++i) {
      const std::uint64_t kernel = kokkos.begin("k");
      kokkos.allocate("v", i * 0x100, 8);
      kokkos.kernel("#" + std::to_string(i), 1, Kind::fence);
      kokkos.end(kernel);
    }
    kokkos.kernel("#3", 1, Kind::fence);
    kokkos.pop();
  });
  EXPECT_THAT(lines_with(run.out, "Allocate<"), SizeIs(2));
  EXPECT_THAT(lines_with(run.out, "profiling region: r"), SizeIs(2));
  EXPECT_THAT(logged_numbers(run), ElementsAre(2));
}

TEST(Sampler, VerboseLinesWrapTheChildren) {
  const Outcome run = sampled_logger("SKIP", "1")
                          .set("KOKKOS_TOOLS_SAMPLER_VERBOSE", "2")
                          .set("KOKKOS_TOOLS_GLOBALFENCES", "1")
                          .set("KOKKOS_TOOLS_RANDOM_SEED", "1")
                          .play(numbered_kernels(3));
  EXPECT_THAT(run.out, StartsWith("KokkosP: Next library to call: kp_kernel_logger.so\n"));
  EXPECT_THAT(run.out, EndsWith(R"(KokkosP: end-parallel-reduce:     yes
KokkosP: Seeding random number generator using seed 1 for random sampling.
KokkosP: Sampling rate set to: 1
KokkosP: sample 2 calling child-begin function...
KokkosP: Sampler utility successfully invoked tool-induced fence on device 0.
KokkosP: Executing parallel-for kernel on device (Serial Instance 1) with unique execution identifier 0
KokkosP:     #2
KokkosP: sample 2 finished with child-begin function.
KokkosP: sample 2 calling child-end function...
KokkosP: Sampler utility successfully invoked tool-induced fence on device 0.
KokkosP: Execution of kernel 0 is completed.
KokkosP: sample 2 finished with child-end function.
KokkosP: Kokkos library finalization called.
)"));
}

TEST(Sampler, WithNoChildItSaysSo) {
  EXPECT_TRUE(warns_once(Job("kp_sampler.so").play(numbered_kernels(3)), {"no tool follows"}));
}

void alternating(StandIn& kokkos) {
  std::mt19937 random(5);  // NOLINT(cert-msc51-cpp)
  std::uniform_real_distribution<double> jitter(0.8, 1.2);
  for (int i = 0; i < 5000; ++i) {
    kokkos.kernel("short", 0.1 * jitter(random));
    kokkos.kernel("long", 0.3 * jitter(random));
  }
}

TEST(Estimates, AlternatingKernelsAreBothWithinTenPercent) {
  const Outcome run = sampled_stack("EVERY", "100").play(alternating);
  const Json profile = profile_of(run);
  EXPECT_NEAR(node_at(profile, {"short"})["time"], 0.5, 0.05);
  EXPECT_NEAR(node_at(profile, {"long"})["time"], 1.5, 0.15);
  EXPECT_NEAR(node_at(profile, {"long"})["timed_calls"], 50, 2);
  EXPECT_THAT(run.out, AllOf(HasSubstr("SAMPLED"),
                             ContainsRegex(" 5000 long \\[for\\]\n[| ]+\\(estimated from 5")));
}

TEST(Estimates, ALabelThatWasNeverSampledIsListedWithItsCount) {
  const Outcome run = sampled_stack("SKIP", "99").play(alternating);
  EXPECT_THAT(lines_with(run.out, "|->"), AllOf(SizeIs(4), Each(EndsWith(" [for]"))));
  EXPECT_THAT(tree_shape(run.out), ElementsAre("5000 long [for] (estimated from 100 timed)",
                                               "5000 short [for] (never sampled)"));
  EXPECT_EQ(node_at(profile_of(run), {"short"}).at("interval"), nullptr);
}

TEST(Estimates, ASlowFirstLaunchCountsOnce) {
  for (const int launches : {20, 1000}) {
    const Outcome run = sampled_stack("EVERY", "100").play([&](StandIn& kokkos) {
      for (int i = 0; i < launches; ++i) kokkos.kernel("k", i == 0 ? 500 : 1);
    });
    EXPECT_NEAR(node_at(profile_of(run), {"k"})["time"], 0.499 + launches * 0.001, 1e-9);
  }
}

TEST(Estimates, EveryDoesNotFallInStepWithALoop) {
  const Outcome run = sampled_stack("EVERY", "10").play([](StandIn& kokkos) {
    for (int i = 0; i < 20000; ++i) kokkos.kernel("k", i % 10 == 0 ? 11 : 1);
  });
  EXPECT_NEAR(node_at(profile_of(run), {"k"})["time"], 40, 4);
}

TEST(Estimates, AtLeastNinetyOfAHundredIntervalsHoldTheTrueTotal) {
  int held = 0;
  for (int seed = 0; seed < 100; ++seed) {
    const Outcome run = sampled_stack("EVERY", "50", seed).play([&](StandIn& kokkos) {
      std::mt19937 random(static_cast<unsigned>(seed));
      std::lognormal_distribution<double> uneven(0, 0.6);
      kokkos.push("truth");
      for (int i = 0; i < 5000; ++i)
        kokkos.kernel("k", i == 0 ? 200 : uneven(random) * (i % 7 == 0 ? 3 : 1));
      kokkos.pop();
    });
    const Json profile = profile_of(run);
    const Json interval = node_at(profile, {"truth", "k"})["interval"];
    const double truth = node_at(profile, {"truth"})["time"];
    EXPECT_LT(interval[1].get<double>() - interval[0].get<double>(), 0.8 * truth);
    held += interval[0] <= truth && truth <= interval[1] ? 1 : 0;
  }
  std::cout << held << " of 100 intervals held the true total\n";
  EXPECT_GE(held, 90);
}

}  // namespace
}  // namespace kp::test
