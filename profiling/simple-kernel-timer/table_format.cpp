#include "runtime/base/text.hpp"
#include "timer_data.hpp"

namespace kp {
namespace {

std::string_view tag_of(Kind kind, const TableStyle& style) {
  constexpr std::array<std::string_view, 4> kernels{" (ParFor)  ", " (ParRed)  ", " (ParScan) ",
                                                    " (Single)  "};
  if (is_kernel(kind)) return kernels.at(index_of(kind));
  return style.fixed_width || style.from_running_tool ? " (Region)  " : " (REGION)  ";
}

void append_rows(std::string& out, const TimerData& data, KindSet kinds, const TableStyle& style) {
  for (const TimerEntry* entry : data.of_kinds(kinds)) {
    const std::string label = printable(entry->label);
    const double of_kernels = 100 * ratio(entry->time, data.kernel_time);
    const double of_run = 100 * ratio(entry->time, data.run_time);
    const std::size_t padding = style.fixed_width && label.size() < 100 ? 100 - label.size() : 0;
    append(out, "- {}{}\n{}", std::string(padding, ' '), label, tag_of(entry->kind, style));
    append(out,
           style.fixed_width ? "{0}{1:15.5f}{0}{2:12}{0}{3:15.5f}{0}{4:7.3f}{0}{5:7.3f}\n"
                             : "{0}{1:f}{0}{2}{0}{3:f}{0}{4:f}{0}{5:f}\n",
           style.delimiter, entry->time, entry->calls, entry->time_per_call(), of_kernels, of_run);
  }
}

// After the table, since scripts take each of its lines for a label or a row of numbers.
std::string notes_on(const TimerData& data) {
  std::string notes(data.kernels_overlap ? kOverlapNotice : "");
  for (const TimerEntry& entry : data.entries) {
    if (!entry.estimated) continue;
    append(notes, "{}: {}\n", entry.time > 0 ? "Estimated" : "Never sampled",
           printable(entry.label));
  }
  return notes;
}

}  // namespace

std::string to_device_rows(const TimerData& data, const TableStyle& style) {
  TimerData device{data.run_time, 0, {}};
  for (const TimerEntry& entry : data.entries) {
    if (entry.device_time > 0)
      device.entries.push_back({entry.label, entry.kind, entry.calls, entry.device_time});
    if (is_kernel(entry.kind)) device.kernel_time += entry.device_time;
  }
  std::string out;
  append_rows(out, device, kKernels | kRegions, style);
  return out;
}

std::string to_table(const TimerData& data, const TableStyle& style) {
  const std::string rule = std::string(73, '-') + '\n';
  std::string out = style.from_running_tool ? "\n" : "";
  out +=
      " (Type)   Total Time, Call Count, Avg. Time per Call, %Total Time in Kernels, %Total "
      "Program Time\n";
  out += rule + "\nRegions: \n\n";
  append_rows(out, data, kRegions, style);
  out += '\n' + rule + "Kernels: \n\n";
  append_rows(out, data, kKernels, style);
  out += '\n' + rule + "Summary:\n\n";

  std::uint64_t calls = 0;
  for (const TimerEntry& entry : data.entries) calls += is_kernel(entry.kind) ? entry.calls : 0;
  const auto seconds_line = [&](std::string_view what, double time) {
    append(out, "{:<55}{:20.5f} seconds\n", what, time);
  };
  seconds_line("Total Execution Time (incl. Kokkos + non-Kokkos):", data.run_time);
  seconds_line("Total Time in Kokkos kernels:", data.kernel_time);
  seconds_line("   -> Time outside Kokkos kernels:", data.time_outside_kernels());
  append(out, "{:<55}{:20.2f} %\n",
         "   -> Percentage in Kokkos kernels:", data.percent_in_kernels());
  append(out, "{:<55}{:20}\n", "Total Calls to Kokkos Kernels:", calls);
  return out + (style.from_running_tool ? rule + '\n' : '\n' + rule) + notes_on(data);
}

}  // namespace kp
