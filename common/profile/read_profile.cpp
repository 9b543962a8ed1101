#include <algorithm>

#include "profile/json_field.hpp"
#include "profile/profile_json.hpp"
#include "runtime/base/text.hpp"

namespace kp {
namespace {

using checked_json::fail;
using checked_json::Field;
using checked_json::Json;
using checked_json::kLargestNumber;

constexpr int kDeepestNesting = 32;  // The format itself needs 6.

void refuse_deep_nesting(std::string_view text) {
  int depth = 0;
  bool in_string = false;
  for (std::size_t i = 0; i < text.size(); ++i) {
    const char letter = text[i];
    if (in_string) {
      if (letter == '\\') ++i;
      in_string = letter != '"';
    } else if (letter == '"') {
      in_string = true;
    } else if (letter == ']' || letter == '}') {
      --depth;
    } else if ((letter == '[' || letter == '{') && ++depth > kDeepestNesting) {
      fail(formatted("it nests deeper than the limit of {} levels", kDeepestNesting));
    }
  }
}

Json parse(std::string_view text) {
  if (trimmed(text).empty()) fail("it is empty");
  refuse_deep_nesting(text);
  try {
    return Json::parse(text);
  } catch (const Json::parse_error& error) {
    if (error.byte > trimmed(text).size()) fail("it is cut short: the JSON ends too early");
    fail(formatted("it is not JSON in UTF-8 (at byte {})", error.byte));
  } catch (const Json::out_of_range&) {
    fail("it holds a number that is too large");
  }
}

Totals read_totals(const Field& json) {
  Totals totals;
  totals.calls = json["calls"].count();
  totals.time = json["time"].number();
  if (const std::uint64_t count = json["timed_calls"].count(); count > 0) {
    const double deviation = json["deviation"].number();
    totals.timed = {count, json["min"].number(), json["max"].number(), json["mean"].number(),
                    deviation * deviation * static_cast<double>(count)};
  }
  if (const auto unfinished = json.find("unfinished")) totals.unfinished = unfinished->count();
  if (const auto estimated = json.find("estimated")) totals.estimated = estimated->flag();
  if (const auto unlabelled = json.find("unlabelled")) totals.unlabelled = unlabelled->flag();
  if (totals.estimated) totals.margin.reset();
  if (const auto interval = json.find("interval")) {
    totals.margin = std::max(interval->pair().second - totals.time, 0.0);
  }
  if (const auto devices = json.find("devices")) totals.devices = devices->texts();
  if (const auto metrics = json.find("metrics")) {
    metrics->for_each_entry([&](const std::string& name, const Field& value) {
      totals.metrics[name] = value.number(-kLargestNumber);
    });
  }
  if (const auto use = json.find("on_device")) {
    totals.device = {(*use)["operations"].count(), (*use)["time"].number(),
                     (*use)["transfer_time"].number(), (*use)["bytes"].count()};
  }
  return totals;
}

CopyRoute read_route(const Field& json) {
  const Field type = json["type"];
  const auto* known = std::find(kCopyTypeNames.begin(), kCopyTypeNames.end(), type.text());
  type.expect(known != kCopyTypeNames.end(), "a known type of copy");
  return {json["to"].text(), json["to_space"].text(), json["from"].text(),
          json["from_space"].text(), static_cast<CopyType>(known - kCopyTypeNames.begin())};
}

class ProfileReader {
 public:
  Profile read(const Field& json) {
    read_run(json["run"]);
    for (const Field& rank : json["ranks"].items()) {
      profile_.ranks.push_back({rank["rank"].small_count(), rank["host"].text(),
                                rank["time"].number(), rank["kernel_time"].number(),
                                rank["process_peak_bytes"].count()});
    }
    json["ranks"].expect(!profile_.ranks.empty(), "filled");
    for (const Field& node : json["nodes"].items()) read_node(node);
    json["nodes"].expect(!ids_.empty(), "filled");
    if (!is_merged()) profile_.tree.assign_to_rank(profile_.ranks[0].rank);
    for (const Field& section : json["sections"].items()) {
      profile_.sections[section["name"].text()].merge(read_totals(section));
    }
    for (const Field& space : json["spaces"].items()) read_space(space);
    for (const Field& device : json["devices"].items()) {
      profile_.devices[device["name"].text()] = {device["busy"].number(), device["span"].number(),
                                                 device["unattributed"].count(),
                                                 device["dropped"].count()};
    }
    return std::move(profile_);
  }

