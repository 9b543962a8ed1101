#include "runtime/head/signal_stack.hpp"

#include <sys/resource.h>

#include <algorithm>
#include <csignal>

#include "runtime/base/shelter.hpp"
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
