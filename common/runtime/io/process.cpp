#include "runtime/io/process.hpp"

#include <sys/resource.h>
#include <unistd.h>

#include <array>
#include <climits>
#include <cstdlib>
#include <ctime>

#include "runtime/base/file.hpp"
#include "runtime/base/text.hpp"

namespace kp {
namespace {

struct Launcher {
  const char* rank;
  const char* size;
};

// MPI's own launchers come before the schedulers, whose variables a whole mpirun may inherit.
constexpr std::array<Launcher, 8> kLaunchers{{
    {"OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE"},
    {"MV2_COMM_WORLD_RANK", "MV2_COMM_WORLD_SIZE"},
    {"PMI_RANK", "PMI_SIZE"},
    {"PALS_RANKID", "PMI_SIZE"},
    {"ALPS_APP_PE", "PMI_SIZE"},
    {"FLUX_TASK_RANK", "FLUX_JOB_SIZE"},
    {"PMIX_RANK", "SLURM_STEP_NUM_TASKS"},
    {"SLURM_PROCID", "SLURM_STEP_NUM_TASKS"},
}};

std::optional<int> count_in(const char* variable) {
  const char* text = std::getenv(variable);
  const std::optional<double> value = text != nullptr ? parse_number(text) : std::nullopt;
  if (!value || *value < 0 || *value >= INT_MAX) return std::nullopt;
  return static_cast<int>(*value);
}

std::vector<std::string> command_line() {
  const std::string words = read_file("/proc/self/cmdline", 16U << 20U).bytes;
  std::vector<std::string> command;
  for (std::size_t at = 0; at < words.size(); at += command.back().size() + 1) {
    command.emplace_back(words.c_str() + at);
  }
  return command;
}

}  // namespace

Process Process::current() {
  Process process;
  std::array<char, 256> host{};
  gethostname(host.data(), host.size() - 1);
  process.host = host.data();
  process.id = getpid();
  process.command = command_line();
  for (const Launcher& launcher : kLaunchers) {
    process.rank = count_in(launcher.rank);
    if (process.rank) {
      process.rank_count = count_in(launcher.size);
      // Slurm also gives rank 0 to the batch script itself, which is in no step.
      const bool is_slurm = starts_with(launcher.rank, "SLURM");
      if (is_slurm && process.rank == 0 && !process.rank_count) process.rank_count = 1;
      break;
    }
  }
  return process;
}

std::string Process::file_stem() const { return formatted("{}-{}", file_name_part(host), id); }

double process_cpu_seconds() {
  timespec time{};
  clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &time);
  return static_cast<double>(time.tv_sec) + static_cast<double>(time.tv_nsec) / 1e9;
}

std::uint64_t peak_resident_bytes() {
  rusage usage{};
  getrusage(RUSAGE_SELF, &usage);
  return static_cast<std::uint64_t>(usage.ru_maxrss) * 1024;
}

std::optional<std::uint64_t> resident_bytes() {
  const std::vector<std::string> pages = split(read_file("/proc/self/statm", 4096).bytes, " ");
  const std::optional<double> resident = pages.size() > 1 ? parse_number(pages[1]) : std::nullopt;
  if (!resident) return std::nullopt;
  return static_cast<std::uint64_t>(*resident) * static_cast<std::uint64_t>(getpagesize());
}

}  // namespace kp
