#include "launch/other_nodes.hpp"

#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <filesystem>
#include <map>
#include <optional>
#include <set>

#include "inputs/launches.hpp"
#include "launch/other_programs.hpp"
#include "render/console.hpp"
#include "render/names.hpp"
#include "render/units.hpp"
#include "runtime/base/file.hpp"
#include "runtime/base/text.hpp"
#include "runtime/io/settings.hpp"

namespace kp {
namespace {

namespace fs = std::filesystem;
using Words = std::vector<std::string>;

constexpr const char* kEnvList = "mca_base_env_list";
constexpr const char* kEnvListVariable = "OMPI_MCA_mca_base_env_list";

struct Mpirun {
  std::size_t word;  ///< Its place in the command.
  fs::path file;
  bool is_before_5;
};

/// The file that `word` would start, with links followed; empty if there is none.
fs::path program_named(const std::string& word) {
  for (const fs::path& place : places_of_program(word)) {
    std::error_code absent;
    if (fs::is_regular_file(place, absent) && access(place.c_str(), X_OK) == 0)
      return fs::canonical(place, absent);
  }
  return {};
}

/// Only behind programs that start it as we would. For any other, the word may be mere data.
std::optional<Mpirun> open_mpi_in(const Words& command) {
  const std::set<std::string> wrappers{"nice", "nohup",   "numactl", "stdbuf",
                                       "time", "taskset", "timeout"};
  for (std::size_t word = 0; word < command.size(); ++word) {
    const fs::path file = program_named(command[word]);
    const std::string name = file.filename();
    if (name == "orterun") return Mpirun{word, file, true};
    if (starts_with(name, "mpirun") && elf_section_holds(file, ".rodata", "prterun"))
      return Mpirun{word, file, false};
    if (wrappers.count(fs::path(command[word]).filename()) == 0 && (word == 0 || !file.empty()))
      break;
  }
  return std::nullopt;
}

/// What the user has told Open MPI about the ranks' environment.
class Wishes {
 public:
  Wishes(Words& command, const Mpirun& mpirun) {
    for (std::size_t i = mpirun.word + 1; i + 1 < command.size(); ++i) {
      const auto is = [&](const std::string& flag) {
        return command[i] == '-' + flag || command[i] == "--" + flag;
      };
      if (is("x")) note(command[i + 1]);
      if (is("tune")) take_tune_files(command[i + 1]);
      if (starts_with(command[i], "--tune=")) take_tune_files(command[i].substr(7));
      if (is("am")) parameters_["mca_base_param_file_prefix"] = command[i + 1];
      if ((is("mca") || is("gmca") || is("omca") || is("gomca")) && i + 2 < command.size()) {
        if (starts_with(command[i + 1], "mca_")) parameters_[command[i + 1]] = command[i + 2];
        if (command[i + 1] == kEnvList) list_word_ = &command[i + 2];
      }
    }
    if (const char* list = std::getenv(kEnvListVariable)) list_ = list;
    if (mpirun.is_before_5) ask(mpirun.file.parent_path() / "ompi_info");
    if (list_word_ != nullptr) list_ = *list_word_;
    note(list_.value_or(""));
  }

  /// The variables that this process has set, and the user's settings for the tools; but not those
  /// that the user gives the ranks a value for, which must stand.
  std::set<std::string> variables_to_pass() const {
    const std::string at_start = '\0' + read_file("/proc/self/environ", 16U << 20U).bytes;
    std::set<std::string> names;
    for (char** entry = environ; *entry != nullptr; ++entry) {
      const std::string name(*entry, std::strcspn(*entry, "="));
      const bool is_ours = starts_with(name, "KOKKOS_TOOLS_") ||
                           starts_with(name, "KOKKOS_PROFILE_") || starts_with(name, "KOKKOSP_") ||
                           name == "LD_PRELOAD" ||
                           !contains(at_start, '\0' + std::string(*entry) + '\0');
      if (is_ours && !contains(assignments_, name + '=')) names.insert(name);
    }
    return names;
  }

  bool has_list() const { return list_.has_value(); }

