#include "runtime/base/vendor_library.hpp"
#include "support/connector/connector.hpp"

namespace kp {
namespace {

constexpr Setting kRocmPath{"ROCM_PATH", Setting::Type::text, "/opt/rocm",
                            "Where ROCm is installed."};
constexpr Setting kRoctxLibrary{
    "KOKKOS_TOOLS_ROCTX_LIBRARY", Setting::Type::text, "",
    "The name or path of the ROCTx library; the older rocprof hears only libroctx64.so."};
constexpr const char* kTitle = "ROC Tracer Connector";

// ROCm 6.2 brought the first library; older profilers listen to the second.
std::vector<std::string> library_names(const std::string& rocm, const std::string& chosen) {
  if (contains(chosen, "/")) return {chosen};
  std::vector<std::string> names;
  for (const std::string& name : chosen.empty()
                                     ? split("librocprofiler-sdk-roctx.so libroctx64.so", " ")
                                     : std::vector{chosen}) {
    names.insert(names.end(), {formatted("{}/lib/{}", rocm, name), name});
  }
  return names;
}

class RoctxConnector final : public RangeConnector {
 public:
  static ToolSpec spec() {
    return {"roctx-connector", "Kokkos's labels in AMD's profilers", {&kRocmPath, &kRoctxLibrary}};
  }

  explicit RoctxConnector(const Context& context) : RangeConnector(context, kTitle, kTitle, "\n") {
    if (roctx_.problem().empty()) {
      connect();
    } else {
      run().warnings.warn("roctx", "no ROCTx ({}); the connector does nothing. Is ROCM_PATH right?",
                          roctx_.problem());
    }
  }

 private:
  void push(Kind /*kind*/, const char* name) override { push_(name); }
  void pop() override { pop_(); }
  std::uint64_t start(Kind /*kind*/, const char* name) override { return start_(name); }
  void stop(std::uint64_t range) override { stop_(range); }
  void mark(const char* name) override { mark_(name); }

  VendorLibrary roctx_{library_names(settings().text(kRocmPath), settings().text(kRoctxLibrary))};
  int (*push_)(const char*) = roctx_["roctxRangePushA"];
  int (*pop_)() = roctx_["roctxRangePop"];
  std::uint64_t (*start_)(const char*) = roctx_["roctxRangeStartA"];
  void (*stop_)(std::uint64_t) = roctx_["roctxRangeStop"];
  void (*mark_)(const char*) = roctx_["roctxMarkA"];
};

}  // namespace
}  // namespace kp

KP_DEFINE_TOOL(kp::RoctxConnector)
