// `kp check --record` and `--against`.
#include "view-checker/pretend_view.hpp"
#include "view-checker/support.hpp"

namespace kp::test {
namespace {

class Record : public ::testing::Test {
 protected:
  void make(Words options = {}) const {
    options.insert(options.end(), {"--record", folder.path()});
    ASSERT_TRUE(finds_nothing(check_planted({"relax"}, options)));
  }
  Outcome compare(const std::string& change, Words options = {}) const {
    options.insert(options.end(), {"--against", folder.path()});
    return check_planted({"relax", change}, options);
  }

  Folder folder;
};

TEST_F(Record, UnwrittenMemoryAndPointersCauseNoDifference) {
  make();
  const Outcome run = compare("none");
  EXPECT_TRUE(finds_nothing(run));
  EXPECT_THAT(run.err, HasSubstr("agree with the record: 20."));
}

TEST_F(Record, TheFirstDifferenceIsNamed) {
  make();
  EXPECT_TRUE(finds_one(compare("value"), {R"(Kernel "relax" made the first difference)",
                                           R"(View "field")", "its launch 6, and launch 12"}));
  EXPECT_TRUE(finds_one(compare("rounding"), {R"("relax")", "launch 2 of all"}));
  EXPECT_TRUE(finds_one(compare("order"), {R"("index")", R"(View "counts")"}));
  EXPECT_TRUE(finds_one(compare("input"), {"Host code, a copy or MPI", "launch 11 of all"}));
}

TEST_F(Record, ViewsThatShareALabelArePairedByTheirOrder) {
  ASSERT_TRUE(finds_nothing(check_planted({"same-label"}, {"--record", folder.path()})));
  for (int run = 0; run < 3; ++run)
    EXPECT_TRUE(finds_nothing(check_planted({"same-label"}, {"--against", folder.path()})));
}

TEST_F(Record, WhatTheHeapHeldBeforeCausesNoDifference) {
  if (KP_IS_SANITIZED) GTEST_SKIP() << "the heap is the sanitizer's";
  ASSERT_TRUE(finds_nothing(check_planted({"remains"}, {"--record", folder.path()})));
  EXPECT_TRUE(finds_nothing(check_planted({"remains"}, {"--against", folder.path()})));
}

TEST_F(Record, AReductionJustBeforeADifferenceIsASuspect) {
  ASSERT_TRUE(finds_nothing(check_planted({"widest", "cured"}, {"--record", folder.path()})));
  EXPECT_TRUE(finds_one(check_planted({"widest"}, {"--against", folder.path()}),
                        {R"(Kernel "scale" made)", R"(is not compared: kernel "widest")"}));
}

TEST_F(Record, WhatTheSumsLeaveOutIsCounted) {
  ASSERT_TRUE(finds_nothing(check_planted({"beta-zero", "cured"}, {"--record", folder.path()})));
  EXPECT_THAT(check_planted({"beta-zero"}, {"--against", folder.path()}).err,
              AllOf(HasSubstr("NaNs: 1001"), HasSubstr("Sum of its other elements: 0")));
}

TEST_F(Record, TheSequenceOfKernelsCanPart) {
  make();
  EXPECT_TRUE(finds_one(
      compare("kernel"),
      {R"(at launch 11: this run launches "limit", and the recorded one launched "index")"}));
  EXPECT_TRUE(finds_one(compare("shorter"), {"ended after launch 18", "one after launch 20"}));
  ASSERT_TRUE(finds_nothing(check_planted({"relax", "shorter"}, {"--record", folder.path()})));
  EXPECT_TRUE(finds_one(compare("none"), {"at launch 19", "ended after launch 18"}));
}

TEST_F(Record, AKernelWithoutALabelMayHaveAnotherNameOnAnotherBackEnd) {
  const auto play = [&](const char* variable, const char* device, const Words& kernels) {
    return Job("kp_view_checker.so")
        .set(variable, folder.path())
        .with_options({{}, 20240906, device, "4.6.1"})
        .play([&](StandIn& kokkos) {
          for (const std::string& kernel : kernels) kokkos.kernel(kernel);
        });
  };
  play("KOKKOS_TOOLS_CHECK_RECORD", "Cuda",
       {"__nv_hdl_wrapper_t<false, __nv_dl_tag<void (*)(), &step, 1u>, void (int)>",
        "(anonymous namespace)::Pack", "step()::<lambda(int)>", "left"});
  const Outcome run =
      play("KOKKOS_TOOLS_CHECK_AGAINST", "Serial",
           {"step()::<lambda(int)>", "{anonymous}::Pack", "ZL4stepvEUliE_", "right"});
  EXPECT_THAT(run.err, HasSubstr(R"(at launch 4: this run launches "right")"));
}

TEST_F(Record, AToleranceForgivesRoundingAndOrderButNoMore) {
  make();
  EXPECT_TRUE(finds_nothing(compare("rounding", {"--tolerance", "1e-12"})));
  EXPECT_TRUE(finds_nothing(compare("order", {"--tolerance", "1e-12"})));
  EXPECT_TRUE(finds_one(compare("value", {"--tolerance", "1e-12"}), {"launch 12 of all"}));
  EXPECT_TRUE(finds_nothing(compare("value", {"--tolerance", "0.01%"})));
  EXPECT_TRUE(finds_nothing(compare("value", {"--tolerance", "0", "--noise", "1e-3"})));
}

TEST_F(Record, ACoarseOneGivesARangeOfLaunches) {
  make({"--every", "5"});
  EXPECT_TRUE(
      finds_one(compare("value"), {"between launch 10 and launch 15", "--from 10 --to 15"}));
}

TEST_F(Record, OneOfTheFirstFormatStillServes) {
  folder.write("rank-0.kp_record", read(source_file("tests/view-checker/version-1.kp_record")));
  EXPECT_TRUE(finds_nothing(compare("none", {"--tolerance", "1e-12"})));
  EXPECT_TRUE(finds_one(compare("value", {"--tolerance", "1e-12"}), {"launch 12 of all"}));
}

TEST_F(Record, ACutOrForeignOneIsRefusedBeforeTheRunWithItsNameAndTheCause) {
  const std::string whole = read(source_file("tests/view-checker/version-1.kp_record"));
  EXPECT_TRUE(refuses(compare("none"), {"rank-0.kp_record", "No such file"}));
  const auto changed = [&](std::size_t at, char byte) {
    std::string bytes = whole;
    bytes[at] = byte;
    return bytes;
  };
  const std::vector<std::pair<std::string, std::string>> cases{
      {"", "it is empty"},
      {whole.substr(0, 5), "cut short after 5 bytes"},
      {whole.substr(0, whole.size() - 1), "cut short"},
      {whole.substr(0, 300) + whole.substr(400), "damaged: it has"},
      {changed(300, 'x'), "checksum"},
      {changed(8, 2), "format version 2"},
      {R"({"format": "kokkos-tools-profile"})", "not a record"}};
  for (const auto& [bytes, cause] : cases) {
    const std::string path = folder.write("rank-0.kp_record", bytes);
    const Outcome run = compare("none");
    EXPECT_TRUE(refuses(run, {path, cause}));
    EXPECT_THAT(run.out, IsEmpty());
  }
}

TEST_F(Record, OneOfAnotherProgramOrSizeIsRefused) {
  Job job = Job("kp_view_checker.so").set("KOKKOS_TOOLS_CHECK_RECORD", folder.path());
  const auto other = [](StandIn& kokkos) {
    const PretendView view(kokkos, "x", 4);
    kokkos.kernel("other");
  };
  ASSERT_TRUE(is_clean(job.play(other)));
  EXPECT_TRUE(refuses(compare("none"), {"rank-0.kp_record", "of another program"}));
  job.set("OMPI_COMM_WORLD_SIZE", "2").set("PMIX_NAMESPACE", "1");
  ASSERT_TRUE(is_clean(job.set("OMPI_COMM_WORLD_RANK", "0").play(other)));
  EXPECT_TRUE(refuses(compare("none"), {"rank-1.kp_record", "No such file"}));
  ASSERT_TRUE(is_clean(job.set("OMPI_COMM_WORLD_RANK", "1").play(other)));
  EXPECT_TRUE(refuses(compare("none"), {"its ranks is 2, and that of this run's is 1"}));
}

}  // namespace
}  // namespace kp::test
