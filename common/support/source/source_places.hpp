// The services of tools that know the program's code.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "formats/profile/profile.hpp"
#include "runtime/io/settings.hpp"
#include "runtime/state/threads.hpp"

namespace kp {

inline constexpr Setting kLinesInKp{
    "KOKKOS_TOOLS_LINES_IN_KP", Setting::Type::text, "",
    "The programs, between colons, whose lines kp will look up for them; kp run sets it."};

/// Names places in the user's source while the program runs, such as `solver.cpp:12`. That reads
/// the binaries, so it is for rare moments. A text is empty where nothing is known.
class SourcePlaces {
 public:
  static constexpr std::string_view kName = "source-places/3";

  virtual ~SourcePlaces() = default;
  /// Of the event that the calling thread is handling. This is cheap, and the place may be asked
  /// for at any later time.
  virtual StackId stack_of_event() = 0;
  virtual std::string place_of_stack(StackId stack, const Path& path) = 0;
  /// The innermost of the user's places among addresses within instructions, innermost first.
  virtual std::string place_of_calls(const std::vector<std::uintptr_t>& calls) = 0;
  /// The places that have been seen for a path, between commas.
  virtual std::string places_of(const Path& path) = 0;
};

/// Offered by the tool that writes a profile, and so asks each CodeSource.
struct CodeStore {
  static constexpr std::string_view kName = "code-store/1";
};

/// Offered, before the CPU's sampler is made, by a tool that needs some samples' registers kept.
struct SnapshotUser {
  static constexpr std::string_view kName = "snapshot-user/1";
};

/// Gives the profile call sites or samples.
class CodeSource {
 public:
  static constexpr std::string_view kName = "code-source/2";
  using NodeOf = std::function<NodeId(const Thread&, const Path&)>;
  using TimesOf = std::function<SiteTimes(const Thread&, const Path&)>;

  virtual ~CodeSource() = default;
  /// Runs in a pause. The profile has its tree and its one rank.
  virtual void add_code(Profile& profile, const NodeOf& node_of, const TimesOf& times_of) const = 0;
};

}  // namespace kp
