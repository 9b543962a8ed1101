#include "launch/tool_choice.hpp"

#include <unistd.h>

#include <algorithm>
#include <filesystem>
#include <set>

#include "launch/elf_file.hpp"
#include "launch/percentage.hpp"
#include "render/console.hpp"
#include "runtime/kokkos/names.hpp"
#include "runtime/kokkos/tuning_callbacks.hpp"
#include "support/device/overhead.hpp"

namespace kp {
namespace {

namespace fs = std::filesystem;

constexpr std::array kListVariables{"KOKKOS_TOOLS_LIBS", "KOKKOS_PROFILE_LIBRARY"};

/// Opening the library would run its constructors.
bool is_tuner(const std::string& path) {
  return contains(ElfFile(path).section(".dynstr"), std::string(kTunersSymbol) + '\0');
}

/// Which of our tools a word of `--tools` stands for. A library says that itself, wherever it lies.
const Catalogue::Entry* tool_meant_by(const std::string& word, const Catalogue& catalogue) {
  if (!contains(word, "/")) return catalogue.find(word);
  const std::string soname = ElfFile(word).soname();
  const auto& entries = catalogue.entries();
  const auto found = std::find_if(entries.begin(), entries.end(), [&](const Catalogue::Entry& it) {
    return !soname.empty() && ElfFile(it.path).soname() == soname;
  });
  return found != entries.end() ? &*found : nullptr;
}

/// The lists that name libraries have no way to quote their separators.
void refuse_if_it_holds(std::initializer_list<std::string_view> separators, const std::string& path,
                        std::string_view reader) {
  for (const std::string_view separator : separators) {
    if (!contains(path, separator)) continue;
    throw std::runtime_error(
        formatted("cannot use {}, since {} would cut that path at its \"{}\"; move or copy the "
                  "files to a folder without one",
                  printable(path), reader, separator));
  }
}

/// Puts `entry` first in a list with colons, unless it is there already.
void prepend(const char* variable, const std::string& entry) {
  const char* value = std::getenv(variable);
  const std::string rest = value != nullptr ? value : "";
  if (starts_with(rest + ':', entry + ':')) return;
  setenv(variable, (rest.empty() ? entry : entry + ':' + rest).c_str(), 1);
}

/// Puts a library of ours before those preloaded so far: the site's, to which it passes calls on.
void preload(const Catalogue& catalogue, std::string_view file) {
  const fs::path library = catalogue.path_of(file);
  refuse_if_it_holds({":", ";"}, library, "the loader");
  const bool has_blank = contains(library.string(), " ");  // That would part it in LD_PRELOAD.
  if (has_blank) prepend("LD_LIBRARY_PATH", library.parent_path());
  prepend("LD_PRELOAD", has_blank ? library.filename() : library);
  prepend("ASAN_OPTIONS", "verify_asan_link_order=0");  // GCC's would refuse to run behind it.
}

/// The libraries to load, in order, and the settings that those of ours take.
class ToolList {
 public:
  ToolList(const Catalogue& catalogue, const RunOptions& options)
      : catalogue_(catalogue),
        settings_(common_settings()),
        unwanted_(options.no_mpi ? "mpi-profiler" : "") {}

  void add(const std::string& name) {
    const Catalogue::Entry* entry = catalogue_.find(name);
    if (entry == nullptr && (!contains(name, "/") || !fs::exists(name)))
      throw std::runtime_error(unknown(name));
    const std::string path = entry != nullptr ? entry->path : fs::absolute(name).string();
    if (std::count(paths_.begin(), paths_.end(), path) != 0) return;
    refuse_if_it_holds({";"}, path, "Kokkos");
    // A third-party tool at the head would ignore the rest of the list.
    if (entry == nullptr && is_tuner(path)) {
      head_ = catalogue_.path_of("libkp_tuning_chain.so");
    } else if (entry == nullptr && paths_.empty() && head_.empty()) {
      head_ = catalogue_.path_of("libkp_chain.so");
    }
    paths_.push_back(path);
    if (entry != nullptr) prepare_for(entry->tool->spec);
  }

