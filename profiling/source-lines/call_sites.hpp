// The stacks that all threads have seen, and the paths that they led to. It takes no lock itself.
#pragma once

#include <deque>
#include <map>
#include <optional>
#include <set>

#include "runtime/base/text.hpp"
#include "support/source/binary_file.hpp"
#include "support/source/known_stack.hpp"
#include "support/source/loaded_code.hpp"
#include "support/source/owners.hpp"
#include "support/source/places.hpp"
#include "support/source/resolver.hpp"
#include "support/source/source_places.hpp"

namespace kp {

inline constexpr KindSet kTimedByStack = kKernels | kCopies | kCalls;

class CallSites {
 public:
  struct Entry {
    StackId stack;
    /// The frames that can tell it from another. The outermost are the same for a whole thread.
    std::size_t depth;
  };

  /// The stack leaves out the frames in the tools' libraries.
  Entry add(const KnownStack& frames) {
    loaded_.doubt();
    Stack stack;
    std::size_t seen = 0;
    std::size_t depth = 0;
    for (const std::uintptr_t call : frames.calls()) {
      const LoadedCode::Mapping* mapping = loaded_.find(call);
      if (mapping == nullptr) break;
      const Owner owner = owner_of_binary(mapping->binary.path);
      if (!stack.empty() || owner != Owner::tools) stack.push_back(mapping->add_to(code_, call));
      if (starts_with(file_name_of(mapping->binary.path), "libc.so") && depth == 0) depth = seen;
      ++seen;
    }
    constexpr std::size_t kFramesBeforeMain = 3;
    return {code_.add(stack), depth + kFramesBeforeMain >= seen && depth > 0 ? depth : seen};
  }

  void link(const Thread& thread, const Path& path, StackId stack) {
    if (!links_.insert({&path, stack, &thread}).second) return;
    places_.reset();
    if (is_kernel(path.kind)) launches_.add(path.kind, code_.stacks()[stack]);
  }
  /// A look stands for all the allocations since the one before.
  void add_allocations(const Thread& thread, const Path& path, StackId stack, std::uint64_t count) {
    links_.insert({&path, stack, &thread}).first->allocations += count;
  }
  /// The path's times are those of several stacks.
  void mix(const Path& path) { mixed_.insert(&path); }

  /// For one of several lambdas that share a type name. Null for the first of them.
  const char* label_of_lambda(const Path& kernel, StackId stack) {
    // Linked into the program, our own frames cannot be told from Kokkos's.
    const LoadedCode::Mapping* own = loaded_.find(reinterpret_cast<std::uintptr_t>(&resolve));
    if (own == nullptr || owner_of_binary(own->binary.path) != Owner::tools) return nullptr;
    launches_.add(kernel.kind, code_.stacks()[stack]);
    const auto launcher = [&](StackId id) {
      return launches_.launcher(kernel.kind, code_.stacks()[id]);
    };
    auto& lambdas = lambdas_[std::string(kernel.label())];
    auto known = std::find_if(lambdas.begin(), lambdas.end(), [&](const KnownLambda& it) {
      return launcher(it.stack) == launcher(stack);
    });
    if (known == lambdas.end()) {
      lambdas.push_back({stack, formatted("{} #{}", kernel.label(), lambdas.size() + 1)});
      known = std::prev(lambdas.end());
    }
    return known == lambdas.begin() ? nullptr : known->label.c_str();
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

  void add_to(CodeProfile& profile, const CodeSource::NodeOf& node_of,
              const CodeSource::TimesOf& times_of) const {
    const std::vector<StackId> moved = profile.code.merge(code_);
    for (const Link& it : links_) {
      CallSite site{node_of(*it.thread, *it.path), std::nullopt, moved[it.stack]};
      if (it.path->kind == Kind::allocation) {
        site.allocation = it.path->label();
      } else if (site.node == node_of(*it.thread, *it.path->parent)) {
        continue;  // A gate kept it out of the profile.
      }
      SiteTimes& times = profile.sites[std::move(site)];
      times.calls += it.allocations;
      if (contains(kTimedByStack, it.path->kind) && mixed_.count(it.path) == 0)
        times.merge(times_of(*it.thread, *it.path));
    }
  }

 private:
  struct Link {
    const Path* path;
    StackId stack;
    const Thread* thread;
    mutable std::uint64_t allocations = 0;

    bool operator<(const Link& other) const {
      return std::pair(path, stack) < std::pair(other.path, other.stack);
    }
  };

  struct KnownLambda {
    StackId stack;
    std::string label;
  };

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
  std::set<const Path*> mixed_;
  LaunchFrames launches_;
  std::map<std::string, std::deque<KnownLambda>> lambdas_;  // By type name.
};

}  // namespace kp
