#include <dlfcn.h>

#include <mutex>

#include "comparison.hpp"
#include "fence_check.hpp"
#include "gap_check.hpp"
#include "nesting_check.hpp"
#include "runtime/kokkos/names.hpp"
#include "runtime/tool/per_thread.hpp"
#include "support/mpi/buffers.hpp"
#include "support/mpi/calls.hpp"
#include "value_check.hpp"

namespace kp::check {
namespace {

/// The outermost kernel, copy or MPI call that a thread has open.
struct OpenStep {
  std::uint64_t id = 0;  // Of its frame; 0 for none.
  std::uint64_t launch = 0;
  std::uint64_t serial = 0;  // Tells whether another thread has begun one since.
  bool was_looked_at = false;
  Queued queued = {};
};

struct ThreadSteps {
  OpenStep open;
  std::uint64_t latest_id = 0;
  std::uint64_t launches = 0;
  const void* newest_block = nullptr;
};

/// Decides when to look at which Views, and hands each event to the checks. One lock covers it all,
/// so no View is freed, and no kernel begins, while the Views are read.
class ViewChecker final : public Tool, mpi::BufferListener, KernelWaiter {
 public:
  static ToolSpec spec() {
    return {"view-checker", "Names the kernel that made a NaN, a difference or a crash",
            all_settings()};
  }

  explicit ViewChecker(const Context& context) : Tool(context) {
    if (output().is_muted()) return;
    // All kinds of frame, since a gap in their ids is what shows that a gate holds some back.
    wants.events = kKernels | kRegions | kCopies | kFences | kCalls | kMemory;
    run().services.offer<mpi::BufferListener>(*this);
    run().services.offer<KernelWaiter>(*this);
    if (dlsym(RTLD_DEFAULT, "MPI_Init") != nullptr || run().process.is_one_of_many())
      fences_.start();
  }

  void metadata(const std::string& key, const std::string& value) override {
    const std::lock_guard lock(mutex_);
    comparison_.note_metadata(key, value);
    if (key == "Default Device" && contains(value, "OpenMP")) views_.team.use_openmp();
    if (key == "Kokkos Version" && release_number(value) < 305)
      fences_.give_up("Kokkos reports no fences before release 3.5");
  }

  void begin(const Frame& frame) override {
    ThreadSteps& own = threads_.of(*frame.thread);
    const std::lock_guard lock(mutex_);
    count_hidden_launches(frame, own);
    if (frame.kind() == Kind::region) return;
    nesting_.judge_frame(frame);
    gaps_.note_gaps();
    if (is_initialisation(frame))
      gaps_.judge_initialisation(frame.label(), views_.at_block(own.newest_block));
    const bool is_launch = is_numbered(*frame.path);
    own.launches += is_launch ? 1 : 0;
    const std::uint64_t launch = is_launch ? steps_.count_launches(1) : 0;
    if (frame.kind() == Kind::fence || own.open.id != 0) return;
    if (frame.kind() == Kind::call) {
      own.open = {frame.id, 0, step_serial_};
      return;
    }
    own.open = {frame.id, launch, ++step_serial_};
    const bool is_alone = running_++ == 0;
    if (is_kernel(frame.kind())) note_back_end(frame.device);
    if (is_alone) {
      if (is_kernel(frame.kind())) nesting_.note_kernel({frame.thread, frame.path, launch});
      look_before(frame, own);
    }
    own.open.queued = fences_.begin(frame, launch);
  }

  void end(const Frame& frame) override {
    ThreadSteps& own = threads_.of(*frame.thread);
    if (frame.kind() != Kind::fence && frame.id != own.open.id) return;
    const std::lock_guard lock(mutex_);
    if (frame.kind() == Kind::fence) return fences_.end_fence(frame);
    const OpenStep step = std::exchange(own.open, {});
    if (frame.kind() != Kind::call) --running_;
    if (frame.unfinished) return steps_.note_unchecked_step();
    const Look look{&frame, step.launch, true, step.was_looked_at && step.serial == step_serial_};
    if (frame.kind() == Kind::call) return look_after_call(look);
    const bool is_alone = step.serial == step_serial_;
    wait_for_devices({&frame, step.launch, true, is_alone});
    const ViewList scanned = look_after(look, own);
    fences_.end_kernel(step.queued, look.is_exact && is_looking_at_all(frame) ? &scanned : nullptr);
  }

  void memory(const MemoryEvent& event) override {
    ThreadSteps& own = threads_.of(*event.thread);
    const std::lock_guard lock(mutex_);
    if (!event.is_late) nesting_.judge_memory(event);
    View* known = views_.at_block(event.pointer);
    if (event.is_free && known != nullptr && known->space != event.space) return;
    if (known != nullptr) release(*known, event);
    if (event.is_free) return;
    const View& view = views_.add(event);
    uses_cuda_ = uses_cuda_ || view.home == Home::gpu || view.home == Home::pinned;
    if (view.is_filled) values_.note_filled(view);
    own.newest_block = event.pointer;
  }

