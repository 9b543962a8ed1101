// The stacks that all threads have seen, and the paths that they led to. It takes no lock itself.
#pragma once

#include <deque>
#include <map>
#include <optional>
#include <set>

#include "known_stack.hpp"
#include "support/source/loaded_code.hpp"
#include "support/source/places.hpp"
#include "support/source/source_places.hpp"

namespace kp {

class CallSites {
 public:
  struct Entry {
    StackId stack;
    std::size_t own_frames;  ///< Those in the tools' libraries, which `stack` leaves out.
  };
  /// A launch by one of several lambdas that share a type name.
  struct Lambda {
    std::size_t depth;  ///< The frames that tell it from the others.
    const char* label;  ///< Null for the first of them.
  };

  Entry add(const KnownStack& frames);
  void link(const Thread& thread, const Path& path, StackId stack);
  /// Nothing if the stack does not show which lambda it is.
  std::optional<Lambda> tell_apart(const Path& kernel, const KnownStack& frames,
                                   const Entry& entry);

  /// These two read the binaries. `mangled` says whether labels may be. The stack of an event is
  /// not kept for the path, since a region ends on another line than it starts.
  std::string text_for_event(const Path& path, StackId stack, bool mangled);
  std::string text_for(const Path& path, bool mangled);

  void add_to(CodeProfile& profile, const CodeSource::NodeOf& node_of) const;

 private:
  struct Link {
    const Path* path;
    StackId stack;
    const Thread* thread;

    bool operator<(const Link& other) const {
      return std::pair(path, stack) < std::pair(other.path, other.stack);
    }
  };

  struct KnownLambda {
    StackId stack;
    std::string label;
  };

  void note_shared_frames(Kind kind, const Stack& stack);
  std::map<StackId, SourcePlace> places_with(const std::vector<Link>& more, bool mangled);

  LoadedCode loaded_;
  Code code_;
  std::set<Link> links_;
  std::optional<std::map<StackId, SourcePlace>> places_;  // Until the next new link.
  /// What all launches of a kind have at the top of their stacks: Kokkos's code that is no
  /// template.
  std::map<Kind, Stack> shared_frames_;
  std::map<std::string, std::deque<KnownLambda>> lambdas_;  // By type name.
};

}  // namespace kp
