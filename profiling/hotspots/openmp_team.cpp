#include "openmp_team.hpp"

#include <cstdlib>
#include <map>
#include <mutex>
#include <set>

#include "runtime/base/file.hpp"
#include "runtime/base/openmp.hpp"
#include "runtime/base/text.hpp"
#include "runtime/io/process.hpp"

namespace kp {
namespace {

/// Where OpenMP binds its threads, only its places still tell what the process started with.
std::set<int> cpus_of_places(const OpenMp& openmp) {
  std::set<int> all;
  if (!are_all_found(openmp.num_places, openmp.place_num_procs, openmp.place_proc_ids)) return all;
  for (int place = openmp.num_places(); place-- > 0;) {
    std::vector<int> cpus(openmp.place_num_procs(place));
    openmp.place_proc_ids(place, cpus.data());
    all.insert(cpus.begin(), cpus.end());
  }
  return all;
}

int core_of(int cpu) {
  const std::string siblings =
      read_file(formatted("/sys/devices/system/cpu/cpu{}/topology/thread_siblings_list", cpu), 4096)
          .bytes;
  return siblings.empty() ? cpu : static_cast<int>(std::strtol(siblings.c_str(), nullptr, 10));
}

}  // namespace

OpenMpTeam OpenMpTeam::of_caller() {
  const OpenMp openmp;
  if (!openmp.has_teams() || openmp.level == nullptr || openmp.level() > 0) return {};
  std::mutex mutex;
  std::map<int, pid_t> threads;
  std::set<int> cpus;
  openmp.run_on_team([&] {
    std::set<int> own_cpus = cpus_of_thread(0);
    const std::lock_guard lock(mutex);
    threads[openmp.thread_num()] = this_thread();
    cpus.merge(own_cpus);
  });

  OpenMpTeam team;
  for (const auto& [number, id] : threads) team.threads.push_back(id);
  cpus.merge(cpus_of_places(openmp));
  std::set<int> cores;
  for (const int cpu : cpus) cores.insert(core_of(cpu));
  team.cores.assign(cores.begin(), cores.end());
  return team;
}

}  // namespace kp
