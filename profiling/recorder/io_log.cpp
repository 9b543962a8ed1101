#include "io_log.hpp"

#include <cmath>
#include <filesystem>

#include "runtime/tool/common_services.hpp"
#include "support/source/loaded_code.hpp"
#include "support/source/owners.hpp"

namespace kp {
namespace {

constexpr auto kRelaxed = std::memory_order_relaxed;
constexpr Nanoseconds kNotTimed = -1;

// Reading the clock would be much of a small fwrite, so most of those are only counted.
constexpr std::uint64_t kCallsBeforeSampling = 1000;
constexpr Nanoseconds kQuickCall = 1000;
constexpr std::uint32_t kStride = 17;      // A prime, out of step with the size of a buffer.
constexpr Nanoseconds kStall = 1'000'000;  // What a call takes beyond this stands for no other.

template <class T>
void add(std::atomic<T>& sum, T more) {
  sum.store(sum.load(kRelaxed) + more, kRelaxed);
}

const char* node_name_of(IoKind kind) {
  if (kind == IoKind::write) return "io: write";
  if (kind == IoKind::sync) return "io: sync";
  return kind == IoKind::open_and_close ? "io: open and close" : "io: read";
}

}  // namespace

void IoLog::start() {
  ProcessHooks* hooks = process_hooks();
  if (hooks == nullptr) return;
  tallies_ = std::vector<Tally>(kTallies);
  library_callers_.find_libraries();
  is_started_ = true;
  hooks->io_watcher = this;
}

Coverage IoLog::coverage() const {
  if (!is_started_)
    return {Basis::unknown,
            "that takes libkp_process_preload.so, which kp run preloads without --no-mpi"};
  if (!is_full_) return {};
  return {Basis::estimated, "the program did it at too many places to time them all"};
}

IoLog::Tally* IoLog::tally_of(const Thread& thread, IoKind kind, const void* caller,
                              const KnownStack* stack) {
  constexpr std::size_t kLongestSearch = 32;
  const Path* path = thread.position();
  const std::uint64_t hash = (reinterpret_cast<std::uintptr_t>(stack != nullptr ? stack : caller) +
                              path->index * kGoldenRatio) *
                                 kGoldenRatio >>
                             32U;
  for (std::size_t step = 0; step < kLongestSearch; ++step) {
    Tally& it = tallies_[(hash + step) % kTallies];
    const Path* owner = it.path.load(kRelaxed);
    if (owner == nullptr && it.path.compare_exchange_strong(owner, path)) {
      it.caller = caller;
      it.stack = stack;
      it.kind = kind;
      it.unloads = unloads_;
      it.thread = &thread;
      return &it;
    }
    if (owner == path && it.caller == caller && it.stack == stack && it.kind == kind) return &it;
  }
  is_full_ = true;
  return nullptr;
}

IoWatcher::Call IoLog::begin(IoKind kind, const void* caller) {
  // ThreadSanitizer does not see into the preloaded library, whose own load orders the same.
  if (!is_started_) return {};
  const Thread* thread = run_.threads.caller();
  // What a kernel, a copy, MPI or a tool reads and writes is part of that.
  if (thread == nullptr || thread->is_inside() || thread->fencing || thread->reporting ||
      run_.threads.is_closed() || !contains(kRegions | bit(Kind::root), thread->position()->kind))
    return {};
  const KnownStack* stack = library_callers_.has(caller)
                                ? library_callers_.stack_at(__builtin_frame_address(0))
                                : nullptr;
  Tally* it = tally_of(*thread, kind, caller, stack);
  if (it == nullptr) return {};
  const std::uint64_t calls = it->calls.load(kRelaxed);
  const bool is_quick = calls >= kCallsBeforeSampling &&
                        it->time.load(kRelaxed) < static_cast<Nanoseconds>(calls) * kQuickCall;
  return {it, is_quick && it->skipped + 1 < kStride ? kNotTimed : now()};
}

void IoLog::end(const Call& call, std::size_t bytes) {
  Tally& it = *static_cast<Tally*>(call.tally);
  if (call.start == kNotTimed) {
    ++it.skipped;
  } else {
    const Nanoseconds took = now() - call.start;
    const Nanoseconds estimate = std::exchange(it.skipped, 0) * std::min(took, kStall);
    add(it.time, took + estimate);
    add(it.variance, seconds(estimate) * seconds(estimate));
    it.least.store(it.timed == 0 ? took : std::min(it.least.load(kRelaxed), took), kRelaxed);
    it.most.store(std::max(it.most.load(kRelaxed), took), kRelaxed);
    add<std::uint64_t>(it.timed, 1);
  }
  add<std::uint64_t>(it.calls, 1);
  add<std::uint64_t>(it.bytes, bytes);
}

Totals IoLog::Tally::totals() const {
  Totals it;
  it.calls = calls;
  it.bytes = bytes;
  it.time = seconds(time);
  it.timed = {timed, seconds(least), seconds(most), ratio(it.time, static_cast<double>(it.calls))};
  it.estimated = it.timed.count < it.calls;
  it.margin = 2 * std::sqrt(variance.load());
  if (kind == IoKind::scan) it.calls_of_unknown_size = it.calls;
  return it;
}

void IoLog::add_to(MergedPaths& paths, CodeProfile& code) const {
  std::vector<const Tally*> used;
  for (const Tally& it : tallies_) {
    if (it.thread != nullptr && it.timed > 0) used.push_back(&it);
  }
  // The table's order is one of addresses, which differs from run to run.
  std::sort(used.begin(), used.end(), [](const Tally* a, const Tally* b) {
    return std::tuple(a->thread.load()->index, a->path.load()->index, a->kind) <
           std::tuple(b->thread.load()->index, b->path.load()->index, b->kind);
  });
  const bool wants_lines = run_.services.find<SiteWatcher>() != nullptr;
  std::error_code ignored;
  const std::string program = std::filesystem::read_symlink("/proc/self/exe", ignored);
  LoadedCode loaded;
  for (const Tally* it : used) {
    const std::uintptr_t call = reinterpret_cast<std::uintptr_t>(it->caller) - 1;
    const LoadedCode::Mapping* mapping = loaded.find(call);
    if (mapping != nullptr && owner_of_binary(mapping->binary.path) == Owner::tools) continue;
    const Totals totals = it->totals();
    const NodeId id =
        paths.tree.child(paths.node_of(*it->thread, *it->path), Kind::call, node_name_of(it->kind));
    paths.tree[id].merge(totals);
    if (!wants_lines) continue;
    std::vector<std::uintptr_t> calls;
    // Another library may have taken the addresses of one since.
    for (const std::uintptr_t address :
         it->stack != nullptr ? it->stack->calls() : std::vector{call}) {
      const LoadedCode::Mapping* code_there = loaded.find(address);
      if (code_there == nullptr) break;
      const std::string& binary = code_there->binary.path;
      if (it->unloads != unloads_ && binary != program && owner_of_binary(binary) == Owner::user)
        break;
      calls.push_back(address);
    }
    const StackId stack = loaded.add_stack(code.code, calls);
    code.sites[{id, std::nullopt, stack}].merge({totals.calls, totals.time, 0, totals.bytes});
  }
}

}  // namespace kp
