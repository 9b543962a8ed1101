#include <unistd.h>

#include <mutex>

#include "runtime/tool/per_thread.hpp"
#include "runtime/tool/tool.hpp"
#include "support/source/resolver.hpp"
#include "thread_sites.hpp"

namespace kp {
namespace {

std::string place_among(const std::vector<std::uintptr_t>& calls) {
  Code code;
  const StackId stack = LoadedCode().add_stack(code, calls);
  resolve(code);
  const std::optional<SourcePlace> place = innermost_place(code, stack);
  return place ? place->text() : "";
}

std::string line_of(const Fate& fate) {
  const std::string place = place_among({fate.stack.begin(), fate.stack.begin() + fate.depth});
  return place.empty()
             ? ""
             : formatted("KokkosP: it {} at {}\n",
                         fate.cause == Cause::exception ? "threw" : "happened", printable(place));
}

std::string lines_of(const Thread& thread, CallSites& call_sites, bool mangled) {
  constexpr int kMostFrames = 64;
  std::string lines;
  const Path* path = thread.position();
  for (int depth = 0; path->parent != nullptr && depth < kMostFrames;
       ++depth, path = path->parent) {
    if (const std::string places = call_sites.text_for(*path, mangled); !places.empty())
      append(lines, "KokkosP:   [{}] {} at {}\n", name_of(path->kind),
             in_quotes(path->short_name()), printable(places));
  }
  return lines.empty()
             ? lines
             : formatted("KokkosP: in the source, for thread {}:\n", thread.index) + lines;
}

/// Learns the stacks from which each path's events come.
class SourceLines final : public Tool, SiteWatcher, SourcePlaces, CodeSource {
 public:
  static ToolSpec spec() {
    return {"source-lines", "Finds the line of source behind each kernel, region and allocation"};
  }

  explicit SourceLines(const Context& context)
      : Tool(context), threads_(run(), [this](Thread& thread) {
          return std::make_unique<ThreadSites>(run(), thread, call_sites_, mutex_);
        }) {
    run().services.offer<SiteWatcher>(*this);
    run().services.offer<SourcePlaces>(*this);
    run().services.offer<CodeSource>(*this);
  }

  void explain_crash() override {
    const std::lock_guard lock(mutex_);
    if (!was_inherited(STDERR_FILENO)) return;
    // Not through `stderr`, whose lock the crashed thread may hold.
    const WriteSignalsHeld held;
    write_fully(STDERR_FILENO, line_of(run().facts.fate));
    run().threads.for_each([&](const Thread& thread) {
      write_fully(STDERR_FILENO, lines_of(thread, call_sites_, run().facts.has_mangled_names));
    });
  }

 private:
  Path& look(Thread& thread, Path& path, const void* base) override {
    return threads_.of(thread).look(path, base);
  }

  [[gnu::noinline]] StackId stack_of_event() override {
    const KnownStack frames = KnownStack::unwind(__builtin_frame_address(0));
    const std::lock_guard lock(mutex_);
    return call_sites_.add(frames).stack;
  }

  std::string place_of_stack(StackId stack, const Path& path) override {
    const std::lock_guard lock(mutex_);
    return call_sites_.text_for_event(path, stack, run().facts.has_mangled_names);
  }

  std::string place_of_calls(const std::vector<std::uintptr_t>& calls) override {
    const std::lock_guard lock(mutex_);
    return place_among(calls);
  }

  std::string places_of(const Path& path) override {
    const std::lock_guard lock(mutex_);
    return call_sites_.text_for(path, run().facts.has_mangled_names);
  }

  void add_code(Profile& profile, const NodeOf& node_of, const TimesOf& times_of) const override {
    const std::lock_guard lock(mutex_);
    call_sites_.add_to(profile.code, node_of, times_of);
  }

  PerThread<ThreadSites> threads_;
  mutable std::mutex mutex_;
  CallSites call_sites_;
};

}  // namespace
}  // namespace kp

KP_DEFINE_TOOL(kp::SourceLines)
