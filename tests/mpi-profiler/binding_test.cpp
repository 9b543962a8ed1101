// A call reaches the definition that it would have reached without us.
#include "under_mpi.hpp"

namespace kp::test {
namespace {

std::vector<std::string> host_for(const std::string& steps) {
  std::vector<std::string> words = split(steps, " ");
  for (std::size_t i = 1; i < words.size(); i += 2)
    words[i] = test_file("libother_mpi_" + words[i] + ".so");
  words.insert(words.begin(), test_file("binding_host"));
  return words;
}

void expect_answers(const std::string& steps, const std::string& answers) {
  SCOPED_TRACE(steps);
  EXPECT_EQ(Job().run(host_for(steps)).out, answers);
  const Outcome run = Job().run(kp_run({"-o", "."}, host_for(steps)));
  EXPECT_EQ(run.status, 0) << run.err;
  EXPECT_EQ(run.out, answers);
}

TEST(Binding, EachLibraryKeepsItsOwnStubs) {
  expect_answers("now one now two now three ask two ask one ask three ask two", "2 1 3 2 ");
  expect_answers("lazy one lazy two lazy three ask three ask one ask two", "3 1 2 ");
}

TEST(Binding, StubsAndSeveralMpisShareAProcess) {
  expect_answers("now one now four now five now two ask five ask one ask four ask two", "5 1 4 2 ");
}

TEST(Binding, ALibraryMayTakeThePlaceOfOneThatWasClosed) {
  expect_answers("now one ask one close one now two ask two close two lazy one ask one", "1 2 1 ");
  expect_answers("now four close four now five ask five close five now four ask four", "5 4 ");
}

TEST(Binding, TheGlobalScopeComesFirstButOnlyForLaterLibraries) {
  expect_answers("now four global one now two ask two ask four close one ask two", "1 4 1 ");
}

TEST(Binding, AWeakReferenceIsNullUnlessSomethingDefinesIt) {
  expect_answers("now four ask four now weak ask weak", "4 -1 ");
  expect_answers("global two now weak ask weak", "2 ");
}

TEST(Binding, AnUnknownMpiIsTimedAndItsBytesAreUnknown) {
  const Outcome run = Job().run(kp_run({"-o", "."}, host_for("now four ask four")));
  EXPECT_THAT(run.warnings(), ElementsAre(HasSubstr("bytes are unknown")));
  const Json send = item_with(json_report(run)["mpi_calls"], "name", "MPI_Send");
  EXPECT_EQ(send["calls"], 1);
  EXPECT_EQ(send["bytes"], nullptr);
}

TEST_P(UnderMpi, StubsInOneLibraryLeaveTheMpiOfAnotherMeasured) {
  const Job job = Job().set("PLANTED_STUBS", test_file("libother_mpi_one.so"));
  EXPECT_EQ(traffic_of(job.run(
                launch(2, {test_file("planted_late"), "stubs", "0", module_of(GetParam())}))),
            Json({{"MPI_Barrier", {1, 0}}}));
}

TEST(Python, AScriptOfMpi4pyRunsAndIsMeasured) {
  const char* script = R"(
import array, ctypes, os
from mpi4py import MPI
tools = ctypes.CDLL(os.environ["KOKKOS_TOOLS_LIBS"].split(";")[0], ctypes.RTLD_GLOBAL)
tools.kokkosp_init_library(0, ctypes.c_uint64(20211015), 0, None)
tools.kokkosp_push_profile_region(b"script")
values = array.array("d", [21] * 10)
MPI.COMM_WORLD.Allreduce(MPI.IN_PLACE, values)
os.write(1, b"%d\n" % values[9])
tools.kokkosp_pop_profile_region()
tools.kokkosp_finalize_library()
)";
  if (is_emulated()) GTEST_SKIP() << "Python is not for this processor";
  const Outcome run = Job().run(launch_with("openmpi", 2, {"/usr/bin/python3", "-c", script}));
  EXPECT_EQ(run.out, "42\n42\n");
  EXPECT_EQ(traffic_of(run), Json({{"script / MPI_Allreduce", {1, 80}}}));
}

}  // namespace
}  // namespace kp::test
