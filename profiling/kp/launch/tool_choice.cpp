#include "launch/tool_choice.hpp"

#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <filesystem>
#include <set>

#include "formats/check/settings.hpp"
#include "inputs/problems.hpp"
#include "launch/catalogue.hpp"
#include "launch/other_programs.hpp"
#include "render/console.hpp"
#include "runtime/head/library.hpp"
#include "runtime/kokkos/tuning_callbacks.hpp"

namespace kp {
namespace {

namespace fs = std::filesystem;

constexpr std::array kListVariables{"KOKKOS_TOOLS_LIBS", "KOKKOS_PROFILE_LIBRARY"};

/// The name that a library was linked under, whatever its file is called; empty if it has none.
std::string soname_of(const std::string& library) {
  const std::string entries = elf_section(library, ".dynamic").value_or("");
  const std::string strings = elf_section(library, ".dynstr").value_or("");
  Elf64_Dyn entry{};
  for (std::size_t at = 0; at + sizeof(entry) <= entries.size(); at += sizeof(entry)) {
    std::memcpy(&entry, &entries[at], sizeof(entry));
    if (entry.d_tag == DT_SONAME && entry.d_un.d_val < strings.size())
      return &strings[entry.d_un.d_val];
  }
  return {};
}

/// Which of our tools a word of `--tools` stands for. A library says that itself, wherever it lies.
std::string_view tool_meant_by(const std::string& word) {
  if (const Catalogue::Entry* entry = installed_tools().find(word)) return entry->tool->spec.name;
  const std::string soname = contains(word, "/") ? soname_of(word) : "";
  for (const Catalogue::Entry& entry : installed_tools().entries) {
    if (!soname.empty() && soname_of(entry.path) == soname) return entry.tool->spec.name;
  }
  return {};
}

bool is_of_another_build(const std::string& library) {
  return elf_section_holds(library, ".dynstr", "kp_library_v1") &&
         !elf_section_holds(library, ".rodata", kSourceDigest);
}

/// The lists that name libraries have no way to quote their separators.
void refuse_if_it_holds(char separator, const std::string& path, std::string_view reader) {
  if (path.find(separator) == std::string::npos) return;
  fail(
      "cannot use {}, since {} would cut that path at its \"{}\"; move or copy the "
      "files to a folder without one",
      printable(path), reader, separator);
}

void set_default(const char* variable, const char* value) { setenv(variable, value, 0); }

/// Puts `entry` first in a list with colons, unless it is there already.
void prepend(const char* variable, const std::string& entry) {
  const char* value = std::getenv(variable);
  const std::string rest = value != nullptr ? value : "";
  if (starts_with(rest + ':', entry + ':')) return;
  setenv(variable, (rest.empty() ? entry : entry + ':' + rest).c_str(), 1);
}

/// Puts a library of ours before those preloaded so far: the site's, to which it passes calls on.
void preload(const fs::path& library) {
  for (const char separator : {':', ';'}) refuse_if_it_holds(separator, library, "the loader");
  const bool has_blank = contains(library.string(), " ");  // That would part it in LD_PRELOAD.
  if (has_blank) prepend("LD_LIBRARY_PATH", library.parent_path());
  prepend("LD_PRELOAD", has_blank ? library.filename() : library);
  prepend("ASAN_OPTIONS", "verify_asan_link_order=0");  // GCC's would refuse to run behind it.
}

/// The libraries to load, in order, and the settings that those of ours take.
class ToolList {
 public:
  explicit ToolList(const RunOptions& options) : options_(options) {}

  void add(const std::string& name) {
    const Catalogue::Entry* entry = catalogue_.find(name);
    if (entry == nullptr && (!contains(name, "/") || !fs::exists(name)))
      throw std::runtime_error(unknown(name));
    const std::string path = entry != nullptr ? entry->path : fs::absolute(name).string();
    if (std::count(paths_.begin(), paths_.end(), path) != 0) return;
    refuse_if_it_holds(';', path, "Kokkos");
    // A third-party tool at the head would ignore the rest of the list.
    // Its symbols tell if it is a tuner, since opening it would run its constructors.
    if (entry == nullptr && elf_section_holds(path, ".dynstr", std::string(kTunersSymbol) + '\0')) {
      head_ = catalogue_.folder / "libkp_tuning_chain.so";
    } else if (entry == nullptr && paths_.empty() && head_.empty()) {
      head_ = catalogue_.folder / "libkp_chain.so";
    }
    if (entry == nullptr && is_of_another_build(path))
      complain(in_quotes(name) + " is of another build, so it runs but adds nothing to a profile");
    paths_.push_back(path);
    if (entry != nullptr) prepare_for(entry->tool->spec);
  }

