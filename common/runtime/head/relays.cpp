#include "runtime/head/relays.hpp"

#include <pthread.h>

#include <algorithm>
#include <map>
#include <mutex>
#include <tuple>
#include <utility>

#include "runtime/base/scope.hpp"
#include "runtime/head/entry.hpp"
#include "runtime/head/table_watch.hpp"
#include "runtime/kokkos/names.hpp"

namespace kp {
namespace {

/// For each slot. The first stands for nothing.
constexpr std::size_t kRelayCount = 16;
constexpr const char* kFenceBeforeCallback =
    "Kokkos::Tools::invoke_kokkosp_callback: Kokkos Profile Tool Fence";

// These outlive the session: the program's callbacks run after it, and in a forked child.
std::array<std::array<std::atomic<std::uintptr_t>, kRelayCount>, kSlotCount> g_theirs{};
std::atomic<FenceFunction> g_fence_for_theirs{nullptr};

/// An event on its way through the program's callbacks, which may call relays that they saved.
struct Passage {
  std::uintptr_t frame;  // Of the first relay; 0 if there is no such event.
  std::uint64_t digest;  // Of its arguments.
  std::uint32_t relays;  // That it has been through.
  std::uint8_t first;
  std::uint8_t depth;
};

/// Kokkos carries one id from a begin to its end. That is the program's, so ours waits here.
struct OpenId {
  Slot begin;
  std::uint64_t theirs;
  std::uint64_t ours;
};

struct RelayThread {
  std::array<Passage, kSlotCount> passages;
  std::array<OpenId, 32> open;  // The oldest drop out, since a kernel that throws has no end.
  std::size_t open_count;
};

// On the heap, since a static program on Arm cannot open a library with this much thread-local
// storage. A key's destructor, unlike a thread_local's, leaves it to the callbacks at `exit`.
RelayThread& relay_thread() {
  static const pthread_key_t key = [] {
    pthread_key_t made{};
    pthread_key_create(&made, [](void* own) { delete static_cast<RelayThread*>(own); });
    return made;
  }();
  auto* own = static_cast<RelayThread*>(pthread_getspecific(key));
  if (own == nullptr) pthread_setspecific(key, own = new RelayThread{});
  return *own;
}

thread_local KindSet t_calling = 0;  // The kind whose export a relay is calling.
thread_local bool t_is_fencing = false;

constexpr bool has_id(Slot slot) {
  return slot >= Slot::begin_parallel_for && slot <= Slot::end_fence;
}
constexpr Slot begin_of(Slot slot) {
  return static_cast<Slot>(index_of(slot) -
                           (index_of(slot) - index_of(Slot::begin_parallel_for)) % 2);
}
constexpr Slot end_of(Slot slot) { return static_cast<Slot>(index_of(begin_of(slot)) + 1); }

bool was_replaced(Slot slot) { return g_theirs[index_of(slot)][1] != 0; }
bool shares_ids(Slot slot) { return was_replaced(begin_of(slot)) || was_replaced(end_of(slot)); }

void keep_id(Slot begin, std::uint64_t theirs, std::uint64_t ours) {
  RelayThread& own = relay_thread();
  if (own.open_count == own.open.size()) {
    std::rotate(own.open.begin(), own.open.begin() + 1, own.open.end());
    --own.open_count;
  }
  own.open[own.open_count++] = {begin, theirs, ours};
}

/// 0, which ends nothing, if its begin was missed.
std::uint64_t take_id(Slot begin, std::uint64_t theirs) {
  RelayThread& own = relay_thread();
  for (std::size_t index = own.open_count; index-- > 0;) {
    if (own.open[index].begin != begin || own.open[index].theirs != theirs) continue;
    const std::uint64_t ours = own.open[index].ours;
    for (--own.open_count; index < own.open_count; ++index) own.open[index] = own.open[index + 1];
    return ours;
  }
  // One that began before the program took the callback has our id.
  bool is_open = false;
  with_session([&](Session& session) {
    const Visit visit(session.run.threads);
    is_open = visit.thread() != nullptr &&
              std::any_of(visit.thread()->stack.rbegin(), visit.thread()->stack.rend(),
                          [&](const Frame& frame) {
                            return frame.id == theirs && contains(kinds_of(begin), frame.kind());
                          });
  });
  return is_open ? theirs : 0;
}

/// Our id for the section that Kokkos knows by the program's. `ours` is given as it is made.
std::uint32_t section_id(std::uint32_t theirs, std::optional<std::uint32_t> ours = {}) {
  static auto* const ids = new std::map<std::uint32_t, std::uint32_t>;
  std::uint32_t id = theirs;
  with_session([&](Session& session) {
    const std::lock_guard lock(session.run.rare_events);
    if (ours) (*ids)[theirs] = *ours;
    if (const auto known = ids->find(theirs); known != ids->end()) id = known->second;
  });
  return id;
}

bool is_in_fence_of_ours() {
  Session* session = g_session;
  const Thread* thread = session != nullptr ? session->run.threads.caller() : nullptr;
  return thread != nullptr && thread->fencing;
}

std::uint64_t digest_of(const SpaceHandle& /*space*/) { return 0; }
std::uint64_t digest_of(std::uint64_t number) { return number; }
std::uint64_t digest_of(const void* pointer) { return reinterpret_cast<std::uintptr_t>(pointer); }

template <Slot S, auto Member, class Function>
struct RelaysOf;

template <Slot S, auto Member, class... Args>
struct RelaysOf<S, Member, void (*)(Args...)> {
  template <std::size_t Index>
  static void entry(Args... args) {
    relay(Index, args...);
  }

