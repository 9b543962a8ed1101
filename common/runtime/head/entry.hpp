// The way from an export into the tools. No exception comes back out, and `errno` survives.
#pragma once

#include <atomic>
#include <cerrno>
#include <optional>

#include "runtime/head/relays.hpp"
#include "runtime/head/session.hpp"
#include "runtime/head/table_watch.hpp"

namespace kp {

/// The kinds of event that the tools want, and those that must first go through a relay. One load
/// tells an event which way to go, and lets one that is neither return at once. Async-signal-safe.
class WantedEvents {
 public:
  /// Where the relayed kinds are in the gate.
  static constexpr KindSet relayed(KindSet kinds) { return kinds << kShift; }

  /// Holds the kinds that go straight to the tools, and the `relayed` ones.
  KindSet gate() const { return gate_.load(std::memory_order_relaxed); }

  operator KindSet() const { return kinds_; }  // NOLINT(google-explicit-constructor)
  WantedEvents& operator=(KindSet kinds) {
    kinds_ = kinds;
    publish();
    return *this;
  }
  WantedEvents& operator|=(KindSet kinds) {
    kinds_ |= kinds;
    publish();
    return *this;
  }
  void set_relayed(KindSet kinds) {
    relayed_ = kinds;
    publish();
  }

 private:
  static constexpr unsigned kShift = 16;
  static_assert(kKindCount <= kShift);

  void publish() {
    const auto right_gate = [this] {
      return kinds_ != 0 ? (kinds_ & ~relayed_) | relayed(relayed_) : 0;
    };
    // Another thread may be doing the same.
    while (gate_ != right_gate()) gate_ = right_gate();
  }

  std::atomic<KindSet> gate_{0};
  std::atomic<KindSet> kinds_{0};
  std::atomic<KindSet> relayed_{0};
};

inline std::atomic<Session*> g_session{nullptr};
inline WantedEvents g_wanted;
/// Where calls are timed by sample: the thread that started the run, which is then found without a
/// look at the session. Else null.
inline std::atomic<Thread*> g_first_thread{nullptr};
/// For metadata, which has no kind of its own.
inline constexpr KindSet kWhileRunning = bit(Kind::root);

template <class Action>
void guarded(Action action) {
  const int saved = errno;
  try {
    action();
  } catch (...) {
    write_to(stderr, "KokkosP: warning: the tools failed (" + describe_exception() +
                         "); their results may be incomplete.\n");
  }
  errno = saved;
}

template <class Action>
void with_session(Action action) {
  if (Session* session = g_session) guarded([&] { action(*session); });
}

/// What `kokkosp_init_library` does, for the given tools or else the user's list.
void begin_session(int sequence, std::uint64_t version, std::optional<Selection> selection);

/// Makes the tools, if that is still to do.
void start_now();

void write_last_reports(Occasion occasion);

/// This library's own `kokkosp_*` functions.
Callbacks own_callbacks();

/// Makes the tools if that is still to do, and waits out a pause. Null if the event is to be
/// dropped.
Thread* enter_slowly(KindSet kinds);
[[gnu::noinline]] void warn_of_lost_event();
[[gnu::noinline]] bool start_meter(Thread& thread);
[[gnu::noinline]] void stop_meter(Thread& thread);

/// Gives a call that a foreign tool made to its own export back to it. Such a call lands here,
/// since Kokkos opens the head so that its symbols come before those of later libraries.
template <auto Member, class... Args>
bool hand_back(Args... args) {
  const Callbacks* tool = running_foreign_tool();
  if (tool != nullptr && tool->*Member != nullptr) (tool->*Member)(args...);
  return tool != nullptr;
}

/// A callback that is an event: `Handle` runs inside the tools, if any wants one of `Kinds`, unless
/// `Quick` has dealt with it.
template <KindSet Kinds, auto Handle, auto Quick = nullptr>
struct Event {
  template <auto Member, class... Args>
  [[gnu::always_inline]] static void call(Args... args) {
    if (const KindSet gate = g_wanted.gate(); (gate & Kinds) != 0) {
      enter<Member>(args...);
    } else if (KP_RARELY((gate & WantedEvents::relayed(Kinds)) != 0)) {
      enter_by_relay<Member>(args...);
    }
  }

 private:
  template <auto Member, class... Args>
  [[gnu::noinline]] static void enter_by_relay(Args... args) {
    if (!is_called_from_within(Kinds)) return (kBareRelays.*Member)(args...);
    if ((g_wanted & Kinds) != 0) enter<Member>(args...);
  }

  template <auto Member, class... Args>
  [[gnu::always_inline]] static void enter(Args... args) {
    if constexpr (!std::is_null_pointer_v<decltype(Quick)>) {
      if (g_first_thread.load(std::memory_order_relaxed) != nullptr)
        return enter_as<true, Member>(args...);
    }
    enter_as<false, Member>(args...);
  }

  template <bool IsSampled, auto Member, class... Args>
  [[gnu::noinline, gnu::hot]] static void enter_as(Args... args) {
    Thread* thread = IsSampled ? g_first_thread.load(std::memory_order_acquire) : nullptr;
    if (thread == nullptr || KP_RARELY(!thread->is_own()))
      thread = g_session.load(std::memory_order_acquire)->run.threads.caller();
    if (KP_RARELY(thread == nullptr || !thread->try_enter())) {
      if (hand_back<Member>(args...)) return;
      thread = enter_slowly(Kinds);
      if (thread == nullptr) return;
    }
    thread->event_base = __builtin_frame_address(0);
    Frames::answer_any_tick(*thread);
    // A metered event runs the very code of the others, or its cost would not be theirs.
    const bool is_metered = KP_RARELY(thread->cost.is_due()) && start_meter(*thread);
    if constexpr (!IsSampled) {
      handle(*thread, args...);
    } else if (KP_RARELY(!Quick(*thread, args...))) {
      handle_apart(*thread, args...);
    }
    if (KP_RARELY(is_metered)) stop_meter(*thread);
    thread->leave();
  }

  template <class... Args>
  [[gnu::noinline]] static void handle_apart(Thread& thread, Args... args) {
    handle(thread, args...);
  }

  template <class... Args>
  [[gnu::always_inline]] static void handle(Thread& thread, const Args&... args) {
    const int saved = *thread.error_number;
    try {
      Handle(*g_session.load(std::memory_order_acquire), thread, args...);
    } catch (const RunIsOver&) {  // NOLINT(bugprone-empty-catch): the event no longer matters.
    } catch (...) {
      warn_of_lost_event();
    }
    *thread.error_number = saved;
  }
};

/// A callback about the life cycle, which runs outside the tools.
template <auto Handle>
struct Step {
  template <auto Member, class... Args>
  static void call(Args... args) {
    if (!hand_back<Member>(args...)) Handle(args...);
  }
};

inline const char* text(const char* label) { return label != nullptr ? label : ""; }

}  // namespace kp
