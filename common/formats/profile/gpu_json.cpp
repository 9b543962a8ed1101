#include "formats/profile/gpu_json.hpp"

namespace kp {
namespace {

void write_resources(JsonWriter& json, const KernelResources& it) {
  json.field("time", it.time).field("registers", it.registers);
  if (it.local_bytes) json.field("local_bytes", *it.local_bytes);
  json.field("shared_bytes", it.shared_bytes).field("block_threads", it.block_threads);
  json.field("occupancy", it.occupancy);
  json.field("limit", kOccupancyLimitNames.at(static_cast<std::size_t>(it.limit)));
  json.field("multiprocessors", it.multiprocessors).field("blocks", it.blocks);
  json.field("spread", it.spread).field("fill", it.fill);
}

KernelResources read_resources(const checked_json::Field& json) {
  KernelResources it;
  it.time = json["time"].number();
  it.registers = json["registers"].count();
  if (const auto bytes = json.find("local_bytes")) it.local_bytes = bytes->count();
  it.shared_bytes = json["shared_bytes"].count();
  it.block_threads = json["block_threads"].count();
  it.occupancy = json["occupancy"].number(0, 1);
  it.limit = json["limit"].one_of<OccupancyLimit>(kOccupancyLimitNames);
  it.multiprocessors = json["multiprocessors"].count();
  it.blocks = json["blocks"].number();
  it.spread = std::min(json["spread"].number(), 1.0);
  it.fill = std::min(json["fill"].number(), 1.0);
  return it;
}

void write_gauges(JsonWriter& json, const KernelCounters& counters) {
  for (std::size_t gauge = 0; gauge < kGaugeNames.size(); ++gauge) {
    const GaugeReading& it = counters.readings.at(gauge);
    if (it.launches == 0) continue;
    json.key(kGaugeNames.at(gauge)).object([&] {
      json.field("launches", it.launches).field("time", it.time).field("sum", it.sum);
    });
  }
}

KernelCounters read_gauges(const checked_json::Field& json) {
  KernelCounters counters;
  for (std::size_t gauge = 0; gauge < kGaugeNames.size(); ++gauge) {
    if (const auto it = json.find(kGaugeNames.at(gauge).data())) {
      counters.readings.at(gauge) = {(*it)["launches"].count(), (*it)["time"].number(),
                                     (*it)["sum"].number()};
    }
  }
  return counters;
}

}  // namespace

void write_gpu(JsonWriter& json, const GpuProfile& profile) {
  json.key("resources").objects(profile.resources, [&](const auto& entry) {
    write_resources(json.field("node", entry.first), entry.second);
  });
  json.key("counters").objects(profile.counters, [&](const auto& entry) {
    write_gauges(json.field("node", entry.first), entry.second);
  });
  json.key("migrations").objects(profile.migrations, [&](const auto& entry) {
    const Migrated& it = entry.second;
    json.field("node", entry.first.first).field("view", entry.first.second);
    json.field("to_device", it.to_device).field("to_host", it.to_host);
    json.field("time", it.time).field("view_bytes", it.view_bytes);
  });
  if (!profile.recording) return;
  const GpuRecording& it = *profile.recording;
  json.key("recording").object([&] {
    json.field("budget", it.budget).field("windows", it.windows);
    json.field("unrecorded_time", it.unrecorded_time);
    json.field("switching_time", it.switching_time).field("launch_time", it.launch_time);
  });
}

GpuProfile read_gpu(const checked_json::Field& json,
                    const std::function<NodeId(const checked_json::Field&)>& node_id) {
  GpuProfile profile;
  for (const auto& it : json["resources"].items())
    profile.resources[node_id(it["node"])].merge(read_resources(it));
  for (const auto& it : json["counters"].items())
    profile.counters[node_id(it["node"])].merge(read_gauges(it));
  for (const auto& it : json["migrations"].items()) {
    profile.migrations[{node_id(it["node"]), it["view"].text()}].merge(
        {it["to_device"].count(), it["to_host"].count(), it["time"].number(),
         it["view_bytes"].count()});
  }
  if (const auto found = json.find("recording")) {
    const auto& it = *found;
    profile.recording = {it["budget"].number(), it["windows"].count(),
                         it["unrecorded_time"].number(), it["switching_time"].number(),
                         it["launch_time"].number()};
  }
  return profile;
}

void write_device_use(JsonWriter& json, const DeviceUse& use) {
  json.field("operations", use.operations).field("time", use.time);
  json.field("transfer_time", use.transfer_time).field("bytes", use.bytes);
  if (!use.estimated) return;
  json.field("estimated", true).key("margin");
  use.margin ? json.value(*use.margin) : json.null();
}

DeviceUse read_device_use(const checked_json::Field& json) {
  DeviceUse use{json["operations"].count(), json["time"].number(), json["transfer_time"].number(),
                json["bytes"].count()};
  if (const auto estimated = json.find("estimated")) use.estimated = estimated->flag();
  if (use.estimated) use.margin.reset();
  if (const auto margin = json.find("margin")) use.margin = margin->number();
  return use;
}

}  // namespace kp
