#include "counter_plan.hpp"
#include "cupti_session.hpp"
#include "runtime/tool/tool.hpp"
#include "support/cuda/gpu_presence.hpp"

namespace kp {
namespace {

constexpr Setting kCuptiLibrary{"KOKKOS_TOOLS_CUPTI_LIBRARY", Setting::Type::text, "",
                                "The path of libcupti.so, if the loader does not find it."};
constexpr Setting kOptional{
    "KOKKOS_TOOLS_CUDA_OPTIONAL", Setting::Type::flag, "off",
    "Does nothing, silently, if there is no GPU or the program does not use CUDA."};
constexpr Setting kGpuCounters{"KOKKOS_TOOLS_CUDA_COUNTERS", Setting::Type::flag, "off",
                               "Reads hardware counters for a few launches of each kernel; "
                               "overrides KOKKOS_TOOLS_OVERHEAD."};
constexpr Setting kFixedWindow =
    Setting{
        "KOKKOS_TOOLS_CUDA_WINDOW", Setting::Type::number, "",
        "Records and pauses in turn for this many seconds, whatever it costs; to test a system."}
        .between(1e-4, 1e4);

class CudaActivity final : public Tool, public DeviceDetails {
 public:
  static ToolSpec spec() {
    return {"cuda-activity",
            "Gives the other tools the GPU's own times, so that they need no fences",
            {&kGpuCounters, &kCuptiLibrary, &kOptional, &kFixedWindow}};
  }

  explicit CudaActivity(const Context& context) : Tool(context) {
    const CudaDriver driver;
    const bool counts = settings().flag(kGpuCounters);
    if (settings().flag(kOptional) && !(driver.is_loaded && (counts || node_has_cuda_gpu())))
      return;
    const std::string problem =
        driver.is_loaded ? start(driver, counts) : "the program does not use a CUDA GPU";
    if (!problem.empty()) {
      run().warnings.warn("cupti", "no device times{}: {}. Kernels are timed by fences instead.",
                          counts ? " or counters" : "", problem);
      return;
    }
    if (counts) counters_.emplace(run(), *session_);
    run().services.offer(session_->source);
    run().services.offer<DeviceDetails>(*this);
    wants.events = (session_->windows.is_limited() ? kFrames : kWork) | kMemory;
    wants.timed = kWork;
    wants.takes_samples = session_->windows.is_limited();
    wants.has_steady_cost = true;  // What is costly is charged apart.
  }

  void begin(const Frame& frame) override {
    session_->windows.begin(frame);
    if (KP_RARELY(session_->follows_migrations()) && contains(kWork, frame.kind()))
      session_->migrations.add_move(frame.thread->clock.read(), frame.thread, frame.path);
    if (counters_ && is_kernel(frame.kind()) && counters_->begin(frame))
      session_->windows.leave_out(frame);
  }

  void end(const Frame& frame) override {
    session_->windows.end(frame);
    if (is_kernel(frame.kind())) {
      if (counters_) counters_->end(frame);
      if (!frame.unfinished) session_->kernels.ask_driver();
    }
    if (KP_RARELY(session_->follows_migrations()) && contains(kWork, frame.kind()))
      session_->migrations.add_move(frame.stop, frame.thread, frame.path->parent);
  }

  void memory(const MemoryEvent& event) override {
    if (event.space->name != "CudaUVM") return;
    const auto address = reinterpret_cast<std::uintptr_t>(event.pointer);
    if (event.is_free) return session_->migrations.free(now(), address);
    session_->migrations.allocate(now(), address, event.bytes, event.label);
    session_->migrations.add_move(now(), event.thread, event.thread->position());
    session_->follow_migrations();
  }

  void prepare_report(Occasion occasion) override {
    // By the time of an exit, the session has stopped itself.
    if (wants.events == 0 || occasion == Occasion::exit) return;
    if (occasion != Occasion::finalize)
      return session_->flush(occasion == Occasion::fatal_signal || occasion == Occasion::abrupt);
    run().head.fence({});
    session_->stop();
  }

 private:
  static constexpr KindSet kWork = kKernels | kCopies | kRegions;

  /// Returns what went wrong, if anything did.
  std::string start(const CudaDriver& driver, bool counts) {
    if (!driver.problem.empty()) return "the driver is too old: " + driver.problem;
    int version = CUDA_VERSION;
    driver.version(&version);
    const std::string chosen = settings().text(kCuptiLibrary);
    const std::vector<std::string> names =
        chosen.empty() ? cupti_names(version, KP_CUPTI_PATH, CUDA_VERSION) : std::vector{chosen};
    const double budget = counts ? 0 : run().facts.budget;
    const double fixed_window = counts ? 0 : settings().number(kFixedWindow).value_or(0);
    session_.emplace(run(), driver, names, *this, budget,
                     static_cast<Nanoseconds>(fixed_window * 1e9));
    if (const std::string& problem = session_->cupti().library.problem(); !problem.empty()) {
      return formatted("{} (looked for {}; {} names another)", problem, joined(names, ", "),
                       kCuptiLibrary.variable);
    }
    return session_->start();
  }

  std::vector<UnrecordedWork> unrecorded_work() const override {
    return session_->windows.ledger.unrecorded_work(now());
  }

  Nanoseconds latest_unrecorded_launch() const override {
    return session_->windows.latest_unrecorded_launch();
  }

  Nanoseconds cost_at(const Thread& thread, const Path& path) const override {
    return session_->windows.cost_at(thread, path);
  }

  GpuProfile details(const NodeOf& node_of) const override {
    GpuProfile profile;
    profile.recording = session_->windows.summary();
    session_->kernels.add_to(profile, node_of);
    session_->migrations.add_to(profile, node_of);
    if (counters_) counters_->add_to(profile, node_of);
    return profile;
  }

  std::optional<CuptiSession> session_;
  std::optional<CounterPlan> counters_;
};

}  // namespace
}  // namespace kp

KP_DEFINE_TOOL(kp::CudaActivity)