  /// For a tool that another one's library holds.
  void expect(const std::string& companion) {
    if (const Catalogue::Entry* entry = catalogue_.find(companion)) prepare_for(entry->tool->spec);
  }

  /// By `--sample` and `--tools`.
  void add_those_asked_for() {
    if (options_.sample != 0) {
      add("sampler");
      setenv("KOKKOS_TOOLS_SAMPLER_EVERY", std::to_string(options_.sample).c_str(), 1);
    }
    for (const std::string& name : split(options_.tools, ",;")) add(name);
  }

  void hand_over(KokkosRelease release) const {
    for (const Setting* setting : settings_) {
      if (const auto value = setting->from_environment())
        require_accepted(setting->variable, *setting, *value);
    }
    const std::string list = (head_.empty() ? "" : head_ + ';') + joined(paths_, ";");
    for (const char* variable : kListVariables) setenv(variable, list.c_str(), 1);
    if (release == KokkosRelease::from_3_7) unsetenv("KOKKOS_PROFILE_LIBRARY");
    set_default("KOKKOS_TOOLS_SIGNALS", "on");
  }

 private:
  void prepare_for(const ToolSpec& tool) {
    for (const Setting* setting : tool.all_settings()) settings_.push_back(setting);
    const bool is_unwanted = (options_.no_mpi && tool.name == "mpi-profiler") ||
                             (options_.no_guards && tool.name == "view-checker");
    for (const std::string& library : split(is_unwanted ? "" : tool.preload, " "))
      preload(catalogue_.folder / library);
  }

  std::string unknown(const std::string& name) const {
    std::vector<std::string> known;
    known.reserve(catalogue_.entries.size());
    for (const Catalogue::Entry& entry : catalogue_.entries)
      known.emplace_back(entry.tool->spec.name);
    std::string text =
        formatted("{} is neither a tool nor the path of a library. The tools are: {}",
                  in_quotes(name), joined(known, ", "));
    for (const std::string& problem : catalogue_.problems)
      append(text, "\nkp: cannot load {}", printable(problem));
    return text;
  }

