// Bytes, peers and counts, also in programs that leave MPI's usual path.
#include <csignal>
#include <thread>

#include "under_mpi.hpp"

namespace kp::test {
namespace {

void expect_traffic(const Outcome& run, const Json& expected) {
  Json traffic = traffic_of(run);
  for (const auto& [path, figures] : expected.items()) EXPECT_EQ(traffic[path], figures) << path;
}

/// Each rank has sent just this to the next.
void expect_ring(const Outcome& run, int ranks, int count, int bytes) {
  ASSERT_THAT(run.files(".kp.json"), SizeIs(ranks));
  for (const std::string& file : run.files(".kp.json")) {
    const Json profile = Json::parse(read(file));
    const int to = (profile["ranks"][0]["rank"].get<int>() + 1) % ranks;
    EXPECT_EQ(profile["ranks"][0]["sent"],
              Json::array({{{"to", to}, {"count", count}, {"bytes", bytes}}}));
    EXPECT_EQ(profile["run"]["rank_count"], ranks);
  }
}

Outcome gate(const Outcome& before, const Outcome& after) {
  return kp(after, {"diff", before.path(), after.path(), "--fail-on", "messages"}, "1000");
}

TEST_P(UnderMpi, BytesAreThoseThatMoved) {
  const Outcome run = Job().run(launch(2, {"sizes"}));
  expect_traffic(run, {{"in place / MPI_Allgatherv", {1, 160}},
                       {"in place / MPI_Gatherv", {1, 160}},
                       {"in place / MPI_Scatterv", {1, 160}},
                       {"in place / MPI_Alltoallw", {1, 56}},
                       {"part / MPI_Recv", {1, 1200}},
                       {"all / MPI_Irecv", {20, 1680}},
                       {"any / MPI_Irecv", {20, 1680}},
                       {"some / MPI_Irecv", {20, 1680}},
                       {"each / MPI_Irecv", {20, 1680}},
                       {"cancelled / MPI_Irecv", {1, 0}},
                       {"freed / MPI_Irecv", {1, nullptr}},
                       {"line / MPI_Neighbor_alltoall", {1, 40}},
                       {"window / MPI_Rget_accumulate", {1, 24}},
                       {"window / MPI_Rput", {1, 32}},
                       {"window / MPI_Fetch_and_op", {1, 8}},
                       {"file / MPI_File_iwrite_at_all", {1, 80}},
                       {"file / MPI_File_read_at", {1, 120}}});
}

TEST_P(UnderMpi, TheCallsOfMpi4AreMeasured) {
  if (GetParam() == "openmpi") GTEST_SKIP() << "it has none";
  const Outcome run = Job().run(launch(2, {"newer-calls"}));
  expect_traffic(run, {{"parts / MPI_Startall", {1, 800}},
                       {"parts / MPI_Precv_init", {1, 800}},
                       {"sum / MPI_Start", {1, 48}},
                       {"MPI_Isendrecv", {1, 24}}});
  expect_ring(run, 2, 2, 824);
  if (GetParam() == "openmpi5") return;
  expect_traffic(run, {{"MPI_Allreduce_c", {1, 800}}, {"MPI_Alltoallv_c", {1, 64}}});
}

TEST_P(UnderMpi, PersistentRequestsHaveTrueBytesPeersAndCounts) {
  const Outcome run = Job().run(launch(2, {"persistent", "5"}));
  expect_traffic(run, {{"MPI_Startall", {10, 4000}}, {"MPI_Recv_init", {1, 4000}}});
  expect_ring(run, 2, 5, 4000);
  if (GetParam() != "mpich") return;
  const Outcome more = gate(run, Job().run(launch(2, {"persistent", "7"})));
  EXPECT_EQ(more.status, 1);
  EXPECT_THAT(more.out, ContainsRegex("10 +14 +\\+4 +\\+3,200 +messages"));
}

TEST(UnknownBytes, AreUnknownInEveryOutputAndPassNoGate) {
  const Outcome run =
      Job().set("PLANTED_EARLY_REQUEST", "1").run(launch_with("mpich", 2, {"early-request"}));
  expect_traffic(run, {{"MPI_Start", {1, nullptr}}, {"MPI_Irecv", {1, 4}}});
  EXPECT_THAT(text_report(run), AllOf(ContainsRegex(" 1 +\\? +MPI_Start"),
                                      HasSubstr("messages, which could not be counted")));
  const auto table = [&](const char* name) {
    return kp(run, {"report", ".", "--format", "csv", "--table", name}).out;
  };
  EXPECT_THAT(table("mpi"), HasSubstr(R"("MPI_Start",1,,)"));
  EXPECT_THAT(lines(table("ranks")).at(1), EndsWith(",,"));
  const Outcome same = gate(run, run);
  EXPECT_EQ(same.status, 2);
  EXPECT_THAT(same.out, HasSubstr("what MPI_Start sent is not known"));
}

TEST_P(UnderMpi, SessionsAreMeasuredWithTheirPeers) {
  if (GetParam() == "openmpi") GTEST_SKIP() << "it has none";
  for (const char* model : {"session", "both"}) {
    SCOPED_TRACE(model);
    const Outcome run =
        Job().set("PLANTED_MODEL", model).set("PLANTED_NO_SIZE", "1").run(launch(3, {"ring"}));
    expect_traffic(run, {{"MPI_Sendrecv_replace", {1, 4}}});
    expect_ring(run, 3, 1, 4);
  }
}

TEST_P(UnderMpi, TheSizeOfTheJobComesFromMpiIfTheLauncherGivesNone) {
  const RunningJob job = Job()
                             .set("PLANTED_NO_SIZE", "1")
                             .set("KOKKOS_TOOLS_WATCH_INTERVAL", "0.1")
                             .start(launch(3, {"lost-message"}));
  std::vector<std::string> positions;
  for (int attempt = 0; attempt < 1200 && positions.size() < 3; ++attempt) {
    std::this_thread::sleep_for(std::chrono::milliseconds(50));
    positions = job.folder().files(".kp_position");
  }
  EXPECT_THAT(positions, SizeIs(3));
  std::vector<Json> contents;
  contents.reserve(positions.size());
  for (const std::string& file : positions) contents.push_back(Json::parse(read(file)));
  for (const Json& position : contents) {
    EXPECT_EQ(position["rank_count"], 3);
    kill(position["pid"].get<int>(), SIGKILL);
  }
  job.finish();
}

TEST_P(UnderMpi, AnErrorHandlerMayJumpOrThrow) {
  for (const char* throws : {"0", "1"}) {
    EXPECT_EQ(traffic_of(Job().set("PLANTED_ONE_THREAD", "1").run(launch(1, {"jump", throws}))),
              Json({{"MPI_Send", {1, 0}}, {"later / deeper / MPI_Barrier", {1, 0}}}));
  }
}

TEST_P(UnderMpi, AnAbortOrAFatalErrorLeavesAProfileWithItsPlace) {
  const std::map<std::string, std::string> endings{
      {"0", "Rank 1 called MPI_Abort with code 7 at planted_troubles.cpp:[0-9]+, in .solve"},
      {"1",
       "Rank 1 was ended by a fatal MPI error at planted_troubles.cpp:[0-9]+, in .solve / "
       "MPI_Send"},
      {"2", "Rank 1 was ended by a fatal MPI error at planted_troubles.cpp:[0-9]+, in .solve.,"}};
  for (const auto& [how, ending] : endings) {
    const Outcome run = Job().run(launch(2, {"abort", how}));
    const int bad_argument = GetParam() == "mpich" || GetParam() == "mpich5" ? 12 : 13;
    EXPECT_EQ(run.status, how == "0" ? 7 : how == "1" ? 6 : bad_argument);  // 6 is MPI_ERR_RANK.
    EXPECT_THAT(text_report(run), ContainsRegex(ending));
  }
}

}  // namespace
}  // namespace kp::test
