#include "launch/kokkos_release.hpp"

#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstdio>
#include <deque>
#include <filesystem>
#include <fstream>
#include <memory>
#include <set>

#include "launch/elf_file.hpp"
#include "render/names.hpp"
#include "runtime/base/file.hpp"
#include "runtime/base/text.hpp"

namespace kp {
namespace {

namespace fs = std::filesystem;

/// By the names of variables that Kokkos reads.
KokkosRelease release_in(ElfFile& file) {
  const std::string constants = file.section(".rodata");
  // Put together here, or `kp` itself would look like a Kokkos program.
  const auto reads = [&](std::string_view name) {
    return contains(constants, formatted("KOKKOS_{}", name));
  };
  if (!reads("DISABLE_WARNINGS")) return KokkosRelease::unknown;
  return reads("MAP_DEVICE_ID_BY") ? KokkosRelease::from_3_7 : KokkosRelease::up_to_3_6;
}

std::vector<std::string> libraries_of(const std::string& program) {
  const std::unique_ptr<std::FILE, int (*)(std::FILE*)> listing(
      popen(formatted("ldd {} 2>/dev/null", shell_word(program)).c_str(), "re"), pclose);
  std::vector<std::string> paths;
  for (std::array<char, 8192> line{};
       listing && std::fgets(line.data(), line.size(), listing.get()) != nullptr;) {
    const std::string_view text = line.data();
    const std::size_t arrow = text.find(" => ");
    if (arrow != std::string_view::npos)
      paths.emplace_back(text.substr(arrow + 4, text.rfind(" (") - arrow - 4));
  }
  return paths;
}

class Search {
 public:
  void look_at_text(std::string_view text, const fs::path& folder, int depth) {
    if (contains(text, "KOKKOS_TOOLS_LIBS=")) found(KokkosRelease::from_3_7);
    for (const std::string& word : split(text, " \t\r\n;&|()<>'\"`="))
      look_at_word(word, folder, depth);
  }

  void look_at_word(const std::string& word, const fs::path& folder, int depth) {
    std::vector<fs::path> places{word, folder / word};
    const char* search_path = std::getenv("PATH");
    if (!contains(word, "/") && search_path != nullptr) {
      for (const std::string& place : split(search_path, ":"))
        places.push_back(fs::path(place) / word);
    }
    for (const fs::path& place : places) {
      std::error_code absent;
      if (lookups_left_-- > 0 && fs::is_regular_file(place, absent))
        look_at_file(fs::canonical(place, absent), depth);
    }
  }

  void look_at_scripts() {
    for (; !scripts_.empty(); scripts_.pop_front()) {
      const auto [path, depth] = scripts_.front();
      look_at_text(read_file(path, 1U << 18U).bytes, path.parent_path(), depth);
    }
  }

  KokkosRelease release() const { return release_; }

 private:
  void found(KokkosRelease release) { release_ = std::max(release_, release); }

  void look_at_file(const fs::path& path, int depth) {
    constexpr int kDeepestScript = 2;
    if (!seen_.insert(path).second) return;
    if (ElfFile program(path); program.is_valid()) return look_at_program(program, path);
    const bool is_script = access(path.c_str(), X_OK) == 0 || ends_with(path.string(), "sh");
    // The system's own scripts name no program of the user's, but many of the system's.
    if (!is_script || depth > kDeepestScript || starts_with(path.string(), "/usr/")) return;
    scripts_.emplace_back(path, depth + 1);
  }

  void look_at_program(ElfFile& program, const fs::path& path) {
    const KokkosRelease own = release_in(program);
    found(own);
    const bool is_the_systems = starts_with(path.string(), "/usr/") &&
                                !contains(lower_case(program.section(".dynstr")), "kokkos");
    if (own != KokkosRelease::unknown || is_the_systems) return;
    for (const std::string& needed : libraries_of(path)) {
      if (!seen_.insert(needed).second) continue;
      ElfFile library(needed);
      if (contains(library.section(".dynstr"), "6Kokkos10initialize")) found(release_in(library));
    }
  }

  KokkosRelease release_ = KokkosRelease::unknown;
  std::set<fs::path> seen_;
  std::deque<std::pair<fs::path, int>> scripts_;  // Still to be read, each with its depth.
  int lookups_left_ = 20000;  // Every rank may be doing this on one file system.
};

}  // namespace

KokkosRelease release_shown_by(const std::vector<std::string>& command) {
  Search search;
  for (const std::string& word : command) {
    search.look_at_word(word, ".", 0);
    search.look_at_text(word, ".", 0);  // It may be a script for `sh -c`.
  }
  search.look_at_scripts();
  return search.release();
}

}  // namespace kp
