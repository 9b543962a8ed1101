// Folders, the places of built files, and their text.
#pragma once

#include <memory>
#include <string>
#include <vector>

namespace kp::test {

/// A temporary folder that goes when its last owner does.
class Folder {
 public:
  Folder();
  std::string path(const std::string& name = "") const { return *path_ + '/' + name; }
  /// Returns the file's path.
  std::string write(const std::string& name, const std::string& content) const;
  /// The sorted paths, at any depth, that end with `suffix`.
  std::vector<std::string> files(const std::string& suffix = "") const;
  /// The content of the only file that ends with `suffix`; throws unless there is just one.
  std::string file(const std::string& suffix) const;

 private:
  std::shared_ptr<const std::string> path_;
};

/// A file in the build's lib folder, one in its bin folder, or one built for the tests.
std::string library(const std::string& name);
std::string program(const std::string& name);
std::string test_file(const std::string& name);
std::string source_file(const std::string& name);

bool exists(const std::string& path);
std::string read(const std::string& path);
std::vector<std::string> lines(const std::string& text);
std::vector<std::string> lines_with(const std::string& text, const std::string& part);
/// Replaces each match of the regular expression `pattern`.
std::string replaced(const std::string& text, const std::string& pattern, const std::string& by);

}  // namespace kp::test
