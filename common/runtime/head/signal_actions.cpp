#include "runtime/head/signal_actions.hpp"

#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <mutex>

#include "runtime/base/process_hooks.hpp"
#include "runtime/base/shelter.hpp"
#include "runtime/base/spin_lock.hpp"
#include "runtime/base/vendor_library.hpp"
#include "runtime/io/background_thread.hpp"

// Not `makecontext`, since unwinding must lead back to the stack that was left.
extern "C" void kp_call_on_stack(void* argument, void (*work)(void*), char* top);
#define KP_CALL_ON_STACK(body)                                              \
  asm(".pushsection .text; .p2align 2; .type kp_call_on_stack, %function\n" \
      ".globl kp_call_on_stack; .hidden kp_call_on_stack\n"                 \
      "kp_call_on_stack: .cfi_startproc\n" body "\nret; .cfi_endproc; .popsection")
#if defined(__x86_64__)
KP_CALL_ON_STACK(R"(
  push %rbp; mov %rsp, %rbp
  .cfi_def_cfa %rbp, 16; .cfi_offset %rbp, -16
  mov %rdx, %rsp; call *%rsi
  leave)");
#elif defined(__aarch64__)
KP_CALL_ON_STACK(R"(
  stp x29, x30, [sp, -16]!; mov x29, sp
  .cfi_def_cfa x29, 16; .cfi_offset x29, -16; .cfi_offset x30, -8
  mov sp, x2; blr x1
  mov sp, x29; ldp x29, x30, [sp], 16)");
#else
void kp_call_on_stack(void* argument, void (*work)(void*), char* /*top*/) { work(argument); }
#endif

