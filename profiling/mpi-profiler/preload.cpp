// The preloaded library. Every process of a job inherits it, so it needs nothing but the C library.
// Until the tool arrives it only passes calls on.
#include "preload.hpp"

#include <cerrno>
#include <cstdio>
#include <cstring>
#include <utility>

#include "binding.hpp"

namespace kp::mpi {

// MPI_Init and MPI_Initialized are left out, since programs look for them to learn if MPI is there.
Preload kp_mpi_preload_v2{kTable.size()};

namespace {

[[gnu::tls_model("initial-exec")]] __thread OpenCall t_open{};

// An error handler may jump out of the call, so MPI gets a stand-in that ends the frame first. The
// arguments after the second are each library's own.
using Handler = void (*)(Word, Word, Word, Word, Word, Word);
constexpr std::size_t kMostHandlers = 64;
std::array<std::atomic<Word>, kMostHandlers> g_handlers{};

[[gnu::noinline]] void run_handler(Word handler, const std::array<Word, 6>& it) {
  const Word depth = std::exchange(t_open.depth, 0);
  Observer* observer = kp_mpi_preload_v2.observer;
  if (observer != nullptr && depth != 0) observer->interrupt(*observer, t_open);
  // NOLINTNEXTLINE(performance-no-int-to-ptr)
  reinterpret_cast<Handler>(handler)(it[0], it[1], it[2], it[3], it[4], it[5]);
  t_open.depth = depth;
}

template <std::size_t Index>
void stand_in(Word a, Word b, Word c, Word d, Word e, Word f) {
  run_handler(g_handlers[Index], {a, b, c, d, e, f});
}

template <std::size_t... Index>
Word stand_in_for(Word handler, std::index_sequence<Index...> /*all*/) {
  const std::array<Word, kMostHandlers> stand_ins{reinterpret_cast<Word>(stand_in<Index>)...};
  for (std::size_t i = 0; handler != 0 && i < kMostHandlers && handler != stand_ins[i]; ++i) {
    Word known = 0;
    if (g_handlers[i].compare_exchange_strong(known, handler) || known == handler)
      return stand_ins[i];
  }
  return handler;
}

[[gnu::always_inline]] inline int observe(Number call, Function next, Arguments& arguments) {
  Observer* observer = kp_mpi_preload_v2.observer.load(std::memory_order_acquire);
  if (observer == nullptr || reinterpret_cast<Word>(&arguments) < t_open.depth)
    return invoke(next, arguments);
  return observer->around(*observer, call, next, arguments, t_open);
}

// Sessions are mostly opened before the tool arrives. A later wrapper brings the call by again.
[[gnu::tls_model("initial-exec")]] __thread bool t_is_in_session_call = false;

int follow_session(Number call, Function next, Arguments& arguments) {
  if (std::exchange(t_is_in_session_call, true)) return invoke(next, arguments);
  Preload& state = kp_mpi_preload_v2;
  if (call == Number::Session_finalize) state.only_session = 0;
  const int result = observe(call, next, arguments);
  t_is_in_session_call = false;
  if (result == 0 && call == Number::Session_finalize) --state.open_sessions;
  if (result != 0 || call == Number::Session_finalize) return result;

  // A handle has four bytes or eight, and those that follow a short one mean nothing.
  Word handle = 0;
  const bool ends_page = (arguments[2] + sizeof(int)) % 4096 == 0;
  std::memcpy(&handle, as_pointer<void>(arguments[2]), ends_page ? sizeof(int) : sizeof(Word));
  state.only_session = ++state.open_sessions == 1 ? handle : 0;
  return result;
}

[[gnu::noinline]] int keep_books(Number call, Function next, Arguments& arguments) {
  if (call == Number::Session_init || call == Number::Session_finalize)
    return follow_session(call, next, arguments);
  if (call == Number::Abort) {
    t_open.depth = 0;  // It counts from within another call too.
    return observe(call, next, arguments);
  }
  arguments[0] = stand_in_for(arguments[0], std::make_index_sequence<kMostHandlers>());
  return invoke(next, arguments);
}

[[gnu::noinline]] int pass_on(Name name, Arguments& arguments, const char* symbol,
                              const void* caller) {
  const std::atomic<void*>& destination = g_destinations[name.index()];
  void* next = destination.load(std::memory_order_acquire);
  if (next == nullptr) {
    const int saved = errno;
    next = bind_late(name, symbol, caller);
    errno = saved;
    if (next == nullptr) {
      std::fprintf(stderr, "KokkosP: warning: %s was called, but no library defines it.\n", symbol);
      return 1;
    }
    if (destination != next) return invoke(reinterpret_cast<Function>(next), arguments);
  }
  const auto function = reinterpret_cast<Function>(next);
  return name.number >= Number::Session_finalize ? keep_books(name.number, function, arguments)
                                                 : observe(name.number, function, arguments);
}

}  // namespace

// Open MPI's Fortran layer calls the PMPI_ names directly. Words of the stack beyond a call's own
// arguments are not read, since the stack may end there.
// NOLINTBEGIN(bugprone-macro-parentheses, readability-identifier-naming, misc-redundant-expression)
#define KP_WRAPPER(symbol, name, is_shifted, arity)                                              \
  extern "C" [[gnu::visibility("default")]] int symbol(Word a, Word b, Word c, Word d, Word e,   \
                                                       Word f, Word g, Word h, Word i, Word j,   \
                                                       Word k, Word l, Word m) {                 \
    Arguments arguments{a,                                                                       \
                        b,                                                                       \
                        c,                                                                       \
                        d,                                                                       \
                        e,                                                                       \
                        f,                                                                       \
                        arity > 6 ? g : 0,                                                       \
                        arity > 7 ? h : 0,                                                       \
                        arity > 8 ? i : 0,                                                       \
                        arity > 9 ? j : 0,                                                       \
                        arity > 10 ? k : 0,                                                      \
                        arity > 11 ? l : 0,                                                      \
                        arity > 12 ? m : 0};                                                     \
    return pass_on({Number::name, is_shifted}, arguments, #symbol, __builtin_return_address(0)); \
  }
#define KP_BOTH_WRAPPERS(name, role, arity, ...) \
  KP_WRAPPER(MPI_##name, name, false, arity) KP_WRAPPER(PMPI_##name, name, true, arity)
KP_MPI_CALLS(KP_BOTH_WRAPPERS)
// NOLINTEND(bugprone-macro-parentheses, readability-identifier-naming, misc-redundant-expression)

}  // namespace kp::mpi
