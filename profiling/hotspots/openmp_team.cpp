#include "openmp_team.hpp"

#include <dlfcn.h>
#include <sched.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cstdlib>
#include <map>
#include <mutex>
#include <set>

#include "runtime/base/file.hpp"
#include "runtime/base/text.hpp"

namespace kp {
namespace {

template <class Function>
Function* in_program(const char* name) {
  return reinterpret_cast<Function*>(dlsym(RTLD_DEFAULT, name));
}

std::set<int> cpus_of_this_thread() {
  cpu_set_t mask;
  CPU_ZERO(&mask);
  sched_getaffinity(0, sizeof(mask), &mask);
  std::set<int> cpus;
  for (int cpu = 0; cpu < CPU_SETSIZE; ++cpu) {
    if (CPU_ISSET(cpu, &mask)) cpus.insert(cpu);
  }
  return cpus;
}

/// Where OpenMP binds its threads, only its places still tell what the process started with.
std::set<int> cpus_of_places() {
  const auto count_places = in_program<int()>("omp_get_num_places");
  const auto count_cpus = in_program<int(int)>("omp_get_place_num_procs");
  const auto list_cpus = in_program<void(int, int*)>("omp_get_place_proc_ids");
  std::set<int> all;
  if (count_places == nullptr || count_cpus == nullptr || list_cpus == nullptr) return all;
  for (int place = count_places(); place-- > 0;) {
    std::vector<int> cpus(count_cpus(place));
    list_cpus(place, cpus.data());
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

struct RollCall {
  int (*own_number)();
  std::mutex mutex = {};
  std::map<int, pid_t> threads = {};
  std::set<int> cpus = {};

  static void answer(void* roll_call) {
    RollCall& all = *static_cast<RollCall*>(roll_call);
    std::set<int> own_cpus = cpus_of_this_thread();
    const std::lock_guard lock(all.mutex);
    all.threads[all.own_number()] = id_of_this_thread();
    all.cpus.merge(own_cpus);
  }
};

}  // namespace

pid_t id_of_this_thread() { return static_cast<pid_t>(syscall(SYS_gettid)); }

OpenMpTeam OpenMpTeam::of_caller() {
  // GCC's entry to a parallel region, which LLVM's and Intel's runtimes have too.
  const auto parallel =
      in_program<void(void (*)(void*), void*, unsigned, unsigned)>("GOMP_parallel");
  const auto level = in_program<int()>("omp_get_level");
  RollCall all{in_program<int()>("omp_get_thread_num")};
  if (parallel == nullptr || level == nullptr || all.own_number == nullptr || level() > 0)
    return {};
  parallel(RollCall::answer, &all, 0, 0);

  OpenMpTeam team{{}, {all.cpus.begin(), all.cpus.end()}, {}};
  for (const auto& [number, id] : all.threads) team.threads.push_back(id);
  all.cpus.merge(cpus_of_places());
  std::set<int> cores;
  for (const int cpu : all.cpus) cores.insert(core_of(cpu));
  team.cores.assign(cores.begin(), cores.end());
  return team;
}

}  // namespace kp
