#include <dlfcn.h>

#include <mutex>

#include "fence_check.hpp"
#include "gap_check.hpp"
#include "inspector.hpp"
#include "nesting_check.hpp"
#include "race_check.hpp"
#include "receivers.hpp"
#include "runtime/kokkos/names.hpp"
#include "runtime/tool/per_thread.hpp"
#include "scope.hpp"
#include "stale_check.hpp"
#include "support/mpi/buffers.hpp"
#include "support/mpi/calls.hpp"
#include "watch_schedule.hpp"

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
  ReductionResult reduction;
};

/// Decides when to look at which Views, and hands each event to the checks. One lock covers it all,
/// so no View is freed, and no kernel begins, while the Views are read.
class ViewChecker final : public Tool, mpi::BufferListener, KernelWaiter {
 public:
  static ToolSpec spec() {
    return {"view-checker",
            "Names the kernel behind a NaN, a stray access, a race, a difference or a crash",
            all_settings(), "libkp_guard_preload.so libkp_process_preload.so"};
  }

  explicit ViewChecker(const Context& context) : Tool(context) {
    if (output().is_muted()) return;
    // All kinds of frame, since a gap in their ids is what shows that a gate holds some back.
    wants.events = kKernels | kRegions | kCopies | kFences | kCalls | kMemory | kDualViews;
    if (!looks_between_launches() || is_narrowed_) stale_.give_up();
    run().services.offer<mpi::BufferListener>(*this);
    run().services.offer<KernelWaiter>(*this);
    if (dlsym(RTLD_DEFAULT, "MPI_Init") != nullptr || run().process.is_one_of_many())
      fences_.start();
    cuda_calls_.start(fences_.is_on(), settings().flag(kGuards));
    traps_.start(inspector_.comparison.is_on());
    note_scope();
    log_.save();
  }

  void metadata(const std::string& key, const std::string& value) override {
    const std::lock_guard lock(mutex_);
    inspector_.comparison.note_metadata(key, value);
    if (key == "Default Device" && contains(value, "OpenMP")) views_.team.use_openmp();
    if (key != "Kokkos Version") return;
    nesting_.note_release(release_number(value));
    if (release_number(value) < 305) fences_.give_up("Kokkos reports no fences before release 3.5");
  }

  void begin(const Frame& frame) override {
    ThreadSteps& own = threads_.of(*frame.thread);
    const std::lock_guard lock(mutex_);
    count_hidden_launches(frame, own);
    if (frame.kind() == Kind::region) return;
    const StaleCheck::Event event(stale_);
    nesting_.judge_frame(frame);
    gaps_.note_gaps();
    if (frame.kind() != Kind::fence && own.open.id == 0) watches_.stop(*frame.thread);
    if (frame.label() != kFenceInGraph) end_graph(*frame.thread);
    if (is_initialisation(frame))
      gaps_.judge_initialisation(frame.label(), views_.at_block(own.newest_block));
    const bool is_launch = is_numbered(*frame.path);
    own.launches += is_launch ? 1 : 0;
    const std::uint64_t launch = is_launch ? steps_.count_launches(1) : 0;
    if (own.open.id != 0) return;
    if (frame.kind() == Kind::fence) {
      if (frame.label() == kGraphFence && running_ == 0) begin_graph(frame);
      return;
    }
    if (frame.kind() == Kind::call) {
      own.open = {frame.id, 0, step_serial_};
      return;
    }
    own.open = {frame.id, launch, ++step_serial_};
    const bool is_alone = running_++ == 0;
    if (is_kernel(frame.kind())) note_back_end(frame.device);
    const Step step{frame.thread, frame.path, launch};
    if (is_alone) {
      if (is_kernel(frame.kind())) nesting_.note_kernel(step, frame.device);
      look_before(frame, own);
      if (launch != 0 && own.open.was_looked_at) races_.begin_kernel(step, frame.device);
    }
    traps_.note_kernel(step);
    if (is_on_gpu(frame)) cuda_calls_.begin_kernel(*frame.thread);
    own.open.queued = fences_.begin(frame, launch);
    if (frame.kind() == Kind::parallel_reduce) own.reduction.remember_stack();
    if (is_alone && launch != 0 && own.open.was_looked_at && !frame.device.is_asynchronous())
      watches_.start(frame, true, is_narrowed_);
  }

