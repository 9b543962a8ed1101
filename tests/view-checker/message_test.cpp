// `kp check` and MPI.
#include "view-checker/support.hpp"

namespace kp::test {
namespace {

void expect_sender_then_receiver(const Outcome& run) {
  EXPECT_EQ(run.status, 1);
  ASSERT_THAT(lines_with(run.err, "kp check found"), SizeIs(1));
  EXPECT_THAT(
      lines_with(run.err.substr(run.err.find("kp check found")), "the first NaN"),
      ElementsAre(
          HasSubstr(R"(1. [rank 1] Kernel "pack" put the first NaN in View "edge", at index 4)"),
          HasSubstr(R"(2. [rank 0] MPI_Sendrecv put the first NaN in View "halo", at index 4)")));
}

TEST(CheckUnderMpi, ThereIsOneSummaryWithTheEarliestFaultFirst) {
  expect_sender_then_receiver(wide_job().run(kp_check({}, under_mpi(2, planted({"message"})))));
  expect_sender_then_receiver(wide_job().run(under_mpi(2, kp_check({}, planted({"message"})))));
}

TEST(CheckUnderMpi, EachRankIsSearchedForRaces) {
  const std::string races = test_file("planted_races_mpi");
  if (!exists(races)) GTEST_SKIP() << "this build cannot look for races";
  const auto check = [&](const Words& command) {
    return wide_job().set("OMP_NUM_THREADS", "2").run(kp_check({"--races"}, under_mpi(2, command)));
  };
  EXPECT_TRUE(finds_one(check({races, "nodes"}), {R"(View "fy")", "Later also on rank"}));
  const Outcome cured = check({races, "nodes", "cured"});
  EXPECT_TRUE(finds_nothing(cured));
  EXPECT_THAT(cured.err, HasSubstr("Kernels checked for races: 2 of 2 (100%)."));
}

TEST(CheckUnderMpi, EachRankHasItsOwnRecord) {
  const Folder record;
  const Words cured = planted({"message", "cured"});
  EXPECT_TRUE(
      finds_nothing(wide_job().run(under_mpi(2, kp_check({"--record", record.path()}, cured)))));
  const Outcome run =
      wide_job().run(kp_check({"--against", record.path()}, under_mpi(2, planted({"message"}))));
  EXPECT_THAT(record.files(), SizeIs(2));
  EXPECT_THAT(lines_with(run.err, "] Kernel \"pack\" made the first difference"),
              ElementsAre(HasSubstr("[rank 1]")));
  EXPECT_THAT(run.err, Not(HasSubstr(R"([rank 0] Kernel "pack" made)")));
}

TEST(CheckUnderMpi, AMessageIsComparedOnceItIsCompleteAndBlamedOnItsCall) {
  const Folder record;
  const auto exchange = [&](const char* mode, const char* how) {
    return wide_job().run(
        kp_check({mode, record.path()}, under_mpi(2, planted({"exchange", how}))));
  };
  EXPECT_TRUE(finds_nothing(exchange("--record", "early")));
  EXPECT_TRUE(finds_nothing(exchange("--against", "usual")));
  EXPECT_TRUE(
      finds_one(exchange("--against", "other"),
                {R"(MPI_Irecv made the first difference from the record, in View "halo")"}));
}

TEST(CheckUnderMpi, AFaultIsShownThoughItsRankAbortsOrEndsLate) {
  const char* fault = R"(Kernel "divide" put the first NaN in View "speed")";
  const Outcome aborted =
      wide_job().run(under_mpi(2, kp_check({}, planted({"end-badly", "abort"}))));
  EXPECT_THAT(aborted.err, HasSubstr(fault));
  EXPECT_THAT(wide_job().in(aborted).run({program("kp"), "report", "."}).out,
              HasSubstr(formatted("[rank 1] {}", fault)));
  EXPECT_TRUE(finds_one(wide_job().run(under_mpi(2, kp_check({}, planted({"end-badly", "late"})))),
                        {formatted("[rank 1] {}", fault)}));
}

Outcome check_pretended(Words cases) {
  cases.insert(cases.begin(), test_file("unfenced_messages"));
  return wide_job().run(kp_check({}, under_mpi(1, cases)));
}

TEST(MissingFence, AKernelThatWroteTheViewIsNamedWithTheCall) {
  for (const char* wait : {"other", "host", "tool"}) {
    EXPECT_TRUE(finds_one(
        check_pretended({"CudaHostPinned", "kernel", wait}),
        {R"(MPI_Sendrecv was given a buffer in View "edge" (CudaHostPinned), which kernel "pack" writes)",
         R"(Not yet fenced: kernel "pack")", "In: MPI_Sendrecv"}))
        << wait;
  }
}

TEST(MissingFence, WhereTheKernelsReachIsUnknownItSaysMay) {
  EXPECT_TRUE(finds_one(check_pretended({"HIP", "idle", "none"}),
                        {"A fence may be missing", R"(which kernel "pack" may write)"}));
}

TEST(MissingFence, ACopyCountsToo) {
  EXPECT_TRUE(finds_one(check_pretended({"Host", "copy", "none"}),
                        {R"(the deep_copy to "edge" from "field" may still write)"}));
}

TEST(MissingFence, TheCuredTwinsAreQuiet) {
  EXPECT_TRUE(finds_nothing(check_pretended(
      split("CudaHostPinned kernel own CudaHostPinned kernel global CudaHostPinned idle none "
            "CudaHostPinned kernel no-peer HIP idle own Host idle none Host copy own",
            " "))));
}

TEST(RealGpu, AMissingFenceIsFoundAndOverlappedWorkIsNot) {
  if (!has_cuda()) GTEST_SKIP() << "needs a GPU and a Kokkos with CUDA";
  for (const char* how : {"none", "large", "other-stream"}) {
    EXPECT_TRUE(
        finds_one(check_planted({"send", how}), {R"("pack" writes, with no fence between them)"}));
    EXPECT_TRUE(finds_one(check_planted({"send", how}, {"--every", "2"}),
                          {R"("pack" may write)", "among the kernel's arguments"}));
  }
  EXPECT_TRUE(finds_one(check_planted({"send", "copy"}), {R"(deep_copy to "staged")"}));
  for (const char* how : {"cured", "copy-fenced", "cuda-waits", "reader"})
    EXPECT_TRUE(finds_nothing(check_planted({"send", how}))) << how;
  EXPECT_TRUE(finds_nothing(check_planted({"send", "cured"}, {"--every", "2"})));
}

}  // namespace
}  // namespace kp::test
