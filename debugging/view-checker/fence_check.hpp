// Buffers given to MPI while a kernel or copy that the program has not fenced may write them.
#pragma once

#include <algorithm>
#include <deque>
#include <map>

#include "cuda_calls.hpp"
#include "runtime/kokkos/names.hpp"
#include "views.hpp"

namespace kp::check {

class FenceCheck {
 public:
  FenceCheck(CudaCalls& calls, Views& views, const Steps& steps, FaultLog& log)
      : calls_(calls), views_(views), steps_(steps), log_(log) {}

  bool is_on() const { return is_on_; }

  void start() { is_on_ = true; }

  /// `why` ends the sentence "Missing fences before MPI were not looked for, since".
  void give_up(std::string_view why) {
    if (why_off_.empty()) why_off_ = why;
    is_on_ = false;
  }

  /// What it returns goes to `end_kernel`.
  Queued begin(const Frame& frame, std::uint64_t launch) {
    constexpr std::size_t kMostCopies = 64;
    const CopyRoute* copy = frame.named->copy;
    const bool is_queued =
        copy != nullptr
            ? !family_of_space(copy->to_space).empty() || !family_of_space(copy->from_space).empty()
            : is_kernel(frame.kind()) && frame.device.is_asynchronous();
    if (!is_queued) return {};
    has_seen_gpu_ = true;
    if (!is_on_) return {};
    note_own_waits();
    const Queued queued{{frame.thread, frame.path, launch},
                        ++serial_,
                        copy != nullptr ? kQueueOfCopies : queue_of(frame.device)};
    if (copy == nullptr) return queued;
    if (copies_.size() == kMostCopies) copies_.pop_front();
    if (copy->type != CopyType::onto_itself)
      copies_.push_back({queued, reinterpret_cast<std::uintptr_t>(frame.to), frame.bytes});
    return {};
  }

  /// `hashed` are the Views that were hashed just before the kernel and after it.
  void end_kernel(const Queued& kernel, const ViewList* hashed,
                  const std::optional<Arguments>& arguments) {
    if (kernel.serial == 0) return;
    if (hashed != nullptr) {
      for (View* view : *hashed) {
        if (view->home != Home::host && view->has_changed) view->writer = kernel;
      }
    }
    if (!arguments) {
      Blind& blind = blind_[kernel.queue];
      (hashed != nullptr ? blind.hashed : blind.unhashed) = kernel;
      return;
    }
    for (const std::uintptr_t word : arguments->words) {
      View* view = views_.holding(word);
      if (view != nullptr && (hashed == nullptr || !view->is_checked)) view->reacher = kernel;
    }
  }

  void end_fence(const Frame& fence) {
    constexpr std::size_t kMostQueues = 1024;
    const DeviceId device = fence.device;
    if (!is_on_ || !device.is_asynchronous() || is_tool_fence(fence.label())) return;
    fenced_[kQueueOfCopies] = serial_;
    if (device.is_deep_copy_resource()) return;
    fenced_[queue_of(device)] = serial_;
    blind_.erase(queue_of(device));
    if (device.instance() != 0 && fenced_.size() < kMostQueues) return;
    all_fenced_ = serial_;
    fenced_.clear();
    blind_.clear();
  }

  void judge_buffer(const Frame& call, std::uintptr_t buffer) {
    if (!is_on_) {
      if (has_seen_gpu_ && !why_off_.empty())
        log_.add_note(
            formatted("Missing fences before MPI were not looked for, since {}.", why_off_));
      return;
    }
    note_own_waits();
    const View* view = views_.holding(buffer);
    for (auto copy = copies_.rbegin(); copy != copies_.rend(); ++copy) {
      if (buffer - copy->to < copy->bytes && is_unfenced(copy->queued))
        return report(call, view, copy->queued, "may still write");
    }
    if (view == nullptr || view->home == Home::host) return;  // A GPU's kernel cannot reach it.
    if (is_unfenced(view->writer)) return report(call, view, view->writer, "writes");
    if (is_unfenced(view->reacher)) {
      return report(call, view, view->reacher, "may write",
                    "The View is among the kernel's arguments; it may only read it.");
    }
    const Queued* latest = nullptr;
    for (const auto& [queue, blind] : blind_) {
      for (const Queued* kernel : {&blind.unhashed, view->is_checked ? nullptr : &blind.hashed}) {
        if (kernel != nullptr && is_unfenced(*kernel) &&
            (latest == nullptr || kernel->serial > latest->serial)) {
          latest = kernel;
        }
      }
    }
    if (latest != nullptr) {
      report(call, view, *latest, "may write",
             "Which Views this kernel and the unfenced ones before it can reach is not known.");
    }
  }

 private:
  /// A copy's event does not name its instance, so any fence of a GPU counts for it.
  static constexpr std::uint32_t kQueueOfCopies = 0;

  /// A fence's id leaves out the device's number.
  static std::uint32_t queue_of(DeviceId device) {
    return device.back_end() << 24U | device.instance();
  }

  struct Copy {
    Queued queued;
    std::uintptr_t to;
    std::uint64_t bytes;
  };
  /// The latest kernels of a queue whose arguments are unknown.
  struct Blind {
    Queued hashed;  ///< What it wrote is known for the Views that we can read.
    Queued unhashed;
  };

  bool is_unfenced(const Queued& queued) const {
    const auto fenced = fenced_.find(queued.queue);
    return queued.serial > std::max(all_fenced_, fenced != fenced_.end() ? fenced->second : 0);
  }

  void note_own_waits() {
    if (calls_.has_waited()) all_fenced_ = serial_;
  }

  void report(const Frame& call, const View* view, const Queued& writer, std::string_view verb,
              std::string_view doubt = {}) {
    Fault fault;
    fault.check = "fence";
    fault.culprit = steps_.name_of(*writer.step.path);
    fault.view = view != nullptr ? view->label : "";
    if (!log_.is_news(fault.check, fault.culprit, fault.view)) return;
    const bool is_cuda = view == nullptr || view->home != Home::unknown;
    const bool is_sure = doubt.empty() && calls_.is_listening();
    fault.text = formatted("{}{} was given {}, which {} {}{}.",
                           is_sure ? "" : "A fence may be missing: ", call.label(),
                           view != nullptr ? "a buffer in " + view->title() : "a buffer",
                           steps_.title_of(*writer.step.path), verb,
                           is_sure ? ", with no fence between them" : "");
    fault.details = {"Not yet fenced: " + steps_.describe(writer.step),
                     "In: " + steps_.describe(call, 0)};
    if (!doubt.empty()) {
      fault.details.emplace_back(doubt);
    } else if (writer.step.path->copy == nullptr) {
      fault.details.emplace_back(
          "That is harmless only if the kernel leaves the buffer's part of the View alone.");
    }
    if (!calls_.is_listening()) {
      fault.details.push_back(
          formatted("A wait that bypasses Kokkos would not have been seen{}.",
                    is_cuda ? ", since libcupti.so could not be loaded or is in use" : ""));
    }
    log_.add(std::move(fault));
  }

  CudaCalls& calls_;
  Views& views_;
  const Steps& steps_;
  FaultLog& log_;
  bool is_on_ = false;
  std::string why_off_;
  bool has_seen_gpu_ = false;

  std::uint64_t serial_ = 0;
  std::uint64_t all_fenced_ = 0;                   // Up to this serial.
  std::map<std::uint32_t, std::uint64_t> fenced_;  // The same for each queue.
  std::map<std::uint32_t, Blind> blind_;
  std::deque<Copy> copies_;
};

}  // namespace kp::check
