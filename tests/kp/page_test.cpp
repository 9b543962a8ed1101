// The pages, used in a browser. Starting one is most of the cost, so a test looks at several
// things.
#include "kp/browser.hpp"
#include "kp/support.hpp"

namespace kp::test {
namespace {

class Page : public ::testing::Test {
 protected:
  void SetUp() override {
    if (!Browser::is_installed()) GTEST_SKIP() << "needs chromium";
    browser = std::make_unique<Browser>();
  }

  static std::string real(const std::string& run) { return source_file("tests/real/" + run); }

  /// Opens the page that `kp` writes with `words`, and checks what holds for every page.
  void open(std::vector<std::string> words, int width = 1024) {
    words.insert(words.end(), {"--html", "page.html"});
    kp(pages, words);
    EXPECT_THAT(pages.file("page.html"), Not(ContainsRegex("(src|href)=\"|@import")));
    browser->resize(width);
    browser->open("file://" + pages.path("page.html"));
    EXPECT_FALSE(browser->has("img"));
    EXPECT_EQ(browser->value("document.documentElement.scrollWidth > innerWidth"), false);
    EXPECT_THAT(
        browser->value("document.body.innerText"),
        ContainsRegex("~ marks an estimate, \\+/- is half of its 95% interval, and \\? is"));
  }

  /// Uses it as any report can be used, and ends on the first match of `wanted`.
  void use_report(const Folder& run, const std::string& wanted, int width = 1024) {
    open({"report", run.path()}, width);
    EXPECT_THAT(browser->texts("#graph-legend li"), Contains("kernel"));
    EXPECT_GT(browser->value("all('#kernels td')[0].offsetWidth"), 200);
    const Json as_given = names_in("#kernels");
    sorted_by("#kernels", "kernel");
    EXPECT_EQ(sorted_by("#kernels", "time"), as_given);
    EXPECT_NE(sorted_by("#kernels", "time")[0], as_given[0]);
    expect_zooming();

    browser->click(".finding .chip");
    EXPECT_EQ(browser->text(".frame.selected:focus"), selection());
    EXPECT_THAT(browser->text(".finding.selected .chip"), HasSubstr(selection().substr(0, 20)));
    expect_a_row_to_select("#kernels");

    search("no such name");
    EXPECT_EQ(browser->text("#matches"), "No match");
    search(wanted);
    browser->press("Enter");
    EXPECT_TRUE(browser->has(".frame.selected[data-light=match]"));
    EXPECT_GE(browser->value("all('.frame.selected')[0].offsetWidth"), 6);
    expect_contrast();
  }

  void expect_a_row_to_select(const std::string& section) {
    const std::string link = section + " tr:last-child td .link";
    browser->click(link);
    EXPECT_EQ(browser->text(".frame.selected"), browser->text(link + " > :last-child"));
    EXPECT_TRUE(browser->has(section + " tr.selected:last-child"));
    EXPECT_GT(browser->value("all('#panel')[0].offsetHeight"), 0);
  }

  void expect_zooming() {
    const std::vector<std::string> measures = browser->texts("#measure option");
    if (measures.size() > 1) choose("#measure", measures.front());
    const std::size_t frames = browser->texts(".frame").size();
    const auto top = [&] { return browser->text(".frame:not(.above)"); };
    const auto zoom_in = [&] {
      for (const char* key : {"ArrowDown", "Enter"}) browser->press(key);
    };
    browser->click(".frame");
    zoom_in();
    const std::string zoomed = selection();
    EXPECT_NE(zoomed, "whole run");
    EXPECT_EQ(top(), zoomed);
    if (measures.size() > 1) {
      choose("#measure", measures.back());
      EXPECT_EQ(top(), zoomed);
      choose("#measure", measures.front());
    }
    browser->click(".frame:not(.above)");
    browser->press("Escape");
    EXPECT_EQ(top(), "whole run");
    zoom_in();
    browser->click("#reset");
    EXPECT_THAT(browser->texts(".frame"), SizeIs(frames));
  }

