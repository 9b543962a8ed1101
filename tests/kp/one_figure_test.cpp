// A figure is the same in every output.
#include "kp/outputs.hpp"

namespace kp::test {
namespace {

TEST(OneFigure, AGpuHasOneIdleTimeWhichKeepsItsMark) {
  const Folder folder = real_run("lulesh-gpu");
  const std::string idle =
      replaced(lines_with(text_report(folder), "GPU 0: busy").at(0), ".*, idle ", "");
  EXPECT_THAT(idle, MatchesRegex("~[0-9.]+ m?s"));
  EXPECT_THAT(page_of(folder),
              AllOf(HasSubstr(", idle " + idle), HasSubstr(R"(["GPU idle",")" + idle)));
  EXPECT_EQ(measurement(folder, "device_idle")["value"], json_report(folder)["devices"][0]["idle"]);
}

TEST(OneFigure, AnUploadHasItsTrueDirectionButInSpaceTimeStacksOwnReport) {
  const Outcome run = Job("kp_space_time_stack.so").with_profile().play([](StandIn& kokkos) {
    kokkos.copy("field", "Cuda", "mirror", "Host", kMiB, 10);
  });
  EXPECT_THAT(run.out, HasSubstr(R"("field"="mirror" (CUDA->HOST))"));
  const Folder old = edited(run, [](Json& it) {
    it = Json::parse(replaced(as_version_1(it.dump()), "HOST->CUDA", "CUDA->HOST"));
  });
  for (const Folder& folder : {Folder(run), old}) {
    for (const std::string& output :
         {text_report(folder), page_of(folder), json_report(folder).dump(), csv_of(folder).dump()})
      EXPECT_THAT(output, AllOf(HasSubstr("(HOST->CUDA)"), Not(HasSubstr("CUDA->HOST"))));
  }
  EXPECT_THAT(diff_of(old, run)["changes"], IsEmpty());
}

TEST(OneFigure, AGlobalFenceCountsOnceHoweverManyBackEndsAnnounceIt) {
  const Outcome run = profiler(Folder()).play([](StandIn& kokkos) {
    for (int i = 0; i < 2001; ++i) {
      for (const std::uint32_t device : {kOpenMp, kSerial})
        kokkos.kernel("mine", 0.1, Kind::fence, device);
    }
  });
  const Folder old = edited(run, [](Json& it) {
    it = Json::parse(as_version_1(it.dump()));
    it["nodes"][1]["calls"] = 4002;
  });
  for (const Folder& folder : {Folder(run), old}) {
    EXPECT_THAT(finding(json_report(folder), "fences")["evidence"].dump(),
                HasSubstr("comes 2,001 times"));
    EXPECT_EQ(item_with(csv_of(folder), "name", "mine")["calls"], 2001);
    EXPECT_THAT(page_of(folder), AllOf(HasSubstr(R"(["calls","2,001"])"), Not(HasSubstr("4,002"))));
  }
}

TEST(OneFigure, TheTopRowsAreThoseWithTheLargestFigureShown) {
  const Folder folder = on_ranks(2, [](StandIn& kokkos, int rank) {
    kokkos.kernel("even", 241);
    kokkos.kernel("also even", 217);
    if (rank == 0) kokkos.kernel("lopsided", 416);
  });
  EXPECT_THAT(
      kp(folder, {"report", ".", "--top", "2"}).out,
      ContainsRegex("241 ms[^\n]* even\n +217 ms[^\n]* also even\n +208 ms[^\n]*\\(1 more\\)"));
}

}  // namespace
}  // namespace kp::test
