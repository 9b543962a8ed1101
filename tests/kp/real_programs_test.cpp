// The stored profiles of real programs. tests/real/README.md says how to rewrite their reports.
#include <filesystem>

#include "formats/profile/profile_json.hpp"
#include "inputs/upgrade.hpp"
#include "kp/outputs.hpp"

namespace kp::test {
namespace {

std::vector<std::string> real_files(const std::string& suffix) {
  std::vector<std::string> files;
  for (const auto& entry :
       std::filesystem::recursive_directory_iterator(source_file("tests/real"))) {
    if (ends_with(entry.path().string(), suffix)) files.push_back(entry.path());
  }
  return files;
}

TEST(RealPrograms, GiveTheExpectedReports) {
  const Folder written;
  const Outcome run =
      Job().run({source_file("tests/real/rewrite.sh"), program("kp"), written.path()});
  ASSERT_TRUE(is_clean(run));
  const std::vector<std::string> expected = real_files(".txt");
  EXPECT_THAT(written.files(), SizeIs(expected.size()));
  EXPECT_THAT(expected, SizeIs(Ge(12U)));
  for (const std::string& file : expected)
    EXPECT_EQ(read(written.path(std::filesystem::path(file).filename())), read(file)) << file;
}

TEST(RealPrograms, AndTheSamplesOfEachVersionOpenWhole) {
  std::vector<std::string> files = real_files(".kp.json");
  for (const char* sample : {"kp/samples/h100-first-release", "kp/samples/h100",
                             "gpu/h100-counters", "space-time-stack/version-1"})
    files.push_back(source_file(formatted("tests/{}.kp.json", sample)));
  for (const std::string& file : files) {
    const Json stored = Json::parse(read(file));
    const Json again = Json::parse(to_json(upgraded_profile(read(file))));
    for (const Json& change : Json::diff(stored, again)) {
      const Json::json_pointer place(change["path"].get<std::string>());
      if (change["op"] == "add" || change["path"] == "/version") continue;
      ASSERT_EQ(change["op"], "replace") << file << change;
      const Json& around = stored[place.parent_pointer()];
      const bool is_upgraded =
          stored["version"] == 1 && around.is_object() &&
          ((place.back() == "name" && around.contains("copy")) ||
           (ends_with(place.back(), "calls") && change["value"] == stored[place].get<int>() / 2));
      if (!is_upgraded) {
        EXPECT_NEAR(change["value"], stored[place], 1e-9 * (1 + stored[place].get<double>()))
            << file << change;
      }
    }
  }
}

TEST(AnyOrder, AProfileIsReadHoweverItsKeysAreSortedOrItWasSaved) {
  const Folder original = real_run("lulesh-gpu");
  const Json profile = Json::parse(original.file(".kp.json"));
  nlohmann::ordered_json reversed;
  for (auto it = profile.rbegin(); it != profile.rend(); ++it) reversed[it.key()] = it.value();
  for (const std::string& text : {profile.dump(), reversed.dump(),
                                  "\xef\xbb\xbf" + replaced(profile.dump(1), "\n", "\r\n")}) {
    const Folder folder;
    folder.write("saved.kp.json", text);
    EXPECT_EQ(text_report(folder), text_report(original));
  }
}

}  // namespace
}  // namespace kp::test
