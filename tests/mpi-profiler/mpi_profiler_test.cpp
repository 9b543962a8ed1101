// One build of the tools, under each MPI.
#include <csignal>
#include <sstream>
#include <thread>

#include "source/support.hpp"
#include "under_mpi.hpp"

namespace kp::test {
namespace {

Json findings_of(const std::string& mpi, const std::vector<std::string>& words) {
  return json_report(as_if_quiet(Job().run(launch_with(mpi, 2, words))))["findings"];
}

/// What `kp` makes of times is the same for every MPI, so these leave out the newer releases.
class TimedUnderMpi : public UnderMpi {};

Json planted_on_three_ranks(const std::string& mpi) {
  Json traffic{{"halo / MPI_Comm_split", {1, 0}},
               {"halo / MPI_Isend", {7, 7 * 800}},
               {"halo / MPI_Recv", {7, 7 * 800}},
               {"halo / MPI_Wait", {7, 0}},
               {"halo / MPI_Send", {1, 0}},
               {"halo / MPI_Comm_free", {1, 0}},
               {"collectives / MPI_Bcast", {1, 2 * 12}},
               {"collectives / MPI_Alltoall", {1, 3 * 20}},
               {"collectives / MPI_Allgather", {1, 20}},
               {"collectives / MPI_Barrier", {1, 0}},
               {"wrong / MPI_Send", {1, 0}}};
  if (is_from_debian(mpi)) traffic["fortran / MPI_Allreduce"] = {3, 3 * 100};
  return traffic;
}

TEST_P(UnderMpi, ACallHasItsLineOfSource) {
  const Json calls = json_report(Job().run(launch(3, {"exact"})))["mpi_calls"];
  const Json place = item_with(calls, "path", "halo / MPI_Isend").at("sources").at(0);
  std::istringstream source(read(place.at("file")));
  std::string line;
  for (int number = place.at("line"); number > 0; --number) std::getline(source, line);
  EXPECT_THAT(line, HasSubstr("MPI_Isend("));
}

TEST_P(UnderMpi, CountsBytesAndPeersAreExactBehindASitesWrapper) {
  const Outcome run =
      Job().set("LD_PRELOAD", test_file("libsite_wrapper.so")).run(launch(3, {"exact"}));
  EXPECT_EQ(traffic_of(run), planted_on_three_ranks(GetParam()));
  EXPECT_THAT(lines_with(run.out, "the site's wrapper saw"), SizeIs(3));
  ASSERT_THAT(run.files(".kp.json"), SizeIs(3));
  for (const std::string& file : run.files(".kp.json")) {
    const Json rank = Json::parse(read(file))["ranks"][0];
    const int to = (rank["rank"].get<int>() + 2) % 3;
    EXPECT_EQ(rank["sent"], Json::array({{{"to", to}, {"count", 7}, {"bytes", 5600}}}));
  }
  EXPECT_THAT(run.files(".kp_position"), IsEmpty());
}

TEST_P(UnderMpi, MpiMayBeLoadedAfterKokkosHasStarted) {
  EXPECT_EQ(traffic_of(Job().run(
                launch(3, {test_file("planted_late"), "exact", "0", module_of(GetParam())}))),
            planted_on_three_ranks(GetParam()));
}

TEST_P(UnderMpi, ThreadsMayCallAtOnce) {
  EXPECT_EQ(traffic_of(Job().run(launch(2, {"threads", "50"}))),
            Json({{"MPI_Sendrecv_replace", {4 * 50, 4 * 50 * 4}}}));
}

TEST_P(TimedUnderMpi, CallsShowInTheTimelineUnlessMpiIsTurnedOff) {
  const Outcome traced = Job().run(launch(2, {"exact"}, {"--trace"}));
  int timelines = 0;
  for (const std::string& file : traced.files()) {
    if (!contains(file, ".kp.json") && contains(read(file), "MPI_Alltoall")) ++timelines;
  }
  EXPECT_GE(timelines, 2);
  const Outcome off = Job().run(launch(2, {"exact"}, {"--no-mpi"}));
  EXPECT_THAT(traffic_of(off), IsEmpty());
  EXPECT_THAT(text_report(off), HasSubstr("MPI was not measured"));
}

TEST_P(TimedUnderMpi, ALateRankIsNamedWithItsWork) {
  for (const auto& [scenario, call] :
       {std::pair{"late-collective", "MPI_Allreduce"}, {"late-message", "MPI_Recv"}}) {
    const Outcome run = Job().run(launch(2, {scenario, "80"}));
    const double truth = std::stod(lines_with(run.out, "truth ").at(0).substr(6));
    const Json report = json_report(as_if_quiet(run));
    EXPECT_NEAR(report["account"]["mpi_wait"].get<double>(), truth, 0.15 * truth);
    EXPECT_THAT(report["findings"].at(0).dump(),
                ContainsRegex(formatted("wait .* in {} .*in .*residual.*, because rank 1 spends .* "
                                        "in .*chemistry/react",
                                        call)));
    EXPECT_THAT(findings_of(GetParam(), {scenario, "0"}).dump(), Not(HasSubstr("imbalance")));
  }
}

TEST_P(TimedUnderMpi, EachCallerOfAWrapperHasARowWithItsOwnWaiting) {
  const Json report = json_report(as_if_quiet(Job().run(launch(2, {"wrapper"}))));
  const auto line = [](const char* mark) {
    return marked_line(mark, "planted_messages.cpp", "mpi-profiler");
  };
  const Json& calls = report["mpi_calls"];
  ASSERT_THAT(calls, SizeIs(2));
  EXPECT_THAT(sources_of(calls[0]), ElementsAre(line("late")));
  EXPECT_THAT(sources_of(calls[1]), ElementsAre(line("at once")));
  for (const Json& call : calls) EXPECT_EQ(call["calls"], 5);
  EXPECT_GT(calls[0]["wait"], calls[1]["wait"]);
  EXPECT_THAT(finding(report, "imbalance").at("evidence"), HasSubstr(line("late")));
}

TEST_P(TimedUnderMpi, TinyMessagesAreFoundUntilTheyArePacked) {
  EXPECT_THAT(item_with(findings_of(GetParam(), {"pieces", "1"}), "id", "tiny-messages").dump(),
              HasSubstr("300,000 times"));
  EXPECT_EQ(item_with(findings_of(GetParam(), {"pieces", "10000"}), "id", "tiny-messages"),
            nullptr);
}

TEST_P(TimedUnderMpi, PollingIsFoundButPlainWaitingIsNot) {
  EXPECT_THAT(findings_of(GetParam(), {"polling", "1"}).dump(), HasSubstr("MPI_Iprobe"));
  EXPECT_EQ(item_with(findings_of(GetParam(), {"polling", "0"}), "id", "polling"), nullptr);
}

std::string watch_until(const Folder& folder, const std::string& text) {
  std::string seen;
  for (int attempt = 0; attempt < 200 && !contains(seen, text); ++attempt) {
    std::this_thread::sleep_for(std::chrono::milliseconds(100));
    seen = kp(folder, {"watch", ".", "--once"}, "1000").out;
  }
  return seen;
}

/// Waits until `kp watch` gives `verdict`, and then signals every rank, as a batch system does.
Outcome stopped_at(const std::string& verdict, const std::vector<std::string>& command,
                   int signal) {
  const RunningJob job = Job().set("KOKKOS_TOOLS_WATCH_INTERVAL", "0.3").start(command);
  job.wait_for_output("hanging");
  EXPECT_THAT(watch_until(job.folder(), verdict), HasSubstr(verdict));
  std::vector<int> processes;
  for (const std::string& file : job.folder().files(".kp_position"))
    processes.push_back(Json::parse(read(file))["pid"].get<int>());
  for (const int process : processes) kill(process, signal);
  return job.finish();
}

TEST_P(TimedUnderMpi, ARankAloneInACollectiveIsNamedWithItsLine) {
  const std::string verdict = "Only rank 1 has entered a collective, MPI_Bcast, while rank 0 waits";
  const std::string source = read(source_file("tests/mpi-profiler/planted_messages.cpp"));
  const std::string above = source.substr(0, source.find("if (g_rank == 1) MPI_Bcast("));
  EXPECT_THAT(text_report(stopped_at(verdict, launch(2, {"lone-collective"}), SIGTERM)),
              ContainsRegex(formatted("{}[^\n]* Rank 1 is at [^ ]*planted_messages.cpp:{}[^0-9]",
                                      verdict, std::count(above.begin(), above.end(), '\n') + 1)));
}

TEST_P(TimedUnderMpi, ARankThatHangsBeforeItsFirstCallLeavesMpiMeasured) {
  const Outcome run =
      stopped_at("one that is not: rank 1 is in stuck", launch(2, {"stuck"}), SIGTERM);
  EXPECT_THAT(text_report(run),
              AllOf(HasSubstr("residual / MPI_Allreduce"), Not(HasSubstr("not measured"))));
}

TEST_P(TimedUnderMpi, AHangGetsItsVerdictLiveAndAfterASignal) {
  const std::map<std::string, std::string> verdicts{
      {"skipped-collective",
       "A collective was skipped: ranks 0, 2 wait in MPI_Allreduce in residual, but rank 1 is in "
       "MPI_Barrier in output."},
      {"lost-message",
       "A message is missing: rank 1 waits in MPI_Recv in halo for rank 2 to send it, but that "
       "rank is in MPI_Allreduce in residual."}};
  for (const auto& [scenario, verdict] : verdicts) {
    for (const int signal : {SIGTERM, SIGKILL}) {
      SCOPED_TRACE(scenario + ", " + std::to_string(signal));
      EXPECT_THAT(text_report(stopped_at(verdict, launch(3, {scenario}), signal)),
                  HasSubstr(verdict));
    }
  }
}

INSTANTIATE_TEST_SUITE_P(, UnderMpi, ::testing::ValuesIn(split(KP_MPIS, " ")),
                         [](const auto& it) { return it.param; });
INSTANTIATE_TEST_SUITE_P(, TimedUnderMpi, ::testing::Values("openmpi", "mpich"),
                         [](const auto& it) { return it.param; });

}  // namespace
}  // namespace kp::test
