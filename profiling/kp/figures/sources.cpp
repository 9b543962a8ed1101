#include "figures/sources.hpp"

#include <algorithm>
#include <set>

#include "runtime/base/text.hpp"
#include "support/source/binary_file.hpp"
#include "support/source/resolver.hpp"

namespace kp {
namespace {

std::string advice_on(const Code& code, const std::map<StackId, SourcePlace>& places) {
  std::set<std::string_view> unread;
  for (AddressId id = 0; id < code.addresses().size(); ++id) {
    const Binary& binary = code.binary_of(id);
    if (!code.addresses()[id].symbol && owner_of(code, id) == Owner::user)
      unread.insert(binary.path);
  }
  const auto lacks_line = [](const auto& it) { return !it.second.has_line(); };
  if (!places.empty() && std::none_of(places.begin(), places.end(), lacks_line)) return {};
  if (!unread.empty()) {
    const std::string cause = why_nothing_resolves();
    return formatted("Some places are only offsets, since {}.",
                     !cause.empty() ? cause
                                    : formatted("{} is not here, or has been rebuilt since the run",
                                                in_quotes(*unread.begin())));
  }
  if (places.empty()) return {};
  const auto has_only_offset = [](const auto& it) { return !it.second.binary.empty(); };
  const auto stripped = std::find_if(places.begin(), places.end(), has_only_offset);
  if (stripped != places.end()) {
    return formatted("{} is stripped, so it has offsets for places; unstripped, -g1 gives lines.",
                     in_quotes(file_name_of(stripped->second.binary)));
  }
  return "Where a source is only a function, compiling with -g1 gives its line, at no cost in "
         "speed.";
}

}  // namespace

void add_sources(SourceList& list, const SourceList& more) {
  for (const SourcePlace& place : more) {
    const auto next = std::lower_bound(list.begin(), list.end(), place);
    if (next == list.end() || place < *next) list.insert(next, place);
  }
}

std::string brief_text(const SourceList& list) {
  constexpr std::size_t kMost = 3;
  if (list.size() <= kMost) return text_of(list);
  return formatted("{} and {} more", text_of({list[0], list[1]}), list.size() - 2);
}

SiteTimes less(const SiteTimes& whole, const SiteTimes& part) {
  return {whole.calls - std::min(whole.calls, part.calls), std::max(whole.time - part.time, 0.0),
          std::max(whole.device_time - part.device_time, 0.0),
          whole.bytes - std::min(whole.bytes, part.bytes)};
}

Sources::Sources(const Profile& profile)
    : profile_(profile), device_times_(profile.tree.inclusive_device_times()) {
  const CodeProfile& code = profile.code;
  std::vector<LabelledStack> events;
  events.reserve(code.sites.size());
  for (const auto& [site, times] : code.sites) {
    const Node& node = profile.tree[site.node];
    events.push_back(site.allocation ? LabelledStack{Kind::allocation, *site.allocation, site.stack}
                                     : LabelledStack{node.kind, node.name, site.stack});
  }
  places_ = places_of(code.code, events);
  for (const auto& [site, times] : code.sites) {
    if (const SourcePlace* place = of_stack(site.stack))
      add_sources(lists_[{site.node, site.allocation}], {*place});
  }
  advice_ = advice_on(code.code, places_);
}

SourceList Sources::of_repeated(const ViewGroup& views, double least) const {
  SourceList repeated;
  for (const auto& [site, times] : profile_.code.sites_of(views.node, views.label)) {
    const SourcePlace* place = of_stack(site.stack);
    if (place != nullptr && static_cast<double>(times.calls) >= least)
      add_sources(repeated, {*place});
  }
  return repeated.empty() ? of(views) : repeated;
}

const SourcePlace* Sources::of_stack(StackId stack) const {
  const auto found = places_.find(stack);
  return found != places_.end() ? &found->second : nullptr;
}

SiteTimes Sources::whole_of(NodeId id) const {
  const Node& node = profile_.tree[id];
  return {node.calls, node.time, device_times_[id], node.bytes};
}

std::vector<NodePart> Sources::parts_of(NodeId id) const {
  NodePart rest{{}, whole_of(id)};
  std::map<SourcePlace, SiteTimes> by_place;
  for (const auto& [site, times] : profile_.code.sites_of(id)) {
    const SourcePlace* place = of_stack(site.stack);
    if (place == nullptr) continue;
    if (times.calls == 0) {
      add_sources(rest.sources, {*place});
    } else {
      by_place[*place].merge(times);
      rest.times = less(rest.times, times);
    }
  }
  std::vector<NodePart> parts;
  parts.reserve(by_place.size() + 1);
  for (const auto& [place, times] : by_place) parts.push_back({{place}, times});
  if (rest.times.calls > 0 || parts.empty()) parts.push_back(std::move(rest));
  return parts;
}

const SourceList& Sources::find(NodeId id, std::optional<std::string_view> allocation) const {
  const auto found = lists_.find({id, allocation});
  return found != lists_.end() ? found->second : none_;
}

}  // namespace kp
