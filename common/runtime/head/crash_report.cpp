#include "runtime/head/crash_report.hpp"

#include <unistd.h>

#include <csignal>

#include "runtime/base/digits.hpp"
#include "runtime/base/file.hpp"
#include "runtime/base/signal_name.hpp"

namespace kp {
namespace {

constexpr std::size_t kLongestLabel = 900;
constexpr int kMostFrames = 64;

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
