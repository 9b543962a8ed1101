#include "traps.hpp"

#include <execinfo.h>
#include <link.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>

#include "formats/check/settings.hpp"
#include "runtime/base/vendor_library.hpp"
#include "runtime/kokkos/allocation_record.hpp"

namespace kp::check {
namespace {

GuardHooks* find_hooks() {
  GuardHooks* (*find)() = find_symbol(RTLD_DEFAULT, kGuardSymbol);
  return find != nullptr ? find() : nullptr;
}

void* address_of(const char* symbol) { return find_symbol(RTLD_DEFAULT, symbol).address; }

/// Null if no symbol starts there.
const ElfW(Sym) * symbol_at(const void* address) {
  Dl_info place{};
  void* symbol = nullptr;
  return dladdr1(address, &place, &symbol, RTLD_DL_SYMENT) != 0 ? static_cast<ElfW(Sym)*>(symbol)
                                                                : nullptr;
}

bool has_own_allocator(GuardHooks* hooks) {
  void* malloc = address_of("malloc");
  // A program that is not position-independent may hold a stub, which only leads on.
  const ElfW(Sym)* symbol = symbol_at(malloc);
  const bool is_stub = symbol != nullptr && symbol->st_shndx == SHN_UNDEF;
  if (hooks != nullptr && (is_stub || are_in_one_object(hooks, malloc)))
    malloc = hooks->next_malloc();
  const void* aligned_new = address_of("_ZnwmSt11align_val_t");
  return !are_in_one_object(malloc, address_of("gnu_get_libc_version")) ||
         (aligned_new != nullptr &&
          !are_in_one_object(aligned_new, address_of("_ZSt15get_new_handlerv")));
}

std::uintptr_t instruction_of([[maybe_unused]] const ucontext_t& context) {
#if defined(__x86_64__)
  return static_cast<std::uintptr_t>(context.uc_mcontext.gregs[REG_RIP]);
#elif defined(__aarch64__)
  return context.uc_mcontext.pc;
#else
  return 0;
#endif
}

Registers registers_of(const ucontext_t& context) {
  Registers registers{};
#ifdef __x86_64__
  constexpr std::size_t kBytes = 16 * sizeof(greg_t);
#else
  constexpr std::size_t kBytes = std::min(sizeof(registers), sizeof(context.uc_mcontext));
#endif
  std::memcpy(registers.data(), &context.uc_mcontext, kBytes);
  return registers;
}

Trapped::Access access_of([[maybe_unused]] const ucontext_t& context) {
#if defined(__x86_64__)
  const bool writes = (context.uc_mcontext.gregs[REG_ERR] & 2) != 0;
  return writes ? Trapped::Access::write : Trapped::Access::read;
#elif defined(__aarch64__)
  // Linux lists records after the registers, and one holds the fault's syndrome.
  constexpr std::uint32_t kSyndromeRecord = 0x45535201;
  struct Record {
    std::uint32_t magic;
    std::uint32_t size;
    std::uint64_t syndrome;
  } record{};
  for (const auto* at = context.uc_mcontext.__reserved;; at += record.size) {
    std::memcpy(&record, at, sizeof(record));
    if (record.size == 0) return Trapped::Access::unknown;
    if (record.magic == kSyndromeRecord)
      return (record.syndrome & 0x40U) != 0 ? Trapped::Access::write : Trapped::Access::read;
  }
#else
  return Trapped::Access::unknown;
#endif
}

}  // namespace

bool has_sanitizer() {
  const char* preloaded = std::getenv("LD_PRELOAD");
  return address_of("__sanitizer_get_allocated_size") != nullptr ||
         (preloaded != nullptr && contains(preloaded, "vgpreload_"));
}

Calls Calls::of_caller(std::uintptr_t instruction) {
  Calls calls;
  calls.end = backtrace(calls.returns.data(), static_cast<int>(calls.returns.size()));
  if (instruction == 0) return calls;
  calls.starts_at_instruction = true;
  while (calls.first < calls.end && calls.returns[calls.first] != pointer_to(instruction))
    ++calls.first;
  return calls.first < calls.end ? calls : Calls{{pointer_to(instruction)}, 0, 1, true};
}

std::vector<std::uintptr_t> Calls::addresses() const {
  std::vector<std::uintptr_t> all;
  for (int at = first; at < end; ++at) {
    const bool is_call = at != first || !starts_at_instruction;
    all.push_back(reinterpret_cast<std::uintptr_t>(returns[at]) - (is_call ? 1 : 0));
  }
  return all;
}

Traps::Traps(const Run& run)
    : run_(run), hooks_(find_hooks()), watch(hooks_ != nullptr ? hooks_->key : -1, *this) {
  if (!run.settings.flag(kGuards)) {
    obstacle_ = "--no-guards";
  } else if (has_sanitizer()) {
    obstacle_ = "the program runs with a sanitizer or Valgrind, which watches its memory";
  } else if (has_own_allocator(hooks_)) {
    obstacle_ = "the program has an allocator of its own";
  }
  stands_back_ = !obstacle_.empty();
  if (stands_back_) return;
  if (hooks_ == nullptr) {
    obstacle_ = "that takes libkp_guard_preload.so, which kp check preloads";
  } else if (!run.settings.flag(kSignals)) {
    obstacle_ = formatted("{} is off", kSignals.variable);
  }
}

void Traps::start(bool clears_new_memory) {
  if (hooks_ != nullptr) hooks_->listener = this;
  if (!obstacle_.empty()) return;
  Calls::of_caller();  // The first call loads the unwinder, which no handler may do.
  void* allocator =
      address_of("_ZNK6Kokkos9HostSpace13impl_allocateEPKcmm28Kokkos_Profiling_SpaceHandle");
  if (const ElfW(Sym)* symbol = symbol_at(allocator)) {
    hooks_->caller_start = reinterpret_cast<std::uintptr_t>(allocator);
    hooks_->caller_bytes = symbol->st_size;
  }
  run_.services.offer<SignalTaker>(*this);
  hooks_->clears_new_memory = clears_new_memory;
  hooks_->is_guarding = true;
}

void Traps::learn_from(std::uintptr_t block, std::uint64_t bytes) const {
  if (obstacle_.empty()) hooks_->learn_caller(block, bytes + kHeaderBytes + kAligningBytes);
}

Trapped Traps::describe(std::uintptr_t address, const ucontext_t* context) const {
  Trapped it;
  it.address = address;
  it.access = context != nullptr ? access_of(*context) : Trapped::Access::free;
  it.calls = Calls::of_caller(context != nullptr ? instruction_of(*context) : 0);
  if (context != nullptr) it.registers = registers_of(*context);
  const Thread* thread = run_.threads.caller();
  it.step = step_round(thread, thread != nullptr ? thread->position() : nullptr);
  if (it.step.path != nullptr && is_numbered(*it.step.path)) it.step.launch = launch_;
  if (it.step.path == nullptr) {
    it.step = {kernel_thread_, kernel_, launch_};
    it.is_in_worker = it.step.thread != thread;
  }
  return it;
}

void Traps::keep(std::uintptr_t address, const ucontext_t* context) {
  // A loop that strays mostly does so many times, and each thread's first access says most.
  const auto is_known = [&](const Slot& it) {
    return it.is_ready && context != nullptr && it.access.address / 4096 == address / 4096 &&
           it.access.calls.returns[it.access.calls.first] == pointer_to(instruction_of(*context));
  };
  if (count_ >= slots_.size() || std::any_of(slots_.begin(), slots_.end(), is_known)) return;
  const std::size_t index = count_++;
  if (index >= slots_.size()) return;
  slots_[index].access = describe(address, context);
  slots_[index].is_ready = true;
}

Traps::News Traps::take_news() {
  News news;
  news.has_run_away = opened_bytes_.exchange(0) > guard_bytes(0);
  for (Slot& slot : slots_) {
    if (slot.is_ready) news.accesses.push_back(slot.access);
    slot.is_ready = false;
  }
  count_ = 0;
  return news;
}

bool Traps::take(int signal, siginfo_t& info, ucontext_t& context) {
  const auto address = reinterpret_cast<std::uintptr_t>(info.si_addr);
  if (signal == SIGSEGV && info.si_code == SEGV_ACCERR &&
      shields.meet(address, [&] { return describe(address, &context); }))
    return true;
  const EdgeWatch::Verdict verdict = watch.meet(signal, info, context);
  if (verdict == EdgeWatch::Verdict::sound) return true;
  const Thread* thread = run_.threads.caller();
  const bool is_in_tools = thread != nullptr && thread->is_inside();
  if (verdict == EdgeWatch::Verdict::stray) {
    if (!is_in_tools) keep(address, &context);
    return true;
  }
  watch.stop();
  if ((signal != SIGSEGV && signal != SIGBUS) || info.si_code <= 0) return false;
  if (info.si_code != SEGV_MAPERR || !hooks_->has_used(address)) {
    if (!is_noting_crash_.exchange(true)) {
      crash_ = {address, access_of(context), {}, false, {}, registers_of(context)};
      is_noting_crash_ = false;
    }
    return false;
  }
  if (!is_in_tools) keep(address, &context);
  // The program goes on, and finds zeros there. Another thread may just have mapped them.
  for (const std::uint64_t bytes : {std::max(64 << 10, getpagesize()), getpagesize()}) {
    if (!map_at(rounded_down(address, bytes), bytes)) continue;
    opened_bytes_ += bytes;
    return true;
  }
  return msync(pointer_to(rounded_down(address, getpagesize())), 1, MS_ASYNC) == 0;
}

void Traps::wrong_free(std::uintptr_t address) { keep(address, nullptr); }

void Traps::protecting(std::uintptr_t start, std::uint64_t bytes) {
  watch.stop();
  constexpr std::size_t kMostRanges = 4096;
  const std::lock_guard lock(protections_mutex_);
  if (protections_.size() < kMostRanges) protections_.emplace_back(start, start);
  auto& [first, end] = protections_.back();
  first = std::min(first, start);
  end = std::max(end, start + bytes);
  has_protections_ = true;
}

std::vector<std::pair<std::uintptr_t, std::uintptr_t>> Traps::take_protections() {
  const std::lock_guard lock(protections_mutex_);
  has_protections_ = false;
  return std::exchange(protections_, {});
}

}  // namespace kp::check
