#include "runtime/head/crash_report.hpp"

#include <cxxabi.h>
#include <unistd.h>
#include <unwind.h>

#include <csignal>
#include <typeinfo>

#include "runtime/base/digits.hpp"
#include "runtime/base/file.hpp"
#include "runtime/base/signal_name.hpp"
#include "runtime/head/signal_actions.hpp"

namespace kp {
namespace {

constexpr std::size_t kLongestLabel = 900;
constexpr int kMostFrames = 64;

struct LastWalk {
  Fate& fate;
  SignalAt own;
  SignalAt handled;
  bool has_started = own.instruction == 0;
  bool is_in_handler = false;
  int frames = 0;
};

_Unwind_Reason_Code take_last_frame(_Unwind_Context* frame, void* data) {
  constexpr int kLongestWalk = 256;
  LastWalk& walk = *static_cast<LastWalk*>(data);
  Fate& fate = walk.fate;
  int was_interrupted = 0;
  const std::uintptr_t address = _Unwind_GetIPInfo(frame, &was_interrupted);
  if (was_interrupted != 0) {
    walk.is_in_handler = true;
    bool starts_here = address == walk.own.instruction;
    if (!starts_here && address == walk.handled.instruction) {
      starts_here = kind_of_signal(walk.handled.signal) == SignalKind::fault;
      if (starts_here) fate.cause = Cause::crash;
      if (starts_here || fate.signal == 0) fate.signal = walk.handled.signal;
    }
    if (starts_here) fate.depth = 0;
    walk.has_started = walk.has_started || starts_here;
  }
  if (walk.has_started && address != 0 && fate.depth < fate.stack.size())
    fate.stack[fate.depth++] = was_interrupted != 0 ? address : address - 1;
  return ++walk.frames < kLongestWalk ? _URC_NO_REASON : _URC_END_OF_STACK;
}

class Line : NotCopyable {
 public:
  Line() { out.put("KokkosP: "); }
  ~Line() {
    if (!was_inherited(STDERR_FILENO)) return;
    write_fully(STDERR_FILENO,
                {bytes_.data(), static_cast<std::size_t>(out.put("\n").at() - bytes_.data())});
  }

  void label(std::string_view text) {
    for (const char& letter : text.substr(0, kLongestLabel)) {
      out.put(static_cast<unsigned char>(letter) < 0x20 ? "?" : std::string_view(&letter, 1));
    }
  }

 private:
  std::array<char, kLongestLabel + 124> bytes_{};

 public:
  Cursor out{bytes_.data()};
};

void print_frames(const Thread& thread) {
  const Path* path = thread.position();
  if (path->parent == nullptr && !thread.is_caller()) return;
  Line()
      .out.put("thread ")
      .number(thread.index)
      .put(thread.is_caller() ? " (which got the signal)" : "")
      .put(path->parent == nullptr ? " has nothing open" : " is in, innermost first:");
  for (int depth = 0; path->parent != nullptr && depth < kMostFrames;
       ++depth, path = path->parent) {
    Line line;
    line.out.put("  [").put(name_of(path->kind)).put("] ");
    line.label(path->short_name());
  }
  if (path->parent != nullptr) Line().out.put("  ...");
}

// Kokkos aborts at the first call that learns of a GPU's crash.
void print_unfenced_kernels(const RunState& run) {
  const Thread* thread = run.threads.caller();
  if (thread == nullptr || thread->unfenced.empty() || !contains(run.chain.events(), Kind::fence) ||
      run.services.find<KernelWaiter>() != nullptr) {
    return;
  }
  Line().out.put("if the GPU crashed, suspect the kernels launched since the last fence:");
  for (const UnfencedKernels::Entry& entry : thread->unfenced) {
    Line line;
    line.out.put("  ").number(entry.launches).put(" x ");
    line.label(entry.path->label());
  }
  if (const std::uint64_t more = thread->unfenced.unlisted(); more > 0)
    Line().out.put("  ").number(more).put(" x others");
  Line().out.put("to name the guilty one, run the program under `kp check`");
}

}  // namespace

void note_place(Fate& fate, const Threads& threads) {
  const auto is_idle = [](const Thread* it) {
    return it == nullptr || it->position()->parent == nullptr;
  };
  const Thread* chosen = threads.caller();
  if (is_idle(chosen)) {
    threads.for_each([&](const Thread& other) {
      const bool has_workers = other.position()->host_kernel == HostKernel::threaded;
      if (has_workers || (threads.caller() == nullptr && is_idle(chosen))) chosen = &other;
    });
  }
  fate.thread = chosen;
  fate.place = chosen != nullptr ? chosen->position() : nullptr;
}

void note_exception(Fate& fate) {
  fate.exception = std::current_exception();
  if (fate.exception) fate.exception_type = abi::__cxa_current_exception_type()->name();
}

bool note_stack(Fate& fate, SignalAt own, SignalAt handled) {
  fate.stack[0] = own.instruction;  // All that is left if the stack cannot be unwound.
  fate.depth = own.instruction != 0 ? 1 : 0;
  LastWalk walk{fate, own, handled};
  _Unwind_Backtrace(take_last_frame, &walk);
  return walk.is_in_handler;
}

void say_that_handled_crashes_go_unreported() {
  Line().out.put("the program handles many such signals, so further ones are not reported");
}

void report_crash(const RunState& run, int signal, bool has_handler) {
  Line()
      .out.put(signal_name(signal))
      .put(" in process ")
      .number(static_cast<std::uint64_t>(run.process.id))
      .put(", rank ")
      .number(static_cast<std::uint64_t>(run.process.rank.value_or(0)))
      .put(has_handler ? "; the program's handler runs next" : "");
  run.threads.for_each(print_frames);
  if (signal == SIGABRT) print_unfenced_kernels(run);
}

}  // namespace kp
