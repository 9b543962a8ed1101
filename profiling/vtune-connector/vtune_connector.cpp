#include "support/connector/itt.hpp"

namespace kp {
namespace {

void send_event(std::string_view name) {
  const __itt_event event = __itt_event_create(name.data(), static_cast<int>(name.size()));
  __itt_event_start(event);
}

class VtuneConnector final : public IttConnector {
 public:
  static ToolSpec spec() {
    return {"vtune-connector", "Kokkos's kernels as frames in Intel VTune"};
  }

  explicit VtuneConnector(const Context& context) : IttConnector(context) {
    send_event("Kokkos Initialization Complete");
  }

 private:
  void finish() override { send_event("Kokkos Finalize Complete"); }
};

}  // namespace
}  // namespace kp

KP_DEFINE_TOOL(kp::VtuneConnector)
