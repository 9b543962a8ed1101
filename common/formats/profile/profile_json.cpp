#include <algorithm>
#include <istream>
#include <limits>

#include "formats/profile/code_json.hpp"
#include "formats/profile/gpu_json.hpp"
#include "formats/json/field.hpp"
#include "formats/profile/profile_json.hpp"
#include "formats/profile/series_json.hpp"
#include "runtime/base/text.hpp"

namespace kp {
namespace {

using checked_json::fail;
using checked_json::Field;
using checked_json::Json;
using checked_json::kLargestNumber;

constexpr int kDeepestNesting = 32;  // The format itself needs 6.

[[noreturn]] void fail_as_too_deep() {
  fail(formatted("it nests deeper than the limit of {} levels", kDeepestNesting));
}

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
      fail_as_too_deep();
    }
  }
}

[[noreturn]] void fail_as_foreign() {
  fail("it is JSON, but not a Kokkos Tools profile (KOKKOS_TOOLS_PROFILE=1 writes one)");
}

/// Runs `parse`, and words its failures. `ran_out` says whether the input ended before an error.
template <class Parse, class RanOut>
Json parsed_by(Parse parse, RanOut ran_out) {
  try {
    return parse();
  } catch (const Json::parse_error& error) {
    if (ran_out(error)) fail("it is cut short: the JSON ends too early");
    fail(formatted("it is not JSON in UTF-8 (at byte {})", error.byte));
  } catch (const Json::out_of_range&) {
    fail("it holds a number that is too large");
  }
}

/// The keys that describe the run, wherever in the file an editor may have sorted them.
Json parse_heading(std::istream& in) {
  struct Complete {};
  constexpr std::array<std::string_view, 4> kWanted{"format", "version", "run", "ranks"};
  Json heading = Json::object();
  std::string key;
  const auto take = [&](int depth, Json::parse_event_t event, Json& value) {
    using Event = Json::parse_event_t;
    if (depth > kDeepestNesting) fail_as_too_deep();
    if (key.empty() && depth > 0 && event != Event::key && event != Event::array_start)
      fail_as_foreign();
    if (depth != 1 || event == Event::object_start || event == Event::array_start) return true;
    if (event == Event::key) {
      key = value;
      const bool is_wanted = std::count(kWanted.begin(), kWanted.end(), key) != 0;
      const bool may_come_first =
          is_wanted || key == "code" || key == "counters" || key == "devices" || key == "ends";
      if (!may_come_first && !heading.contains("format")) fail_as_foreign();
      return is_wanted;
    }
    if (std::count(kWanted.begin(), kWanted.end(), key) != 0) heading[key] = std::move(value);
    if (key == "format" && heading[key] != kProfileFormat) fail_as_foreign();
    if (heading.size() == kWanted.size()) throw Complete();
    return false;
  };
  if ((in >> std::ws).eof()) fail("it is empty");
  try {
    parsed_by([&] { return Json::parse(in, take); }, [&](const auto&) { return in.eof(); });
  } catch (const Complete&) {
    return heading;
  }
  return heading;
}

Field checked_format(const Json& document) {
  if (!document.is_object() || document.value("format", Json()) != kProfileFormat)
    fail_as_foreign();
  const Field json(document, "the profile");
  if (const std::uint64_t version = json["version"].count(); version > kProfileVersion) {
    fail(formatted("it has format version {}, and this release reads up to {}; use a newer one",
                   version, kProfileVersion));
  }
  return json;
}

