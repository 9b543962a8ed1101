#include <dlfcn.h>

#include <mutex>
#include <utility>

#include "call_arguments.hpp"
#include "fatal_errors.hpp"
#include "open_requests.hpp"
#include "runtime/base/scope.hpp"
#include "runtime/tool/tool.hpp"

namespace kp {
namespace {

using mpi::Arguments;
using mpi::Call;
using mpi::Library;
using mpi::Number;
using mpi::OpenCall;
using mpi::Role;
using mpi::Word;

/// Opens a frame for each MPI call that the preloaded library hands it.
class MpiProfiler final : public Tool, mpi::Observer, public mpi::Source {
 public:
  static ToolSpec spec() {
    return {"mpi-profiler",
            "Makes MPI's calls frames that the other tools show",
            {},
            "libkp_mpi_preload.so libkp_process_preload.so"};
  }

  explicit MpiProfiler(const Context& context)
      : Tool(context),
        mpi::Observer{observe, interrupt_call},
        preload_(static_cast<mpi::Preload*>(dlsym(RTLD_DEFAULT, mpi::kPreloadSymbol))) {
    if (preload_ != nullptr && preload_->table_size != mpi::kTable.size()) {
      run().warnings.warn(
          "mpi preload",
          "the preloaded libkp_mpi_preload.so is of another build, so MPI is not measured.");
      preload_ = nullptr;
    } else if (preload_ == nullptr && run().process.is_one_of_many()) {
      run().warnings.warn(
          "mpi preload",
          "MPI is not measured, since LD_PRELOAD does not name libkp_mpi_preload.so on this rank.");
    }
    run().services.offer<mpi::Source>(*this);
    if (preload_ == nullptr) return;
    if (const auto place = place_that_is_missing())
      run().head.set_rank(place->first, place->second);
    may_yet_see_calls_ = started_library() != nullptr;
    preload_->observer = this;
  }

  // A shared MPI that is merely loaded proves nothing: the program may have its own, linked
  // statically. One that has started is the program's, so a rank that is cut short before its first
  // call has missed none. A whole run with no call more likely went round the wrappers.
  Coverage coverage() const override {
    const bool is_reached = has_seen_calls_ || may_yet_see_calls_;
    if (is_reached && !preload_->has_second_library) return {};
    return {Basis::unknown,
            is_reached ? "MPI was not measured, since the program has two MPI libraries"
                       : "MPI was not measured, since no call reached the tools; they cannot "
                         "where it is linked statically"};
  }

  void prepare_report(Occasion occasion) override {
    if (!is_partial(occasion)) may_yet_see_calls_ = false;
    if (preload_ == nullptr || occasion != Occasion::finalize) return;
    learn_place();
    if (preload_->has_second_library)
      run().warnings.warn("two mpis", "the program has two MPI libraries; only one is measured.");
  }

 private:
  /// Nothing that we do may change the call's result.
  template <class Work>
  void guarded(Work work) {
    try {
      work();
    } catch (const std::exception& error) {
      run().warnings.warn("mpi call", "an MPI call was not measured ({}).", error.what());
    }
  }

  /// Null unless we know what its handles are. MPI may be loaded long after Kokkos has started.
  Library* started_library() {
    if (preload_->library == nullptr) return nullptr;
    std::call_once(first_look_, [&] {
      if (library_.emplace(*preload_).is_known())
        mpi::watch_for_fatal_errors(preload_->library, library_->scope(), run().head);
    });
    return library_->is_known() && library_->has_started() ? &*library_ : nullptr;
  }

  /// Some launchers tell a process its rank but not the job's size.
  std::optional<std::pair<int, int>> place_that_is_missing() {
    const Library* library = started_library();
    if (library == nullptr || run().process.rank_count) return std::nullopt;
    const auto place = library->place_in_job();
    return place && (place->second > 1 || run().process.rank) ? place : std::nullopt;
  }

  void learn_place() {
    const std::lock_guard lock(place_lock_);
    if (const auto place = place_that_is_missing())
      run().head.while_paused([&] { run().head.set_rank(place->first, place->second); });
  }

  [[gnu::noinline]] Library* prepare_for_calls() {
    if (!run().facts.is_under_way) return nullptr;
    Library* library = started_library();
    std::call_once(first_call_, [&] {
      buffer_listener_ = run().services.find<mpi::BufferListener>();
      if (buffer_listener_ != nullptr)
        awaited_ = std::make_unique<mpi::AwaitedBuffers>(*buffer_listener_);
      ledger_ = run().services.find<mpi::Ledger>();
      if (library_ && !library_->is_known())
        run().warnings.warn("mpi family",
                            "this MPI has the interface of neither Open MPI, MPICH nor the "
                            "standard; its calls are timed, but their bytes are unknown.");
      has_seen_calls_ = true;
    });
    if (library == nullptr) return nullptr;
    ready_library_.store(library, std::memory_order_release);
    learn_place();
    return library;
  }

