// A whole tool, to copy as a start. docs/writing-a-tool.md walks through it.
#include <map>

#include "runtime/kokkos/names.hpp"
#include "runtime/tool/path_measure.hpp"
#include "runtime/tool/per_thread.hpp"
#include "runtime/tool/tool.hpp"

namespace {

constexpr kp::Setting kMinimum{"KOKKOS_TOOLS_LAUNCH_COUNTER_MINIMUM", kp::Setting::Type::integer,
                               "1", "Kernels with fewer launches are left out."};

class LaunchCounter final : public kp::Tool {
 public:
  static kp::ToolSpec spec() {
    return {"launch-counter", "Counts launches per kernel", {&kMinimum}};
  }

  explicit LaunchCounter(const kp::Context& context) : Tool(context), launches_(run()) {
    wants.events = kp::kKernels;
  }

  void begin(const kp::Frame& frame) override {
    ++launches_.of(frame);
    published_.add(frame, 1);
  }

  void report(const kp::Report& /*report*/) override {
    std::map<std::string, std::uint64_t> totals;
    run().threads.for_each([&](const kp::Thread& thread) {
      for (const kp::Path& path : thread.paths.all()) {
        const std::uint64_t count = launches_.value(thread, path);
        if (count > 0) totals[kp::readable_name(path.label())] += count;
      }
    });
    for (const auto& [name, count] : totals) {
      if (static_cast<double>(count) < minimum_) continue;
      output().print(kp::formatted("KokkosP: {} launches of {}\n", count, kp::printable(name)),
                     true);
    }
  }

 private:
  const double minimum_ = settings().number(kMinimum).value_or(1);
  kp::PerPath<std::uint64_t> launches_;
  // This puts them into the profile, and so into every output of kp.
  kp::PathMeasure published_{context(),
                             {"launches", "kernel launches", kp::Unit::count, kp::Combine::sum,
                              kp::Scope::self, kp::Judge::exact}};
};

}  // namespace

KP_DEFINE_TOOL(LaunchCounter)
