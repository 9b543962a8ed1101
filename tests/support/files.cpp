#include "support/files.hpp"

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <regex>
#include <sstream>

#include "runtime/base/text.hpp"

namespace kp::test {

namespace fs = std::filesystem;

Folder::Folder() {
  std::string name = (fs::temp_directory_path() / "kp-test-XXXXXX").string();
  if (mkdtemp(name.data()) == nullptr) throw std::runtime_error("cannot make " + name);
  path_ = std::shared_ptr<std::string>(new std::string(name), [](const std::string* path) {
    std::error_code ignored;
    fs::remove_all(*path, ignored);
    delete path;
  });
}

std::string Folder::write(const std::string& name, const std::string& content) const {
  fs::create_directories(fs::path(path(name)).parent_path());
  std::ofstream(path(name), std::ios::binary) << content;
  return path(name);
}

std::vector<std::string> Folder::files(const std::string& suffix) const {
  std::vector<std::string> found;
  for (const fs::directory_entry& entry : fs::recursive_directory_iterator(*path_)) {
    if (entry.is_regular_file() && ends_with(entry.path().string(), suffix))
      found.push_back(entry.path());
  }
  std::sort(found.begin(), found.end());
  return found;
}

std::string Folder::file(const std::string& suffix) const {
  const std::vector<std::string> found = files(suffix);
  if (found.size() != 1) {
    throw std::runtime_error("expected one *" + suffix + " among: " + joined(files(), " "));
  }
  return read(found[0]);
}

// Found from this program's own place, so that a build can be carried to another machine.
std::string test_file(const std::string& name) {
  return (fs::read_symlink("/proc/self/exe").parent_path() / name).lexically_normal().string();
}
std::string library(const std::string& name) { return test_file("../lib/") + name; }
std::string program(const std::string& name) { return test_file("../bin/") + name; }
std::string source_file(const std::string& name) { return KP_SOURCE_DIR "/" + name; }

bool exists(const std::string& path) { return fs::exists(path); }

std::string read(const std::string& path) {
  std::ostringstream content;
  content << std::ifstream(path, std::ios::binary).rdbuf();
  return content.str();
}

std::vector<std::string> lines(const std::string& text) { return lines_with(text, ""); }

std::vector<std::string> lines_with(const std::string& text, const std::string& part) {
  std::vector<std::string> found;
  std::istringstream in(text);
  for (std::string line; std::getline(in, line);) {
    if (contains(line, part)) found.push_back(line);
  }
  return found;
}

std::string replaced(const std::string& text, const std::string& pattern, const std::string& by) {
  return std::regex_replace(text, std::regex(pattern), by);
}

}  // namespace kp::test
