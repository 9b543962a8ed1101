// That text, page, JSON and CSV agree, and that what they show adds up.
#include <set>

#include "kp/support.hpp"
#include "render/names.hpp"
#include "render/units.hpp"

namespace kp::test {
namespace {

std::string squeezed(const std::string& text) {
  std::vector<std::string> all;
  for (const std::string& line : lines(text)) all.push_back(joined(split(line, " "), " "));
  return '\n' + joined(all, "\n") + '\n';
}

class Views : public ::testing::TestWithParam<std::string> {
 protected:
  /// By section: its tables, texts and cards; and each other figure by its own key.
  static Json page_data(const Folder& folder) {
    kp(folder, {"report", ".", "--html", "page.html"});
    const std::string page = folder.file("page.html");
    const std::size_t start = page.find('>', page.find("id=\"data\"")) + 1;
    const Json documents = Json::parse(page.substr(start, page.find("</script>", start) - start));
    Json parts{{"findings", Json::array()}, {"memory", Json::array()}, {"copies", Json::array()}};
    std::string section;
    for (const Json& block : documents.at(0)) {
      section = block.value("id", section);
      if (block.contains("table")) parts[section].push_back(block["table"]);
      if (section == "headline" && block["type"] == "paragraph")
        parts[section].push_back(block["text"]);
      if (block["type"] != "figure") continue;
      block["figure"].contains("card") ? parts[section].push_back(block["figure"]["card"])
                                       : parts.update(block["figure"]);
    }
    return parts;
  }

  /// `column` of the CSV's rows for one label.
  double summed(const Json& label, const char* column) const {
    double sum = 0;
    for (const Json& row : csv) {
      if (row["name"] == label["name"] && row["kind"] == label["kind"])
        sum += row[column].get<double>();
    }
    return sum;
  }

  static std::string cell(const Json& table, std::size_t row, const std::string& heading) {
    const Json& headings = table["headings"];
    return table["rows"][row]["texts"].at(std::find(headings.begin(), headings.end(), heading) -
                                          headings.begin());
  }

