// kp diff: exact counts, its formats, and two profiles of one run.
#include <fstream>
#include <thread>

#include "kp/support.hpp"
#include "runtime/io/process.hpp"

namespace kp::test {
namespace {

constexpr const char* kAllCounts = "fences,copies,allocations,kernels";

/// A thousand of everything, and whatever `extra` does.
Folder library_test(const Scenario& extra = {}, double kernel_ms = 1, const char* region = "solve",
                    const Folder& folder = Folder()) {
  return profiler(folder).play([&](StandIn& kokkos) {
    kokkos.push(region);
    for (int i = 0; i < 1000; ++i) {
      kokkos.allocate("work", 0x100, kMiB);
      kokkos.kernel("apply", kernel_ms);
      kokkos.copy("x", "Host", "y", "Host", kMiB, 0);
      kokkos.kernel("wait", 0, Kind::fence);
      kokkos.free("work", 0x100, kMiB);
    }
    if (extra) extra(kokkos);
    kokkos.pop();
  });
}

Outcome gate(const Folder& before, const Folder& after, std::vector<std::string> words = {},
             const char* counts = kAllCounts) {
  words.insert(words.begin(), {"diff", "--fail-on", counts, before.path(), after.path()});
  return kp(Folder(), words, "200");
}

void one_more_fence(StandIn& kokkos) { kokkos.kernel("wait", 0, Kind::fence); }

TEST(Gate, OneMoreOfAThousandFailsAndIsNamed) {
  const Folder before = library_test();
  const std::vector<std::tuple<const char*, Scenario, const char*>> cases{
      {"fences", one_more_fence, "1,000 +1,001 +\\+1 +solve / wait"},
      {"copies", [](StandIn& it) { it.copy("x", "Host", "y", "Host", 8, 0); },
       "\\+1 +\\+8 +solve / "},
      {"allocations", [](StandIn& it) { it.allocate("new", 0x200, 8); },
       "0 +1 +\\+1 +\\+8 +solve / new \\(Host\\)"},
      {"kernels", [](StandIn& it) { it.kernel("apply", 0); }, "\\+1 +solve / apply"}};
  for (const auto& [what, extra, row] : cases) {
    const Folder after = library_test(extra);
    const Outcome run = gate(before, after);
    EXPECT_EQ(run.status, 1) << what;
    EXPECT_THAT(run.out, AllOf(HasSubstr(formatted("grew: {}\n", what)), ContainsRegex(row)));
    EXPECT_EQ(gate(after, before).status, 0) << what;
    EXPECT_EQ(gate(before, after, {}, what == std::string("fences") ? "copies" : "fences").status,
              0);
  }
}

TEST(Gate, OneMoreByteFails) {
  const auto copying = [](std::uint64_t bytes) {
    return library_test([=](StandIn& it) { it.copy("a", "Host", "b", "Host", bytes); });
  };
  EXPECT_EQ(gate(copying(8), copying(9)).status, 1);
}

TEST(Gate, IgnoresTimesUnlessAskedAndARegionsNewName) {
  const Folder before = library_test();
  const Folder slower = library_test({}, 5, "renamed");
  const Outcome run = gate(before, slower);
  EXPECT_TRUE(is_clean(run));
  EXPECT_THAT(run.out, AllOf(HasSubstr("No exact count grew"), Not(HasSubstr("Regressions"))));
  EXPECT_EQ(gate(before, slower, {"--fail-above", "10%"}).status, 1);
}

TEST(Gate, CountsThatVaryBetweenRepeatsFailOnlyBeyondThat) {
  const Folder varying = library_test(one_more_fence, 1, "solve", library_test());
  const Outcome run = gate(varying, library_test(one_more_fence));
  EXPECT_EQ(run.status, 0);
  EXPECT_THAT(run.out, HasSubstr("fences differ between the runs"));
}

TEST(Gate, MessagesAreSendsAndCollectivesButNotPolls) {
  const auto with_calls = [](int sends, int polls) {
    Json profile = Json::parse(profiler(Folder()).play([](StandIn&) {}).file(".kp.json"));
    profile["run"]["mpi"] = true;
    for (const auto& [name, calls] : {std::pair{"MPI_Isend", sends}, {"MPI_Test", polls}}) {
      profile["nodes"].push_back({{"parent", 0},
                                  {"kind", "call"},
                                  {"name", name},
                                  {"calls", calls},
                                  {"time", 0},
                                  {"timed_calls", 0}});
    }
    Folder folder;
    folder.write("a.kp.json", as_version_1(profile.dump()));
    return folder;
  };
  EXPECT_EQ(gate(with_calls(5, 10), with_calls(5, 900), {}, "messages").status, 0);
  EXPECT_EQ(gate(with_calls(5, 10), with_calls(6, 10), {}, "messages").status, 1);
  EXPECT_EQ(gate(with_calls(5, 10), library_test(), {}, "messages").status, 2);
}

TEST(Gate, NeverPassesInSilenceWhatItCouldNotCount) {
  StandIn::Options old;
  old.kokkos_version = "3.4.1";
  const Folder without_fences =
      profiler(Folder()).with_options(old).play([](StandIn& it) { it.kernel("k"); });
  EXPECT_EQ(gate(without_fences, without_fences, {}, "fences").status, 2);
  const Outcome run = gate(without_fences, without_fences);
  EXPECT_EQ(run.status, 0);
  EXPECT_THAT(run.out, HasSubstr("fences were not checked: Kokkos 3.4 reports no fences"));

  const auto nothing = [](StandIn&, int) {};
  const Outcome unlike = gate(on_ranks(2, nothing), on_ranks(1, nothing));
  EXPECT_EQ(unlike.status, 2);
  EXPECT_THAT(unlike.out, HasSubstr("differ in ranks"));
  for (const char* counts : {"fence", ","}) {
    const Outcome refused = gate(without_fences, without_fences, {}, counts);
    EXPECT_EQ(refused.status, 2);
    EXPECT_THAT(refused.err, HasSubstr("takes any of fences,copies"));
  }
}

TEST(DiffFormats, JsonHasTheVerdictTheCountsAndTheChanges) {
  const Outcome run = gate(library_test(), library_test(one_more_fence, 2),
                           {"--format", "json", "--fail-above", "10%"});
  EXPECT_EQ(run.status, 1);
  const Json json = Json::parse(run.out);
  EXPECT_EQ(json["verdict"], "regression");
  const Json& program = json["programs"].at(0);
  EXPECT_EQ(item_with(program["counts"], "what", "fences")["places"],
            Json::parse(R"([{"path": "solve / wait",
      "before": 1000, "after": 1001, "bytes_before": 0, "bytes_after": 0, "sources": []}])"));
  EXPECT_EQ(item_with(program["counts"], "what", "copies")["grew"], false);
  EXPECT_NEAR(item_with(program["changes"], "place", "solve / apply")["after"], 2, 1e-9);
  EXPECT_NEAR(item_with(program["totals"], "part", "run")["before"], 1, 1e-9);
}

TEST(DiffFormats, MarkdownKeepsLabelsAsText) {
  const Folder after = library_test([](StandIn& it) { it.kernel("a|`b`<img>\n@all"); });
  EXPECT_THAT(
      lines(gate(library_test(), after, {"--format", "markdown"}).out),
      AllOf(Contains("#### Exact counts that grew: kernels"), Contains("|:--|--:|--:|--:|--:|"),
            Contains("| `` solve / a\\|`b`<img>\\n@all `` | 0 | 1 | +1 |  |")));
}

/// A set-up, 100 steps, a checkpoint, and 300 more steps.
Outcome diff_with_checkpoint(double later_ms) {
  const Outcome run =
      profiler(Folder()).set("KOKKOS_TOOLS_CHECKPOINT", "0.02").play([&](StandIn& kokkos) {
        host_work(kokkos, "set-up", 3000);
        kokkos.push("loop");
        pass(500);
        for (int step = 0; step < 400; ++step) {
          const std::string file = Process::current().file_stem() + ".kp.json";
          for (std::string text; step == 100 && !exists("early.json"); std::this_thread::yield()) {
            if (exists(file) && contains(text = read(file), R"("name":"step","calls":100,)") &&
                node_at(Json::parse(text), {"loop", "step"})["time"] > 0.4999)
              std::ofstream("early.json") << text;
          }
          kokkos.push("step");
          kokkos.kernel("steady", 3);
          kokkos.kernel("solve", step < 100 ? 2 : later_ms);
          kokkos.pop();
        }
        kokkos.pop();
      });
  Folder both;
  for (const char* name : {"early.json", ".kp.json"}) {
    Json profile = Json::parse(run.file(name));
    profile["ranks"][0].erase("time_without_core");
    both.write(name[0] == 'e' ? "early.kp.json" : "late.kp.json", profile.dump());
  }
  return kp(both, {"diff", "early.kp.json", "late.kp.json"}, "300");
}

TEST(Checkpoints, OfOneRunCompareAsIntervals) {
  const Outcome steady = diff_with_checkpoint(2);
  EXPECT_EQ(steady.status, 0);
  EXPECT_THAT(steady.out,
              AllOf(HasSubstr("first 4.00 s are compared with the next 1.50 s"),
                    HasSubstr("from 100 to 300 calls of \"step\""),
                    ContainsRegex("1.50 s +1.50 s +.0.0% +whole run"), HasSubstr("No regression")));
  const Outcome slower = diff_with_checkpoint(3);
  EXPECT_EQ(slower.status, 1);
  EXPECT_THAT(slower.out, AllOf(ContainsRegex("600 ms +900 ms +\\+50.0% +loop / step / solve"),
                                Not(HasSubstr("steady"))));
}

}  // namespace
}  // namespace kp::test
