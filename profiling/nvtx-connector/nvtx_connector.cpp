#include "support/connector/connector.hpp"
#include "support/connector/nvtx.hpp"

namespace kp {
namespace {

class NvtxConnector final : public RangeConnector {
 public:
  static ToolSpec spec() { return {"nvtx-connector", "Kokkos's labels in NVIDIA's profilers"}; }

  explicit NvtxConnector(const Context& context)
      : RangeConnector(context, "NVTX Analyzer Connector", "NVTX Connector") {
    name_main_thread_in_nvtx();
    for (std::size_t index = 0; index < index_of(Kind::root); ++index) {
      const auto kind = static_cast<Kind>(index);
      nvtxNameCategoryA(nvtx_attributes(kind, "").category,
                        formatted("Kokkos {}", name_of(kind)).c_str());
    }
    connect();
  }

 private:
  void push(Kind kind, const char* name) override {
    const nvtxEventAttributes_t attributes = nvtx_attributes(kind, name);
    nvtxRangePushEx(&attributes);
  }
  void pop() override { nvtxRangePop(); }
  std::uint64_t start(Kind kind, const char* name) override {
    const nvtxEventAttributes_t attributes = nvtx_attributes(kind, name);
    return nvtxRangeStartEx(&attributes);
  }
  void stop(std::uint64_t range) override { nvtxRangeEnd(range); }
  void mark(const char* name) override { nvtxMarkA(name); }
};

}  // namespace
}  // namespace kp

KP_DEFINE_TOOL(kp::NvtxConnector)