  /// Null for a callback that only starts the run.
  template <std::size_t... Indices>
  static constexpr std::array<void (*)(Args...), kRelayCount> entries(
      std::index_sequence<Indices...> /*all*/) {
    if constexpr (kinds_of(S) != 0) return {entry<Indices>...};
    return {};
  }
  static constexpr auto at(std::size_t index) {
    return entries(std::make_index_sequence<kRelayCount>())[index];
  }

 private:
  static constexpr bool kBegins = (has_id(S) && S == begin_of(S)) ||
                                  S == Slot::push_profile_region || S == Slot::begin_deep_copy ||
                                  S == Slot::create_profile_section;

  [[gnu::noinline]] static void relay(std::size_t index, Args... args) {
    constexpr std::uint8_t kDeepest = 8;
    Passage& passage = relay_thread().passages[index_of(S)];
    Passage here{reinterpret_cast<std::uintptr_t>(__builtin_frame_address(0)), 0, 1U << index,
                 static_cast<std::uint8_t>(index), 0};
    ((here.digest = (here.digest + digest_of(args)) * kGoldenRatio), ...);
    // A callback that jumped out has left its passage behind, further down the stack.
    if (passage.frame > here.frame) {
      if ((passage.relays & here.relays) == 0) {
        passage.relays |= here.relays;
        return call_theirs(index, args...);
      }
      // A callback that saved the relay which stands for itself would be called without end.
      if (index != passage.first || here.digest == passage.digest || passage.depth == kDeepest)
        return;
      here.depth = static_cast<std::uint8_t>(passage.depth + 1);
    }

    const void* freed = nullptr;
    if constexpr (S == Slot::deallocate_data) freed = std::get<2>(std::tie(args...));
    // If theirs was in the table itself, it has had the event and is the caller.
    if (watch_table(S, freed) == g_theirs[index_of(S)][index]) index = 0;
    const auto theirs = [&] {
      const ValueFor on_its_way(passage, here);
      call_theirs(index, args...);
    };
    if (index != 0 && (kinds_of(S) & (kKernels | kRegions)) != 0) {
      const ValueFor fencing(t_is_fencing, true);
      g_fence_for_theirs.load()(0);
    }
    // The program's callbacks are no part of the frame, and its last one may still send events.
    const bool is_theirs_first = kBegins || S == Slot::finalize_library;
    if (is_theirs_first) theirs();
    {
      const ValueFor no_passage(passage, Passage{});
      call_ours(args...);
    }
    if (!is_theirs_first) theirs();
  }

