#include "figures/contention.hpp"

#include <algorithm>
#include <map>

namespace kp {
namespace {

struct Host {
  std::map<std::vector<int>, Crowding> by_cpus;
  std::size_t threads = 0;
  std::size_t processors = 0;
};

std::optional<Crowding> tightest_crowding(const Profile& profile) {
  std::map<std::string_view, Host> hosts;
  for (const RankProfile& rank : profile.ranks) {
    if (rank.cpus.empty()) continue;
    Host& host = hosts[rank.host];
    Crowding& alike = host.by_cpus[rank.cpus];
    alike.ranks.push_back(rank.rank);
    alike.threads += std::max(rank.threads, 1);
    host.threads += std::max(rank.threads, 1);
    host.processors = rank.host_cpus;
  }
  Crowding tightest;
  for (const auto& [name, host] : hosts) {
    for (const auto& [cpus, own] : host.by_cpus) {
      Crowding here{{}, 0, cpus, host.processors > 0 && host.threads > host.processors};
      for (const auto& [others, within] : host.by_cpus) {
        if (!std::includes(cpus.begin(), cpus.end(), others.begin(), others.end())) continue;
        here.threads += within.threads;
        here.ranks.insert(here.ranks.end(), within.ranks.begin(), within.ranks.end());
      }
      if (here.load() > tightest.load()) tightest = std::move(here);
    }
  }
  std::sort(tightest.ranks.begin(), tightest.ranks.end());
  return tightest.load() > 1 ? std::optional(tightest) : std::nullopt;
}

}  // namespace

Contention::Contention(const Profile& profile) : crowding(tightest_crowding(profile)) {
  for (const RankProfile& it : profile.ranks) {
    if (!it.time_without_core) continue;
    is_known = true;
    if (*it.time_without_core <= seconds) continue;
    seconds = *it.time_without_core;
    share = std::min(ratio(seconds, it.time), 1.0);
    rank = it.rank;
  }
}

}  // namespace kp
