#include "inputs/end_record.hpp"

#include "formats/json/field.hpp"
#include "formats/profile/profile_json.hpp"
#include "runtime/kokkos/names.hpp"
#include "support/mpi/calls.hpp"
#include "support/recording/coverage.hpp"
#include "support/recording/path_times.hpp"
#include "support/source/loaded_code.hpp"

namespace kp {
namespace {

using json::Field;

constexpr std::string_view kWhatIsMissing =
    "the process died before it could write its profile, so this one holds only its raw totals: no "
    "device times, series or kernels' lines, and not the Views at the peak.";

/// Each character of the record's strings stands for one byte.
std::string bytes_in(const Field& json) {
  std::string bytes;
  const std::string_view text = json.text();
  for (std::size_t at = 0; at < text.size(); ++at) {
    const auto lead = static_cast<unsigned char>(text[at]);
    json.expect(lead < 0xc4, "a string of bytes");
    bytes += static_cast<char>(lead < 0x80 ? lead : lead << 6U | (text[++at] & 0x3f));
  }
  return bytes;
}

Nanoseconds time_in(const Field& json) { return static_cast<Nanoseconds>(json.count(1e18)); }

Totals totals_in(const Field& json) {
  PathTimes times;
  times.count = json["timed"].count();
  if (times.count > 0) {
    times.total = time_in(json["total"]);
    times.min = time_in(json["min"]);
    times.max = time_in(json["max"]);
    times.later_squares = json["root_of_squares"].number() * json["root_of_squares"].number();
    if (const auto first = json.find("first")) times.warm_up[0] = time_in(*first);
    if (const auto second = json.find("second")) times.warm_up[1] = time_in(*second);
  }
  const std::uint64_t calls = json["calls"].count();
  const std::optional<Field> untimed = json.find("untimed");
  if (!untimed) return times.totals(calls);
  Totals totals = times.totals(times.count);
  totals.add_untimed(calls - std::min(calls, times.count), seconds(time_in(*untimed)),
                     seconds(time_in(json["untimed_margin"])));
  return totals;
}

class RecordReader {
 public:
  RecordReader(const Field& json, Profile& profile) : json_(json), profile_(profile) {}

  void read_totals() {
    const std::vector<Field> spaces = json_["spaces"].items();
    for (const Field& space : spaces) profile_.spaces.emplace_back().name = bytes_in(space["name"]);
    for (const Field& thread : json_["threads"].items()) {
      paths_.push_back({{kRoot, ""}});
      for (const Field& path : thread.items()) paths_.back().push_back(read_path(path));
    }
    for (std::size_t i = 0; i < spaces.size(); ++i) read_space(spaces[i], profile_.spaces[i]);
    PathTimes whole_run;
    whole_run.add(time_in(json_["time"]), 1);
    profile_.tree[kRoot].merge(whole_run.totals(1));
    profile_.ranks[0].time = profile_.tree[kRoot].time;
    profile_.warnings[std::string(kWhatIsMissing)] = {1, 1, profile_.ranks[0].rank};
    profile_.complete();
  }

  End read_end() {
    End end{profile_.ranks[0].rank, json_["cause"].one_of<Cause>(kCauseNames),
            json_["signal"].small_count(), static_cast<int>(json_["status"].count(UINT32_MAX)),
            seconds(time_in(json_["time"]))};
    if (!paths_.empty()) end.node = place_in(json_).node;
    end.exception = readable_type(bytes_in(json_["exception"]));
    std::vector<std::uintptr_t> addresses;
    for (const Field& address : json_["stack"].items()) addresses.push_back(address.count());
    json_["stack"].expect(addresses.size() <= 256, "within the limit of 256 frames");
    if (!addresses.empty()) {
      end.stack = LoadedCode(bytes_in(json_["maps"]), profile_.started)
                      .add_stack(profile_.code.code, addresses);
    }
    return end;
  }

  bool has_mpi = false;

 private:
  /// An allocation's path gives the node round it.
  struct Place {
    NodeId node;
    std::string label;
  };

  template <class Thing>
  static Thing& listed(std::vector<Thing>& things, const Field& json, std::uint64_t index) {
    json.expect(index < things.size(), "the index of something listed");
    return things[index];
  }

  Place place_in(const Field& json) {
    const std::optional<Field> thread = json.find("thread");
    if (!thread) return {kRoot, ""};
    return listed(listed(paths_, *thread, thread->count()), json["path"], json["path"].count());
  }

