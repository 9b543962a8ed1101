// Every process of a job inherits this library, so it needs nothing but the C library. Until a head
// arrives it only passes calls on.
#include <fcntl.h>

#include <cerrno>

#include "support/process-preload/next.hpp"

namespace kp {
namespace {

using Handler = void (*)(int);

using NextExit = Next<void (*)(int)>;
using NextSignal = Next<Handler (*)(int, Handler)>;

Next<SetAction> g_sigaction{"sigaction"};
NextSignal g_signal{"signal"};
NextSignal g_strict_signal{"__sysv_signal"};
NextExit g_exit{"_exit"};
NextExit g_quick_exit{"quick_exit"};
Next<int (*)(void*)> g_dlclose{"dlclose"};

int next_sigaction(int signal, const struct sigaction* action, struct sigaction* earlier) {
  return (*g_sigaction)(signal, action, earlier);
}

[[gnu::constructor]] void prepare() {
  const int saved = errno;
  for (int descriptor = 0; descriptor < 3; ++descriptor)
    g_hooks.was_closed_at_start[descriptor] = fcntl(descriptor, F_GETFD) < 0;
  // Later they may be needed in a signal handler or after `vfork`, where `dlsym` is not safe.
  *g_sigaction, *g_signal, *g_strict_signal, *g_exit, *g_quick_exit, *g_dlclose;
  errno = saved;
}

bool is_taken(int signal, const struct sigaction* action, struct sigaction* earlier) {
  const auto take = g_hooks.take_action.load();
  return take != nullptr && take(signal, action, earlier);
}

Handler set_handler(NextSignal& next, int signal, Handler handler, unsigned flags) {
  struct sigaction action {};
  struct sigaction earlier {};
  action.sa_handler = handler;
  action.sa_flags = static_cast<int>(flags);
  return handler != SIG_ERR && is_taken(signal, &action, &earlier) ? earlier.sa_handler
                                                                   : (*next)(signal, handler);
}

[[noreturn]] void leave(NextExit& next, int status) {
  if (const auto before_exit = g_hooks.before_exit.load()) before_exit(status);
  (*next)(status);
  __builtin_unreachable();
}

}  // namespace

ProcessHooks g_hooks{{}, next_sigaction, {nullptr}, {nullptr}, {nullptr}, {0}};

// The C library's headers declare these names with other attributes in each release, so ours differ
// and only the symbols agree.
#pragma GCC visibility push(default)
ProcessHooks* hooks() asm("kp_process_hooks_v2");
int own_sigaction(int, const struct sigaction*, struct sigaction*) asm("sigaction");
Handler own_signal(int, Handler) asm("signal");
Handler own_strict_signal(int, Handler) asm("__sysv_signal");  // `signal` in strict ISO C.
void own_exit(int) asm("_exit");
void own_iso_exit(int) asm("_Exit");
void own_quick_exit(int) asm("quick_exit");
int own_dlclose(void*) asm("dlclose");
#pragma GCC visibility pop

ProcessHooks* hooks() { return &g_hooks; }

int own_sigaction(int signal, const struct sigaction* action, struct sigaction* earlier) {
  return is_taken(signal, action, earlier) ? 0 : next_sigaction(signal, action, earlier);
}

Handler own_signal(int signal, Handler handler) {
  return set_handler(g_signal, signal, handler, SA_RESTART);
}

Handler own_strict_signal(int signal, Handler handler) {
  return set_handler(g_strict_signal, signal, handler, SA_RESETHAND | SA_NODEFER);
}

int own_dlclose(void* library) {
  const int result = (*g_dlclose)(library);
  ++g_hooks.unloads;
  return result;
}

void own_exit(int status) { leave(g_exit, status); }
void own_iso_exit(int status) { leave(g_exit, status); }
void own_quick_exit(int status) { leave(g_quick_exit, status); }

}  // namespace kp
