#include "runtime/base/digits.hpp"
#include "runtime/kokkos/names.hpp"
#include "support/testing.hpp"

namespace kp::test {
namespace {

void two_kernels(StandIn& kokkos) {
  kokkos.kernel("k");
  kokkos.kernel("k");
}

TEST(Settings, SwitchesReadAsPeopleTypeThem) {
  const auto zeros = [](const std::string& value) {
    const Outcome run = Job("kp_kernel_logger.so")
                            .set("KOKKOS_TOOLS_LOGGER_SUPPRESS_COUNTS", value)
                            .play(two_kernels);
    EXPECT_TRUE(is_clean(run)) << value;
    return lines_with(run.out, "identifier 0").size();
  };
  for (const char* on : {"1", "ON", "on", "True", "YES", " yes ", "1\r", "\"true\""})
    EXPECT_EQ(zeros(on), 2) << on;
  for (const char* off : {"0", "OFF", "false", "No", ""}) EXPECT_EQ(zeros(off), 1) << off;
}

TEST(Settings, ABadValueNamesVariableValueAndWhatIsAccepted) {
  const Outcome run =
      Job("kp_kernel_logger.so").set("KOKKOS_TOOLS_LOGGER_FLUSH", "maybe").play(two_kernels);
  EXPECT_TRUE(warns_once(run, {"KOKKOS_TOOLS_LOGGER_FLUSH", "\"maybe\"", "on/off", "using off"}));
}

TEST(Settings, AFlagOverridesTheVariable) {
  const Outcome run = Job("kp_sampler.so;kp_kernel_logger.so")
                          .set("KOKKOS_TOOLS_SAMPLER_SKIP", "5")
                          .with_arguments({"--sampler-skip=0", "--logger-suppress-counts"})
                          .play(two_kernels);
  EXPECT_TRUE(is_clean(run));
  EXPECT_THAT(lines_with(run.out, "identifier 0"), SizeIs(2));
}

TEST(Settings, AnArgumentThatNoToolTakesGetsAWarning) {
  const Outcome run = Job("kp_space_time_stack.so").with_arguments({"1", "2"}).play(two_kernels);
  EXPECT_TRUE(warns_once(run, {"\"2\""}));
  EXPECT_THAT(tree_shape(run.out), ElementsAre("2 k [for]"));
}

TEST(Settings, TheOutputFolderIsMadeAndSurvivesAChangeOfDirectory) {
  const Outcome run =
      Job("kp_memory_usage.so").set("KOKKOS_TOOLS_OUTPUT_DIR", "a b/c/").play([](StandIn& kokkos) {
        require(chdir("/") == 0, "chdir");
        kokkos.allocate("v", 0x100, 8);
      });
  EXPECT_THAT(run.files(), AllOf(SizeIs(2), Each(StartsWith(run.path("a b/c/")))));
}

TEST(Ranks, EachLauncherIsUnderstood) {
  for (const char* variable : {"OMPI_COMM_WORLD_RANK", "PMI_RANK", "PMIX_RANK", "SLURM_PROCID",
                               "PALS_RANKID", "FLUX_TASK_RANK"}) {
    const Outcome run = Job("kp_space_time_stack.so")
                            .with_profile()
                            .set("SLURM_PROCID", "0")
                            .set(variable, "17")
                            .play(two_kernels);
    EXPECT_EQ(profile_of(run)["ranks"][0]["rank"], 17) << variable;
  }
}

TEST(Ranks, AProgramInABatchScriptIsNotOneOfMany) {
  const Outcome run = Job("kp_kernel_logger.so")
                          .set("SLURM_PROCID", "0")
                          .set("KOKKOS_TOOLS_LOGGER_FILE", "log")
                          .play(two_kernels);
  EXPECT_THAT(run.files(), ElementsAre(run.path("log")));
}

TEST(Ranks, ABadListLetsEveryRankReport) {
  const Outcome run =
      Job("kp_space_time_stack.so").set("KOKKOS_TOOLS_RANKS", "3-1").play(two_kernels);
  EXPECT_TRUE(warns_once(run, {"KOKKOS_TOOLS_RANKS", "0-3,17"}));
  EXPECT_THAT(run.out, HasSubstr("BEGIN KOKKOS"));
}

TEST(Names, OnlyTypeNamesAreDemangled) {
  EXPECT_EQ(readable_name("N2ns1FE/N2ns3TagE"), "ns::F/ns::Tag");
  EXPECT_EQ(readable_name("5Shift/3Tag"), "Shift/Tag");
  EXPECT_EQ(readable_name("Z4mainEUliE_"), "main::{lambda(int)#1}");
  for (const char* label : {"f", "i", "a", "Pi", "St", "NaN", "3D", "a/b", "", "Zero"}) {
    EXPECT_EQ(readable_name(label), label);
  }
  EXPECT_EQ(readable_name("2Dx", mangles_type_names("4.6.1")), "2Dx");
  EXPECT_TRUE(mangles_type_names("4.4.1"));
}

TEST(Digits, MegabytesRoundAsPrintfDoes) {
  for (std::uint64_t bytes = 0; bytes < 8 * kMiB; bytes += 1024) {
    std::array<char, 32> ours{};
    std::array<char, 32> printed{};
    Cursor(ours.data()).megabytes(bytes);
    std::snprintf(printed.data(), printed.size(), "%.1f", static_cast<double>(bytes) / kMiB);
    ASSERT_STREQ(ours.data(), printed.data());
  }
}

}  // namespace
}  // namespace kp::test