  /// Runs `use` with the call's frame, if any tool keeps a ledger.
  template <class Use>
  void with_ledger(const OpenCall& open, Use use) {
    if (open.frame == 0 || ledger_ == nullptr) return;
    const Visit visit = run().head.enter();
    Thread* thread = visit.thread();
    if (thread != nullptr && !thread->stack.empty() && thread->stack.back().id == open.frame)
      use(thread->stack.back());
  }

  void note_unknown_size(const OpenCall& open) {
    with_ledger(open, [&](const Frame& it) { ++ledger_->tally_of(it).calls_of_unknown_size; });
  }

  void note_message(const OpenCall& open, int peer, std::uint64_t bytes) {
    with_ledger(open, [&](const Frame& it) {
      ledger_->add_message(it, peer >= 0 ? peer : mpi::Ledger::kSomePeer, bytes);
    });
  }

  /// A call that is refused sends nothing, but part of a message or of a file may have arrived.
  [[gnu::noinline]] void end_failed(OpenCall& open) {
    guarded([&] {
      if (open.call->moves_data() && open.call->role != Role::send) note_unknown_size(open);
      run().head.end_call(std::exchange(open.frame, 0), Traffic{});
    });
  }

  static void interrupt_call(Observer& self, OpenCall& open) {
    if (open.frame != 0) static_cast<MpiProfiler&>(self).end_failed(open);
  }

  [[gnu::always_inline]] void begin_call(const Call& call, const Arguments& arguments,
                                         const Library* library, OpenCall& open) {
    const bool may_wait_for_peer =
        library != nullptr && call.peer >= 0 &&
        (call.role == Role::send || call.role == Role::receive || call.role == Role::completion) &&
        library->is_world(arguments[call.communicator]);
    open.call = &call;
    open.frame = run().head.begin_call(
        call.name, {0, may_wait_for_peer ? mpi::as_int(arguments[call.peer]) : -1});
    if (KP_RARELY(open.frame != 0 && buffer_listener_ != nullptr)) {
      buffer_listener_->buffers_given(library != nullptr
                                          ? buffers_of(call, arguments, library->constants())
                                          : mpi::Buffers{0, 0, true});
    }
  }

  static int destination_of(const Call& call, const Arguments& arguments, Library& library) {
    if (call.role_when_started != Role::send && call.role != Role::exchange)
      return Library::kNobody;
    return library.rank_in_job(arguments[call.communicator], mpi::as_int(arguments[call.peer]));
  }

  [[gnu::noinline]] void remember_plan(const Call& call, const Arguments& arguments,
                                       Library& library, const OpenCall& open) {
    const mpi::Bytes bytes = bytes_of(call, arguments, library);
    const int peer = destination_of(call, arguments, library);
    const bool is_message = peer != Library::kNobody || call.role_when_started == Role::collective;
    mpi::Tally* arrivals = nullptr;
    if (call.role_when_started == Role::receive)
      with_ledger(open, [&](const Frame& frame) { arrivals = &ledger_->tally_of(frame); });
    requests_.add_persistent(
        library.handle_at(arguments[call.arity - 1]),
        bytes ? std::optional(mpi::Plan{*bytes, peer, is_message, arrivals}) : std::nullopt);
  }

  [[gnu::noinline]] std::uint64_t count_starts(const Call& call, const Arguments& arguments,
                                               const Library& library, const OpenCall& open) {
    const int count = call.arity == 1 ? 1 : mpi::as_int(arguments[0]);
    std::uint64_t bytes = 0;
    std::uint64_t messages = 0;
    bool is_known = true;
    for (int i = 0; i < count; ++i) {
      const Word request = library.handle_at(arguments[call.arity - 1], i);
      const auto plan = requests_.plan_of(request);
      is_known = is_known && plan.has_value();
      if (plan && plan->arrivals != nullptr) requests_.add_receive(request, *plan->arrivals);
      if (!plan || !plan->is_message) continue;
      ++messages;
      bytes += plan->bytes;
      if (plan->peer != Library::kNobody) note_message(open, plan->peer, plan->bytes);
    }
    with_ledger(open, [&](const Frame& frame) {
      mpi::Tally& tally = ledger_->tally_of(frame);
      tally.started_messages += messages;
      if (!is_known) ++tally.calls_of_unknown_size;
    });
    return bytes;
  }

