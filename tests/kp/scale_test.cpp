#include "kp/support.hpp"

namespace kp::test {
namespace {

/// 800 ms that the ranks share, and 100 ms that rank 0 does alone while the others wait for it.
Folder with_serial_region(int ranks, const Folder& folder = Folder(), double slowness = 1) {
  const auto scenario = [=](StandIn& kokkos, int rank) {
    kokkos.push("solve");
    kokkos.kernel("sweep", slowness * 800 / ranks);
    host_work(kokkos, "gather", rank == 0 ? 100 : 0);
    host_work(kokkos, "exchange", rank == 0 ? 0 : 100);
    kokkos.pop();
  };
  return on_ranks(ranks, scenario, folder, formatted("{}-{}", ranks, slowness));
}

Outcome kp_scale(const std::vector<Folder>& folders, std::vector<std::string> words = {}) {
  words.insert(words.begin(), "scale");
  for (const Folder& folder : folders) words.push_back(folder.path());
  return kp(Folder(), words, "400");
}

Json scaling_of(const std::vector<Folder>& folders, std::vector<std::string> words = {}) {
  words.insert(words.end(), {"--format", "json"});
  return Json::parse(kp_scale(folders, words).out);
}

TEST(KpScale, NamesTheSerialRegionAndNotWhereTheOthersWait) {
  const std::vector<Folder> runs{with_serial_region(4), with_serial_region(1),
                                 with_serial_region(2)};
  const Json json = scaling_of(runs);
  EXPECT_EQ(json["worst_region"], "solve / gather");
  const Json& largest = json["sizes"].at(2);
  EXPECT_NEAR(largest["speedup"], 3, 1e-6);
  EXPECT_NEAR(largest["efficiency"], 0.75, 1e-6);
  EXPECT_NEAR(largest["loss_by_part"]["other"], 0.075, 1e-6);
  EXPECT_NEAR(largest["loss_by_part"]["kernels"], 0, 1e-6);
  EXPECT_EQ(largest["loss_by_part"].at("mpi_wait"), nullptr);
  EXPECT_NEAR(item_with(json["places"], "path", "solve / sweep")["sizes"][2]["efficiency"], 1,
              1e-6);
  EXPECT_THAT(
      kp_scale(runs).out,
      AllOf(HasSubstr("worst region is \"solve / gather\": it goes from 100 ms to 100 ms, is 25.0% "
                      "efficient, and itself loses 75.0 ms"),
            ContainsRegex("500 ms +1.80 +90.0% +2 ranks"), HasSubstr("MPI was not measured")));
  const std::vector<Json> csv = csv_rows(kp_scale(runs, {"--format", "csv"}).out);
  ASSERT_THAT(csv, SizeIs(3 * 6));
  EXPECT_EQ(csv[12]["efficiency"], largest["efficiency"]);
  EXPECT_EQ(csv[13]["path"], "solve / gather");
}

TEST(KpScale, WaitingInMpiIsAPartOfTheLossAndNoFaultOfItsRegion) {
  const auto with_mpi = [](int ranks) {
    return edited(with_serial_region(ranks), [](Json& profile) {
      profile = Json::parse(as_version_1(profile.dump()));
      profile["run"]["mpi"] = true;
      Json call = profile["nodes"].back();
      call.update(
          {{"parent", profile["nodes"].size() - 1},
           {"kind", "call"},
           {"name", "MPI_Barrier"},
           {"sizes",
            {{{"bits", 0}, {"calls", 1}, {"time", call["time"]}, {"least", call["time"]}}}}});
      profile["nodes"].push_back(call);
    });
  };
  const Json json = scaling_of({with_mpi(1), with_mpi(4)});
  EXPECT_EQ(json["worst_region"], "solve / gather");
  EXPECT_NEAR(json["sizes"][1]["loss_by_part"]["mpi_wait"], 0.075, 1e-6);
  EXPECT_NEAR(item_with(json["places"], "path", "solve / exchange")["sizes"][1]["loss"], 0, 1e-6);
}

TEST(KpScale, RepeatsInOneFolderGiveAMedianAndASpread) {
  const Folder folder = with_serial_region(1);
  for (const double slowness : {1.25, 1.0, 2.0}) with_serial_region(2, folder, slowness);
  EXPECT_THAT(kp_scale({folder}).out,
              ContainsRegex("600 ms +1.50 +75.0% +50.0% +90.0% +3 +2 ranks"));
}

TEST(KpScale, GoesByThreadsOrGpusAndCanBeWeak) {
  const auto on_threads_of = [](int threads, double kernel_ms) {
    return edited(profiler(Folder()).play([=](StandIn& kokkos) { kokkos.kernel("k", kernel_ms); }),
                  [=](Json& profile) { profile["ranks"][0]["threads"] = threads; });
  };
  const std::vector<Folder> threaded{on_threads_of(2, 100), on_threads_of(8, 125)};
  EXPECT_NEAR(scaling_of(threaded)["sizes"][1]["efficiency"], 0.2, 1e-6);
  EXPECT_THAT(kp_scale(threaded, {"--weak"}).out,
              AllOf(HasSubstr("From 2 threads to 8 threads, the run is 80.0% efficient"),
                    HasSubstr("outside any region: 25.0 ms, mostly in the kernel \"k\"")));
  const auto on_gpus = [](int gpus) {
    return PretendGpu::job(Folder()).play([=](StandIn& kokkos) {
      for (int device = 0; device < gpus; ++device)
        PretendGpu(kokkos, device).kernel("k", 0, 100.0 / gpus);
      pass(100.0 / gpus);
    });
  };
  EXPECT_THAT(
      kp_scale({on_gpus(1), on_gpus(2)}).out,
      AllOf(HasSubstr("From 1 GPU to 2 GPUs of 1 rank, the run is 100.0% efficient, and no region"),
            ContainsRegex("100.0% +2.00 +50.0 ms +k")));
  EXPECT_THAT(kp_scale({on_gpus(1), threaded[0]}).err, HasSubstr("no size in common"));
}

TEST(KpScale, SaysWhyRunsCannotBeCompared) {
  const Folder one = with_serial_region(1);
  const Folder two = with_serial_region(2);
  const auto called = [&](const std::vector<std::string>& command) {
    return edited(with_serial_region(2, Folder(), 1.5),
                  [&](Json& it) { it["run"]["command"] = command; });
  };
  const Folder partial = edited(two, [](Json& it) { it["run"]["ending"] = "signal"; });
  const std::vector<std::pair<std::vector<Folder>, const char*>> cases{
      {{two}, "of one size (2 ranks)"},
      {{one, partial}, "complete runs are of one size"},
      {{one, called({"other"})}, "different programs"},
      {{one, two, called({"analysis_tests", "-n", "9"})}, "different arguments"},
      {{Folder()}, "holds no"}};
  for (const auto& [folders, cause] : cases) {
    const Outcome run = kp_scale(folders);
    EXPECT_EQ(run.status, 2);
    EXPECT_THAT(run.err, HasSubstr(cause));
  }
  EXPECT_TRUE(is_clean(kp_scale({one, two, called({"other"})}, {"--program", "analysis_tests"})));
}

}  // namespace
}  // namespace kp::test
