#include <algorithm>
#include <map>
#include <mutex>

#include "hardware_counters.hpp"
#include "launch_history.hpp"
#include "page_probe.hpp"
#include "runtime/kokkos/names.hpp"
#include "runtime/tool/per_thread.hpp"
#include "runtime/tool/tool.hpp"
#include "support/source/source_places.hpp"

namespace kp {
namespace {

constexpr Setting kHardware{"KOKKOS_TOOLS_HARDWARE_COUNTERS", Setting::Type::flag, "on",
                            "Also reads the processor's counters, where there are any."};

/// What probes may cost: a fixed amount, and a share of the run.
struct Allowance {
  Nanoseconds fixed;
  double share;
};
/// A kernel that matters has no verdict without its bytes, and large Views take long to probe.
constexpr Allowance kForUnprobedKernels{2'000'000'000, 0.01};
constexpr Allowance kForProbedKernels{400'000'000, 0.01};
/// A kernel may never come again, but at its first launch nobody knows whether it matters.
constexpr Allowance kForFirstLaunches{150'000'000, 0.005};
/// Each keeps its list of blocks, and labels with numbers in them never end.
constexpr int kMostFirstProbes = 128;
constexpr double kLeastShareOfRun = 0.005;
/// Each makes two more mappings, of which Linux allows 65,530.
constexpr std::size_t kMostViews = 500;
/// Kokkos pins a little for itself.
constexpr std::uint64_t kMostUnseenBytes = 256U << 10U;

std::vector<TouchedBlock> largest_host_views(const Run& run) {
  std::vector<Block> blocks;
  std::uint64_t unseen = 0;
  run.memory.for_each([&](const MemorySpace& space) {
    const std::string_view category = category_of_space(space.name);
    if (category == "device" || category == "other") return;
    const std::lock_guard lock(space.family.lock);
    space.blocks.for_each([&](const Block& it) {
      if (category == "host") blocks.push_back(it);
      if (category != "host") unseen += it.bytes;
    });
  });
  if (unseen >= kMostUnseenBytes)
    throw std::runtime_error("Views lie in pinned or managed memory, where Linux does not count");
  std::sort(blocks.begin(), blocks.end(),
            [](const Block& a, const Block& b) { return a.bytes > b.bytes; });
  blocks.resize(std::min(blocks.size(), kMostViews));
  std::vector<TouchedBlock> views;
  views.reserve(blocks.size());
  for (const Block& it : blocks) {
    views.push_back({std::string(it.site.path != nullptr ? it.site.path->label() : ""),
                     reinterpret_cast<std::uintptr_t>(it.pointer), it.bytes});
  }
  return views;
}

class HostCounters final : public Tool, public CodeSource {
 public:
  static ToolSpec spec() {
    return {"host-counters",
            "Counts the bytes that host kernels touch, by View, for kp's verdicts",
            {&kHardware}};
  }

  explicit HostCounters(const Context& context) : Tool(context), kernels_(run()) {
    wants.events = kKernels | kMemory;
    wants.timed = kKernels;
    wants.allocation_sites = wants.has_steady_cost = true;  // Probes are charged apart.
    run().services.offer<CodeSource>(*this);
    run().services.offer(snapshot_user_);
  }

  void begin(const Frame& frame) override {
    if (!is_outermost_on_host(frame)) return;
    // Other threads' kernels would touch pages too, so only a launch that is alone is measured.
    launches_.fetch_add(1);
    if (running_.fetch_add(1) != 0) return;
    Kernel& kernel = kernels_.of(frame);
    const Nanoseconds began = frame.thread->clock.read();
    if (KP_RARELY(kernel.label == nullptr)) kernel.label = &labels_[std::string(frame.label())];
    if (take_probe(kernel, frame, began)) {
      kernel.probe =
          attempt([&] { return std::make_shared<PageProbe>(largest_host_views(run())); });
      kernel.launches_before = launches_;
    } else if (has_hardware_ && std::exchange(kernel.wants_hardware, false)) {
      kernel.counters = std::make_shared<HardwareCounters>();
      has_hardware_ = kernel.counters->are_open();
    } else {
      return;
    }
    charge(frame, began, 0);
  }

  void end(const Frame& frame) override {
    if (!is_outermost_on_host(frame)) return;
    Kernel& kernel = kernels_.of(frame);
    if (kernel.label != nullptr) kernel.label->total += frame.own_duration();
    if (KP_RARELY(kernel.probe != nullptr)) {
      end_probe(kernel, frame);
    } else {
      if (!frame.unfinished) kernel.history.add(frame.own_duration());
      if (KP_RARELY(kernel.counters != nullptr)) {
        kernel.history.hardware = std::exchange(kernel.counters, nullptr)->counts();
        charge(frame, frame.stop, 0);
      }
    }
    running_.fetch_sub(1);
  }

  void add_code(Profile& profile, const NodeOf& node_of,
                const TimesOf& /*times_of*/) const override {
    profile.host.was_counted = true;
    profile.coverage[key::kTouchedBytes] =
        problem_.empty() ? Coverage{} : Coverage{Basis::unknown, problem_};
    run().threads.for_each([&](const Thread& thread) {
      for (const Path& path : thread.paths.all()) {
        const LaunchHistory history = kernels_.value(thread, path).history;
        std::optional<Footprint> footprint = history.footprint();
        if (!footprint || !is_kernel(profile.tree[node_of(thread, path)].kind)) continue;
        footprint->node = node_of(thread, path);
        footprint->calls = path.calls;
        if (path.host_kernel == HostKernel::threaded)
          footprint->threads = std::max(profile.ranks[0].threads, 1);
        // The path round the kernel has been charged with it, as the tools' time.
        profile.tree[footprint->node].time -= seconds(history.excess());
        profile.host.footprints.push_back(std::move(*footprint));
      }
    });
  }

  void report(const Report& report) override {
    if (!report.is_last() || run().services.find<CodeStore>() != nullptr) return;
    output().print(
        "KokkosP: The host's counters are kept in the profile, and none is written. Use `kp run "
        "--counters`.\n",
        true);
  }

 private:
  /// Of all paths with one label.
  struct Label {
    std::atomic<Nanoseconds> total{0};
    bool is_probed = false;  ///< Since it was seen to matter.
  };
  struct Kernel {
    LaunchHistory history;
    Label* label = nullptr;
    bool wants_hardware = false;
    // These are of the launch that is running.
    std::shared_ptr<PageProbe> probe;
    std::shared_ptr<HardwareCounters> counters;
    std::uint64_t launches_before = 0;
  };

  static bool is_outermost_on_host(const Frame& frame) {
    return frame.path->outermost_host_kernel() == frame.path;
  }

  /// Says whether this launch is to be probed, and counts it as done.
  bool take_probe(const Kernel& kernel, const Frame& frame, Nanoseconds time) {
    const LaunchHistory& history = kernel.history;
    if (!history.is_probe_due() || !problem_.empty()) return false;
    const auto age = static_cast<double>(time - run().start);
    const auto is_within = [&](Allowance it) {
      return static_cast<double>(spent_ - it.fixed) < it.share * age;
    };
    const auto is_worth = [&](Nanoseconds total, int probes) {
      return total >= probes * latest_cost_ && static_cast<double>(total) > kLeastShareOfRun * age;
    };
    // A kernel may matter though it is called from so many places that no one path does.
    const bool lacks_one = (!history.has_later_probe() && is_worth(history.total(), 1)) ||
                           (!kernel.label->is_probed && is_worth(kernel.label->total, 1));
    if (lacks_one ? is_within(kForUnprobedKernels)
                  : is_worth(history.total(), 20) && is_within(kForProbedKernels)) {
      kernel.label->is_probed = true;
      return true;
    }
    if (!history.is_new() || first_probes_ == kMostFirstProbes || !is_within(kForFirstLaunches) ||
        is_kokkoss_own_kernel(frame.label()))
      return false;
    ++first_probes_;
    return true;
  }

  void end_probe(Kernel& kernel, const Frame& frame) {
    Nanoseconds excess = 0;
    if (!frame.unfinished && kernel.launches_before == launches_) {
      std::vector<TouchedBlock> blocks = attempt([&] { return kernel.probe->touched(); });
      if (problem_.empty())
        excess = kernel.history.add_probe(frame.own_duration(), std::move(blocks));
      kernel.wants_hardware = true;
    } else {
      kernel.history.add(frame.own_duration());
    }
    kernel.probe.reset();
    latest_cost_ = 2 * charge(frame, frame.stop, excess);
  }

  /// Books the time from `since` on, and what a probe added to the launch, as the tools'.
  Nanoseconds charge(const Frame& frame, Nanoseconds since, Nanoseconds excess) {
    const Nanoseconds own = now() - since;
    spent_ += own + excess;
    // Otherwise the meter times this event by itself.
    const bool is_unmetered = run().facts.metering == Metering::some_events;
    frame.thread->stall(*frame.path->parent, {excess + (is_unmetered ? own : 0)});
    return own;
  }

  /// After a failure there are no more probes.
  template <class Step>
  auto attempt(Step step) -> decltype(step()) try {
    return step();
  } catch (const std::runtime_error& error) {
    problem_ = error.what();
    return {};
  }

  PerPath<Kernel> kernels_;
  SnapshotUser snapshot_user_;
  std::atomic<std::uint64_t> launches_{0};
  std::atomic<int> running_{0};
  // The rest belongs to the thread whose launch began while no other was running.
  bool has_hardware_ = settings().flag(kHardware);
  Nanoseconds spent_ = 0;
  Nanoseconds latest_cost_ = 0;
  int first_probes_ = 0;
  std::map<std::string, Label> labels_;
  std::string problem_;
};

}  // namespace
}  // namespace kp

KP_DEFINE_TOOL(kp::HostCounters)