 private:
  bool is_merged() const { return profile_.ranks.size() > 1; }

  void read_run(const Field& run) {
    profile_.command = run["command"].texts();
    profile_.chain = run["chain"].texts();
    profile_.pid = run["pid"].small_count();
    profile_.rank_count = run["rank_count"].small_count();
    profile_.started = run["started"].number();
    profile_.timing = run["timing"].text();
    profile_.sampled = run["sampled"].flag();
    profile_.ending = run["ending"].text();
    run["metadata"].for_each_entry(
        [&](const std::string& key, const Field& value) { profile_.metadata[key] = value.text(); });
    for (const Field& warning : run["warnings"].items()) {
      profile_.warnings[warning["text"].text()] += warning["count"].count();
    }
  }

  NodeId node_id(const Field& json) const {
    const std::uint64_t index = json.count();
    json.expect(index < ids_.size(), "the index of an earlier node");
    return ids_[index];
  }

  Spread read_spread(const Field& json, const char* leader) const {
    return {static_cast<std::uint32_t>(json["count"].small_count()),
            json["mean"].number() * static_cast<double>(profile_.ranks.size()),
            json["min"].number(), json["max"].number(), json[leader].small_count()};
  }

  // Labels that differed only in bytes that are not UTF-8 read back as one node.
  void read_node(const Field& json) {
    const std::optional<Kind> kind = kind_named(json["kind"].text());
    json["kind"].expect(kind && (kind == Kind::root) == ids_.empty(), "a kind that fits there");
    std::optional<CopyRoute> route;
    if (kind == Kind::copy) route = read_route(json["copy"]);
    ids_.push_back(ids_.empty()
                       ? kRoot
                       : profile_.tree.child(node_id(json["parent"]), *kind, json["name"].text(),
                                             route ? &*route : nullptr));
    Node& node = profile_.tree[ids_.back()];
    node.merge(read_totals(json));
    if (route) node.bytes += json["copy"]["bytes"].count();
    if (!is_merged()) return;
    const Field ranks = json["ranks"];
    node.rank_time.merge(read_spread(ranks, "slowest"));
    node.first_rank = ranks["first"].small_count();
    node.first_rank_calls += ranks["first_calls"].count();
  }

  std::vector<ViewGroup> read_views(const Field& json) const {
    std::vector<ViewGroup> groups;
    for (const Field& view : json.items()) {
      groups.push_back({view["label"].text(), node_id(view["node"]), view["count"].count(),
                        view["bytes"].count()});
    }
    return groups;
  }

  void read_space(const Field& json) {
    SpaceProfile& space = profile_.spaces.emplace_back();
    space.name = json["name"].text();
    const Field peak = json["peak"];
    space.peak = {peak["bytes"].count(),
                  peak["time"].number(),
                  node_id(peak["node"]),
                  read_views(peak["views"]),
                  {}};
    for (const Field& point : json["timeline"].items()) {
      const auto [time, bytes] = point.pair();
      space.peak.timeline.push_back({time, static_cast<std::uint64_t>(bytes)});
    }
    space.rank_peak =
        is_merged() ? read_spread(json["ranks"], "highest")
                    : Spread::of(static_cast<double>(space.peak.bytes), profile_.ranks[0].rank);
    space.allocations = read_views(json["allocations"]);
    space.unfreed = read_views(json["unfreed"]);
    space.unknown_frees = json["unknown_frees"].count();
  }

  Profile profile_;
  std::vector<NodeId> ids_;  // For each node of the file.
};

}  // namespace

Profile profile_from_json(std::string_view text) {
  const Json document = parse(text);
  if (!document.is_object() || document.value("format", Json()) != kProfileFormat) {
    fail("it is JSON, but not a Kokkos Tools profile (KOKKOS_TOOLS_PROFILE=1 writes one)");
  }
  const Field json(document, "the profile");
  if (const std::uint64_t version = json["version"].count(); version > kProfileVersion) {
    fail(formatted("it has format version {}, and this release reads up to {}; use a newer one",
                   version, kProfileVersion));
  }
  return ProfileReader().read(json);
}

}  // namespace kp