  void expect_contrast() {
    const char* background = "getComputedStyle(document.body).backgroundColor";
    const Json light = browser->value(background);
    EXPECT_GE(browser->value("leastContrast('.frame')"), 4.5);
    browser->click("#theme");
    EXPECT_NE(browser->value(background), light);
    EXPECT_GE(browser->value("leastContrast('.frame')"), 4.5);
  }

  Json names_in(const std::string& table) { return browser->value("namesOfRows('" + table + "')"); }
  Json sorted_by(const std::string& table, const std::string& heading) {
    browser->click(table + " th button", heading);
    return names_in(table);
  }
  void search(const std::string& text) {
    browser->click("#search");
    browser->value("document.activeElement.select()");
    browser->type(text);
  }
  /// By the keyboard, since the list that a click opens is no part of the page.
  void choose(const std::string& list, const std::string& option) {
    browser->value("all('" + list + "')[0].focus()");
    const std::vector<std::string> options = browser->texts(list + " option");
    const auto place_of = [&](const std::string& text) {
      return std::find_if(options.begin(), options.end(),
                          [&](const std::string& it) { return starts_with(it, text); });
    };
    const auto steps = place_of(option) - place_of(browser->text(list + " :checked"));
    for (auto left = std::abs(steps); left > 0; --left)
      browser->press(steps > 0 ? "ArrowDown" : "ArrowUp");
  }
  std::string last_point_of_plot() {
    browser->click("main .plot .area");
    browser->press("End");
    return browser->text("main .plot .reading");
  }
  std::string selection() { return browser->text("#panel h2"); }
  std::string measure() { return browser->text("#measure :checked"); }
  /// Its line in the panel.
  std::string fact(const std::string& name) {
    const std::vector<std::string> names = browser->texts("#panel dt");
    const auto found = std::find(names.begin(), names.end(), name);
    return found == names.end() ? "" : browser->texts("#panel dd").at(found - names.begin());
  }

