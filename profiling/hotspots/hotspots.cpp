
#include "collector.hpp"
#include "runtime/tool/tool.hpp"

namespace kp {
namespace {

// The default is a prime, to keep out of step with the program's own loops.
constexpr Setting kRate = Setting{"KOKKOS_TOOLS_HOTSPOTS_RATE", Setting::Type::integer, "307",
                                  "Samples for each second that a thread runs."}
                              .between(10, 10000);

class Hotspots final : public Tool, CodeSource {
 public:
  static ToolSpec spec() {
    return {"hotspots",
            "Samples the CPU, for hot functions and lines and the threads' shares",
            {&kRate}};
  }

  explicit Hotspots(const Context& context)
      : Tool(context),
        launchers_(run(), [](Thread& thread) { return std::make_unique<Launcher>(thread); }),
        collector_(run(), launchers_,
                   static_cast<Nanoseconds>(1e9 / settings().number(kRate).value_or(1))) {
    wants.events = wants.timed = kKernels | kRegions | kCopies | kFences | kCalls;
    wants.start_time_in_begin = true;
    wants.has_steady_cost = true;
    run().services.offer<CodeSource>(*this);
  }

  void begin(const Frame& frame) override {
    Launcher& launcher = launchers_.of(*frame.thread);
    if (KP_RARELY(launcher.id.load(std::memory_order_relaxed) == 0)) launcher.id = this_thread();
    if (frame.path->host_kernel == HostKernel::threaded &&
        launcher.id.load(std::memory_order_relaxed) == collector_.first_thread() &&
        KP_RARELY(!knows_team_))
      meet_team(frame);
    launcher.log.add(frame.start, frame.path);
  }

  void end(const Frame& frame) override {
    launchers_.of(*frame.thread).log.add(frame.stop, frame.path->parent);
  }

  void prepare_report(Occasion occasion) override {
    if (Report{occasion, 0}.is_last()) collector_.stop();
  }

  void report(const Report& report) override {
    if (!report.is_last() || run().services.find<CodeStore>() != nullptr) return;
    output().print(
        "KokkosP: Hot spots are kept in the profile, and none is written. Add "
        "kp_space_time_stack.so and set KOKKOS_TOOLS_PROFILE=1, or use `kp run --hotspots`.\n",
        true);
  }

 private:
  void meet_team(const Frame& kernel) {
    knows_team_ = true;
    if (kernel.device.back_end_name() == "OpenMP") collector_.set_team(OpenMpTeam::of_caller());
  }

  void add_code(Profile& profile, const NodeOf& node_of) const override {
    collector_.add_to(profile, node_of);
  }

  PerThread<Launcher> launchers_;
  Collector collector_;
  bool knows_team_ = false;  // Only the first thread uses it.
};

}  // namespace
}  // namespace kp

KP_DEFINE_TOOL(kp::Hotspots)
