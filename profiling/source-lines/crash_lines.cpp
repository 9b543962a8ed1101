#include "crash_lines.hpp"

#include <unistd.h>

#include "support/source/resolver.hpp"

namespace kp {
namespace {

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

}  // namespace

void print_lines_of_crash(const Run& run, CallSites& call_sites) {
  if (!was_inherited(STDERR_FILENO)) return;
  // Not through `stderr`, whose lock the crashed thread may hold.
  const WriteSignalsHeld held;
  write_fully(STDERR_FILENO, line_of(run.facts.fate));
  run.threads.for_each([&](const Thread& thread) {
    write_fully(STDERR_FILENO, lines_of(thread, call_sites, run.facts.has_mangled_names));
  });
}

}  // namespace kp
