#include "progress.hpp"
#include "runtime/io/repeater.hpp"
#include "runtime/tool/tool.hpp"
#include "schedule.hpp"

namespace kp {
namespace {

constexpr Setting kInterval =
    Setting{"KOKKOS_TOOLS_WATCH_INTERVAL", Setting::Type::number, "5",
            "The seconds between rewrites of the position, and without an event that are a stall."}
        .between(0.01, 3600);

class Watch final : public Tool {
 public:
  static ToolSpec spec() {
    return {"watch", "Keeps a small file that tells kp watch where the process is", {&kInterval}};
  }

  explicit Watch(const Context& context) : Tool(context), progress_(run()) {
    wants.events = kKernels | kRegions | kCopies | kFences | kCalls;
    wants.has_steady_cost = true;
    const Process& process = run().process;
    for (std::size_t i = 0; i < std::min<std::size_t>(process.command.size(), 32); ++i)
      position_.command.push_back(process.command[i].substr(0, 256));
    position_.host = process.host;
    position_.pid = process.id;
    position_.started = seconds(run().start + run().unix_offset);
    take_place_in_job();
    if (!output().is_muted())
      repeater_.start(run().warnings, std::chrono::duration<double>(interval_ / 5),
                      [this] { write_if_due(); });
  }

  // The runtime is about to close the open frames, which are just what a reader wants to see.
  void prepare_report(Occasion occasion) override {
    const bool is_ending = Report{occasion, 0}.is_last() || occasion == Occasion::abrupt;
    if (!repeater_.is_running() || !is_ending) return;
    repeater_.stop();
    position_.signal = run().facts.signal;
    if (!is_partial(occasion) || run().facts.fate.cause != Cause::signal)
      return output().remove_file(file_name_);
    if (look()) write();
  }

 private:
  void take_place_in_job() {
    const Process& process = run().process;
    position_.identity = {process.run, process.launch, process.program()};
    position_.rank = process.rank.value_or(0);
    position_.rank_count = process.rank_count.value_or(1);
    schedule_ = {interval_, position_.rank, position_.rank_count};
    position_.interval = schedule_.period();
  }

  bool look() {
    return run().head.while_paused([&] {
      // MPI may have told what the launcher did not.
      if (run().process.rank_count.value_or(1) != position_.rank_count) take_place_in_job();
      progress_.look(position_);
    });
  }

  void write() {
    const double still_for = seconds(progress_.still_for());
    position_.stalled_for = schedule_.is_stall(still_for) ? still_for : 0;
    position_.written = seconds(now() + run().unix_offset);
    output().write_file(file_name_, to_json(position_), "");
  }

  void write_if_due() {
    if (look() && schedule_.is_due(seconds(now() - run().start), seconds(progress_.still_for())))
      write();
  }

  const double interval_ = settings().number(kInterval).value_or(1);
  const std::string file_name_ = output().file_name(kPositionSuffix);
  Schedule schedule_{interval_, 0, 1};
  Progress progress_;
  Position position_;
  Repeater repeater_;
};

}  // namespace
}  // namespace kp

KP_DEFINE_TOOL(kp::Watch)
