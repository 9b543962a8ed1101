#include "support/connector/itt.hpp"

namespace kp {
namespace {

class VtuneFocusedConnector final : public IttConnector {
 public:
  static ToolSpec spec() {
    return {"vtune-focused-connector", "Has Intel VTune collect only during kernels"};
  }

  explicit VtuneFocusedConnector(const Context& context) : IttConnector(context) { __itt_pause(); }

 private:
  void collect(bool on) override { on ? __itt_resume() : __itt_pause(); }
  void finish() override { __itt_detach(); }
};

}  // namespace
}  // namespace kp

KP_DEFINE_TOOL(kp::VtuneFocusedConnector)
