#include "sections/gpu.hpp"

#include "figures/gpu_kernels.hpp"
#include "render/names.hpp"
#include "sections/json_parts.hpp"

namespace kp {

void write_gpu_report(JsonWriter& json, const ProgramReport& report) {
  json.key("gpu_kernels").objects(gpu_kernels_of(report), [&](const GpuKernel& kernel) {
    const KernelResources& it = kernel.resources;
    json.field("name", kernel.label->name).field("kind", name_of(kernel.label->kind));
    json.field("registers", it.registers).key("local_bytes");
    it.local_bytes ? json.value(*it.local_bytes) : json.null();
    json.field("shared_bytes", it.shared_bytes).field("blocks", it.blocks);
    json.field("block_threads", it.block_threads).key("occupancy");
    it.occupancy > 0 ? json.value(it.occupancy) : json.null();
    json.field("occupancy_limit", kOccupancyLimitNames.at(static_cast<std::size_t>(it.limit)));
    if (!kernel.has_counters()) return;
    json.field("verdict", name_of(kernel.bound()));
    write_amount(json, "dram_bytes", kernel.dram_bytes_each());
    write_amount(json, "dram_bandwidth", kernel.dram_bandwidth());
    json.key("shares").object([&] {
      for (std::size_t gauge = 1; gauge < kGaugeNames.size(); ++gauge)
        write_amount(json, kGaugeNames.at(gauge), kernel.share(static_cast<Gauge>(gauge)));
    });
  });
  json.key("migrations").objects(report.profile.gpu.migrations, [&](const auto& entry) {
    const auto& [place, it] = entry;
    json.field("view", place.second)
        .field("path", report.path_of(place.first))
        .field("node", place.first);
    json.field("to_device", report.per_rank(it.to_device))
        .field("to_host", report.per_rank(it.to_host));
    json.field("time", report.per_rank(it.time));
  });
}

void write_roofline(JsonWriter& json, const ProgramReport& report) {
  constexpr std::size_t kMostPoints = 30;
  std::size_t count = 0;
  json.key("roofline").array(gpu_kernels_of(report), [&](const GpuKernel& it) {
    const Amount memory = it.memory_share();
    const Amount arithmetic = it.arithmetic_share();
    if (!memory.is_known() || !arithmetic.is_known() || count++ >= kMostPoints) return;
    json.object([&] {
      json.field("name", shortened(printable(it.label->shown_name), 24));
      json.field("memory", memory.value).field("arithmetic", arithmetic.value);
      json.field("weight", it.label->work_share.value);
      json.field("text",
                 formatted("{} [{}]: {}, with {} of the peak in memory and {} in arithmetic",
                           printable(it.label->shown_name), name_of(it.bound()),
                           text_of(it.label->work, Unit::time), text_of(memory, Unit::share),
                           text_of(arithmetic, Unit::share)));
    });
  });
}

}  // namespace kp
