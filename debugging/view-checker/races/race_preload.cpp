// Passes on the calls that begin OpenMP's parallel regions, and lets the checker hold a region's
// threads before they start. It needs nothing but the C library.
#include <dlfcn.h>
#include <xmmintrin.h>

#include "regions.hpp"

// LLVM's entry takes any number of arguments. So each of ours saves the registers, lets a handler
// change them, and jumps to where that says, with the stack as it was.
asm(R"(
  .macro kp_detour name, handler, body_argument
  .pushsection .rodata
  .Lname_\name: .asciz "\name"
  .popsection
  .pushsection .text
  .globl \name
  .type \name, @function
\name:
  .cfi_startproc
  endbr64
  .irp register, rax, r9, r8, rcx, rdx, rsi, rdi
  push %\register
  .cfi_adjust_cfa_offset 8
  .endr
  mov %rsp, %rdi
  lea .Lname_\name(%rip), %rsi
  mov $\body_argument, %edx
  call \handler
  mov %rax, %r11
  .irp register, rdi, rsi, rdx, rcx, r8, r9, rax
  pop %\register
  .cfi_adjust_cfa_offset -8
  .endr
  jmp *%r11
  .cfi_endproc
  .size \name, . - \name
  .popsection
  .endm

  kp_detour GOMP_parallel, kp_open_region, 0
  kp_detour GOMP_parallel_loop_dynamic, kp_open_region, 0
  kp_detour GOMP_parallel_loop_nonmonotonic_dynamic, kp_open_region, 0
  kp_detour __kmpc_fork_call, kp_open_region, 2
  kp_detour kp_share, kp_begin_share, 0
  .hidden kp_share
)");

namespace kp::check {
namespace {

struct SavedRegisters {
  std::array<std::uintptr_t, 6> arguments;
  std::uintptr_t vector_count;
};

RegionHook g_hook;
std::uintptr_t g_held_body;

/// A plugin's OpenMP is not among the libraries that follow this one.
template <class Function>
Function* find_for(std::uintptr_t body, const char* name) {
  void* found = dlsym(RTLD_NEXT, name);
  Dl_info user{};
  // NOLINTNEXTLINE(performance-no-int-to-ptr)
  if (found == nullptr && dladdr(reinterpret_cast<void*>(body), &user) != 0) {
    void* plugin = dlopen(user.dli_fname, RTLD_LAZY | RTLD_NOLOAD);
    found = dlsym(plugin, name);
    dlclose(plugin);
  }
  return reinterpret_cast<Function*>(found);
}

}  // namespace

[[gnu::visibility("default")]] RegionHook* region_hook() asm("kp_region_hook_v1");
[[gnu::visibility("hidden")]] void share() asm("kp_share");
[[gnu::used]] void* open_region(SavedRegisters&, const char*, int) asm("kp_open_region");
[[gnu::used]] std::uintptr_t begin_share(const SavedRegisters&) asm("kp_begin_share");

RegionHook* region_hook() { return &g_hook; }

void* open_region(SavedRegisters& saved, const char* entry, int body_argument) {
  std::uintptr_t& body = saved.arguments[body_argument];
  void* const next = find_for<void>(body, entry);
  RegionListener* listener = g_hook;
  if (listener != nullptr && listener->wants_region(body)) {
    g_held_body = body;
    body = reinterpret_cast<std::uintptr_t>(&share);
  }
  return next;
}

std::uintptr_t begin_share(const SavedRegisters& saved) {
  Share own{g_held_body, saved.arguments, reinterpret_cast<std::uintptr_t>(&saved + 1), 0,
            _mm_getcsr()};
  asm("mov %%fs:0, %0" : "=r"(own.thread_pointer));
  g_hook.load()->hold(own, find_for<int()>(own.body, "omp_get_thread_num")(),
                      find_for<int()>(own.body, "omp_get_num_threads")());
  return own.body;
}

}  // namespace kp::check