  void end(const Frame& frame) override {
    ThreadSteps& own = threads_.of(*frame.thread);
    if (frame.kind() != Kind::fence && frame.id != own.open.id) return;
    const std::lock_guard lock(mutex_);
    const StaleCheck::Event event(stale_);
    if (frame.kind() == Kind::fence) {
      fences_.end_fence(frame);
    } else {
      end_step(frame, own);
    }
    if (own.open.id == 0 && running_ == 0 && !frame.unfinished && looks_between_launches() &&
        steps_.graph().path == nullptr)
      watches_.start(frame, false, is_narrowed_);
  }

  void instant(const Frame& frame) override {
    const std::lock_guard lock(mutex_);
    const StaleCheck::Event event(stale_);
    if (running_ > 0) return;
    if (frame.kind() == Kind::dual_view_sync) stale_.note_sync(frame);
    if (frame.kind() == Kind::dual_view_modify) stale_.note_modify(frame);
  }

  void memory(const MemoryEvent& event) override {
    ThreadSteps& own = threads_.of(*event.thread);
    const std::lock_guard lock(mutex_);
    const StaleCheck::Event unshielded(stale_);
    traps_.watch.stop();
    if (!event.is_late) nesting_.judge_memory(event);
    View* known = views_.at_block(event.pointer);
    if (event.is_free && known != nullptr && known->space != event.space) return;
    if (known != nullptr) release(*known, event);
    if (event.is_free) return;
    // An earlier protection of these addresses is not this block's.
    if (traps_.has_protections()) prepare_look({}, event.thread);
    View& view = views_.add(event);
    uses_cuda_ = uses_cuda_ || view.home == Home::gpu || view.home == Home::pinned;
    inspector_.add(view);
    stale_.add(view, *event.thread);
    own.newest_block = event.pointer;
  }

  // Later the back ends may be gone; and at exit or on a signal, the program may be anywhere.
  void prepare_report(Occasion occasion) override {
    traps_.watch.stop();
    if (occasion != Occasion::finalize || output().is_muted()) return;
    const Visit visit = run().head.enter();
    const std::lock_guard lock(mutex_);
    const StaleCheck::Event event(stale_);
    stale_.finish();
    cuda_calls_.stop();
    if (visit.thread() != nullptr) watches_.stop(*visit.thread());
    views_.check_records(views_.checked());
    if (running_ > 0 || !is_in_window()) return;
    prepare_look({}, visit.thread());
    inspector_.look_at({nullptr, true}, {});
  }

  void report(const Report& report) override {
    if (output().is_muted()) return;
    inspector_.judge_trapped({});
    if (!report.is_last()) return;
    if (is_gated_) run().threads.for_each([&](Thread& thread) { recount(thread, 0); });
    const auto* source = run().services.find<mpi::Source>();
    if (run().process.is_one_of_many() && (source == nullptr || !source->coverage().is_known()))
      log_.add_note(
          "MPI's calls were not seen, so neither their buffers nor their fences were checked.");
    inspector_.comparison.finish(report.occasion == Occasion::finalize);
    gaps_.finish();
    note_scope();
    log_.finish();
  }

  // A process that ends abruptly gets no report.
  void checkpoint(const Report& report) override {
    if (report.occasion != Occasion::abrupt || output().is_muted()) return;
    const Fate& fate = run().facts.fate;
    inspector_.judge_trapped({});
    if (fate.signal == SIGSEGV || fate.signal == SIGBUS)
      inspector_.strays.judge_crash(traps_.crash());
    note_scope();
    log_.result.was_cut = true;
    log_.save();
  }

 private:
  void buffers_given(const mpi::Buffers& buffers) override {
    const Visit visit = run().head.enter();
    if (visit.thread() == nullptr || visit.thread()->stack.empty()) return;
    const Frame& call = visit.thread()->stack.back();
    OpenStep& open = threads_.of(*call.thread).open;
    if (open.id != call.id) return;
    const std::lock_guard lock(mutex_);
    const StaleCheck::Event event(stale_);
    has_seen_calls_ = true;
    has_unknown_buffers_ = has_unknown_buffers_ || buffers.has_unknown_ones;
    for (const std::uintptr_t buffer : {buffers.sent, buffers.received}) {
      if (buffer != 0) fences_.judge_buffer(call, buffer);
    }
    if (!looks_between_launches() || running_ > 0) return;
    const Look look{&call};
    prepare_look(look, call.thread);
    if (View* receiver = checked_view_at(buffers.received)) receivers_.note_given(*receiver, call);
    ViewList concerned = receivers_.checked();
    if (View* sender = checked_view_at(buffers.sent); sender != nullptr && !receivers_.has(*sender))
      concerned.push_back(sender);
    look_at({&concerned}, look);
    open.was_looked_at = true;
  }

