#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <climits>
#include <filesystem>
#include <set>
#include <thread>

#include "catalogue.hpp"
#include "child_process.hpp"
#include "commands.hpp"
#include "inputs.hpp"
#include "profile/profile_json.hpp"
#include "runtime/file.hpp"
#include "views/views.hpp"

namespace kp {
namespace {

namespace fs = std::filesystem;

/// The libraries to load, in order, and the settings that those of ours take.
class ToolList {
 public:
  explicit ToolList(const Catalogue& catalogue)
      : catalogue_(catalogue), settings_(common_settings()) {}

  void add(const std::string& name) {
    const Catalogue::Entry* entry = catalogue_.find(name);
    if (entry == nullptr && (!contains(name, "/") || !fs::exists(name)))
      throw std::runtime_error(unknown(name));
    const std::string path = entry != nullptr ? entry->path : fs::absolute(name).string();
    if (std::count(paths_.begin(), paths_.end(), path) != 0) return;
    // A third-party tool at the head would ignore the rest of the list.
    if (entry == nullptr && paths_.empty()) paths_.push_back(catalogue_.path_of("libkp_chain.so"));
    paths_.push_back(path);
    if (entry != nullptr)
      settings_.insert(settings_.end(), entry->tool->spec.settings.begin(),
                       entry->tool->spec.settings.end());
  }

  void check_settings() const {
    for (const Setting* setting : settings_) {
      const std::optional<std::string> value = setting->from_environment();
      if (!value || setting->accepts(*value)) continue;
      throw std::runtime_error(formatted("{} is {}, but it takes {}", setting->variable,
                                         in_quotes(*value), setting->accepted()));
    }
  }

  std::string text() const { return joined(paths_, ";"); }

