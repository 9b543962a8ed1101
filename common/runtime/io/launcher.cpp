#include "runtime/io/launcher.hpp"

#include <unistd.h>

#include <algorithm>
#include <array>
#include <climits>
#include <cstdlib>
#include <random>

#include "runtime/base/file.hpp"
#include "runtime/base/text.hpp"
#include "runtime/io/process.hpp"

namespace kp {
namespace {

constexpr std::size_t kParentField = 1;
constexpr std::size_t kStartTimeField = 19;

struct Launcher {
  const char* rank;
  const char* size;
  /// What names a launch: the first of these, between blanks, that is set. `A+B` needs only A.
  const char* names;
};

// MPI's own launchers come before the schedulers, whose variables a whole mpirun may inherit.
constexpr std::array<Launcher, 8> kLaunchers{{
    {"OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE",
     "PMIX_NAMESPACE+OMPI_MCA_orte_precondition_transports OMPI_MCA_ess_base_jobid"},
    {"MV2_COMM_WORLD_RANK", "MV2_COMM_WORLD_SIZE", "MPIRUN_ID"},
    {"PMI_RANK", "PMI_SIZE",
     // Slurm's plugin for Cray leaves the step out of PMI_JOBID.
     "I_MPI_HYDRA_UUID PMI_JOBID+PALS_APID+SLURM_STEP_ID+SLURM_RESTART_COUNT FLUX_JOB_ID PALS_APID "
     "SLURM_STEP_ID+SLURM_JOB_ID+SLURM_RESTART_COUNT"},
    {"PALS_RANKID", "PMI_SIZE", "PALS_APID"},
    {"ALPS_APP_PE", "PMI_SIZE", "ALPS_APP_ID"},
    {"FLUX_TASK_RANK", "FLUX_JOB_SIZE", "FLUX_JOB_ID"},
    {"PMIX_RANK", "SLURM_STEP_NUM_TASKS", "PMIX_NAMESPACE+SLURM_RESTART_COUNT"},
    {"SLURM_PROCID", "SLURM_STEP_NUM_TASKS", "SLURM_STEP_ID+SLURM_JOB_ID+SLURM_RESTART_COUNT"},
}};

std::optional<int> count_in(const char* variable) {
  const char* text = std::getenv(variable);
  const std::optional<double> value = text != nullptr ? parse_number(text) : std::nullopt;
  if (!value || *value < 0 || *value >= INT_MAX) return std::nullopt;
  return static_cast<int>(*value);
}

// MPICH's launcher sets no such variable, but tells each node's proxy where to call it back.
std::string name_from_hydra() {
  const std::optional<int> local_ranks = count_in("MPI_LOCALNRANKS");
  for (int process = getppid(); local_ranks && process > 1;) {
    const std::vector<std::string> words = command_of(process);
    const std::vector<std::string> status = status_of(process);
    if (status.size() <= kStartTimeField) break;
    const auto flag = std::find(words.begin(), words.end(), "--control-port");
    if (words.end() - flag > 1 && ends_with(words[0], "hydra_pmi_proxy")) {
      // A fixed range of ports gives each launch the same. Only on one node is there more to go by.
      if (local_ranks != count_in("PMI_SIZE")) return flag[1];
      return formatted("{} {} {}", flag[1], process, status[kStartTimeField]);
    }
    process = static_cast<int>(parse_number(status[kParentField]).value_or(0));
  }
  return {};
}

std::string job_variables(const Launcher& launcher) {
  for (const std::string& choice : split(launcher.names, " ")) {
    std::string values;
    for (const std::string& variable : split(choice, "+")) {
      const char* value = std::getenv(variable.c_str());
      if (value == nullptr && values.empty()) break;
      append(values, "{} ", value != nullptr ? value : "");
    }
    if (!values.empty()) return values;
  }
  return {};
}

// A digest, since Open MPI's key to its network should not lie about in files.
std::string name_of_launch(const Launcher& launcher) {
  std::string job = std::string_view(launcher.rank) == "PMI_RANK" ? name_from_hydra() : "";
  if (job.empty()) job = job_variables(launcher);
  if (job.empty()) return job;
  append(job, " of {}", count_in(launcher.size).value_or(0));
  return formatted("{:016x}", std::hash<std::string>()(job));
}

}  // namespace

LaunchPlace place_in_launch() {
  LaunchPlace place;
  for (const Launcher& launcher : kLaunchers) {
    const std::optional<int> rank = count_in(launcher.rank);
    // One launcher may set another's rank too, as Flux does for PALS, but not its size.
    if (!rank || rank != place.rank.value_or(*rank)) continue;
    const std::optional<int> size = count_in(launcher.size);
    if (!place.rank || size) place = {rank, size, name_of_launch(launcher)};
    if (size) return place;
  }
  // Slurm also gives rank 0 to the batch script itself, which is in no step.
  const auto gives_rank = [](const Launcher& it) { return count_in(it.rank).has_value(); };
  if (place.rank == 0 && std::none_of(kLaunchers.begin(), kLaunchers.end() - 1, gives_rank)) {
    place.rank_count = 1;
  }
  return place;
}

std::vector<std::string> status_of(int process) {
  const std::string status = read_file(formatted("/proc/{}/stat", process), 4096).bytes;
  return split(status.substr(status.rfind(')') + 1), " ");
}

std::string unique_name() {
  std::random_device source;
  return formatted("{:08x}{:08x}", source(), source());
}

}  // namespace kp
