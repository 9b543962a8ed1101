// The stacks that all threads have seen, and the paths that they led to. It takes no lock itself.
#pragma once

#include <deque>
#include <map>
#include <optional>
#include <set>

#include "known_stack.hpp"
#include "runtime/base/text.hpp"
#include "support/source/loaded_code.hpp"
#include "support/source/owners.hpp"
#include "support/source/places.hpp"
#include "support/source/resolver.hpp"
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

  Entry add(const KnownStack& frames) {
    loaded_.doubt();
    Stack stack;
    std::size_t own_frames = 0;
    for (const KnownStack::Return& frame : frames.returns()) {
      const std::uintptr_t call = frame.address - 1;
      const LoadedCode::Mapping* mapping = loaded_.find(call);
      if (mapping == nullptr) break;
      if (stack.empty() && owner_of_binary(mapping->binary.path) == Owner::tools) {
        ++own_frames;
      } else {
        stack.push_back(mapping->add_to(code_, call));
      }
    }
    return {code_.add(stack), own_frames};
  }

  void link(const Thread& thread, const Path& path, StackId stack) {
    if (!links_.insert({&path, stack, &thread}).second) return;
    places_.reset();
    note_shared_frames(path.kind, code_.stacks()[stack]);
  }

  /// Nothing if the stack does not show which lambda it is.
  std::optional<Lambda> tell_apart(const Path& kernel, const KnownStack& frames,
                                   const Entry& entry) {
    // Linked into the program, our own frames cannot be told from Kokkos's.
    if (entry.own_frames == 0) return std::nullopt;
    const Stack& stack = code_.stacks()[entry.stack];
    note_shared_frames(kernel.kind, stack);
    const std::size_t shared = shared_frames_[kernel.kind].size();

    auto& lambdas = lambdas_[std::string(kernel.label())];
    const auto is_it = [&](const KnownLambda& it) {
      const Stack& theirs = code_.stacks()[it.stack];
      return it.stack == entry.stack ||
             (shared < std::min(stack.size(), theirs.size()) && theirs[shared] == stack[shared]);
    };
    auto known = std::find_if(lambdas.begin(), lambdas.end(), is_it);
    if (known == lambdas.end()) {
      lambdas.push_back({entry.stack, formatted("{} #{}", kernel.label(), lambdas.size() + 1)});
      known = std::prev(lambdas.end());
    }
    return Lambda{std::min(entry.own_frames + shared + 1, frames.returns().size()),
                  known == lambdas.begin() ? nullptr : known->label.c_str()};
  }

  /// These two read the binaries. `mangled` says whether labels may be. The stack of an event is
  /// not kept for the path, since a region ends on another line than it starts.
  std::string text_for_event(const Path& path, StackId stack, bool mangled) {
    const std::map<StackId, SourcePlace> known = places_with({{&path, stack, nullptr}}, mangled);
    const auto found = known.find(stack);
    return found != known.end() ? found->second.text() : "";
  }

  std::string text_for(const Path& path, bool mangled) {
    if (!places_) places_ = places_with({}, mangled);
    const std::map<StackId, SourcePlace>& known = *places_;
    std::set<SourcePlace> distinct;
    for (auto it = links_.lower_bound({&path, 0, nullptr}); it != links_.end() && it->path == &path;
         ++it) {
      if (const auto found = known.find(it->stack); found != known.end())
        distinct.insert(found->second);
    }
    return text_of({distinct.begin(), distinct.end()});
  }

  void add_to(CodeProfile& profile, const CodeSource::NodeOf& node_of) const {
    const std::vector<StackId> moved = profile.code.merge(code_);
    for (const Link& it : links_) {
      CallSite site{node_of(*it.thread, *it.path), std::nullopt, moved[it.stack]};
      if (it.path->kind == Kind::allocation) {
        site.allocation = it.path->label();
      } else if (site.node == node_of(*it.thread, *it.path->parent)) {
        continue;  // A gate kept it out of the profile.
      }
      profile.sites.insert(std::move(site));
    }
  }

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

  void note_shared_frames(Kind kind, const Stack& stack) {
    Stack& shared = shared_frames_.try_emplace(kind, stack).first->second;
    shared.erase(std::mismatch(shared.begin(), shared.end(), stack.begin(), stack.end()).first,
                 shared.end());
  }

  std::map<StackId, SourcePlace> places_with(const std::vector<Link>& more, bool mangled) {
    resolve(code_);
    std::deque<std::string> labels;
    std::vector<LabelledStack> events;
    const auto add_event = [&](const Link& it) {
      labels.push_back(readable_name(*it.path, mangled, CopyNaming::report));
      events.push_back({it.path->kind, labels.back(), it.stack});
    };
    std::for_each(links_.begin(), links_.end(), add_event);
    std::for_each(more.begin(), more.end(), add_event);
    return places_of(code_, events);
  }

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