  // Later the back ends may be gone; and at exit or on a signal, the program may be anywhere.
  void prepare_report(Occasion occasion) override {
    if (occasion != Occasion::finalize || output().is_muted()) return;
    const Visit visit = run().head.enter();
    const std::lock_guard lock(mutex_);
    fences_.stop();
    views_.check_records(views_.checked(), false);
    if (running_ > 0 || !is_in_window()) return;
    prepare_look({}, visit.thread());
    look_at(views_.checked(), {});
  }

  void report(const Report& report) override {
    if (!report.is_last() || output().is_muted()) return;
    if (is_gated_) run().threads.for_each([&](Thread& thread) { recount(thread, 0); });
    const auto* source = run().services.find<mpi::Source>();
    if (run().process.is_one_of_many() && (source == nullptr || !source->coverage().is_known()))
      log_.add_note(
          "MPI's calls were not seen, so neither their buffers nor their fences were checked.");
    comparison_.finish(report.occasion == Occasion::finalize);
    gaps_.finish();
    log_.finish();
  }

 private:
  void buffers_given(const mpi::Buffers& buffers) override {
    const Visit visit = run().head.enter();
    if (visit.thread() == nullptr || visit.thread()->stack.empty()) return;
    const Frame& call = visit.thread()->stack.back();
    OpenStep& open = threads_.of(*call.thread).open;
    if (open.id != call.id) return;
    const std::lock_guard lock(mutex_);
    has_seen_calls_ = true;
    has_unknown_buffers_ = has_unknown_buffers_ || buffers.has_unknown_ones;
    for (const std::uintptr_t buffer : {buffers.sent, buffers.received}) {
      if (buffer != 0) fences_.judge_buffer(call, buffer);
    }
    if (!looks_between_launches() || running_ > 0) return;
    const Look look{&call};
    prepare_look(look, call.thread);
    View* receiver = checked_view_at(buffers.received);
    if (receiver != nullptr) receiver->receives_messages = true;
    ViewList concerned = receivers();
    if (View* sender = checked_view_at(buffers.sent);
        sender != nullptr && !sender->receives_messages)
      concerned.push_back(sender);
    look_at(concerned, look);
    if (receiver != nullptr && starts_with(call.label(), "MPI_I")) receiver->awaits_message = true;
    open.was_looked_at = true;
  }

  /// A gate hides a launch, but its path still counts it.
  void recount(Thread& thread, std::uint64_t in_hand) {
    ThreadSteps& own = threads_.of(thread);
    std::uint64_t launches = 0;
    for (const Path& path : thread.paths.all()) launches += is_numbered(path) ? path.calls : 0;
    launches = std::max(launches - std::min(launches, in_hand), own.launches);
    steps_.count_launches(launches - std::exchange(own.launches, launches));
  }

  void count_hidden_launches(const Frame& frame, ThreadSteps& own) {
    if (frame.id == std::exchange(own.latest_id, frame.id) + 1) return;
    is_gated_ = true;
    fences_.give_up("a gate before the checker hides the program's fences from it");
    recount(*frame.thread, is_numbered(*frame.path) ? 1 : 0);
  }

  void note_back_end(DeviceId device) {
    const std::string_view name = device.back_end_name();
    if (name == "OpenMP") views_.team.use_openmp();
    uses_cuda_ = uses_cuda_ || name == "Cuda";
    if (device.is_asynchronous() && (name != "Cuda" || !views_.cuda.is_usable()))
      other_device_ = device;
  }

  bool is_in_window() const {
    return steps_.launches() + 1 >= first_ && steps_.launches() <= last_;
  }
  /// `launch` is 0 for what is none of the program's kernels.
  bool is_chosen(std::uint64_t launch) const {
    if (launch == 0) return looks_between_launches();
    return launch >= first_ && launch <= last_ && launch % every_ == 0;
  }
  bool looks_between_launches() const { return every_ == 1 && !is_gated_ && is_in_window(); }

  static bool is_initialisation(const Frame& frame) {
    return starts_with(frame.label(), "Kokkos::View::initialization");
  }
  static bool is_looking_at_all(const Frame& frame) {
    return is_kernel(frame.kind()) && !starts_with(frame.label(), "Kokkos::View::");
  }

  /// Ours is no fence of Kokkos's, which would end the program before the kernel could be named.
  void wait_for_devices(const Look& look) {
    if (has_crashed_) return;
    if (const std::string crash = uses_cuda_ ? views_.cuda.wait() : ""; !crash.empty()) {
      has_crashed_ = true;
      Fault fault = steps_.blame(look, "Work that was launched outside Kokkos");
      fault.check = "crash";
      append(fault.text, " crashed the GPU: {}.", crash);
      log_.add(std::move(fault), true);
    } else if (other_device_) {
      run().head.fence(*other_device_);
    }
  }

  void prepare_look(const Look& look, const Thread* thread) {
    wait_for_devices(look);
    if (!views_.has_new_blocks()) return;
    for (View* view : views_.verify_new_blocks(thread)) comparison_.enrol(*view);
  }