  const Folder folder = profile_named(GetParam());
  const std::string text = squeezed(kp(folder, {"report", ".", "--top", "1000"}, "1000").out);
  const Json json = json_report(folder);
  const std::vector<Json> csv = csv_rows(kp(folder, {"report", ".", "--format", "csv"}).out);
  const Json page = page_data(folder);
};

TEST_P(Views, AgreeFigureByFigure) {
  ASSERT_THAT(json["kernels"], Not(IsEmpty()));
  for (const char* kind : {"kernels", "regions"}) {
    const Json& table = page[kind][0];
    ASSERT_EQ(table["rows"].size(), json[kind].size());
    for (std::size_t i = 0; i < json[kind].size(); ++i) {
      const Json& label = json[kind][i];
      const bool is_estimate = label["estimated"] == true && label["clock"] == "host";
      const auto shown = [&](const char* key, Unit unit) {
        return text_of({label[key], is_estimate ? Basis::estimated : Basis::measured}, unit);
      };
      EXPECT_EQ(table["rows"][i]["texts"][0], shown("work_time", Unit::time));
      EXPECT_EQ(cell(table, i, "share"), shown("work_share", Unit::share));
      EXPECT_EQ(cell(table, i, "calls"), count_text(label["calls"]));
      if (kind == std::string("kernels")) {
        EXPECT_EQ(cell(table, i, "each"), shown("each", Unit::time));
      }
      EXPECT_NEAR(summed(label, "work_s"), label["work_time"], 1e-9);
      EXPECT_NEAR(summed(label, "work_share"), label["work_share"], 1e-9);
      EXPECT_NEAR(summed(label, "time_s"), label["time"], 1e-9);
      if (starts_with(GetParam(), "h100")) {
        EXPECT_NEAR(summed(label, "device_s"), label["device_time"], 1e-9);
      } else {
        EXPECT_EQ(label.at("device_time"), nullptr);
      }
      EXPECT_NEAR(summed(label, "calls"), label["calls"], 1e-9);
    }
  }

  std::vector<Json> tables;
  for (const char* key : {"kernels", "regions", "memory", "copies"})
    tables.insert(tables.end(), page[key].begin(), page[key].end());
  if (GetParam() == "mpi") {  // The regions' spread over the ranks is in the text's call tree.
    const Json spread = page["regions"].at(1);
    EXPECT_THAT(text,
                HasSubstr(formatted("{} {} {} solve [region]", cell(spread, 0, "least"),
                                    cell(spread, 0, "greatest"), cell(spread, 0, "on rank"))));
    tables.erase(std::find(tables.begin(), tables.end(), spread));
  }
  for (const Json& table : tables) {
    for (const Json& row : table["rows"]) {
      const std::string line = squeezed(joined(row["texts"], " ") + ' ' +
                                        row.value("fullName", row["name"].get<std::string>()));
      EXPECT_THAT(text, HasSubstr(line.substr(0, line.size() - 1)));
    }
  }

  for (const Json& line : page["headline"]) EXPECT_THAT(text, HasSubstr(squeezed(line)));
  for (const auto& [part, seconds] : json["account"].items()) {
    if (seconds.is_null() || seconds == 0) continue;
    const double share = seconds.get<double>() / json["time"].get<double>();
    EXPECT_THAT(page["headline"][1],
                ContainsRegex(formatted("{} \\(~?{}\\)", time_text(seconds), percent_text(share))));
    EXPECT_NEAR(item_with(page["account"], "key", part)["share"], share, 1e-12);
  }
  ASSERT_EQ(page["findings"].size(), json["findings"].size());
  for (std::size_t i = 0; i < json["findings"].size(); ++i) {
    const Json& found = json["findings"][i];
    EXPECT_EQ(page["findings"][i]["stake"], found["stake"]);
    EXPECT_THAT(text, HasSubstr(found["stake"].get<std::string>() + '\n' +
                                found["evidence"].get<std::string>()));
  }

  for (const Json& row : csv) {
    if (row["path"] != row["name"] || row["kind"] != "region") continue;
    const Json& frames = page["graph"]["frames"];
    const auto frame = std::find_if(frames.begin(), frames.end(),
                                    [&](const Json& it) { return it[2] == row["name"]; });
    ASSERT_NE(frame, frames.end());
    EXPECT_THAT(frame->at(4), AllOf(StartsWith(time_text(row["time_s"])),
                                    HasSubstr(percent_text(row["work_share"]))));
    EXPECT_THAT(page["graph"]["details"][std::to_string(frame - frames.begin())]["facts"].dump(),
                HasSubstr(time_text(row["self_s"])));
    if (frame->size() > 5) {
      EXPECT_THAT(frame->at(6), StartsWith(time_text(row["device_s"])));
    }
  }
}

TEST_P(Views, AddUpToTheRun) {
  const auto sum_of = [](const Json& account) {
    double sum = 0;
    for (const Json& part : account) sum += part.is_null() ? 0 : part.get<double>();
    return sum;
  };
  EXPECT_THAT(json["account"], SizeIs(8));
  EXPECT_EQ(json["account"].at("mpi_wait"), nullptr);
  EXPECT_THAT(json["account_unknown"]["mpi_wait"], HasSubstr("MPI"));
  EXPECT_NEAR(sum_of(json["account"]), json["time"], 1e-9);
  for (const Json& region : json["regions"])
    EXPECT_NEAR(sum_of(region["account"]), region["time"], 1e-9);
  if (GetParam() == "sampled") return;  // Estimates may exceed what holds them.

  double self_times = 0;
  for (const Json& row : csv) self_times += row["self_s"].get<double>();
  EXPECT_NEAR(self_times, json["time"], 1e-9);
  EXPECT_THAT(text, ContainsRegex("\n" + time_text(csv.back()["time_s"]) + " [^\n]*\\(top level"));
}

INSTANTIATE_TEST_SUITE_P(, Views,
                         ::testing::Values("cpu", "mpi", "sampled", "h100", "h100_first_release"),
                         [](const auto& test) { return test.param; });

TEST(Account, OnAGpuWaitingIsAPartOfItsOwnAndHostKernelsKeepTheirTime) {
  const Outcome run = PretendGpu::job(Folder()).play([](StandIn& kokkos) {
    fenced_stages(kokkos);
    kokkos.kernel("on the host", 100);
  });
  const Json account = json_report(run)["account"];
  EXPECT_NEAR(account["device_wait"], 1.51, 1e-6);
  EXPECT_NEAR(account["kernels"], 0.13, 1e-6);
  EXPECT_NEAR(account["other"], 0.65, 1e-6);
  EXPECT_THAT(text_report(run),
              AllOf(HasSubstr("1.51 s (65.9%) waiting for the device"),
                    ContainsRegex("1.47 s +64.2% +100 +14.7 ms +device +30.0 ms +stage"),
                    ContainsRegex("100 ms +4.4% +1 +100 ms +host +100 ms +on the host")));
}

TEST(Account, WhatWasNotMeasuredIsNullWithTheReason) {
  const Outcome run = profiler(Folder()).play(
      [](StandIn& kokkos) { kokkos.kernel("k", 10, Kind::parallel_for, kCuda); });
  EXPECT_EQ(json_report(run)["account"].at("device_wait"), nullptr);
  EXPECT_THAT(text_report(run),
              HasSubstr("waiting for the device is unknown: each kernel was fenced"));
  EXPECT_EQ(json_report(profile_named("h100_first_release"))["account"].at("tools"), nullptr);
}

TEST(Account, ThreadsSideBySideStillAddUpToTheRun) {
  const Outcome run = profiler(Folder()).play([](StandIn& kokkos) {
    const std::uint64_t id = kokkos.begin("outer");
    on_threads(1, [&](int) { kokkos.kernel("beside", 100); });
    kokkos.end(id);
  });
  EXPECT_NEAR(json_report(run)["account"]["kernels"], 0.1, 1e-9);
  EXPECT_THAT(text_report(run),
              HasSubstr("Threads ran side by side, and their times add up to 200 ms"));
}

TEST(Marks, EveryEstimateIsMarkedAndWhatWasNeverSampledIsUnknown) {
  EXPECT_THAT(text_report(profile_named("sampled")),
              AllOf(ContainsRegex("~[0-9]+ ms \\(~[0-9.]+%\\) in kernels"),
                    ContainsRegex("~[0-9.]+ ms \\(~[0-9.]+%\\) elsewhere"),
                    ContainsRegex("~[0-9]+ ms +[0-9.]+ ms +~[0-9.]+% +200 +~[0-9.]+ ms +sweep"),
                    ContainsRegex("% +~[0-9.]+ m?s +1 +solve \\[region\\]")));
  const Outcome run = profiler(Folder(), "kp_sampler.so;kp_space_time_stack.so")
                          .set("KOKKOS_TOOLS_SAMPLER_SKIP", "5")
                          .play([](StandIn& kokkos) { kokkos.kernel("missed"); });
  EXPECT_THAT(text_report(run), ContainsRegex("\\? +\\? +\\? +1 +\\? +missed"));
  kp(run, {"report", ".", "--html", "page.html"});
  EXPECT_THAT(run.file("page.html"), HasSubstr(R"("texts":["?","?","?","1","?"])"));
  EXPECT_EQ(json_report(run)["kernels"][0].at("work_time"), nullptr);
}

TEST(CutLists, SayWhatTheRestAmountsTo) {
  const Outcome run = Job("kp_space_time_stack.so").with_profile().play([](StandIn& kokkos) {
    kokkos.allocate("large", 0x10, 1000 * kMiB);
    for (std::uintptr_t i = 1; i <= 2000; ++i) {
      kokkos.allocate(formatted("view {}", i), 0x100 * i, kMiB / 2);
      kokkos.kernel(formatted("kernel {}", i), 1);
    }
  });
  EXPECT_THAT(run.out, HasSubstr("  50.0% large\n  50.0% (2000 smaller allocations)\n"));
  EXPECT_THAT(text_report(run), AllOf(ContainsRegex("1.99 s +99.5% +1,990 +\\(1,990 more\\)"),
                                      ContainsRegex("996 MiB +49.8% +1,991 +\\(1,991 more\\)"),
                                      ContainsRegex("2.00 s +100.0% +2,000 +\\(2,000 more\\)")));
}

TEST(Fills, AreListed) {
  const Outcome run = profiler(Folder()).run_kokkos("fill-and-copy");
  EXPECT_THAT(text_report(run), AllOf(ContainsRegex("100 MiB +1 [^\n]*\\(fill\\) -> Host"),
                                      HasSubstr("(fill) -> a, in")));
  const Json report = json_report(run);
  EXPECT_EQ(report["fills"][0]["bytes"], 100 * kMiB);
  EXPECT_THAT(report["copies"], SizeIs(1));
  EXPECT_NEAR(report["fills"][0]["time"].get<double>() + report["copies"][0]["time"].get<double>(),
              report["account"]["copies"], report["account"]["tools"].get<double>() + 1e-9);
}

TEST(ShortNames, KeepThePartThatDiffers) {
  EXPECT_EQ(shortened("Kokkos::View::initialization [neighs] via memset", 40),
            "initialization [neighs]");
  EXPECT_EQ(shortened("Kokkos::View::initialization [neighs] via memset", 20), "init. [neighs]");
  EXPECT_EQ(shortened("SIM_NS::UpdateKokkos/SIM_NS::TagUpdateMove<3, 0, 1>", 40),
            "UpdateKokkos/TagUpdateMove<3, 0, 1>");
  std::vector<std::string> labels;
  for (const char* layout : {"Left", "Right"}) {
    for (const char* type : {"double", "float", "int"})
      labels.push_back(
          formatted("lib::Apply<Kokkos::View<Kokkos::Layout{}, {}>, Matrix<Entries<{}>>>", layout,
                    std::string(60, 'x'), type));
  }
  const std::vector<std::string> names = shortened_apart(labels, 50);
  EXPECT_THAT(std::set(names.begin(), names.end()),
              AllOf(SizeIs(6), Each(SizeIs(Le(50))), Each(Not(HasSubstr("#")))));
}

TEST(ShortNames, AReductionShowsTheUsersFunctorAndTag) {
  const std::string wrapped =
      "Kokkos::Impl::CombinedFunctorReducer<app::Collide<3, void (*)(int, int)>, "
      "Kokkos::Impl::FunctorAnalysis<"
      "Kokkos::Impl::FunctorPatternInterface::REDUCE, Kokkos::RangePolicy<app::Tag>, "
      "app::Collide<3>, double>::Reducer, void>/app::Tag";
  const Outcome run = profiler(Folder()).play([&](StandIn& kokkos) { kokkos.kernel(wrapped); });
  EXPECT_THAT(text_report(run), AllOf(HasSubstr(" app::Collide<3, void (*)(int, int)>/app::Tag\n"),
                                      Not(HasSubstr("Combined"))));
  EXPECT_EQ(json_report(run)["kernels"][0]["name"], wrapped);
  EXPECT_EQ(functor_name("CombinedFunctorReducer<Sum, FunctorAnalysis<int, Sum>::Reducer, void>"),
            "Sum");
  EXPECT_EQ(functor_name("__nv_hdl_wrapper_t<false, false, false, __nv_dl_tag<void (*)(const "
                         "Kokkos::View<double*>&, bool), app::step, 2>, void(int), int>"),
            "lambda 2 in app::step");
  EXPECT_EQ(json_report(profiler(Folder()).run(
                {test_file("misbehaving"), "reduce"}))["kernels"][0]["shown_name"],
            "app::Collide/app::Tag");
}

}  // namespace
}  // namespace kp::test
