#include "end_of_rank.hpp"

#include "runtime/kokkos/names.hpp"
#include "support/source/loaded_code.hpp"

namespace kp {
namespace {

std::string message_of(const std::exception_ptr& exception) try {
  constexpr std::size_t kLongest = 2000;
  try {
    std::rethrow_exception(exception);
  } catch (const std::exception& error) {
    return std::string(trimmed(error.what()).substr(0, kLongest));
  }
} catch (...) {
  return {};
}

}  // namespace

void add_fate(Profile& profile, const Run& run, const MergedPaths& paths) {
  const Fate& fate = run.facts.fate;
  if (!fate.cause) return;
  End end{profile.ranks[0].rank, *fate.cause, fate.signal, fate.status,
          seconds(std::max<Nanoseconds>(fate.time - run.start, 0))};
  if (fate.place != nullptr) end.node = paths.node_of(*fate.thread, *fate.place);
  if (fate.depth > 0) {
    end.stack = LoadedCode().add_stack(profile.code.code,
                                       {fate.stack.begin(), fate.stack.begin() + fate.depth});
  }
  if (fate.exception) {
    end.exception = readable_type(fate.exception_type);
    end.message = message_of(fate.exception);
  }
  if (profile.ending == Occasion::finalize)
    profile.ending = Occasion::fatal_signal;  // In a handler.
  if (fate.is_abrupt) profile.ending = Occasion::abrupt;
  profile.add_end(std::move(end));
}

}  // namespace kp
