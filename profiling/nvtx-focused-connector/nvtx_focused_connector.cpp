#include "runtime/base/vendor_library.hpp"
#include "support/connector/connector.hpp"
#include "support/connector/nvtx.hpp"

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
    if (nvtxDomainCreateA("Kokkos") != nullptr) connect();  // Only a profiler hands out domains.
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
    if (cuda_.problem().empty()) (on ? start_profiler_ : stop_profiler_)();
  }

  std::map<std::string, nvtxDomainHandle_t> by_name_;
  VendorLibrary cuda_{{"libcuda.so.1"}, true};
  int (*start_profiler_)() = cuda_.find<int()>("cuProfilerStart");
  int (*stop_profiler_)() = cuda_.find<int()>("cuProfilerStop");
};

}  // namespace
}  // namespace kp

KP_DEFINE_TOOL(kp::NvtxFocusedConnector)
