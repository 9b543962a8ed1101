// The places in the user's source that made each call and allocation of a profile.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "formats/profile/profile.hpp"
#include "support/source/places.hpp"

namespace kp {

/// In order, and each once.
using SourceList = std::vector<SourcePlace>;

void add_sources(SourceList& list, const SourceList& more);
/// The first few as text, and how many more there are.
std::string brief_text(const SourceList& list);

/// Never negative.
SiteTimes less(const SiteTimes& whole, const SiteTimes& part);

/// The calls of a node that come from one place, or those whose places were not timed apart.
struct NodePart {
  SourceList sources;
  SiteTimes times;
};

class Sources {
 public:
  explicit Sources(const Profile& profile);

  const SourceList& of(NodeId id) const { return find(id, std::nullopt); }
  const SourceList& of(const ViewGroup& views) const { return find(views.node, views.label); }
  /// The places of the stacks that made about `least` allocations or more; all, if none did.
  SourceList of_repeated(const ViewGroup& views, double least) const;

  /// Null if it has none in the user's code.
  const SourcePlace* of_stack(StackId stack) const;

  SiteTimes whole_of(NodeId id) const;
  /// They add up to the whole.
  std::vector<NodePart> parts_of(NodeId id) const;

  /// Why some places have no line, and what would give them one. Empty if all have.
  const std::string& advice() const { return advice_; }

 private:
  using Key = std::pair<NodeId, std::optional<std::string_view>>;

  const SourceList& find(NodeId id, std::optional<std::string_view> allocation) const;

  const Profile& profile_;
  std::vector<double> device_times_;
  std::map<StackId, SourcePlace> places_;
  std::map<Key, SourceList> lists_;
  SourceList none_;
  std::string advice_;
};

}  // namespace kp
