#include <algorithm>

#include "support/connector/connector.hpp"
#include "support/connector/papi.hpp"

namespace kp {
namespace {

constexpr const char* kTitle = "PAPI Connector";
constexpr std::size_t kDeepestNesting = 9;  // PAPI's own stack holds ten, and it gives up beyond.

struct OpenRegion {
  std::string name;
  std::uint32_t section;  // 0 for a frame.
};
using Stack = std::vector<OpenRegion>;

class PapiConnector final : public Connector {
 public:
  static ToolSpec spec() {
    return {"papi-connector", "PAPI's counters for each kernel and region"};
  }

  explicit PapiConnector(const Context& context)
      : Connector(context, kTitle, kTitle), stacks_(run()) {
    if (!papi_.problem().empty()) {
      run().warnings.warn("papi", "no PAPI ({}); the connector does nothing.", papi_.problem());
    } else if (!output().is_muted()) {
      wants.events = kKernels | kRegions | kCopies | kSections | kMarks;
      wants.fenced = kKernels | kRegions;
    }
  }

  void begin(const Frame& frame) override {
    std::string name = "kokkosp_deep_copy";
    if (frame.kind() == Kind::region) name = "kokkosp_profile_region:" + name_for(frame);
    if (is_kernel(frame.kind())) {
      name = formatted("kokkosp_{}{}:{}", frame.kind() == Kind::single ? "" : "parallel_",
                       name_of(frame.kind()), name_for(frame));
    }
    open(stacks_.of(*frame.thread), {name, 0});
  }

  void end(const Frame& frame) override {
    if (can_close(frame)) close(stacks_.of(*frame.thread), 0);
  }

  void instant(const Frame& frame) override {
    const Stack& stack = stacks_.of(*frame.thread);
    if (!stack.empty() && stack.size() <= kDeepestNesting) check(read_(stack.back().name.c_str()));
  }

  void section(const Section& section, SectionStep step) override {
    Thread* thread = run().threads.caller();
    if (thread == nullptr || vendor_is_gone()) return;
    if (step == SectionStep::start)
      open(stacks_.of(*thread), {formatted("{}:{}", section.label, section.id), section.id});
    if (step == SectionStep::stop) close(stacks_.of(*thread), section.id);
  }

 private:
  void open(Stack& stack, OpenRegion region) {
    // PAPI copies names into its JSON as they are.
    const std::string as_json = json_string(region.name);
    region.name = as_json.substr(1, as_json.size() - 2);
    const auto is_unsafe = [](char letter) { return letter == '"' || letter == '\\'; };
    std::replace_if(region.name.begin(), region.name.end(), is_unsafe, '_');
    reopen(stack, std::move(region));
  }

  void reopen(Stack& stack, OpenRegion region) {
    stack.push_back(std::move(region));
    if (stack.size() <= kDeepestNesting) return check(begin_(stack.back().name.c_str()));
    run().warnings.warn("papi depth", "PAPI counts no region deeper than {}, such as {}.",
                        kDeepestNesting, in_quotes(stack.back().name));
  }

  // PAPI's regions must nest and sections need not, so what lies above is ended and begun anew.
  void close(Stack& stack, std::uint32_t section) {
    const auto is_it = [&](const OpenRegion& region) { return region.section == section; };
    if (std::none_of(stack.rbegin(), stack.rend(), is_it)) {
      return run().warnings.warn(
          "papi section",
          "a section stopped on another thread than it started on; PAPI leaves it out.");
    }
    Stack ended;
    while (ended.empty() || !is_it(ended.back())) {
      if (stack.size() <= kDeepestNesting) check(end_(stack.back().name.c_str()));
      ended.push_back(std::move(stack.back()));
      stack.pop_back();
    }
    std::for_each(ended.rbegin() + 1, ended.rend(),
                  [&](OpenRegion& region) { reopen(stack, std::move(region)); });
  }

  void check(int result) const {
    if (result != PAPI_OK)
      run().warnings.warn("papi error", "PAPI returned error {}; check PAPI_EVENTS.", result);
  }

  PerThread<Stack> stacks_;
  VendorLibrary papi_ = open_papi();
  KP_BIND(papi_, begin_, PAPI_hl_region_begin);
  KP_BIND(papi_, end_, PAPI_hl_region_end);
  KP_BIND(papi_, read_, PAPI_hl_read);
};

}  // namespace
}  // namespace kp

KP_DEFINE_TOOL(kp::PapiConnector)