  void check_settings() const {
    for (const Setting* setting : settings_) {
      const std::optional<std::string> value = setting->from_environment();
      if (!value || setting->accepts(*value)) continue;
      throw std::runtime_error(formatted("{} is {}, but it takes {}", setting->variable,
                                         in_quotes(*value), setting->accepted()));
    }
  }

  std::string text() const { return (head_.empty() ? "" : head_ + ';') + joined(paths_, ";"); }

 private:
  void prepare_for(const ToolSpec& tool) {
    settings_.insert(settings_.end(), tool.settings.begin(), tool.settings.end());
    for (const std::string& library : split(tool.name != unwanted_ ? tool.preload : "", " "))
      preload(catalogue_, library);
    if (tool.companion != nullptr) prepare_for(tool.companion().spec);
  }

  std::string unknown(const std::string& name) const {
    std::vector<std::string> known;
    for (const Catalogue::Entry& entry : catalogue_.entries())
      known.emplace_back(entry.tool->spec.name);
    std::string text =
        formatted("{} is neither a tool nor the path of a library. The tools are: {}",
                  in_quotes(name), joined(known, ", "));
    for (const std::string& problem : catalogue_.problems())
      append(text, "\nkp: cannot load {}", printable(problem));
    return text;
  }

  const Catalogue& catalogue_;
  std::string head_;  // Empty if the first tool can be that.
  std::vector<std::string> paths_;
  SettingList settings_;
  std::string_view unwanted_;  // The user has asked that nothing be preloaded for it.
};

bool is_on(const char* variable) {
  const Setting flag{variable, Setting::Type::flag, "", ""};
  return flag.read(flag.from_environment().value_or("off")).value_or(0) != 0;
}

void set_default(const char* variable, const char* value) { setenv(variable, value, 0); }

void add_sampler(ToolList& tools, const RunOptions& options) {
  if (options.sample == 0) return;
  tools.add("sampler");
  setenv("KOKKOS_TOOLS_SAMPLER_EVERY", std::to_string(options.sample).c_str(), 1);
}

void hand_over(const ToolList& tools, KokkosRelease release) {
  tools.check_settings();
  for (const char* variable : kListVariables) setenv(variable, tools.text().c_str(), 1);
  if (release == KokkosRelease::from_3_7) unsetenv("KOKKOS_PROFILE_LIBRARY");
  set_default("KOKKOS_TOOLS_SIGNALS", "on");
}

/// Returns whether the run has a budget. A timeline with gaps would be of little use.
bool set_overhead(const RunOptions& options, bool has_timeline) {
  if (!options.overhead.empty()) {
    const std::string percent = formatted("{}%", percentage_in("--overhead", options.overhead));
    if (!kOverhead.accepts(percent)) {
      throw std::runtime_error(
          formatted("--overhead is {}, but it takes 0.01% to 100%", in_quotes(options.overhead)));
    }
    setenv(kOverhead.variable, percent.c_str(), 1);
  } else if (options.exact || options.counters || has_timeline) {
    unsetenv(kOverhead.variable);
  } else if (const std::optional<std::string> value = kOverhead.from_environment(); !value) {
    setenv(kOverhead.variable, "2%", 1);
  } else if (!kOverhead.accepts(*value)) {
    throw std::runtime_error(
        formatted("{} is {}, but it takes 0.01% to 100%", kOverhead.variable, in_quotes(*value)));
  }
  return kOverhead.from_environment().has_value();
}

/// One of these would set the rate of a sampler that is only there for the budget.
bool has_sampler_setting() {
  const std::array names{"KOKKOS_TOOLS_SAMPLER_EVERY", "KOKKOS_TOOLS_SAMPLER_PROB",
                         "KOKKOS_TOOLS_SAMPLER_SKIP"};
  return std::any_of(names.begin(), names.end(),
                     [](const char* it) { return std::getenv(it) != nullptr; });
}

}  // namespace

KokkosRelease release_for(const RunOptions& options) {
  if (options.kokkos.empty()) return release_shown_by(options.command);
  const int release = release_number(options.kokkos + ".0");
  if (release < 301) {
    throw std::runtime_error(formatted(
        "--kokkos is {}, but it takes a release such as 3.4, 4 or 5.0", in_quotes(options.kokkos)));
  }
  return release >= 307 ? KokkosRelease::from_3_7 : KokkosRelease::up_to_3_6;
}

void choose_tools(const RunOptions& options, const Catalogue& catalogue, KokkosRelease release) {
  std::set<std::string_view> asked_for;
  for (const std::string& word : split(options.tools, ",;")) {
    if (const Catalogue::Entry* entry = tool_meant_by(word, catalogue))
      asked_for.insert(entry->tool->spec.name);
  }
  const auto asks_for = [&](std::string_view tool) { return asked_for.count(tool) != 0; };
  // The program may run on other nodes, so the tools for GPUs see for themselves if there is one.
  ToolList tools(catalogue, options);
  if (options.counters) {
    if (catalogue.find("cuda-activity") == nullptr)
      throw std::runtime_error(
          "--counters needs cuda-activity, which is built only where a CUDA toolkit is found");
    tools.add("cuda-activity");
    setenv("KOKKOS_TOOLS_CUDA_COUNTERS", "on", 1);
  } else if (catalogue.find("cuda-activity") != nullptr && !asks_for("cuda-activity")) {
    tools.add("cuda-activity");
    set_default("KOKKOS_TOOLS_CUDA_OPTIONAL", "on");
  }
  if (!options.no_lines) tools.add("source-lines");
  if (options.hotspots) tools.add("hotspots");
  add_sampler(tools, options);
  for (const std::string& name : split(options.tools, ",;")) tools.add(name);
  // Scripts that parse space-time-stack's own report get MPI's calls only by naming the tool.
  const bool has_own_report =
      is_on("KOKKOS_TOOLS_STACK_REPORT") || std::getenv("KOKKOS_PROFILE_EXPORT_JSON") != nullptr;
  if (!options.no_mpi && !has_own_report) tools.add("mpi-profiler");
  tools.add("watch");
  const bool has_timeline =
      options.trace || asks_for("chrome-tracing") || asks_for("perfetto-connector");
  // This sampler acts only where kernels would be fenced, and only for the profile.
  if (set_overhead(options, has_timeline) && !has_sampler_setting() && !asks_for("sampler")) {
    tools.add("sampler");
    if (options.overhead.empty()) set_default("KOKKOS_TOOLS_SAMPLER_OPTIONAL", "on");
  }
  if (asks_for("sampler") && !has_sampler_setting() && options.overhead.empty())
    set_default("KOKKOS_TOOLS_SAMPLER_PROB",
                "10");  // Its own default, which a budget would replace.
  tools.add("space-time-stack");
  if (options.trace) tools.add("chrome-tracing");
  hand_over(tools, release);
  setenv("KOKKOS_TOOLS_PROFILE", "on", 1);
  set_default(kAutoCheckpoint.variable, "on");
  set_default("KOKKOS_TOOLS_STACK_REPORT", "off");
  set_default("KOKKOS_TOOLS_MPI_COLLECTIVE", "off");  // Merging files afterwards cannot hang a job.
}

void choose_checks(const RunOptions& options, const Catalogue& catalogue, KokkosRelease release) {
  ToolList tools(catalogue, options);
  tools.add("source-lines");
  add_sampler(tools, options);
  for (const std::string& name : split(options.tools, ",;")) tools.add(name);
  if (!options.no_mpi) tools.add("mpi-profiler");
  tools.add("view-checker");
  hand_over(tools, release);
}

void make_writable_folder(const std::string& folder) {
  std::error_code error;
  fs::create_directories(folder, error);
  if (!error && access(folder.c_str(), W_OK | X_OK) != 0)
    error.assign(errno, std::generic_category());
  if (error)
    throw std::runtime_error(
        formatted("cannot write to {}: {}", printable(folder), error.message()));
}

std::string prepare_folder(const RunOptions& options) {
  std::string folder = options.folder.empty()
                           ? kOutputDir.from_environment().value_or(kDefaultFolder)
                           : options.folder;
  make_writable_folder(folder);
  // The last slash keeps blanks that end the name from being taken for a script's.
  setenv(kOutputDir.variable, (fs::absolute(folder) / "").c_str(), 1);
  return folder;
}

void warn_of_variables(const Catalogue& catalogue) {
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
  for (const Catalogue::Entry& entry : catalogue.entries()) {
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