  /// Of a call that has succeeded.
  [[gnu::always_inline]] Traffic traffic_of(const Call& call, const Arguments& arguments,
                                            Library& library, const OpenCall& open) {
    if (call.is_persistent()) {
      remember_plan(call, arguments, library, open);
      return {};
    }
    if (call.role == Role::start) return {count_starts(call, arguments, library, open)};
    if (call.has_later_size()) {
      if (call.peer >= 0 && mpi::as_int(arguments[call.peer]) == library.constants().no_process)
        return {};
      with_ledger(open, [&](const Frame& frame) {
        requests_.add_receive(library.handle_at(arguments[call.arity - 1]),
                              ledger_->tally_of(frame));
      });
      return {};
    }
    const mpi::Bytes bytes = bytes_of(call, arguments, library);
    const Traffic traffic{bytes.value_or(0), destination_of(call, arguments, library)};
    if (KP_RARELY(!bytes)) note_unknown_size(open);
    if (KP_RARELY(traffic.peer == Library::kStranger))
      note_message(open, traffic.peer, traffic.bytes);
    return traffic;
  }

  int observe_completion(Number number, const Call& call, mpi::Function next, Arguments& arguments,
                         const Library& library, OpenCall& open) {
    mpi::Completion completion(requests_, awaited_.get(), library, number, arguments);
    guarded([&] {
      completion.prepare();
      begin_call(call, arguments, &library, open);
    });
    const int result = mpi::invoke(next, arguments);
    guarded([&] {
      run().head.end_call(std::exchange(open.frame, 0), std::nullopt);
      completion.settle(result == 0);
    });
    return result;
  }

  int observe_other(Number number, const Call& call, mpi::Function next, Arguments& arguments,
                    Library* library, OpenCall& open) {
    mpi::Status status{};
    if (library != nullptr && call.payload.size.rule == mpi::Size::Rule::status &&
        arguments[call.arity - 1] == library->constants().no_status)
      arguments[call.arity - 1] = reinterpret_cast<Word>(status.data());
    guarded([&] {
      if (call.role != Role::bookkeeping) {
        begin_call(call, arguments, library, open);
      } else if (library != nullptr && arguments[0] != 0) {
        requests_.forget(library->handle_at(arguments[0]));
        if (awaited_ != nullptr) awaited_->forget(library->handle_at(arguments[0]));
      }
      if (call.role == Role::abort)
        mpi::note_first_abort(run().head, Cause::mpi_abort, mpi::as_int(arguments[1]));
    });
    const int result = mpi::invoke(next, arguments);
    if (result != 0) return result;
    guarded([&] {
      Traffic traffic;
      if (library == nullptr) {
        if (call.moves_data()) note_unknown_size(open);
      } else if (call.moves_data() || call.is_persistent()) {
        traffic = traffic_of(call, arguments, *library, open);
      } else if (number == Number::Comm_free || number == Number::Comm_disconnect ||
                 number == Number::Session_finalize) {
        library->forget_communicators();
      }
      run().head.end_call(std::exchange(open.frame, 0), traffic);
      if (KP_RARELY(awaited_ != nullptr && library != nullptr))
        awaited_->note_call(call, arguments, *library);
    });
    return result;
  }

  static int observe(Observer& self, Number number, mpi::Function next, Arguments& arguments,
                     OpenCall& open) {
    auto& tool = static_cast<MpiProfiler&>(self);
    const Call& call = mpi::kTable[static_cast<std::size_t>(number)];
    // The wrapper has judged that the earlier call is no longer on the stack.
    if (KP_RARELY(open.frame != 0)) tool.end_failed(open);
    open.depth = reinterpret_cast<Word>(&arguments);
    const AtScopeEnd also_if_the_call_throws([&] {
      if (KP_RARELY(open.frame != 0)) tool.end_failed(open);
      open.depth = 0;
    });
    Library* library = tool.ready_library_.load(std::memory_order_acquire);
    if (KP_RARELY(library == nullptr)) tool.guarded([&] { library = tool.prepare_for_calls(); });
    if (mpi::Completion::is_one(number) && library != nullptr &&
        (tool.requests_.has_receives() || tool.awaited_ != nullptr))
      return tool.observe_completion(number, call, next, arguments, *library, open);
    return tool.observe_other(number, call, next, arguments, library, open);
  }

  mpi::Preload* preload_;
  std::once_flag first_look_;
  std::optional<Library> library_;
  std::once_flag first_call_;
  std::atomic<Library*> ready_library_{nullptr};
  std::atomic<bool> has_seen_calls_{false};
  std::atomic<bool> may_yet_see_calls_{false};
  mpi::BufferListener* buffer_listener_ = nullptr;
  std::unique_ptr<mpi::AwaitedBuffers> awaited_;
  mpi::Ledger* ledger_ = nullptr;
  std::mutex place_lock_;
  mpi::OpenRequests requests_;
};

}  // namespace
}  // namespace kp

KP_DEFINE_TOOL(kp::MpiProfiler)
