#include <map>

#include "runtime/tool/per_thread.hpp"
#include "support/memory-log/usage_log.hpp"

namespace kp {
namespace {

class MemoryUsage final : public UsageLog {
 public:
  static ToolSpec spec() {
    return {"memory-usage", "Live memory over time, and bytes copied, for each memory space"};
  }

  explicit MemoryUsage(const Context& context) : UsageLog(context), copied_(run()) {
    wants.events = kMemory | kCopies;
    wants.timed = kMemory;
  }

  void end(const Frame& frame) override {
    if (!frame.unfinished && frame.path->copy->type != CopyType::fill)
      copied_.of(frame) += frame.bytes;
  }

  void report(const Report& report) override {
    UsageLog::report(report);
    std::map<std::pair<std::string, std::string>, std::uint64_t> totals;
    run().threads.for_each([&](const Thread& thread) {
      for (const Path& path : thread.paths.all()) {
        if (path.copy == nullptr) continue;
        totals[{path.copy->to_space, path.copy->from_space}] += copied_.value(thread, path);
      }
    });
    run().memory.for_each([&](const MemorySpace& to) {
      std::string text = "# Dst Mem Space     Src Mem Space    Total-Data-Transferred(MB)\n";
      run().memory.for_each([&](const MemorySpace& from) {
        append(text, "{} {} {:.1f} \n", printable(to.name), printable(from.name),
               static_cast<double>(totals[{to.name, from.name}]) / (1U << 20U));
      });
      if (report.is_partial()) append(text, "# {}\n", kPartialNotice);
      output().write_file(file_of_space(output(), to, ".memspace_transfers"), text, text);
    });
  }

 private:
  PerPath<std::uint64_t> copied_;
};

}  // namespace
}  // namespace kp

KP_DEFINE_TOOL(kp::MemoryUsage)
