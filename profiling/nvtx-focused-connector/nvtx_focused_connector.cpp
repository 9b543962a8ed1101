#include "support/connector/connector.hpp"
#include "support/connector/nvtx.hpp"
#include "support/cuda/driver.hpp"

namespace kp {
namespace {

constexpr const char* kTitle = "NVTX Analyzer Focused Connector";

class NvtxFocusedConnector final : public DomainConnector<nvtxDomainHandle_t> {
 public:
  static ToolSpec spec() {
    return {"nvtx-focused-connector", "Has NVIDIA's profilers collect only during kernels"};
  }

  explicit NvtxFocusedConnector(const Context& context) : DomainConnector(context, kTitle, kTitle) {
    name_main_thread_in_nvtx();
    nvtxMarkA("Kokkos::Initialization Complete");
    // Only a profiler hands out domains. But Nsight Compute does so only with --nvtx, and waits to
    // be started all the same.
    if (nvtxDomainCreateA("Kokkos") != nullptr || cuda_.start_profiler != nullptr) connect();
  }

 private:
  nvtxDomainHandle_t make_domain(const std::string& name) override {
    nvtxDomainHandle_t& domain = by_name_[name];
    return domain = domain != nullptr ? domain : nvtxDomainCreateA(name.c_str());
  }
  void enter(nvtxDomainHandle_t domain, const Frame& kernel) override {
    const nvtxEventAttributes_t attributes =
        nvtx_attributes(kernel.kind(), name_for(kernel).c_str());
    nvtxDomainRangePushEx(domain, &attributes);
  }
  void leave(nvtxDomainHandle_t domain, const Frame& /*kernel*/) override {
    nvtxDomainRangePop(domain);
  }
  void collect(bool on) override {
    if (const auto turn = on ? cuda_.start_profiler : cuda_.stop_profiler) turn();
  }

  std::map<std::string, nvtxDomainHandle_t> by_name_;
  const CudaDriver cuda_;
};

}  // namespace
}  // namespace kp

KP_DEFINE_TOOL(kp::NvtxFocusedConnector)
