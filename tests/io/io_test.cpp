// The account's part `io`, and its finding.
#include "kp/outputs.hpp"
#include "source/support.hpp"

namespace kp::test {
namespace {

Outcome run_planted_io() {
  Outcome run = Job().run(kp_run({"-o", "."}, {test_file("planted_io")}));
  EXPECT_EQ(run.status, 0) << run.err;
  EXPECT_THAT(lines(run.err), Each(Not(StartsWith("wrong "))));
  return run;
}

TEST(Io, EachRegionsCallsAndBytesAreCountedAndDoWhatTheyDid) {
  const Outcome run = run_planted_io();
  const Json profile = profile_of(run);
  const auto traffic = [&](const std::vector<std::string>& path) {
    const Json node = node_at(profile, path);
    return std::pair(node.at("calls").get<int>(), node.value("bytes", 0));
  };
  EXPECT_EQ(traffic({"stdio", "io: write"}), std::pair(50000, 500000));
  EXPECT_EQ(traffic({"stdio", "io: read"}), std::pair(1, 500));
  EXPECT_EQ(traffic({"stdio", "io: open and close"}), std::pair(2, 0));
  EXPECT_EQ(traffic({"descriptors", "io: write"}), std::pair(4, 24));
  EXPECT_EQ(traffic({"descriptors", "io: sync"}), std::pair(3, 0));
  EXPECT_EQ(traffic({"stream", "io: write"}).second, 100000);
  EXPECT_EQ(traffic({"handler", "io: write"}), std::pair(1, 7));
  EXPECT_TRUE(fits_the_schema(run));

  const Json calls = json_report(run)["io_calls"];
  EXPECT_EQ(item_with(calls, "path", "stdio / scan / io: read").at("bytes"), nullptr);
  // A kernel's output is the kernel's time, and the tools' files are not the program's.
  for (const Json& call : calls)
    EXPECT_THAT(call["path"], AllOf(Not(StartsWith("printing")), Not(StartsWith("io: "))));
  // A sanitizer's own wrappers come between the program and ours.
  if (KP_IS_SANITIZED) return;
  EXPECT_THAT(sources_of(item_with(calls, "path", "stdio / io: write")),
              ElementsAre(marked_line("fprintf", "planted_io.cpp", "io")));
  std::map<std::string, double> bytes_by_line;
  for (const Json& call : calls) {
    if (call["path"] == "stream / io: write")
      bytes_by_line[joined(sources_of(call), ",")] = call["bytes"];
  }
  EXPECT_EQ(bytes_by_line,
            (std::map<std::string, double>{{marked_line("block", "planted_io.cpp", "io"), 99990},
                                           {marked_line("rows", "planted_io.cpp", "io"), 10}}));
}

TEST(Io, WaitingInAReadIsInTheAccountAndAFindingButSleepingIsNot) {
  const Folder run = as_if_quiet(run_planted_io());
  const Json report = json_report(run);
  const auto account_of = [&](const char* region) {
    return item_with(report["regions"], "name", region)["account"];
  };
  EXPECT_GT(account_of("pipe")["io"], account_of("pipe")["other"]);
  EXPECT_GE(account_of("sleep")["other"], 0.019);
  EXPECT_THAT(finding(report, "io").at("places").dump(), HasSubstr("pipe / io: read"));
  double sum = 0;
  for (const Json& part : report["account"]) sum += part.is_null() ? 0 : part.get<double>();
  EXPECT_NEAR(sum, report["time"], 1e-6);
}

TEST(Io, WithoutThePreloadedLibraryItIsUnknown) {
  const Json report = json_report(profile_named("cpu"));
  EXPECT_EQ(report["account"].at("io"), nullptr);
  EXPECT_THAT(item_with(report["unjudged"], "id", "io")["why"], HasSubstr("kp run preloads"));
}

TEST(Io, InAnOlderProfileItIsMpisPartAloneAndSaysSo) {
  const Folder run = profiler(Folder()).play([](StandIn& kokkos) {
    for (int step = 0; step < 5; ++step) {
      kokkos.kernel("work", 150);
      host_work(kokkos, "MPI_File_write_all", 50);
    }
  });
  const Folder old = edited(run, [](Json& profile) {
    profile = Json::parse(as_version_1(profile.dump()));
    profile["run"]["mpi"] = true;
    profile["nodes"][2]["kind"] = "call";
  });
  const Json report = json_report(old);
  EXPECT_NEAR(report["account"]["io"], 0.25, 1e-9);
  EXPECT_EQ(report["account"]["mpi_transfer"], 0);
  EXPECT_NEAR(finding(report, "io")["share"], 0.25, 1e-9);
  EXPECT_THAT(text_report(old), HasSubstr("it is MPI's part alone"));
}

}  // namespace
}  // namespace kp::test
