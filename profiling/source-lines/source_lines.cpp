#include <unistd.h>

#include <mutex>

#include "call_sites.hpp"
#include "runtime/tool/per_thread.hpp"
#include "runtime/tool/tool.hpp"
#include "support/source/resolver.hpp"

namespace kp {
namespace {

/// Of one path. Its further stacks are not looked for.
constexpr std::size_t kMostStacks = 48;

/// Kokkos 4.5 and later name a lambda as GCC does, by its function and arguments alone.
bool may_be_several_lambdas(const Path& path) {
  return is_kernel(path.kind) && !path.is_folded() && contains(path.label(), "<lambda(") &&
         !contains(path.label(), " #");
}

std::string line_of(const Fate& fate) {
  Code code;
  const StackId stack =
      LoadedCode().add_stack(code, {fate.stack.begin(), fate.stack.begin() + fate.depth});
  resolve(code);
  const std::optional<SourcePlace> place = innermost_place(code, stack);
  return place ? formatted("KokkosP: it {} at {}\n",
                           fate.cause == Cause::exception ? "threw" : "happened",
                           printable(place->text()))
               : "";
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

  explicit SourceLines(const Context& context) : Tool(context), threads_(run()) {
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
  using Seen = std::pair<const KnownStack, CallSites::Entry>;

  struct SeenLambda {
    const KnownStack* frames;
    CallSites::Lambda lambda;
  };

  struct OfPath {
    std::vector<const Seen*> stacks;
    std::vector<SeenLambda> lambdas;
    std::uint64_t next_look = 0;
    std::optional<bool> has_lambdas;
  };

  struct OfThread {
    PathVector<OfPath> paths;
    std::map<KnownStack, CallSites::Entry> stacks;
    std::array<const Seen*, 8> latest{};  ///< A new label often comes from a stack just seen.
    std::size_t unwound = 0;
    std::uint64_t looks = 0;
  };

  [[gnu::noinline]] Look look(Thread& thread, const Path& path) override {
    const void* base = __builtin_frame_address(0);
    OfThread& own = threads_.of(thread);
    OfPath& known = own.paths[path];
    if (!known.has_lambdas) known.has_lambdas = may_be_several_lambdas(path);
    if (*known.has_lambdas) {
      if (const char* label = label_of_lambda(thread, path, base)) return {0, label};
    }
    if (path.calls >= known.next_look) known.next_look = look_for_stack(thread, path, base);
    return {*known.has_lambdas ? 0 : known.next_look};
  }

  /// Returns when to look again: ever more rarely, and at no fixed stride that a second site could
  /// hide in.
  std::uint64_t look_for_stack(Thread& thread, const Path& path, const void* base) {
    OfThread& own = threads_.of(thread);
    std::vector<const Seen*>& stacks = own.paths[path].stacks;
    const auto is_here = [&](const Seen* it) { return it != nullptr && it->first.is_at(base); };
    std::uint64_t longest_gap = std::min<std::uint64_t>(path.calls / 16, 2048);
    if (std::none_of(stacks.begin(), stacks.end(), is_here)) {
      const auto* latest = std::find_if(own.latest.begin(), own.latest.end(), is_here);
      const Seen* seen = latest != own.latest.end() ? *latest : &unwind(thread, base);
      if (std::count(stacks.begin(), stacks.end(), seen) != 0) {
        longest_gap = path.calls;  // It takes an unwinding each time.
      } else {
        stacks.push_back(seen);
        const std::lock_guard lock(mutex_);
        call_sites_.link(thread, path, seen->second.stack);
      }
    }
    if (stacks.size() >= kMostStacks) return kNever;
    return path.calls + 1 + hash_of("", ++own.looks) % (longest_gap + 1);
  }

  const char* label_of_lambda(Thread& thread, const Path& kernel, const void* base) {
    OfThread& own = threads_.of(thread);
    OfPath& known = own.paths[kernel];
    for (const SeenLambda& it : known.lambdas) {
      if (it.frames->is_at(base, it.lambda.depth)) return it.lambda.label;
    }
    const auto& [frames, entry] = unwind(thread, base);
    const std::lock_guard lock(mutex_);
    const std::optional<CallSites::Lambda> lambda = call_sites_.tell_apart(kernel, frames, entry);
    if (!lambda || !frames.is_at(base, lambda->depth) || known.lambdas.size() >= kMostStacks) {
      known.has_lambdas = false;
      return nullptr;
    }
    known.lambdas.push_back({&frames, *lambda});
    return lambda->label;
  }

  const Seen& unwind(Thread& thread, const void* base) {
    const Nanoseconds began = now();
    OfThread& own = threads_.of(thread);
    const auto [seen, is_new] = own.stacks.try_emplace(KnownStack::unwind(base));
    if (is_new) {
      const std::lock_guard lock(mutex_);
      seen->second = call_sites_.add(seen->first);
    }
    own.latest[own.unwound++ % own.latest.size()] = &*seen;
    if (run().facts.metering == Metering::some_events)
      thread.cost.charge(*thread.position(), now() - began);
    return *seen;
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

  std::string places_of(const Path& path) override {
    const std::lock_guard lock(mutex_);
    return call_sites_.text_for(path, run().facts.has_mangled_names);
  }

  void add_code(Profile& profile, const NodeOf& node_of) const override {
    const std::lock_guard lock(mutex_);
    call_sites_.add_to(profile.code, node_of);
  }

  PerThread<OfThread> threads_;
  mutable std::mutex mutex_;
  CallSites call_sites_;
};

}  // namespace
}  // namespace kp

KP_DEFINE_TOOL(kp::SourceLines)
