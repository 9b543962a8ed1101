#include "figures/gpu_kernels.hpp"

#include <algorithm>
#include <cmath>

#include "figures/ranking.hpp"
#include "runtime/base/clock.hpp"
#include "runtime/base/text.hpp"

namespace kp {
namespace {

constexpr Amount kUnread{0, Amount::Basis::unknown};

Amount highest_share(const GpuKernel& kernel, std::initializer_list<Gauge> gauges) {
  Amount highest = kUnread;
  for (const Gauge gauge : gauges) {
    const Amount share = kernel.share(gauge);
    if (share.is_known() && share.value >= highest.value) highest = share;
  }
  return highest;
}

Amount amount_of(std::uint64_t count) { return {static_cast<double>(count)}; }

/// The row selects its kernel on the page.
void add_kernel_row(Table& table, const GpuKernel& kernel, std::vector<Amount> figures,
                    std::string suffix) {
  table.is_by_label = true;
  table.rows.push_back({std::move(figures), kernel.label->shown_name, std::move(suffix)});
  table.rows.back().node = kernel.label->node;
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
    add_kernel_row(
        table, it,
        {it.label->work, it.share(Gauge::dram), highest_share(it, {Gauge::l2, Gauge::l1}),
         it.share(Gauge::fp64), it.share(Gauge::fp32), it.share(Gauge::issue),
         it.share(Gauge::occupancy), it.dram_bytes_each(), it.dram_bandwidth()},
        formatted(" [{}]",
                  it.bound() == Bound::unknown ? "too few launches" : name_of(it.bound())));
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
        {kernel.label->work,
         amount_of(it.registers),
         it.local_bytes ? amount_of(*it.local_bytes) : kUnread,
         amount_of(it.shared_bytes),
         {std::round(it.blocks)},
         amount_of(it.block_threads),
         it.occupancy > 0 ? Amount{it.occupancy} : kUnread},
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
                           {report.per_rank(it.time), Amount::Basis::estimated}},
                          name.empty() ? "(in no View)" : name});
  }
  sort_largest_first(table.rows, [](const Table::Row& row) { return row.figures[0].value; });
  return table;
}

}  // namespace

std::string_view name_of(Bound bound) {
  constexpr std::array<std::string_view, 5> kNames{"unknown", "memory", "arithmetic", "latency",
                                                   "too small"};
  return kNames.at(static_cast<std::size_t>(bound));
}

bool GpuKernel::has_counters() const {
  return std::any_of(counters.readings.begin(), counters.readings.end(),
                     [](const GaugeReading& it) { return it.launches > 0; });
}

Amount GpuKernel::share(Gauge gauge) const {
  const GaugeReading& it = counters[gauge];
  return it.launches > 0 ? Amount{std::min(ratio(it.sum, it.time), 1.0)} : kUnread;
}

Amount GpuKernel::memory_share() const {
  return highest_share(*this, {Gauge::dram, Gauge::l2, Gauge::l1});
}

Amount GpuKernel::arithmetic_share() const {
  return highest_share(*this, {Gauge::fp64, Gauge::fp32, Gauge::issue});
}

Amount GpuKernel::dram_bytes_each() const {
  const GaugeReading& it = counters[Gauge::dram_bytes];
  return it.launches > 0 ? Amount{it.sum}.over(static_cast<double>(it.launches)) : kUnread;
}

Amount GpuKernel::dram_bandwidth() const {
  const GaugeReading& it = counters[Gauge::dram_bytes];
  return it.launches > 0 ? Amount{it.sum}.over(it.time) : kUnread;
}

Bound GpuKernel::bound() const {
  constexpr double kBusy = 0.6;
  if (!has_counters()) return Bound::unknown;
  const double memory = memory_share().value;
  const double arithmetic = arithmetic_share().value;
  if (std::max(memory, arithmetic) >= kBusy)
    return memory > arithmetic ? Bound::memory : Bound::arithmetic;
  if (resources.spread < kBusy) return Bound::too_small;
  // A unit that was not read may be the busy one.
  for (const Gauge gauge : {Gauge::dram, Gauge::fp64, Gauge::issue}) {
    if (!share(gauge).is_known()) return Bound::unknown;
  }
  return resources.fill < 0.5 ? Bound::too_small : Bound::latency;
}

std::optional<GpuKernel> gpu_kernel_at(const ProgramReport& report, NodeId id) {
  const GpuProfile& gpu = report.profile.gpu;
  const auto resources = gpu.resources.find(id);
  if (resources == gpu.resources.end()) return std::nullopt;
  const auto counters = gpu.counters.find(id);
  return GpuKernel{resources->second,
                   counters != gpu.counters.end() ? counters->second : KernelCounters{}};
}

std::vector<GpuKernel> gpu_kernels_of(const ProgramReport& report) {
  std::map<std::pair<Kind, std::string_view>, GpuKernel> by_label;
  for (const auto& [id, resources] : report.profile.gpu.resources)
    by_label[{report.tree[id].kind, report.tree[id].name}].resources.merge(resources);
  for (const auto& [id, counters] : report.profile.gpu.counters) {
    const auto known = by_label.find({report.tree[id].kind, report.tree[id].name});
    if (known != by_label.end()) known->second.counters.merge(counters);
  }
  std::vector<GpuKernel> kernels;
  for (const Label& label : report.kernels) {
    const auto known = by_label.find({label.kind, label.name});
    if (known != by_label.end()) kernels.emplace_back(known->second).label = &label;
  }
  return kernels;
}

std::map<std::string, Migrated> migrations_by_view(const ProgramReport& report) {
  std::map<std::string, Migrated> views;
  for (const auto& [place, migrated] : report.profile.gpu.migrations)
    views[place.second].merge(migrated);
  return views;
}

std::vector<Table> gpu_tables(const ProgramReport& report) {
  const std::vector<GpuKernel> kernels = gpu_kernels_of(report);
  std::map<std::string, Migrated> by_name;
  for (const auto& [place, migrated] : report.profile.gpu.migrations)
    by_name[report.name_of(place.first)].merge(migrated);
  return {verdict_table(kernels), resource_table(kernels),
          migration_table(report, "View", migrations_by_view(report)),
          migration_table(report, "kernel or region", by_name)};
}

std::string recording_line_of(const ProgramReport& report) {
  const std::optional<GpuRecording>& recording = report.profile.gpu.recording;
  if (!recording || !report.has_device_times()) return {};
  std::string text = "All of the GPU's work was recorded";
  if (report.profile.gpu.has_gaps()) {
    const double windows = std::round(report.per_rank(recording->windows));
    text = formatted(
        "The GPU was recorded for {} of the run, in {}",
        percent_text(
            1 - std::min(ratio(report.per_rank(recording->unrecorded_time), report.time), 1.0)),
        counted(static_cast<std::size_t>(windows), "window"));
  }
  const double cost = report.per_rank(recording->switching_time + recording->launch_time);
  append(text, ", which cost ~{} ({}", time_text(cost), percent_text(ratio(cost, report.time)));
  if (recording->budget > 0) append(text, "; the budget is {:g}%", 100 * recording->budget);
  if (recording->budget > 0 && cost > recording->budget * report.time)
    text += ", beyond a fixed allowance";
  return text + ").";
}

}  // namespace kp
