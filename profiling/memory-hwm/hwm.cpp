#include "support/memory-log/high_water_mark.hpp"

namespace kp {
namespace {

class HighWaterMark final : public HighWaterMarkTool {
 public:
  static ToolSpec spec() { return {"highwater-mark", "The process's peak resident memory"}; }

  explicit HighWaterMark(const Context& context) : HighWaterMarkTool(context) { print_banner(); }

  void report(const Report& report) override { print_peak(report, peak_kilobytes()); }
};

}  // namespace
}  // namespace kp

KP_DEFINE_TOOL(kp::HighWaterMark)
