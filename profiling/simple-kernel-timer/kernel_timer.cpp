#include <algorithm>

#include "formats/profile/profile.hpp"
#include "support/recording/device_times.hpp"
#include "timer_data.hpp"

namespace kp {
namespace {

constexpr Setting kBinary{
    "KOKKOS_TOOLS_TIMER_BINARY", Setting::Type::flag, "",
    "On: only <host>-<pid>.dat, for kp_reader. Off: only the table. Else both."};
constexpr Setting kJson{"KOKKOS_TOOLS_TIMER_JSON", Setting::Type::flag, "off",
                        "Writes <host>-<pid>.json instead of the table."};
constexpr Setting kDelimiter{"KOKKOSP_OUTPUT_DELIM", Setting::Type::character, "",
                             "Separates the table's columns; a space if unset."};

TimerData timer_data(const CallTree& tree) {
  TimerData data{tree[kRoot].time, times_in(tree, kKernels)[kRoot], {}};
  const CallTree labels = by_label(tree);
  data.entries.reserve(labels.size());
  for (NodeId id = 1; id < labels.size(); ++id) {
    const Node& node = labels[id];
    const CallStatistics& timed = node.timed;
    const double mean_square = timed.deviation() * timed.deviation() + timed.mean * timed.mean;
    data.entries.push_back({node.name, node.kind, node.calls, node.time,
                            mean_square * static_cast<double>(node.calls), node.estimated,
                            node.device.time});
  }
  data.combine();
  return data;
}

class KernelTimer final : public Tool {
 public:
  static ToolSpec spec() {
    return {"kernel-timer",
            "Total time and calls for each kernel and region",
            {&kBinary, &kJson, &kDelimiter}};
  }

  explicit KernelTimer(const Context& context)
      : Tool(context), times_(context), device_times_(context) {
    wants.events = wants.timed = wants.fenced = kKernels | kRegions;
    wants.device_times_replace_fences = true;
    output().print(
        formatted("KokkosP: Simple Kernel Timer Library Initialized {}\n", sequence_note()));
  }

  void end(const Frame& frame) override { times_.add(frame); }

  void report(const Report& report) override {
    MergedPaths paths = times_.merge(wants.events, report.time, CallTimes::Names::raw);
    device_times_.add_to(paths);
    TimerData data = timer_data(paths.tree);
    data.kernels_overlap = launching_threads() > 1;
    const std::string dat = writes_binary_ ? to_dat(data) : "";  // Its readers demangle.
    data.make_readable(run().facts.has_mangled_names);
    const TableStyle style{delimiter_.empty() ? ' ' : delimiter_[0], false, true};
    const std::string notes = caveats(timing(), times_.is_sampled(), report.is_partial());
    const std::string devices = device_lines(device_times_.devices());
    const std::string on_device =
        devices.empty() ? ""
                        : "DEVICE TIME:\n" + devices + '\n' + to_device_rows(data, style) + '\n';
    const std::string table = notes + to_table(data, style) + on_device;

    output().print(prints_table_ ? table : notes + on_device, true);
    if (writes_binary_) write(".dat", dat, prints_table_ ? "" : std::string_view(table));
    if (writes_json_) write(".json", to_json(data, notes), table);
  }

 private:
  int launching_threads() const {
    int count = 0;
    run().threads.for_each([&](const Thread& thread) {
      const auto& paths = thread.paths.all();
      const auto is_launch = [](const Path& path) { return is_kernel(path.kind); };
      if (std::any_of(paths.begin(), paths.end(), is_launch)) ++count;
    });
    return count;
  }

  void write(std::string_view extension, std::string_view content, std::string_view summary) const {
    const std::string name = output().file_name(extension);
    if (!output().write_file(name, content, summary)) return;
    output().print(formatted("KokkosP: Kernel timing written to {} \n", output().path_of(name)),
                   true);
  }

  CallTimes times_;
  DeviceTimes device_times_;
  const bool writes_json_ = settings().flag(kJson);
  const bool prints_table_ = !writes_json_ && !settings().flag(kBinary);
  const bool writes_binary_ = settings().number(kBinary).value_or(writes_json_ ? 0 : 1) != 0;
  const std::string delimiter_ = settings().text(kDelimiter);
};

}  // namespace
}  // namespace kp

KP_DEFINE_TOOL(kp::KernelTimer)
