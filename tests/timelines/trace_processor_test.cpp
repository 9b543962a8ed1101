// Both formats as Perfetto itself reads them.
#include "support/perfetto_trace.hpp"

namespace kp::test {
namespace {

constexpr const char* kComplaints =
    "select json_quote(name) from stats where value > 0 and severity != 'info'";

class InPerfetto : public ::testing::TestWithParam<std::string> {
 protected:
  static bool is_chrome() { return GetParam() == "chrome_tracing"; }
  static Job job() { return Job("kp_" + GetParam() + ".so"); }

  /// Two ranks' traces, joined as the manual says.
  static std::string joined_ranks(Job job, const Folder& folder, const Scenario& scenario) {
    for (const char* rank : {"0", "1"})
      EXPECT_EQ(job.in(folder).set("PMI_RANK", rank).set("PMI_SIZE", "2").play(scenario).status, 0);
    const char* join = is_chrome() ? "jq -s add *.json > all" : "cat *.pftrace > all";
    EXPECT_TRUE(is_clean(Job().in(folder).run({"sh", "-c", join})));
    return folder.path("all");
  }
};

TEST_P(InPerfetto, EachRankHasItsNamedTracksAndNestedSlices) {
  const Folder folder;
  const std::string trace = joined_ranks(job(), folder, [](StandIn& kokkos) {
    const std::uint32_t section = kokkos.create_section("section");
    kokkos.raw.start_profile_section(section);
    kokkos.push("region");
    pass(1);
    kokkos.kernel("N2ns1FE", 2);
    kokkos.allocate("v", 0x100, 4096);
    on_threads(1, [&](int) { kokkos.kernel("elsewhere", 3); });
    kokkos.pop();
    kokkos.raw.stop_profile_section(section);
  });
  const auto answers = ask_perfetto(
      trace,
      {kComplaints,
       R"(select json_array(substr(p.name, 1, 6), coalesce(t.name, k.name), o.name, s.name,
                                   round(s.dur / 1e6, 3))
                 from slice s join track k on k.id = s.track_id
                   left join slice o on o.id = s.parent_id
                   left join thread_track tt on tt.id = k.id left join thread t using (utid)
                   left join process_track pt on pt.id = k.id
                   join process p on p.upid = coalesce(t.upid, pt.upid)
                 where s.dur > 0 order by p.name, s.name)",
       R"(select json_array(substr(p.name, 1, 6), substr(k.name, 1, 11), c.value) from counter c
                   join process_counter_track k on k.id = c.track_id join process p using (upid)
                 order by p.name)",
       "select json_quote(count(distinct tid)) from thread where name like 'thread _'"});
  if (!answers) GTEST_SKIP() << "needs Perfetto's trace processor in KP_PERFETTO_UI";
  EXPECT_THAT(answers->at(0), IsEmpty());
  Json slices = Json::array();
  for (const char* rank : {"rank 0", "rank 1"}) {
    slices.push_back({rank, "thread 1", nullptr, "elsewhere", 3});
    slices.push_back({rank, "thread 0", "region", "ns::F", 2});
    slices.push_back({rank, "thread 0", nullptr, "region", 6});
    slices.push_back({rank, "sections 0", nullptr, "section", 6});
  }
  EXPECT_EQ(answers->at(1), slices);
  EXPECT_EQ(answers->at(2),
            Json::parse(R"([["rank 0", "Host memory", 4096], ["rank 1", "Host memory", 4096]])"));
  EXPECT_EQ(answers->at(3), Json::array({4}));
}

TEST_P(InPerfetto, ThousandsOfShortFramesNestRightlyAfterAJoin) {
  const Folder folder;
  const std::string trace = joined_ranks(job().with_real_clock(), folder, [](StandIn& kokkos) {
    for (int step = 0; step < 3000; ++step) {
      kokkos.push("outer");
      kokkos.push("inner");
      kokkos.kernel("kernel");
      kokkos.pop();
      kokkos.pop();
    }
  });
  const auto answers =
      ask_perfetto(trace, {kComplaints, R"(select json_array(o.name, s.name, count(*)) from slice s
                                left join slice o on o.id = s.parent_id
                              group by s.name, o.name order by s.name)"});
  if (!answers) GTEST_SKIP() << "needs Perfetto's trace processor in KP_PERFETTO_UI";
  EXPECT_THAT(answers->at(0), IsEmpty());
  EXPECT_EQ(answers->at(1), Json::parse(R"([["outer", "inner", 6000], ["inner", "kernel", 6000],
                                            [null, "outer", 6000]])"));
}

TEST_P(InPerfetto, ATraceAtItsSizeLimitWarnsAndKeepsTheRegionsRoundTheCut) {
  const auto long_run = [](StandIn& kokkos) {
    kokkos.push("run");
    pass(1);
    for (int step = 0; step < 20000; ++step) {
      kokkos.push("step");
      pass(1);
      kokkos.kernel("kernel");
      kokkos.pop();
    }
    kokkos.pop();
  };
  const Outcome whole = job().play(long_run);
  EXPECT_TRUE(is_clean(whole));
  EXPECT_GT(read(whole.files().at(0)).size(), 2 * kMiB);

  const Outcome cut = job().set("KOKKOS_TOOLS_TRACE_LIMIT_MB", "0.5").play(long_run);
  EXPECT_TRUE(warns_once(cut, {"0.5 MB", "KOKKOS_TOOLS_TRACE_LIMIT_MB"}));
  const std::string trace = read(cut.files().at(0));
  EXPECT_THAT(trace.size(), AllOf(Ge(kMiB / 2), Le(kMiB / 2 + 140'000)));
  EXPECT_TRUE(contains(trace, "CUT: the trace reached its size limit"));
  const auto answers =
      ask_perfetto(cut.files().at(0),
                   {kComplaints, R"(select distinct json_array(name, depth, round(dur / 1e6, 3))
                                    from slice where dur != 0 order by depth)"});
  if (!answers) GTEST_SKIP() << "needs Perfetto's trace processor in KP_PERFETTO_UI";
  EXPECT_THAT(answers->at(0), IsEmpty());
  EXPECT_EQ(answers->at(1),
            Json::parse(R"([["run", 0, 40001], ["step", 1, 2], ["kernel", 2, 1]])"));
}

INSTANTIATE_TEST_SUITE_P(, InPerfetto, ::testing::Values("chrome_tracing", "perfetto_connector"),
                         [](const auto& test) { return test.param; });

}  // namespace
}  // namespace kp::test