  void buffer_awaited(std::uintptr_t buffer) override {
    const std::lock_guard lock(mutex_);
    if (View* view = views_.holding(buffer)) receivers_.note_awaited(*view);
  }

  void buffer_complete(std::uintptr_t buffer) override {
    const std::lock_guard lock(mutex_);
    if (View* view = views_.holding(buffer)) receivers_.note_complete(*view);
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
    stale_.give_up();
    fences_.give_up("a gate before the checker hides the program's fences from it");
    recount(*frame.thread, is_numbered(*frame.path) ? 1 : 0);
  }

  void note_back_end(DeviceId device) {
    const std::string_view name = device.back_end_name();
    if (name == "OpenMP") views_.team.use_openmp();
    if (name == "Threads" || name == "HPX" || (name == "OpenMP" && !views_.team.reaches_openmp()))
      inspector_.note_unseen_threads();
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

  static bool is_on_gpu(const Frame& frame) {
    return is_kernel(frame.kind()) && frame.device.is_asynchronous();
  }
  static bool is_initialisation(const Frame& frame) {
    return starts_with(frame.label(), "Kokkos::View::initialization");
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
    inspector_.update_views(thread);
  }

  ViewList look_at(Inspector::Request request, const Look& look) {
    request.hashes_beyond_host =
        look.frame != nullptr && is_kernel(look.frame->kind()) && fences_.is_on();
    inspector_.values.has_unseen_messages =
        has_unknown_buffers_ || (run().process.is_one_of_many() && !has_seen_calls_);
    ViewList scanned = inspector_.look_at(request, look);
    if (inspector_.has_seen_invalid()) watches_.suspect_latest();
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

  void begin_graph(const Frame& fence) {
    watches_.stop(*fence.thread);
    if (looks_between_launches()) {
      prepare_look({}, fence.thread);
      look_at({}, {});
    }
    const Step graph{fence.thread, fence.path};
    steps_.note_graph(graph);
    traps_.note_kernel(graph);
    if (looks_between_launches()) races_.begin_kernel(graph, fence.device);
    ++log_.result.graph_runs;
  }

  void end_graph(const Thread& thread) {
    if (cuda_calls_.has_launched_graph()) {
      steps_.note_graph({&thread, &graph_of_cuda_});
      ++log_.result.graph_runs;
    }
    if (steps_.graph().path == nullptr || running_ > 0) return;
    if (looks_between_launches()) {
      prepare_look({}, &thread);
      look_at({}, {});
    }
    steps_.end_graph();
    races_.end_kernel();
    traps_.note_kernel({});
  }

  void look_before(const Frame& frame, ThreadSteps& own) {
    const Look look{&frame, own.open.launch};
    const bool looks = is_chosen(look.launch);
    // Work that we did not see may still run, and must not be taken for this frame's.
    prepare_look(look, frame.thread);
    own.open.was_looked_at = looks;
    stale_.begin_step(frame, look.launch);
    if (!looks) return inspector_.judge_trapped(look);
    const ViewList ends =
        frame.kind() == Kind::copy ? checked_views_at({frame.from, frame.to}) : ViewList{};
    look_at({is_looking_at_all(frame) ? nullptr : &ends}, look);
  }

  void end_step(const Frame& frame, ThreadSteps& own) {
    watches_.stop(*frame.thread);
    const OpenStep step = std::exchange(own.open, {});
    if (frame.kind() != Kind::call && --running_ == 0) {
      traps_.note_kernel({});
      races_.end_kernel();
    }
    const bool is_alone = step.serial == step_serial_;
    if (frame.unfinished || !is_alone) stale_.drop_step();
    if (frame.unfinished) return steps_.note_unchecked_step();
    const Look look{&frame, step.launch, true, step.was_looked_at && is_alone};
    if (frame.kind() == Kind::call) return look_after_call(look);
    wait_for_devices({&frame, step.launch, true, is_alone});
    if (traps_.has_protections()) inspector_.update_views(frame.thread);
    const ViewList scanned = look_after(look, own);
    inspector_.judge_trapped(look);
    const auto arguments = is_on_gpu(frame) ? cuda_calls_.end_kernel(*frame.thread) : std::nullopt;
    fences_.end_kernel(step.queued, look.is_exact && is_looking_at_all(frame) ? &scanned : nullptr,
                       arguments);
    stale_.end_step(frame, is_initialisation(frame) ? views_.at_block(own.newest_block) : nullptr,
                    arguments);
  }

  ViewList look_after(const Look& look, const ThreadSteps& own) {
    const Frame& frame = *look.frame;
    const ViewList newest =
        is_initialisation(frame) ? checked_views_at({own.newest_block}) : ViewList{};
    for (View* view : newest) views_.note_initialised(*view);
    if (running_ > 0 || !is_chosen(look.launch)) {
      if (running_ > 0) inspector_.keep_flags(look);
      steps_.note_unchecked_step();
      return {};
    }
    if (frame.kind() == Kind::copy) {
      const ViewList target = checked_views_at({frame.to});
      return look_at({&target}, look);
    }
    if (!is_looking_at_all(frame)) return look_at({&newest}, look);
    const bool has_result = frame.kind() == Kind::parallel_reduce && look.is_exact;
    ViewList scanned =
        look_at({nullptr, false, false, has_result ? &own.reduction : nullptr}, look);
    steps_.note_look_at_all(look);
    log_.result.checked_launches += look.launch != 0 ? 1 : 0;
    return scanned;
  }

  void look_after_call(const Look& look) {
    const ViewList views = receivers_.end_call(*look.frame);
    if (!look.is_exact) return steps_.note_unchecked_step();
    if (!views.empty()) wait_for_devices(look);
    look_at({&views}, look);
  }

  /// What the host, or a launch that was not checked, has left in a View goes with it.
  void release(View& view, const MemoryEvent& event) {
    view.is_being_freed = true;
    if (event.is_free && !event.is_late && running_ == 0) {
      gaps_.note_gaps();
      if (is_gated_) recount(*event.thread, 0);
      if (view.home != Home::host) wait_for_devices({});
      if (views_.has_new_blocks() || traps_.has_protections()) prepare_look({}, event.thread);
      end_graph(*event.thread);
      const ViewList own{&view};
      if (view.is_checked && is_in_window()) look_at({&own}, {});
    }
    if (event.is_late) {
      gaps_.judge_free(view);
    } else {
      inspector_.judge_trapped({});
    }
    receivers_.forget(view);
    stale_.remove(view);
    inspector_.remove(view, event.is_late);
  }

  void note_scope() {
    races_.describe_coverage();
    stale_.describe_coverage();
    describe_scope({settings(), views_, traps_, watches_.unwatched_kernels(), uses_cuda_,
                    has_seen_calls_ && fences_.is_on(), stale_.is_on()},
                   log_);
  }

  std::uint64_t launch_number(const Setting& setting) const {
    return static_cast<std::uint64_t>(settings().number(setting).value_or(Setting::kNoLimit));
  }

  const std::uint64_t every_ = launch_number(kEveryLaunch);
  const std::uint64_t first_ = launch_number(kFirstLaunch);
  const std::uint64_t last_ = launch_number(kLastLaunch);
  const bool is_narrowed_ = settings().number(kLastLaunch).has_value();

  PerThread<ThreadSteps> threads_{run()};
  std::mutex mutex_;
  Steps steps_{run()};
  FaultLog log_{run(), steps_};
  Views views_{run(), steps_, log_};
  Traps traps_{run()};
  WatchSchedule watches_{traps_, views_};
  Inspector inspector_{run(), views_, traps_, steps_, log_, is_narrowed_ || every_ > 1};
  CudaCalls cuda_calls_{run()};
  FenceCheck fences_{cuda_calls_, views_, steps_, log_};
  NestingCheck nesting_{run(), views_, steps_, log_};
  GapCheck gaps_{run(), views_, steps_, log_};
  StaleCheck stale_{run(), views_, traps_.shields, steps_, log_};
  RaceCheck races_{run(), mutex_, views_, traps_.shields, steps_, log_, is_narrowed_};

  int running_ = 0;  // Kernels and copies, on all threads.
  std::uint64_t step_serial_ = 0;
  bool is_gated_ = false;
  bool uses_cuda_ = false;
  bool has_crashed_ = false;
  std::optional<DeviceId> other_device_;
  bool has_seen_calls_ = false;
  bool has_unknown_buffers_ = false;
  Receivers receivers_;
  /// Stands for the fence that starts a graph on the host.
  const Path graph_of_cuda_ = [] {
    Path path{};
    path.kind = Kind::fence;
    return path;
  }();
};

}  // namespace
}  // namespace kp::check

KP_DEFINE_TOOL(kp::check::ViewChecker)