namespace kp {
namespace {

using Action = struct sigaction;

SignalHandler g_own_handler = nullptr;
SetAction g_set_action = sigaction;
ProcessHooks* g_action_hooks = nullptr;
pid_t g_watched_process = 0;
SpinLock g_actions_lock;
std::array<Action, NSIG> g_programs_actions;

/// No handler can interrupt the holder, so handlers may take it too.
struct ActionsLocked {
  SignalsBlocked blocked;
  std::lock_guard<SpinLock> lock{g_actions_lock};
};

bool is_watched(int signal) {
  const SignalKind kind = kind_of_signal(signal);
  // Libraries that look for an unused signal must find the others free.
  return kind == SignalKind::other ? sees_later_handlers() : kind != SignalKind::unwatched;
}

Action as_the_program_sees(int signal) {
  Action current{};
  g_set_action(signal, nullptr, &current);
  return current.sa_sigaction == g_own_handler ? g_programs_actions[signal] : current;
}

void put_before(int signal, const Action& programs) {
  g_programs_actions[signal] = programs;
  const SignalKind kind = kind_of_signal(signal);
  const bool is_handled = programs.sa_handler != SIG_DFL;
  Action action = programs;
  if (programs.sa_handler != SIG_IGN && !(is_handled && kind == SignalKind::other)) {
    action.sa_sigaction = g_own_handler;
    action.sa_flags = SA_SIGINFO | (kind == SignalKind::fault ? SA_ONSTACK : 0) |
                      (is_handled ? programs.sa_flags & (SA_RESTART | SA_NODEFER | SA_ONSTACK)
                                  : SA_RESTART | SA_ONSTACK);
  }
  g_set_action(signal, &action, nullptr);
}

bool take_action(int signal, const Action* action, Action* earlier) {
  if (!is_watched(signal)) return false;
  const Action wanted = action != nullptr ? *action : Action{};
  Action before{};
  if (getpid() == g_watched_process) {
    const ActionsLocked locked;
    before = as_the_program_sees(signal);
    if (action != nullptr) put_before(signal, wanted);
  } else {  // After `vfork`, the child shares our memory but has actions of its own.
    before = as_the_program_sees(signal);
    if (action != nullptr) g_set_action(signal, &wanted, nullptr);
  }
  if (earlier != nullptr) *earlier = before;
  return true;
}

constexpr std::size_t kRoomForOurWork = 256U << 10U;

struct Move {
  void (*work)(void*);
  void* argument;
  stack_t programs;
};

// A nested signal would otherwise start at the top of the program's stack, which is in use.
void work_elsewhere(void* data) {
  Move& move = *static_cast<Move*>(data);
  const stack_t none{nullptr, SS_DISABLE, 0};
  sigaltstack(&none, nullptr);
  move.work(move.argument);
  move.programs.ss_flags &= ~SS_ONSTACK;
  sigaltstack(&move.programs, nullptr);
}

}  // namespace

SignalKind kind_of_signal(int signal) {
  const auto is_among = [&](auto... signals) { return (... || (signal == signals)); };
  if (is_among(SIGTERM, SIGINT, SIGHUP, SIGXCPU)) return SignalKind::stop;
  if (is_among(SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGABRT)) return SignalKind::fault;
  if (is_among(SIGQUIT, SIGTRAP, SIGSYS, SIGPIPE, SIGXFSZ, SIGALRM, SIGVTALRM, SIGUSR1, SIGUSR2))
    return SignalKind::other;
  return SignalKind::unwatched;
}

void mask_faults(int how) {
  sigset_t faults;
  sigemptyset(&faults);
  for (int signal = 1; signal < NSIG; ++signal) {
    if (kind_of_signal(signal) == SignalKind::fault) sigaddset(&faults, signal);
  }
  pthread_sigmask(how, &faults, nullptr);
}

void stand_in_front(SignalHandler handler) {
  g_own_handler = handler;
  g_watched_process = getpid();
  // A sanitizer that is linked into the program comes before the preloaded library, and keeps a
  // table of handlers of its own.
  if (ProcessHooks* hooks = process_hooks();
      hooks != nullptr && are_in_one_object(hooks, dlsym(RTLD_DEFAULT, "sigaction"))) {
    g_action_hooks = hooks;
    g_set_action = hooks->next_sigaction;
  }
  const ActionsLocked locked;
  if (g_action_hooks != nullptr) g_action_hooks->take_action = take_action;
  for (int signal = 1; signal < NSIG; ++signal) {
    if (is_watched(signal)) put_before(signal, as_the_program_sees(signal));
  }
}

void step_aside() {
  if (g_own_handler == nullptr) return;
  g_actions_lock.unlock();  // Its holder has not come along.
  if (g_action_hooks != nullptr) g_action_hooks->take_action = nullptr;
  for (int signal = 1; signal < NSIG; ++signal) {
    if (is_watched(signal) && is_in_front(signal))
      g_set_action(signal, &g_programs_actions[signal], nullptr);
  }
}

bool sees_later_handlers() { return g_action_hooks != nullptr; }

bool is_in_front(int signal) {
  Action current{};
  g_set_action(signal, nullptr, &current);
  return current.sa_sigaction == g_own_handler;
}

bool has_own_handler(int signal) {
  const ActionsLocked locked;
  return g_programs_actions[signal].sa_handler != SIG_DFL;
}

void pass_on(int signal, siginfo_t* info, void* context) {
  Action action{};
  {
    const ActionsLocked locked;
    action = g_programs_actions[signal];
    if ((action.sa_flags & SA_RESETHAND) != 0) g_programs_actions[signal].sa_handler = SIG_DFL;
  }
  if (action.sa_handler == SIG_IGN) return;
  if (action.sa_handler == SIG_DFL) return die_of(signal);
  if ((action.sa_flags & SA_SIGINFO) != 0) return action.sa_sigaction(signal, info, context);
  action.sa_handler(signal);
}

void take_over(int signal) {
  const ActionsLocked locked;
  put_before(signal, Action{});
}

void die_of(int signal) {
  const Action by_default{};
  g_set_action(signal, &by_default, nullptr);
  sigset_t only;
  sigemptyset(&only);
  sigaddset(&only, signal);
  raise(signal);
  pthread_sigmask(SIG_UNBLOCK, &only, nullptr);
}

// The program's handlers run there too, so it is as large as the stack that they would have had.
void provide_signal_stack(Thread& thread) {
  rlimit limit{};
  getrlimit(RLIMIT_STACK, &limit);
  static const std::size_t bytes = std::clamp<rlim_t>(limit.rlim_cur, 1U << 20U, 64U << 20U);
  stack_t stack{};
  if (sigaltstack(nullptr, &stack) != 0 || (stack.ss_flags & SS_DISABLE) == 0) return;
  if (thread.signal_stack == nullptr) thread.signal_stack = map_between_guards(bytes);
  stack = {thread.signal_stack, 0, bytes};
  if (stack.ss_sp != nullptr) sigaltstack(&stack, nullptr);
}

void call_with_room(void (*work)(void*), void* argument) {
  Move move{work, argument, {}};
  const bool is_cramped = sigaltstack(nullptr, &move.programs) == 0 &&
                          (move.programs.ss_flags & SS_ONSTACK) != 0 &&
                          move.programs.ss_size < kRoomForOurWork;
  void* const stack = is_cramped ? map_between_guards(kRoomForOurWork) : nullptr;
  if (stack == nullptr) return work(argument);
  const SignalsBlocked blocked;
  kp_call_on_stack(&move, work_elsewhere, static_cast<char*>(stack) + kRoomForOurWork);
  unmap_between_guards(stack, kRoomForOurWork);
}

}  // namespace kp
