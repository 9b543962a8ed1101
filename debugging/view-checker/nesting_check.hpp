// Views made or freed inside a host kernel, and fences and launches there. From release 4.4 on,
// Kokkos then waits for itself.
#pragma once

#include "runtime/kokkos/names.hpp"
#include "views.hpp"

namespace kp::check {

class NestingCheck {
 public:
  NestingCheck(const Run& run, const Views& views, const Steps& steps, FaultLog& log)
      : run_(run), views_(views), steps_(steps), log_(log) {}

  void note_release(int release) { waits_for_itself_ = release >= 404; }
  void note_kernel(const Step& kernel, DeviceId device) {
    latest_kernel_ = kernel;
    latest_device_ = device;
  }

  void judge_memory(const MemoryEvent& event) {
    const std::string_view label = event.label;
    if (starts_with(label, "Kokkos::") || label == kUnlabelledBlock) return;
    if (const Path* kernel = kernel_round(*event.thread, *event.thread->position()))
      report(*event.thread, *kernel, label, event.is_free);
  }

  void judge_frame(const Frame& frame) {
    if (frame.kind() != Kind::fence && !is_kernel(frame.kind())) return;
    const Path* kernel = kernel_round(*frame.thread, *frame.path->parent);
    if (kernel == nullptr || kernel == reported_) return;
    // Freeing starts with a fence or a kernel, and hangs there before Kokkos reports it.
    if (frame.kind() == Kind::fence ? contains(frame.label(), "deallocate")
                                    : starts_with(frame.label(), kDestruction)) {
      for (const View* dying : views_.dying()) {
        const bool is_outer = kernel->label() == formatted("{}{}]", kDestruction, dying->label);
        if (!is_outer) return report(*frame.thread, *kernel, dying->label, true);
      }
    }
    if (kernel == latest_kernel_.path && is_from_body(frame) && needs_the_kernels_lock(frame))
      report_wait(frame);
  }

 private:
  static constexpr std::string_view kDestruction = "Kokkos::View::destruction [";
  static constexpr std::string_view kWayOut = "If the program hangs here, end it with Ctrl-C.";

  /// The host kernel in whose body the thread is at `place`; null if there is none.
  const Path* kernel_round(const Thread& thread, const Path& place) const {
    const Path* kernel = place.outermost_host_kernel();
    if (kernel != nullptr || !views_.team.is_openmp_worker()) return kernel;
    run_.threads.for_each([&](const Thread& other) {
      const Path* position = other.position();
      if (&other != &thread && position->host_kernel == HostKernel::threaded && kernel == nullptr)
        kernel = position->outermost_host_kernel();
    });
    return kernel;
  }

  /// Kokkos fences round a body as well. A frame that a library opens by hand has no instance.
  bool is_from_body(const Frame& frame) const {
    if (latest_kernel_.launch == 0 || latest_device_.instance() == 0) return false;
    if (latest_device_.back_end_name() == "OpenMP") return views_.team.is_in_openmp_region();
    return frame.kind() != Kind::fence || !is_kokkoss_own_fence(frame.label()) ||
           frame.path->parent->kind == Kind::copy;
  }

  /// Each instance of a back end has a lock, and a fence of instance 0 takes them all.
  bool needs_the_kernels_lock(const Frame& frame) const {
    const DeviceId device = frame.device;
    return waits_for_itself_ && device.back_end() == latest_device_.back_end() &&
           (device.back_end_name() == "Serial" || device.back_end_name() == "OpenMP") &&
           (device.instance() == latest_device_.instance() ||
            (frame.kind() == Kind::fence && device.instance() == 0));
  }

  void report_wait(const Frame& frame) {
    reported_ = latest_kernel_.path;
    const bool is_fence = frame.kind() == Kind::fence;
    Fault fault = steps_.fault_in(latest_kernel_);
    fault.check = is_fence ? "nested-fence" : "nested-launch";
    if (!log_.is_news(fault.check, fault.culprit)) return;
    append(fault.text, " {} from its body, and Kokkos then waits for itself.",
           is_fence ? "calls a fence" : "launches " + steps_.title_of(*frame.named));
    if (const std::string place = steps_.place_of_event(*frame.thread, *frame.path); !place.empty())
      fault.details.push_back((is_fence ? "Fenced" : "Launched") + place.substr(1));
    fault.details.emplace_back(
        is_fence ? "Move the fence, or the deep_copy that makes it, out of the kernel."
                 : "Use a plain loop there, or a TeamPolicy with nested ranges.");
    fault.details.emplace_back(kWayOut);
    log_.add(std::move(fault), true);
  }

  // The Views of one kernel are one fault, whatever their labels.
  void report(const Thread& thread, const Path& kernel, std::string_view label, bool is_free) {
    reported_ = &kernel;
    Fault fault;
    fault.check = "nested-view";
    fault.culprit = steps_.name_of(kernel);
    fault.view = label;
    if (!log_.is_news(fault.check, fault.culprit)) return;
    fault.text = formatted("View {} is {} inside {}, which deadlocks Kokkos 4.4 and later.",
                           in_quotes(label), is_free ? "freed" : "made", steps_.title_of(kernel));
    const Step step = latest_kernel_.path == &kernel ? latest_kernel_ : Step{nullptr, &kernel, 0};
    fault.details = {"In: " + steps_.describe(step)};
    if (const std::string place = steps_.place_of_event(thread, *thread.position()); !place.empty())
      fault.details.push_back((is_free ? "Freed" : "Made") + place.substr(1));
    fault.details.emplace_back(
        starts_with(kernel.label(), kDestruction)
            ? "Empty the inner Views in a plain loop before the outer one goes, or make the outer "
              "one with Kokkos::SequentialHostInit."
            : "Make and free Views outside kernels; for a View of Views, in a plain loop.");
    fault.details.emplace_back(kWayOut);
    log_.add(std::move(fault), true);
  }

  const Run& run_;
  const Views& views_;
  const Steps& steps_;
  FaultLog& log_;
  bool waits_for_itself_ = false;
  Step latest_kernel_;
  DeviceId latest_device_;
  const Path* reported_ = nullptr;
};

}  // namespace kp::check
