// A tool of ours that attaches facts to paths.
#include "runtime/tool/tool.hpp"

namespace {

class PretendSource final : public kp::Tool, private kp::FactSource {
 public:
  static kp::ToolSpec spec() { return {"pretend-source", "For tests"}; }

  explicit PretendSource(const kp::Context& context) : Tool(context) {
    run().services.offer<kp::FactSource>(*this);
    if (std::getenv("PRETEND_SOURCE_FAILS") != nullptr) throw std::runtime_error("on purpose");
  }

 private:
  void add_facts(const kp::Thread& /*thread*/, const kp::Path& path,
                 kp::Facts& facts) const override {
    if (!kp::is_kernel(path.kind)) return;
    facts.texts["source"] = kp::formatted("{}.cpp:12", path.label());
    facts.numbers["samples"] = 10 * static_cast<double>(path.calls);
  }
};

}  // namespace

KP_DEFINE_TOOL(PretendSource)
