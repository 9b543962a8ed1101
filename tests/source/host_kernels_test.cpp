// `kp run --counters` on kernels with known limits. Verdicts that rest on a bandwidth get limits
// made to measure, so that no test depends on the machine's speed.
#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <filesystem>

#include "inputs/elf_file.hpp"
#include "source/support.hpp"

namespace kp::test {
namespace {

using ::testing::AnyOf;

class HostKernels : public ::testing::Test {
 protected:
  void SetUp() override {
    if (is_emulated()) GTEST_SKIP() << "an emulator has neither the pages nor the samples";
  }

  static Outcome counted(const std::string& scenario, Job job = Job(),
                         const std::string& path = test_file("planted_limits")) {
    Outcome run =
        job.set("OMP_NUM_THREADS", "1").run(kp_run({"--counters", "-o", "."}, {path, scenario}));
    EXPECT_EQ(run.status, 0) << run.err;
    return run;
  }

  static Json planted_in(const Folder& run) {
    return item_with(json_report(run).at("host_kernels"), "name", "planted");
  }

  static std::map<std::string, double> mebibytes_by_view(const Json& kernel) {
    std::map<std::string, double> sizes;
    for (const Json& it : kernel.at("views")) {
      if (!it.at("label").is_null())
        sizes[it.at("label")] = it.at("touched_bytes").get<double>() / kMiB;
    }
    return sizes;
  }

  /// The same run on a machine of whose bandwidth the kernel's pages take `share`.
  static Folder at_share(const Folder& run, double share) {
    const double bytes = planted_in(run).at("touched_bytes");
    return edited(as_if_quiet(run), [&](Json& profile) {
      Json& host = profile.at("host");
      for (Json& footprint : host.at("footprints")) footprint["time"] = 1;
      host["limits"][0].update({{"bandwidths", {{{"bytes", 1}, {"rate", bytes / share}}}},
                                {"scalar_rate", 1e9},
                                {"vector_rate", 4e9}});
    });
  }

