#include <sys/resource.h>

#include <csignal>
#include <thread>

#include "support/perfetto_trace.hpp"

namespace kp::test {
namespace {

Job both() { return Job("kp_chrome_tracing.so;kp_perfetto_connector.so"); }

void of_every_kind(StandIn& kokkos) {
  const std::uint32_t first = kokkos.create_section("first");
  const std::uint32_t second = kokkos.create_section("second");
  kokkos.push("region");
  kokkos.raw.start_profile_section(first);
  pass(0.0025);
  kokkos.raw.start_profile_section(second);
  kokkos.kernel("N2ns1FE", 1);
  kokkos.raw.stop_profile_section(first);
  kokkos.allocate("d", 0x100, 4096, "HIP");
  kokkos.copy("d", "HIP", "h", "Host", 4096, 2);
  kokkos.raw.stop_profile_section(second);
  kokkos.kernel("wait", 3, Kind::fence);
  kokkos.raw.profile_event("mark");
  std::thread([&] { kokkos.kernel("elsewhere"); }).join();
}

TEST(ChromeTrace, HasEveryKindOfEventInMicroseconds) {
  const Outcome run = both().play(of_every_kind);
  const std::string text = run.file("-0.json");
  EXPECT_THAT(
      text,
      HasSubstr("\n,\n"
                R"({"name": "ns::F", "cat": "[for]", "ph": "X", "ts": 2.500, "dur": 1000.000, )"
                R"("pid": 0, "tid": 10000, "args": {"dummy": 1}})"
                "\n,\n"));
  const Json trace = Json::parse(text);
  const auto event = [&](const char* name) { return item_with(trace, "name", name); };
  EXPECT_EQ(event("d SPACE D COPYFROM h SPACE H LENGTH 4096 ")["args"]["bytes"], 4096);
  EXPECT_EQ(event("HIP memory")["args"]["bytes"], 4096);
  EXPECT_EQ(event("wait")["dur"], 3000);
  EXPECT_EQ(event("mark")["ph"], "i");
  EXPECT_EQ(event("elsewhere")["tid"], 10004);
  EXPECT_EQ(event("region")["args"]["unfinished"], true);
  EXPECT_EQ(event("second")["dur"], 3000);
  EXPECT_NE(event("first")["tid"], event("second")["tid"]);
}

TEST(ChromeTrace, OpensInDevToolsWithAMillisecondAsAMillisecond) {
  const Outcome run = both().play(of_every_kind);
  const Outcome viewer = Job().run(
      {"node", source_file("tests/timelines/open_trace.mjs"), run.files("-0.json").at(0), "ns::F"});
  if (viewer.status == 99 || viewer.status == 77)
    GTEST_SKIP() << "needs node and the DevTools trace engine: " << viewer.err;
  EXPECT_EQ(viewer.out, "1 ms\n") << viewer.err;
}

TEST(ChromeTrace, NoEventLiesAcrossAPageSoAKilledWriteLeavesWholeOnes) {
  const std::string text = both()
                               .play([](StandIn& kokkos) {
                                 for (std::size_t i = 0; i < 2000; ++i)
                                   kokkos.kernel(std::string(i % 300, 'k'));
                               })
                               .file("-0.json");
  ASSERT_THAT(Json::parse(text), SizeIs(2002));
  for (std::size_t cut = 4096; cut < 100000; cut += 4096)
    EXPECT_TRUE(Json::accept(text.substr(0, cut) + ']')) << cut;
}

TEST(ChromeTrace, IsWrittenInWholeBlocksThatAreEachACompleteFile) {
  const std::string text = Job("kp_chrome_tracing.so")
                               .play([](StandIn& kokkos) {
                                 for (int i = 0; i < 2000; ++i) kokkos.kernel("kernel");
                                 _exit(0);
                               })
                               .file("-0.json");
  EXPECT_EQ(text.size() % 65536, 0);
  EXPECT_THAT(Json::parse(text), SizeIs(testing::Gt(1400)));
}

TEST(ChromeTrace, KeepsEventsOfAnyLengthWholeAndInOrder) {
  std::vector<std::string> labels;
  for (std::size_t length = 3900; length < 4200; ++length) {
    labels.insert(labels.end(), length % 7, "short");
    labels.emplace_back(length % 100 == 0 ? 20 * length : length, 'k');
  }
  const Outcome run = Job("kp_chrome_tracing.so").play([&](StandIn& kokkos) {
    for (const std::string& label : labels) kokkos.kernel(label);
  });
  std::vector<std::string> traced;
  for (const Json& event : Json::parse(run.file("-0.json"))) {
    if (event["ph"] == "X") traced.push_back(event["name"]);
  }
  EXPECT_TRUE(traced == labels);
}

TEST(ChromeTrace, ALongOneLosesNothingAtTheEndOrInACrashAndStaysWholeOnAFullDisk) {
  constexpr int kKernels = 20000;  // Enough for another thread to take over the writes.
  const auto traced = [](Job job, int signal) {
    const Outcome run = job.set("KOKKOS_TOOLS_SIGNALS", "1").play([&](StandIn& kokkos) {
      for (int i = 0; i < kKernels; ++i) kokkos.kernel("k");
      if (signal != 0) std::raise(signal);
    });
    int count = 0;
    for (const Json& event : Json::parse(run.file("-0.json")))
      count += event["ph"] == "X" && event["ts"] == 1000 * count ? 1 : 0;
    return count;
  };
  Job job("kp_chrome_tracing.so");
  EXPECT_EQ(traced(job, 0), kKernels);
  EXPECT_EQ(traced(job.prepared_by([] { std::signal(SIGABRT, SIG_DFL); }), SIGABRT), kKernels);
  job.prepared_by([] {
    const rlimit limit{1'500'000, 1'500'000};
    setrlimit(RLIMIT_FSIZE, &limit);
  });
  EXPECT_THAT(traced(job, 0), AllOf(Ge(10000), Le(13000)));
}

TEST(PerfettoTrace, HasEveryKindOfEventInNanoseconds) {
  const Outcome run = both().play(of_every_kind);
  EXPECT_THAT(run.out, EndsWith("Writing 'kokkosp-perfetto.pftrace'... Done\n"));
  std::map<std::string, Json> events;
  std::map<Json, Json> tracks;
  std::map<Json, std::vector<std::pair<std::string, std::int64_t>>> open;
  for (const Json& packet : perfetto_packets(run.path("kokkosp-perfetto.pftrace"))) {
    if (packet.contains("track_descriptor")) {
      tracks[packet["track_descriptor"]["uuid"]] = packet["track_descriptor"];
      continue;
    }
    const Json& event = packet["track_event"];
    auto& stack = open[event["track_uuid"]];
    if (event["type"] == "SLICE_END") {
      events[stack.back().first]["duration"] =
          packet["timestamp"].get<std::int64_t>() - stack.back().second;
      stack.pop_back();
      continue;
    }
    const std::string name = event.value("name", tracks.at(event["track_uuid"]).value("name", ""));
    events[name] = event;
    if (event["type"] == "SLICE_BEGIN") stack.emplace_back(name, packet["timestamp"]);
  }
  EXPECT_EQ(events["ns::F"]["duration"], 1'000'000);
  EXPECT_EQ(events["ns::F"]["categories"], "kokkos.parallel_for");
  EXPECT_EQ(events["region"]["duration"], 7'002'500);
  EXPECT_EQ(events["second"]["duration"], 3'000'000);
  EXPECT_EQ(events["wait"]["categories"], "kokkos.fence");
  EXPECT_EQ(events["d->h"]["@size"]["uint_value"], 4096);
  EXPECT_EQ(events["d"]["@type"]["string_value"], "HIP");
  EXPECT_EQ(events["HIP memory"]["double_counter_value"], 4096);
  EXPECT_EQ(events["mark"]["categories"], "kokkos.profile_event");
  EXPECT_NE(events["elsewhere"]["track_uuid"], events["ns::F"]["track_uuid"]);
}

TEST(Timelines, RanksHaveTheirOwnFilesAndOneTimeBase) {
  const Folder folder;
  for (const char* rank : {"1", "2"}) {
    both()
        .in(folder)
        .with_real_clock()
        .set("PMI_RANK", rank)
        .set("KOKKOSP_PERFETTO_BUFFER_SIZE_KB", "1")
        .play([](StandIn& kokkos) { kokkos.kernel("k"); });
  }
  const auto chrome = [&](const char* suffix) {
    return item_with(Json::parse(folder.file(suffix)), "name", "k");
  };
  EXPECT_EQ(chrome("-2.json")["pid"], 2);
  EXPECT_LT(chrome("-1.json")["ts"], chrome("-2.json")["ts"]);
  const double origin = Json::parse(folder.file("-2.json"))[0]["args"]["unix_origin_us"];
  const double time = chrome("-2.json")["ts"];
  EXPECT_LT(time, 1e12) << "a double must hold its nanoseconds";
  EXPECT_NEAR((origin + time) / 1e6, static_cast<double>(std::time(nullptr)), 600);

  const Json joined = perfetto_packets(
      folder.write("joined", folder.file("-1.pftrace") + folder.file("-2.pftrace")));
  ASSERT_THAT(joined, SizeIs(8));
  EXPECT_NEAR(joined[6]["timestamp"].get<double>() / 1e3, origin + time, 1);
  EXPECT_NE(joined[2]["track_event"]["track_uuid"], joined[6]["track_event"]["track_uuid"]);
}

}  // namespace
}  // namespace kp::test
