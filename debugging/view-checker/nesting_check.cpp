#include "nesting_check.hpp"

#include <algorithm>

#include "runtime/kokkos/names.hpp"

namespace kp::check {
namespace {

constexpr std::string_view kDestruction = "Kokkos::View::destruction [";

}  // namespace

const Path* NestingCheck::kernel_round(const Thread& thread, const Path& place) const {
  const Path* kernel = place.outermost_host_kernel();
  if (kernel != nullptr || !views_.team.is_openmp_worker()) return kernel;
  run_.threads.for_each([&](const Thread& other) {
    const Path* position = other.position();
    if (&other != &thread && position->host_kernel == HostKernel::threaded && kernel == nullptr)
      kernel = position->outermost_host_kernel();
  });
  return kernel;
}

void NestingCheck::judge_memory(const MemoryEvent& event) {
  const std::string_view label = event.label;
  if (starts_with(label, "Kokkos::") || label == kUnlabelledBlock) return;
  if (const Path* kernel = kernel_round(*event.thread, *event.thread->position()))
    report(*event.thread, *kernel, label, event.is_free);
}

void NestingCheck::judge_frame(const Frame& frame) {
  if (frame.kind() == Kind::fence ? !contains(frame.label(), "deallocate")
                                  : !starts_with(frame.label(), kDestruction)) {
    return;
  }
  const Path* kernel = kernel_round(*frame.thread, *frame.path->parent);
  if (kernel == nullptr || kernel == reported_) return;
  for (const View* dying : views_.dying()) {
    const bool is_outer = kernel->label() == formatted("{}{}]", kDestruction, dying->label);
    if (!is_outer) return report(*frame.thread, *kernel, dying->label, true);
  }
}

// The Views of one kernel are one fault, whatever their labels.
void NestingCheck::report(const Thread& thread, const Path& kernel, std::string_view label,
                          bool is_free) {
  const std::string name = steps_.name_of(kernel);
  const auto is_known = [&](const Fault& it) {
    return it.check == "nested-view" && it.culprit == name;
  };
  reported_ = &kernel;
  if (std::any_of(log_.result.faults.begin(), log_.result.faults.end(), is_known) ||
      !log_.has_room_for("nested-view")) {
    return;
  }
  Fault fault;
  fault.check = "nested-view";
  fault.culprit = name;
  fault.view = label;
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
  fault.details.emplace_back("If the program hangs here, end it with Ctrl-C.");
  log_.add(std::move(fault), true);
}

}  // namespace kp::check
