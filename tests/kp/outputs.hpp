// What each of `kp`'s outputs makes of a run, and the stored runs to try them on.
#pragma once

#include <filesystem>

#include "kp/support.hpp"

namespace kp::test {

inline Json csv_of(const Folder& folder, std::vector<std::string> more = {}) {
  more.insert(more.begin(), {"report", ".", "--format", "csv"});
  return csv_rows(kp(folder, more).out);
}

inline std::string page_of(const Folder& folder) {
  kp(folder, {"report", ".", "--html", "page.html"});
  return folder.file("page.html");
}

inline Json diff_of(const Folder& before, const Folder& after) {
  return Json::parse(
      kp(before, {"diff", ".", after.path(), "--format", "json"}).out)["programs"][0];
}

inline Json measurement(const Folder& folder, const std::string& key) {
  return item_with(json_report(folder)["measurements"], "key", key);
}

inline Folder real_run(const std::string& name) {
  Folder folder;
  for (const auto& entry : std::filesystem::directory_iterator(source_file("tests/real/" + name))) {
    if (ends_with(entry.path().string(), ".kp.json"))
      folder.write(entry.path().filename(), read(entry.path()));
  }
  return folder;
}

}  // namespace kp::test