  /// Its stake, as a share of the planted kernel's time.
  static double share_at_stake(const Folder& run, const std::string& id) {
    const Json report = json_report(run);
    return finding(report, id).at("seconds").get<double>() /
           item_with(report.at("kernels"), "name", "planted").at("time").get<double>();
  }
};

auto has_view(const char* label, double mebibytes) {
  return ::testing::Pair(label, ::testing::DoubleNear(mebibytes, mebibytes / 20));
}

TEST_F(HostKernels, AStreamTouchesItsViewsAndIsBoundByMemoryOnlyNearTheLimit) {
  const Outcome run = counted("triad");
  EXPECT_THAT(run.warnings(), Not(Contains(HasSubstr("CUDA"))));
  EXPECT_TRUE(fits_the_schema(run));
  EXPECT_THAT(run.err, HasSubstr("What limits the host kernels"));
  EXPECT_THAT(mebibytes_by_view(planted_in(run)),
              ElementsAre(has_view("a", 32), has_view("b", 32), has_view("c", 32)));
  const Json near = planted_in(at_share(run, 0.8));
  EXPECT_EQ(near.at("verdict"), "memory");
  EXPECT_NEAR(near.at("bandwidth_share"), 0.8, 1e-6);
  EXPECT_THAT(planted_in(at_share(run, 0.1)).at("verdict"), Not(AnyOf("memory", "latency")));

  const Json stored = Json::parse(run.file(".kp.json")).at("host");
  EXPECT_THAT(stored.at("limits").at(0).at("bandwidths"), SizeIs(Ge(4U)));
  EXPECT_THAT(stored.at("snapshots"), IsEmpty());
  EXPECT_THAT(kp(at_share(run, 0.8), {"report", ".", "--table", "host_kernels"}).out,
              ContainsRegex("planted.*memory"));
}

TEST_F(HostKernels, BytesThatAreTooFewToSeeAreUnknownAndNotZero) {
  const Folder run = edited(counted("powers"), [](Json& it) {
    for (Json& footprint : it["host"]["footprints"]) footprint["blocks"].clear();
  });
  EXPECT_TRUE(planted_in(run).at("touched_bytes").is_null());
  EXPECT_TRUE(planted_in(run).at("bandwidth").is_null());
  EXPECT_THAT(kp(run, {"report", ".", "--table", "host_kernels"}).out,
              HasSubstr(R"("arithmetic","scalar, pow",,)"));
}

TEST_F(HostKernels, BytesAreThoseOfThePartThatIsTouchedInAViewOrElsewhere) {
  const Json kernel = planted_in(counted("parts"));
  EXPECT_THAT(mebibytes_by_view(kernel), ElementsAre(has_view("half", 8)));
  EXPECT_GE(item_with(kernel.at("views"), "label", nullptr).at("touched_bytes"), 8 * kMiB);
}

TEST_F(HostKernels, AKernelIsProbedThoughNoneOfItsPathsComesTwice) {
  EXPECT_THAT(mebibytes_by_view(planted_in(counted("many-callers"))),
              ElementsAre(has_view("data", 32)));
}

TEST_F(HostKernels, BytesAreUnknownBesideAGpusPinnedViews) {
  const Outcome run = counted("pinned");
  EXPECT_TRUE(planted_in(run).at("touched_bytes").is_null());
  EXPECT_THAT(text_report(run), HasSubstr("pinned or managed"));
}

TEST_F(HostKernels, PagesThatStayInTheTlbCountToo) {
  EXPECT_THAT(mebibytes_by_view(planted_in(counted("small"))), ElementsAre(has_view("data", 0.5)));
  EXPECT_THAT(mebibytes_by_view(planted_in(counted("huge-pages"))),
              ElementsAre(has_view("data", 64)));
}

TEST_F(HostKernels, AStrideCountsItsCacheLinesAndNotItsPages) {
  const Outcome run = counted("column");
  EXPECT_THAT(mebibytes_by_view(planted_in(run)), ElementsAre(has_view("table", 4)));
}

TEST_F(HostKernels, AChaseIsBoundByLatencyThoughItsPagesLookLikeAStream) {
  const Json kernel = planted_in(at_share(counted("chase"), 1));
  EXPECT_EQ(kernel.at("verdict"), "latency");
  EXPECT_EQ(kernel.at("upper_bound"), true);
  EXPECT_TRUE(kernel.at("bandwidth").is_null());
}

TEST_F(HostKernels, AtomicsAreNamedAtTheirLine) {
  const Folder run = at_share(counted("atomics"), 0.05);
  EXPECT_EQ(planted_in(run).at("verdict"), "atomics");
  EXPECT_GT(share_at_stake(run, "atomics"), 0.4);
  EXPECT_THAT(sources_of(finding(json_report(run), "atomics").at("places").at(0)),
              ElementsAre(marked_line("atomic", "planted_limits.cpp")));
}

TEST_F(HostKernels, ReferenceCountsAreToldFromOtherAtomics) {
  const Folder run = at_share(counted("reference-counts"), 0.05);
  EXPECT_EQ(planted_in(run).at("detail"), "reference counts");
  EXPECT_THAT(findings_of(run), AllOf(Contains("reference-counts"), Not(Contains("atomics"))));
}

TEST_F(HostKernels, CountingHasTheTimeOfItsStubAndOfTheAccessesThatHideIt) {
  const ElfFile program(open(test_file("planted_limits").c_str(), O_RDONLY));
  std::uint64_t stub = 0;
  while (!contains(program.import_at(stub), "SharedAllocationRecord")) {
    if (++stub > 1U << 16U) GTEST_SKIP() << "a static Kokkos is called through no stubs";
  }

  const Folder run = edited(counted("reference-counts"), [&](Json& it) {
    Json& code = it.at("code");
    Json sample =
        *std::max_element(code["samples"].begin(), code["samples"].end(),
                          [](const Json& a, const Json& b) { return a.at("time") < b.at("time"); });
    const Json& binaries = code.at("binaries");
    const auto binary = std::find(binaries.begin(), binaries.end(),
                                  item_with(binaries, "path", test_file("planted_limits"))) -
                        binaries.begin();
    code["samples"].clear();
    const auto add_sample = [&](Json address, double time) {
      address.update({{"binary", binary}, {"function", ""}, {"owner", "user"}});
      sample.update({{"stack", code["stacks"].size()}, {"time", time}});
      code["samples"].push_back(sample);
      code["stacks"].push_back({code["addresses"].size()});
      code["addresses"].push_back(address);
    };
    add_sample({{"offset", stub + 15}}, 0.3);  // No real sample has explained its last byte.
    const Json load{{"operation", "other"}, {"access", "strided"}, {"loop", 1}, {"loop_rest", 9}};
    add_sample({{"offset", 1}, {"role", "body"}, {"instruction", load}}, 0.7);
  });
  EXPECT_EQ(planted_in(at_share(run, 0.05)).at("detail"), "reference counts");
  EXPECT_NEAR(share_at_stake(at_share(run, 0.05), "reference-counts"), 0.6, 0.05);
  EXPECT_EQ(planted_in(at_share(run, 0.9)).at("verdict"), "memory");
}

TEST_F(HostKernels, TinyTilesAreOverhead) {
  const Folder run = at_share(counted("many-small-tiles"), 0.05);
  EXPECT_EQ(planted_in(run).at("verdict"), "overhead");
  EXPECT_GT(share_at_stake(run, "small-tiles"), 0.3);
  const auto findings_if_named = [&](const std::string& label) {
    return findings_of(edited(run, [&](Json& it) {
      it = Json::parse(replace_all(it.dump(), R"("planted")", Json(label).dump()));
    }));
  };
  EXPECT_THAT(findings_if_named("Kokkos::ViewCopy-2D"), Not(Contains("small-tiles")));
  EXPECT_THAT(findings_if_named("Kokkos::Impl::CombinedFunctorReducer<Sum, Reducer, void>"),
              Contains("small-tiles"));
}

TEST_F(HostKernels, ArithmeticNamesWhatDominates) {
  EXPECT_EQ(planted_in(at_share(counted("powers"), 0.01)).at("detail"), "scalar, pow");
  EXPECT_THAT(planted_in(at_share(counted("divisions"), 0.01)).at("detail"),
              AnyOf("scalar, divisions", "scalar"));  // A sample may slip past a division.
}

TEST_F(HostKernels, AScalarLoopStakesWhatVectorsWouldSaveAndMemoryAllows) {
  const Outcome run = counted("scalar-loop");
  EXPECT_NEAR(share_at_stake(at_share(run, 0.01), "scalar-loop"), 0.68, 0.08);
  EXPECT_THAT(findings_of(at_share(run, 0.9)), Not(Contains("scalar-loop")));
}

TEST_F(HostKernels, WhatWasNotMeasuredGivesNoVerdictAndSaysWhy) {
  const Folder run = edited(counted("triad"), [](Json& it) { it["host"]["limits"].clear(); });
  EXPECT_EQ(planted_in(run).at("verdict"), "unknown");
  EXPECT_TRUE(planted_in(run).at("bandwidth_share").is_null());
  EXPECT_THAT(text_report(run), HasSubstr("since the machine's limits were not measured"));
  EXPECT_THAT(item_with(json_report(run).at("unjudged"), "id", "scalar-loop").at("why"),
              HasSubstr("limits"));
}

TEST_F(HostKernels, WithNoProbeQuickInstructionsAreArithmeticOnlyIfAllDataWouldBeTooLittle) {
  const Outcome run = counted("scalar-loop");
  const auto verdict_with = [&](double bandwidth) {
    const Folder unprobed = edited(as_if_quiet(run), [&](Json& it) {
      it["host"]["footprints"].clear();
      it["host"]["limits"][0]["bandwidths"] = {{{"bytes", 1}, {"rate", bandwidth}}};
    });
    return planted_in(unprobed).at("verdict");
  };
  EXPECT_EQ(verdict_with(1e6), "unknown");
  EXPECT_EQ(verdict_with(1e18), "arithmetic");
}

TEST_F(HostKernels, TheProcessorsCountersAreReadUnlessSwitchedOff) {
  if (KP_IS_SANITIZED) GTEST_SKIP() << "a sanitizer's runtime must be loaded first";
  Job job = Job().set("LD_PRELOAD", test_file("libpretend_counters.so"));
  const Outcome run = counted("powers", job);
  if (contains(run.err, "SIGURG") ||
      !std::filesystem::exists("/proc/sys/kernel/perf_event_paranoid"))
    GTEST_SKIP() << "there are no events at all";
  const Json rate = planted_in(run).at("instructions_per_cycle");
  if (rate.is_null()) GTEST_SKIP() << "perf_event_open is not allowed";
  EXPECT_NEAR(rate, 1, 0.2);  // Both count the same clock.
  job.set("KOKKOS_TOOLS_HARDWARE_COUNTERS", "off");
  EXPECT_TRUE(planted_in(counted("powers", job)).at("instructions_per_cycle").is_null());
}

TEST_F(HostKernels, VerdictsOutlastTheBinary) {
  const Folder build;
  std::filesystem::copy(test_file("planted_limits"), build.path("app"));
  const Outcome run = counted("powers", Job(), build.path("app"));
  std::filesystem::remove(build.path("app"));
  EXPECT_EQ(planted_in(run).at("detail"), "scalar, pow");
  EXPECT_THAT(kp(run, {"report", ".", "--kernel", "planted"}).out, HasSubstr("std::pow(base"));
}

TEST_F(HostKernels, OneKernelsReportHasItsEvidenceViewsCallersAndSource) {
  const Outcome run = counted("powers");
  const std::string line = split(marked_line("power", "planted_limits.cpp"), ":").at(1);
  const Outcome report = kp(run, {"report", ".", "--kernel", "PLANT"});
  EXPECT_THAT(report.out,
              AllOf(HasSubstr("verdict: arithmetic"), HasSubstr("mathematical functions (pow)"),
                    ContainsRegex("128 KiB +data"), HasSubstr("<- main"), HasSubstr("Over the run"),
                    ContainsRegex("~[0-9.]+% +" + line + " +data.i. = std::pow")));
  for (const std::string& it :
       split(kp(run, {"report", ".", "--kernel", "planted"}, "50").out, "\n"))
    EXPECT_LE(it.size(), 50U) << it;
  EXPECT_THAT(kp(run, {"report", ".", "--kernel", "planted", "--format", "markdown"}).out,
              HasSubstr("```\n/"));

  kp(run, {"report", ".", "--html", "plain.html"});
  EXPECT_THAT(run.file("plain.html"),
              AllOf(HasSubstr("\"roofline\":[\n{\"name\":\"planted\""), HasSubstr("its data"),
                    Not(HasSubstr("std::pow(base"))));
  kp(run, {"report", ".", "--kernel", "planted", "--html", "one.html"});
  EXPECT_THAT(run.file("one.html"), Not(HasSubstr("std::pow(base")));
  kp(run, {"report", ".", "--html", "source.html", "--with-source"});
  EXPECT_THAT(run.file("source.html"), HasSubstr("std::pow(base"));
}

TEST_F(HostKernels, SourceIsShownOnlyAsItWasCompiled) {
  const std::string original = source_file("tests/source/planted_limits.cpp");
  const Folder tree;
  const std::string copy = tree.write("planted_limits.cpp", read(original));
  const auto moved = [&](const Folder& run) {
    return edited(run, [&](Json& it) { it = Json::parse(replace_all(it.dump(), original, copy)); });
  };
  const auto source_of = [](const Folder& run) {
    return kp(run, {"report", ".", "--kernel", "planted"}, "200").out;
  };
  const auto is_withheld = AllOf(HasSubstr("may have changed"), Not(HasSubstr("std::pow")));
  const Folder run = moved(counted("powers"));
  EXPECT_THAT(source_of(run), HasSubstr("std::pow(base"));
  // Without a checksum from the run, a file that is newer than the binary is in doubt.
  EXPECT_THAT(source_of(edited(run, [](Json& it) { it["code"].erase("source_checksums"); })),
              is_withheld);
  tree.write("planted_limits.cpp", replace_all(read(original), "0.3)", "0.4)"));
  EXPECT_THAT(source_of(run), is_withheld);
  std::filesystem::remove(copy);
  EXPECT_THAT(source_of(run), AllOf(HasSubstr("not at hand"), ContainsRegex("~[0-9.]+% +[0-9]+")));
}

TEST(UnoptimisedBuild, IsFoundWithNoOptionAndComesFirst) {
  const auto ids = [](const char* program) {
    return findings_of(
        Job().set("OMP_NUM_THREADS", "1").run(kp_run({"-o", "."}, {test_file(program), "powers"})));
  };
  EXPECT_EQ(ids("planted_limits_unoptimised").at(0), "unoptimised-build");
  EXPECT_THAT(ids("planted_limits"), Not(Contains("unoptimised-build")));
}

TEST(UnoptimisedBuild, ChecksOfBoundsComeBeforeALargerStake) {
  const Folder run = profiler(Folder()).play([](StandIn& kokkos) {
    for (int step = 0; step < 20; ++step) {
      kokkos.kernel("sweep", 20);
      host_work(kokkos, "output", 80);
    }
  });
  EXPECT_THAT(findings_of(run), Not(Contains("unoptimised-build")));
  const Json found = json_report(edited(as_if_quiet(run), [](Json& it) {
                       it["run"]["metadata"]["KOKKOS_ENABLE_DEBUG_BOUNDS_CHECK"] = "yes";
                     })).at("findings");
  EXPECT_EQ(found.at(0).at("id"), "unoptimised-build");
  EXPECT_NEAR(found.at(0).at("seconds"), 0.2, 0.01);
  EXPECT_THAT(found.at(0).at("cure"), HasSubstr("BOUNDS_CHECK=OFF"));
  EXPECT_GT(found.at(1).at("seconds"), 1);
}

TEST(OneKernel, IsPickedByItsLabelOrAPartThatNoOtherHas) {
  const Folder run = profiler(Folder()).play([](StandIn& kokkos) {
    for (const char* label : {"force", "force halo", "force walls"}) kokkos.kernel(label, 1);
  });
  const auto report = [&](const char* name) { return kp(run, {"report", ".", "--kernel", name}); };
  EXPECT_THAT(report("force").out, AllOf(StartsWith("force\n"), Not(HasSubstr("halo"))));
  EXPECT_THAT(report("Walls").out, StartsWith("force walls\n"));
  EXPECT_THAT(report("forc").err, HasSubstr(R"(3 kernels: "force)"));
  EXPECT_EQ(report("forc").status, 2);
  EXPECT_THAT(report("spring").err, HasSubstr("no kernel has that"));
  EXPECT_EQ(report("spring").status, 2);
}

TEST(OneKernel, OnAGpuHasItsVerdictAndResources) {
  const Folder folder;
  folder.write("h100.kp.json", read(source_file("tests/gpu/h100-counters.kp.json")));
  EXPECT_THAT(kp(folder, {"report", ".", "--kernel", "streaming"}).out,
              AllOf(HasSubstr("streaming [memory]"), HasSubstr("registers"),
                    HasSubstr("Called from"), Not(HasSubstr("strided"))));
}

}  // namespace
}  // namespace kp::test