RankProfile read_rank(const Field& json) {
  RankProfile rank{json["rank"].small_count(), json["host"].text(), json["time"].number(),
                   json["kernel_time"].number(), json["process_peak_bytes"].count()};
  if (const auto threads = json.find("threads")) rank.threads = threads->small_count();
  if (const auto devices = json.find("devices")) rank.devices = devices->texts();
  if (const auto time = json.find("device_time")) rank.device_time = time->number();
  if (const auto time = json.find("time_without_core")) rank.time_without_core = time->number();
  if (const auto time = json.find("mpi_time")) rank.mpi_time = time->number();
  if (const auto cpus = json.find("cpus")) rank.cpus = cpus->small_counts();
  if (const auto cores = json.find("cores")) rank.cores = cores->small_counts();
  if (const auto sent = json.find("sent")) {
    for (const Field& it : sent->items()) {
      const auto to = it.find("to");
      rank.sent.push_back(
          {to ? to->small_count() : Messages::kOthers, it["count"].count(), it["bytes"].count()});
    }
  }
  return rank;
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
  if (const auto use = json.find("on_device")) totals.device = read_device_use(*use);
  if (const auto time = json.find("tool_time")) totals.tool_time = time->number();
  if (const auto time = json.find("device_idle")) totals.device_idle = time->number();
  if (const auto lead = json.find("lead")) {
    const std::vector<Field> parts = lead->items();
    lead->expect(parts.size() == 3, "three numbers");
    totals.lead = {parts[0].number(), parts[1].number(), parts[2].number()};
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
  Profile read_heading(const Field& json) {
    read_ranks_and_run(json);
    return std::move(profile_);
  }

  Profile read(const Field& json) {
    read_ranks_and_run(json);
    for (const Field& node : json["nodes"].items()) read_node(node);
    json["nodes"].expect(!ids_.empty(), "filled");
    if (!is_merged()) profile_.tree.assign_to_rank(profile_.ranks[0].rank);
    for (const Field& section : json["sections"].items()) {
      profile_.sections[section["name"].text()].merge(read_totals(section));
    }
    for (const Field& space : json["spaces"].items()) read_space(space);
    for (const Field& device : json["devices"].items()) read_device(device);
    if (const auto counters = json.find("counters")) {
      for (const Field& counter : counters->items()) read_counter(counter);
    }
    if (const auto series = json.find("series")) {
      for (const Field& it : series->items())
        profile_.histories[node_id(it["node"])].merge(read_history(it));
    }
    if (const auto code = json.find("code"))
      profile_.code = read_code(
          *code, [&](const Field& index) { return node_id(index); }, stacks_);
    if (const auto ends = json.find("ends")) {
      for (const Field& end : ends->items()) read_end(end);
    }
    if (const auto gpu = json.find("gpu"))
      profile_.gpu = read_gpu(*gpu, [&](const Field& index) { return node_id(index); });
    return std::move(profile_);
  }

 private:
  bool is_merged() const { return profile_.ranks.size() > 1; }

  void read_ranks_and_run(const Field& json) {
    for (const Field& rank : json["ranks"].items()) profile_.ranks.push_back(read_rank(rank));
    json["ranks"].expect(!profile_.ranks.empty(), "filled");
    const Field run = json["run"];
    profile_.command = run["command"].texts();
    profile_.chain = run["chain"].texts();
    profile_.pid = run["pid"].small_count();
    profile_.rank_count = run["rank_count"].small_count();
    profile_.started = run["started"].number();
    profile_.timing = run["timing"].one_of<Timing>(kTimingNames);
    profile_.sampled = run["sampled"].flag();
    profile_.ending = run["ending"].one_of<Occasion>(kOccasionNames);
    run["metadata"].for_each_entry(
        [&](const std::string& key, const Field& value) { profile_.metadata[key] = value.text(); });
    for (const Field& warning : run["warnings"].items()) read_warning(warning);
    if (const auto id = run.find("id"))
      profile_.identity = {id->text(), run["launch"].text(), run["program"].text()};
    if (const auto how = run.find("tool_time")) {
      const auto* known = std::find(kToolTimeNames.begin(), kToolTimeNames.end(), how->text());
      if (known != kToolTimeNames.end())
        profile_.tool_time = static_cast<ToolTime>(known - kToolTimeNames.begin());
    }
    if (const auto idle = run.find("device_idle")) profile_.has_device_idle = idle->flag();
    if (const auto mpi = run.find("mpi")) profile_.has_mpi = mpi->flag();
    if (const auto missed = run.find("missed")) {
      profile_.missed = {(*missed)["paused"].flag(), kinds_in((*missed)["interrupted"]),
                         (*missed)["interrupted_time"].number(), kinds_in((*missed)["lost"])};
    }
  }

  static KindSet kinds_in(const Field& names) {
    KindSet kinds = 0;
    for (const std::string& name : names.texts()) {
      if (const std::optional<Kind> kind = kind_named(name)) kinds |= bit(*kind);
    }
    return kinds;
  }

  void read_warning(const Field& json) {
    Warning warning{json["count"].count(), is_merged() ? 0U : 1U, profile_.ranks[0].rank};
    if (const auto ranks = json.find("ranks")) {
      warning.ranks = static_cast<std::uint32_t>(ranks->small_count());
      warning.first_rank = json["first_rank"].small_count();
    }
    profile_.warnings[json["text"].text()].merge(warning);
  }

  void read_counter(const Field& json) {
    constexpr double kAny = std::numeric_limits<double>::max();
    const auto reading = [&](const char* name) { return json[name].number(-kAny, kAny); };
    profile_.counters[json["name"].text()].merge({json["unit"].text(), json["count"].count(),
                                                  reading("min"), reading("max"), reading("mean"),
                                                  reading("last")});
  }

  void read_device(const Field& json) {
    DeviceProfile& device = profile_.devices[json["name"].text()];
    device = {json["busy"].number(), json["span"].number(), json["unattributed"].count(),
              json["dropped"].count(), static_cast<std::uint32_t>(profile_.ranks.size())};
    if (const auto ranks = json.find("ranks")) {
      device.ranks = static_cast<std::uint32_t>(std::max(ranks->small_count(), 1));
    }
    if (const auto estimated = json.find("estimated")) device.estimated = estimated->flag();
    double& busiest = profile_.ranks[0].device_time;
    if (!is_merged()) busiest = std::max(busiest, device.busy);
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
    if (const auto bytes = json.find("bytes")) node.bytes += bytes->count();
    if (const auto calls = json.find("calls_of_unknown_size"))
      node.calls_of_unknown_size += calls->count();
    if (const auto messages = json.find("messages"))
      node.messages = node.messages.value_or(0) + messages->count();
    if (const auto sizes = kind == Kind::call ? json.find("sizes") : std::nullopt) {
      for (const Field& it : sizes->items())
        node.add_size({static_cast<int>(it["bits"].count(64)), it["calls"].count(),
                       it["time"].number(), it["least"].number()});
    }
    if (const auto facts = json.find("facts")) {
      facts->for_each_entry([&](const std::string& name, const Field& text) {
        node.add_facts({{name, text.text()}});
      });
    }
    if (!is_merged()) return;
    const Field ranks = json["ranks"];
    node.rank_time.merge(read_spread(ranks, "slowest"));
    node.first_rank = ranks["first"].small_count();
    node.first_rank_calls += ranks["first_calls"].count();
    if (const auto self = json.find("self_by_rank"))
      node.rank_self.merge(read_spread(*self, "slowest"));
    if (const auto device = json.find("device_by_rank"))
      node.rank_device.merge(read_spread(*device, "slowest"));
  }

  ViewGroup read_view(const Field& json) const {
    ViewGroup group{json["label"].text(), node_id(json["node"]), json["count"].count(),
                    json["bytes"].count()};
    if (const auto time = json.find("time")) group.time = time->number();
    return group;
  }

  std::vector<ViewGroup> read_views(const Field& json) const {
    std::vector<ViewGroup> groups;
    for (const Field& view : json.items()) groups.push_back(read_view(view));
    return groups;
  }

  void read_end(const Field& json) {
    End end{json["rank"].small_count(), json["cause"].one_of<Cause>(kCauseNames)};
    end.time = json["time"].number();
    end.node = node_id(json["node"]);
    if (const auto signal = json.find("signal")) end.signal = signal->small_count();
    if (const auto status = json.find("status"))
      end.status = static_cast<int>(status->number(INT_MIN, INT_MAX));
    if (const auto stack = json.find("stack")) {
      stack->expect(stack->count() < stacks_.size(), "the index of something listed");
      end.stack = stacks_[stack->count()];
    }
    if (const auto type = json.find("exception")) end.exception = type->text();
    if (const auto message = json.find("message")) end.message = message->text();
    if (const auto views = json.find("views")) {
      for (const Field& it : views->items())
        end.views.push_back({it["space"].text(), read_view(it)});
    }
    profile_.ends.push_back(std::move(end));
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
  std::vector<StackId> stacks_;
};

}  // namespace

Json checked_json::parse(std::string_view text) {
  if (trimmed(text).empty()) fail("it is empty");
  refuse_deep_nesting(text);
  return parsed_by([&] { return Json::parse(text); },
                   [&](const auto& error) { return error.byte > trimmed(text).size(); });
}

Profile profile_from_json(std::string_view text) {
  const Json document = checked_json::parse(text);
  return ProfileReader().read(checked_format(document));
}

Profile profile_heading_from_json(std::istream& in) {
  const Json heading = parse_heading(in);
  return ProfileReader().read_heading(checked_format(heading));
}

}  // namespace kp
