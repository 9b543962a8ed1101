#include <filesystem>

#include "kp/support.hpp"
#include "render/names.hpp"

namespace kp::test {
namespace {

constexpr const char* kHostileLabel =
    "=1+1,\"</script><img src=x onerror=document.title=1>\x1b[31m;\n";

std::string profile_of_rank(int rank) {
  return Job("kp_space_time_stack.so")
      .with_profile()
      .set("PMI_RANK", std::to_string(rank))
      .set("PMI_SIZE", "4")
      .play([&](StandIn& kokkos) {
        kokkos.push("solve");
        kokkos.allocate("field", 0x100, (rank + 1U) * kMiB, "Cuda");
        kokkos.kernel("sweep", 100 * (rank + 1));
        kokkos.copy("mirror", "Host", "field", "Cuda", kMiB, 20);
        kokkos.pop();
        kokkos.kernel(kHostileLabel, 50);
      })
      .file(".kp.json");
}

Folder four_ranks() {
  Folder folder;
  for (int rank = 0; rank < 4; ++rank)
    folder.write(formatted("{}.kp.json", rank), profile_of_rank(rank));
  return folder;
}

Outcome kp_report(const Folder& folder, std::vector<std::string> words = {},
                  const char* columns = "100") {
  words.insert(words.begin(), {program("kp"), "report", "."});
  return Job().in(folder).set("COLUMNS", columns).run(words);
}

TEST(KpReport, MergesRanksAndNamesTheSlowest) {
  const Outcome run = kp_report(four_ranks());
  ASSERT_TRUE(is_clean(run));
  EXPECT_THAT(run.out,
              AllOf(HasSubstr("320 ms on 4 ranks"),
                    ContainsRegex("250 ms +78.1% +250 ms +1 +100 ms +400 ms +3 +sweep"),
                    HasSubstr("peak 4.00 MiB after 0 s on rank 3 (least 1.00 MiB, mean 2.50 MiB)"),
                    HasSubstr("Cuda: field, in solve"), HasSubstr("50.0 MiB/s  Cuda -> Host"),
                    HasSubstr("field -> mirror, in solve"),
                    ContainsRegex("170 ms +320 ms +470 ms +3 +run time")));
}

TEST(KpReport, FitsTheTerminalAndLabelsCannotDriveIt) {
  for (const char* columns : {"40", "80"}) {
    const std::string out = kp_report(four_ranks(), {}, columns).out;
    EXPECT_THAT(lines(out), Each(SizeIs(Le(std::stoul(columns)))));
    EXPECT_THAT(out, Not(HasSubstr("\x1b")));
  }
}

TEST(KpReport, UsesColourOnlyOnATerminalWithoutNoColor) {
  const auto on_terminal = [](const char* no_color) {
    return Job()
        .in(four_ranks())
        .set("TERM", "xterm")
        .set("NO_COLOR", no_color)
        .run({"script", "-qec", program("kp") + " report .", "/dev/null"})
        .out;
  };
  EXPECT_THAT(on_terminal(""), HasSubstr("\x1b[1mTop kernels"));
  EXPECT_THAT(on_terminal("1"), AllOf(HasSubstr("Top kernels"), Not(HasSubstr("\x1b"))));
}

TEST(KpReport, ShortenedTemplateNamesStayDistinct) {
  const auto name = [](const std::string& inner) {
    return "Solver::Apply<Kokkos::View<double**, Kokkos::Device<" + inner +
           ", Kokkos::HostSpace>>, Matrix<int, long>>";
  };
  const std::vector<std::string> names =
      shortened_apart({name("Serial"), name("OpenMP"), name("Serial"), "dot"}, 40);
  EXPECT_THAT(names, ElementsAre(AllOf(StartsWith("Solver::Apply"), HasSubstr("Serial")),
                                 HasSubstr("OpenMP"), names[0], "dot"));
  EXPECT_THAT(names, Each(SizeIs(Le(40))));
}

TEST(KpReport, FormatsForScriptsKeepLabelsAsText) {
  const Folder folder = four_ranks();
  const Json json = Json::parse(kp_report(folder, {"--format", "JSON"}).out);
  EXPECT_EQ(json["kernels"][1]["name"], kHostileLabel);
  EXPECT_EQ(json["kernels"][0]["time"], 0.25);

  const std::vector<std::string> csv = lines(kp_report(folder, {"--format", "csv"}).out);
  ASSERT_THAT(csv, SizeIs(6));
  EXPECT_EQ(
      csv[2],
      R"("solve/sweep","sweep",for,1,0.25,0.25,,0.1,0.4,3,0,false,host,0.25,0.78125,0,false,"","analysis_tests","")");
  EXPECT_THAT(csv[0], StartsWith("path,name,kind,calls,time_s,self_s,device_s,min_rank_s,max_rank_"
                                 "s,slowest_rank,bytes,estimated,"));
  EXPECT_THAT(csv[4], StartsWith(R"("'=1+1,""</script>)"));

  EXPECT_THAT(
      lines(kp_report(folder, {"--format", "folded"}).out),
      ElementsAre("solve;sweep 250000", EndsWith(" 20000"), EndsWith("\\x1b[31m:\\n 50000")));
}

TEST(KpReport, AProfileReadsTheSameHoweverItWasSaved) {
  const std::string clean = profile_of_rank(0);
  const auto report = [](const std::string& text) {
    const Folder folder;
    folder.write("a.kp.json", text);
    return kp_report(folder).out;
  };
  ASSERT_THAT(report(clean), HasSubstr("sweep"));
  for (const std::string& saved : {"\xef\xbb\xbf" + clean, replaced(clean, "\n", "\r\n"),
                                   Json::parse(clean).dump(4, ' ', true)}) {
    EXPECT_EQ(report(saved), report(clean));
  }
}

TEST(KpReport, BadFilesAreNamedWithTheCauseAndTheGoodOnesReported) {
  const std::string good = profile_of_rank(2);
  for (const auto& [text, cause] : std::map<std::string, std::string>{
           {"", "empty"},
           {good.substr(0, good.size() / 2), "cut short"},
           {"rank,time\n2,0.5\n", "not JSON"},
           {R"({"traceEvents": []})", "not a Kokkos Tools profile"},
           {replaced(good, R"("version":2)", R"("version":3)"), "version 3"},
           {replaced(good, R"("parent":0)", R"("parent":9)"), "\"parent\""},
           {replaced(good, R"("calls":1)", R"("calls":-1)"), "\"calls\""},
           {std::string(100000, '['), "limit of 32 levels"}}) {
    const Folder folder = four_ranks();
    folder.write("2.kp.json", text);
    const Outcome run = kp_report(folder);
    EXPECT_EQ(run.status, 2);
    EXPECT_THAT(run.err, AllOf(HasSubstr("2.kp.json"), HasSubstr(cause)));
    EXPECT_THAT(run.out, AllOf(HasSubstr("on 3 ranks"), HasSubstr("No profile for ranks 2 of 4")));
  }
  const Folder folder;
  EXPECT_THAT(kp_report(folder).err, HasSubstr("holds no .kp.json"));
  std::filesystem::resize_file(folder.write("huge.kp.json", ""), 300 * kMiB);
  EXPECT_THAT(kp_report(folder, {"missing.kp.json"}).err,
              AllOf(HasSubstr("limit of 256 MiB"), HasSubstr("missing.kp.json: No such file")));
}

TEST(KpReport, AFolderOfSeveralRunsShowsTheLatest) {
  const Folder folder = four_ranks();
  for (int rank = 0; rank < 4; ++rank)
    folder.write(formatted("again-{}.kp.json", rank), profile_of_rank(rank));
  EXPECT_THAT(kp_report(folder).out, AllOf(HasSubstr("on 4 ranks"), HasSubstr("latest of 2 runs")));
}

}  // namespace
}  // namespace kp::test