  void add_to_list(const std::set<std::string>& names) const {
    std::string list;
    for (const std::string& name : names) {
      const char* found = std::getenv(name.c_str());
      const std::string value = found != nullptr ? found : "";
      // The list takes a value that holds `=` for an assignment, unless it is spelt out.
      if (!contains(value, "=")) {
        append(list, "{}{}", name, delimiter_);
      } else if (!contains(value, delimiter_)) {
        append(list, "{}={}{}", name, value, delimiter_);
      }
    }
    list += list_.value_or("");
    if (list_word_ != nullptr) {
      *list_word_ = list;
    } else {
      setenv(kEnvListVariable, list.c_str(), 1);
    }
  }

 private:
  void note(std::string_view text) { assignments_ += replace_all(text, " ", "") + '\n'; }

  void take_tune_files(const std::string& files) {
    parameters_["mca_base_envar_file_prefix"] = files;
    for (const std::string& file : split(files, ",")) note(read_file(file, 1U << 20U).bytes);
  }

  /// Only Open MPI knows where its site's files of parameters are.
  void ask(const fs::path& ompi_info) {
    std::string line;
    for (const auto& [name, value] : parameters_)
      append(line, "{} ", shell_word(formatted("OMPI_MCA_{}={}", name, value)));
    // Without its components it takes milliseconds.
    const std::string text =
        output_of(formatted("env {}OMPI_MCA_mca_base_component_path=/dev/null {} --param mca base "
                            "--level 9 --internal --parsable",
                            line, shell_word(ompi_info)));
    const auto value_of = [&](std::string_view suffix) {
      const std::string key = formatted(":{}{}:value:", kEnvList, suffix);
      const std::size_t at = text.find(key);
      if (at == std::string::npos) return std::string();
      const std::string value = text.substr(at + key.size(), text.find('\n', at) - at - key.size());
      return contains(value, ":") ? value.substr(1, value.size() - 2) : value;  // It quotes those.
    };
    if (!value_of("").empty()) list_ = value_of("");
    if (!value_of("_delimiter").empty()) delimiter_ = value_of("_delimiter");
    note(value_of("_internal"));
  }

  std::map<std::string, std::string> parameters_;
  std::string assignments_;
  std::optional<std::string> list_;
  std::string* list_word_ = nullptr;
  std::string delimiter_ = ";";
};

}  // namespace

// A file of `-x` lines would serve scripts too. But Open MPI 4 aborts if it meets a list beside
// one, and what a script will do cannot be known.
Words reaching_every_node(Words command) {
  const std::optional<Mpirun> mpirun = open_mpi_in(command);
  if (!mpirun) return command;
  const Wishes wishes(command, *mpirun);
  const std::set<std::string> names = wishes.variables_to_pass();
  if (mpirun->is_before_5 && wishes.has_list()) {  // It would abort at any `-x`.
    wishes.add_to_list(names);
    return command;
  }
  Words longer;
  for (std::size_t word = 0; word < command.size(); ++word) {
    longer.push_back(command[word]);
    // Each program of a launch has its own flags.
    if (word == mpirun->word || (word > mpirun->word && command[word] == ":")) {
      for (const std::string& name : names) longer.insert(longer.end(), {"-x", name});
    }
  }
  return longer;
}

void explain_unheard_ranks(const RunFiles& run, const std::vector<Story>& stories,
                           const Words& command) {
  // Inside a launcher, each rank's own `kp run` gave it the tools.
  if (Process::current().is_one_of_many() || kRanks.from_environment()) return;
  std::set<int> heard;
  for (const Story& story : stories) heard.insert(std::max(story.process.rank, 0));
  for (const ProgramFiles& program : run.programs) {
    for (const ResultFile& file : program.files) heard.insert(file.ranks.begin(), file.ranks.end());
  }
  const std::vector<int> unheard = ranks_missing_from(heard, run.rank_count());
  if (unheard.empty() || run.rank_count() <= 1) return;
  complain(formatted(
      "{} left no file, and did not start Kokkos with the tools on this node. "
      "If other nodes ran Kokkos, they do not see the tools and the output folder under the same "
      "paths{}.",
      ranks_named(unheard),
      open_mpi_in(command)
          ? ""
          : ", or did not get kp's variables: Open MPI passes those over ssh only if mpirun itself "
            "is kp's command. In a script, write `mpirun kp run -- ...`"));
}

}  // namespace kp