 private:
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
  std::vector<std::string> paths_;
  SettingList settings_;
};

void warn_of_misspelt_variables(const Catalogue& catalogue) {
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

void set_default(const char* variable, const char* value) { setenv(variable, value, 0); }

void choose_tools(const RunOptions& options, const Catalogue& catalogue) {
  ToolList tools(catalogue);
  if (catalogue.find("cuda-activity") != nullptr && fs::exists("/dev/nvidiactl") &&
      !contains(options.tools, "cuda")) {
    tools.add("cuda-activity");
    set_default("KOKKOS_TOOLS_CUDA_OPTIONAL", "on");
  }
  if (options.sample > 0) {
    tools.add("sampler");
    setenv("KOKKOS_TOOLS_SAMPLER_EVERY", std::to_string(options.sample).c_str(), 1);
  }
  for (const std::string& name : split(options.tools, ",;")) tools.add(name);
  tools.add("space-time-stack");
  if (options.trace) tools.add("chrome-tracing");
  tools.check_settings();

  // Kokkos up to 3.6 reads only the second; later ones accept both if they agree.
  for (const char* variable : {"KOKKOS_TOOLS_LIBS", "KOKKOS_PROFILE_LIBRARY"})
    setenv(variable, tools.text().c_str(), 1);
  setenv("KOKKOS_TOOLS_PROFILE", "on", 1);
  set_default("KOKKOS_TOOLS_STACK_REPORT", "off");
  set_default("KOKKOS_TOOLS_MPI_COLLECTIVE", "off");  // Merging files afterwards cannot hang a job.
  set_default("KOKKOS_TOOLS_SIGNALS", "on");
}

std::string prepare_folder(const RunOptions& options) {
  std::string folder = options.folder.empty()
                           ? kOutputDir.from_environment().value_or(kDefaultFolder)
                           : options.folder;
  std::error_code error;
  fs::create_directories(folder, error);
  if (!error && access(folder.c_str(), W_OK | X_OK) != 0)
    error.assign(errno, std::generic_category());
  if (error)
    throw std::runtime_error(
        formatted("cannot write to {}: {}", printable(folder), error.message()));
  setenv(kOutputDir.variable, fs::absolute(folder).c_str(), 1);
  return folder;
}

/// Tells this run's profiles from those that earlier runs left in the folder.
class NewProfiles {
 public:
  NewProfiles(std::string folder, const Process& process) : folder_(std::move(folder)) {
    // Another rank may be done before we look, but not before the launcher started.
    const double launch =
        process.is_one_of_many() ? parent_start_time() : std::numeric_limits<double>::max();
    for (const std::string& file : files_in(folder_, kProfileSuffix)) {
      if (modified(file) < launch) old_.emplace(file, modified(file));
    }
  }

  std::vector<std::string> list() const {
    std::vector<std::string> files = files_in(folder_, kProfileSuffix);
    const auto is_old = [&](const std::string& file) {
      return old_.count({file, modified(file)}) != 0;
    };
    files.erase(std::remove_if(files.begin(), files.end(), is_old), files.end());
    return files;
  }

  /// Waits for the other ranks, as long as their files keep coming.
  std::vector<std::string> await(std::size_t count) const {
    constexpr int kPatientPolls = 100;
    std::vector<std::string> files = list();
    for (int idle = 0; files.size() < count && idle < kPatientPolls; ++idle) {
      std::this_thread::sleep_for(std::chrono::milliseconds(50));
      const std::size_t known = files.size();
      files = list();
      if (files.size() > known) idle = 0;
    }
    return files;
  }

 private:
  static double modified(const std::string& file) {
    struct stat status {};
    stat(file.c_str(), &status);
    return seconds(status.st_mtim.tv_sec * 1'000'000'000 + status.st_mtim.tv_nsec);
  }

  std::string folder_;
  std::set<std::pair<std::string, double>> old_;
};

std::string why_no_profile(int status) {
  if (WIFSIGNALED(status)) {
    return formatted(
        "no profile was written: signal {} ended the program. KOKKOS_TOOLS_CHECKPOINT=SECONDS or "
        "`--tools flight-recorder` keeps something of such a run.",
        WTERMSIG(status));
  }
  return "no profile was written, so Kokkos loaded no tool. That happens when\n"
         "  - the program ends before Kokkos::initialize, or does not use Kokkos;\n"
         "  - Kokkos was built with Kokkos_ENABLE_LIBDL=OFF, or the program is linked statically;\n"
         "  - the program picks its own tool, by --kokkos-tools-libs or in code;\n"
         "  - a launcher or container does not pass on the KOKKOS_* variables (then put `kp run` "
         "inside it).";
}

void summarise(const std::vector<std::string>& files, const std::string& folder) {
  const Inputs inputs = read_profiles(files, Repeats::merge);
  for (const std::string& problem : inputs.problems) complain("cannot read " + problem);
  if (inputs.runs.empty()) return;
  Terminal terminal(STDERR_FILENO);
  show_summary(terminal, Overview(inputs.runs[0]));
  terminal.paragraph(formatted("More: kp report {0}, or kp report {0} --html report.html", folder),
                     Terminal::Style::faint);
  write_to(stderr, '\n' + terminal.text());
}

}  // namespace

int run_command(const RunOptions& options) {
  const Process process = Process::current();
  const bool summarises = process.rank.value_or(0) == 0;
  const Catalogue catalogue;
  choose_tools(options, catalogue);
  if (summarises) warn_of_misspelt_variables(catalogue);
  const std::string folder = prepare_folder(options);
  if (!summarises) return end_like(run_child(options.command));

  const NewProfiles profiles(folder, process);
  const int status = run_child(options.command);
  try {
    const int expected = process.is_one_of_many() ? process.rank_count.value_or(INT_MAX) : 0;
    const std::vector<std::string> files = profiles.await(static_cast<std::size_t>(expected));
    if (files.empty()) complain(why_no_profile(status));
    summarise(files, folder);
  } catch (const std::exception& error) {
    complain(error.what());  // The program's status matters more than the summary.
  }
  return end_like(status);
}

}  // namespace kp
