#include "launch/kokkos_release.hpp"

#include <unistd.h>

#include <algorithm>
#include <deque>
#include <filesystem>
#include <set>

#include "inputs/problems.hpp"
#include "launch/other_programs.hpp"
#include "render/names.hpp"
#include "runtime/base/file.hpp"
#include "runtime/base/text.hpp"
#include "runtime/kokkos/names.hpp"

namespace kp {
namespace {

namespace fs = std::filesystem;

/// By the names of variables that Kokkos reads, among a binary's constants.
KokkosRelease release_in(const std::string& constants) {
  // Put together here, or `kp` itself would look like a Kokkos program.
  const auto reads = [&](std::string_view name) {
    return contains(constants, formatted("KOKKOS_{}", name));
  };
  if (!reads("DISABLE_WARNINGS")) return KokkosRelease::unknown;
  return reads("MAP_DEVICE_ID_BY") ? KokkosRelease::from_3_7 : KokkosRelease::up_to_3_6;
}

class Search {
 public:
  explicit Search(const std::vector<std::string>& command) {
    for (const std::string& word : command) {
      is_in_a_word_ = true;
      look_at_word(word, ".", 0);
      is_in_a_word_ = false;
      look_at_text(word, ".", 0);  // It may be a script for `sh -c`.
    }
    for (; !scripts_.empty(); scripts_.pop_front()) {
      const auto [path, depth] = scripts_.front();
      look_at_text(read_file(path, 1U << 18U).bytes, path.parent_path(), depth);
    }
  }

  KokkosFound result() const { return {release_, programs_}; }
  std::string without_libdl() const { return can_load_tools_ ? "" : without_libdl_; }

 private:
  void found(KokkosRelease release) { release_ = std::max(release_, release); }

  void look_at_text(std::string_view text, const fs::path& folder, int depth) {
    if (contains(text, "KOKKOS_TOOLS_LIBS=")) found(KokkosRelease::from_3_7);
    for (const std::string& word : split(text, " \t\r\n;&|()<>'\"`="))
      look_at_word(word, folder, depth);
  }

  void look_at_word(const std::string& word, const fs::path& folder, int depth) {
    std::vector<fs::path> places;
    if (!contains(word, "/")) places = places_of_program(word);
    places.insert(places.begin(), {word, folder / word});
    for (const fs::path& place : places) {
      std::error_code absent;
      if (lookups_left_-- > 0 && fs::is_regular_file(place, absent))
        look_at_file(fs::canonical(place, absent), depth);
    }
  }

  void look_at_file(const fs::path& path, int depth) {
    constexpr int kDeepestScript = 2;
    if (!seen_.insert(path).second) return;
    if (const auto constants = elf_section(path, ".rodata")) {
      if (look_at_program(path, *constants) && is_in_a_word_) programs_.push_back(path);
      return;
    }
    const bool is_script = access(path.c_str(), X_OK) == 0 || ends_with(path.string(), "sh");
    // The system's own scripts name no program of the user's, but many of the system's.
    if (!is_script || depth > kDeepestScript || starts_with(path.string(), "/usr/")) return;
    scripts_.emplace_back(path, depth + 1);
  }

  KokkosRelease look_at_constants(const fs::path& path, const std::string& constants) {
    const KokkosRelease release = release_in(constants);
    found(release);
    if (release == KokkosRelease::unknown) return release;
    // Kokkos has these words only to load a tool. A compiler may cut the callbacks' names up.
    if (contains(constants, "kokkosp_begin") || contains(constants, "KokkosP library")) {
      can_load_tools_ = true;
    } else {
      without_libdl_ = path;
    }
    return release;
  }

  /// Returns whether it has a Kokkos.
  bool look_at_program(const fs::path& path, const std::string& constants) {
    KokkosRelease own = look_at_constants(path, constants);
    const bool is_the_systems =
        starts_with(path.string(), "/usr/") &&
        !contains(lower_case(elf_section(path, ".dynstr").value_or("")), "kokkos");
    if (own != KokkosRelease::unknown || is_the_systems) return own != KokkosRelease::unknown;
    for (const std::string& line : split(output_of("ldd " + shell_word(path)), "\n")) {
      const std::size_t arrow = line.find(" => ");
      if (arrow == std::string::npos) continue;
      const std::string library = line.substr(arrow + 4, line.rfind(" (") - arrow - 4);
      if (seen_.insert(library).second &&
          elf_section_holds(library, ".dynstr", "6Kokkos10initialize"))
        own =
            std::max(own, look_at_constants(library, elf_section(library, ".rodata").value_or("")));
    }
    return own != KokkosRelease::unknown;
  }

  KokkosRelease release_ = KokkosRelease::unknown;
  std::vector<std::string> programs_;
  bool is_in_a_word_ = false;
  bool can_load_tools_ = false;
  std::string without_libdl_;
  std::set<fs::path> seen_;
  std::deque<std::pair<fs::path, int>> scripts_;  // Still to be read, each with its depth.
  int lookups_left_ = 20000;  // Every rank may be doing this on one file system.
};

}  // namespace

std::string kokkos_without_libdl(const std::vector<std::string>& command) {
  return Search(command).without_libdl();
}

KokkosFound kokkos_of(const RunOptions& options) {
  if (options.kokkos.empty()) return Search(options.command).result();
  const int release = release_number(options.kokkos + ".0");
  if (release < 301) {
    fail("--kokkos is {}, but it takes a release such as 3.4, 4 or 5.0", in_quotes(options.kokkos));
  }
  return {release >= 307 ? KokkosRelease::from_3_7 : KokkosRelease::up_to_3_6};
}

}  // namespace kp
