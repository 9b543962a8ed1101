#include <algorithm>

#include "figures/gpu_kernels.hpp"
#include "sections/json_parts.hpp"
#include "sections/roofline.hpp"
#include "sections/sections.hpp"

namespace kp {
namespace {

/// The row selects its kernel on the page.
void add_kernel_row(Table& table, const GpuKernel& kernel, std::vector<Cell> figures,
                    std::string suffix) {
  table.is_by_label = table.is_in_panel = true;
  table.rows.push_back(
      {std::move(figures), kernel.label->shown_name, "", kernel.label->node, std::move(suffix)});
}

Table verdict_table(const std::vector<GpuKernel>& kernels) {
  Table table{"What limits the GPU kernels (shares are of the card's peak)",
              {{"time", Unit::time, true},
               {"DRAM", Unit::share},
               {"cache", Unit::share},
               {"FP64", Unit::share},
               {"FP32", Unit::share},
               {"issue", Unit::share},
               {"occupied", Unit::share},
               {"DRAM each", Unit::bytes},
               {"bandwidth", Unit::rate}},
              "kernel"};
  for (const GpuKernel& it : kernels) {
    if (!it.has_counters()) continue;
    add_kernel_row(table, it,
                   {it.label->work, it.share(Gauge::dram), it.highest_share({Gauge::l2, Gauge::l1}),
                    it.share(Gauge::fp64), it.share(Gauge::fp32), it.share(Gauge::issue),
                    it.share(Gauge::occupancy), it.dram_bytes_each(), it.dram_bandwidth()},
                   formatted(" [{}]", it.bound() == Bound::unknown ? "too few readings"
                                                                   : name_of(it.bound())));
  }
  return table;
}

Table resource_table(const std::vector<GpuKernel>& kernels) {
  Table table{"Resources of the GPU kernels",
              {{"time", Unit::time, true},
               {"registers", Unit::count},
               {"local", Unit::bytes},
               {"shared", Unit::bytes},
               {"blocks", Unit::count},
               {"threads", Unit::count},
               {"occupancy", Unit::share}},
              "kernel (what limits its occupancy)"};
  for (const GpuKernel& kernel : kernels) {
    const KernelResources& it = kernel.resources;
    add_kernel_row(
        table, kernel,
        {kernel.label->work, static_cast<double>(it.registers),
         known_if(it.local_bytes.has_value(), it.local_bytes.value_or(0)),
         static_cast<double>(it.shared_bytes), std::round(it.blocks),
         static_cast<double>(it.block_threads), known_if(it.occupancy > 0, it.occupancy)},
        it.limit == OccupancyLimit::none
            ? ""
            : formatted(" ({})", kOccupancyLimitNames.at(static_cast<std::size_t>(it.limit))));
  }
  return table;
}

Table migration_table(const ProgramReport& report, const std::string& by,
                      const std::map<std::string, Migrated>& totals) {
  Table table{formatted("Unified memory moved{}, by {}",
                        report.profile.gpu.has_gaps() ? " in the recorded windows" : "", by),
              {{"both ways", Unit::bytes, true},
               {"to GPU", Unit::bytes, true},
               {"to host", Unit::bytes, true},
               {"time", Unit::time, true}},
              by};
  for (const auto& [name, it] : totals) {
    table.rows.push_back({{{report.per_rank(it.to_device + it.to_host)},
                           {report.per_rank(it.to_device)},
                           {report.per_rank(it.to_host)},
                           {report.per_rank(it.time), Basis::estimated}},
                          name.empty() ? "(in no View)" : name});
  }
  table.sort();
  return table;
}

}  // namespace

void show_gpu_kernel(Document& out, const ProgramReport& report, const Label& kernel,
                     const std::vector<NodeId>& nodes) {
  for (const GpuKernel& it : gpu_kernels_of(report)) {
    if (it.label != &kernel) continue;
    out.add(verdict_table({it}));
    out.add(resource_table({it}));
    if (!it.has_counters()) out.add(Text::aside, "`kp run --counters` says what limits it.", 2);
  }
  std::map<std::string, Migrated> views;
  for (const auto& [place, migrated] : report.profile.gpu.migrations) {
    if (std::binary_search(nodes.begin(), nodes.end(), place.first))
      views[place.second].merge(migrated);
  }
  out.add(migration_table(report, "View", views));
}

void show_gpu(Document& out, const Analysis& report) {
  const std::vector<GpuKernel> kernels = gpu_kernels_of(report);
  std::map<std::string, Migrated> by_name;
  for (const auto& [place, migrated] : report.profile.gpu.migrations)
    by_name[report.name_of(place.first)].merge(migrated);
  std::vector<RooflinePoint> points;
  for (const GpuKernel& it : kernels) {
    if (it.has_counters())
      points.push_back({it.label, name_of(it.bound()), it.memory_share(), it.arithmetic_share()});
  }
  show_roofline(out, points);
  out.add(verdict_table(kernels), 5);
  out.add(resource_table(kernels));
  out.add(migration_table(report, "View", migrations_by_view(report)));
  out.add(migration_table(report, "kernel or region", by_name));
}

void write_gpu(JsonWriter& json, const Analysis& report) {
  json.key("devices").objects(report.devices, [&](const DeviceFigures& it) {
    json.field("name", it.name).field("busy", it.busy.value).field("idle", it.idle.value);
    json.field("idle_between", it.idle_between.value).field("busy_share", it.busy_share.value);
    json.field("estimated", it.busy.is_estimate());
  });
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

}  // namespace kp
