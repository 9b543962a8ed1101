// A tool of ours that attaches facts to paths.
#include "runtime/tool/path_measure.hpp"

namespace {

class PretendSource final : public kp::Tool, private kp::FactSource {
 public:
  static kp::ToolSpec spec() { return {"pretend-source", "For tests"}; }

  explicit PretendSource(const kp::Context& context) : Tool(context) {
    wants.events = kp::kKernels;
    run().services.offer<kp::FactSource>(*this);
    if (std::getenv("PRETEND_SOURCE_FAILS") != nullptr) throw std::runtime_error("on purpose");
  }

  void end(const kp::Frame& frame) override { samples_.add(frame, 10); }

 private:
  std::map<std::string, std::string> facts_at(const kp::Thread& /*thread*/,
                                              const kp::Path& path) const override {
    if (!kp::is_kernel(path.kind)) return {};
    return {{"source", kp::formatted("{}.cpp:12", path.label())}};
  }

  kp::PathMeasure samples_{context(), {"samples", "samples"}};
};

}  // namespace

KP_DEFINE_TOOL(PretendSource)
