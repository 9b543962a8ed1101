// The pages, in a browser that use_page.js drives.
#include <unistd.h>

#include "kp/support.hpp"

namespace kp::test {
namespace {

std::string percent_decoded(const std::string& text) {
  std::string decoded;
  for (std::size_t at = 0; at < text.size(); at += text[at] == '%' ? 3 : 1)
    decoded += text[at] == '%' ? static_cast<char>(std::stoi(text.substr(at + 1, 2), nullptr, 16))
                               : text[at];
  return decoded;
}

class Page : public ::testing::Test {
 protected:
  void SetUp() override {
    if (contains(Job().run({"chromium", "--version"}).err, "cannot run"))
      GTEST_SKIP() << "needs chromium";
  }

  /// What the script saw on the page that `kp` writes with `words`.
  static Json use(const Folder& folder, std::vector<std::string> words,
                  const std::string& wanted = "", int width = 1024) {
    words.insert(words.end(), {"--html", "page.html"});
    kp(folder, words);
    const std::string page = folder.file("page.html");
    EXPECT_THAT(page, Not(ContainsRegex("(src|href)=\"|@import")));
    std::vector<std::string> browser = split(
        "chromium --headless --disable-gpu --disable-quic --no-first-run --disable-sync "
        "--disable-background-networking --disable-component-update --dump-dom",
        " ");
    if (geteuid() == 0) browser.emplace_back("--no-sandbox");
    const Folder scratch;
    browser.insert(
        browser.end(),
        {formatted("--window-size={},900", width), "--user-data-dir=" + scratch.path("browser"),
         scratch.write("used.html",
                       formatted("{}<script>const wanted = {};\n{}</script>", page,
                                 json_string(wanted), read(source_file("tests/kp/use_page.js"))))});
    const Outcome run = Job().run(browser);
    Json seen = Json::parse(percent_decoded(lines_with(run.out, "RESULT %7B").at(0).substr(7)));
    EXPECT_FALSE(seen.contains("error")) << seen["error"];
    EXPECT_EQ(seen["images"], 0);
    EXPECT_EQ(seen["overflows"], false);
    return seen;
  }