  /// Its label holds both of the Views', and its detail both spaces and the type.
  CopyRoute route_of(const std::string& label, const Field& detail) {
    const std::size_t null = label.find('\0');
    const std::uint64_t bits = detail.count();
    detail.expect(bits % 4 < kCopyTypeNames.size(), "a known type of copy");
    return {label.substr(0, null), listed(profile_.spaces, detail, bits >> 17U).name,
            label.substr(null + 1), listed(profile_.spaces, detail, bits >> 2U & 0x7fffU).name,
            static_cast<CopyType>(bits % 4)};
  }

  Place read_path(const Field& json) {
    const NodeId parent = listed(paths_.back(), json["parent"], json["parent"].count()).node;
    const std::optional<Kind> kind = kind_named(json["kind"].text());
    json["kind"].expect(kind && kind != Kind::root, "a kind that fits there");
    const std::string label = bytes_in(json["label"]);
    const Field detail = json["detail"];
    const std::uint64_t calls = json["calls"].count();
    if (kind == Kind::allocation) {
      listed(profile_.spaces, detail, detail.count())
          .allocations.push_back({label, parent, calls, json["bytes"].count()});
      return {parent, label};
    }
    if (calls == 0) return {parent, label};

    Totals totals = contains(kMarks | kDualViews, *kind) ? Totals() : totals_in(json);
    totals.calls = calls;
    totals.bytes = json["bytes"].count();
    if (contains(kKernels | kFences, *kind))
      totals.devices = {DeviceId{static_cast<std::uint32_t>(detail.count(UINT32_MAX))}.name()};
    profile_.sampled = profile_.sampled || (totals.estimated && !json.find("untimed"));
    const auto route = kind == Kind::copy ? std::optional(route_of(label, detail)) : std::nullopt;
    const std::string name = route              ? name_of_copy(*route)
                             : is_kernel(*kind) ? readable_name(label)
                                                : label;
    const NodeId id = profile_.tree.child(parent, *kind, name, route ? &*route : nullptr);
    profile_.tree[id].merge(totals);
    if (const mpi::Call* call = *kind == Kind::call ? mpi::call_named(label) : nullptr) {
      has_mpi = true;
      // The record has only what frames tell.
      if (totals.bytes == 0 && (call->role == mpi::Role::start || call->has_later_size()))
        profile_.tree[id].calls_of_unknown_size += calls;
    }
    return {id, label};
  }

  void read_space(const Field& json, SpaceProfile& space) {
    space.peak.bytes = json["peak"].count();
    space.peak.time = seconds(time_in(json["peak_time"]));
    space.rank_peak = Spread::of(static_cast<double>(space.peak.bytes), profile_.ranks[0].rank);
    for (const Field& block : json["live"].items()) {
      const Place place = place_in(block);
      space.unfreed.push_back({place.label, place.node, 1, block["bytes"].count()});
    }
  }

  const Field& json_;
  Profile& profile_;
  std::vector<std::vector<Place>> paths_;  // By thread and path.
};

}  // namespace

EndRecordContent read_end_record(std::string_view text) {
  const json::Document document(std::string(text), kEndFormat);
  const Field json = document.root();
  EndRecordContent content{profile_in(json["heading"]), json.find("threads").has_value()};
  Profile& profile = content.profile;
  profile.ending = Occasion::abrupt;
  profile.ranks[0].rank = json["rank"].small_count();
  profile.ranks[0].process_peak_bytes = json["process_peak_bytes"].count();
  profile.ranks[0].time_without_core.reset();
  profile.rank_count = json["rank_count"].small_count();
  profile.timing = json["timing"].one_of<Timing>(kTimingNames);
  if (profile.timing == Timing::device) profile.timing = Timing::unfenced;
  RecordReader reader(json, profile);
  if (content.has_totals) reader.read_totals();
  profile.add_end(reader.read_end());
  Circumstances circumstances;
  if (reader.has_mpi) circumstances.mpi = {};
  circumstances.tool_time =
      circumstances.details = {Basis::unknown, "the process left only raw totals"};
  circumstances.withheld = {json.find("fences_withheld").has_value(),
                            json.find("kernels_withheld").has_value()};
  record_coverage(profile, circumstances);
  return content;
}

}  // namespace kp
