// kp_tools.h, as a program uses it. The package test builds and runs two outside tools.
#include <cmath>
#include <thread>

#include "formats/profile/profile_json.hpp"
#include "gpu/pretend_device.hpp"
#include "kp_tools.h"
#include "support/testing.hpp"

namespace kp::test {
namespace {

void say_counter(void* /*context*/, const kp_counter_v1* counter) {
  std::printf("heard %s %g %s\n", counter->name, counter->value, counter->unit);
}

TEST(Outside, WithoutOurHeadEveryCallDoesNothing) {
  const kp_tools_v1& tools = *kp_tools();
  EXPECT_EQ(tools.is_connected, 0);
  EXPECT_EQ(tools.publish_counter("c", "", 1), -1);
  EXPECT_EQ(tools.listen_to_counters(say_counter, nullptr), -1);
  EXPECT_EQ(tools.listen_to_devices(nullptr, nullptr), -1);
  EXPECT_STREQ(tools.current_region(), "");
  tools.end_call(tools.begin_call("call", 0));
  EXPECT_EQ(tools.offer_service("s/1", nullptr, nullptr), -1);
  EXPECT_EQ(tools.call_service("s/1", nullptr), -1);
}

TEST(Outside, ACounterShowsInBothTimelinesAndTheProfile) {
  const std::string names = "space-time-stack;chrome-tracing;perfetto-connector";
  for (Job job : {Job("kp_space_time_stack.so;kp_chrome_tracing.so;kp_perfetto_connector.so"),
                  Job("libkokkostools.so").set("KOKKOS_TOOLS_SELECT", names)}) {
    const Outcome run = job.with_profile().play([](StandIn& kokkos) {
      const kp_tools_v1& tools = *kp_tools();
      require(tools.is_connected == 1 && tools.size == sizeof(tools), "it is connected");
      for (const double value : {4.0, -2.0, 1.0})
        require(tools.publish_counter("residual", "N", value) == 0, "it is taken");
      require(tools.publish_counter("residual", "N", NAN) == -1, "NaN is refused");
      require(tools.publish_counter(nullptr, nullptr, 1) == -1, "so is no name");
      kokkos.finalize();
      require(tools.publish_counter("residual", "N", 9) == -1, "the run is over");
    });
    ASSERT_TRUE(is_clean(run));
    EXPECT_EQ(profile_of(run)["counters"], Json::parse(R"([{"name": "residual", "unit": "N",
                  "count": 3, "min": -2, "max": 4, "mean": 1, "last": 1}])"));
    EXPECT_EQ(item_with(Json::parse(run.file("-0.json")), "name", "residual")["args"]["N"], 4);
    EXPECT_TRUE(contains(run.file(".pftrace"), "residual"));
    EXPECT_EQ(profile_from_json(run.file(".kp.json")).counters.at("residual").min, -2);
  }
}

TEST(Outside, CountersAreBoundedInNumber) {
  const Outcome run =
      Job("kp_space_time_stack.so;kp_chrome_tracing.so").with_profile().play([](StandIn&) {
        for (int i = 0; i < 1100; ++i)
          kp_tools()->publish_counter(std::to_string(i).c_str(), "", 1);
      });
  EXPECT_TRUE(warns_once(run, {"over 1000 counters"}));
  EXPECT_THAT(profile_of(run)["counters"], SizeIs(1000));
  EXPECT_THAT(lines_with(run.file("-0.json"), "[counter]"), SizeIs(1000));
}

TEST(Outside, AListenerHearsOurToolsAndOtherListenersButNotItself) {
  static std::atomic<bool> has_heard_monitor;
  const Outcome run = Job("kp_resource_monitor.so").with_real_clock().play([](StandIn&) {
    const auto double_it = [](void*, const kp_counter_v1* counter) {
      if (std::string_view(counter->unit) == "bytes") has_heard_monitor = true;
      if (*counter->unit == 'm') kp_tools()->publish_counter("twice", "m", 2 * counter->value);
    };
    kp_tools()->listen_to_counters(say_counter, nullptr);
    kp_tools()->listen_to_counters(double_it, nullptr);
    kp_tools()->publish_counter("once", "m", 3);
    while (!has_heard_monitor) std::this_thread::yield();
  });
  EXPECT_TRUE(is_clean(run));
  EXPECT_THAT(lines_with(run.out, "ce "),
              AllOf(Contains("heard once 3 m"), Contains("heard twice 6 m").Times(1)));
}

TEST(Outside, AListenerHearsDeviceTimesWithTheirLabels) {
  const Outcome run = Job("kp_space_time_stack.so;" + test_file("gpu/libkp_pretend_device.so"))
                          .play([](StandIn& kokkos) {
                            const kp_tools_v1& tools = *kp_tools();
                            tools.listen_to_devices(
                                [](void*, const kp_device_activity_v1* it) {
                                  std::puts(formatted("heard {} {} {} {} {}", it->type, it->name,
                                                      it->label, it->stream, it->stop - it->start)
                                                .c_str());
                                },
                                nullptr);
                            const std::uint64_t id =
                                kokkos.begin("solve", Kind::parallel_for, kCuda);
                            PretendRecord record{5, 1, 3};
                            tools.call_service("pretend/launch", &record.number);
                            kokkos.end(id);
                            tools.call_service("pretend/record", &record);
                          });
  EXPECT_THAT(lines_with(run.out, "heard"), ElementsAre("heard kernel _Z4gemmv solve 7 2000000"));
}

TEST(Outside, TheCurrentRegionIsKnownEvenIfNoToolTakesRegions) {
  EXPECT_TRUE(is_clean(Job("kp_chain.so").play([](StandIn& kokkos) {
    kokkos.push("before connecting");
    const kp_tools_v1& tools = *kp_tools();
    const auto is_in = [&](std::string_view region) {
      require(tools.current_region() == region, std::string(region));
    };
    kokkos.push("outer");
    kokkos.push("inner");
    is_in("inner");
    on_threads(1, [&](int) {
      is_in("inner");
      kokkos.push("its own");
      is_in("its own");
      kokkos.pop();
    });
    kokkos.pop();
    is_in("outer");
    kokkos.pop();
    is_in("");
    kokkos.pop();
  })));
}

TEST(Outside, AServiceIsOfferedOnceAndCalledByName) {
  EXPECT_TRUE(is_clean(Job("kp_space_time_stack.so").play([](StandIn&) {
    const kp_tools_v1& tools = *kp_tools();
    const auto add = [](void* context, void* request) {
      return *static_cast<int*>(context) + *static_cast<int*>(request);
    };
    int base = 40;
    int more = 2;
    require(tools.call_service("sum/1", &more) == -1, "nobody offers it yet");
    require(tools.offer_service("sum/1", add, &base) == 0, "it is offered");
    require(tools.offer_service("sum/1", add, &more) == -1, "the name is taken");
    require(tools.call_service("sum/1", &more) == 42, "it answers");
    require(tools.call_service("counter-listener/1", &more) == -1, "C++ services are out of reach");
  })));
}

TEST(Outside, ThreadsPublishThroughCheckpointsAndTheEnd) {
  const Outcome run =
      Job("kp_space_time_stack.so;kp_chrome_tracing.so")
          .with_real_clock()
          .set("KOKKOS_TOOLS_CHECKPOINT", "0.01")
          .play([](StandIn& kokkos) {
            const kp_tools_v1& tools = *kp_tools();
            tools.listen_to_counters([](void*, const kp_counter_v1*) {}, nullptr);
            on_threads(3, [&](int thread) {
              while (thread > 0 && tools.publish_counter("c", tools.current_region(), 1) == 0) {
                tools.end_call(tools.begin_call("call", 0));
                usleep(50);
              }
              for (int step = 0; thread == 0 && step < 500; ++step, usleep(100)) kokkos.kernel("k");
              if (thread == 0) kokkos.finalize();
            });
          });
  EXPECT_EQ(run.status, 0) << run.err;
  EXPECT_GT(profile_of(run)["counters"][0]["count"], 0);
  EXPECT_TRUE(Json::accept(run.file("-0.json")));
}

TEST(Sources, ACallShowsInTheTreeTheTimelinesTheFlightRecordAndKp) {
  const Outcome run = Job("kp_space_time_stack.so;kp_chrome_tracing.so;kp_perfetto_connector.so;"
                          "kp_flight_recorder.so;" +
                          test_file("libthird_party_a.so"))
                          .with_profile()
                          .set("KOKKOS_TOOLS_FLIGHT_KEEP", "1")
                          .play([](StandIn& kokkos) {
                            kokkos.push("halo");
                            const std::uint64_t id = kp_tools()->begin_call("exchange", 4096);
                            pass(3);
                            kokkos.kernel("pack", 1);
                            kp_tools()->end_call(id);
                            kokkos.pop();
                          });
  ASSERT_TRUE(is_clean(run));
  EXPECT_THAT(tree_shape(run.out),
              ElementsAre("1 halo [region]", "  1 exchange [call]", "    1 pack [for]"));
  EXPECT_THAT(lines_with(run.out, "a: "), Each(Not(HasSubstr("exchange"))));
  EXPECT_EQ(node_at(profile_of(run), {"halo", "exchange"})["time"], 0.004);
  EXPECT_EQ(node_at(profile_of(run), {"halo", "exchange"})["bytes"], 4096);
  EXPECT_EQ(item_with(Json::parse(run.file("-0.json")), "name", "exchange")["dur"], 4000);
  EXPECT_TRUE(contains(run.file(".pftrace"), "kokkos.call"));
  for (const char* suffix : {".kp.json", ".kp_flight"}) {
    EXPECT_THAT(Job().run({program("kp"), "report", run.files(suffix).at(0)}).out,
                HasSubstr("exchange"))
        << suffix;
  }
}

TEST(Sources, FactsAboutPathsReachTheProfileWhichFitsItsSchema) {
  Job job = Job("kp_space_time_stack.so;" + test_file("libkp_pretend_source.so")).with_profile();
  const auto two_threads = [](StandIn& kokkos) {
    on_threads(2, [&](int) { kokkos.kernel("k"); });
    kp_tools()->end_call(kp_tools()->begin_call("call", 8));
    kp_tools()->publish_counter("c", "", 1);
  };
  const Outcome run = job.play(two_threads);
  EXPECT_EQ(node_at(profile_of(run), {"k"})["facts"]["source"], "k.cpp:12");
  EXPECT_EQ(node_at(profile_of(run), {"k"})["metrics"]["samples"], 20);
  EXPECT_TRUE(contains(to_json(profile_from_json(run.file(".kp.json"))), "k.cpp:12"));
  const Outcome check = Job().run({KP_JSONSCHEMA, "-i", run.files(".kp.json").at(0),
                                   source_file("docs/kp-profile.schema.json")});
  EXPECT_EQ(check.status, 0) << check.err;

  const Outcome failed = job.set("PRETEND_SOURCE_FAILS", "1").play(two_threads);
  EXPECT_TRUE(warns_once(failed, {"could not start"}));
  EXPECT_FALSE(node_at(profile_of(failed), {"k"}).contains("facts"));
}

}  // namespace
}  // namespace kp::test