  /// What holds for every report.
  static Json use_report(const Folder& folder, const std::string& wanted, int width = 1024) {
    Json seen = use(folder, {"report", "."}, wanted, width);
    EXPECT_GT(seen["nameWidth"], 200);
    EXPECT_EQ(seen["byFigure"], seen["asGiven"]);
    EXPECT_NE(seen["byFigureBackwards"][0], seen["asGiven"][0]);
    const Json& found = seen["finding"];
    EXPECT_EQ(found["frame"], found["panel"]);
    EXPECT_THAT(found["link"], HasSubstr(found["panel"].get<std::string>().substr(0, 20)));
    EXPECT_EQ(found["isMarked"], true);
    EXPECT_EQ(seen["row"]["frame"], seen["row"]["link"]);
    EXPECT_EQ(seen["row"]["isMarked"], true);
    EXPECT_EQ(seen["isPanelShown"], true);
    EXPECT_EQ(seen["match"]["isLit"], true);
    EXPECT_GE(seen["match"]["width"], 6);
    EXPECT_EQ(seen["noMatch"], "No match");
    EXPECT_GE(seen["leastContrast"], 4.5);
    EXPECT_GE(seen["leastContrastInDark"], 4.5);
    EXPECT_EQ(seen["themeChanges"], true);
    for (const char* step : {"zooms", "staysOnAnotherMeasure", "escapes", "resets"})
      EXPECT_EQ(seen["zoom"][step], true) << step;
    EXPECT_THAT(seen["legend"], Contains("kernel"));
    return seen;
  }
};

TEST_F(Page, OfACpuFindsATinyKernelByItsShortenedNameAndKeepsLabelsAsText) {
  const std::string hostile = "</script><img src=x onerror=document.title=1>";
  const Outcome run = profiler(Folder()).play([&](StandIn& kokkos) {
    for (int step = 0; step < 100; ++step) {
      kokkos.push("step");
      kokkos.kernel("Zeta", 3 + step * 0.1);
      kokkos.kernel("alpha 10", 2);
      kokkos.kernel("Alpha 9", 1);
      kokkos.copy("mirror", "Host", "field", "Host", kMiB, 2);
      kokkos.pop();
    }
    kokkos.kernel(hostile, 5);
    kokkos.kernel("app::Update<3, long>/app::TagMove", 0.001);
  });
  const Json seen = use_report(run, "\"UPDATE<...>/Tag...Move\"", 700);
  EXPECT_EQ(seen["matches"], "1 match, 0.0% of the time");
  EXPECT_EQ(seen["match"]["panel"], "app::Update<3, long>/app::TagMove");
  EXPECT_THAT(seen["byName"],
              ElementsAre(hostile, "Alpha 9", "alpha 10", StartsWith("app"), "Zeta"));
  EXPECT_THAT(seen["plots"], Contains("step / Zeta"));
  EXPECT_THAT(seen["reading"], ContainsRegex("At 1.[23][0-9] s: [12] x 1[27].[0-9] ms"));
}

TEST_F(Page, OfAGpuHasBothClocksAndItsIdleTime) {
  const Json seen = use_report(profile_named("h100"), "initialization");
  EXPECT_THAT(seen["matches"], ContainsRegex("^[0-9]+ matches"));
  EXPECT_THAT(seen["panel"],
              AllOf(HasSubstr("on the host"), HasSubstr("on the device"), HasSubstr("GPU idle")));
}

TEST_F(Page, OfCountersHasARooflineAndTheSelectedKernelsResources) {
  const Folder folder;
  folder.write("h100.kp.json", read(source_file("tests/gpu/h100-counters.kp.json")));
  const Json seen = use_report(folder, "strided");
  EXPECT_THAT(seen["roofline"], Contains(StartsWith("streaming [memory]")));
  EXPECT_THAT(seen["match"]["details"], AllOf(HasSubstr("registers"), HasSubstr("DRAM")));
}

TEST_F(Page, OfRanksHasTheSpreadOfEachPath) {
  const Json seen = use_report(profile_named("mpi"), "solve/sweep", 1920);
  EXPECT_EQ(seen["match"]["panel"], "sweep");
  EXPECT_THAT(seen["panel"], HasSubstr("by rankleast 30.0 ms; greatest 30.0 ms, on rank 0"));
  EXPECT_THAT(seen["regions"], HasSubstr("solve1.17 s2969 ms769 ms"));
  EXPECT_THAT(seen["sections"], AllOf(Contains("Ranks"), Contains("Copies")));
}

TEST_F(Page, OfASampledRunMarksItsEstimates) {
  const Json seen = use_report(profile_named("sampled"), "DOT");
  EXPECT_THAT(seen["matches"], StartsWith("1 match, 1"));
  EXPECT_THAT(seen["match"]["facts"], ContainsRegex("~100 ms \\(~[0-9.]+% of the run\\), \\+/- "));
}

TEST_F(Page, OfADiffColoursWhatRegressed) {
  const auto with_sweep = [](double sweep_ms) {
    return profiler(Folder()).play([=](StandIn& kokkos) {
      kokkos.push("solve");
      kokkos.kernel("sweep", sweep_ms);
      kokkos.kernel("steady", 8000);
      kokkos.pop();
    });
  };
  const Folder before = with_sweep(200);
  const Json seen = use(with_sweep(900), {"diff", before.path(), "."}, "steady");
  EXPECT_THAT(seen["regressed"], ElementsAre("sweep"));
  EXPECT_EQ(seen["row"]["frame"], "sweep");
  EXPECT_THAT(seen["panel"], HasSubstr("from 200 ms to 900 ms (+350.0%)"));
  EXPECT_EQ(seen["zoom"]["staysOnAnotherMeasure"], true);
  EXPECT_GE(seen["leastContrast"], 4.5);
}

TEST_F(Page, OfScalingHasItsPlots) {
  const Folder study;
  for (const int ranks : {1, 4}) {
    on_ranks(
        ranks,
        [=](StandIn& kokkos, int) {
          kokkos.kernel("shared", 800.0 / ranks);
          kokkos.kernel("repeated", 100);
        },
        study, std::to_string(ranks));
  }
  const Json seen = use(study, {"scale", "."});
  EXPECT_THAT(seen["plots"], ElementsAre("Speed-up", StartsWith("Efficiency")));
  EXPECT_EQ(seen["reading"], "whole run on 4 ranks: 300 ms, speed-up 3.00, 75.0% efficient");
  EXPECT_THAT(seen["byFigureBackwards"], ElementsAre("shared", "repeated"));
}

}  // namespace
}  // namespace kp::test