  ViewList look_at(const ViewList& views, const Look& look) {
    // The program can free a View unseen, but hardly within a frame that we saw begin.
    if (look.frame != nullptr && !look.is_exact) views_.check_records(views, false);
    const bool is_launch = look.launch != 0;
    const bool is_kernel_frame = look.frame != nullptr && is_kernel(look.frame->kind());
    ViewList scanned =
        views_.scan(views, {is_launch && comparison_.is_on(), is_kernel_frame && fences_.is_on()});
    values_.has_unseen_messages =
        has_unknown_buffers_ || (run().process.is_one_of_many() && !has_seen_calls_);
    values_.judge(scanned, look);
    if (is_launch) comparison_.take(scanned, look);
    return scanned;
  }

  View* checked_view_at(std::uintptr_t address) {
    View* view = views_.holding(address);
    return view != nullptr && view->is_checked ? view : nullptr;
  }
  ViewList checked_views_at(std::initializer_list<const void*> addresses) {
    ViewList views;
    for (const void* address : addresses) {
      View* view = checked_view_at(reinterpret_cast<std::uintptr_t>(address));
      if (view != nullptr && (views.empty() || views[0] != view)) views.push_back(view);
    }
    return views;
  }
  ViewList receivers() const {
    ViewList views;
    std::copy_if(views_.checked().begin(), views_.checked().end(), std::back_inserter(views),
                 [](const View* view) { return view->receives_messages; });
    return views;
  }

  void look_before(const Frame& frame, ThreadSteps& own) {
    const Look look{&frame, own.open.launch};
    const bool looks = is_chosen(look.launch);
    // Work that we did not see may still run, and must not be taken for this frame's.
    if (looks || views_.has_new_blocks() || uses_cuda_) prepare_look(look, frame.thread);
    own.open.was_looked_at = looks;
    if (!looks) return;
    if (frame.kind() == Kind::copy) look_at(checked_views_at({frame.from, frame.to}), look);
    if (!is_looking_at_all(frame)) return;
    look_at(views_.checked(), look);
    if (!std::exchange(has_completed_messages_, false)) return;
    for (View* view : views_.checked()) view->awaits_message = false;
  }

  ViewList look_after(const Look& look, const ThreadSteps& own) {
    const Frame& frame = *look.frame;
    const ViewList newest =
        is_initialisation(frame) ? checked_views_at({own.newest_block}) : ViewList{};
    for (View* view : newest) view->leftovers = 0;
    if (running_ > 0 || !is_chosen(look.launch)) {
      steps_.note_unchecked_step();
      return {};
    }
    if (frame.kind() == Kind::copy) return look_at(checked_views_at({frame.to}), look);
    if (!is_looking_at_all(frame)) return look_at(newest, look);
    ViewList scanned = look_at(views_.checked(), look);
    steps_.note_look_at_all(look);
    log_.result.checked_launches += look.launch != 0 ? 1 : 0;
    return scanned;
  }

  // Any call may deliver a message that an earlier one asked for.
  void look_after_call(const Look& look) {
    if (!look.is_exact) return steps_.note_unchecked_step();
    const ViewList views = receivers();
    if (!views.empty()) wait_for_devices(look);
    look_at(views, look);
    has_completed_messages_ =
        has_completed_messages_ || starts_with(look.frame->label(), "MPI_Wait");
  }

  /// What the host, or a launch that was not checked, has left in a View goes with it.
  void release(View& view, const MemoryEvent& event) {
    if (event.is_free && !event.is_late && running_ == 0 && is_in_window()) {
      gaps_.note_gaps();
      if (is_gated_) recount(*event.thread, 0);
      if (view.home != Home::host || views_.has_new_blocks()) prepare_look({}, event.thread);
      if (view.is_checked) {
        views_.check_records({&view}, true);
        look_at({&view}, {});
      }
    }
    if (event.is_late) gaps_.judge_free(view);
    comparison_.drop(view);
    views_.remove(view);
  }

  std::uint64_t launch_number(const Setting& setting) const {
    return static_cast<std::uint64_t>(settings().number(setting).value_or(Setting::kNoLimit));
  }

  const std::uint64_t every_ = launch_number(kEveryLaunch);
  const std::uint64_t first_ = launch_number(kFirstLaunch);
  const std::uint64_t last_ = launch_number(kLastLaunch);

  PerThread<ThreadSteps> threads_{run()};
  std::mutex mutex_;
  Steps steps_{run()};
  FaultLog log_{run(), steps_};
  Views views_{run(), log_};
  ValueCheck values_{views_, steps_, log_};
  Comparison comparison_{run(), views_, steps_, log_};
  FenceCheck fences_{run(), views_, steps_, log_};
  NestingCheck nesting_{run(), views_, steps_, log_};
  GapCheck gaps_{run(), views_, steps_, log_};

  int running_ = 0;  // Kernels and copies, on all threads.
  std::uint64_t step_serial_ = 0;
  bool is_gated_ = false;
  bool uses_cuda_ = false;
  bool has_crashed_ = false;
  std::optional<DeviceId> other_device_;
  bool has_seen_calls_ = false;
  bool has_unknown_buffers_ = false;
  bool has_completed_messages_ = false;
};

}  // namespace
}  // namespace kp::check

KP_DEFINE_TOOL(kp::check::ViewChecker)
