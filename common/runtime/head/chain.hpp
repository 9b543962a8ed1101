// The tools of a run, in order, and who listens to what.
#pragma once

#include <array>
#include <limits>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "runtime/tool/tool.hpp"

namespace kp {

struct Listener {
  Tool* tool;
  Reach position;
};
using Listeners = ShelteredVector<Listener>;

/// Who gets one kind of event, and the first of them that needs each costly step.
struct Route {
  static constexpr Reach kNobody = std::numeric_limits<Reach>::max();

  Reach first_listener = kNobody;
  Reach first_timed = kNobody;
  Reach first_fenced = kNobody;
  bool has_begin_handlers = false;
  Listeners begin_before_clock;
  Listeners begin_after_clock;
  Listeners end;
  Listeners all;
};

class Chain {
 public:
  struct Member {
    std::string name;
    std::unique_ptr<Tool> tool;
    bool handles_begin;
    bool handles_end;
  };

  explicit Chain(Warnings& warnings) : warnings_(warnings) {}

  void add(Member member);
  /// Adds the closing part of each tool that has one, the first tool's last.
  void add_closing_parts(const Run& run);
  /// Works out the routes, once every tool has been added.
  void seal(std::optional<bool> forced_fences, bool has_device_times);

  Reach size() const { return size_; }
  /// Whether the latest tool wants none after it.
  bool is_cut_short() const;
  bool has(std::string_view name) const;
  KindSet events() const { return events_; }
  KindSet events_from(Reach position) const;
  bool fences_kernels() const;
  /// As RunFacts::tool_against_samples.
  std::string tool_against_samples() const;
  const Route& route(Kind kind) const { return routes_[index_of(kind)]; }
  const Listeners& everyone() const { return everyone_; }
  const Listeners& path_gates() const { return path_gates_; }
  const Listeners& launch_gates() const { return launch_gates_; }
  /// The reach of a fence outside any kernel: up to the first gate.
  Reach ungated_reach() const { return ungated_reach_; }
  Metering metering() const { return metering_; }
  bool wants_allocation_sites() const { return allocation_sites_; }
  std::optional<bool> forced_fences() const { return forced_fences_; }

  /// Calls the listeners within `reach`. One that throws costs the others nothing.
  template <class Call>
  void tell(const Listeners& listeners, Reach reach, Call call) const {
    for (const Listener& listener : listeners) {
      if (listener.position >= reach) return;
      try {
        call(*listener.tool);
      } catch (const RunIsOver&) {
        throw;
      } catch (...) {
        warn_of_exception(listener.position);
      }
    }
  }
  template <class Call>
  void tell(Kind kind, Call call) const {
    tell(route(kind).all, size(), call);
  }
  template <class Call>
  void tell_all(Call call) const {
    tell(everyone_, size(), call);
  }

 private:
  void add_to_route(Kind kind, Listener listener, bool has_device_times);
  void warn_of_exception(Reach position) const;

  std::array<Route, kKindCount> routes_;
  Listeners launch_gates_;
  Listeners path_gates_;
  Listeners everyone_;
  Reach size_ = 0;
  Reach ungated_reach_ = 0;
  KindSet events_ = 0;
  bool allocation_sites_ = false;
  Metering metering_ = Metering::off;
  std::optional<bool> forced_fences_;
  std::vector<Member> members_;
  Warnings& warnings_;
};

}  // namespace kp
