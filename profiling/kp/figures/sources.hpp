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

class Sources {
 public:
  explicit Sources(const Profile& profile);

  const SourceList& of(NodeId id) const { return find(id, std::nullopt); }
  const SourceList& of(const ViewGroup& views) const { return find(views.node, views.label); }

  /// Why some places have no line, and what would give them one. Empty if all have.
  const std::string& advice() const { return advice_; }

 private:
  using Key = std::pair<NodeId, std::optional<std::string_view>>;

  const SourceList& find(NodeId id, std::optional<std::string_view> allocation) const;

  std::map<Key, SourceList> lists_;
  SourceList none_;
  std::string advice_;
};

}  // namespace kp