  // UBSan would object that Kokkos's C structs, which have our layout, have other names.
  __attribute__((no_sanitize("undefined"))) static void call_theirs(std::size_t index,
                                                                    Args... args) {
    // NOLINTNEXTLINE(performance-no-int-to-ptr)
    const auto theirs = reinterpret_cast<void (*)(Args...)>(g_theirs[index_of(S)][index].load());
    if (theirs == nullptr || (kinds_of(S) == kFences && is_in_fence_of_ours())) return;
    if constexpr (S == Slot::begin_fence) {
      const char*& label = std::get<0>(std::tie(args...));
      if (t_is_fencing && is_tool_fence(text(label))) label = kFenceBeforeCallback;
    }
    theirs(args...);
  }

  // Inlined, since a stack is kept only to a certain depth, and the user's line lies beyond ours.
  [[gnu::always_inline]] static void call_export(Args... args) {
    static const auto ours = own_callbacks().*Member;
    const ValueFor calling(t_calling, kinds_of(S));
    ours(args...);
  }

  [[gnu::always_inline]] static void call_ours(Args... args) {
    [[maybe_unused]] const std::tuple<Args&...> own{args...};
    if constexpr (has_id(S) && kBegins) {
      if (!shares_ids(S)) return call_export(args...);
      std::uint64_t ours = 0;
      const std::uint64_t* theirs = std::exchange(std::get<2>(own), &ours);
      call_export(args...);
      return keep_id(S, *theirs, ours);
    } else if constexpr (has_id(S)) {
      if (shares_ids(S)) std::get<0>(own) = take_id(begin_of(S), std::get<0>(own));
    } else if constexpr (S == Slot::create_profile_section) {
      if (!was_replaced(S)) return call_export(args...);
      std::uint32_t ours = 0;
      const std::uint32_t* theirs = std::exchange(std::get<1>(own), &ours);
      call_export(args...);
      return static_cast<void>(section_id(*theirs, ours));
    } else if constexpr (kinds_of(S) == kSections) {
      std::get<0>(own) = section_id(std::get<0>(own));
    }
    call_export(args...);
  }
};

#define KP_RELAYS(name) RelaysOf<Slot::name, &Callbacks::name, decltype(Callbacks::name)>

std::uintptr_t address_of_relay(Slot slot, std::size_t index) {
#define KP_ADDRESS(name, field, parameters, arguments) \
  if (slot == Slot::name) return reinterpret_cast<std::uintptr_t>(KP_RELAYS(name)::at(index));
  KP_CALLBACKS(KP_ADDRESS)
#undef KP_ADDRESS
  return 0;
}

}  // namespace

#define KP_BARE(name, field, parameters, arguments) KP_RELAYS(name)::at(0),
const Callbacks kBareRelays{KP_CALLBACKS(KP_BARE)};
#undef KP_BARE
#undef KP_RELAYS

std::uintptr_t relay_for(Slot slot, std::uintptr_t theirs) {
  for (std::size_t index = 1; index < kRelayCount; ++index) {
    std::atomic<std::uintptr_t>& known = g_theirs[index_of(slot)][index];
    if (known == 0) known = theirs;
    if (known == theirs) return address_of_relay(slot, index);
  }
  return 0;
}

bool is_relay(Slot slot, std::uintptr_t entry) {
  for (std::size_t index = 1; index < kRelayCount; ++index) {
    if (address_of_relay(slot, index) == entry) return true;
  }
  return false;
}

void relay_fences_with(FenceFunction fence) { g_fence_for_theirs = fence; }

bool is_called_from_within(KindSet kinds) {
  return (std::exchange(t_calling, 0) & kinds) != 0 || running_foreign_tool() != nullptr;
}

}  // namespace kp