  Folder pages;
  std::unique_ptr<Browser> browser;
};

TEST_F(Page, OfACpuFindsATinyKernelKeepsLabelsAsTextAndHasShortWaysForKeys) {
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
  use_report(run, "\"UPDATE<...>/Tag...Move\"", 700);
  EXPECT_EQ(browser->text("#matches"), "1 of 1 match, 0.0% of the run");
  EXPECT_EQ(selection(), "app::Update<3, long>/app::TagMove");
  EXPECT_THAT(sorted_by("#kernels", "kernel"),
              ElementsAre(hostile, "Alpha 9", "alpha 10", StartsWith("app"), "Zeta"));
  EXPECT_THAT(browser->texts("main figcaption"), Contains("step / Zeta"));
  EXPECT_THAT(browser->texts(".finding .chip"), IsSupersetOf({"step / Zeta", "step"}));
  EXPECT_THAT(last_point_of_plot(), ContainsRegex("At 1.[23][0-9] s: [12] x 1[27].[0-9] ms"));

  for (const int width : {700, 1920}) {
    open({"report", run.path()}, width);
    for (const char* key : {"Tab", "Enter"}) browser->press(key);
    EXPECT_TRUE(browser->has("#panel:focus"));
    for (const char* key : {"/", "a", "l", "p", "Enter"}) browser->press(key);
    EXPECT_EQ(selection(), "alpha 10");
    browser->press("Escape");
    EXPECT_EQ(browser->text("#matches"), "");
    EXPECT_EQ(browser->text(".frame:focus"), "alpha 10");
    browser->click("#kernels .link", "Zeta");
    for (const char* key : {"p", "Tab"}) browser->press(key);
    EXPECT_EQ(browser->text("#panel :focus"), "Show in graph");
    browser->press("Escape");
    EXPECT_EQ(browser->text("#kernels :focus"), "Zeta");
    EXPECT_EQ(browser->value("all('#panel')[0].offsetHeight > 0"), width == 1920);
  }
}

TEST_F(Page, OfAGpuIsOnTheClockThatDidTheWorkAndItsAddressHoldsTheView) {
  use_report(profile_named("h100"), "initialization");
  EXPECT_THAT(browser->text("#matches"), ContainsRegex("^1 of [0-9]+ matches"));
  browser->click("#kernels tr:last-child .link");
  EXPECT_THAT(browser->texts("#panel dt"),
              IsSupersetOf({"on the host", "on the device", "GPU idle"}));

  const Folder gpu;
  PretendGpu::job(gpu).play([](StandIn& kokkos) {
    PretendGpu device(kokkos);
    for (const auto& [region, milliseconds] : {std::pair("first", 300), {"second", 100}}) {
      kokkos.push(region);
      device.kernel("stage", 0.01, milliseconds);
      device.fence();
      kokkos.pop();
    }
    kokkos.kernel("on a core", 20);
  });
  open({"report", gpu.path()}, 1920);
  EXPECT_EQ(measure(), "device");
  EXPECT_GT(
      browser->value("all('.frame.kernels').find((it) => it.textContent === 'stage')?.offsetWidth"),
      500);
  browser->click("#kernels .link", "stage");
  EXPECT_THAT(browser->text("#panel li"),
              MatchesRegex("in second: 100 ms .* on the device, calls: 1"));
  browser->click("#kernels .link", "on a core");
  EXPECT_EQ(measure(), "host");
  EXPECT_THAT(browser->text("#detail"), HasSubstr("20.0 ms (4.8%) on the host"));
  browser->click("#kernels .link", "stage");
  EXPECT_EQ(measure(), "device");
  search("stage");
  EXPECT_EQ(browser->text("#matches"), "2 matches, 95.2% of the run, on the device");

  const Folder gpus;
  for (const int rank : {0, 1}) {
    as_rank(PretendGpu::job(gpus), rank, 2).play([=](StandIn& kokkos) {
      PretendGpu device(kokkos);
      device.kernel("stage", 0.01, 100 + 50 * rank);
      device.fence();
    });
  }
  open({"report", gpus.path()});
  browser->click("#kernels .link", "stage");
  EXPECT_EQ(fact("by rank on the device"), "least 100 ms; greatest 150 ms, on rank 1");

  open({"report", real("lulesh-gpu-counters"), real("lulesh-gpu")}, 1920);
  const auto view = [&] {
    return std::vector{browser->text("#program :checked"), measure(), selection(),
                       browser->text(".frame:not(.above)"), browser->text("#matches")};
  };
  const std::vector<std::string> at_first = view();
  const std::string bare = browser->value("location.href");
  choose("#program", "2.");
  choose("#measure", "host");
  search("Calc & ");
  browser->click(".frame", "CalcHydroConstraint");
  const std::vector<std::string> passed_on = view();
  EXPECT_THAT(passed_on, ElementsAre(StartsWith("2."), "host", HasSubstr("Hydro"),
                                     HasSubstr("Hydro"), HasSubstr("matches")));
  const std::string address = browser->value("settledAddress()");
  browser->paste(bare + "#program=9&path=1e9&zoom=length&times=none");
  EXPECT_EQ(view(), at_first);
  browser->paste(address);
  EXPECT_EQ(view(), passed_on);
  browser->open(address);
  EXPECT_EQ(view(), passed_on);
}

TEST_F(Page, OfCountersHasARooflineWhoseDotsAreTimesAndSelectTheirKernels) {
  const Folder folder;
  folder.write("h100.kp.json", read(source_file("tests/gpu/h100-counters.kp.json")));
  use_report(folder, "strided");
  EXPECT_THAT(browser->texts("#gpu circle"), Contains(StartsWith("streaming [memory]")));
  EXPECT_THAT(browser->texts("#panel dt"), IsSupersetOf({"registers", "DRAM"}));

  open({"report", real("lulesh-gpu-counters")}, 1920);
  EXPECT_THAT(browser->value("overlaps('#gpu svg text', '#gpu svg text, #gpu circle:has(title)')"),
              IsEmpty());
  const Json kernels = Json::parse(
      kp(pages, {"report", real("lulesh-gpu-counters"), "--format", "json"}).out)["kernels"];
  const auto area_by_time = [&](const std::string& name) {
    const double radius = browser->value(formatted(
        "all('#gpu circle').find((it) => it.textContent.startsWith('{} [')).r.baseVal.value",
        name));
    return radius * radius / item_with(kernels, "name", name)["work_time"].get<double>();
  };
  for (const std::string name : {"CalcEnergyForElems", "EvalEOSForElems F",
                                 "ApplyAccelerationBoundaryConditionsForNodes A"}) {
    EXPECT_NEAR(area_by_time(name) / area_by_time("EvalEOSForElems A"), 1, 1e-3) << name;
    browser->click("#gpu circle", name);
    EXPECT_EQ(selection(), name);
  }
  for (const char* key : {"Home", "ArrowRight"}) browser->press(key);
  EXPECT_EQ(selection(), "CalcEnergyForElems");
}

TEST_F(Page, OfRanksHasTheirDifferencesAndLinksToTheCallThatWaits) {
  use_report(profile_named("mpi"), "solve/sweep", 1920);
  EXPECT_EQ(selection(), "sweep");
  EXPECT_THAT(browser->texts("#contents button"), IsSupersetOf({"Ranks", "Copies"}));
  EXPECT_THAT(browser->texts("#regions .table:last-child :is(th, td)"),
              ElementsAre("path", "difference", "least", "mean", "greatest", "on rank", "solve",
                          "400 ms", "769 ms", "969 ms", "1.17 s", "2"));
  browser->click("#kernels .link", "finish");
  EXPECT_EQ(fact("by rank"), "least 30.0 ms; greatest 30.0 ms, on rank 0");

  const Folder uneven = on_ranks(2, [](StandIn& kokkos, int rank) {
    kokkos.kernel("work", rank == 0 ? 400 : 900);
    host_work(kokkos, "MPI_Barrier", rank == 0 ? 501 : 1);
  });
  const Folder with_mpi = edited(uneven, [](Json& profile) {
    Json& call = profile["nodes"].back();
    call["kind"] = "call";
    profile["ranks"][0]["mpi_time"] = call["time"];
    for (Json& it : profile["coverage"]) {
      if (it["key"] == "mpi_calls") it["basis"] = "measured";
    }
  });
  open({"report", with_mpi.path()});
  EXPECT_THAT(browser->text(".finding"), HasSubstr("Ranks wait 251 ms in MPI_Barrier"));
  EXPECT_THAT(browser->texts(".finding:first-of-type .chip"), ElementsAre("work", "MPI_Barrier"));
  browser->click(".finding .chip", "MPI_Barrier");
  EXPECT_EQ(selection(), "MPI_Barrier");
}

TEST_F(Page, MarksEstimatesSaysWhatThePanelLeavesOutAndCutsNoTitleOrNumber) {
  use_report(profile_named("sampled"), "DOT");
  EXPECT_THAT(browser->text("#matches"), StartsWith("1 of 1 match, ~1"));
  EXPECT_THAT(fact("time"), ContainsRegex("~100 ms \\(~[0-9.]+% of the run\\), \\+/- "));

  const std::string region = "a_region_with_a_name_that_fills_the_whole_width_of_a_plot";
  const std::string kernel =
      "app::LongNameOfAFunctor<Kokkos::OpenMP, double>::operator()/app::TagThatTellsItApart";
  const Outcome run = profiler(Folder()).play([&](StandIn& kokkos) {
    kokkos.allocate("outer", 0x10, kMiB);
    kokkos.push(region);
    kokkos.allocate("inner", 0x20, 3 * kMiB);
    for (int step = 0; step < 100; ++step) kokkos.kernel(kernel, 5);
    kokkos.free("inner", 0x20, 3 * kMiB);
    kokkos.pop();
    kokkos.free("outer", 0x10, kMiB);
  });
  open({"report", run.path()}, 1280);
  EXPECT_THAT(browser->value("shownText('#trends figcaption')"), Contains(region + " / " + kernel));
  EXPECT_THAT(names_in("#panel"), ElementsAre(StartsWith("inner"), "outer"));
  browser->click("#memory .link", "inner");
  EXPECT_THAT(browser->text("#panel"), HasSubstr("Only this path's rows: 1 of 2"));

  open({"report", real("sparta")}, 1920);
  EXPECT_THAT(browser->text("#panel td .source"), ContainsRegex(":[0-9]{2}"));
  EXPECT_THAT(browser->value("numbersBrokenInPanel()"), IsEmpty());
  browser->click("#kernels .link");
  EXPECT_THAT(fact("source"), ContainsRegex(":[0-9]{3}"));
  EXPECT_THAT(browser->value("numbersBrokenInPanel()"), IsEmpty());
}

TEST_F(Page, OfADiffGivesEachVerdictAndSpreadInWords) {
  const auto with_times = [](const std::vector<std::pair<double, double>>& runs) {
    Folder folder;
    for (const std::pair<double, double>& times : runs) {
      profiler(folder).play([=](StandIn& kokkos) {
        kokkos.push("solve");
        kokkos.kernel("sweep", times.first);
        kokkos.kernel("jumpy", times.second);
        kokkos.kernel("steady", 18000);
        kokkos.pop();
      });
    }
    return folder;
  };
  const Folder before = with_times({{200, 500}, {200, 900}, {210, 100}});
  const Folder after = with_times({{900, 500}, {900, 100}, {920, 1000}});
  open({"diff", before.path(), after.path()});
  EXPECT_THAT(browser->texts(".frame.slower"), ElementsAre("sweep"));
  expect_zooming();
  expect_contrast();
  browser->click("#study .link", "sweep");
  EXPECT_EQ(browser->text(".frame.selected"), "sweep");
  EXPECT_EQ(fact("time"), "from 200 ms to 900 ms (+350.0%)");
  EXPECT_EQ(fact("verdict"), "regression");
  EXPECT_EQ(browser->value("getComputedStyle(all('.frame.slower')[0], '::before').content"),
            "\"▲ \"");
  browser->click(".frame", "jumpy");
  EXPECT_EQ(browser->text("#detail"),
            "jumpy: from 500 ms to 500 ms (+0.0%); too noisy to judge; spread 800 ms before and "
            "900 ms after");
  browser->click(".frame", "steady");
  EXPECT_EQ(fact("verdict"), "within 10%");

  const auto on_gpu = [](double stage_ms, double host_ms) {
    return PretendGpu::job(Folder()).play([=](StandIn& kokkos) {
      PretendGpu device(kokkos);
      device.kernel("stage", 0.01, stage_ms);
      device.fence();
      host_work(kokkos, "output", host_ms);
    });
  };
  const Folder quick = on_gpu(200, 100);
  open({"diff", quick.path(), on_gpu(900, 100).path()});
  EXPECT_EQ(measure(), "after, on the device");
  browser->click(".frame", "stage");
  EXPECT_EQ(fact("verdict"), "regression, on the device");
  open({"diff", quick.path(), on_gpu(200, 900).path()});
  EXPECT_THAT(browser->texts(".frame.slower"), Contains("output"));
  open({"diff", real("lulesh-gpu"), real("lulesh-gpu-no-cupti")});
  browser->click(".frame", "CalcEnergyForElems");
  EXPECT_THAT(fact("on the device"), EndsWith(" ms to ?"));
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
  open({"scale", study.path()});
  EXPECT_THAT(browser->texts("figcaption"), ElementsAre("Speed-up", StartsWith("Efficiency")));
  EXPECT_EQ(last_point_of_plot(), "whole run on 4 ranks: 300 ms, speed-up 3.00, 75.0% efficient");
  EXPECT_THAT(sorted_by("#study .table:last-child", "lost"), ElementsAre("shared", "repeated"));
}

}  // namespace
}  // namespace kp::test