  const RunOptions& options_;
  const Catalogue& catalogue_ = installed_tools();
  std::string head_;  // Empty if the first tool can be that.
  std::vector<std::string> paths_;
  SettingList settings_ = common_settings();
};

/// Returns whether the run has a budget. A timeline with gaps would be of little use.
bool set_overhead(const RunOptions& options, bool has_timeline) {
  const bool has_flag = !options.overhead.empty();
  if (!has_flag && (options.exact || options.counters || has_timeline)) {
    unsetenv(kOverhead.variable);
    return false;
  }
  const std::string percent = has_flag
                                  ? formatted("{}%", percentage_in("--overhead", options.overhead))
                                  : kOverhead.from_environment().value_or("2%");
  if (!kOverhead.accepts(percent)) {
    fail("{} is {}, but it takes 0.01% to 100%", has_flag ? "--overhead" : kOverhead.variable,
         in_quotes(has_flag ? options.overhead : percent));
  }
  setenv(kOverhead.variable, percent.c_str(), 1);
  return true;
}

/// One of these would set the rate of a sampler that is only there for the budget.
bool has_sampler_setting() {
  return std::getenv("KOKKOS_TOOLS_SAMPLER_EVERY") != nullptr ||
         std::getenv("KOKKOS_TOOLS_SAMPLER_PROB") != nullptr ||
         std::getenv("KOKKOS_TOOLS_SAMPLER_SKIP") != nullptr;
}

}  // namespace

void choose_tools(const RunOptions& options, KokkosRelease release) {
  std::set<std::string_view> asked_for;
  for (const std::string& word : split(options.tools, ",;")) asked_for.insert(tool_meant_by(word));
  const auto asks_for = [&](std::string_view tool) { return asked_for.count(tool) != 0; };
  // The program may run on other nodes, so the tools for GPUs see for themselves if there is one.
  ToolList tools(options);
  const bool has_cuda = installed_tools().find("cuda-activity") != nullptr;
  if (has_cuda && (options.counters || !asks_for("cuda-activity"))) tools.add("cuda-activity");
  if (has_cuda && !asks_for("cuda-activity")) set_default("KOKKOS_TOOLS_CUDA_OPTIONAL", "on");
  if (has_cuda && options.counters) setenv("KOKKOS_TOOLS_CUDA_COUNTERS", "on", 1);
  if (!options.no_lines) tools.add("source-lines");
  if (options.counters) {
    tools.add("host-counters");
    set_default("KOKKOS_TOOLS_HOTSPOTS_RATE", "997");  // A verdict takes more samples than a line.
  }
  if (options.hotspots || options.counters) tools.add("hotspots");
  tools.add_those_asked_for();
  // Scripts that parse space-time-stack's own report get MPI's calls only by naming the tool.
  constexpr Setting kReport{"KOKKOS_TOOLS_STACK_REPORT", Setting::Type::flag, "", ""};
  const bool has_own_report =
      kReport.read(kReport.from_environment().value_or("off")).value_or(0) != 0 ||
      std::getenv("KOKKOS_PROFILE_EXPORT_JSON") != nullptr;
  if (!options.no_mpi && !has_own_report) tools.add("mpi-profiler");
  tools.add("watch");
  const bool has_timeline =
      options.trace || asks_for("chrome-tracing") || asks_for("perfetto-connector");
  // This sampler acts only on a GPU that reports no times of its own.
  if (set_overhead(options, has_timeline) && !has_sampler_setting() && !asks_for("sampler")) {
    tools.add("sampler");
    if (options.overhead.empty()) set_default("KOKKOS_TOOLS_SAMPLER_OPTIONAL", "on");
  }
  // Its own default, which a budget would replace.
  if (asks_for("sampler") && !has_sampler_setting() && options.overhead.empty())
    set_default("KOKKOS_TOOLS_SAMPLER_PROB", "10");
  tools.add("space-time-stack");
  if (!options.no_mpi) tools.expect("recorder");  // That flag promises to preload nothing.
  if (options.trace) tools.add("chrome-tracing");
  tools.hand_over(release);
  setenv("KOKKOS_TOOLS_PROFILE", "on", 1);
  set_default(kAutoCheckpoint.variable, "on");
  set_default(kReport.variable, "off");
  set_default("KOKKOS_TOOLS_MPI_COLLECTIVE", "off");  // Merging files afterwards cannot hang a job.
}

void choose_checks(const RunOptions& options, KokkosRelease release) {
  ToolList tools(options);
  tools.add("source-lines");
  tools.add_those_asked_for();
  if (!options.no_mpi) tools.add("mpi-profiler");
  tools.add("view-checker");
  // A build that cannot look for races lacks it, and the checker then says so.
  const fs::path for_races = installed_tools().folder / check::kRacePreload;
  if (options.races && fs::exists(for_races)) preload(for_races);
  tools.hand_over(release);
}

void warn_of_variables() {
  for (const char* variable : kListVariables) {
    const char* list = std::getenv(variable);
    if (list == nullptr || *list == '\0') continue;
    complain(
        formatted("{} is set to {}, but kp run puts its own list there; name those tools with "
                  "--tools to keep them",
                  variable, in_quotes(list)));
    break;
  }
  std::set<std::string> known{"KOKKOS_TOOLS_LIBS", "KOKKOS_TOOLS_ARGS"};
  for (const Setting* setting : common_settings()) known.insert(setting->variable);
  for (const Catalogue::Entry& entry : installed_tools().entries) {
    for (const Setting* setting : entry.tool->spec.settings) known.insert(setting->variable);
  }
  for (char** entry = environ; *entry != nullptr; ++entry) {
    const std::string name(*entry, std::strcspn(*entry, "="));
    if (!starts_with(name, "KOKKOS_TOOLS_") || known.count(name) != 0) continue;
    complain(formatted("{} is set, but none of our tools reads it; `kp list` shows the settings",
                       printable(name)));
  }
}

}  // namespace kp
