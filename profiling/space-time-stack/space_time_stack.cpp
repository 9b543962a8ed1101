#include "report_model.hpp"
#include "snapshot_service.hpp"
#include "support/recording/recorded_times.hpp"
#include "text_report.hpp"

const kp::ToolDefinition& KP_COMPANION();

namespace kp {
namespace {

constexpr Setting kThreshold =
    Setting{"KOKKOS_TOOLS_STACK_THRESHOLD", Setting::Type::percent, "0.1",
            "Nodes with a smaller share of the run are left out of the report."}
        .as_bare_word();
constexpr Setting kStackReport{"KOKKOS_TOOLS_STACK_REPORT", Setting::Type::flag, "on",
                               "Prints the text report."};
constexpr Setting kExportJson{"KOKKOS_PROFILE_EXPORT_JSON", Setting::Type::presence, "",
                              "Writes the top-down tree to noname.json instead of the report."};

struct Trees {
  Profile down;
  Profile up;
};

class SpaceTimeStack final : public Tool {
 public:
  static ToolSpec spec() {
    return {"space-time-stack",
            "Time by call path, memory peaks and copies",
            {&kThreshold, &kStackReport, &kExportJson, &kMpiCollective, &kMpiWait},
            {},
            KP_COMPANION};
  }

  explicit SpaceTimeStack(const Context& context) : Tool(context) {
    if (times_ != nullptr) times_->has_text_report = prints_report_;
    if (times_ == nullptr || times_->position + 1 != context.position)
      times_ = &own_times_.emplace(context, wants);
    offer_snapshots(run(), times_->calls);
  }

  void end(const Frame& frame) override { own_times_->calls.add(frame); }
  void count(const Frame& frame) override { own_times_->calls.count(frame); }

  void report(const Report& report) override {
    if (!prints_report_ && !exports_json_) return;
    Trees trees;
    const Merged merged = times_->merge_over_ranks(report, "stack", [&] {
      trees = trees_of(report, true);
      return std::vector{&trees.down, &trees.up};
    });
    if (merged == Merged::here) show(trees, true);
    if (merged == Merged::alone) show(trees_of(report, false), false);
  }

 private:
  Trees trees_of(const Report& report, bool is_collective) const {
    MergedPaths paths =
        times_->calls.merge(RecordedTimes::kKinds, report.time, CallTimes::Names::headings);
    times_->devices.add_to(paths);
    std::vector<SpaceProfile> headings = memory_headings(run(), paths);
    Profile down = times_->describe(std::move(paths.tree), report);
    down.complete();
    down.spaces = std::move(headings);
    // What is too small to show on this rank may still add to a node that another rank shows.
    const double least_time = down.tree.whole_time() * threshold_ / (is_collective ? 1e5 : 100);
    Profile up = times_->describe(bottom_up(down.tree, least_time), report);
    up.complete();
    return {std::move(down), std::move(up)};
  }

  void show(const Trees& trees, bool is_collective) const {
    const std::string text = text_report(trees.down, trees.up, threshold_, is_collective);
    if (exports_json_) {
      output().write_file("noname.json", exported_json(trees.down, threshold_), text);
    } else {
      output().print_to_cout(text);
    }
  }

  std::optional<RecordedTimes> own_times_;
  RecordedTimes* times_ = run().services.find<RecordedTimes>();
  const bool prints_report_ = settings().flag(kStackReport);
  const bool exports_json_ = settings().flag(kExportJson);
  const double threshold_ = settings().number(kThreshold).value_or(0);
};

}  // namespace
}  // namespace kp

KP_DEFINE_TOOL(kp::SpaceTimeStack)
