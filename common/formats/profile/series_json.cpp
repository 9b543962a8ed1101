#include "formats/profile/series_json.hpp"

namespace kp {
namespace {

void write_series(JsonWriter& json, std::string_view key, const Series& series) {
  if (series.slices().empty()) return;
  json.key(key).object([&] {
    json.field("width_log2", series.width_log2());
    json.key("slices").array(series.filled(), [&](std::size_t index) {
      const CallSlice& it = series.slices()[index];
      // Sums of nanoseconds need no more digits, and these rows are much of a small profile.
      json.document(
          formatted("[{},{},{:.12g},{},{}]", index, it.calls, it.time, it.least, it.most));
    });
  });
}

Series read_series(const checked_json::Field& json) {
  const auto width =
      static_cast<int>(json["width_log2"].number(Series::kNarrowest, Series::kWidest));
  Series series;
  series.widen_to(width);
  for (const checked_json::Field& slice : json["slices"].items()) {
    const std::vector<checked_json::Field> parts = slice.items();
    slice.expect(parts.size() == 5, "five numbers");
    series.add(static_cast<Nanoseconds>(parts[0].count(Series::kMostSlices - 1)) << width,
               {parts[1].count(), parts[2].number(), parts[3].number(), parts[4].number()});
  }
  return series;
}

}  // namespace

void write_history(JsonWriter& json, const History& history) {
  json.field("ranks", history.ranks);
  write_series(json, "host", history.host);
  write_series(json, "device", history.device);
  const SlowCalls& slow = history.slow;
  if (slow.calls == 0) return;
  json.key("slow").object([&] {
    json.field("calls", slow.calls).field("bursts", slow.bursts).field("time", slow.time);
    json.key("longest").array(slow.longest, [&](const SlowCalls::Call& call) {
      json.document(formatted("[{},{}]", call.number, call.time));
    });
  });
}

History read_history(const checked_json::Field& json) {
  History history;
  history.ranks = static_cast<std::uint32_t>(json["ranks"].number(1, INT_MAX));
  if (const auto host = json.find("host")) history.host = read_series(*host);
  if (const auto device = json.find("device")) history.device = read_series(*device);
  if (const auto slow = json.find("slow")) {
    history.slow = {
        (*slow)["calls"].count(), (*slow)["bursts"].count(), (*slow)["time"].number(), {}};
    for (const checked_json::Field& call : (*slow)["longest"].items()) {
      const auto [number, time] = call.pair();
      history.slow.keep_if_long({static_cast<std::uint64_t>(number), time});
    }
  }
  return history;
}

}  // namespace kp
