#include "team.hpp"

#include <algorithm>

#include "runtime/base/system.hpp"

namespace kp::check {

Team::Team(int ranks) {
  const cpu_set_t allowed = allowed_cpus();
  const int cores = CPU_COUNT(&allowed);
  const bool is_bound = cores < sysconf(_SC_NPROCESSORS_ONLN);
  cores_ =
      std::clamp<unsigned>(is_bound ? cores : cores / std::max(ranks, 1), 1, Helpers::kMostMembers);
}

void Team::share(std::uint64_t bytes, const Work& work) const {
  // Handing a part to a thread costs about a tenth of reading this.
  constexpr std::uint64_t kSmallestShare = 256U << 10U;
  if (bytes < 2 * kSmallestShare) return work(0, 1);
  if (reaches_openmp() && openmp_->max_threads() > 1)
    return openmp_->run_on_team([&] { work(openmp_->thread_num(), openmp_->num_threads()); });
  helpers_->share(static_cast<unsigned>(std::min<std::uint64_t>(bytes / kSmallestShare, cores_)),
                  work);
}

}  // namespace kp::check
