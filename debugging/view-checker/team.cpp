#include "team.hpp"

#include <dlfcn.h>
#include <sched.h>
#include <unistd.h>

#include <algorithm>
#include <utility>

namespace kp::check {

Team::Team(int ranks) {
  cpu_set_t allowed;
  if (sched_getaffinity(0, sizeof(allowed), &allowed) != 0) return;
  const int cores = CPU_COUNT(&allowed);
  const bool is_bound = cores < sysconf(_SC_NPROCESSORS_ONLN);
  cores_ =
      std::clamp<unsigned>(is_bound ? cores : cores / std::max(ranks, 1), 1, Helpers::kMostMembers);
}

// LLVM's and Intel's runtimes have GCC's entry point too.
void Team::use_openmp() {
  if (std::exchange(has_looked_for_openmp_, true)) return;
  const auto bind = [](auto& function, const char* symbol) {
    function =
        reinterpret_cast<std::remove_reference_t<decltype(function)>>(dlsym(RTLD_DEFAULT, symbol));
    return function != nullptr;
  };
  if (bind(member_, "omp_get_thread_num") && bind(size_, "omp_get_num_threads") &&
      bind(in_parallel_, "omp_in_parallel") && bind(most_threads_, "omp_get_max_threads")) {
    bind(parallel_, "GOMP_parallel");
  }
}

void Team::share(std::uint64_t bytes, const Work& work) const {
  // Handing a part to a thread costs about a tenth of reading this.
  constexpr std::uint64_t kSmallestShare = 256U << 10U;
  if (bytes < 2 * kSmallestShare) return work(0, 1);
  if (parallel_ != nullptr && most_threads_() > 1) {
    auto own_part = [&] { work(member_(), size_()); };
    return parallel_([](void* part) { (*static_cast<decltype(own_part)*>(part))(); }, &own_part, 0,
                     0);
  }
  helpers_.share(static_cast<unsigned>(std::min<std::uint64_t>(bytes / kSmallestShare, cores_)),
                 work);
}

}  // namespace kp::check
