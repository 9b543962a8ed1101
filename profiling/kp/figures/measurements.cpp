#include "figures/measurements.hpp"

#include "runtime/base/text.hpp"

namespace kp {
namespace {

bool has_scope(const Profile& profile, const std::string& key, Scope scope) {
  const auto known = profile.measures.find(key);
  return known != profile.measures.end() && known->second.scope == scope;
}

}  // namespace

Measurements::Measurements(const Profile& profile, const Metrics& metrics, bool is_sampled)
    : profile_(&profile) {
  for (const auto& [key, metric] : metrics) {
    const auto known = profile.measures.find(key);
    if (known == profile.measures.end()) continue;
    const Declaration& measure = known->second;
    const bool is_scaled = is_sampled && measure.scope == Scope::inclusive;
    values_[key] = {
        measure.combine == Combine::sum ? metric.value / measure.ranks : metric.value,
        std::max(coverage_of(profile, measure).basis, is_scaled ? Basis::estimated : Basis{})};
  }
}

Amount Measurements::of(const std::string& key) const {
  if (const auto found = values_.find(key); found != values_.end()) return found->second;
  if (profile_ == nullptr || !has_scope(*profile_, key, Scope::self)) return kUnknown;
  const Declaration& measure = profile_->measures.at(key);
  return measure.combine == Combine::sum ? Amount{0, coverage_of(*profile_, measure).basis}
                                         : kUnknown;
}

std::vector<Metrics> inclusive_metrics(const Profile& profile) {
  const CallTree& tree = profile.tree;
  std::vector<Metrics> all(tree.size());
  for (NodeId id = tree.size(); id-- > 0;) {
    for (const auto& [key, metric] : tree[id].metrics) all[id][key].merge(metric);
    if (id == kRoot) break;
    for (const auto& [key, metric] : all[id]) {
      if (has_scope(profile, key, Scope::self)) all[tree[id].parent][key].merge(metric);
    }
  }
  return all;
}

Metrics top_level_metrics(const Profile& profile) {
  Metrics own = profile.tree[kRoot].metrics;
  for (NodeId id = 1; id < profile.tree.size(); ++id) {
    if (profile.tree[id].parent != kRoot) continue;
    for (const auto& [key, metric] : profile.tree[id].metrics) {
      const auto whole = own.find(key);
      if (whole != own.end() && metric.combine == Combine::sum &&
          has_scope(profile, key, Scope::inclusive))
        whole->second.value -= metric.value;
    }
  }
  return own;
}

Coverage coverage_of(const Profile& profile, const Declaration& measure) {
  Coverage coverage = profile.coverage_of(measure.key);
  if (measure.ranks < profile.ranks.size()) {
    coverage.merge({Basis::estimated, formatted("only {} of {} ranks recorded it", measure.ranks,
                                                profile.ranks.size())});
  }
  return coverage;
}

}  // namespace kp
