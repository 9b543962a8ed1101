#include "support/job.hpp"

#include <fcntl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <filesystem>
#include <thread>

#include "runtime/base/text.hpp"

namespace kp::test {
namespace {

template <class Done>
bool within(std::chrono::seconds limit, Done done) {
  const auto deadline = std::chrono::steady_clock::now() + limit;
  while (!done()) {
    if (std::chrono::steady_clock::now() > deadline) return false;
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
  }
  return true;
}

void forget_kokkos_variables() {
  std::vector<std::string> names;
  for (char** entry = environ; *entry != nullptr; ++entry) {
    if (starts_with(*entry, "KOKKOS")) names.push_back(split(*entry, "=")[0]);
  }
  for (const std::string& name : names) unsetenv(name.c_str());
}

/// In a build for another processor, each of its programs needs the emulator before it.
std::vector<std::string> runnable(const std::vector<std::string>& command) {
  std::vector<std::string> words;
  for (const std::string& word : command) {
    const bool is_built_here = starts_with(word, test_file("..")) && !contains(word, ".so") &&
                               access(word.c_str(), X_OK) == 0 &&
                               std::filesystem::is_regular_file(word);
    if (is_built_here) words.emplace_back(KP_EMULATOR);
    words.push_back(word);
  }
  return words;
}

}  // namespace

bool is_emulated() { return !std::string_view(KP_EMULATOR).empty(); }

std::vector<std::string> Outcome::warnings() const { return lines_with(err, "KokkosP: warning:"); }

RunningJob::RunningJob(const Folder& folder, const std::function<void()>& child) : folder_(folder) {
  std::fflush(nullptr);
  pid_ = fork();
  if (pid_ != 0) return;
  setpgid(0, 0);
  const rlimit no_core_files{0, 0};
  setrlimit(RLIMIT_CORE, &no_core_files);
  dup2(open("/dev/null", O_RDONLY), STDIN_FILENO);
  dup2(open(streams_.path("out").c_str(), O_WRONLY | O_CREAT | O_APPEND, 0600), STDOUT_FILENO);
  dup2(open(streams_.path("err").c_str(), O_WRONLY | O_CREAT | O_APPEND, 0600), STDERR_FILENO);
  std::filesystem::current_path(folder.path());
  // ThreadSanitizer sets up a thread's signals in its first sleep, and loses one that comes then.
  usleep(1);
  try {
    child();
  } catch (const std::exception& error) {
    require(false, error.what());
  }
  std::exit(0);
}

void RunningJob::wait_for_output(const std::string& text) const {
  if (within(std::chrono::seconds(60), [&] { return contains(read(streams_.path("out")), text); }))
    return;
  kill(-pid_, SIGKILL);
  throw std::runtime_error("the job never printed " + text + '\n' + read(streams_.path("err")));
}

Outcome RunningJob::finish() const {
  int status = 0;
  rusage usage{};
  if (!within(std::chrono::seconds(300),
              [&] { return wait4(pid_, &status, WNOHANG, &usage) != 0; })) {
    kill(-pid_, SIGKILL);
    throw std::runtime_error("the job hung\n" + read(streams_.path("err")));
  }
  return {folder_, WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status),
          read(streams_.path("out")), read(streams_.path("err")),
          static_cast<std::uint64_t>(usage.ru_maxrss) * 1024};
}

Job::Job(std::string libraries) : list_(std::move(libraries)) {
  if (list_.empty()) return;
  if (!contains(split(list_, ";")[0], "/")) list_ = library(list_);
  set("KOKKOS_TOOLS_LIBS", list_);
  if (!kokkos_is_at_least(3, 7)) set("KOKKOS_PROFILE_LIBRARY", list_);  // Later ones warn of it.
}

Job& Job::set(const std::string& variable, const std::string& value) {
  variables_[variable] = value;
  return *this;
}

Job& Job::with_arguments(std::vector<std::string> words) {
  options_.arguments = std::move(words);
  return *this;
}

Job& Job::with_options(StandIn::Options options) {
  options_ = std::move(options);
  return *this;
}

Job& Job::with_real_clock() {
  real_clock_ = true;
  return *this;
}

Job& Job::started_at(std::int64_t date) {
  start_date_ = date;
  return *this;
}

Job& Job::prepared_by(std::function<void()> prepare) {
  prepare_ = std::move(prepare);
  return *this;
}

Job& Job::in(const Folder& folder) {
  folder_ = std::make_shared<Folder>(folder);
  return *this;
}

RunningJob Job::spawn(const std::function<void()>& child) const {
  return {folder_ ? *folder_ : Folder(), [&] {
            forget_kokkos_variables();

            setenv("KOKKOS_DISABLE_WARNINGS", "1", 1);
            setenv("OMP_NUM_THREADS", "1", 1);
            setenv("OMP_PROC_BIND", "false", 1);
            for (const auto& [name, value] : variables_) setenv(name.c_str(), value.c_str(), 1);
            if (prepare_) prepare_();
            child();
          }};
}

RunningJob Job::start(const Scenario& scenario) const {
  return spawn([&] {
    if (!real_clock_) {
      setenv("KOKKOS_TOOLS_CYCLE_COUNTER", "off", 1);
      stop_the_clock();
    }
    pretend_date(start_date_);
    StandIn kokkos(list_, options_);
    pretend_date(0);  // The kernel measures timed waits by the real one.
    scenario(kokkos);
    if (!kokkos.finalized) kokkos.finalize();
  });
}

RunningJob Job::start(std::vector<std::string> command) const {
  if (is_emulated()) command = runnable(command);
  return spawn([&] {
    std::vector<char*> argv(command.size() + 1);
    for (std::size_t i = 0; i < command.size(); ++i) argv[i] = command[i].data();
    execvp(argv[0], argv.data());
    require(false, "cannot run " + command[0]);
  });
}

Outcome Job::run_kokkos(const std::string& scenario, std::vector<std::string> flags) const {
  flags.insert(flags.begin(), {test_file("kokkos_scenarios"), scenario});
  return run(std::move(flags));
}

std::vector<std::string> under_mpi(int ranks, const std::vector<std::string>& command) {
  std::vector<std::string> words = split(
      "mpirun --oversubscribe --bind-to none --mca pml ob1 --mca btl self,vader "
      "--mca btl_vader_single_copy_mechanism none --mca oob_tcp_if_include lo -n",
      " ");
  words.push_back(std::to_string(ranks));
  if (geteuid() == 0) words.emplace_back("--allow-run-as-root");
  words.insert(words.end(), command.begin(), command.end());
  return words;
}

bool kokkos_is_at_least(int major, int minor) {
  const std::vector<std::string> parts = split(KP_KOKKOS_VERSION, ".");
  return std::pair(std::stoi(parts.at(0)), std::stoi(parts.at(1))) >= std::pair(major, minor);
}

}  // namespace kp::test
